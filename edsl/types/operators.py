"""What Python's operators mean on scalars and vectors. Guards that literals make needless go."""

from __future__ import annotations

import math
from typing import Any

from ..errors import TypeMismatch
from ..targets.forms import COMPARISON
from ..tracer import limits, safe
from ..tracer.body import ACTIVE, active
from ..tracer.primitives import named, primitive
from . import conversion, numeric
from .value import Value

_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_OPPOSITES = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}
_LAST_COMPARISON = "last comparison"
_BITWISE = {"and": "&", "or": "|", "xor": "^"}
_NOT_A_NUMBER = "a comparison is not a number: use Float(...) or select(...)"


def components(value: Any) -> tuple[Any, ...] | None:
    """A literal's numbers, or None for a traced value."""
    content = value._literal
    return content if content is None or isinstance(content, tuple) else (content,)


def _is_foreign(a: Any, b: Any) -> bool:
    """Whether the right side is a struct, which may define the reflected operator."""
    return type(a) is not type(b) and isinstance(b, Value) and not isinstance(b, numeric.Numeric)


def _numbers(symbol: str, a: Any, b: Any, splat: bool = False) -> tuple[Any, Any, Any]:
    kind: Any = type(a)
    if type(b) is float and b and not splat and getattr(kind, "_storage", "") == "f32":
        return kind, a, conversion.float_literal(b)
    if kind is not type(b) or not isinstance(a, Value):
        kind, (a, b) = conversion.unify(symbol, (a, b), splat=splat)
    if kind._storage == "bool":
        raise TypeMismatch(f"{symbol} takes numbers, and {_NOT_A_NUMBER}")
    return kind, a, b


def add(a: Any, b: Any) -> Any:
    if _is_foreign(a, b):
        return NotImplemented
    starts_a_sum = type(a) is int and a == 0
    kind, a, b = _numbers("+", a, b)
    return b.__copy__() if starts_a_sum else primitive("add", kind, a, b)


def subtract(a: Any, b: Any) -> Any:
    return NotImplemented if _is_foreign(a, b) else primitive("sub", *_numbers("-", a, b))


def multiply(a: Any, b: Any) -> Any:
    if _is_foreign(a, b):
        return NotImplemented
    kind, a, b = _numbers("*", a, b)
    if kind._storage != "f32" and (a._literal is None or b._literal is None):
        _count_integer_product()
    for factor, other in ((b, a), (a, b)):
        if factor._literal == 1 and type(other) is kind and other._literal is None:
            return _copy(other)
    return primitive("mul", kind, a, b)


def _count_integer_product() -> None:
    body = active()
    body.integer_products += 1
    if body.integer_products > limits.MAX_INTEGER_PRODUCTS:
        raise limits.too_long("products of integers in one function", limits.MAX_INTEGER_PRODUCTS)


def _copy(value: Any) -> Any:
    """The result of an operation that changes nothing, which belongs to this block like any."""
    return conversion.relabel(type(value), value)


def divide(a: Any, b: Any) -> Any:
    if _is_foreign(a, b):
        return NotImplemented
    kind, a, b = _numbers("/", a, b)
    if kind._storage != "f32":
        raise TypeMismatch(
            f"/ takes Floats, not {kind.__name__}: use //, or convert with Float(...)"
        )
    known = components(b)
    if known is not None and all(known):
        return primitive("div", kind, a, b)
    return safe.divide(a, b)


def floor_divide(a: Any, b: Any) -> Any:
    kind, a, b = _numbers("//", a, b, splat=True)
    if kind._storage == "f32":
        exact = _divides_exactly(b)
        return primitive("floor", kind, a / b) if exact else safe.float_floor_divide(a, b)
    if (exponent := _power_of_two(b)) is not None:
        return a >> exponent
    if kind._storage == "u32" and all(components(b) or (0,)):
        return primitive("div", kind, a, b)
    return safe.floor_divide(a, b)


def modulo(a: Any, b: Any) -> Any:
    kind, a, b = _numbers("%", a, b, splat=True)
    if kind._storage == "f32":
        if set(components(b) or ()) == {1}:
            return primitive("fract", kind, a)
        return safe.float_modulo(a, b)
    if (exponent := _power_of_two(b)) is not None:
        return a & (2**exponent - 1)
    if kind._storage == "u32" and all(components(b) or (0,)):
        return primitive("rem", kind, a, b)
    return safe.modulo(a, b)


def _divides_exactly(value: Any) -> bool:
    return all(math.frexp(number)[0] == 0.5 for number in components(value) or (0,))


def _power_of_two(value: Any) -> int | None:
    known = set(components(value) or ())
    number = known.pop() if len(known) == 1 else 0
    return number.bit_length() - 1 if number > 0 and number.bit_count() == 1 else None


def power(a: Any, b: Any) -> Any:
    kind, a, b = _numbers("**", a, b, splat=True)
    known = set(components(b) or ())
    exponent = known.pop() if len(known) == 1 else None
    if exponent is not None and (exponent in range(9) or (kind._storage != "f32" and exponent > 0)):
        return _repeated_product(a, int(exponent))
    if kind._storage != "f32":
        raise TypeMismatch(f"the power of an {kind.__name__} must be a fixed number, 0 or more")
    return safe.power(a, b)


def _repeated_product(a: Any, exponent: int) -> Any:
    if exponent < 2:
        return _copy(a) if exponent else type(a)(1)
    a = a if a._literal is not None else active().name_if_long(a)
    half = _repeated_product(a, exponent // 2)
    half = named("square", half) if exponent > 3 else half
    return half * half * a if exponent % 2 else half * half


def bitwise(operation: str, a: Any, b: Any) -> Any:
    if _is_foreign(a, b):
        return NotImplemented
    symbol = _BITWISE[operation]
    if any(getattr(side, "_storage", "") == "f32" for side in (a, b)):
        raise TypeMismatch(
            f"{symbol} takes Bools or integers, not Floats: bracket comparisons, as in "
            f"(a < b) {symbol} (c < d)"
        )
    kind, (a, b) = conversion.unify(symbol, (a, b))
    return primitive(operation, kind, a, b)


def shift(operation: str, a: Any, count: Any) -> Any:
    """The count may be signed or not, and is taken modulo 32."""
    symbol = "<<" if operation == "shl" else ">>"
    if not isinstance(a, Value):
        a = conversion.unify(symbol, (a, count))[1][0]
    count = conversion.unify(symbol, (count,), storage="i32")[1][0]
    if not {a._storage, count._storage} <= {"i32", "u32"} or count._size not in (1, a._size):
        names = f"{type(a).__name__} and {type(count).__name__}"
        raise TypeMismatch(f"{symbol} takes integers, with one count or one each, not {names}")
    return primitive(operation, type(a), a, numeric.numeric_type("u32", a._size)(count & 31))


def compare(operation: str, a: Any, b: Any) -> Any:
    symbol = _COMPARISONS[operation]
    kind, (a, b) = conversion.unify(symbol, (a, b))
    if kind._storage == "bool" and operation not in ("eq", "ne"):
        raise TypeMismatch(f"{symbol} takes numbers, and {_NOT_A_NUMBER}")
    result = primitive(operation, numeric.numeric_type("bool", kind._size), a, b)
    # A NaN is neither less nor at least, so the order of Floats has no plain opposite.
    if result._literal is None and (kind._storage != "f32" or operation in ("eq", "ne")):
        active().trace.once[_LAST_COMPARISON] = result, _OPPOSITES[operation], a, b
    return result


def _opposite(condition: Any) -> Any:
    """`a >= b` for `~(a < b)`, if that comparison has just been made."""
    body = ACTIVE.get()
    last = body.trace.once.get(_LAST_COMPARISON) if body else None
    if not body or not last or last[0] is not condition or condition._rank != COMPARISON:
        return None
    if condition._scope is not body.scope or condition._born != len(body.lines):
        return None
    return primitive(last[1], type(condition), *last[2:])


def unary(operation: str, symbol: str, a: Any) -> Any:
    if a._storage == ("f32" if operation == "not" else "bool"):
        raise TypeMismatch(f"{symbol} does not take a {type(a).__name__}")
    opposite = _opposite(a) if operation == "not" else None
    return primitive(operation, type(a), a) if opposite is None else opposite
