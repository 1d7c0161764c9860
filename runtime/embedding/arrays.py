"""A Host's named arrays. Only one that it owns can be closed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from ...edsl.program import Layout
from ..convert import convert
from ..errors import BadArgument, DeviceError
from ..fields.data import as_given
from ..graphs.commands import Shape
from ..grid import counts
from .places import Place


class Loan(NamedTuple):
    """What `borrow` gives."""

    buffer: Any
    shape: Shape


def borrow(buffer: Any, shape: int | Sequence[int]) -> Loan:
    """The caller's GPU memory, with its count or its (height, width), for `Host.init`."""
    return Loan(buffer, counts("shape", shape, 2))


class _HostArray:
    def __init__(self, place: Place, name: str, layout: Layout, shape: Shape, buffer: Any) -> None:
        self.name, self.layout, self.shape = name, layout, shape
        self._place, self._buffer = place, buffer

    @property
    def buffer(self) -> Any:
        """The GPUBuffer, the CUDA address or the DeviceArray."""
        return self._place.native(self._usable())

    def read(self) -> Any:
        """The contents, after all frames so far: an array, or a FieldData."""
        array = self._place.read(self._usable(), self.layout, self.shape)
        return as_given(self.name, self.layout, array)

    def write(self, data: object) -> None:
        """Replaces the contents, after all frames so far."""
        contents = convert(self.name, self.layout, data, len(self.shape))
        if (shape := contents.shape[: len(self.shape)]) != self.shape:
            raise BadArgument(f"{self.name} must be of shape {self.shape}, not {shape}")
        self._place.write(self._usable(), self.layout, contents)

    def _usable(self) -> Any:
        if self._buffer is None:
            raise DeviceError(f"The array {self.name} has been released")
        return self._buffer

    def _release(self) -> None:
        self._buffer = None


class BorrowedArray(_HostArray):
    """The caller's memory, which the Host never frees."""

    def _usable(self) -> Any:
        self._place.check(self.name, super()._usable())
        return self._buffer


class OwnedArray(_HostArray):
    """Memory that the Host made, and frees when it shuts down."""

    def close(self) -> None:
        """Frees it now. Frames are refused until `init` is called again."""
        self._release()

    def _release(self) -> None:
        buffer, self._buffer = self._buffer, None
        if buffer is not None:
            self._place.free(buffer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


HostArray = BorrowedArray | OwnedArray
