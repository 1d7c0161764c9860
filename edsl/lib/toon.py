"""Blender's Shader to RGB, under a light that is fixed in the world."""

from __future__ import annotations

from typing import Any

from ..calls.intrinsics import dot, max, normalize, pi
from ..types.basic_types import Color, Float, Vec3, Vec4
from .bsdf import BSDF

_SKY = 0.05  # the grey of a new file's world


def shader_to_rgb(
    shader: BSDF, normal: Any, to_sun: Any = (-0.4, -0.6, 0.7), sun: Any = pi
) -> Vec4:
    """The colour and alpha of a shader under a sun and a dim sky, with no shadows.

    Highlights depend on the view, and are left out. `normal` is for lobes that have none.
    """
    color: Any = Color(0)
    alpha: Any = Float(0)
    for lobe, weight in shader.weights.items():
        cover = weight if lobe.alpha is None else weight * lobe.alpha
        alpha = alpha + cover
        if lobe.emission is not None:
            color = color + lobe.emission * cover
        if lobe.base_color is not None:
            facing = normalize(Vec3(normal if lobe.normal is None else lobe.normal))
            lit = Color(sun) * (max(dot(facing, normalize(Vec3(to_sun))), 0.0) / pi)
            metallic = Float(lobe.role == "mirror") if lobe.metallic is None else lobe.metallic
            color = color + lobe.base_color * (lit * (1 - metallic) + _SKY) * cover
    return Vec4(*color, alpha)
