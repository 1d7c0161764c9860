"""Applying a target's own operations, which are trusted only where all targets agree.

safe.py guards the rest: `div` and `rem` never see a zero divisor, a shift's count is under 32, and
`sqrt`, `log`, `pow`, `asin`, `acos` and `atan2` stay inside their domains.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .body import Body, active
from .definitions import Definition, define
from .errors import Unsupported
from .folding import can_fold, fold
from .targets.forms import ATOM
from .value import literal


def primitive(operation: str, result: Any, *operands: Any) -> Any:
    """Apply an operation to values whose types have been checked."""
    kind, known = type(operands[0]), True
    for operand in operands:
        if operand._literal is None:
            known = False
        if operand._size > kind._size:
            kind = type(operand)
    if known:
        return _folded(operation, result, operands)
    body = active()
    form = body.target.form(operation, kind)
    if form is not None:
        return body.value(result, form(*[body.use(operand) for operand in operands]), operands)
    if operation in COMPOSITES:
        return _inline_call(body, operation, COMPOSITES[operation], operands)
    if kind._size == 1:
        raise Unsupported(f"{body.target.name.upper()} has no {operation} for {kind.__name__}")
    by_component = functools.partial(_by_component, operation, result)
    return _inline_call(body, operation, by_component, operands)


def _folded(operation: str, result: Any, operands: tuple[Any, ...]) -> Any:
    if not can_fold(operation):
        return COMPOSITES[operation](*operands)
    if result._size > 1:
        return _by_component(operation, result, *operands)
    numbers = tuple(operand._literal for operand in operands)
    return literal(result, fold(operation, operands[0]._storage, result._storage, numbers))


def _by_component(operation: str, result: Any, *operands: Any) -> Any:
    scalar = result._members()[0]
    return result._assemble(
        [
            primitive(operation, scalar, *(o._member(i) if o._size > 1 else o for o in operands))
            for i in range(result._size)
        ]
    )


def _inline_call(body: Body, name: str, python: Callable[..., Any], operands: Any) -> Any:
    """Call a pure function from within an expression, declaring it on first use."""
    kinds = [type(operand) for operand in operands]
    key = name, *kinds
    definition: Definition | None = body.trace.once.get(key)
    if definition is None:
        widest = max(kinds, key=lambda kind: kind._size)
        suffix = "" if widest.__name__ == "Float" else f"_{widest.__name__.lower()}"
        with body.trace.function(name) as inner:
            names = "abcde"[: len(kinds)]
            parameters = [inner.value(k, (inner.claim(n), ATOM)) for n, k in zip(names, kinds)]
            arguments = [(value._text, type(value), False) for value in parameters]
            inner.leave(python(*parameters))
        definition = body.trace.once[key] = define(inner, name + suffix, arguments)
    text = definition.call(body, [body.use(operand) for operand in operands])
    assert definition.result is not None
    return body.value(definition.result, (text, ATOM), operands)


def helper(python: Callable[..., Any]) -> Callable[..., Any]:
    """A pure expression of checked values, emitted as a function or folded if they are literals."""

    @functools.wraps(python)
    def apply(*operands: Any) -> Any:
        if all(operand._literal is not None for operand in operands):
            return python(*operands)
        return _inline_call(active(), python.__name__, python, operands)

    return apply


def _cross(a: Any, b: Any) -> Any:
    return type(a)(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


def _length(a: Any) -> Any:
    squared = primitive("dot", a._members()[0], a, a)
    return primitive("sqrt", type(squared), squared)


def _sign(a: Any) -> Any:
    return type(a)(a > 0) - type(a)(a < 0)


def _clamp(a: Any, low: Any, high: Any) -> Any:
    return primitive("min", type(a), primitive("max", type(a), a, low), high)


def _count_bits(a: Any) -> Any:
    pairs = a - ((a >> 1) & 0x55555555)
    nibbles = (pairs & 0x33333333) + ((pairs >> 2) & 0x33333333)
    return (((nibbles + (nibbles >> 4)) & 0x0F0F0F0F) * 0x01010101) >> 24


def _leading_zeros(a: Any) -> Any:
    for distance in (1, 2, 4, 8, 16):
        a = active().settle(a | (a >> distance))
    return primitive("count_bits", type(a), ~a)


# What an operation means, in simpler ones: for literals, and for targets that lack it.
COMPOSITES: dict[str, Callable[..., Any]] = {
    "all": lambda a: functools.reduce(lambda x, y: x & y, a),
    "any": lambda a: functools.reduce(lambda x, y: x | y, a),
    "count_bits": _count_bits,
    "cross": _cross,
    "dot": lambda a, b: sum(x * y for x, y in zip(a, b, strict=True)),
    "fract": lambda a: a - primitive("floor", type(a), a),
    "leading_zeros": _leading_zeros,
    "length": _length,
    "mix": lambda a, b, t: a * (1 - t) + b * t,
    "saturate": lambda a: _clamp(a, a._zero(), type(a)(1)),
    "sign": _sign,
}
