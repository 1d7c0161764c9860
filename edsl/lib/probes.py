"""Where a bump looks to measure a slope: the two points that Cycles would choose.

With a wide filter the choice shows, since a difference also shifts the bump towards its probes.
"""

from __future__ import annotations

from ..calls.functions import function
from ..calls.intrinsics import cross, dot, length, max, normalize, select
from ..calls.shader import Shader
from ..types.basic_types import Float, Int, Vec2, Vec3
from ..types.structs import Struct
from ..types.surface import Step, Surface


class Probes(Struct):
    """Two offsets at right angles, in the surface's steps, and each step in those offsets."""

    __slots__ = ()
    a: Vec2
    b: Vec2
    x: Vec2
    y: Vec2


@function
def probes_for(sh: Shader, s: Surface, width: Float) -> Probes:
    """`width` texels away, or one step if that is further."""
    x, y = s.step_x.world_position, s.step_y.world_position
    sh.size = 0.5 * (length(x) + length(y))
    sh.reach = max(width * s.texel_size, sh.size)
    sh.x, sh.y = x / sh.reach, y / sh.reach
    sh.face = cross(sh.x, sh.y)
    sh.n = normalize(select(dot(sh.face, s.world_normal) < 0, -sh.face, sh.face))
    sh.across = cross(Vec3(1), sh.n)
    sh.a = normalize(select(length(sh.across) > 1e-3, sh.across, cross(Vec3(-1, 1, 1), sh.n)))
    sh.b = cross(sh.n, sh.a)
    sh.in_x, sh.in_y = (Vec2(dot(step, sh.a), dot(step, sh.b)) for step in (sh.x, sh.y))
    sh.per_area = 1 / (sh.in_x.x * sh.in_y.y - sh.in_x.y * sh.in_y.x)
    a, b = Vec2(sh.in_y.y, -sh.in_x.y), Vec2(-sh.in_y.x, sh.in_x.x)
    return Probes(a=a * sh.per_area, b=b * sh.per_area, x=sh.in_x, y=sh.in_y)


@function
def probed(sh: Shader, s: Surface, probes: Probes, index: Int) -> Surface:
    """The surface at the first probe, at the second, or where it is.

    As in Cycles, the normal in world space has no slope.
    """
    sh.offset = select(index == 0, probes.a, select(index == 1, probes.b, Vec2()))
    changes = [
        getattr(s.step_x, name) * sh.offset.x + getattr(s.step_y, name) * sh.offset.y
        for name in Step._fields
    ]
    return s.stepped(Step._assemble(changes)).replace(world_normal=s.world_normal)
