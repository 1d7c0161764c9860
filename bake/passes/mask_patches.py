"""Curvature and bevels: means over the surface within a radius, integrated in closed form.

The weight at a distance r is (1 - (r / radius)²)², so the results are smooth and have no noise.
"""

from __future__ import annotations

from typing import Any

from ...edsl.calls.functions import function
from ...edsl.calls.intrinsics import (
    atan,
    clamp,
    cross,
    dot,
    max,
    normalize,
    select,
    smoothstep,
    sqrt,
)
from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.shader import Shader, var
from ...edsl.calls.threads import thread_position
from ...edsl.lib.bvh import Bvh, nearest_on_triangle, visit_near
from ...edsl.types.basic_types import Float, Vec2, Vec3, Vec4
from ...edsl.types.buffers import Buffer, Output
from ...edsl.types.structs import Struct
from .sample_points import Point


class Patch(Struct):
    """A triangle of a tree, or a cluster of small ones that the tree holds as a point."""

    __slots__ = ()
    normal_a: Vec3
    normal_b: Vec3
    normal_c: Vec3
    curvatures: Vec3  # at its corners
    bends: Vec3  # its share of the curvature of each hard edge, for each unit of length
    cluster_area: Float  # 0 for a triangle


@function
def along_edge(sh: Shader, start: Vec3, end: Vec3, normal: Vec3, disc: Float) -> Vec2:
    """The weight of the triangle from the centre's foot to an edge, and that of the edge itself.

    The ball has radius 1, and cuts the plane in a circle whose squared radius is `disc`.
    """
    sh.along = normalize(end - start)
    sh.side = dot(cross(start, sh.along), normal)
    sh.chord = max(disc - sh.side**2, 0.0)
    sh.ends = Vec2(dot(start, sh.along), dot(end, sh.along))
    sh.cut = clamp(sh.ends, -sqrt(sh.chord), sqrt(sh.chord))
    sh.t1, sh.t3, sh.t5 = ((sh.cut.y**n - sh.cut.x**n) / n for n in (1, 3, 5))
    sh.line = sh.chord * (sh.chord * sh.t1 - 2 * sh.t3) + sh.t5
    sh.within = sh.side * (disc * (disc * sh.t1 + sh.chord * sh.t1 - sh.t3) + sh.line)
    sh.angles = atan(sh.side * (sh.ends - sh.cut) / (sh.side**2 + sh.ends * sh.cut))
    return Vec2((sh.within + disc**3 * (sh.angles.y - sh.angles.x)) / 6, sh.line)


@KernelSource
def integrate(
    sh: Shader,
    points: Buffer[Point],
    tree: Bvh,
    patches: Buffer[Patch],
    radius: Float,
    values: Output[Float],
    bevel: bool,
) -> None:
    """A layer of mean curvature, or three of the mean normal."""
    sh.point = points[thread_position().x]
    sh.total = var(Vec4 if bevel else Vec2)

    def visit(triangle: Any, *corners: Any) -> None:
        sh.p, sh.q, sh.r = ((corner - sh.point.position) / radius for corner in corners)
        sh.near = nearest_on_triangle(sh.p, sh.q, sh.r)
        sh.patch = patch = patches[triangle]
        sh.shares = Vec3(1 - sh.near.y - sh.near.z, sh.near.yz)
        normals = patch.normal_a, patch.normal_b, patch.normal_c
        sh.normal = normalize(sum(n * share for n, share in zip(normals, sh.shares, strict=True)))
        sh.face = normalize(cross(normalize(sh.q - sh.p), normalize(sh.r - sh.p)))
        sh.disc = max(1 - dot(sh.p, sh.face) ** 2, 0.0)
        sh.pq, sh.qr, sh.rp = (
            along_edge(start, end, sh.face, sh.disc)
            for start, end in ((sh.p, sh.q), (sh.q, sh.r), (sh.r, sh.p))
        )
        cluster = patch.cluster_area / radius**2 * (1 - sh.near.x) ** 2
        sh.area = select(patch.cluster_area > 0, cluster, max(sh.pq.x + sh.qr.x + sh.rp.x, 0.0))
        if bevel:
            found = Vec4(sh.normal, 1) * sh.area
        else:
            edges = dot(patch.bends, Vec3(sh.pq.y, sh.qr.y, sh.rp.y)) / radius
            # The far side of a thin shell curves the other way, and would cancel this one.
            facing = smoothstep(-0.8, -0.3, dot(sh.normal, sh.point.normal))
            found = Vec2(dot(patch.curvatures, sh.shares) * sh.area + edges, sh.area) * facing
        sh.total += select(sh.near.x < 1, found, 0.0)

    visit_near(sh, tree, sh.point.position, select(sh.point.spacing > 0, radius, 0.0), visit)
    means = normalize(sh.total.xyz) if bevel else [sh.total.x / sh.total.y]
    for layer, mean in enumerate(means):
        values[layer * points.count + thread_position().x] = mean
