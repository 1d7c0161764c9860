"""Occlusion and thickness: a thread casts some of the rays of one phase of one point."""

from __future__ import annotations

import math

from ...edsl.calls.intrinsics import (
    cos,
    cross,
    dot,
    fract,
    length,
    max,
    min,
    normalize,
    select,
    sin,
    sqrt,
)
from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.shader import Shader, var
from ...edsl.calls.threads import thread_position
from ...edsl.lib.bvh import Bvh
from ...edsl.masks import THICKNESS_CONE
from ...edsl.types.basic_types import Bool, Float, Int, UInt, Vec3
from ...edsl.types.buffers import Atomic, Buffer
from .mask_neighbours import FIXED_ONE, PERIOD
from .sample_points import Point

PHASE_BITS = 4
_GOLDEN = (3 - 5**0.5) / 2
_LIFT = 2.0**-19  # of the coordinates: enough to leave a ray's own triangle behind


@KernelSource
def cast_rays(
    sh: Shader,
    jobs: Buffer[Int],
    points: Buffer[Point],
    tree: Bvh,
    distance: Float,
    inside: Bool,
    first_ray: Int,
    last_ray: Int,
    rays: Int,
    sums: Atomic[UInt],
    thickness: bool,
) -> None:
    """A job is an index of `sums`, which has two for each point, and then a phase."""
    sh.job = jobs[thread_position().x]
    sh.point = points[(sh.job >> PHASE_BITS) % points.count]
    _aim(sh, inside)
    sh.total = var(0.0)
    with sh.for_(first_ray, last_ray) as ray:
        sh.number = Float(ray * PERIOD**2 + (sh.job & (2**PHASE_BITS - 1)))
        spread = math.sin(THICKNESS_CONE) ** 2 if thickness else 1.0
        sh.outward = (sh.number + 0.5) / Float(rays * PERIOD**2) * spread
        sh.turn, sh.rise = fract(sh.number * _GOLDEN) * math.tau, sqrt(1 - sh.outward)
        sh.ray = (sh.u * cos(sh.turn) + sh.v * sin(sh.turn)) * sqrt(sh.outward) + sh.up * sh.rise
        # A smooth normal leans, and would send rays into its own flat triangle.
        sh.ray = sh.ray - sh.face * (2 * min(dot(sh.ray, sh.face), 0.0))
        if thickness:
            sh.total += tree.cast(sh.origin, sh.ray / sh.rise, distance).distance / distance
        else:
            sh.total += Float(~tree.blocks(sh.origin, sh.ray, distance))
    sums.add(sh.job >> PHASE_BITS, UInt(sh.total / Float(rays) * FIXED_ONE + 0.5))


def _aim(sh: Shader, inside: Bool) -> None:
    point = sh.point
    sh.up = select(inside, -point.normal, point.normal)
    sh.face = normalize(cross(normalize(point.edge_b), normalize(point.edge_c)))
    sh.face = select(dot(sh.face, sh.up) < 0, -sh.face, sh.face)
    # A point on a triangle's edge may lie in the wall that stands there, so it moves in a little.
    sh.inward = 1 / 3 - point.weights
    sh.inward = point.edge_b * sh.inward.x + point.edge_c * sh.inward.y
    sh.is_on_edge = min(min(point.weights), 1 - point.weights.x - point.weights.y) < 1e-5
    sh.inward = (
        sh.inward * min(0.02 * point.spacing / length(sh.inward), 0.5) * Float(sh.is_on_edge)
    )
    sh.lift = max(abs(point.position) + abs(point.edge_b) + abs(point.edge_c)) * _LIFT
    sh.origin = point.position + sh.inward + sh.face * sh.lift
    # An axis that no modeller favours, since the frame turns sharply around it.
    sh.u = normalize(cross(sh.up, Vec3(0.3187, 0.1373, -0.9379)))
    sh.v = cross(sh.up, sh.u)
