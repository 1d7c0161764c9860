"""Signed distance fields: below zero inside a shape, and above it outside.

Shapes lie at the origin, and round ones stand along Z. To move one, subtract from `p`.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import (
    atan2,
    cos,
    dot,
    floor,
    length,
    max,
    min,
    normalize,
    pi,
    saturate,
    select,
    sign,
    sin,
    smoothstep,
)
from ..calls.shader import Shader, var
from ..errors import TypeMismatch
from ..tiling import fitting
from ..types.arrays import Array
from ..types.basic_types import Float, Int, Vec2, Vec3

__all__ = [
    "box",
    "capsule",
    "circle",
    "cone",
    "cylinder",
    "fill",
    "intersection",
    "ngon",
    "plane",
    "polygon",
    "repeat",
    "rotate",
    "shell",
    "sphere",
    "subtraction",
    "torus",
    "union",
]


@function
def circle(p: Vec2, radius: Float) -> Float:
    """A disc."""
    return length(p) - radius


@function
def sphere(p: Vec3, radius: Float) -> Float:
    """A ball."""
    return length(p) - radius


@function
def box(
    sh: Shader, p: Vec2 | Vec3, half_size: Float | Vec2 | Vec3, rounding: Float = Float(0)
) -> Float:
    """A rectangle or a box. `rounding` is the radius of its corners, and keeps its size."""
    sh.beyond = abs(p) - half_size + rounding
    return length(max(sh.beyond, 0)) + min(max(sh.beyond), 0) - rounding


@function
def capsule(
    sh: Shader, p: Vec2 | Vec3, start: Vec2 | Vec3, end: Vec2 | Vec3, radius: Float = Float(0)
) -> Float:
    """All within `radius` of a line segment, in two or three dimensions."""
    sh.offset, sh.along = p - start, end - start
    sh.share = saturate(dot(sh.offset, sh.along) / dot(sh.along, sh.along))
    return length(sh.offset - sh.along * sh.share) - radius


@function
def plane(p: Vec2 | Vec3, normal: Vec2 | Vec3, offset: Float = Float(0)) -> Float:
    """All that lies less than `offset` along the normal, which may have any length."""
    return dot(p, normalize(normal)) - offset


@function
def ngon(sh: Shader, p: Vec2, sides: Int, radius: Float) -> Float:
    """A regular polygon of three or more sides, with a corner at (radius, 0)."""
    sh.half = pi / Float(sides)
    sh.angle = atan2(p.y, p.x) % (2 * sh.half) - sh.half
    sh.folded = length(p) * Vec2(cos(sh.angle), abs(sin(sh.angle)))
    sh.beyond = sh.folded - radius * Vec2(cos(sh.half), sin(sh.half))
    return length(Vec2(sh.beyond.x, max(sh.beyond.y, 0))) * sign(sh.beyond.x)


@function
def outline(sh: Shader, p: Vec2, corners: Array) -> Float:
    sh.nearest, sh.inside, sh.start = var(3e38), var(False), var(corners[-1])
    with sh.for_(len(corners)) as i:
        sh.end = corners[i]
        sh.nearest = min(sh.nearest, capsule(p, sh.start, sh.end))
        sh.offset, sh.along = p - sh.start, sh.end - sh.start
        sh.is_left = sh.along.x * sh.offset.y > sh.along.y * sh.offset.x
        sh.inside ^= ((sh.start.y > p.y) != (sh.end.y > p.y)) & (sh.is_left == (sh.along.y > 0))
        sh.start = sh.end
    return select(sh.inside, -sh.nearest, sh.nearest)


def polygon(p: Any, corners: Sequence[Any]) -> Float:
    """The polygon through these Vec2, in either order. It need not be convex."""
    if len(corners) < 3:
        raise TypeMismatch(f"polygon() takes three or more corners, not {len(corners)}")
    return outline(p, Array([Vec2(corner) for corner in corners]))


@function
def torus(p: Vec3, radius: Float, tube_radius: Float) -> Float:
    """A ring round Z."""
    return length(Vec2(length(p.xy) - radius, p.z)) - tube_radius


@function
def cylinder(p: Vec3, radius: Float, half_height: Float, rounding: Float = Float(0)) -> Float:
    """A cylinder with flat ends. `rounding` is the radius of its rims."""
    return box(Vec2(length(p.xy), p.z), Vec2(radius, half_height), rounding)


@function
def cone(sh: Shader, p: Vec3, radius: Float, height: Float) -> Float:
    """A cone with its base at z = 0 and its tip at z = height."""
    sh.q = Vec2(length(p.xy), p.z)
    sh.rim = Vec2(radius, 0)
    sh.nearest = min(capsule(sh.q, Vec2(), sh.rim), capsule(sh.q, sh.rim, Vec2(0, height)))
    sh.inside = (p.z > 0) & (sh.q.x * height + p.z * radius < radius * height)
    return select(sh.inside, -sh.nearest, sh.nearest)


@function
def smooth_min(sh: Shader, a: Float, b: Float, width: Float) -> Float:
    sh.overlap = max(width - abs(a - b), 0)
    return min(a, b) - sh.overlap * sh.overlap / (4 * width)


def union(first: Any, *others: Any, smooth: Any = 0) -> Float:
    """What is in any shape. Distances that differ by less than `smooth` melt together."""
    is_sharp = isinstance(smooth, int | float) and smooth == 0
    join = min if is_sharp else functools.partial(smooth_min, width=smooth)
    return Float(functools.reduce(join, others, first))


def intersection(first: Any, *others: Any, smooth: Any = 0) -> Float:
    """What is in every shape."""
    return -union(-first, *(-other for other in others), smooth=smooth)


def subtraction(first: Any, *others: Any, smooth: Any = 0) -> Float:
    """The first shape, with the others cut out of it."""
    return -union(-first, *others, smooth=smooth)


@function
def shell(distance: Float, thickness: Float) -> Float:
    """A wall along a shape's border."""
    return abs(distance) - thickness / 2


@function
def fill(distance: Float, softness: Float = Float(0)) -> Float:
    """1 inside and 0 outside, fading over a width of `softness` across the border."""
    return 1 - smoothstep(-softness / 2, softness / 2, distance)


@function
def repeat(p: Float | Vec2 | Vec3, spacing: Float | Vec2 | Vec3) -> Any:
    """`p` from the nearest point of a grid, to copy a shape. A spacing of 0 skips an axis."""
    p = fitting.repeated(p, spacing)
    return p - spacing * floor(p / spacing + 0.5)


@function
def rotate(sh: Shader, p: Vec2, angle: Float) -> Vec2:
    """`p` turned anticlockwise, in radians. A shape of it turns the other way."""
    sh.c, sh.s = cos(angle), sin(angle)
    return Vec2(p.x * sh.c - p.y * sh.s, p.x * sh.s + p.y * sh.c)
