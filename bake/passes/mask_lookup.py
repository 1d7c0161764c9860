"""How a shading pass answers a Surface's masks: from layers that were computed before it.

Only the running material knows which distances it wants. So it notes each one that has no layer,
and the host computes those and shades again. If distances vary over the surface, the layers form a
ladder with two rungs to each doubling, and a distance blends the two rungs around it.

For each thread, a layer holds the mask as a linear function of `Surface.weights`. That serves every
sample of a texel, and the steps that measure a height's slope, with no look at other texels.
"""

from __future__ import annotations

from itertools import product
from typing import Any

from ...edsl.calls.bits import float_to_bits
from ...edsl.calls.functions import function
from ...edsl.calls.intrinsics import clamp, dot, floor, log2, max, min, normalize, saturate, select
from ...edsl.calls.shader import Shader, var
from ...edsl.calls.threads import thread_position
from ...edsl.masks import BEVEL, CURVATURE, OCCLUSION, THICKNESS, Mask
from ...edsl.tracer.inputs import bind, uniform
from ...edsl.types.arrays import Array
from ...edsl.types.basic_types import Float, Int, Vec2, Vec3
from ...edsl.types.buffers import Buffer, Output
from ...edsl.types.structs import Struct

LAYERS, WANTED, LAYER_LENGTH = "bake:mask layers", "bake:masks wanted", "bake:layer length"
KINDS = (
    *(Mask(OCCLUSION, *flags) for flags in product((False, True), repeat=2)),
    Mask(THICKNESS, inside=True),
    Mask(CURVATURE),
    Mask(BEVEL),
)
MOST_DISTANCES = 6
MOST_RUNGS = 12
MOST_SAMPLES = 4096
# A wanted distance goes to a cell by the top bits of its float, so that the host learns the range
# of them all, and by a hash of the rest. One that loses its cell to another is noted again later.
BUCKET_SHIFT, _CELL_BITS = 22, 3
_LEAST, _MOST = 2.0**-31, 2.0**31
_FIRST_BUCKET = 2 * (127 - 32)
CELLS = 2 * 64 << _CELL_BITS


class Ready(Struct):
    """The layers that there are for one kind of mask."""

    __slots__ = ()
    first: Int
    samples: Int
    distances: Array[Float, MOST_DISTANCES]  # type: ignore[valid-type, type-arg]
    rungs: Int  # 0 unless the layers are a ladder
    lowest_rung: Float  # the distance of rung n is 2 ** (n / 2)


def ready_parameter(mask: Mask) -> str:
    return f"bake:{mask.name}{' inside' * mask.inside}{' in the scene' * (not mask.only_local)}"


def width_of(mask: Mask) -> int:
    """The number of layers for each distance."""
    return 3 if mask.name == BEVEL else 1


def from_layers(mask: Mask, surface: Any, distance: Any, samples: Any) -> Any:
    """The `Masks` of a bake."""
    found = look_up(mask, surface.weights, distance, samples)
    is_on = distance > _LEAST
    if mask.name == BEVEL:
        return select(is_on & (dot(found, found) > 0), normalize(found), surface.world_normal)
    if mask.name == CURVATURE:
        return select(is_on, found, 0.0)
    share = select(is_on, saturate(found), 1.0)
    return share * max(distance, 0.0) if mask.name == THICKNESS else share


@function
def look_up(sh: Shader, mask: Mask, weights: Vec2, distance: Float, samples: Int) -> Any:
    ready, width = uniform(ready_parameter(mask), Ready), width_of(mask)
    sh.reach, sh.rays = min(distance, _MOST), clamp(samples, 1, MOST_SAMPLES)
    place = Float(-1)
    for slot in range(MOST_DISTANCES):
        place = select(sh.reach == ready.distances[slot], slot, place)
    sh.rung = 2 * log2(sh.reach) - ready.lowest_rung
    is_high_enough = (sh.rung > -0.01) | (ready.rungs == MOST_RUNGS)
    sh.is_on_ladder = (ready.rungs > 0) & is_high_enough & (sh.rung < Float(ready.rungs) - 0.99)
    sh.place = select(sh.is_on_ladder, clamp(sh.rung, 0, Float(ready.rungs - 1)), place)
    with sh.if_((distance > _LEAST) & ((sh.place < 0) | (sh.rays > ready.samples))):
        sh.bits = float_to_bits(sh.reach)
        sh.bucket = Int(sh.bits >> BUCKET_SHIFT) - _FIRST_BUCKET
        sh.cell = (sh.bucket << _CELL_BITS) + Int(sh.bits * 0x9E3779B1 >> 32 - _CELL_BITS)
        wanted = bind(WANTED, Output[Vec2])
        wanted[KINDS.index(mask) * CELLS + sh.cell] = Vec2(sh.reach, Float(sh.rays))
    layers, length = bind(LAYERS, Buffer[Vec3]), uniform(LAYER_LENGTH, Int)
    sh.found = var(Vec3 if width > 1 else Float)
    with sh.for_(select(sh.place > floor(sh.place), 2, 1)) as above:
        sh.layer = Int(sh.place) + above
        sh.first = (ready.first + sh.layer * width) * length + thread_position().x
        planes = (layers[sh.first + k * length if k else sh.first] for k in range(width))
        values = [dot(plane, Vec3(1, weights)) for plane in planes]
        sh.found += type(sh.found)(*values) * (1 - abs(sh.place - Float(sh.layer)))
    return sh.found
