"""The CUDA backend, on the driver API. All work goes to the default stream, and so is in order."""

from __future__ import annotations

import ctypes
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from cuda.bindings import driver

from .backend import Code, Range, Triple, allowed_adapters, missing_package
from .entries import fits, missing_entry
from .memory import Segment
from .wire import Refusal

_ATTRIBUTE = driver.CUdevice_attribute
_STREAM = 0
_SMALL_GPU_THREADS, _MOST_BATCH_SCALE = 1 << 14, 16
_BAD_IMAGE = (
    "INVALID_IMAGE NO_BINARY_FOR_GPU INVALID_PTX UNSUPPORTED_PTX_VERSION INVALID_SOURCE "
    "JIT_COMPILER_NOT_FOUND SHARED_OBJECT_SYMBOL_NOT_FOUND SHARED_OBJECT_INIT_FAILED"
).split()


class Buffer(NamedTuple):
    """Device memory."""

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


def current_context() -> int:
    """The address of the thread's current context."""
    if not (context := int(_check(driver.cuCtxGetCurrent()))):
        raise Refusal("this thread has no current context")
    return context


@contextmanager
def entered(context: int) -> Iterator[None]:
    """Makes a borrowed context current, and then puts back whichever was."""
    _check(driver.cuCtxPushCurrent(driver.CUcontext(context)))
    try:
        yield
    finally:
        driver.cuCtxPopCurrent()


def _name_of(device: Any) -> str:
    return str(_check(driver.cuDeviceGetName(256, device)).split(b"\0")[0].decode())


def _find_device() -> Any:
    try:
        _check(driver.cuInit(0))
        devices = [_check(driver.cuDeviceGet(n)) for n in range(_check(driver.cuDeviceGetCount()))]
    except RuntimeError as error:  # The bindings raise it too, when the driver's library is absent.
        raise Refusal(
            "The cuda backend needs an NVIDIA GPU and its driver: install the driver, or use the "
            f"wgpu backend\n{str(error).splitlines()[0]}"
        ) from None
    return devices[allowed_adapters([f"{_name_of(device)} (CUDA)" for device in devices])[0]]


class CudaBackend:
    """See Backend. It runs in the thread's current context if `borrowing`, or else finds one."""

    def __init__(self, borrowing: bool = False) -> None:
        device = _check(driver.cuCtxGetDevice()) if borrowing else _find_device()
        self._version = major, minor = divmod(_check(driver.cuDriverGetVersion()) // 10, 100)
        if not borrowing:
            _check(driver.cuCtxSetCurrent(_check(driver.cuDevicePrimaryCtxRetain(device))))

        def attribute(what: str) -> int:
            key = getattr(_ATTRIBUTE, f"CU_DEVICE_ATTRIBUTE_{what}")
            return int(_check(driver.cuDeviceGetAttribute(key, device)))

        self._capability = 10 * attribute("COMPUTE_CAPABILITY_MAJOR")
        self._capability += attribute("COMPUTE_CAPABILITY_MINOR")
        self.adapter: dict[str, Any] = {
            "name": _name_of(device),
            "api": "CUDA",
            "driver": f"CUDA {major}.{minor}",
            "software": False,
        }
        # Words are counted in i32, with room to spare.
        self.max_buffer_bytes: int = min(_check(driver.cuDeviceTotalMem(device)), 1 << 32)
        x, y, z = (attribute(f"MAX_GRID_DIM_{axis}") for axis in "XYZ")
        self.max_groups: Triple = (x, y, z)
        at_once = attribute("MULTIPROCESSOR_COUNT") * attribute("MAX_THREADS_PER_MULTIPROCESSOR")
        self.batch_scale = min(max(at_once // _SMALL_GPU_THREADS, 1), _MOST_BATCH_SCALE)
        self.has_watchdog = bool(attribute("KERNEL_EXEC_TIMEOUT"))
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

    def allocate(self, size: int) -> Buffer:
        result = driver.cuMemAlloc(size)
        if result[0] == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
            raise Refusal(result[0].name)
        buffer = Buffer(int(_check(result)), size)
        self.clear(buffer)
        return buffer

    def is_allocated(self, buffer: Buffer) -> bool:
        """Whether borrowed memory is there. A pool may map it in pieces, so both ends are asked."""
        ends = buffer.address, buffer.address + buffer.size - 1
        return buffer.address > 0 and not any(driver.cuMemGetAddressRange(end)[0] for end in ends)

    def free(self, buffer: Buffer) -> None:
        self.finish()
        _check(driver.cuMemFree(buffer.address))

    def clear(self, buffer: Buffer) -> None:
        _check(driver.cuMemsetD32Async(buffer.address, 0, buffer.size // 4, _STREAM))

    def copy(self, source: Buffer, destination: Buffer) -> None:
        size = min(source.size, destination.size)
        _check(driver.cuMemcpyDtoDAsync(destination.address, source.address, size, _STREAM))

    def write(self, buffer: Buffer, offset: int, data: memoryview) -> None:
        source = ctypes.addressof(ctypes.c_char.from_buffer(data))
        _check(driver.cuMemcpyHtoD(buffer.address + offset, source, data.nbytes))

    def read(self, ranges: Sequence[Range]) -> None:
        for buffer, offset, size, address in ranges:
            _check(driver.cuMemcpyDtoH(address, buffer.address + offset, size))

    def compile(
        self, code: Code, entry: str, writable: Sequence[bool], uniform_bytes: int, group: Triple
    ) -> _Pipeline:
        image = self._compile_source(code, entry) if isinstance(code, str) else code
        module = self._load(image)
        try:
            function = _find_entry(module, entry, group, image)
            sizes = [uniform_bytes, *[8] * len(writable)]
            _check_arguments(function, sizes, _declared_count(code, entry))
        except Refusal:
            _check(driver.cuModuleUnload(module))
            raise
        return _Pipeline(module, function, group)

    def _compile_source(self, source: str, entry: str) -> bytes:
        """Only this needs NVRTC, so artifacts run without it."""
        try:
            from . import nvrtc

            compiler, _ = nvrtc.load()
        except ImportError as error:
            raise Refusal(missing_package("cuda", error)) from None
        if self._version[0] < compiler:
            raise Refusal(
                f"The NVIDIA driver must support CUDA {compiler}, not only "
                f"{self._version[0]}.{self._version[1]}: update it, or use the wgpu backend"
            )
        return nvrtc.compile_source(source, entry, nvrtc.choose_architecture(self._capability))

    def _load(self, image: bytes) -> Any:
        result = driver.cuModuleLoadData(image + b"\0")  # PTX must end so.
        if result[0].name.removeprefix("CUDA_ERROR_") in _BAD_IMAGE:
            raise Refusal(
                f"{result[0].name}: build it for sm_{self._capability}, with CUDA "
                f"{self._version[0]}.{self._version[1]} or older"
            )
        return _check(result)

    def forget(self, pipeline: _Pipeline) -> None:
        self.finish()
        _check(driver.cuModuleUnload(pipeline.module))

    def dispatch(
        self, pipeline: _Pipeline, uniforms: bytes, buffers: list[Buffer], groups: Triple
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

    def close(self) -> None:
        while self._batch_ends:
            _check(driver.cuEventDestroy(self._batch_ends.pop()))


def _declared_count(code: Code, entry: str) -> int | None:
    """Of the entry's arguments, where plain source shows it."""
    pattern = rf"\b{re.escape(entry)}\(([\w\s,*]+)\)\s*\{{"
    headers = re.findall(pattern, code) if isinstance(code, str) else []
    return headers[0].count(",") + 1 if len(headers) == 1 else None


def _check_arguments(function: Any, sizes: list[int], count: int | None) -> None:
    """A launch reads as many bytes as the kernel declares, whatever it is given.

    The driver tells their number only by an error, which compute-sanitizer would report.
    """
    found: list[int] = []
    try:
        while len(found) != count:
            status, *place = driver.cuFuncGetParamInfo(function, len(found))
            if status == driver.CUresult.CUDA_ERROR_INVALID_VALUE:
                break
            if status:
                return
            found.append(int(place[1]))
    except RuntimeError:  # Drivers before CUDA 12.4 cannot tell.
        return
    if not fits(found, sizes):
        raise Refusal(f"its arguments have {found} bytes, and its manifest says {sizes}")


def _find_entry(module: Any, entry: str, group: Triple, image: bytes) -> Any:
    result = driver.cuModuleGetFunction(module, entry.encode())
    if result[0] == driver.CUresult.CUDA_ERROR_NOT_FOUND:
        names = re.findall(rb"_Z\w+", image)
        raise Refusal(missing_entry(entry, [name.decode() for name in dict.fromkeys(names)]))
    function = _check(result)
    most = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
    limit = _check(driver.cuFuncGetAttribute(most, function))
    if math.prod(group) > limit:
        raise Refusal(
            f"it has {math.prod(group)} threads in a workgroup, and this GPU allows it {limit}"
        )
    return function
