"""Flat patterns on any shape by one projection at each point, as for bricks, tiles and cloth."""

from __future__ import annotations

from ..calls.functions import function
from ..calls.intrinsics import any, cross, dot, length, max, min, normalize, select, sqrt
from ..calls.shader import Shader
from ..types.basic_types import Float, Int, Vec2, Vec3
from ..types.structs import Struct
from ..types.surface import Surface

# A flat face at 45 degrees would otherwise flicker between two sides.
_PREFERENCE = (1.0, 1.007, 1.013)


class Side(Struct):
    """The side of a box that a point faces. Walls are upright, and none is mirrored."""

    __slots__ = ()
    id: Int  # 0 to 5: hash it to make the sides differ
    uv: Vec2  # in scene units
    seam: Float  # how far it is over a curved surface to another side: put a joint there
    u_axis: Vec3  # in object space
    v_axis: Vec3


@function
def box(sh: Shader, s: Surface) -> Side:
    """The position as seen along the nearest axis. Unlike `triplanar`, it blends nothing."""
    sh.sign = select(s.normal < 0, -1.0, 1.0)
    sh.facing = abs(s.normal) * _PREFERENCE
    sh.axis = select(sh.facing.z >= max(sh.facing.xy), 2, Int(sh.facing.y >= sh.facing.x))
    sh.first = Vec3(*(Float(sh.axis == axis) for axis in range(3)))
    sh.others = sh.facing - 2 * sh.first
    sh.second = Vec3(sh.others >= max(sh.others))
    # The lead of the first axis over the second, divided by how fast it shrinks.
    sh.lead = (sh.first - sh.second) * sh.sign * _PREFERENCE
    rates = (dot(sh.lead, step.normal) / length(step.position) for step in (s.step_x, s.step_y))
    sh.rates = Vec2(*rates)
    # The steps are far from square where a camera looks along the surface, or UVs are sheared.
    sh.slant = dot(normalize(s.step_x.position), normalize(s.step_y.position))
    sh.across = (sh.rates.y - sh.rates.x * sh.slant) / sqrt(1 - sh.slant * sh.slant)
    sh.seam = (max(sh.facing) - max(sh.others)) / max(length(Vec2(sh.rates.x, sh.across)), 1e-6)
    sh.v_axis = select(sh.axis == 2, Vec3(0, 1, 0), Vec3(0, 0, 1))
    sh.u_axis = cross(sh.v_axis, sh.first * sh.sign)
    return Side(
        id=2 * sh.axis + Int(min(sh.first * sh.sign) < 0),
        uv=Vec2(dot(s.position, sh.u_axis), dot(s.position, sh.v_axis)),
        seam=sh.seam,
        u_axis=sh.u_axis,
        v_axis=sh.v_axis,
    )


@function
def heading(sh: Shader, s: Surface, direction: Vec3) -> Vec2:
    """A direction in object space, laid along the surface, as a `PBR.anisotropy_direction`."""
    sh.x, sh.y = s.step_x.position, s.step_y.position
    sh.up = normalize(cross(sh.x, sh.y))
    sh.steps = Vec2(dot(cross(direction, sh.y), sh.up), dot(cross(sh.x, direction), sh.up))
    sh.world = sh.steps.x * s.step_x.world_position + sh.steps.y * s.step_y.world_position
    # The frame's rows turn as normals do, so products with them give a direction's parts.
    sh.parts = normalize((s.tangent_frame @ normalize(sh.world)).xy)
    return select(any(sh.parts != 0), sh.parts, Vec2(1, 0))
