"""Noticing where Python's variables and control flow cut across a traced block. Emits nothing."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Mapping
from types import FrameType
from typing import Any

from ..errors import PythonStateChanged
from ..types.value import Value
from .body import Body, Declaration
from .location import Location

_WATCHED = (Value, float, int, tuple, Declaration, numbers.Number)
_MOST_FRAMES = 8


def _same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if isinstance(old, tuple) and isinstance(new, tuple):
        return len(old) == len(new) and all(map(_same, old, new))
    if isinstance(old, Value) and type(old) is type(new):
        return old._literal is not None and _same(old._literal, new._literal)
    return isinstance(old, numbers.Number) and isinstance(new, numbers.Number) and old == new


def _is_dead(thing: Any) -> bool:
    """Whether using it is an error already."""
    if isinstance(thing, tuple):
        return any(map(_is_dead, thing))
    return isinstance(thing, Value) and thing._literal is None and not thing._scope.open


class PythonState:
    """The variables of the shader's Python frames, as a block begins."""

    def __init__(self, frame: FrameType, body: Body) -> None:
        self._body, self._opened_at = body, len(body.lines)
        self._globals = frame.f_globals, frame.f_globals.copy()
        # A generator or a context manager can open a block for a frame further out.
        self._frames = [
            (each, Location(each.f_code.co_filename, each.f_lineno), dict(each.f_locals))
            for each in _frames_of(body, frame)
        ]
        self.location = self._frames[0][1]

    def check(self, in_loop: bool, index: Value | None) -> None:
        """Call after the block's scope has closed."""
        for frame, location, before in self._frames:
            self._compare(before, frame.f_locals, location, in_loop, index)
        now, before = self._globals
        self._compare(before, now, self.location, in_loop, index)

    def _compare(
        self,
        before: Mapping[str, Any],
        now: Mapping[str, Any],
        location: Location,
        in_loop: bool,
        index: Value | None,
    ) -> None:
        if len(before) == len(now) and all(map(operator.is_, before.values(), now.values())):
            return
        # A Python loop can run one `with` many times, and meet that block's own leftovers.
        scratch = self._body.scratch_names.setdefault(location, {"_"})
        for name in [name for name, new in now.items() if before.get(name, self) is not new]:
            new = now[name]
            if name not in before or _is_dead(before[name]):
                scratch.add(name)
            is_exempt = name in scratch or new is index
            if not is_exempt and self._matters(before[name], new, in_loop):
                raise PythonStateChanged(
                    f"the Python variable {name} changes in this traced "
                    f"{'loop' if in_loop else 'branch'}, which Python runs exactly once: "
                    f"declare sh.{name} = var(...) before it, or give the inner one another name",
                    location,
                )

    def _matters(self, old: Any, new: Any, in_loop: bool) -> bool:
        if _is_dead(new):
            # Any later use is refused, so only a next round of the loop could have wanted it.
            if isinstance(old, Value) and old._literal is None:
                return in_loop and getattr(old, "_used_at", -1) > self._opened_at
            return in_loop and (old is None or isinstance(old, _WATCHED))
        return isinstance(new if old is None else old, _WATCHED) and not _same(old, new)


def _frames_of(body: Body, innermost: FrameType) -> list[FrameType]:
    frames = [innermost]
    while frames[-1].f_code is not body.code:
        outer = frames[-1].f_back
        if outer is None or len(frames) == _MOST_FRAMES:
            return [innermost]
        frames.append(outer)
    return frames


def ended_early(frame: FrameType, line: int) -> bool:
    """Whether a function that ended at the `with` on this line has statements after that block.

    Only positions are known here, as in a traceback, so this errs towards False: a later line
    counts if it is too far left to be in an `else:` round the block.
    """
    code = frame.f_code
    starts = [
        (first, column)
        for first, _, column, _ in code.co_positions()
        if first and column and first > code.co_firstlineno
    ]
    margin = min((column for first, column in starts if first <= line), default=0)
    margin = min(margin, 4 * len(code.co_qualname.replace(".<locals>", "").split(".")))
    return any(first > line and column <= margin for first, column in starts)
