"""Every failure that a user can mend. The first line of a message fits a status bar."""

from __future__ import annotations

import os
from contextvars import ContextVar
from types import TracebackType

from .tracer.location import Location, caller, is_ours

# The errors that are made during a trace, so that one which a shader catches is still reported.
RAISED: ContextVar[list[ShadeloomError] | None] = ContextVar("shadeloom_raised", default=None)


class ShadeloomError(Exception):
    """A failure whose message is meant for the user, and needs no traceback."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.location = location
        if (raised := RAISED.get()) is not None:
            raised.append(self)

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message


class Cancelled(ShadeloomError):
    """Raised by a progress callback to stop the work that called it."""


class TraceError(ShadeloomError):
    """A mistake in a shader, placed at the user's line that made it."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message, location or caller())


class OwnFramesHidden:
    """Leaves only the user's frames in the traceback of a TraceError that passes through it."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, entry: TracebackType | None) -> None:
        if not isinstance(error, TraceError) or os.environ.get("SHADELOOM_FULL_TRACEBACK"):
            return
        entries = []
        while entry:
            entries.append(entry)
            entry = entry.tb_next
        kept = None
        for each in reversed(entries):
            if not is_ours(each.tb_frame):
                kept = TracebackType(kept, each.tb_frame, each.tb_lasti, each.tb_lineno)
        error.__traceback__ = kept


class TypeMismatch(TraceError, TypeError):
    """An operation got a type that it does not take.

    `p + tint` adds a colour to a position: write `p + Vec3(tint)`.
    `i * 0.5` mixes Int and Float: write `Float(i) * 0.5`.
    """


class PythonControlFlow(TraceError):
    """Python had to decide something that is only known on the GPU.

    For `if x > 0:` write `with sh.if_(x > 0):`; for `a and b`, `a & b`; for `range(n)`,
    `sh.for_(n)`; for a `return` inside a block, `sh.return_(...)`.
    """


class OutOfScope(TraceError):
    """A value was used after its block closed, or in another function.

    Declare `sh.y = var(0.0)` before the block, and assign `sh.y` inside it.
    """


class NotAVariable(TraceError):
    """Something immutable was assigned to.

    `sh.x = 0.0` names a constant, which an inner block cannot change: write `sh.x = var(0.0)`.
    """


class PythonStateChanged(TraceError):
    """A Python variable or object changes in a traced block, which Python runs exactly once.

    For `amp *= 0.5` declare `sh.amp = var(1.0)` before the block, and write `sh.amp *= 0.5`.
    """


class MisplacedStatement(TraceError):
    """A statement stands where it has no meaning: `else_` without `if_`, `break_` in no loop."""


class MissingReturn(TraceError):
    """A function can reach its end without a value. End it with `return`."""


class Recursion(TraceError):
    """A function calls itself, which GPUs cannot do.

    Use `sh.while_`, or count down an argument of type `int`, which is fixed while tracing.
    """


class UnknownName(TraceError, AttributeError):
    """A name, field or swizzle does not exist."""


class TooLarge(TraceError):
    """A shader passes a limit beyond which drivers fail, such as 64 nested blocks.

    For a long `for k in range(n):` write `with sh.for_(n) as k:`; for many `elif_`, index a table.
    """


class Unsupported(TraceError):
    """The target cannot express what this line asks for, such as a buffer in OSL."""
