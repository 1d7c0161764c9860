"""The derivative of each operation.

A rule has an item for each operand, or None where that has no say. The item takes the result and
all operands. It gives the factor of that operand's tangent, or else a function of the tangent.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from ..calls.intrinsics import cos, cosh, cross, dot, log, select, sign, sin, sinh, sqrt
from ..tracer import safe
from ..tracer.body import active

Rule = tuple[Callable[..., Any] | None, ...]


def _where(condition: Any) -> Callable[[Any], Any]:
    """Not a factor of 0, which would let the NaN of a side that was not chosen through."""
    condition = _named(condition)
    return lambda tangent: select(condition, tangent, 0.0)


def _named(factor: Any) -> Any:
    return factor if isinstance(factor, float) else active().name_if_long(factor)


def _same(*_: Any) -> Any:
    return lambda tangent: tangent


def _opposite(*_: Any) -> Any:
    return lambda tangent: -tangent


_LEVEL: Rule = (None,)
_QUOTIENT: Rule = (lambda y, a, b: 1 / b, lambda y, a, b: -y / b)
_POWER: Rule = (lambda y, a, b: b * a ** (b - 1), lambda y, a, b: y * log(a))
_ANGLE: Rule = (lambda _, y, x: x / (x * x + y * y), lambda _, y, x: -y / (x * x + y * y))

# Division gives 0 for a divisor of 0, so an infinite slope, as of `sqrt` at 0, counts as none.
RULES: dict[Any, Rule] = {
    "add": (_same, _same),
    "sub": (_same, _opposite),
    "neg": (_opposite,),
    "mul": (lambda y, a, b: b, lambda y, a, b: a),
    "div": _QUOTIENT,
    "abs": (lambda y, a: sign(a),),
    "min": (lambda y, a, b: _where(a <= b), lambda y, a, b: _where(a > b)),
    "max": (lambda y, a, b: _where(a >= b), lambda y, a, b: _where(a < b)),
    "saturate": (lambda y, a: _where(y == a),),
    "select": (lambda y, a, b, c: _where(c), lambda y, a, b, c: _where(~c), None),
    "mix": (lambda y, a, b, t: 1 - t, lambda y, a, b, t: t, lambda y, a, b, t: b - a),
    "fract": (_same,),
    "floor": _LEVEL,
    "ceil": _LEVEL,
    "round": _LEVEL,
    "trunc": _LEVEL,
    "sign": _LEVEL,
    "sqrt": (lambda y, a: 0.5 / y,),
    "pow": _POWER,
    "exp": (lambda y, a: y,),
    "exp2": (lambda y, a: y * math.log(2),),
    "log": (lambda y, a: 1 / a,),
    "log2": (lambda y, a: math.log2(math.e) / a,),
    "sin": (lambda y, a: cos(a),),
    "cos": (lambda y, a: -sin(a),),
    "tan": (lambda y, a: 1 + y * y,),
    "atan": (lambda y, a: 1 / (1 + a * a),),
    "atan2": _ANGLE,
    "sinh": (lambda y, a: cosh(a),),
    "cosh": (lambda y, a: sinh(a),),
    "tanh": (lambda y, a: 1 - y * y,),
    "dot": (lambda y, a, b: lambda d: dot(d, b), lambda y, a, b: lambda d: dot(a, d)),
    "cross": (lambda y, a, b: lambda d: cross(d, b), lambda y, a, b: lambda d: cross(a, d)),
    "length": (lambda y, a: lambda d: dot(a, d) / y,),
    # Guarded operations. Others are traced through, but these choose a constant at points, such
    # as on an axis, where they still have a slope.
    safe.divide: _QUOTIENT,
    safe.power: _POWER,
    safe.safe_atan2: _ANGLE,
    safe.arc_sine: (lambda y, a: 1 / sqrt((1 - a) * (1 + a)),),
    safe.arc_cosine: (lambda y, a: -1 / sqrt((1 - a) * (1 + a)),),
    safe.float_floor_divide: (None, None),
    safe.float_modulo: (lambda y, a, b: _where(b != 0), lambda y, a, b: -(a // b)),
}


def is_zero(value: Any) -> bool:
    """Whether it is known to be, in every part."""
    content = getattr(value, "_literal", value)
    if isinstance(content, tuple):
        return all(map(is_zero, content))
    return content is not None and not content


def applied(
    rule: Rule, value: Any, operands: Sequence[Any], tangents: Sequence[Sequence[Any]]
) -> tuple[Any, ...]:
    """The tangents of a result, from those of each operand, which may have none."""
    terms: list[list[Any]] = [[] for _ in max(tangents, key=len)]
    for item, own in zip(rule, tangents, strict=True):
        if item is None or not own:
            continue
        change = item(value, *operands)
        factor = None if callable(change) else _named(change)
        for found, tangent in zip(terms, own, strict=True):
            if not is_zero(tangent):
                found.append(change(tangent) if factor is None else tangent * factor)
    kind = type(value)
    return tuple(kind(sum(found)) if found else kind._zero() for found in terms)
