"""glTF's anisotropy as inputs of a Principled BSDF: the inverse of `highlights.stretched`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

# Adds a Math node, given its name, its operation and its inputs, and gives its output.
Math = Callable[..., Any]
_OPERATIONS: dict[str, Callable[..., float]] = {
    "POWER": operator.pow,
    "MULTIPLY": operator.mul,
    "DIVIDE": lambda a, b: a / b if b else 0.0,
    "SUBTRACT": operator.sub,
    "MULTIPLY_ADD": lambda a, b, c: a * b + c,
    "MAXIMUM": max,
}


def for_principled(add: Math, roughness: Any, strength: Any) -> tuple[Any, Any]:
    """Its Roughness and Anisotropic. Each argument and result is a number or an output."""

    def math(name: str, operation: str, *inputs: Any) -> Any:
        if all(isinstance(each, int | float) for each in inputs):
            return _OPERATIONS[operation](*inputs)
        return add(f"highlight {name}", operation, *inputs)

    across = math("width", "POWER", roughness, 2.0)
    room = math("room", "SUBTRACT", 1.0, across)
    along = math("length", "MULTIPLY_ADD", math("stretch", "POWER", strength, 2.0), room, across)
    # Cycles stretches it tenfold at most.
    across = math("least width", "MAXIMUM", across, math("tenth", "MULTIPLY", along, 0.1))
    mean = math("roughness", "POWER", math("area", "MULTIPLY", across, along), 0.25)
    ratio = math("ratio", "DIVIDE", across, along)
    return mean, math("anisotropy", "MULTIPLY_ADD", ratio, -1 / 0.9, 1 / 0.9)
