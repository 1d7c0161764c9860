"""Flat patterns and images on any shape, without UVs: projected along each axis, and blended."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import dot, max, mix, normalize, select
from ..calls.shader import Shader
from ..tracer.body import active
from ..types.basic_types import Float, Vec2, Vec3
from ..types.images import Image
from .sides import Side, box, heading

__all__ = ["Side", "box", "heading", "triplanar", "triplanar_normal", "triplanar_weights"]

Pattern = Callable[[Vec2], Any] | Image[Any]


@function
def triplanar_weights(sh: Shader, normal: Vec3, sharpness: Float = Float(4)) -> Vec3:
    """The shares of the projections along x, y and z, which sum to 1. Sharper blends less."""
    sh.facing = (abs(normal) / max(abs(normal))) ** sharpness  # scaled so as not to underflow
    return sh.facing / dot(sh.facing, (1, 1, 1))


@function
def sides(normal: Vec3) -> Vec3:
    return select(normal < 0, -1.0, 1.0)


@function
def planes(p: Vec3, side: Vec3) -> tuple[Vec2, Vec2, Vec2]:
    """Seen from outside, none is mirrored, and those on walls are upright."""
    return Vec2(side.x * p.y, p.z), Vec2(-side.y * p.x, p.z), Vec2(side.z * p.x, p.y)


def _sampled(pattern: Pattern, position: Any, side: Vec3) -> list[Any]:
    sample = pattern.sample if isinstance(pattern, Image) else pattern
    return [sample(uv) for uv in planes(position, side)]


def triplanar(pattern: Pattern, position: Any, normal: Any, sharpness: Any = 4.0) -> Any:
    """An image, or a function of a Vec2 that gives anything `mix` takes, such as a whole PBR.

    >>> projection.triplanar(patterns.checker, s.position * 8, s.normal)
    """
    x, y, z = _sampled(pattern, position, sides(normal))
    share = triplanar_weights(normal, sharpness)
    return mix(mix(x, y, share.y / (share.x + share.y)), z, share.z)


def triplanar_normal(pattern: Pattern, position: Any, normal: Any, sharpness: Any = 4.0) -> Vec3:
    """The unit `normal`, tilted by a pattern of tangent-space normals, in the space it came in.

    An image holds them as a normal map does, from 0 to 1. A function gives them from -1 to 1.
    """
    side = sides(normal)
    found = _sampled(pattern, position, side)
    if isinstance(pattern, Image):
        found = [texel.xyz * 2 - 1 for texel in found]
    x, y, z = (active().settle(Vec3(each).xy / max(Vec3(each).z, 1e-4), "slope") for each in found)
    return tilted(normal, side, triplanar_weights(normal, sharpness), x, y, z)


@function
def tilted(sh: Shader, normal: Vec3, side: Vec3, share: Vec3, x: Vec2, y: Vec2, z: Vec2) -> Vec3:
    """Slopes add up, where normals would flatten each other."""
    sh.tilt = (
        Vec3(0, side.x * x.x, x.y) * share.x
        + Vec3(-side.y * y.x, 0, y.y) * share.y
        + Vec3(side.z * z.x, z.y, 0) * share.z
    )
    return normalize(normal + sh.tilt - normal * dot(normal, sh.tilt))
