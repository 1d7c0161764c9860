"""A Host's work in this process, on a device that its caller lends."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...edsl.program import Layout, Program
from ..diagnostics import compile_error
from ..errors import BadArgument, DeviceError
from ..fields.failures import STATUS_WORDS, check_written
from ..foreign import compile_arguments, is_divisible
from ..graphs.commands import Run, Shape
from ..layouts import from_bytes, to_bytes
from ..worker.backend import Range, missing_package
from ..worker.player import Compiled, Player
from ..worker.wire import Refusal


@dataclass(frozen=True)
class CudaContext:
    """A CUcontext of the caller's, by its address. Without one, the thread's current context."""

    handle: int | None = None


def byte_count(layout: Layout, shape: Shape) -> int:
    """Of the buffer for an array. An empty one has one element."""
    return max(1, math.prod(shape)) * layout.words * 4


class _Lent:
    """A backend in this process. There is no worker to kill, so a fault is the caller's too."""

    target: str
    _backend: Any

    def __init__(self) -> None:
        self._pipelines: dict[tuple[str, tuple[int, ...]], Compiled] = {}
        self._tables: dict[bytes, Any] = {}

    def _entered(self) -> Any:
        return nullcontext()

    @contextmanager
    def _using(self) -> Iterator[Any]:
        try:
            with self._entered():
                yield self._backend
        except (Refusal, RuntimeError) as error:
            raise DeviceError(f"The GPU failed: {error}") from None

    def allocate(self, layout: Layout, shape: Shape) -> Any:
        if (size := byte_count(layout, shape)) > (limit := self._backend.max_buffer_bytes):
            raise DeviceError(f"An array must be at most {limit:,} bytes here, not {size:,}")
        with self._using() as backend:
            return backend.allocate(size)

    def free(self, buffer: Any) -> None:
        with self._using() as backend:
            backend.free(buffer)

    def write(self, buffer: Any, layout: Layout, contents: NDArray[Any]) -> None:
        self._write(buffer, bytearray(to_bytes(layout, contents).data))

    def _write(self, buffer: Any, data: bytearray) -> None:
        with self._using() as backend:
            backend.finish()
            if data:
                backend.write(buffer, 0, memoryview(data))

    def read(self, buffer: Any, layout: Layout, shape: Shape) -> NDArray[Any]:
        data = np.empty(math.prod(shape) * layout.words * 4, np.uint8)
        with self._using() as backend:
            backend.finish()
            if data.size:
                backend.read([Range(buffer, 0, data.size, data.ctypes.data)])
        return from_bytes(layout, data, shape)

    def compile(self, programs: Sequence[Program]) -> None:
        with self._using() as backend:
            for program in programs:
                if (key := (program.key, program.workgroup)) not in self._pipelines:
                    try:
                        handle = backend.compile(*compile_arguments(program))
                    except Refusal as refusal:
                        raise compile_error(program, str(refusal)) from None
                    self._pipelines[key] = Compiled(
                        handle, program.workgroup, is_divisible(program)
                    )

    def play(self, run: Run, buffers: Mapping[str, Any]) -> None:
        run.check_limits(self._backend.max_groups)
        for array in run.arrays:
            if array.data is not None and array.data not in self._tables:
                self._tables[array.data] = self.allocate(array.layout, run.shapes[array.name])
                self._write(self._tables[array.data], bytearray(array.data))
        bound = [buffers[a.name] if a.data is None else self._tables[a.data] for a in run.arrays]
        pipelines = [self._pipelines[each.key, each.workgroup] for each in run.programs]
        with self._using() as backend:
            Player(backend, pipelines, bound, lambda *_: None).play(run.commands, run.outputs)
        written = [a for a in run.arrays if a.writable]
        check_written(
            ((a.name, a.layout, run.shapes[a.name], a) for a in written),
            lambda arrays: [self.read(buffers[a.name], a.layout, (STATUS_WORDS,)) for a in arrays],
        )

    def wait(self) -> None:
        with self._using() as backend:
            backend.finish()

    def forget(self, kept: Sequence[Program] = ()) -> None:
        with self._using() as backend:
            while self._tables:
                backend.free(self._tables.popitem()[1])
            for key in self._pipelines.keys() - {(each.key, each.workgroup) for each in kept}:
                backend.forget(self._pipelines.pop(key).handle)

    def close(self) -> None:
        with self._using() as backend:
            backend.close()


class LentWgpu(_Lent):
    target = "wgsl"

    def __init__(self, device: Any) -> None:
        from ..worker.fxc.backend import FxcBackend

        super().__init__()
        self._backend = FxcBackend(device)

    def adopt(self, name: str, thing: Any, layout: Layout, shape: Shape) -> Any:
        if not hasattr(thing, "map_state"):
            raise BadArgument(f"{name} must be a GPUBuffer, not a {type(thing).__name__}")
        if thing.size != (size := byte_count(layout, shape)):
            raise BadArgument(f"{name} must have {size:,} bytes, not {thing.size:,}")
        self.check(name, thing)
        return thing

    def check(self, name: str, buffer: Any) -> None:
        try:
            self._backend.check_borrowed(buffer)
        except Refusal as refusal:
            raise BadArgument(f"{name} cannot be used: {refusal}") from None

    def native(self, buffer: Any) -> Any:
        return buffer


class LentCuda(_Lent):
    target = "cuda"

    def __init__(self, context: CudaContext) -> None:
        super().__init__()
        try:
            from ..worker import cuda_backend

            self._cuda = cuda_backend
            self._context = context.handle or cuda_backend.current_context()
            with self._entered():
                self._backend = cuda_backend.CudaBackend(borrowing=True)
        except ImportError as error:
            raise DeviceError(missing_package("cuda", error)) from None
        except (Refusal, RuntimeError) as error:
            raise DeviceError(f"The CUDA context cannot be used: {error}") from None

    def _entered(self) -> Any:
        return self._cuda.entered(self._context)

    def adopt(self, name: str, thing: Any, layout: Layout, shape: Shape) -> Any:
        size, interface = (
            byte_count(layout, shape),
            getattr(thing, "__cuda_array_interface__", None),
        )
        if interface and (foreign_bytes(thing) != size or not _is_contiguous(interface)):
            raise BadArgument(f"{name} must be {size:,} contiguous bytes")
        if not interface and type(thing) is not int:
            raise BadArgument(f"{name} must be a device address, not a {type(thing).__name__}")
        buffer = self._cuda.Buffer(interface["data"][0] if interface else thing, size)
        if buffer.address % math.gcd(4 * layout.words, 16):
            raise BadArgument(f"{name} must lie at a multiple of {math.gcd(4 * layout.words, 16)}")
        self.check(name, buffer)
        return buffer

    def check(self, name: str, buffer: Any) -> None:
        with self._using() as backend:
            if not backend.is_allocated(buffer):
                raise BadArgument(f"{name} is not {buffer.size:,} bytes of this context's memory")

    def native(self, buffer: Any) -> Any:
        return buffer.address


def foreign_bytes(thing: Any) -> int | None:
    """The size of a GPUBuffer, or of an array of CuPy's, PyTorch's or the like."""
    if interface := getattr(thing, "__cuda_array_interface__", None):
        return int(math.prod(interface["shape"]) * np.dtype(interface["typestr"]).itemsize)
    return int(thing.size) if hasattr(thing, "map_state") else None


def _is_contiguous(interface: Mapping[str, Any]) -> bool:
    shape, size = interface["shape"], np.dtype(interface["typestr"]).itemsize
    dense = tuple(size * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return tuple(interface.get("strides") or dense) == dense
