"""Rays and nearest points against triangles, through a bounding volume hierarchy.

The tree is one buffer of UVec4 rows, so it takes one binding. Node `k` is rows `2k` (its low corner
and its link) and `2k + 1` (its high corner). Node 1 is the root. A link above 0 is the first of two
children. A leaf's is `-(first row << LEAF_BITS | count)`, and each of its triangles is three rows
of corners, whose last words are its number and its group. Bundles depend on this layout.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..calls.bits import bits_to_float
from ..calls.functions import function
from ..calls.intrinsics import cross, dot, max, min, normalize, saturate, select, sqrt
from ..calls.shader import Shader, scratch, var
from ..types.arrays import Array
from ..types.basic_types import Bool, Float, Int, UVec4, Vec2, Vec3
from ..types.buffers import Buffer
from ..types.structs import Struct

ROOT = 1
LEAF_BITS = 4
MAX_DEPTH = 32
FAR = 1e30
ANY_GROUP = -1


class Hit(Struct):
    """A point of a triangle. If there is none, `triangle` is -1 and `distance` is the limit."""

    __slots__ = ()
    triangle: Int
    distance: Float
    weights: Vec2  # of the triangle's second and third corners
    position: Vec3
    normal: Vec3  # of the flat triangle, on the side from which it runs counter-clockwise

    @property
    def found(self) -> Any:
        """Whether there is such a point."""
        return self.triangle >= 0


class Bvh(Buffer[UVec4]):
    """A kernel's input of triangles: `mesh: Bvh`, given as `build_bvh(positions, triangles)`.

    Distances along a ray count in lengths of `direction`. Both sides of a triangle are hit. With
    `group`, only the triangles that were built with that group are seen.
    """

    _default_element = UVec4

    @property
    def bounds(self) -> tuple[Vec3, Vec3]:
        """The least and the greatest corner of the box round all triangles."""
        low, high = (Vec3(bits_to_float(self[2 * ROOT + row].xyz)) for row in range(2))
        return low, high

    def cast(self, origin: Any, direction: Any, limit: Any = FAR, group: Any = ANY_GROUP) -> Hit:
        """Where a ray first meets a triangle."""
        return cast_ray(self, origin, direction, limit, group)

    def blocks(self, origin: Any, direction: Any, limit: Any = FAR, group: Any = ANY_GROUP) -> Bool:
        """Whether a ray meets any triangle, which is quicker to learn."""
        return blocks_ray(self, origin, direction, limit, group)

    def nearest(self, point: Any, limit: Any = FAR, group: Any = ANY_GROUP) -> Hit:
        """The point of the triangles that is nearest to this one."""
        return nearest_point(self, point, limit, group)


def _walk(
    sh: Shader,
    tree: Bvh,
    group: Any,
    reach: Callable[[Any, Any], tuple[Any, Any]],
    visit: Callable[[Any, Any, Any, Any], None],
) -> None:
    """`reach` says whether a box matters and how far it is. `visit` gets a row and its corners."""
    # What is too short to be a tree must not be walked, as runs of rows would pass its end.
    sh.link, sh.waiting = var(select(tree.count < 4, 0, Int(tree[2 * ROOT].w))), var(0)
    sh.stack = scratch(Array[Int, MAX_DEPTH])  # type: ignore[misc]
    with sh.while_(lambda: True):
        with sh.while_(lambda: sh.link > 0):
            _descend(sh, tree, reach)
        sh.first = -sh.link >> LEAF_BITS
        with sh.for_(sh.first, sh.first + 3 * (-sh.link & (2**LEAF_BITS - 1)), 3) as row:
            sh.a, sh.b, sh.c = tree._run(row, 3)
            with sh.if_((group < 0) | (Int(sh.b.w) == group)):
                visit(row, *(bits_to_float(corner.xyz) for corner in (sh.a, sh.b, sh.c)))
        with sh.if_(sh.waiting == 0):
            sh.break_()
        sh.waiting -= 1
        sh.link = sh.stack[sh.waiting]


def _descend(sh: Shader, tree: Bvh, reach: Callable[[Any, Any], tuple[Any, Any]]) -> None:
    """To the nearer child that matters. If neither does, the link becomes an empty leaf."""
    sh.left, sh.left_end, sh.right, sh.right_end = tree._run(2 * sh.link, 4)
    (sh.in_left, sh.to_left), (sh.in_right, sh.to_right) = (
        reach(bits_to_float(low.xyz), bits_to_float(high.xyz))
        for low, high in ((sh.left, sh.left_end), (sh.right, sh.right_end))
    )
    sh.goes_right = sh.in_right & (~sh.in_left | (sh.to_right < sh.to_left))
    with sh.if_(sh.in_left & sh.in_right):
        sh.stack[sh.waiting] = Int(select(sh.goes_right, sh.left.w, sh.right.w))
        sh.waiting += 1
    sh.nearer = Int(select(sh.goes_right, sh.right.w, sh.left.w))
    sh.link = select(sh.in_left | sh.in_right, sh.nearer, 0)


@function
def ray_meets(sh: Shader, a: Vec3, b: Vec3, c: Vec3, direction: Vec3) -> Vec3:
    """For a ray from zero: the distance, which is negative for a miss, and the two weights.

    An edge gives exactly opposite values in its two triangles, so no ray slips between them.
    """
    sh.sides = Vec3(*(dot(cross(q - p, q + p), direction) for p, q in ((b, c), (c, a), (a, b))))
    sh.total = sh.sides.x + sh.sides.y + sh.sides.z
    sh.slack = abs(sh.total) * 1e-6
    sh.within = ((min(sh.sides) >= -sh.slack) | (max(sh.sides) <= sh.slack)) & (sh.total != 0)
    sh.across = cross(b - a, c - a)
    sh.along = dot(a, sh.across) / dot(direction, sh.across)
    return Vec3(select(sh.within, sh.along, -1.0), sh.sides.yz / sh.total)


def _trace_ray(
    sh: Shader, tree: Bvh, origin: Any, direction: Any, limit: Any, group: Any, *, any_hit: bool
) -> None:
    sh.inverse = 1 / select(abs(direction) < 1e-20, 1e-20, direction)
    sh.best, sh.best_row, sh.weights = var(limit), var(-1), var(Vec2)

    def reach(low: Any, high: Any) -> tuple[Any, Any]:
        sh.to_low, sh.to_high = (low - origin) * sh.inverse, (high - origin) * sh.inverse
        sh.enters = max(max(min(sh.to_low, sh.to_high)), 0.0)
        return sh.enters <= min(min(max(sh.to_low, sh.to_high)) * 1.000001, sh.best), sh.enters

    def visit(row: Any, *corners: Any) -> None:
        sh.met = ray_meets(*(corner - origin for corner in corners), direction)
        with sh.if_((sh.met.x > 0) & (sh.met.x < sh.best)):
            sh.best_row = row
            if any_hit:
                sh.waiting = 0
            else:
                sh.best, sh.weights = sh.met.x, sh.met.yz

    _walk(sh, tree, group, reach, visit)


@function
def hit_at(sh: Shader, tree: Bvh, row: Int, distance: Float, weights: Vec2) -> Hit:
    sh.a, sh.b, sh.c = (bits_to_float(tree[row + corner].xyz) for corner in range(3))
    sh.position = sh.a + (sh.b - sh.a) * weights.x + (sh.c - sh.a) * weights.y
    sh.normal = normalize(cross(normalize(sh.b - sh.a), normalize(sh.c - sh.a)))
    return Hit(
        select(row < 0, -1, Int(tree[row].w)),
        distance,
        weights,
        select(row < 0, 0.0, sh.position),
        select(row < 0, 0.0, sh.normal),
    )


@function
def cast_ray(sh: Shader, tree: Bvh, origin: Vec3, direction: Vec3, limit: Float, group: Int) -> Hit:
    _trace_ray(sh, tree, origin, direction, limit, group, any_hit=False)
    return hit_at(tree, sh.best_row, sh.best, sh.weights)


@function
def blocks_ray(
    sh: Shader, tree: Bvh, origin: Vec3, direction: Vec3, limit: Float, group: Int
) -> Bool:
    _trace_ray(sh, tree, origin, direction, limit, group, any_hit=True)
    return Bool(sh.best_row >= 0)


@function
def nearest_on_triangle(sh: Shader, a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    """The squared distance from zero to the triangle's nearest point, and that point's weights."""
    sh.across = cross(b - a, c - a)
    sh.area = dot(sh.across, sh.across)
    sh.foot = Vec2(dot(cross(c - a, a), sh.across), dot(cross(a, b - a), sh.across)) / sh.area
    sh.is_over = (sh.area > 0) & (min(sh.foot) >= 0) & (sh.foot.x + sh.foot.y <= 1)
    sh.gap = a + (b - a) * sh.foot.x + (c - a) * sh.foot.y
    sh.best = var(Vec3(select(sh.is_over, dot(sh.gap, sh.gap), 3e38), sh.foot))
    corners = (a, Vec2(0, 0)), (b, Vec2(1, 0)), (c, Vec2(0, 1))
    for (start, here), (end, there) in zip(corners, corners[1:] + corners[:1], strict=True):
        sh.edge = end - start
        sh.along = saturate(-dot(start, sh.edge) / dot(sh.edge, sh.edge))
        sh.gap = start + sh.edge * sh.along
        sh.other = Vec3(dot(sh.gap, sh.gap), here + (there - here) * sh.along)
        sh.best = select(sh.other.x < sh.best.x, sh.other, sh.best)
    return Vec3(sh.best)


def visit_near(sh: Shader, tree: Bvh, point: Any, radius: Any, visit: Callable[..., None]) -> None:
    """Trace `visit(triangle, a, b, c)` for each triangle within the radius, and for some others."""

    def reach(low: Any, high: Any) -> tuple[Any, Any]:
        sh.squared = squared_distance_to_box(point, low, high)
        return sh.squared < radius * radius, sh.squared

    _walk(sh, tree, Int(ANY_GROUP), reach, lambda _, *corners: visit(Int(sh.a.w), *corners))


@function
def squared_distance_to_box(sh: Shader, point: Vec3, low: Vec3, high: Vec3) -> Float:
    sh.gap = max(max(low - point, point - high), 0.0)
    return dot(sh.gap, sh.gap)


@function
def nearest_point(sh: Shader, tree: Bvh, point: Vec3, limit: Float, group: Int) -> Hit:
    sh.best, sh.best_row, sh.weights = var(min(max(limit, 0.0), 1e18) ** 2), var(-1), var(Vec2)

    def reach(low: Any, high: Any) -> tuple[Any, Any]:
        sh.squared = squared_distance_to_box(point, low, high)
        return sh.squared < sh.best, sh.squared

    def visit(row: Any, *corners: Any) -> None:
        sh.near = nearest_on_triangle(*(corner - point for corner in corners))
        with sh.if_(sh.near.x < sh.best):
            sh.best, sh.best_row, sh.weights = sh.near.x, row, sh.near.yz

    _walk(sh, tree, group, reach, visit)
    return hit_at(tree, sh.best_row, select(sh.best_row < 0, limit, sqrt(sh.best)), sh.weights)
