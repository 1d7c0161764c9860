"""The terminal: messages and progress go to standard error, and only results to standard output."""

from __future__ import annotations

import ctypes
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Self, TextIO

_QUIET_SECONDS = 1.0  # shorter work shows no progress
_TERMINAL_SECONDS = 0.1
_LOG_SECONDS = 3.0


def say(message: str) -> None:
    """Print a line for the user."""
    print(message, file=sys.stderr, flush=True)


class ProgressLine:
    """A progress callback. It redraws one line on a terminal, and adds a line at times to a log.

    A thread draws it, so the clock also runs through steps that report nothing.
    """

    def __init__(self, stream: TextIO) -> None:
        from ..runtime.device import shown_stage

        self._stream = stream
        self._state = (0.0, "Starting")
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._draw_until_done, args=[shown_stage])

    def __call__(self, share: float, doing: str) -> None:
        self._state = (share, doing)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _draw_until_done(self, shown_stage: Callable[[str], str]) -> None:
        started, pause, drawn = time.monotonic(), _QUIET_SECONDS, 0
        is_terminal = self._stream.isatty()
        while not self._done.wait(pause):
            share, doing = self._state
            line = f"{share:4.0%} {time.monotonic() - started:3.0f} s  {shown_stage(doing)}"
            if is_terminal:
                line = line[: shutil.get_terminal_size().columns - 1]
                self._write(f"\r{line:<{drawn}}")
                pause, drawn = _TERMINAL_SECONDS, len(line)
            else:
                self._write(f"{line}\n")
                pause = _LOG_SECONDS
        if drawn:
            self._write(f"\r{'':<{drawn}}\r")

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()


@contextmanager
def silenced() -> Iterator[TextIO]:
    """Drop all that Python or native code prints. Gives a stream that still reaches the user."""
    flush_streams()
    with ExitStack() as stack:
        sink = stack.enter_context(open(os.devnull, "w", encoding="utf-8"))
        terminal = stack.enter_context(
            open(os.dup(2), "w", encoding=sys.stderr.encoding, errors="backslashreplace")
        )
        for descriptor in (1, 2):
            original = os.dup(descriptor)
            stack.callback(os.close, original)
            stack.callback(os.dup2, original, descriptor)
            os.dup2(sink.fileno(), descriptor)
        stack.callback(flush_streams)
        stack.enter_context(redirect_stdout(sink))
        stack.enter_context(redirect_stderr(sink))
        yield terminal


def flush_streams() -> None:
    """Empty Python's buffers and C's, whose text would otherwise go to the next destination."""
    sys.stdout.flush()
    sys.stderr.flush()
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
