"""The host's end of one worker process: starting it, talking to it, and noticing its death.

The host has no thread of its own here, since one can hang Blender's exit. It waits on a socket,
which unlike a pipe can be waited on with a timeout on every platform.
"""

from __future__ import annotations

import errno
import json
import logging
import os
import pickle
import re
import selectors
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..edsl.errors import Cancelled, ShadeloomError
from .errors import NO_MEMORY, DeviceError, NoDevice, OutOfMemory, WorkerKilled
from .worker import wire
from .worker.memory import Segment, nameless_file

FIRST_WINDOWS_FAULT = 0xC0000000  # as an exit status, where other systems have signals

_POLL_SECONDS = 0.1
_START_SECONDS = 60.0
_EXIT_SECONDS = 0.5  # A process that is stuck in its driver can outlast being killed.
_COMPILE_SECONDS = 600.0  # Direct3D's compiler can take minutes over a large shader.
_NO_ROOM_YET = (errno.EMSGSIZE, errno.ENOBUFS)  # from macOS, for a descriptor behind unread data
_LOG_LINES = 8
# Mesa says the one wherever there is no desktop, and wgpu the other on a Windows without media.
_NOISE = re.compile(r"^\s*$|XDG_RUNTIME_DIR|create_factory_media")
_MEMORY = re.compile(r"MemoryError|out.of.memory|allocate memory|memory allocation", re.IGNORECASE)


class WorkerProcess:
    """One life of a worker. Only `abort`, `alive` and `later` are safe without the device's lock.

    `patience` is called as the host waits. It returns the seconds that may pass without progress,
    or raises to end the wait. A wait that ends in any exception ends the worker too.
    """

    def __init__(self, backend: str, patience: Callable[[], float]) -> None:
        self.busy = False  # whether there is work that nobody has seen finish
        self.progress = (1.0, "")  # of the last graph: the share done, and the stage
        self.is_compiling = False
        self._patience = patience
        self._failure: ShadeloomError | None = None
        self._greeting: Any = None
        self._received = bytearray()
        self._replies: deque[tuple[str, Any]] = deque()
        self._postponed: deque[tuple[str, int]] = deque()
        self._last_progress = 0.0
        try:
            self._start(backend)
        except OSError as error:
            raise DeviceError(f"The GPU worker could not be started: {error}") from None

    def _start(self, backend: str) -> None:
        self._log = nameless_file()
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = _spawn(theirs, self._log.fileno())
            handle: int | str
            if sys.platform == "win32":
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                theirs.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                handle = theirs.share(self._process.pid).hex()
            else:
                handle = theirs.fileno()
        path = [entry for entry in sys.path if isinstance(entry, str) and entry]
        settings = {"backend": backend, "socket": handle, "path": path}
        assert self._process.stdin is not None
        with suppress(OSError):  # A worker that is dead already is reported with its log, later.
            self._process.stdin.write(json.dumps(settings).encode() + b"\n")
        self._socket.setblocking(False)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._socket, selectors.EVENT_READ)

    @property
    def pid(self) -> int:
        """The process's id."""
        return self._process.pid

    @property
    def alive(self) -> bool:
        """Whether the process is running, as far as is known."""
        return self._failure is None and self._process.poll() is None

    def greeting(self) -> Any:
        """What the worker says about its adapter, once it has started."""
        if self._greeting is None:
            self.busy = True
            with self._exchange():
                self._greeting = self._await_reply()[1]
            self.busy = False
            if reason := (adapter := self._greeting[0]).get("passed_over"):
                instead = f"{adapter['name']}{', in software,' * adapter['software']}"
                logging.getLogger("shadeloom").warning("%s, so %s is used", reason, instead)
        return self._greeting

    def post(self, command: str, *arguments: object) -> None:
        """Sends a command, and does not wait for it. If it fails, the worker dies."""
        self.greeting()
        with self._exchange():
            self._send(command, False, arguments)

    def later(self, command: str, number: int) -> None:
        """Sends a command ahead of the next one. A finalizer may call this at any moment."""
        self._postponed.append((command, number))

    def flush(self) -> None:
        """Sends what `later` has gathered."""
        with self._exchange():
            self._write(self._take_postponed())

    def call(self, command: str, *arguments: object) -> None:
        """Sends a command and waits for it. Raises Refusal if the worker declines."""
        self.greeting()
        was_busy, self.busy = self.busy, True
        with self._exchange():
            self._send(command, True, arguments)
            status, value = self._await_reply()
        self.busy = was_busy
        if status == wire.REFUSED:
            raise wire.Refusal(value)

    def share(self, number: int, size: int) -> Segment:
        """New memory, which the worker knows by that number. Or OSError, or Refusal."""
        self.greeting()
        if sys.platform == "win32":
            tag = f"shadeloom-{uuid.uuid4().hex}"
            segment = Segment(size, tag)
            self.call("attach", number, size, tag)
            return segment
        with nameless_file() as file:
            file.truncate(size)
            segment = Segment(size, file.fileno())
            with self._exchange():
                self._send("attach", True, (number, size, ""))
                self._when_writable(lambda: socket.send_fds(self._socket, [b"."], [file.fileno()]))
                status, value = self._await_reply()
        if status == wire.REFUSED:
            raise wire.Refusal(value)
        return segment

    def abort(self, cause: ShadeloomError) -> None:
        """Kills the worker. A thread that waits for it raises `cause`."""
        self._failure = self._failure or cause
        self._process.kill()

    def close(self) -> None:
        """Ends the worker, and frees all that the host holds for it."""
        if not self.alive:
            self.failure()
        if self._socket.fileno() >= 0:
            self.abort(DeviceError("The device was closed"))
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
            self._selector.close()
            self.disown()
        self.busy = False

    def disown(self) -> None:
        """Lets go of the worker without a signal, as a forked copy of the host must."""
        self._failure = self._failure or DeviceError("The device belongs to the parent process")
        self._process.poll()  # In a fork this finds no child, and so Popen does not warn of one.
        for held in (self._socket, self._log, self._process.stdin):
            if held is not None:
                held.close()

    def failure(self) -> ShadeloomError:
        """Why the worker is dead."""
        if self._failure is None:
            with suppress(OSError):
                while self._receive():  # Its last words may be unread.
                    pass
        if self._failure is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
            self._log.seek(max(0, os.fstat(self._log.fileno()).st_size - 4096))
            tail = self._log.read().decode(errors="replace").splitlines()
            lines = [line for line in dict.fromkeys(tail) if not _NOISE.search(line)]
            self._failure = _death(self._process.returncode, lines[-_LOG_LINES:])
        # A fresh one, or its traceback would keep every caller's arrays alive.
        return type(self._failure)(self._failure.message)

    @contextmanager
    def _exchange(self) -> Iterator[None]:
        self._last_progress = time.monotonic()
        try:
            if self._failure is not None:
                raise self.failure()
            yield
        except BaseException:
            if self.alive:  # Half a message may be on its way, and the work is no longer wanted.
                self.abort(Cancelled("The work on the GPU was interrupted"))
            self.close()
            raise

    def _take_postponed(self) -> bytes:
        commands = [self._postponed.popleft() for _ in range(len(self._postponed))]
        return b"".join(wire.encode((command, False, (number,))) for command, number in commands)

    def _send(self, command: str, wants_reply: bool, arguments: tuple[object, ...]) -> None:
        self._write(self._take_postponed() + wire.encode((command, wants_reply, arguments)))

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._when_writable(lambda: self._socket.send(rest)) :]  # noqa: B023

    def _when_writable(self, send: Callable[[], int]) -> int:
        while True:
            try:
                return send()
            except BlockingIOError:
                self._pause(selectors.EVENT_READ | selectors.EVENT_WRITE)
            except OSError as error:
                if error.errno not in _NO_ROOM_YET:
                    raise self.failure() from None
                self._pause(selectors.EVENT_READ)  # The socket counts as writable meanwhile.

    def _await_reply(self) -> tuple[str, Any]:
        while not self._replies:
            self._pause(selectors.EVENT_READ)
        return self._replies.popleft()

    def _pause(self, events: int) -> None:
        """Waits a moment for the socket, and raises if waiting longer is of no use."""
        self._selector.modify(self._socket, events)
        self._selector.select(_POLL_SECONDS)
        try:
            connected = self._receive()
        except BlockingIOError:
            connected = self._process.poll() is None
        except OSError:
            connected = False
        if self._failure is not None or not connected:
            raise self.failure()
        if not self._replies:
            self._check_patience()

    def _check_patience(self) -> None:
        limit = self._patience()
        waited = time.monotonic() - self._last_progress
        if self._greeting is None:
            if waited < max(limit, _START_SECONDS):
                return
            self.abort(NoDevice(f"The GPU driver did not start in {waited:.0f} s: try updating it"))
        elif waited < max(limit, _COMPILE_SECONDS * self._compiles_slowly()):
            return
        elif self.is_compiling:
            mend = "make the shader smaller, or update the driver"
            self.abort(DeviceError(f"The GPU's compiler did not finish in {waited:.0f} s: {mend}"))
        else:
            mend = "look for a loop that never ends, or do less work at once"
            self.abort(DeviceError(f"The GPU made no progress for {limit:g} s: {mend}"))
        raise self.failure()

    def _compiles_slowly(self) -> bool:
        return self.is_compiling and self._greeting[0]["api"] == "D3D12"

    def _receive(self) -> bool:
        """Takes in what has arrived. False if the worker has hung up."""
        data = self._socket.recv(1 << 16)
        self._received += data
        while len(self._received) >= wire.HEADER.size:
            end = wire.HEADER.size + wire.HEADER.unpack_from(self._received)[0]
            if len(self._received) < end:
                break
            self._note(*pickle.loads(self._received[wire.HEADER.size : end]))
            del self._received[:end]
        return bool(data)

    def _note(self, status: str, value: Any) -> None:
        self._last_progress = time.monotonic()
        if status == wire.FATAL:
            if self._greeting is None:
                self.abort(NoDevice(value))
            elif _MEMORY.search(value):
                self.abort(OutOfMemory(f"{NO_MEMORY}\nThe GPU failed: {value}"))
            else:
                self.abort(DeviceError(f"The GPU failed: {value}"))
        elif status != wire.PROGRESS:
            self._replies.append((status, value))
        elif value:
            self.progress = value


def _spawn(connection: socket.socket, log: int) -> subprocess.Popen[bytes]:
    """Starts the worker where Ctrl-C does not reach it, and with no console window."""
    options: dict[str, Any]
    # In a Windows virtual environment `sys.executable` is a launcher, whose child is out of reach.
    python = sys.executable
    if sys.platform == "win32":
        python = getattr(sys, "_base_executable", python)
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        options = {"creationflags": flags}
        if python != sys.executable:
            options["env"] = {**os.environ, "__PYVENV_LAUNCHER__": sys.executable}
    else:
        options = {"pass_fds": [connection.fileno()], "start_new_session": True}
    if not python:
        raise OSError("this Python does not know its own executable")
    # Blender ignores PYTHONHOME and PYTHONPATH, which may be meant for another Python.
    isolation = ["-E", "-s"] if sys.flags.ignore_environment else []
    script = Path(__file__).parent / "worker" / "boot.py"
    command = [python, "-P", *isolation, str(script)]
    return subprocess.Popen(
        command, bufsize=0, stdin=subprocess.PIPE, stdout=log, stderr=log, **options
    )


def _death(code: int | None, log: list[str]) -> DeviceError:
    message = "\n".join([f"The GPU worker {_manner_of_death(code)}", *log])
    if _signal_name(code or 0) in ("SIGKILL", "SIGTERM"):
        return WorkerKilled(message)
    if any(map(_MEMORY.search, log)):
        return OutOfMemory(f"{NO_MEMORY}\n{message}")
    return DeviceError(message)


def _signal_name(code: int) -> str:
    return {int(known): known.name for known in signal.Signals}.get(-code, f"signal {-code}")


def _manner_of_death(code: int | None) -> str:
    if code is None:
        return "stopped answering"
    if code >= FIRST_WINDOWS_FAULT:
        return f"crashed ({code:#x}) in the graphics driver or its compiler"
    if code >= 0:
        return f"ended with status {code if code < 256 else hex(code)}"
    name = _signal_name(code)
    if name == "SIGKILL":
        return "was killed (SIGKILL), perhaps because memory ran out"
    if name in ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE"):
        return f"crashed ({name}) in the graphics driver or its compiler"
    return f"was stopped by {name}"
