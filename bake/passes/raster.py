"""The UV rasteriser: gives each texel that a triangle touches its nearest triangle."""

from __future__ import annotations

from ...edsl.calls.functions import function
from ...edsl.calls.intrinsics import ceil, clamp, floor, max, min
from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.shader import Shader, var
from ...edsl.calls.threads import thread_position
from ...edsl.types.basic_types import Float, Int, IVec2, UInt, Vec2, Vec3
from ...edsl.types.buffers import Atomic, Buffer
from ...edsl.types.structs import Struct
from .keys import INDEX_BITS, INSIDE

# Past a texel's half diagonal, so that an island thinner than a texel still gets one.
REACH = 0.75
SPAN = 256  # the most texels of a row that one thread visits
_ON_EDGE = 1e-3


class Footprint(Struct):
    """The texels that a triangle may reach."""

    __slots__ = ()
    first: IVec2
    size: IVec2
    # Each gives the distance inside an edge, in texels, for (x, y, 1) counted from `first`.
    edge_a: Vec3
    edge_b: Vec3
    edge_c: Vec3


@function
def owner_of(sh: Shader, starts: Buffer[Int], span: Int) -> Int:
    """The last triangle whose first span is not after this one."""
    sh.low, sh.high = var(0), var(starts.count)
    with sh.while_(lambda: sh.high - sh.low > 1):
        sh.middle = (sh.low + sh.high) // 2
        with sh.if_(starts[sh.middle] <= span):
            sh.low = sh.middle
        with sh.else_():
            sh.high = sh.middle
    return sh.low


@KernelSource
def rasterise(
    sh: Shader,
    footprints: Buffer[Footprint],
    starts: Buffer[Int],
    first_triangle: Int,
    width: Int,
    keys: Atomic[UInt],
) -> None:
    """A thread for each span of each row of each triangle, so that size does not matter."""
    sh.triangle = owner_of(starts, thread_position().x)
    sh.shape = footprints[sh.triangle]
    sh.span = UInt(thread_position().x - starts[sh.triangle])
    sh.row = Int(sh.span % UInt(sh.shape.size.y))
    sh.left = var(Float(sh.span // UInt(sh.shape.size.y) * SPAN))
    sh.right = var(min(sh.left + SPAN, Float(sh.shape.size.x)) - 1)
    edges = sh.shape.edge_a, sh.shape.edge_b, sh.shape.edge_c
    sh.slope = Vec3(*(edge.x for edge in edges))
    sh.offset = Vec3(*(edge.y * Float(sh.row) + edge.z for edge in edges))
    for slope, offset in zip(sh.slope, sh.offset, strict=True):
        sh.crossing = (-REACH - offset) / slope
        with sh.if_(slope > 0):
            sh.left = max(sh.left, ceil(sh.crossing))
        with sh.elif_(slope < 0):
            sh.right = min(sh.right, floor(sh.crossing))
    sh.bounds = IVec2(clamp(Vec2(sh.left, sh.right + 1), 0, Float(sh.shape.size.x)))
    sh.start = (sh.shape.first.y + sh.row) * width + sh.shape.first.x
    with sh.for_(sh.bounds.x, sh.bounds.y) as x:
        sh.outside = -min(sh.slope * Float(x) + sh.offset)
        sh.nearness = clamp(INSIDE - (sh.outside - _ON_EDGE) * ((INSIDE - 1) / REACH), 0, INSIDE)
        with sh.if_(sh.nearness >= 1):
            keys.max(
                sh.start + x, (UInt(sh.nearness) << INDEX_BITS) | UInt(first_triangle + sh.triangle)
            )
