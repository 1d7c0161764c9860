"""Blender's colour nodes. Unlike `colors`, these follow Cycles below 0 and above 1 too."""

from __future__ import annotations

from ..calls.functions import function
from ..calls.intrinsics import fract, max, min, mix, saturate, select
from ..calls.shader import Shader
from ..types.basic_types import Color, Float, Vec3
from .color import hsl_to_rgb, hsv_to_rgb, rgb_to_hsl, rgb_to_hsv
from .lattice import check_choice

_MODELS = ("hsv", "hsl")


@function
def separate_color(sh: Shader, color: Color, model: str = "hsv") -> Vec3:
    """Hue and saturation, with value for "hsv" or lightness for "hsl"."""
    check_choice("separate_color", "model", model, _MODELS)
    if model == "hsl":
        sh.hsl = rgb_to_hsl(color)
        return Vec3(sh.hsl.xy, min(sh.hsl.z, 1))
    sh.hsv = rgb_to_hsv(color)
    return Vec3(select(sh.hsv.y == 0, 0.0, sh.hsv.x), sh.hsv.yz)


@function
def combine_color(
    sh: Shader, hue: Float, saturation: Float, brightness: Float, model: str = "hsv"
) -> Color:
    """The reverse of `separate_color`. The hue does not wrap round."""
    check_choice("combine_color", "model", model, _MODELS)
    if model == "hsl":
        return hsl_to_rgb(Vec3(saturate(hue), saturation, brightness))
    # Beyond the ends, Cycles repeats the last sixth of the wheel, from magenta to red.
    sh.on_wheel = select(hue == saturate(hue), hue, (5 + fract(hue * 6)) / 6)
    return hsv_to_rgb(Vec3(sh.on_wheel, saturation, brightness))


@function
def hue_saturation(
    sh: Shader,
    color: Color,
    hue: Float = Float(0.5),
    saturation: Float = Float(1),
    value: Float = Float(1),
    factor: Float = Float(1),
) -> Color:
    """The Hue/Saturation/Value node. A `hue` of 0.5 changes nothing; the other two multiply."""
    sh.hsv = separate_color(color)
    sh.changed = Vec3(sh.hsv.x + hue + 0.5, saturate(sh.hsv.y * saturation), sh.hsv.z * value)
    return Color(max(mix(color, hsv_to_rgb(sh.changed), factor), 0))


@function
def invert(color: Color, factor: Float = Float(1)) -> Color:
    """Towards the negative image."""
    return Color(mix(color, 1 - color, factor))


@function
def gamma(color: Color, exponent: Float) -> Color:
    """Each positive channel to a power. An exponent of 0 gives white."""
    return Color(select((color > 0) | (exponent == 0), color**exponent, color))


@function
def bright_contrast(color: Color, bright: Float = Float(0), contrast: Float = Float(0)) -> Color:
    """`bright` is added, and `contrast` spreads about 0.5. Nothing falls below 0."""
    return Color(max(color * (1 + contrast) + (bright - contrast * 0.5), 0))
