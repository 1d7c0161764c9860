"""Noting the files that Python opens, whether for a model's images, a script or its own data."""

from __future__ import annotations

import os
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...files.ownership import is_inspecting
from ...loading.presets import BUILT_IN

_STARTS_EMPTY = os.O_TRUNC | os.O_EXCL


class Reads:
    """Only for a process of its own, since Python cannot remove an audit hook."""

    def __init__(self, scratch: str) -> None:
        self._opened: dict[str, bool] | None = None  # by path, whether its earlier content counts
        package = Path(__file__).parents[2]
        own = [part.parent for part in package.glob("*/__init__.py")]
        # Installed software counts by its version, and not by its files.
        roots = [os.path.dirname(os.__file__), *site.getsitepackages(), site.getusersitepackages()]
        roots.append(os.path.join(sys.base_exec_prefix, "DLLs"))  # Python's own, on Windows
        roots += [scratch, "/proc", "/sys", "/dev", "/etc", *map(str, own)]
        self._ignored = tuple(
            os.path.join(resolve(root), "")
            for root in roots
            if root not in (sys.prefix, sys.base_prefix)
            for resolve in (os.path.abspath, os.path.realpath)
        )
        self._package = str(package)
        sys.addaudithook(self._hear)

    @contextmanager
    def noting(self) -> Iterator[set[str]]:
        """Gives a set, which is filled when the block ends."""
        found: set[str] = set()
        opened: dict[str, bool] = {}
        self._opened = opened
        try:
            yield found
        finally:
            self._opened = None
        # A module on PYTHONPATH is opened only by the first job that imports it.
        modules = (
            getattr(each, "__dict__", {}).get("__file__") for each in [*sys.modules.values()]
        )
        paths = [path for path, is_input in opened.items() if is_input]
        found.update(str(path) for path in [*paths, *modules] if self._matters(path))

    def _matters(self, path: object) -> bool:
        if not isinstance(path, str) or not os.path.isabs(path) or path.endswith(".pyc"):
            return False
        if path.startswith(self._ignored):
            return path.startswith(str(BUILT_IN))
        return os.path.dirname(path) != self._package and ".egg-info" not in path

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or is_inspecting.get():
            return
        if self._opened is not None and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if arguments[2] & _STARTS_EMPTY:
                self._opened.setdefault(path, False)
            elif not arguments[2] & os.O_WRONLY:
                self._opened.setdefault(path, True)
