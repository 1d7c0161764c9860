"""Submitting to wgpu's queue, waiting for one submission, and reading buffers back.

wgpu's Python layer can only wait for all that has been submitted, which leaves the GPU idle between
batches. So these few calls go to the library beneath it.
"""

from __future__ import annotations

import ctypes
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import wgpu
from wgpu.backends.wgpu_native import _api
from wgpu.backends.wgpu_native._ffi import ffi, lib

from .backend import Range

libf: Any = _api.libf  # the library's functions, which raise its errors

_STAGING_BYTES = 16 << 20
_SOFTWARE_STAGING_BYTES = 1 << 20  # There the staging buffers are taken from the host's memory.
_STAGING_BUFFERS = 6
_COPY_THREADS = min(16, os.cpu_count() or 1)
_COPY_SLICE_BYTES = 4 << 20  # Smaller copies go through the cache, and take a third longer.


def submit(device: Any, commands: Any) -> int:
    """Gives the submission's number."""
    return int(libf.wgpuQueueSubmitForIndex(device.queue._internal, 1, [commands._internal]))


def wait_for(device: Any, submission: int) -> None:
    libf.wgpuDevicePoll(device._internal, True, [submission])


class _Staging:
    """A buffer that the GPU fills, and that threads then copy out."""

    def __init__(self, device: Any, size: int) -> None:
        usage = wgpu.BufferUsage.MAP_READ | wgpu.BufferUsage.COPY_DST
        self._device, self._buffer = device, device.create_buffer(size=size, usage=usage)
        self.size = size
        statuses = self._statuses = list[int]()
        self._on_mapped = ffi.callback(
            "WGPUBufferMapCallback", lambda status, *_: statuses.append(status)
        )
        self._copies: list[Future[Any]] = []

    def fill(self, ranges: Sequence[Range]) -> None:
        encoder, self._ranges, self._used = self._device.create_command_encoder(), ranges, 0
        for buffer, offset, size, _ in ranges:
            encoder.copy_buffer_to_buffer(buffer, offset, self._buffer, self._used, size)
            self._used += size
        self._submission = submit(self._device, encoder.finish())
        told = {"mode": lib.WGPUCallbackMode_AllowProcessEvents, "callback": self._on_mapped}
        info = ffi.new("WGPUBufferMapCallbackInfo *", told)
        self._statuses.clear()
        libf.wgpuBufferMapAsync(self._buffer._internal, wgpu.MapMode.READ, 0, self._used, info[0])

    def copy_out(self, copiers: ThreadPoolExecutor) -> None:
        """One core copies several times slower than the bus delivers."""
        while not self._statuses:
            wait_for(self._device, self._submission)
        if self._statuses != [lib.WGPUMapAsyncStatus_Success]:
            raise RuntimeError(f"A buffer could not be read back (status {self._statuses[0]})")
        mapped = libf.wgpuBufferGetMappedRange(self._buffer._internal, 0, self._used)
        source = int(ffi.cast("uintptr_t", mapped))
        for _, _, size, address in self._ranges:
            for at in range(0, size, _COPY_SLICE_BYTES):
                move = address + at, source + at, min(_COPY_SLICE_BYTES, size - at)
                if size < _COPY_SLICE_BYTES:
                    ctypes.memmove(*move)
                else:
                    self._copies.append(copiers.submit(ctypes.memmove, *move))
            source += size

    def release(self) -> None:
        wait(self._copies)
        self._copies, self._ranges = [], []
        libf.wgpuBufferUnmap(self._buffer._internal)


class Reader:
    """The GPU fills some staging buffers while the others are copied out."""

    def __init__(self, device: Any, is_software: bool) -> None:
        self._device = device
        self._step = _SOFTWARE_STAGING_BYTES if is_software else _STAGING_BYTES
        self._idle: list[_Staging] = []
        self._copiers = ThreadPoolExecutor(_COPY_THREADS)

    def read(self, ranges: Sequence[Range]) -> None:
        filling, copying = deque[_Staging](), deque[_Staging]()

        def advance(most_filling: int, most_copying: int) -> None:
            while len(filling) > most_filling:
                filling[0].copy_out(self._copiers)
                copying.append(filling.popleft())
            while len(copying) > most_copying:
                copying[0].release()
                self._idle.append(copying.popleft())

        for load in _loads(ranges, self._step):
            filling.append(self._unused(sum(each.size for each in load)))
            filling[-1].fill(load)
            advance(1, _STAGING_BUFFERS - 2)
        advance(0, 0)

    def _unused(self, size: int) -> _Staging:
        if self._idle and (staging := self._idle.pop()).size >= size:
            return staging
        return _Staging(self._device, 1 << (size - 1).bit_length())

    def close(self) -> None:
        self._copiers.shutdown()
        self._idle.clear()


def _loads(ranges: Sequence[Range], most: int) -> Iterator[list[Range]]:
    """The ranges, cut and gathered into loads of `most` bytes."""
    load, room = list[Range](), most
    for buffer, offset, size, address in ranges:
        done = 0
        while done < size:
            part = min(size - done, room)
            load.append(Range(buffer, offset + done, part, address + done))
            done, room = done + part, room - part
            if not room:
                yield load
                load, room = [], most
    if load:
        yield load
