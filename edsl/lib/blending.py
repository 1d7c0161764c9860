"""The blend modes of Blender's Mix Color node."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import max, min, mix, saturate, select
from ..types.basic_types import Color, Float, Vec3
from .adjustments import separate_color
from .color import hsv_to_rgb
from .lattice import check_choice

Blend = Callable[[Any, Any, Any], Any]


def _screen(a: Any, b: Any) -> Any:
    return 1 - (1 - a) * (1 - b)


def _recolored(a: Any, b: Any, *, with_saturation: bool) -> Any:
    """`a` with the hue of `b`. A grey has none to give."""
    own, other = separate_color(a), separate_color(b)
    changed = hsv_to_rgb(Vec3(other.x, other.y if with_saturation else own.y, own.z))
    return select(other.y == 0, a, changed)


def _faded(full: Callable[[Any, Any], Any]) -> Blend:
    """A mode whose factor just fades its full effect in."""
    return lambda a, b, t: mix(a, full(a, b), t)


def _dodge(a: Any, b: Any, t: Any) -> Any:
    divisor = 1 - b * t
    return select(a == 0, 0.0, select(divisor > 0, min(a / divisor, 1), 1.0))


def _burn(a: Any, b: Any, t: Any) -> Any:
    divisor = 1 - t + b * t
    return select(divisor > 0, saturate(1 - (1 - a) / divisor), 0.0)


def _saturation(a: Any, b: Any, t: Any) -> Any:
    own, other = separate_color(a), separate_color(b)
    return select(own.y == 0, a, hsv_to_rgb(Vec3(own.x, mix(own.y, other.y, t), own.z)))


def _value(a: Any, b: Any, t: Any) -> Any:
    own = separate_color(a)
    return hsv_to_rgb(Vec3(own.xy, mix(own.z, max(b), t)))


MODES: Mapping[str, Blend] = {
    "mix": mix,
    "darken": _faded(min),
    "multiply": _faded(lambda a, b: a * b),
    "burn": _burn,
    "lighten": _faded(max),
    "screen": _faded(_screen),
    "dodge": _dodge,
    "add": lambda a, b, t: a + b * t,
    "overlay": _faded(lambda a, b: select(a < 0.5, 2 * a * b, 2 * _screen(a, b) - 1)),
    "soft_light": _faded(lambda a, b: a * ((1 - a) * b + _screen(a, b))),
    "linear_light": lambda a, b, t: a + (2 * b - 1) * t,
    "difference": _faded(lambda a, b: abs(a - b)),
    "exclusion": lambda a, b, t: max(a + (b - 2 * a * b) * t, 0),
    "subtract": lambda a, b, t: a - b * t,
    "divide": _faded(lambda a, b: select(b == 0, a, a / b)),
    "hue": _faded(lambda a, b: _recolored(a, b, with_saturation=False)),
    "saturation": _saturation,
    "color": _faded(lambda a, b: _recolored(a, b, with_saturation=True)),
    "value": _value,
}


@function
def blend(base: Color, layer: Color, mode: str, factor: Float = Float(1)) -> Color:
    """A layer over a base in one of Blender's modes, such as "overlay" or "soft_light".

    Neither the factor nor the result is clamped.
    """
    check_choice("blend", "mode", mode, MODES)
    return Color(MODES[mode](base, layer, factor))
