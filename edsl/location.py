"""Finding the user's line. Only diagnostics depend on it, never the emitted logic."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from types import FrameType
from typing import NamedTuple

# The shader library lies in here too, so a mistake made through it is blamed on its caller.
_HERE = os.path.dirname(__file__) + os.sep
_LANGUAGE = _HERE, contextlib.__file__, functools.__file__  # its calls pass through these two
_RUNTIME = os.path.join(os.path.dirname(os.path.dirname(__file__)), "runtime", "")


class Location(NamedTuple):
    """A line of Python."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class _IsLanguage(dict[str, bool]):
    def __missing__(self, file: str) -> bool:
        return self.setdefault(file, file.startswith(_LANGUAGE))


_is_language = _IsLanguage()


def is_ours(frame: FrameType) -> bool:
    """Whether it runs the language or the runtime."""
    return frame.f_code.co_filename.startswith((*_LANGUAGE, _RUNTIME))


def caller(skip: int = 0) -> Location | None:
    """The innermost line on the stack that is not part of the language itself.

    Each frame that is looked at costs time, so `skip` passes over those known to be the language's.
    """
    frame: FrameType | None = sys._getframe(1 + skip)
    while frame is not None:
        file = frame.f_code.co_filename
        if not _is_language[file]:
            return tuple.__new__(Location, (file, frame.f_lineno))
        frame = frame.f_back
    return None
