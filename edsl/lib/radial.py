"""Blender's Radial Tiling: coordinates within the segments of a polygon with rounded corners.

Each segment holds one side, at distance 1 from the centre, and half of a corner at either end. A
fractional count of sides leaves a narrow last segment, whose two corners have a smaller arc.
"""

from __future__ import annotations

from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import (
    atan,
    atan2,
    cos,
    dot,
    floor,
    fract,
    length,
    max,
    mix,
    pi,
    saturate,
    select,
    sign,
    sin,
    sqrt,
    tan,
    tau,
)
from ..calls.shader import Shader, var
from ..types.basic_types import Bool, Float, Vec2, Vec3
from ..types.structs import Struct


class RadialTiling(Struct):
    """The segment that a point lies in."""

    __slots__ = ()
    coordinates: Vec3  # x along the side, y outwards
    segment: Float  # counted anticlockwise from the X axis
    width: Float  # from the middle of the side to a corner
    rotation: Float  # the direction of the middle of the side


class Rim(Struct):
    """Half of a segment's outline: a straight stretch from the middle, and then an arc."""

    __slots__ = ()
    straight: Float  # a length
    arc: Float  # an angle, seen from the polygon's centre
    roundness: Float


def _direction(angle: Any) -> Vec2:
    return Vec2(cos(angle), sin(angle))


@function
def plain_rim(sh: Shader, half: Float, roundness: Float) -> Rim:
    """For a segment that spans twice the angle `half`."""
    sh.straight = select(half < pi / 2, (1 - roundness) * tan(half), 0.0)
    return Rim(sh.straight, select(roundness > 0, half - atan(sh.straight), 0.0), roundness)


@function
def corner_circle(sh: Shader, wide: Float, narrow: Float, rim: Rim) -> tuple[Vec2, Float]:
    """Centre and radius of a corner on the X axis. `rim` is of the narrow segment, below it."""
    sh.radius = rim.roundness * select(narrow < wide, tan(narrow) / tan((wide + narrow) / 2), 1.0)
    sh.outwards = _direction(-narrow)
    sh.sideways = Vec2(-sh.outwards.y, sh.outwards.x)
    return sh.outwards * (1 - sh.radius) + sh.sideways * rim.straight, sh.radius


@function
def rim_length(rim: Rim, depth: Float) -> Float:
    """How far the coordinate along the side runs, at some distance from the centre."""
    easing = (1 - rim.roundness) * rim.arc
    return Float(depth * rim.straight + easing * (depth + 1) / 2 + rim.roundness * rim.arc)


@function
def along_arc(sh: Shader, rim: Rim, depth: Float, turned: Float) -> Float:
    """The coordinate along the side, an angle into the arc. It eases from a length to an angle."""
    sh.easing = (1 - rim.roundness) * rim.arc
    sh.eased = select(turned < sh.easing, turned - turned * turned / sh.easing / 2, sh.easing / 2)
    return Float(depth * rim.straight + turned + (depth - 1) * sh.eased)


@function
def in_segment(
    sh: Shader,
    distance: Float,
    offset: Float,
    wide: Float,
    narrow: Float,
    is_last: Bool,
    roundness: Float,
    normalize: bool,
) -> Vec2:
    """How far along and out a point is, at an angle `offset` from the middle of its segment.

    `wide` and `narrow` are half the angles of the segments that meet at the nearest corner.
    """
    sh.inner = plain_rim(narrow, roundness)
    sh.center, sh.radius = corner_circle(wide, narrow, sh.inner)
    sh.shrink = select(narrow < wide, cos(wide) / cos(narrow), 1.0)
    sh.rim = var(sh.inner)
    with sh.if_((narrow < wide) & ~is_last & (roundness > 0)):
        sh.touch = sh.center + _direction(wide) * sh.radius
        sh.arc = atan(sh.touch.y / sh.touch.x)
        sh.rim = Rim(tan(wide - sh.arc), sh.arc, 1 - tan(wide - sh.arc) / tan(wide))
    with sh.elif_(~is_last):
        sh.rim = plain_rim(wide, roundness)
    sh.to_corner = select(is_last, narrow, wide) - offset
    sh.depth, sh.along = var(distance * cos(offset)), var(distance * sin(offset))
    sh.full = var(rim_length(sh.rim, sh.depth))
    with sh.if_((sh.to_corner < sh.rim.arc) & (roundness > 0)):
        sh.ray = _direction(select(is_last, -sh.to_corner, sh.to_corner))
        sh.miss = sh.ray.x * sh.center.y - sh.ray.y * sh.center.x
        sh.reach = dot(sh.ray, sh.center) + sqrt(sh.radius**2 - sh.miss**2)
        sh.depth = distance / sh.reach * select(is_last, 1.0, sh.shrink)
        sh.turned = sh.rim.arc - sh.to_corner
        sh.start_depth = distance / length(Vec2(1, sh.rim.straight))
        sh.along = along_arc(sh.rim, sh.start_depth, sh.turned)
        sh.full = rim_length(sh.rim, mix(sh.depth, sh.start_depth, sh.turned / sh.rim.arc))
    sh.scale = select(is_last, sh.shrink, 1.0)
    if normalize:
        return Vec2(select(sh.full == 0, sh.along, sh.along / sh.full), sh.depth * sh.scale)
    return Vec2(Vec2(sh.along, sh.depth) * sh.scale)


@function
def radial_tiling(
    sh: Shader,
    p: Vec2 | Vec3,
    sides: Float = Float(5),
    roundness: Float = Float(0),
    normalize: bool = False,
) -> RadialTiling:
    """Blender's Radial Tiling: read `.coordinates`, `.segment`, `.width` or `.rotation`.

    Coordinates are 0 at the middle of each side. With `normalize`, x runs from 0 to 1 across the
    segment, and y is 0 at the centre.
    """
    sh.count = max(sides, 2)
    # Two sides meet nowhere, so nothing short of a circle can round them.
    sh.rounding = select(sh.count > 2, saturate(roundness), floor(saturate(roundness)))
    sh.wide = pi / sh.count
    sh.narrow = fract(sh.count) * sh.wide
    sh.angle = atan2(p.y, p.x) + select(p.y < 0, tau, 0.0)
    sh.segment = floor(sh.count * (sh.angle / tau))
    sh.is_last = (sh.narrow > 0) & (sh.segment >= floor(sh.count))
    sh.half = select(sh.is_last, sh.narrow, sh.wide)
    sh.middle = sh.segment * 2 * sh.wide + sh.half
    sh.offset = sh.angle - sh.middle
    sh.is_near_last = (sh.angle < sh.wide) | (sh.angle >= tau - 2 * sh.narrow - sh.wide)
    sh.other = select((sh.narrow > 0) & sh.is_near_last, sh.narrow, sh.wide)
    sh.distance = length(p.xy)
    sh.place = in_segment(
        sh.distance, abs(sh.offset), sh.wide, sh.other, sh.is_last, sh.rounding, normalize
    )
    sh.x = sh.place.x * sign(sh.offset) * sign(sh.distance)
    coordinates = (sh.x / 2 + 0.5, sh.place.y, 0) if normalize else (sh.x, sh.place.y - 1, 0)
    sh.rim = plain_rim(sh.half, sh.rounding)
    sh.shrink = select(sh.is_last, cos(sh.wide) / cos(sh.narrow), 1.0)
    sh.width = sh.rim.straight + sh.rim.arc * mix((1 + sh.shrink) / 2, sh.shrink, sh.rounding)
    return RadialTiling(Vec3(*coordinates), sh.segment, sh.width, sh.middle)
