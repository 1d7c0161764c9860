"""Applying a target's own operations, which are trusted only where all targets agree.

safe.py guards the rest: `div` and `rem` never see a zero divisor, a shift's count is under 32, and
`sqrt`, `log`, `pow`, `asin`, `acos` and `atan2` stay inside their domains.
"""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import Unsupported
from ..targets.forms import ATOM, Form
from ..types import numeric
from ..types.value import literal
from .body import ACTIVE, Body, active
from .definitions import Definition, define
from .folding import can_fold, fold

_PARAMETERS = {"select": ("chosen", "other", "condition"), "atan2": ("y", "x")}


def primitive(operation: str, result: Any, *operands: Any) -> Any:
    """Apply an operation to values whose types have been checked."""
    kind, known = type(operands[0]), True
    for operand in operands:
        if operand._literal is None:
            known = False
        if type(operand) is not kind and operand._size > kind._size:
            kind = type(operand)
    if known:
        return _folded(operation, result, operands)
    if operation == "select" and operands[2]._size > 1:
        kind = type(operands[2])
    body = ACTIVE.get() or active()
    if body.follower and body.follower.follows(operands):
        return body.follower.primitive(operation, result, operands)
    form = body.target.form(operation, kind) or _declared(body, operation, result, operands)
    if len(operands) == 2:  # the commonest case, spelled out for speed
        return body.value(result, form(body.use(operands[0]), body.use(operands[1])), operands)
    return body.value(result, form(*map(body.use, operands)), operands)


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


def _stored_as(value: Any) -> Any:
    """The type, with Color as Vec3, so that the two share their functions."""
    return numeric.numeric_type(value._storage, value._size)


def _declared(body: Body, operation: str, result: Any, operands: Sequence[Any]) -> Form:
    """An operation that the target lacks, as a function that is declared on first use."""
    kinds = [_stored_as(operand) for operand in operands]
    key = "operation", operation, *kinds
    form: Form | None = body.trace.once.get(key)
    if form is not None:
        return form
    known = body.target.substitute(operation, kinds[0]) if result._size == 1 else None
    name, python = known or (operation, COMPOSITES.get(operation))
    if python:
        names: Sequence[str] = list(inspect.signature(python).parameters)
    elif result._size > 1:
        python = functools.partial(_by_component, operation, _stored_as(result))
        names = _PARAMETERS.get(operation, "ab")
        if ":" in operation:
            name = f"{result.__name__.lower()}_{'from' if 'convert' in operation else 'bits_of'}"
    else:
        raise Unsupported(f"{body.target.name.upper()} has no {operation} for {kinds[0].__name__}")
    inner, parameters = _traced(body, name, python, names, kinds)
    if overload := body.target.overload(operation):
        name, form = overload
        header = body.target.function_header(name, parameters, inner.result, [])
        body.trace.declare([(header, None), *inner.text(), ("}", None)])
    else:
        definition = define(inner, name + _suffix(kinds), parameters)
        form = lambda *given: (definition.call(active(), given), ATOM)  # noqa: E731
    body.trace.once[key] = form
    return form


def _traced(
    body: Body, name: str, python: Callable[..., Any], names: Sequence[str], kinds: Sequence[Any]
) -> tuple[Body, list[Any]]:
    with body.trace.function(name) as inner:
        pairs = zip(names, kinds, strict=False)
        values = [inner.value(kind, (inner.claim(wish), ATOM)) for wish, kind in pairs]
        parameters = [(value._text, type(value), False) for value in values]
        inner.leave(python(*values))
    return inner, parameters


def _suffix(kinds: Sequence[Any]) -> str:
    widest = max(kinds, key=lambda kind: kind._size).__name__
    return "" if widest == "Float" else f"_{widest.lower()}"


def helper(python: Callable[..., Any]) -> Callable[..., Any]:
    """A pure expression of checked values, emitted as a function or folded if they are literals."""
    names = list(inspect.signature(python).parameters)

    @functools.wraps(python)
    def apply(*operands: Any) -> Any:
        if all(operand._literal is not None for operand in operands):
            return python(*operands)
        body, kinds = active(), [type(operand) for operand in operands]
        if body.follower and body.follower.follows(operands):
            return body.follower.helper(apply, operands)
        definition: Definition | None = body.trace.once.get((python, *kinds))
        if definition is None:
            inner, parameters = _traced(body, python.__name__, python, names, kinds)
            definition = define(inner, python.__name__ + _suffix(kinds), parameters)
            body.trace.once[python, *kinds] = definition
        text = definition.call(body, [body.use(operand) for operand in operands])
        assert definition.result is not None
        return body.value(definition.result, (text, ATOM), operands)

    return apply


def named(name: str, value: Any) -> Any:
    """Inside a helper, a value that is about to be used more than once."""
    return value if value._literal is not None else active().settle(value, name)


def _cross(a: Any, b: Any) -> Any:
    return type(a)(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


def _length(v: Any) -> Any:
    squared = primitive("dot", v._members()[0], v, v)
    return primitive("sqrt", type(squared), squared)


def _saturate(x: Any) -> Any:
    return primitive("min", type(x), primitive("max", type(x), x, x._zero()), type(x)(1))


def _asin(x: Any) -> Any:
    cosine = primitive("sqrt", type(x), (1 - x) * (1 + x))
    return 2 * primitive("atan", type(x), primitive("div", type(x), x, 1 + cosine))


def _count_bits(x: Any) -> Any:
    pairs = named("pairs", x - ((x >> 1) & 0x55555555))
    nibbles = named("nibbles", (pairs & 0x33333333) + ((pairs >> 2) & 0x33333333))
    return (((nibbles + (nibbles >> 4)) & 0x0F0F0F0F) * 0x01010101) >> 24


def _leading_zeros(x: Any) -> Any:
    for distance in (1, 2, 4, 8, 16):
        x = named("smeared", x | (x >> distance))
    return primitive("count_bits", type(x), ~x)


def _scalar_or(operation: str, python: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """For vectors go by component, in case the target has the scalar operation."""
    return lambda x: python(x) if x._size == 1 else _by_component(operation, type(x), x)


# What an operation means, in simpler ones: for literals, and for targets that lack it.
COMPOSITES: dict[str, Callable[..., Any]] = {
    "acos": lambda x: math.pi / 2 - primitive("asin", type(x), x),
    "asin": _asin,
    "all": lambda v: functools.reduce(lambda x, y: x & y, v),
    "any": lambda v: functools.reduce(lambda x, y: x | y, v),
    "count_bits": _scalar_or("count_bits", _count_bits),
    "cross": _cross,
    "dot": lambda a, b: sum(x * y for x, y in zip(a, b, strict=True)),
    "fract": lambda x: x - primitive("floor", type(x), x),
    "leading_zeros": _scalar_or("leading_zeros", _leading_zeros),
    "length": _length,
    "mix": lambda a, b, t: a * (1 - t) + b * t,
    "saturate": _scalar_or("saturate", _saturate),
    "sign": _scalar_or("sign", lambda x: type(x)(x > 0) - type(x)(x < 0)),
}
