"""Colour spaces and ramps. Scripts know this module as `colors`.

A Color is linear, with Rec. 709 primaries. Coordinates in other spaces are a Vec3.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import dot, fract, max, min, mix, saturate, select, sign, smoothstep
from ..calls.shader import Shader
from ..errors import TypeMismatch
from ..tracer.body import active
from ..types.basic_types import Color, Float, Vec3
from ..types.conversion import unify
from ..types.matrices import Mat3
from ..types.value import coerce

LUMINANCE = (0.2126, 0.7152, 0.0722)  # the weights of Rec. 709

__all__ = [
    "adjust",
    "from_hex",
    "hsl_to_rgb",
    "hsv_to_rgb",
    "linear_to_srgb",
    "luminance",
    "mix_oklab",
    "oklab_to_rgb",
    "ramp",
    "rgb_to_hsl",
    "rgb_to_hsv",
    "rgb_to_oklab",
    "srgb_to_linear",
]

INTERPOLATIONS = ("linear", "ease", "constant")

_RGB_TO_CONES = Mat3(
    (0.4122214708, 0.5363325363, 0.0514459929),
    (0.2119034982, 0.6806995451, 0.1073969566),
    (0.0883024619, 0.2817188376, 0.6299787005),
)
_CONES_TO_OKLAB = Mat3(
    (0.2104542553, 0.7936177850, -0.0040720468),
    (1.9779984951, -2.4285922050, 0.4505937099),
    (0.0259040371, 0.7827717662, -0.8086757660),
)
_OKLAB_TO_CONES = Mat3(
    (1.0, 0.3963377774, 0.2158037573),
    (1.0, -0.1055613458, -0.0638541728),
    (1.0, -0.0894841775, -1.2914855480),
)
_CONES_TO_RGB = Mat3(
    (4.0767416621, -3.3077115913, 0.2309699292),
    (-1.2684380046, 2.6097574011, -0.3413193965),
    (-0.0041960863, -0.7034186147, 1.7076147010),
)


def _decoded(c: Any) -> Any:
    return select(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)


@function
def srgb_to_linear(c: Float | Color | Vec3) -> Any:
    """An sRGB-encoded number or colour, as image files and colour pickers hold, made linear."""
    return _decoded(c)


@function
def linear_to_srgb(c: Float | Color | Vec3) -> Any:
    """A linear number or colour, encoded as sRGB. Nothing is clamped."""
    return select(c <= 0.0031308, c * 12.92, 1.055 * c ** (1 / 2.4) - 0.055)


def from_hex(code: str) -> Color:
    """The linear colour of an sRGB code such as "#ff8800". It works outside a shader too."""
    if not isinstance(code, str) or not re.fullmatch("#?[0-9a-fA-F]{6}", code):
        raise TypeMismatch(f'from_hex() takes six digits, as in "#ff8800", not {code!r}')
    return _decoded(Color(*(byte / 255 for byte in bytes.fromhex(code.lstrip("#")))))


@function
def luminance(c: Color) -> Float:
    """How bright a colour looks: Rec. 709's Y."""
    return dot(c, LUMINANCE)


@function
def hue_of(sh: Shader, c: Color) -> Float:
    sh.top = max(c)
    sh.chroma = sh.top - min(c)
    sh.lead = (c.gbr - c.brg) / sh.chroma + (0, 2, 4)
    sh.sixths = select(c.r == sh.top, sh.lead.r, select(c.g == sh.top, sh.lead.g, sh.lead.b))
    return fract(sh.sixths / 6)


@function
def pure_hue(hue: Float) -> Color:
    return Color(saturate(abs(fract(hue + Vec3(1, 2 / 3, 1 / 3)) * 6 - 3) - 1))


@function
def rgb_to_hsv(c: Color) -> Vec3:
    """Hue, saturation and value. Hue runs from 0 to 1, and is 0 for a grey."""
    return Vec3(hue_of(c), (max(c) - min(c)) / max(c), max(c))


@function
def hsv_to_rgb(hsv: Vec3) -> Color:
    """The reverse of `rgb_to_hsv`. Hue wraps round."""
    return mix(1.0, pure_hue(hsv.x), hsv.y) * hsv.z


@function
def rgb_to_hsl(sh: Shader, c: Color) -> Vec3:
    """Hue, saturation and lightness, of a colour from 0 to 1."""
    sh.top, sh.bottom = max(c), min(c)
    sh.room = min(sh.top + sh.bottom, 2 - sh.top - sh.bottom)
    return Vec3(hue_of(c), (sh.top - sh.bottom) / sh.room, (sh.top + sh.bottom) / 2)


@function
def hsl_to_rgb(hsl: Vec3) -> Color:
    """The reverse of `rgb_to_hsl`. Hue wraps round."""
    return (pure_hue(hsl.x) - 0.5) * ((1 - abs(2 * hsl.z - 1)) * hsl.y) + hsl.z


@function
def rgb_to_oklab(sh: Shader, c: Color) -> Vec3:
    """Oklab's lightness, green to red, and blue to yellow, in which equal steps look equal."""
    sh.cones = _RGB_TO_CONES @ Vec3(c)
    return _CONES_TO_OKLAB @ (sign(sh.cones) * abs(sh.cones) ** (1 / 3))


@function
def oklab_to_rgb(lab: Vec3) -> Color:
    """The reverse of `rgb_to_oklab`. Colours outside the gamut have negative components."""
    return Color(_CONES_TO_RGB @ (_OKLAB_TO_CONES @ lab) ** 3)


@function
def mix_oklab(a: Color, b: Color, t: Float) -> Color:
    """`mix` in steps that look even."""
    return oklab_to_rgb(mix(rgb_to_oklab(a), rgb_to_oklab(b), t))


@function
def adjust(
    sh: Shader,
    c: Color,
    hue: Float = Float(0),
    saturation: Float = Float(1),
    value: Float = Float(1),
) -> Color:
    """The colour with `hue` turns added to its hue, and its saturation and value multiplied."""
    sh.hsv = rgb_to_hsv(c)
    return hsv_to_rgb(Vec3(sh.hsv.x + hue, saturate(sh.hsv.y * saturation), sh.hsv.z * value))


def ramp(t: Any, stops: Sequence[tuple[Any, Any]], interpolation: str = "linear") -> Any:
    """The value at `t` among `(position, value)` stops, whose positions rise.

    Values are numbers, colours or vectors, and either half of a stop may be traced. `interpolation`
    is linear, ease or constant. Beyond the ends, the end values hold.

    >>> colors.ramp(t, [(0.0, (0, 0, 0)), (0.4, paint), (1.0, (1, 1, 1))])
    """
    if interpolation not in INTERPOLATIONS:
        choices = ", ".join(INTERPOLATIONS)
        raise TypeMismatch(f"interpolation must be one of {choices}, not {interpolation!r}")
    if not stops or not all(isinstance(stop, tuple | list) and len(stop) == 2 for stop in stops):
        raise TypeMismatch("ramp() takes a list of one or more (position, value) pairs")
    positions = [coerce(position, Float, "the position of a stop") for position, _ in stops]
    known = [position._literal for position in positions if position._literal is not None]
    if known != sorted(known):
        raise TypeMismatch("the stops of ramp() must be in order of position")
    _, (result, *values) = unify("ramp()", [value for _, value in stops], storage="f32")
    t = coerce(t, Float, "t of ramp()")
    t = t if t._literal is not None else active().name_if_long(t)
    for (low, high), value in zip(pairwise(positions), values, strict=True):
        if interpolation == "constant":
            result = select(t >= high, value, result)
        elif interpolation == "ease":
            result = mix(result, value, smoothstep(low, high, t))
        else:
            result = mix(result, value, _progress(low, high, t))
    return result


def _progress(low: Any, high: Any, t: Any) -> Any:
    """Two stops at one position make a step."""
    is_step = high <= low
    if is_step._literal is None:
        return select(is_step, Float(t >= high), saturate((t - low) / (high - low)))
    return Float(t >= high) if is_step else saturate((t - low) / (high - low))
