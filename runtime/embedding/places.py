"""Where a Host's work runs: on a Device's worker, or in this process on a device that is lent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from ...edsl.program import Layout, Program
from ..device import Device, DeviceArray
from ..errors import BadArgument
from ..graphs.commands import Run, Shape
from ..layouts import describe, same_storage
from .lent import CudaContext, LentCuda, LentWgpu
from .loop_guard import LoopGuard


class Place(Protocol):
    """A buffer is the place's own kind of object."""

    target: str

    def adopt(self, name: str, thing: Any, layout: Layout, shape: Shape) -> Any:
        """A buffer over the caller's memory, which must hold exactly such an array."""

    def check(self, name: str, buffer: Any) -> None:
        """Refuses a borrowed buffer that its owner has since released."""

    def allocate(self, layout: Layout, shape: Shape) -> Any: ...
    def free(self, buffer: Any) -> None: ...
    def write(self, buffer: Any, layout: Layout, contents: NDArray[Any]) -> None: ...
    def read(self, buffer: Any, layout: Layout, shape: Shape) -> NDArray[Any]: ...
    def native(self, buffer: Any) -> Any: ...
    def compile(self, programs: Sequence[Program]) -> None: ...
    def play(self, run: Run, buffers: Mapping[str, Any]) -> None: ...
    def wait(self) -> None: ...
    def forget(self, kept: Sequence[Program] = ()) -> None: ...
    def close(self) -> None: ...


def place_for(device: Any) -> Place:
    """From what a Host is given as its device."""
    if isinstance(device, str | Device):
        return _Worker(device)
    if isinstance(device, CudaContext):
        return LentCuda(device)
    if any(kind.__name__ == "GPUDevice" for kind in type(device).__mro__):
        return LentWgpu(device)
    raise BadArgument(
        'device must be "wgpu", "cuda", a Device, a GPUDevice or a CudaContext, not '
        f"{type(device).__name__}"
    )


class _Worker:
    def __init__(self, device: str | Device) -> None:
        self._is_own = isinstance(device, str)
        self._device = Device(device) if isinstance(device, str) else device
        self._guard = LoopGuard(self._device)
        self.target = self._device.target

    def adopt(self, name: str, thing: Any, layout: Layout, shape: Shape) -> Any:
        if not isinstance(thing, DeviceArray) or not self._device.holds(thing):
            raise BadArgument(f"{name} must be a living DeviceArray of this device, not {thing!r}")
        if not same_storage(thing.layout, layout) or thing.shape != shape:
            raise BadArgument(f"{name} must be {shape} of {describe(layout)}, not {thing!r}")
        return thing

    def check(self, name: str, buffer: DeviceArray) -> None:
        buffer.check_usable()

    def allocate(self, layout: Layout, shape: Shape) -> Any:
        return self._device.array(layout, shape)

    def free(self, buffer: DeviceArray) -> None:
        buffer.close()

    def write(self, buffer: DeviceArray, layout: Layout, contents: NDArray[Any]) -> None:
        self.wait()
        buffer.write(contents)

    def read(self, buffer: DeviceArray, layout: Layout, shape: Shape) -> NDArray[Any]:
        self.wait()
        return buffer.read()

    def native(self, buffer: DeviceArray) -> Any:
        return buffer

    def compile(self, programs: Sequence[Program]) -> None:
        for program in programs:
            self._guard.compile(program)

    def play(self, run: Run, buffers: Mapping[str, Any]) -> None:
        self._guard.play(run, buffers)

    def wait(self) -> None:
        self._guard.wait()

    def forget(self, kept: Sequence[Program] = ()) -> None:
        """The device's own cache lets pipelines go."""

    def close(self) -> None:
        if self._is_own:
            self._device.close()
