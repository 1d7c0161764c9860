"""Arrays that live on a device."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..edsl.errors import Cancelled
from ..edsl.program import Layout
from .convert import convert
from .errors import BadArgument, DeviceError
from .layouts import from_bytes, host_dtype, is_stored_as_is, to_bytes

if TYPE_CHECKING:
    from .context import Context
    from .transfer import Bytes


class DeviceArray:
    """A buffer of shape (count,), or an image of shape (height, width). A Device makes them."""

    def __init__(
        self, context: Context, number: int, layout: Layout, shape: tuple[int, ...]
    ) -> None:
        self.layout = layout
        self.shape = shape
        self._context = context
        self._number = number
        self._free = weakref.finalize(self, context.worker.later, "free", number)
        self._free.atexit = False

    def __repr__(self) -> str:
        return f"<DeviceArray of {self.layout.name}, shape {self.shape}>"

    @property
    def nbytes(self) -> int:
        """Its size on the device."""
        return math.prod(self.shape) * self.layout.words * 4

    @property
    def alive(self) -> bool:
        """False once it is closed, or its worker has died."""
        return self._free.alive and self._context.worker.alive

    def read(
        self, start: int = 0, stop: int | None = None, out: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        """A range of the first axis, after all queued work. It is written to `out` if given."""
        return read_together([Rows(self, start, stop, out)])[0]

    def _destination(
        self, start: int, stop: int | None, out: NDArray[Any] | None
    ) -> tuple[int, Bytes, Callable[[], NDArray[Any]]]:
        """The offset of a range, the bytes to read it into, and what then gives the result."""
        stop = self.shape[0] if stop is None else stop
        if not 0 <= start <= stop <= self.shape[0]:
            raise BadArgument(f"A range must be within 0 to {self.shape[0]}, not {start} to {stop}")
        shape = (int(stop - start), *self.shape[1:])
        row_bytes = math.prod(shape[1:]) * self.layout.words * 4
        if out is not None:
            self._check_out(out, shape)
        self.check_usable()
        if out is not None and out.flags.c_contiguous and is_stored_as_is(self.layout):
            return int(start) * row_bytes, out.reshape(-1).view(np.uint8), lambda: out
        data = self._context.transfers.empty(shape[0] * row_bytes)

        def result() -> NDArray[Any]:
            if out is None:
                return from_bytes(self.layout, data, shape)
            out[...] = from_bytes(self.layout, data, shape)
            return out

        return int(start) * row_bytes, data, result

    def _check_out(self, out: NDArray[Any], shape: tuple[int, ...]) -> None:
        dtype, shape = host_dtype(self.layout), shape + self.layout.shape
        if not isinstance(out, np.ndarray):
            raise BadArgument(f"out must be a numpy array, not {type(out).__name__}")
        if (out.dtype, out.shape) != (dtype, shape):
            raise BadArgument(
                f"out must be {dtype} of shape {shape}, not {out.dtype} of shape {out.shape}"
            )
        if not out.flags.writeable:
            raise BadArgument("out must be writable, not read-only")

    def write(self, data: object) -> None:
        """Replaces the contents with others of the same shape, after all queued work."""
        array = convert(f"An array of {self.layout.name}", self.layout, data, len(self.shape))
        if (shape := array.shape[: len(self.shape)]) != self.shape:
            raise BadArgument(f"The contents must be of shape {self.shape}, not {shape}")
        with self._context.lock:
            self.check_usable()
            self._context.worker.call("wait")
            self._context.transfers.write(self._number, to_bytes(self.layout, array))

    def clear(self) -> None:
        """Queues setting every element to zero."""
        with self._context.lock:
            self.check_usable()
            self._context.worker.post("clear", self._number)

    def close(self) -> None:
        """Frees the array now, without waiting for garbage collection. Queued work still runs."""
        with self._context.lock:
            self._free()
            if self._context.worker.alive:
                self._context.worker.flush()

    def check_usable(self) -> None:
        """Raises, with the reason, unless the array is alive."""
        if not self._free.alive:
            raise DeviceError(f"This array of {self.layout.name} has been closed")
        if not self._context.worker.alive:
            cause = self._context.worker.failure()
            self._context.close()
            if isinstance(cause, Cancelled):
                raise cause
            lost = f"This array of {self.layout.name} was lost with the worker"
            raise type(cause)(f"{cause}\n{lost}") from cause

    def belongs_to(self, context: Context | None) -> bool:
        """Whether that context made it."""
        return context is self._context

    def number_in(self, context: Context) -> int:
        """The worker's name for the array, which must be its own."""
        if not self.belongs_to(context):
            raise BadArgument(f"This array of {self.layout.name} belongs to another device")
        return self._number


class Rows(NamedTuple):
    """An array, and the arguments of its `read`."""

    array: DeviceArray
    start: int = 0
    stop: int | None = None
    out: NDArray[Any] | None = None


def read_together(wanted: Sequence[Rows]) -> list[NDArray[Any]]:
    """Several reads from one device, with one wait and no pause between them."""
    context, ranges, results = wanted[0].array._context, [], []
    with context.lock:
        for array, start, stop, out in wanted:
            offset, data, result = array._destination(start, stop, out)
            results.append(result)
            if data.size:
                ranges.append((array.number_in(context), offset, data))
        if ranges:
            context.transfers.read(ranges)
            context.worker.busy = False
    return [result() for result in results]
