"""From a point in the maps to the Surface there."""

from __future__ import annotations

from typing import Any

from ...edsl.calls.functions import function
from ...edsl.calls.intrinsics import (
    clamp,
    cross,
    dot,
    length,
    max,
    min,
    normalize,
    saturate,
    select,
)
from ...edsl.calls.shader import Shader, var
from ...edsl.derivatives.surfaces import FOOTPRINT
from ...edsl.tracer.inputs import uniform
from ...edsl.types.basic_types import Float, Int, Vec2, Vec3, Vec4
from ...edsl.types.matrices import Mat3
from ...edsl.types.structs import Struct
from ...edsl.types.surface import Step, Surface

# A step is lengthened to this share of the coordinates, so that rounding does not swamp a slope.
_SHORTEST_STEP = 2.0**-14


class Corner(Struct):
    """A triangle's vertex."""

    __slots__ = ()
    texel: Vec2
    position: Vec3
    normal: Vec3
    tangent: Vec4
    uv: Vec2
    generated: Vec3
    spare: Vec3  # makes whole rows of four words, each of which is read at once or not at all


class Triangle(Struct):
    """Its vertices, with no index between, which saves each texel a dependent read."""

    __slots__ = ()
    a: Corner
    b: Corner
    c: Corner


class Placement(Struct):
    """An object's way into the world."""

    __slots__ = ()
    linear: Mat3
    translation: Vec3
    normals: Mat3
    stretch: Vec3  # see Part.stretch


def change(t: Triangle, field: str, weights: Any) -> Any:
    a, b, c = (getattr(corner, field) for corner in (t.a, t.b, t.c))
    return (b - a) * weights.x + (c - a) * weights.y


def blend(t: Triangle, field: str, weights: Any) -> Any:
    return getattr(t.a, field) + change(t, field, weights)


@function
def weights_of(sh: Shader, t: Triangle, offset: Vec2) -> Vec2:
    """Of the second and third corners, for an offset in texels from the first."""
    sh.ab, sh.ac = t.b.texel - t.a.texel, t.c.texel - t.a.texel
    sh.per_area = 1 / (sh.ab.x * sh.ac.y - sh.ab.y * sh.ac.x)
    across = offset.x * sh.ac.y - offset.y * sh.ac.x, offset.y * sh.ab.x - offset.x * sh.ab.y
    return Vec2(across) * sh.per_area


@function
def weights_near(sh: Shader, t: Triangle, point: Vec2, slack: Float) -> Vec2:
    """A point's weights. If one is below `-slack`, those of the triangle's nearest point."""
    sh.weights = var(weights_of(t, point - t.a.texel))
    sh.best = var(
        select(min(min(sh.weights), 1 - sh.weights.x - sh.weights.y) < -slack, 1e30, -1.0)
    )
    corners = (t.a.texel, Vec2(0, 0)), (t.b.texel, Vec2(1, 0)), (t.c.texel, Vec2(0, 1))
    for (start, from_weights), (end, to_weights) in zip(
        corners, corners[1:] + corners[:1], strict=True
    ):
        sh.edge = end - start
        sh.along = saturate(dot(point - start, sh.edge) / dot(sh.edge, sh.edge))
        sh.gap = point - start - sh.edge * sh.along
        with sh.if_(dot(sh.gap, sh.gap) < sh.best):
            sh.best = dot(sh.gap, sh.gap)
            sh.weights = from_weights + (to_weights - from_weights) * sh.along
    return sh.weights


@function
def step_along(
    sh: Shader, t: Triangle, s: Surface, placement: Placement, axis: Vec2, texels: Float
) -> Step:
    sh.per_texel = weights_of(t, axis)
    sh.local = change(t, "position", sh.per_texel)
    sh.world = placement.linear @ sh.local
    coarseness = max(
        length(s.position) / length(sh.local), length(s.world_position) / length(sh.world)
    )
    sh.texels = clamp(coarseness * _SHORTEST_STEP, texels, 1)
    sh.weights = sh.per_texel * sh.texels
    sh.normal = normalize(blend(t, "normal", s.weights + sh.weights))
    return Step(
        uv=change(t, "uv", sh.weights),
        position=sh.local * sh.texels,
        normal=sh.normal - s.normal,
        world_position=sh.world * sh.texels,
        world_normal=normalize(placement.normals @ sh.normal) - s.world_normal,
        generated=change(t, "generated", sh.weights),
        weights=sh.weights,
    )


@function
def surface_at(
    sh: Shader, t: Triangle, index: Int, weights: Vec2, placement: Placement, step: Float
) -> Surface:
    """`step` is how far apart, in texels, slopes are measured."""
    sh.position = blend(t, "position", weights)
    sh.normal = normalize(blend(t, "normal", weights))
    sh.tangent = normalize(blend(t, "tangent", weights).xyz)
    sh.bitangent = cross(sh.normal, sh.tangent) * t.a.tangent.w
    # Renderers decode a normal map in object space, and then turn the result as a normal.
    sh.frame = Mat3(*(placement.normals @ axis for axis in (sh.tangent, sh.bitangent, sh.normal)))
    sh.s = Surface(
        uv=blend(t, "uv", weights),
        position=sh.position,
        normal=sh.normal,
        world_position=placement.linear @ sh.position + placement.translation,
        world_normal=normalize(sh.frame[2]),
        generated=blend(t, "generated", weights),
        tangent_frame=sh.frame,
        triangle=index,
        weights=weights,
    )
    step_x, step_y = (step_along(t, sh.s, placement, axis, step) for axis in ((1, 0), (0, 1)))
    sides = (placement.linear @ change(t, "position", weights_of(t, a)) for a in ((1, 0), (0, 1)))
    sh.texel_size = sum(map(length, sides)) / 2 * uniform(FOOTPRINT, Float, 1.0)
    # The material sees the object's own coordinates, and not those of the stretched mesh.
    sh.own_normal = sh.normal * placement.stretch
    step_x, step_y = (
        each.replace(
            position=each.position / placement.stretch,
            normal=each.normal * placement.stretch / length(sh.own_normal),
        )
        for each in (step_x, step_y)
    )
    return sh.s.replace(
        position=sh.position / placement.stretch,
        normal=normalize(sh.own_normal),
        step_x=step_x,
        step_y=step_y,
        texel_size=sh.texel_size,
    )


def even_step(t: Triangle, s: Surface) -> Any:
    """In texels, a step that `surface_at` has no need to lengthen along either axis."""
    pairs = (s.step_x, (1, 0)), (s.step_y, (0, 1))
    return max(length(step.weights) / length(weights_of(t, axis)) for step, axis in pairs)
