"""What Blender's Math, Clamp and Map Range nodes have beyond the built-in functions.

All but `compare` take Floats or Vec3s, and work by component.
"""

from __future__ import annotations

from typing import Any

from ..calls.bits import bits_to_float, float_to_bits
from ..calls.functions import function
from ..calls.intrinsics import (
    clamp,
    floor,
    fract,
    log2,
    max,
    min,
    saturate,
    select,
    sign,
    sqrt,
    trunc,
)
from ..calls.shader import Shader
from ..tiling import fitting
from ..types.basic_types import Float, Vec3
from .lattice import check_choice

Number = Float | Vec3

_EPSILON = 2.0**-23
_INTERPOLATIONS = ("linear", "stepped", "smoothstep", "smootherstep")


@function
def logarithm(x: Number, base: Number) -> Any:
    """The logarithm to any base, and 0 where there is none."""
    return log2(x) / log2(base)


@function
def inverse_sqrt(x: Number) -> Any:
    """`1 / sqrt(x)`, and 0 unless x is above zero."""
    return 1 / sqrt(x)


@function
def round_half_up(x: Number) -> Any:
    """The nearest whole number. Halves go up, so -1.5 gives -1."""
    return floor(x + 0.5)


@function
def compare(a: Float, b: Float, epsilon: Float = Float(0)) -> Float:
    """1 if two numbers differ by at most `epsilon`, or by a rounding error near 1. Else 0."""
    return Float(abs(a - b) <= max(epsilon, _EPSILON))


@function
def smooth_min(sh: Shader, a: Number, b: Number, distance: Number) -> Any:
    """`min`, with a cubic bend where the two are less than `distance` apart."""
    sh.nearness = max(distance - abs(a - b), 0) / distance
    return min(a, b) - sh.nearness**3 * distance * (1 / 6)


@function
def smooth_max(a: Number, b: Number, distance: Number) -> Any:
    """`max`, with a cubic bend where the two are less than `distance` apart."""
    return -smooth_min(-a, -b, distance)


def _halves(x: Any) -> tuple[Any, Any]:
    """Two parts of twelve bits each, so that products of such parts are exact."""
    high = bits_to_float(float_to_bits(x) & 0xFFFFF000)
    return high, x - high


@function
def fmod(sh: Shader, x: Number, divisor: Number, exact: bool = True) -> Any:
    """The remainder with the sign of x, as C's. Python's `%` has the sign of the divisor.

    Unless it is `exact`, the quotient is rounded first, which makes 0.5 a multiple of 0.1.
    """
    x = fitting.repeated(x, divisor)
    if not exact:
        return select(divisor == 0, 0.0, x - trunc(x / divisor) * divisor)
    sh.size = abs(divisor)
    sh.times = floor(abs(x) / sh.size)
    sh.times_high, sh.times_low = _halves(sh.times)
    sh.size_high, sh.size_low = _halves(sh.size)
    sh.coarse = abs(x) - sh.times_high * sh.size_high - sh.times_high * sh.size_low
    sh.rest = sh.coarse - sh.times_low * sh.size_high - sh.times_low * sh.size_low
    # The quotient may have been rounded across a whole number, either way.
    sh.mended = sh.rest + select(sh.rest < 0, sh.size, select(sh.rest >= sh.size, -sh.size, 0.0))
    return sh.mended * sign(x) * sign(sh.size)


@function
def wrap(sh: Shader, x: Number, low: Number, high: Number) -> Any:
    """x, moved by whole periods into the range from `low` up to `high`."""
    sh.period = high - low
    x = fitting.repeated(x, sh.period)
    return select(sh.period == 0, low, x - sh.period * floor((x - low) / sh.period))


@function
def snap(x: Number, increment: Number) -> Any:
    """x, rounded down to a multiple of `increment`."""
    return floor(x / increment) * increment


@function
def ping_pong(x: Number, scale: Number) -> Any:
    """A zigzag that follows x from 0 up to `scale`, and then falls back."""
    return abs(fract((x - scale) / (scale * 2)) * scale * 2 - scale)


@function
def clamp_between(x: Number, a: Number, b: Number) -> Any:
    """`clamp`, with the bounds in either order."""
    return clamp(x, min(a, b), max(a, b))


@function
def map_range(
    sh: Shader,
    x: Number,
    from_min: Number = Float(0),
    from_max: Number = Float(1),
    to_min: Number = Float(0),
    to_max: Number = Float(1),
    interpolation: str = "linear",
    steps: Number = Float(4),
    clamp: bool = True,
) -> Any:
    """x, taken from one range to another: linear, stepped, smoothstep or smootherstep.

    As in Blender, an empty first range gives 0 for a Float, and `to_min` for a Vec3.
    """
    check_choice("map_range", "interpolation", interpolation, _INTERPOLATIONS)
    sh.progress = (x - from_min) / (from_max - from_min)
    t = sh.progress
    if interpolation == "stepped":
        t = floor(t * (steps + 1)) / max(steps, 0)
    elif interpolation != "linear":
        sh.inside = saturate(t)
        t = sh.inside
        t = t * t * (3 - 2 * t) if interpolation == "smoothstep" else t**3 * (t * (t * 6 - 15) + 10)
    result = to_min + t * (to_max - to_min)
    if isinstance(result, Float):
        result = select(from_min == from_max, 0.0, result)
    return clamp_between(result, to_min, to_max) if clamp else result
