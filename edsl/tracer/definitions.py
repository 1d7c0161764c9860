"""A finished body, declared as a function of the program."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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
    changes_buffers: bool = False
    store_order: tuple[int, ...] | None = None  # see in_out.py

    def call(self, caller: Body, given: Sequence[Expression]) -> str:
        caller.needs |= self.needs
        if self.changes_buffers:
            caller.changes_buffers, caller.effect_at = True, len(caller.lines)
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
    """Add the function to the program, after all that it calls, unless its text is there."""
    lines = body.text()
    key: Any = define, body.name, tuple(parameters), body.result, *(text for text, _ in lines)
    definition: Definition | None = body.trace.once.get(key)
    if definition is not None:
        return definition
    name = body.trace.names.claim(wish)
    passed = body.target.passed(body.needs)
    header = body.target.function_header(name, parameters, body.result, passed)
    body.trace.declare([(header, origin), *lines, ("}", origin)])
    extra = tuple((need, ATOM) for need in passed)
    size = body.deepest, len(body.lines) + body.inlined
    traits = body.has_barrier, *size, body.changes_buffers, body.store_order
    definition = Definition(name, body.result, frozenset(body.needs), extra, *traits)
    if body.code:  # only Python's functions are traced more than once
        body.trace.once[key] = definition
    return definition
