"""One meaning for the operations on which targets disagree, built from those on which they agree.

Results are Python's for `//` and `%`, and Blender's where mathematics has none: mostly zero.
"""

from __future__ import annotations

import math
from typing import Any

from .primitives import helper, named, primitive


def choose(condition: Any, chosen: Any, other: Any) -> Any:
    """`select` on checked values. `other` may be a bare number."""
    kind = type(chosen)
    return primitive("select", kind, chosen, kind(other), condition)


def _unguarded(operation: str, *operands: Any) -> Any:
    return primitive(operation, type(operands[0]), *operands)


@helper
def divide(a: Any, b: Any) -> Any:
    kind = type(a) if a._size >= b._size else type(b)
    return choose(b != 0, primitive("div", kind, a, b), 0)


def _harmless_divisor(b: Any) -> Any:
    # The smallest Int divided by -1 traps on some processors.
    usable = (b != 0) & (b != -1) if b._storage == "i32" else b != 0
    return choose(usable, b, 1)


@helper
def floor_divide(a: Any, b: Any) -> Any:
    quotient = named("quotient", _unguarded("div", a, _harmless_divisor(b)))
    if a._storage == "i32":
        rounded_up = named("rounded_up", (quotient * b != a) & ((a ^ b) < 0))
        quotient = choose(b == -1, -a, quotient - type(a)(rounded_up))
    return choose(b != 0, quotient, 0)


@helper
def modulo(a: Any, b: Any) -> Any:
    if a._storage == "u32":
        return _unguarded("rem", a, _harmless_divisor(b))
    # Vulkan leaves the remainder of negative numbers undefined.
    return choose(b != 0, a - floor_divide(a, b) * b, 0)


@helper
def float_floor_divide(a: Any, b: Any) -> Any:
    # A GPU may give 6.9999995 for 49 / 7, so the quotient is checked by multiplying back.
    nearest = named("nearest", _unguarded("floor", _unguarded("div", a, b) + 0.5))
    is_over = named("is_over", choose(b > 0, nearest * b > a, nearest * b < a))
    return choose(b != 0, nearest - type(a)(is_over), 0)


@helper
def float_modulo(a: Any, b: Any) -> Any:
    rest = named("rest", a - b * float_floor_divide(a, b))
    zero = a._zero()
    # A fused multiply and add can leave it just outside.
    return _unguarded(
        "min", _unguarded("max", rest, _unguarded("min", b, zero)), _unguarded("max", b, zero)
    )


@helper
def power(x: Any, exponent: Any) -> Any:
    size = named("size", _unguarded("pow", abs(x), exponent))
    is_whole = named("is_whole", _unguarded("floor", exponent) == exponent)
    is_odd = named("is_odd", _unguarded("fract", exponent * 0.5) != 0)
    of_negative = named("of_negative", choose(is_whole, choose(is_odd, -size, size), 0))
    return choose(exponent == 0, type(x)(1), choose(x > 0, size, choose(x < 0, of_negative, 0)))


def square_root(a: Any) -> Any:
    return _unguarded("sqrt", _unguarded("max", a, a._zero()))


@helper
def safe_log(x: Any) -> Any:
    return choose(x > 0, _unguarded("log", x), 0)


@helper
def safe_log2(x: Any) -> Any:
    return choose(x > 0, _unguarded("log2", x), 0)


@helper
def safe_atan2(y: Any, x: Any) -> Any:
    # On the axes, targets differ over the sign of zero, or divide by it.
    on_x_axis = named("on_x_axis", choose(x < 0, type(x)(math.pi), 0))
    on_y_axis = named("on_y_axis", _unguarded("sign", y) * (math.pi / 2))
    return choose(y == 0, on_x_axis, choose(x == 0, on_y_axis, _unguarded("atan2", y, x)))


# Vulkan's own asin and acos may be off by 4e-4.
@helper
def arc_sine(x: Any) -> Any:
    return safe_atan2(x, square_root((1 - x) * (1 + x)))


@helper
def arc_cosine(x: Any) -> Any:
    return safe_atan2(square_root((1 - x) * (1 + x)), x)


@helper
def unit(v: Any) -> Any:
    return v / primitive("length", v._members()[0], v)


@helper
def smooth_step(low: Any, high: Any, x: Any) -> Any:
    ramp = _unguarded("saturate", _unguarded("div", x - low, high - low))
    t = named("t", choose(low != high, ramp, x >= low))
    return t * t * (3 - 2 * t)
