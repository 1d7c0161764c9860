"""The CUDA backend, on the driver API. All work goes to the default stream, and so is in order."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from cuda.bindings import driver

from . import nvrtc
from .backend import Triple, choose_adapter
from .memory import Segment
from .wire import Refusal

_ATTRIBUTE = driver.CUdevice_attribute
_STREAM = 0


class _Buffer(NamedTuple):
    address: int
    size: int


class _Pipeline(NamedTuple):
    module: Any
    function: Any
    group: Triple


class CudaError(RuntimeError):
    """A driver call failed. After most such errors the context is useless."""


def _check(result: tuple[Any, ...]) -> Any:
    """The value of a driver call, which comes after its status."""
    status = result[0]
    if status:
        text = driver.cuGetErrorString(status)[1] or b"unknown error"
        raise CudaError(f"{text.decode()} ({status.name})")
    return result[1] if len(result) > 1 else None


def _find_device() -> tuple[Any, str]:
    try:
        _check(driver.cuInit(0))
        devices = [_check(driver.cuDeviceGet(n)) for n in range(_check(driver.cuDeviceGetCount()))]
    except RuntimeError as error:  # The bindings raise it too, when the driver's library is absent.
        raise Refusal(
            "The cuda backend needs an NVIDIA GPU and its driver: install the driver, or use the "
            f"wgpu backend\n{str(error).splitlines()[0]}"
        ) from None
    names = [_check(driver.cuDeviceGetName(256, d)).split(b"\0")[0].decode() for d in devices]
    index = choose_adapter([f"{name} (CUDA)" for name in names])
    return devices[index], names[index]


class CudaBackend:
    """See Backend."""

    def __init__(self) -> None:
        compiler, _ = nvrtc.load()
        device, name = _find_device()
        major, minor = divmod(_check(driver.cuDriverGetVersion()) // 10, 100)
        if major < compiler:
            raise Refusal(
                f"The NVIDIA driver must support CUDA {compiler}, not only {major}.{minor}: "
                "update it, or use the wgpu backend"
            )
        _check(driver.cuCtxSetCurrent(_check(driver.cuDevicePrimaryCtxRetain(device))))

        def attribute(what: str) -> int:
            key = getattr(_ATTRIBUTE, f"CU_DEVICE_ATTRIBUTE_{what}")
            return int(_check(driver.cuDeviceGetAttribute(key, device)))

        self._architecture = nvrtc.choose_architecture(
            10 * attribute("COMPUTE_CAPABILITY_MAJOR") + attribute("COMPUTE_CAPABILITY_MINOR")
        )
        self.adapter: dict[str, Any] = {
            "name": name,
            "api": "CUDA",
            "driver": f"CUDA {major}.{minor}",
            "software": False,
        }
        # Words are counted in i32, with room to spare.
        self.max_buffer_bytes: int = min(_check(driver.cuDeviceTotalMem(device)), 1 << 32)
        x, y, z = (attribute(f"MAX_GRID_DIM_{axis}") for axis in "XYZ")
        self.max_groups: Triple = (x, y, z)
        untimed = driver.CUevent_flags.CU_EVENT_DISABLE_TIMING
        self._batch_ends = [_check(driver.cuEventCreate(untimed)) for _ in range(2)]
        self._pinned: dict[int, Segment] = {}

    def attach(self, segment: Segment) -> None:
        """Pinned, it is the GPU's own target. If that is denied, copies are only slower."""
        (status,) = driver.cuMemHostRegister(segment.address, segment.size, 0)
        if not status:
            self._pinned[segment.address] = segment

    def detach(self, segment: Segment) -> None:
        if self._pinned.pop(segment.address, None):
            _check(driver.cuMemHostUnregister(segment.address))

    def allocate(self, size: int) -> _Buffer:
        result = driver.cuMemAlloc(size)
        if result[0] == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
            raise Refusal(result[0].name)
        buffer = _Buffer(int(_check(result)), size)
        self.clear(buffer)
        return buffer

    def free(self, buffer: _Buffer) -> None:
        self.finish()
        _check(driver.cuMemFree(buffer.address))

    def clear(self, buffer: _Buffer) -> None:
        _check(driver.cuMemsetD32Async(buffer.address, 0, buffer.size // 4, _STREAM))

    def copy(self, source: _Buffer, destination: _Buffer) -> None:
        size = min(source.size, destination.size)
        _check(driver.cuMemcpyDtoDAsync(destination.address, source.address, size, _STREAM))

    def write(self, buffer: _Buffer, offset: int, data: memoryview) -> None:
        source = ctypes.addressof(ctypes.c_char.from_buffer(data))
        _check(driver.cuMemcpyHtoD(buffer.address + offset, source, data.nbytes))

    def read(self, buffer: _Buffer, offset: int, size: int, address: int) -> None:
        _check(driver.cuMemcpyDtoH(address, buffer.address + offset, size))

    def compile(
        self, source: str, entry: str, writable: Sequence[bool], uniform_bytes: int, group: Triple
    ) -> _Pipeline:
        image = nvrtc.compile_source(source, entry, self._architecture)
        module = _check(driver.cuModuleLoadData(image))
        try:
            return _Pipeline(module, _find_entry(module, entry, group), group)
        except Refusal:
            _check(driver.cuModuleUnload(module))
            raise

    def forget(self, pipeline: _Pipeline) -> None:
        self.finish()
        _check(driver.cuModuleUnload(pipeline.module))

    def dispatch(
        self, pipeline: _Pipeline, uniforms: bytes, buffers: list[_Buffer], groups: Triple
    ) -> None:
        arguments: list[Any] = [ctypes.create_string_buffer(uniforms, len(uniforms))]
        arguments += [ctypes.c_uint64(buffer.address) for buffer in buffers]
        pointers = (ctypes.c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        _check(
            driver.cuLaunchKernel(
                pipeline.function,
                *groups,
                *pipeline.group,
                0,
                _STREAM,
                ctypes.addressof(pointers),
                0,
            )
        )

    def submit(self) -> None:
        """Launches start by themselves, so this only keeps the host from running far ahead."""
        self._batch_ends.reverse()
        this, before = self._batch_ends
        _check(driver.cuEventRecord(this, _STREAM))
        _check(driver.cuEventSynchronize(before))

    def finish(self) -> None:
        _check(driver.cuStreamSynchronize(_STREAM))


def _find_entry(module: Any, entry: str, group: Triple) -> Any:
    result = driver.cuModuleGetFunction(module, entry.encode())
    if result[0] == driver.CUresult.CUDA_ERROR_NOT_FOUND:
        raise Refusal(f'it has no extern "C" kernel named {entry}')
    function = _check(result)
    most = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
    limit = _check(driver.cuFuncGetAttribute(most, function))
    if math.prod(group) > limit:
        raise Refusal(
            f"it has {math.prod(group)} threads in a workgroup, and this GPU allows it {limit}"
        )
    return function
