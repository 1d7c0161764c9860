"""One meaning for the operations on which targets disagree, built from those on which they agree.

Results are Python's for `//` and `%`, and Blender's where mathematics has none: mostly zero.
"""

from __future__ import annotations

from typing import Any

from .primitives import helper, primitive


def choose(condition: Any, chosen: Any, other: Any) -> Any:
    """`select` on checked values. `other` may be a bare number."""
    kind = type(chosen)
    return primitive("select", kind, chosen, kind(other), condition)


def _raw(operation: str, *operands: Any) -> Any:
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
    quotient = _raw("div", a, _harmless_divisor(b))
    if a._storage == "i32":
        rounded_up = (quotient * b != a) & ((a ^ b) < 0)
        quotient = choose(b == -1, -a, quotient - type(a)(rounded_up))
    return choose(b != 0, quotient, 0)


@helper
def modulo(a: Any, b: Any) -> Any:
    if a._storage == "u32":
        return _raw("rem", a, _harmless_divisor(b))
    # Vulkan leaves the remainder of negative numbers undefined.
    return choose(b != 0, a - floor_divide(a, b) * b, 0)


@helper
def float_modulo(a: Any, b: Any) -> Any:
    return choose(b != 0, a - b * _raw("floor", _raw("div", a, b)), 0)


@helper
def power(a: Any, b: Any) -> Any:
    magnitude = _raw("pow", abs(a), b)
    is_odd = _raw("fract", b * 0.5) != 0
    negative = choose(_raw("floor", b) == b, choose(is_odd, -magnitude, magnitude), 0)
    return choose(b == 0, type(a)(1), choose(a > 0, magnitude, choose(a < 0, negative, 0)))


def square_root(a: Any) -> Any:
    return _raw("sqrt", _raw("max", a, a._zero()))


@helper
def safe_log(a: Any) -> Any:
    return choose(a > 0, _raw("log", a), 0)


@helper
def safe_log2(a: Any) -> Any:
    return choose(a > 0, _raw("log2", a), 0)


@helper
def safe_atan2(y: Any, x: Any) -> Any:
    # On the axes, targets differ over the sign of zero, or divide by it.
    on_x_axis = choose(x < 0, type(x)(3.141592653589793), 0)
    on_y_axis = _raw("sign", y) * 1.5707963267948966
    return choose(y == 0, on_x_axis, choose(x == 0, on_y_axis, _raw("atan2", y, x)))


@helper
def unit(a: Any) -> Any:
    return a / primitive("length", a._members()[0], a)


@helper
def smooth_step(low: Any, high: Any, x: Any) -> Any:
    t = choose(low != high, _raw("saturate", _raw("div", x - low, high - low)), x >= low)
    return t * t * (3 - 2 * t)
