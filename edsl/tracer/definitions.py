"""A finished body, declared as a function of the program."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..targets.forms import ATOM, Expression, arguments
from ..types.value import Value
from . import limits
from .body import Body
from .location import Location

Argument = tuple[str, type[Value], bool]  # a parameter's name, its type, and whether it is in-out


@dataclass(frozen=True)
class Definition:
    """What a caller needs to know."""

    name: str
    result: type[Value] | None
    needs: frozenset[str]
    passed: tuple[Expression, ...]
    has_barrier: bool
    nesting: int = 0
    statements: int = 0  # with those of all that it calls, for each call

    def call(self, caller: Body, given: Sequence[Expression]) -> str:
        caller.needs |= self.needs
        caller.reach(caller.scope.nesting + self.nesting)
        caller.inlined += self.statements
        if caller.inlined > limits.MAX_INLINED_STATEMENTS:
            raise limits.too_long(
                "statements once calls are inlined", limits.MAX_INLINED_STATEMENTS
            )
        return f"{self.name}({arguments([*given, *self.passed])})"


def define(
    body: Body, wish: str, parameters: Sequence[Argument], origin: Location | None = None
) -> Definition:
    """Add the function to the program, after all that it calls."""
    name = body.trace.names.claim(wish)
    passed = body.target.passed(body.needs)
    header = body.target.function_header(name, parameters, body.result, passed)
    body.trace.declare([(header, origin), *body.text(), ("}", origin)])
    extra = tuple((need, ATOM) for need in passed)
    size = body.deepest, len(body.lines) + body.inlined
    return Definition(name, body.result, frozenset(body.needs), extra, body.has_barrier, *size)
