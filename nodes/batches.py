"""Several uses of a group as the rounds of one loop.

Drivers inline every call, and a software driver's time to compile grows with the square of the
code. Uses that do not depend on each other can share one copy.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..edsl.calls.intrinsics import select
from ..edsl.calls.shader import Shader, var
from ..edsl.lib.lattice import counting
from ..edsl.tracer.body import active
from .expression import Call, Expr, Routine, in_order

_MOST_ROUNDS = 8  # each round chooses among the arguments of all


def in_batches(result: Expr) -> list[list[Expr]]:
    """Each expression after its parts: alone, or with other calls of the same routine."""
    order = list(in_order([result]))
    stages: dict[str, int] = {}
    batches: dict[tuple[int, str], list[Expr]] = {}
    for expr in order:
        routine = expr.function if isinstance(expr, Call) else None
        stage: int = max((stages[part.key] for part in expr.parts), default=0)
        if isinstance(routine, Routine) and routine.loop_results:
            stages[expr.key] = stage + 1
            batches.setdefault((2 * stage + 1, routine.key), []).append(expr)
        else:
            stages[expr.key] = stage
            batches[2 * stage, expr.key] = [expr]
    if len(batches) == len(order):
        return [[expr] for expr in order]
    return [
        batch[first : first + _MOST_ROUNDS]
        for _, batch in sorted(batches.items(), key=lambda item: item[0][0])
        for first in range(0, len(batch), _MOST_ROUNDS)
    ]


def call_in_turn(
    function: Callable[..., Any], kinds: Sequence[Any], uses: Sequence[Sequence[Any]]
) -> list[Any]:
    """The function's result for each list of arguments. With several `kinds`, it is a tuple."""
    sh = Shader(active())
    names = [[f"use_{use}_{item}" for item in range(len(kinds))] for use in range(len(uses))]
    for row in names:
        for name, kind in zip(row, kinds, strict=True):
            setattr(sh, name, var(kind))
    for index in counting(sh, "use", 0, len(uses) - 1):
        found = function(*(_chosen(index, choices) for choices in zip(*uses, strict=True)))
        later = [[getattr(sh, name) for name in row] for row in names[1:]]
        for row, values in zip(names, [*later, found if len(kinds) > 1 else [found]], strict=True):
            for name, value in zip(row, values, strict=True):
                setattr(sh, name, value)
    results = [tuple(getattr(sh, name) for name in row) for row in names]
    return [each if len(kinds) > 1 else each[0] for each in results]


def _chosen(index: Any, choices: Sequence[Any]) -> Any:
    chosen = choices[0]
    for number, choice in enumerate(choices):
        if choice is not choices[0]:
            chosen = select(index == number, choice, chosen)
    return chosen
