"""The files that an input reads, which no output may replace."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from ..edsl.errors import ShadeloomError


class ReplacesInput(ShadeloomError):
    """A name that the user gave to an output is that of a file which the input reads."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"cannot write {path}: the input needs it. Choose another name")
        self.path = path


class Inputs:
    """Finds a file under any of its names: through links, or on a disk that ignores case.

    A missing one counts too, or the next bake would read an output in its place.
    """

    def __init__(self, paths: Iterable[Path | str] = ()) -> None:
        self._identities = set(map(_identity, paths))

    def __contains__(self, path: Path) -> bool:
        return _identity(path) in self._identities

    def add(self, paths: Iterable[Path]) -> None:
        self._identities.update(map(_identity, paths))

    def protect(self, *outputs: Path | None) -> None:
        """Raise if any of these names, which the user gave, is that of an input."""
        for path in outputs:
            if path is not None and path in self:
                raise ReplacesInput(path)


def _identity(path: Path | str) -> object:
    """What `os.path.samefile` compares. Some network drives number no files."""
    try:
        status = os.stat(path)
    except OSError:
        status = None
    if status and status.st_ino:
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))
