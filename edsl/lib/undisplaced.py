"""The surface as it was before a displacement moved its mesh."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import dot, normalize
from ..calls.shader import Shader
from ..types.basic_types import Vec3
from ..types.matrices import Mat4
from ..types.surface import Surface, bumped
from .geometry import normal_to_world

# Attributes, in object space. A mesh without them has not been moved.
REST_POSITION, REST_NORMAL = "shadeloom:rest_position", "shadeloom:rest_normal"


@function
def undisplaced(sh: Shader, s: Surface, to_world: Mat4, to_object: Mat4) -> Surface:
    here, *there = (
        point.attribute(REST_POSITION, Vec3, point.position)
        for point in (s, s.stepped(s.step_x), s.stepped(s.step_y))
    )
    sh.position, sh.normal = here, normalize(s.attribute(REST_NORMAL, Vec3, s.normal))
    step_x, step_y = (
        step.replace(
            position=end - sh.position,
            world_position=to_world.transform_direction(end - sh.position),
        )
        for step, end in zip((s.step_x, s.step_y), there, strict=True)
    )
    sh.world_normal = normal_to_world(to_object, sh.normal)
    return s.replace(
        position=sh.position,
        normal=sh.normal,
        world_position=to_world.transform_point(sh.position),
        world_normal=sh.world_normal,
        step_x=step_x,
        step_y=step_y,
    )


def bumped_in_object(s: Surface, rise: Sequence[Any], to_object: Any) -> Vec3:
    """As `displaced_normal`, under Cycles' Displacement and Bump.

    That sets heights in the world against lengths in the object, so scale makes slopes steeper.
    """
    heights = (dot(each, s.world_normal) for each in rise)
    return normal_to_world(
        to_object, bumped(s.normal, s.step_x.position, s.step_y.position, *heights)
    )
