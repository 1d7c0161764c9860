"""Moving bytes between numpy arrays and the worker's buffers, through shared memory."""

from __future__ import annotations

import itertools
import weakref
from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from .errors import OutOfMemory
from .free_memory import require_memory
from .process import WorkerProcess
from .worker.memory import Segment
from .worker.wire import Refusal

Bytes = NDArray[np.uint8]

_WINDOW_BYTES = 8 << 20
_LEAST_LENT_BYTES = 1 << 20
_MOST_SEGMENTS = 32  # Each holds a file descriptor, of which macOS gives a process 256.
_MOST_IDLE_BYTES = 256 << 20


class Transfers:
    """A large result is lent a segment, and so is never copied by the host.

    All else passes through one small window. A segment is used again once its array and every view
    of it are gone, which spares the page faults that cost more than the transfer.
    """

    def __init__(self, worker: WorkerProcess) -> None:
        self._worker = worker
        self._numbers = itertools.count(1)
        self._segments: dict[int, Segment] = {}
        self._idle: deque[int] = deque()  # Finalizers append to it, from any thread.
        self._window: Bytes | None = None

    def require(self, size: int, what: str) -> None:
        """Refuses work that needs more of the host's memory than is free or lies idle here."""
        require_memory(size - sum(self._segments[n].size for n in list(self._idle)), what)

    def empty(self, size: int) -> Bytes:
        """Host memory of undefined content, shared with the worker if that is worth while."""
        self.require(size, "a result")
        number = self._find_segment(size) if size >= _LEAST_LENT_BYTES else None
        if number is None:
            return np.empty(size, np.uint8)
        array = np.frombuffer(self._segments[number].memory, np.uint8, size)
        weakref.finalize(array, self._idle.append, number).atexit = False
        return array

    def write(self, buffer: int, data: Bytes) -> None:
        """Fills a buffer that no queued work uses."""
        for start in range(0, data.size, _WINDOW_BYTES):
            part = data[start : start + _WINDOW_BYTES]
            self._open_window()[: part.size] = part
            self._worker.call("write", buffer, start, part.size, 0)

    def read(self, wanted: Iterable[tuple[int, int, Bytes]]) -> None:
        """Fills each array from a buffer at an offset, after all queued work."""
        ranges: list[tuple[int, int, int, int, int]] = []
        passing: list[tuple[Bytes, Bytes]] = []  # through the window
        used = 0

        def fetch() -> None:
            self._worker.call("read", ranges)
            for part, arrived in passing:
                part[:] = arrived

        for buffer, offset, out in wanted:
            if shared := self._place_of(out):
                ranges.append((buffer, offset, out.size, *shared))
                continue
            for start in range(0, out.size, _WINDOW_BYTES):
                part = out[start : start + _WINDOW_BYTES]
                if used + part.size > _WINDOW_BYTES:
                    fetch()
                    ranges, passing, used = [], [], 0
                passing.append((part, self._open_window()[used : used + part.size]))
                ranges.append((buffer, offset + start, part.size, 0, used))
                used += part.size
        fetch()

    def read_starts(self, buffers: Sequence[int], size: int) -> Bytes:
        """A row of the first few bytes of each buffer, for the wait of one read."""
        rows = np.empty((len(buffers), size), np.uint8)
        self.read((buffer, 0, row) for buffer, row in zip(buffers, rows, strict=True))
        return rows

    def _place_of(self, out: Bytes) -> tuple[int, int] | None:
        address = out.ctypes.data
        for number, segment in self._segments.items():
            if 0 <= (place := address - segment.address) <= segment.size - out.size:
                return number, place
        return None

    def close(self) -> None:
        """Lets go of all shared memory. Arrays that were lent some keep it."""
        self._segments.clear()
        self._idle = deque()  # Finalizers keep the old one.
        self._window = None

    def _open_window(self) -> Bytes:
        if self._window is None:
            try:
                segment = self._worker.share(0, _WINDOW_BYTES)
            except (OSError, Refusal) as error:
                raise OutOfMemory(f"No memory can be shared with the GPU worker: {error}") from None
            self._window = np.frombuffer(segment.memory, np.uint8)
        return self._window

    def _find_segment(self, size: int) -> int | None:
        idle = [self._idle.popleft() for _ in range(len(self._idle))]
        found = next((n for n in idle if size <= self._segments[n].size <= size * 5 // 4), None)
        # After a miss the work has changed, and what is idle would only add to the peak.
        idle_budget = 0 if found is None else max(_MOST_IDLE_BYTES, 4 * size)
        for number in idle:
            if number == found:
                continue
            idle_budget -= self._segments[number].size
            if idle_budget >= 0:
                self._idle.append(number)
            else:
                del self._segments[number]
                self._worker.later("detach", number)
        return self._add_segment(size) if found is None else found

    def _add_segment(self, size: int) -> int | None:
        if len(self._segments) >= _MOST_SEGMENTS:
            return None
        number = next(self._numbers)
        try:
            self._segments[number] = self._worker.share(number, size)
        except (OSError, Refusal):
            return None
        return number
