"""The worker's loop: it takes commands from the host, and gives them to a backend in batches."""

from __future__ import annotations

import math
import os
import pickle
import selectors
import socket
import time
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from . import wire
from .backend import BATCH_DISPATCHES, Backend, Range, Triple, missing_package
from .memory import Segment
from .player import Commands, Compiled, Player

# A batch is cut short so that a driver's watchdog, and the host's, see work end often.
_BATCH_THREADS = 1 << 21
_SOFTWARE_BATCH_THREADS = 1 << 18
_IDLE_SECONDS = 0.002  # of silence from the host, after which a part of a batch is submitted
_PROGRESS_SECONDS = 0.05
_MOST_COMPILERS = 8


def serve(connection: socket.socket, backend_name: str) -> None:
    """Runs until the host leaves. Any surprise is fatal: buffers may hold anything by then."""
    connection.setblocking(True)
    try:
        _Server(connection, _open_backend(backend_name)).run()
    except (EOFError, ConnectionError):
        pass
    except wire.Refusal as refusal:
        connection.sendall(wire.encode((wire.FATAL, str(refusal))))
    except Exception as error:  # noqa: BLE001
        traceback.print_exc()
        connection.sendall(wire.encode((wire.FATAL, f"{type(error).__name__}: {error}")))


def _open_backend(name: str) -> Backend:
    try:
        if name == "cuda":
            from .cuda_backend import CudaBackend

            return CudaBackend()
        from .wgpu_header import import_native

        import_native()
        from .fxc.backend import FxcBackend

        return FxcBackend()
    except ImportError as error:
        raise wire.Refusal(missing_package(name, error)) from None


class _Server:
    """Each `on_` method is a command. The host numbers segments, buffers and pipelines."""

    def __init__(self, connection: socket.socket, backend: Backend) -> None:
        self._connection = connection
        self._backend = backend
        self._segments: dict[int, Segment] = {}
        self._buffers: dict[int, Any] = {}
        self._pipelines: dict[int, Compiled] = {}
        self._begun: dict[int, Future[Compiled]] = {}
        self._compilers = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_COMPILERS))
        self._thread_limit = (
            _SOFTWARE_BATCH_THREADS if backend.adapter["software"] else _BATCH_THREADS
        )
        self._queued = self._queued_threads = 0
        self._last_progress = 0.0
        self._last_label = ""
        self._pace = 0
        self._allowed: dict[int, list[float]] = {}  # by pipeline, for the latest pace

    def run(self) -> None:
        backend = self._backend
        self._send(wire.DONE, (backend.adapter, backend.max_buffer_bytes, backend.max_groups))
        incoming = selectors.DefaultSelector()
        incoming.register(self._connection, selectors.EVENT_READ)
        while True:
            if self._queued and not incoming.select(_IDLE_SECONDS):
                self._submit()
            (size,) = wire.HEADER.unpack(self._receive(wire.HEADER.size))
            self._obey(*pickle.loads(self._receive(size)))

    def _obey(self, command: str, wants_reply: bool, arguments: tuple[Any, ...]) -> None:
        try:
            getattr(self, f"on_{command}")(*arguments)
        except wire.Refusal as refusal:
            if not wants_reply:
                raise
            self._send(wire.REFUSED, str(refusal))
        else:
            if wants_reply:
                self._send(wire.DONE, None)

    def _receive(self, size: int) -> bytearray:
        """Exactly `size` bytes, since reading ahead would lose a file descriptor that follows."""
        data = bytearray()
        while len(data) < size:
            part = self._connection.recv(size - len(data))
            if not part:
                raise EOFError
            data += part
        return data

    def _send(self, status: str, value: object) -> None:
        self._connection.sendall(wire.encode((status, value)))

    def _count_queued(self, threads: int = 0) -> None:
        self._queued += 1
        self._queued_threads += threads
        if self._queued >= BATCH_DISPATCHES or self._queued_threads >= self._thread_limit:
            self._submit()

    def _submit(self) -> None:
        self._backend.submit()
        self._queued = self._queued_threads = 0
        if time.monotonic() - self._last_progress > _PROGRESS_SECONDS:
            self._last_progress = time.monotonic()
            self._send(wire.PROGRESS, None)

    def on_attach(self, number: int, size: int, tag: str) -> None:
        handle = tag or socket.recv_fds(self._connection, 1, 1)[1][0]
        try:
            segment = Segment(size, handle)
        except OSError as error:
            raise wire.Refusal(str(error)) from None
        finally:
            if isinstance(handle, int):
                os.close(handle)
        self._backend.attach(segment)
        self._segments[number] = segment

    def on_detach(self, number: int) -> None:
        self._backend.detach(self._segments.pop(number))

    def on_allocate(self, number: int, size: int) -> None:
        self._buffers[number] = self._backend.allocate(size)

    def on_create(self, number: int, size: int, data: bytes) -> None:
        try:
            self.on_allocate(number, size)
        except wire.Refusal as refusal:
            raise MemoryError(str(refusal)) from None
        if data:
            self._backend.write(self._buffers[number], 0, memoryview(bytearray(data)))

    def on_free(self, number: int) -> None:
        self._backend.free(self._buffers.pop(number))

    def on_clear(self, number: int) -> None:
        self._backend.clear(self._buffers[number])
        self._count_queued()

    def on_write(self, number: int, offset: int, size: int, segment: int) -> None:
        data = memoryview(self._segments[segment].memory)[:size]
        self._backend.write(self._buffers[number], offset, data)
        self._count_queued(size // 4)

    def on_read(self, ranges: list[tuple[int, int, int, int, int]]) -> None:
        self.on_wait()
        self._backend.read(
            [
                Range(self._buffers[number], offset, size, self._segments[segment].address + place)
                for number, offset, size, segment, place in ranges
            ]
        )

    def on_compile(self, number: int, *arguments: Any) -> None:
        self._pipelines[number] = self._compiled(*arguments)

    def on_begin(self, number: int, *arguments: Any) -> None:
        self._begun[number] = self._compilers.submit(self._compiled, *arguments)

    def on_join(self, number: int) -> None:
        self._pipelines[number] = self._begun.pop(number).result()

    def _compiled(self, divisible: bool, *arguments: Any) -> Compiled:
        return Compiled(self._backend.compile(*arguments), arguments[-1], divisible)

    def on_forget(self, number: int) -> None:
        if begun := self._begun.pop(number, None):
            begun.cancel()
        else:
            self._backend.forget(self._pipelines.pop(number).handle)

    def on_dispatch(self, number: int, uniforms: bytes, buffers: list[int], groups: Triple) -> None:
        pipeline, group, _ = self._pipelines[number]
        self._backend.dispatch(pipeline, uniforms, [self._buffers[n] for n in buffers], groups)
        self._count_queued(math.prod(group) * math.prod(groups))

    def on_paced(
        self, pace: int, number: int, uniforms: bytes, buffers: list[int], groups: Triple
    ) -> None:
        if pace != self._pace:
            self._pace, self._allowed = pace, {}
        player = self._player([number], buffers, self._allowed.get(number))
        player.play([("dispatch", 0, uniforms, range(len(buffers)), groups, "")], [])
        self._allowed[number] = player.allowed
        self._send(wire.PROGRESS, (1.0, ""))

    def on_graph(
        self, pipelines: list[int], buffers: list[int], commands: Commands, outputs: list[int]
    ) -> None:
        self._player(pipelines, buffers).play(commands, outputs)
        self._send(wire.PROGRESS, (1.0, self._last_label))

    def _player(
        self, pipelines: list[int], buffers: list[int], allowed: list[float] | None = None
    ) -> Player:
        if self._queued:
            self._submit()
        compiled = [self._pipelines[number] for number in pipelines]
        bound = [self._buffers[number] for number in buffers]
        return Player(self._backend, compiled, bound, self._report, allowed)

    def _report(self, share: float, label: str) -> None:
        if label != self._last_label or time.monotonic() - self._last_progress > _PROGRESS_SECONDS:
            self._last_progress, self._last_label = time.monotonic(), label
            self._send(wire.PROGRESS, (share, label))

    def on_wait(self) -> None:
        if self._queued:
            self._submit()
        self._backend.finish()
