"""What OSL lacks, written in the language: unsigned integers, safe conversions, a float's bits."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..tracer.primitives import named, primitive
from ..tracer.safe import choose
from ..types.basic_types import Bool, Float, Int, UInt

_SIGN = -(2**31)


def _ordered(a: Any) -> Any:
    """An Int that sorts as the UInt does."""
    return Int(a) ^ _SIGN


def _shift_right(a: Any, count: Any) -> Any:
    sign_copies = primitive("shr", Int, Int(_SIGN), count) << 1
    return UInt(primitive("shr", Int, Int(a), count) & ~sign_copies)


def _quotient(a: Any, b: Any) -> Any:
    # Half of `a` fits in an Int, and twice its quotient is at most one short.
    estimate = named("estimate", UInt(primitive("div", Int, Int(a >> 1), Int(b)) << 1))
    return choose(Int(b) < 0, UInt(a >= b), estimate + UInt(a - estimate * b >= b))


def _to_int(x: Any) -> Any:
    inside = primitive("truncate", Int, primitive("max", Float, x, Float(_SIGN)))
    return choose(x >= 2.0**31, Int(2**31 - 1), inside)


def _to_uint(x: Any) -> Any:
    upper = UInt(Int(x - 2.0**31) ^ _SIGN)
    return choose(x >= 2.0**31, upper, UInt(Int(primitive("max", Float, x, Float(0)))))


def _round(x: Any) -> Any:
    is_tie = abs(x - primitive("trunc", Float, x)) == 0.5
    even = 2 * primitive("round_away", Float, x * 0.5)
    return choose(is_tie, even, primitive("round_away", Float, x))


def _scaled(x: Any, exponent: Any) -> Any:
    """In two steps, as OSL's exp2 stops short of the ends of the range."""
    half = named("half", exponent >> 1)
    first, second = (primitive("exp2", Float, Float(part)) for part in (half, exponent - half))
    return x * first * second


def _float_to_bits(x: Any) -> Any:
    exponent = primitive("max", Float, primitive("logb", Float, abs(x)), Float(-126))
    exponent = named("exponent", primitive("truncate", Int, exponent))
    mantissa = named("mantissa", primitive("truncate", Int, _scaled(abs(x), 23 - exponent)))
    special = choose(primitive("isnan", Bool, x), Int(0x7FC00000), 0x7F800000)
    is_finite = primitive("isfinite", Bool, x)
    size = named("size", choose(is_finite, ((exponent + 126) << 23) + mantissa, special))
    # Only the angle tells -0 from 0.
    is_negative = choose(x == 0, primitive("atan2", Float, x, Float(-1)), x) < 0
    return UInt(choose(is_negative, size | _SIGN, size))


def _bits_to_float(bits: Any) -> Any:
    exponent = named("exponent", primitive("max", Int, (Int(bits) >> 23) & 255, Int(1)))
    mantissa = (Int(bits) & 0x7FFFFFFF) - ((exponent - 1) << 23)
    size = named("size", _scaled(Float(mantissa), exponent - 150))
    return choose(Int(bits) < 0, -size, size)


# For scalars, by operation and the first operand's storage: a function's name, and its meaning.
SUBSTITUTES: dict[tuple[str, str], tuple[str, Callable[..., Any]]] = {
    ("lt", "u32"): ("less", lambda a, b: _ordered(a) < _ordered(b)),
    ("le", "u32"): ("at_most", lambda a, b: _ordered(a) <= _ordered(b)),
    ("gt", "u32"): ("greater", lambda a, b: _ordered(a) > _ordered(b)),
    ("ge", "u32"): ("at_least", lambda a, b: _ordered(a) >= _ordered(b)),
    ("min", "u32"): ("min", lambda a, b: choose(a < b, a, b)),
    ("max", "u32"): ("max", lambda a, b: choose(a < b, b, a)),
    ("shr", "u32"): ("shift_right", _shift_right),
    ("div", "u32"): ("quotient", _quotient),
    ("rem", "u32"): ("remainder", lambda a, b: a - primitive("div", UInt, a, b) * b),
    ("convert:f32", "u32"): (
        "float_from",
        lambda a: Float(Int(a >> 16)) * 65536 + Float(Int(a & 0xFFFF)),
    ),
    ("convert:i32", "f32"): ("to_int", _to_int),
    ("convert:u32", "f32"): ("to_uint", _to_uint),
    ("round", "f32"): ("round_to_even", _round),
    ("bitcast:u32", "f32"): ("float_to_bits", _float_to_bits),
    ("bitcast:f32", "u32"): ("float_with_bits", _bits_to_float),
}
