"""Lifting Python numbers to shader types, finding a common type, and explicit conversion."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Sequence
from typing import Any

from ..errors import TypeMismatch
from ..tracer.body import active
from ..tracer.folding import convert
from ..tracer.primitives import primitive
from . import basic_types, numeric
from .value import V, Value, coerce, describe, literal, sequence

_PYTHON_STORAGE = {bool: "bool", int: "i32", float: "f32"}


def python_number(thing: Any) -> bool | int | float | None:
    """A number of Python's or numpy's, as Python's own."""
    if getattr(thing, "shape", None) == ():
        thing = thing.item()
    if isinstance(thing, bool):
        return thing
    if isinstance(thing, numbers.Integral):
        return int(thing)
    return float(thing) if isinstance(thing, numbers.Real) else None


def lift(thing: Any, role: str) -> Value:
    """A value, with the type that a number or a tuple has when nothing else decides it."""
    return thing if isinstance(thing, Value) else unify(role, (thing,))[1][0]


def _storage_of(things: Sequence[Any]) -> str:
    """What bare numbers and tuples are taken for. A traced item in a tuple decides."""
    items = [item for thing in things for item in sequence(thing) or (thing,)]
    for item in items:
        if isinstance(item, numeric.Numeric):
            return item._storage
    found = {_PYTHON_STORAGE.get(type(python_number(item))) for item in items}
    # (0, 0, 1) is a direction far more often than three Ints.
    has_tuple = len(items) > len(things)
    if found == {"bool"}:
        return "bool"
    return "i32" if found == {"i32"} and not has_tuple else "f32"


def _common(role: str, a: Any, b: Any) -> Any:
    if a._storage == b._storage:
        if a._size == 1 or (a is basic_types.Triple and b._size == 3):
            return b
        if b._size == 1 or (b is basic_types.Triple and a._size == 3):
            return a
    if "bool" in (a._storage, b._storage) and a._storage != b._storage:
        mend = ": a comparison is not a number; use Float(...) or select(...)"
    elif a._storage != b._storage or a._size == b._size:
        mend = f": convert one with {a.__name__}(...) or {b.__name__}(...)"
    else:
        mend = ""
    raise TypeMismatch(f"{role} cannot mix {a.__name__} and {b.__name__}{mend}")


@functools.lru_cache(maxsize=4096)
def float_literal(number: float) -> Any:
    """Not for zero: the cache cannot tell 0.0 from -0.0."""
    return basic_types.Float._coerce(number)


def _all_like(kind: Any, things: Sequence[Any], splat: bool) -> list[Any] | None:
    """The commonest operands, quickly: values of one type, and Python's floats beside Floats."""
    operands = []
    for thing in things:
        if type(thing) is kind:
            operands.append(thing)
        elif type(thing) is float and thing and kind._storage == "f32":
            single = float_literal(thing)
            operands.append(_splat(kind, single) if splat and kind._size > 1 else single)
        else:
            return None
    return operands


def unify(
    role: str, things: Sequence[Any], *, storage: str = "", splat: bool = True
) -> tuple[Any, list[Any]]:
    """The common type and the operands in it. Without `splat`, scalars stay scalars.

    Bare numbers take the others' type, or else `storage`.
    """
    first: Any = type(things[0])
    if issubclass(first, numeric.Numeric) and (alike := _all_like(first, things, splat)):
        return first, alike
    kind: Any = None
    size = 1
    for thing in things:
        if isinstance(thing, numeric.Numeric):
            other = type(thing)
            kind = other if kind is None or kind is other else _common(role, kind, other)
        elif type(thing) is not float and type(thing) is not int:
            items = sequence(thing)
            if items is not None and 2 <= len(items) <= 4:
                size = len(items)
            elif python_number(thing) is None:
                raise TypeMismatch(f"{role} takes numbers and vectors, not {describe(thing)}")
    if kind is None:
        kind = numeric.numeric_type(storage or _storage_of(things), 1)
    if kind._size < size and kind._size == 1:
        kind = numeric.numeric_type(kind._storage, size)
        kind = basic_types.Triple if kind is basic_types.Vec3 else kind
    return kind, [
        thing if type(thing) is kind else _operand(role, thing, kind, splat) for thing in things
    ]


def _operand(role: str, thing: Any, kind: Any, splat: bool) -> Any:
    if kind._size > 1 and getattr(thing, "_size", 1) == 1 and sequence(thing) is None:
        single = _operand(role, thing, kind._members()[0], splat)
        return _splat(kind, single) if splat else single
    value = kind._coerce(thing)
    if value is None:
        mend = ": convert it with Float(...)" if isinstance(thing, float) else ""
        raise TypeMismatch(f"{role} cannot mix {kind.__name__} and {describe(thing)}{mend}")
    return value


def _splat(kind: Any, single: Any) -> Any:
    if single._literal is not None:
        return literal(kind, (single._literal,) * kind._size)
    body = active()
    value = body.value(kind, body.target.splat(kind, body.use(single)), (single,))
    if body.follower:
        body.follower.assembled(value, enumerate([single] * kind._size))
    return value


def relabel(kind: type[V], value: Value) -> V:
    """The same text as a new value. Every target stores Vec3, Color and Triple alike."""
    if value._literal is not None:
        return literal(kind, value._literal)
    body = active()
    twin = body.value(kind, body.use(value), (value,))
    return body.follower.copy(value, twin) if body.follower else twin


def implicit(kind: Any, value: Value) -> Any:
    """A value as a vector type, if that needs no asking: a bare triple, or a Float as a grey."""
    source = type(value)
    if source is kind:
        return value
    triples = basic_types.Vec3, basic_types.Color, basic_types.Triple
    if kind in triples and source in triples and basic_types.Triple in (kind, source):
        return relabel(kind, value)
    if source is basic_types.Float and kind in triples[1:]:
        return _splat(kind, value)
    return None


def triple_type(source: Any, by_colour_names: bool) -> Any:
    """The type of a swizzle of three Floats."""
    if by_colour_names:
        return basic_types.Color
    return source if source._size == 3 else basic_types.Vec3


def assemble(kind: type[V], members: Sequence[Value]) -> V:
    """An array or a struct, which is a literal if all its members are."""
    if all(member._literal is not None for member in members):
        return literal(kind, tuple(members))
    return construct(kind, members)


def construct(kind: type[V], members: Sequence[Value]) -> V:
    body = active()
    expression = body.target.construct(kind, [body.use(member) for member in members])
    value = body.value(kind, expression, members)
    return body.follower.assembled(value, enumerate(members)) if body.follower else value


def _converted(kind: Any, value: Any) -> Any:
    if value._storage == kind._storage:
        return value if type(value) is kind else relabel(kind, value)
    return primitive(f"convert:{kind._storage}", kind, value)


def scalar(kind: Any, thing: Any) -> Any:
    """`Float(thing)` and its like."""
    if isinstance(thing, numeric.Scalar):
        return _converted(kind, thing).__copy__()
    number = python_number(thing)
    if number is None:
        raise TypeMismatch(f"{kind.__name__}() takes one number, not {describe(thing)}")
    return literal(kind, convert(number, kind._storage))


def vector(kind: Any, parts: Sequence[Any]) -> Any:
    """`Vec3(*parts)` and its like: from nothing, one scalar, or enough scalars and vectors."""
    if not parts:
        return kind._zero()
    if len(parts) == 1 and isinstance(parts[0], numeric.Vector) and len(parts[0]) == kind._size:
        return _converted(kind, parts[0])
    items: list[Any] = []
    for part in parts:
        items.extend(part if isinstance(part, numeric.Vector) else sequence(part) or (part,))
    single = kind._members()[0]
    members = [item if type(item) is single else scalar(single, item) for item in items]
    if len(members) == 1:
        return _splat(kind, members[0])
    if len(members) != kind._size:
        raise TypeMismatch(f"{kind.__name__}() takes {kind._size} numbers, not {len(members)}")
    return kind._assemble(members)


def condition(thing: Any, role: str) -> Any:
    """A single Bool."""
    if type(thing) is basic_types.Bool:
        return thing
    if isinstance(thing, numeric.Numeric):
        mend = "use any(...) or all(...)" if thing._storage == "bool" else "compare it, as in x > 0"
        raise TypeMismatch(f"{role} must be Bool, not {describe(thing)}: {mend}")
    return coerce(thing, basic_types.Bool, role)


def index(thing: Any) -> Any:
    """An Int. A UInt beyond Int's range stays beyond the end of whatever it indexes."""
    if type(thing) is basic_types.UInt:
        return basic_types.Int(primitive("min", type(thing), thing, basic_types.UInt(2**31 - 1)))
    return coerce(thing, basic_types.Int, "an index")
