"""Images as layers. An image's alpha says where its layer is, and `srgb` that it needs decoding."""

from __future__ import annotations

from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import dot, max, normalize, select, smoothstep
from ..calls.shader import Shader
from ..types.basic_types import Color, Float, Vec2, Vec3, Vec4
from ..types.images import Image
from ..types.matrices import Mat4
from ..types.pbr import PBR
from ..types.surface import Surface
from .color import srgb_to_linear
from .projection import triplanar

PAINT_UV = "Shadeloom Paint"  # the UV map that painting lies on, which no bake changes
_STEEPEST = 0.1, 0.3  # the cosines over which a decal fades in, on faces that turn towards it


@function
def premultiplied(texel: Vec4) -> Vec4:
    return Vec4(texel.xyz * texel.w, texel.w)


def texel_at(image: Image[Any], uv: Any, wrap: str) -> Any:
    """Times its alpha, so that the colour of clear texels does not seep in. Only bytes are not."""
    decode = premultiplied if image._layout.scalar == "unorm8" else None
    return image.sample(uv, "linear", wrap, decode)


@function
def painted_texel(sh: Shader, s: Surface, image: Image[Any]) -> Vec4:
    sh.uv = s.attribute(PAINT_UV, Vec2, default=(-1, -1))
    return Vec4(texel_at(image, sh.uv, "clamp") * Float(sh.uv.x > -0.5))


@function
def as_layer(sh: Shader, texel: Vec4, metallic: Float, roughness: Float, srgb: bool) -> PBR:
    sh.color = Color(texel.xyz / select(texel.w > 0, texel.w, 1.0))
    color = srgb_to_linear(sh.color) if srgb else sh.color
    # Through _with, which marks no channel: this alpha is a mask, and seldom makes a hole.
    layer = PBR(base_color=color, metallic=metallic, roughness=roughness)
    return layer._with({"alpha": texel.w})


@function
def mapped(
    s: Surface,
    image: Image[Any],
    scale: Float = Float(1),
    metallic: Float = Float(0),
    roughness: Float = Float(0.5),
    srgb: bool = False,
) -> PBR:
    """An image on the mesh's UVs, `scale` times across them."""
    return as_layer(texel_at(image, s.uv * scale, "repeat"), metallic, roughness, srgb)


@function
def boxed(
    s: Surface,
    image: Image[Any],
    scale: Float = Float(1),
    metallic: Float = Float(0),
    roughness: Float = Float(0.5),
    srgb: bool = False,
) -> PBR:
    """An image from each side of a box, `scale` times in a unit. It needs no UVs."""
    texel = triplanar(lambda uv: texel_at(image, uv, "repeat"), s.position * scale, s.normal)
    return as_layer(texel, metallic, roughness, srgb)


@function
def decal(
    sh: Shader,
    s: Surface,
    image: Image[Any],
    projector: Mat4,
    metallic: Float = Float(0),
    roughness: Float = Float(0.5),
    srgb: bool = False,
) -> PBR:
    """An image that is thrown along -Z of a matrix, on what lies within 1 of its origin.

    Its longer side runs from -1 to 1. Faces that turn away from it get none.
    """
    sh.p = projector.inverted().transform_point(s.world_position)
    sh.size = Vec2(image.size)
    sh.facing = dot(normalize(projector.transform_direction(Vec3(0, 0, 1))), s.world_normal)
    sh.reached = Float(abs(sh.p.z) <= 1) * smoothstep(*_STEEPEST, sh.facing)
    texel = texel_at(image, 0.5 + 0.5 * sh.p.xy * max(sh.size) / sh.size, "clip")
    return as_layer(texel * sh.reached, metallic, roughness, srgb)


@function
def painted(
    s: Surface,
    image: Image[Any],
    metallic: Float = Float(0),
    roughness: Float = Float(0.5),
    srgb: bool = False,
) -> PBR:
    """The image of a paint layer. A mesh without the UV map "Shadeloom Paint" gets none of it."""
    return as_layer(painted_texel(s, image), metallic, roughness, srgb)
