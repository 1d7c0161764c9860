"""The context managers behind `with g.repeat(...)` and `with g.if_(...)`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from ...edsl.checks.watch import Watch, Wording
from ...edsl.tracer.location import Location
from ..errors import BadArgument
from .formulas import Formula
from .numbers import Number
from .plan import Repeat

if TYPE_CHECKING:
    from .recorder import Recorder

_JUMP = "put the steps that it would skip under g.if_(...)"
_REPEAT = Wording(
    "repeat", "use g.swap(...) for arrays, and work numbers out from the repeat's counter", _JUMP
)
_IF = Wording("if_", "use g.swap(...) or g.copy(...) for arrays, and a formula for numbers", _JUMP)


class Block:
    """A branch is a repeat whose count is 0 or 1."""

    def __init__(self, g: Recorder, count: Formula, *, is_loop: bool) -> None:
        self._g, self._count, self._is_loop = g, count, is_loop
        frame = sys._getframe(2)
        self.location = Location(frame.f_code.co_filename, frame.f_lineno)
        g._unfinished.append(self)

    def __enter__(self) -> Any:
        g, is_loop = self._g, self._is_loop
        if self not in g._unfinished or self in g._repeats:
            raise BadArgument("A block can be entered once")
        self._watch = Watch(sys._getframe(1), _REPEAT if is_loop else _IF, is_loop=is_loop)
        self._outer, g._steps = g._steps, []
        g._repeats.append(self)
        return Number(("index", len(g._repeats) - 1), int, frozenset([self])) if is_loop else None

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        g = self._g
        steps, g._steps = g._steps, self._outer
        innermost = g._repeats.pop()
        if error is not None:
            self._watch.abandon()
            return
        if innermost is not self:
            raise BadArgument("This block ends before one inside it: nest them", self.location)
        self._watch.finish()
        g._unfinished.remove(self)
        g._steps.append(Repeat(self._count, tuple(steps)))
