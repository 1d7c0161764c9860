"""Masks across neighbouring texels: sharing their rays, and measuring their slopes."""

from __future__ import annotations

from itertools import product
from typing import Any

from ...edsl.calls.functions import function
from ...edsl.calls.intrinsics import cross, dot, length, normalize, select
from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.shader import Shader, var
from ...edsl.calls.threads import thread_position
from ...edsl.tracer.inputs import bind, uniform
from ...edsl.types.basic_types import Float, Int, IVec2, UInt, Vec2, Vec3
from ...edsl.types.buffers import Buffer, Output
from ...edsl.types.images import Image
from .keys import BLOCK
from .margin import listed_texel
from .sample_points import Point

# Each texel of a square of PERIOD by PERIOD casts its own share of one set of rays: its phase. A
# tent of this radius weighs all phases equally, and so leaves no trace of the square.
PERIOD = 3
RADIUS = PERIOD - 1
SIDE = 2 * RADIUS + 1
FIXED_ONE = 2**18  # sums of rays are integers, so that threads can add to them
_LEAST_AGREEMENT = 0.8  # of two normals, beyond which a crease lies between their texels


def link_bit(dx: Any, dy: Any) -> Any:
    """The bit of a texel's links that says whether the surface goes on to this neighbour."""
    return (dy + RADIUS) * SIDE + dx + RADIUS


def phase_offsets(turn: int) -> list[tuple[int, int]]:
    """The neighbours whose phase is a texel's own, moved on by `turn`."""
    around = product(range(-RADIUS, RADIUS + 1), repeat=2)
    return [(dx, dy) for dx, dy in around if dy % PERIOD * PERIOD + dx % PERIOD == turn]


@function
def thread_at(sh: Shader, texel: IVec2) -> Int:
    """Negative if its block is not listed."""
    sh.listed = bind("slots", Image[Int])[(texel >> 3) - uniform("first_slot", IVec2)]
    return sh.listed * BLOCK**2 + (texel.y & (BLOCK - 1)) * BLOCK + (texel.x & (BLOCK - 1))


@KernelSource
def link(sh: Shader, blocks: Buffer[IVec2], points: Buffer[Point], links: Output[UInt]) -> None:
    sh.texel, sh.point = listed_texel(blocks), points[thread_position().x]
    sh.bits = var(UInt(sh.point.spacing > 0) << link_bit(0, 0))
    with sh.for_(select(sh.point.spacing > 0, SIDE**2, 0)) as bit:
        sh.offset = IVec2(bit % SIDE, bit // SIDE) - RADIUS
        sh.thread = thread_at(sh.texel + sh.offset)
        sh.other = points[sh.thread]
        sh.gap = length(sh.other.position - sh.point.position)
        is_near = sh.gap <= sh.point.spacing * 2 * length(Vec2(sh.offset))
        agrees = dot(sh.other.normal, sh.point.normal) > _LEAST_AGREEMENT
        sh.bits |= UInt((sh.thread >= 0) & (sh.other.spacing > 0) & is_near & agrees) << bit
    links[thread_position().x] = sh.bits


@KernelSource
def gather(
    sh: Shader,
    blocks: Buffer[IVec2],
    links: Buffer[UInt],
    sums: Buffer[UInt],
    values: Output[Float],
) -> None:
    """The mean of all phases. After each texel's own, `sums` has those that no neighbour lends.

    A neighbour lends only if the opposite one can too, or an island's edge would take the values
    of its inside.
    """
    me = thread_position().x
    sh.texel, sh.bits = listed_texel(blocks), links[me]
    sh.total = var(Float(sums[values.count + me]))
    with sh.for_(PERIOD**2) as turn:
        sh.phase = var(Vec2)
        with sh.for_(turn // PERIOD, -PERIOD, -PERIOD) as dy:
            with sh.for_(turn % PERIOD, -PERIOD, -PERIOD) as dx:
                sh.is_linked = Int(sh.bits >> link_bit(dx, dy) & sh.bits >> link_bit(-dx, -dy) & 1)
                sh.weight = Float((PERIOD - abs(dx)) * (PERIOD - abs(dy)) * sh.is_linked)
                sh.lender = select(turn == 0, me, thread_at(sh.texel + IVec2(dx, dy)))
                sh.phase += Vec2(Float(sums[sh.lender]), 1) * sh.weight
        sh.total += sh.phase.x / sh.phase.y
    values[me] = sh.total / (PERIOD**2 * FIXED_ONE)


@KernelSource
def fit(
    sh: Shader,
    blocks: Buffer[IVec2],
    links: Buffer[UInt],
    points: Buffer[Point],
    values: Buffer[Float],
    first_layer: Int,
    span: Int,
    layers: Output[Vec3],
) -> None:
    """Each layer of `values` as a value and its slopes by the triangle's weights.

    Slopes are measured to the texels `span` away on each side, or to nearer ones at an edge.
    """
    me = thread_position().x
    sh.texel, sh.bits, sh.point = listed_texel(blocks), links[me], points[me]

    def towards(x: int, y: int) -> Any:
        near, far = ((sh.bits >> link_bit(x * n, y * n) & 1) == 1 for n in (1, span))
        return select(near, thread_at(sh.texel + IVec2(x, y) * select(far, span, 1)), me)

    sh.right, sh.left, sh.up, sh.down = towards(1, 0), towards(-1, 0), towards(0, 1), towards(0, -1)
    sh.u = normalize(sh.point.edge_b)
    sh.v = normalize(cross(cross(sh.u, normalize(sh.point.edge_c)), sh.u))

    def flat(vector: Any) -> Any:
        return Vec2(dot(vector, sh.u), dot(vector, sh.v)) / sh.point.spacing

    sh.dx = flat(points[sh.right].position - points[sh.left].position)
    sh.dy = flat(points[sh.up].position - points[sh.down].position)
    # Least squares, held back a little, since neighbours may be absent or lie on one line.
    sh.squares = sh.dx * sh.dx + sh.dy * sh.dy + 1e-3
    sh.mixed = sh.dx.x * sh.dx.y + sh.dy.x * sh.dy.y
    with sh.for_(0, values.count, points.count) as start:
        sh.rise = sh.dx * (values[start + sh.right] - values[start + sh.left])
        sh.rise = sh.rise + sh.dy * (values[start + sh.up] - values[start + sh.down])
        sh.slope = (sh.rise * sh.squares.yx - sh.rise.yx * sh.mixed) / (
            sh.squares.x * sh.squares.y - sh.mixed**2
        )
        sh.slopes = Vec2(*(dot(sh.slope, flat(e)) for e in (sh.point.edge_b, sh.point.edge_c)))
        sh.at_corner = values[start + me] - dot(sh.slopes, sh.point.weights)
        layers[first_layer * points.count + start + me] = Vec3(sh.at_corner, sh.slopes)
