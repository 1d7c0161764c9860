"""The files that a script opens by itself, such as an image, which no output may replace."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..files.ownership import is_inspecting

_listening: list[set[Path]] = []


@contextmanager
def noting_reads() -> Iterator[set[Path]]:
    """Gives a set, which grows with each file that Python opens for reading."""
    _install()
    _listening.append(found := set[Path]())
    try:
        yield found
    finally:
        _listening.pop()


@functools.cache
def _install() -> None:
    sys.addaudithook(_hear)  # Python cannot remove one, so the add-on does without.


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _listening and not is_inspecting.get():
        path, _, flags = arguments
        if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            _listening[-1].add(Path(os.path.abspath(os.fsdecode(path))))
