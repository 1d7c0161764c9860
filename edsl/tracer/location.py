"""Finding the user's line. Only diagnostics depend on it, never the emitted logic."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from types import FrameType
from typing import NamedTuple

# The shader library lies in here too, so a mistake made through it is blamed on its caller.
_HERE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_LANGUAGE = _HERE, contextlib.__file__, functools.__file__  # its calls pass through these two
_RUNTIME = os.path.join(os.path.dirname(os.path.dirname(_HERE)), "runtime", "")


class Location(NamedTuple):
    """A line of Python."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class _Lines(dict[int, Location]):
    """One Location for each line of a file: every traced value has one, so they are shared."""

    def __init__(self, file: str) -> None:
        self._file = file

    def __missing__(self, line: int) -> Location:
        return self.setdefault(line, Location(self._file, line))


class _Files(dict[str, _Lines | None]):
    def __missing__(self, file: str) -> _Lines | None:
        return self.setdefault(file, None if file.startswith(_LANGUAGE) else _Lines(file))


_files = _Files()


def is_language(file: str) -> bool:
    """Whether it is part of the language or of its library."""
    return file.startswith(_LANGUAGE)


def is_ours(frame: FrameType) -> bool:
    """Whether it runs the language or the runtime."""
    return frame.f_code.co_filename.startswith((*_LANGUAGE, _RUNTIME))


def caller(skip: int = 0) -> Location | None:
    """The innermost line on the stack that is not part of the language itself.

    Each frame that is looked at costs time, so `skip` passes over those known to be the language's.
    """
    frame: FrameType | None = sys._getframe(1 + skip)
    while frame is not None:
        lines = _files[frame.f_code.co_filename]
        if lines is not None:
            return lines[frame.f_lineno]
        frame = frame.f_back
    return None
