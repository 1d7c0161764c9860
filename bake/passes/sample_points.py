"""Places on triangles, one for each thread: where masks are computed, and rays start and end."""

from __future__ import annotations

from ...edsl.calls.intrinsics import length, max, normalize
from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.shader import Shader
from ...edsl.calls.threads import thread_position
from ...edsl.tracer.inputs import bind, uniform
from ...edsl.types.basic_types import Float, Int, Vec2, Vec3
from ...edsl.types.buffers import Buffer, Output
from ...edsl.types.structs import Struct
from .interpolate import Placement, Triangle, blend, change, weights_near, weights_of
from .shade import find_triangle, slack_of


class SamplePoint(Struct):
    """A place on a triangle."""

    __slots__ = ()
    number: Int  # of the triangle, counted from 1; 0 if there is none
    weights: Vec2
    spacing: Float  # the length of a texel in the world
    offset: Float  # how far above the low-poly surface it lies


class Point(Struct):
    """A SamplePoint in the world."""

    __slots__ = ()
    spacing: Float  # 0 if there is none
    position: Vec3
    normal: Vec3
    weights: Vec2
    edge_b: Vec3  # from the triangle's first corner to its second
    edge_c: Vec3


@KernelSource
def texel_sample_points(sh: Shader, within: Vec2, sample_points: Output[SamplePoint]) -> None:
    """For the texels of the listed blocks, at an offset from their centres."""
    find_triangle(sh)
    linear = uniform("bake:placement", Placement).linear
    slack = slack_of(sh) * Float(length(within) > 0)
    sh.weights = weights_near(sh.triangle, Vec2(sh.texel) + 0.5 + within, slack)
    steps = (change(sh.triangle, "position", weights_of(sh.triangle, a)) for a in ((1, 0), (0, 1)))
    sh.spacing = max(*(length(linear @ step) for step in steps), 1e-20)
    number = uniform("bake:first triangle", Int) + sh.index + 1
    sample_points[thread_position().x] = SamplePoint(number, sh.weights, sh.spacing, 0.0)


def find_sample_point(sh: Shader) -> None:
    """Name this thread's sample point, index and triangle, or return if it is not in this chunk."""
    triangles = bind("bake:triangles", Buffer[Triangle])
    sh.sample_point = bind("bake:sample points", Buffer[SamplePoint])[thread_position().x]
    sh.index = sh.sample_point.number - 1 - uniform("bake:first triangle", Int)
    with sh.if_((sh.index < 0) | (sh.index >= triangles.count)):
        sh.return_()
    sh.triangle = triangles[sh.index]


@KernelSource
def locate(sh: Shader, points: Output[Point]) -> None:
    find_sample_point(sh)
    placement, t, weights = (
        uniform("bake:placement", Placement),
        sh.triangle,
        sh.sample_point.weights,
    )
    points[thread_position().x] = Point(
        sh.sample_point.spacing,
        placement.linear @ blend(t, "position", weights) + placement.translation,
        normalize(placement.normals @ blend(t, "normal", weights)),
        weights,
        placement.linear @ (t.b.position - t.a.position),
        placement.linear @ (t.c.position - t.a.position),
    )
