"""Sizes, counts and values that follow from a graph's inputs, as data that any host can evaluate.

A formula is a number, or a tuple of an operation and its operands. All arithmetic is in doubles.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

Formula: TypeAlias = float | tuple[Any, ...]

LEAVES = ("parameter", "size", "index", "frame")


def _power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (ValueError, OverflowError):
        return math.nan


UNARY: dict[str, Callable[[float], float]] = {
    "floor": lambda x: math.floor(x) if math.isfinite(x) else x,
    "bits": lambda x: max(math.frexp(x)[1], 0) if math.isfinite(x) else x,
}
BINARY: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else 0,
    "**": _power,
    "min": min,
    "max": max,
    "<": operator.lt,
    "==": operator.eq,
}


@dataclass
class Facts:
    """What the leaves of a formula stand for in one run."""

    parameters: dict[str, Sequence[float]] = field(default_factory=dict)  # flat, in layout order
    sizes: dict[str, Sequence[int]] = field(default_factory=dict)  # x first
    indices: list[int] = field(default_factory=list)  # of the open repeats, outermost first
    frame: int = 0

    def evaluate(self, formula: Formula) -> float:
        """The formula's value. One that is not a number spreads through every operation."""
        if not isinstance(formula, tuple):
            return float(formula)
        operation, *operands = formula
        if operation in LEAVES:
            return float(self._leaf(*formula))
        values = [self.evaluate(operand) for operand in operands]
        if any(map(math.isnan, values)):
            return math.nan
        return float(UNARY[operation](*values) if len(values) == 1 else BINARY[operation](*values))

    def _leaf(self, kind: str, *where: Any) -> float:
        if kind == "frame":
            return self.frame
        if kind == "index":
            return self.indices[int(where[0])]
        return (self.parameters if kind == "parameter" else self.sizes)[where[0]][int(where[1])]


def leaves(formula: Formula) -> Iterator[tuple[Any, ...]]:
    """The parameters, sizes and counters that a formula reads."""
    if isinstance(formula, tuple) and formula[0] in LEAVES:
        yield formula
    elif isinstance(formula, tuple):
        for operand in formula[1:]:
            yield from leaves(operand)
