"""Blender's Image Texture and Environment Texture."""

from __future__ import annotations

from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import (
    acos,
    atan2,
    clamp,
    floor,
    length,
    normalize,
    pi,
    saturate,
    select,
    sqrt,
    tau,
)
from ..calls.shader import Shader, var
from ..types.basic_types import Color, Float, Vec2, Vec3, Vec4
from ..types.images import Image
from .color import srgb_to_linear


@function
def sphere_uv(sh: Shader, p: Vec3) -> Vec2:
    """A point of the unit cube, projected on the sphere in it."""
    sh.c = p * 2 - 1
    u = select((sh.c.x == 0) & (sh.c.y == 0), 0.0, 0.5 - atan2(sh.c.x, sh.c.y) / tau)
    return Vec2(select(length(sh.c) > 0, Vec2(u, 1 - acos(sh.c.z / length(sh.c)) / pi), Vec2()))


@function
def tube_uv(sh: Shader, p: Vec3) -> Vec2:
    """A point of the unit cube, projected on the upright tube in it."""
    sh.c = p * 2 - 1
    return Vec2(select(length(sh.c.xy) > 0, Vec2(0.5 - atan2(sh.c.x, sh.c.y) / tau, p.z), Vec2()))


@function
def equirectangular_uv(sh: Shader, direction: Vec3) -> Vec2:
    """Where a direction lies in a panorama."""
    sh.d = normalize(direction)
    uv = Vec2(0.5 - atan2(sh.d.y, sh.d.x) / tau, 1 - acos(sh.d.z) / pi)
    return Vec2(select(length(sh.d) > 0, uv, Vec2()))


@function
def mirror_ball_uv(sh: Shader, direction: Vec3) -> Vec2:
    """Where a direction lies in a photograph of a mirror ball."""
    sh.d = normalize(direction)
    sh.size = 2 * sqrt(0.5 - 0.5 * sh.d.y)
    return Vec2(0.5 + 0.5 * select(sh.size > 0, sh.d.xz / sh.size, sh.d.xz))


@function
def tiled_uv(sh: Shader, image: Image[Any], uv: Vec2, tiles: Vec2) -> Vec2:
    """A place among UDIM tiles, in an image that has so many side by side. None bleeds over."""
    sh.tile, sh.edge = floor(uv), 0.5 * tiles / Vec2(image.size)
    return Vec2((sh.tile + clamp(uv - sh.tile, sh.edge, 1 - sh.edge)) / tiles)


@function
def opaque(texel: Vec4) -> Vec4:
    return Vec4(texel.xyz, 1)


@function
def premultiplied_bytes(texel: Vec4) -> Vec4:
    """Cycles rounds down to whole bytes."""
    return Vec4(floor(texel.xyz * texel.w * 255 + 1e-3) / 255, texel.w)


@function
def image_texture(
    sh: Shader,
    image: Image[Any],
    uv: Vec2,
    filter: str = "linear",
    wrap: str = "repeat",
    srgb: bool = False,
    alpha: str = "keep",
    straighten: bool = False,
) -> Vec4:
    """Linear RGBA. `filter` and `wrap` are those of `Image.sample`.

    Before filtering, `alpha` may "ignore" a texel's alpha or "multiply" its bytes by it. After
    filtering, `straighten` divides the colour by alpha, and `srgb` decodes it.
    """
    decode = {"keep": None, "ignore": opaque, "multiply": premultiplied_bytes}[alpha]
    sh.texel = image.sample(uv, filter, wrap, decode)
    color = sh.texel.xyz
    if straighten:
        color = color / select(sh.texel.w == 0, 1.0, sh.texel.w)
    return Vec4(srgb_to_linear(Color(color)) if srgb else color, sh.texel.w)


@function
def box_weights(sh: Shader, normal: Vec3, blend: Float) -> Vec3:
    """How much the sides along X, Y and Z count for."""
    sh.n = abs(normal) / (abs(normal.x) + abs(normal.y) + abs(normal.z))
    sh.limit = 0.5 + 0.5 * blend
    n, axes = list(sh.n), (Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(0, 0, 1))
    for i in range(3):
        a, b = n[i - 1], n[i - 2]
        with sh.if_((n[i] > sh.limit * (n[i] + a)) & (n[i] > sh.limit * (n[i] + b))):
            sh.return_(axes[i])
    with sh.if_(blend <= 0):
        sh.return_(axes[0])
    for i, j, k in ((0, 1, 2), (1, 2, 0), (0, 2, 1)):
        with sh.if_(n[k] < (1 - sh.limit) * (n[i] + n[j])):
            sh.share = saturate((n[i] / (n[i] + n[j]) - 0.5 + 0.5 * blend) / blend)
            sh.return_(axes[i] * sh.share + axes[j] * (1 - sh.share))
    return Vec3(((2 - sh.limit) * sh.n + sh.limit - 1) / blend)


def box_texture(image: Image[Any], p: Any, normal: Any, blend: Any = 0.0, **options: Any) -> Vec4:
    """An image on each side of a box, chosen by an object-space normal. See `image_texture`."""
    return box_sides(image, p, normal, blend, options)


@function
def box_sides(
    sh: Shader, image: Image[Any], p: Vec3, normal: Vec3, blend: Float, options: dict[str, Any]
) -> Vec4:
    sh.weights = box_weights(normal, blend)
    sh.total = var(Vec4)
    sh.u = select(Vec3(-normal.x, normal.y, normal.z) > 0, 1 - p.yxy, p.yxy)
    with sh.for_(3) as side, sh.if_(sh.weights[side] > 0):
        uv = Vec2(sh.u[side], select(side == 2, p.x, p.z))
        sh.total += image_texture(image, uv, **options) * sh.weights[side]
    return Vec4(sh.total)
