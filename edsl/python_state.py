"""Noticing Python variables that a traced block changes. A diagnostic: it emits nothing."""

from __future__ import annotations

import numbers
from types import FrameType
from typing import Any

from .body import Body
from .errors import PythonStateChanged
from .location import Location
from .value import Value

_WATCHED = (Value, float, int, tuple, numbers.Number)


def _same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if isinstance(old, tuple) and isinstance(new, tuple):
        return len(old) == len(new) and all(map(_same, old, new))
    return isinstance(old, numbers.Number) and isinstance(new, numbers.Number) and old == new


def _is_dead(thing: Any) -> bool:
    """Whether using it is an error already."""
    if isinstance(thing, tuple):
        return any(map(_is_dead, thing))
    return isinstance(thing, Value) and thing._literal is None and not thing._scope.open


class PythonState:
    """The numbers and values among a frame's variables as a block begins."""

    def __init__(self, frame: FrameType, body: Body) -> None:
        self.frame = frame
        self.location = Location(frame.f_code.co_filename, frame.f_lineno)
        # A Python loop can run one `with` many times, and meet that block's own leftovers.
        self._scratch = body.scratch_names.setdefault(self.location, set())
        self._before = {
            name: thing
            for name, thing in frame.f_locals.items()
            if isinstance(thing, _WATCHED) and not name.startswith("_") and not _is_dead(thing)
        }

    def check(self, in_loop: bool, index: Value | None) -> None:
        """Call after the block's scope has closed."""
        for name, new in self.frame.f_locals.items():
            if name not in self._before:
                self._scratch.add(name)
            elif not (
                _same(self._before[name], new)
                or new is index
                or name in self._scratch
                or (_is_dead(new) and not in_loop)
            ):
                raise PythonStateChanged(
                    f"the Python variable {name} changes in this traced "
                    f"{'loop' if in_loop else 'branch'}, which Python runs exactly once: "
                    f"declare sh.{name} = var(...) before it, or give the inner one another name",
                    self.location,
                )
