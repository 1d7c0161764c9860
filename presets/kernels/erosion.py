"""Rains on a height map: running water cuts gullies, and drops what it carries in the valleys."""

from typing import Any

from shadeloom import *

# A flow has a component for each of these. Those opposite each other are neighbours in the list.
SIDES = (1, 0), (-1, 0), (0, 1), (0, -1)


@struct
class Cell:
    """Heights are in widths of a texel."""

    ground: Float
    water: Float
    silt: Float  # carried by the water
    passed: Float  # the water that has lately run through


def beside(at: IVec2, side: int, size: IVec2, tiling: Bool) -> IVec2:
    """At an edge that does not tile, the texel itself, to which nothing flows."""
    there = at + SIDES[side]
    return select(tiling, there % size, clamp(there, 0, size - 1))


@kernel
def raise_ground(sh: Shader, height: Image[Float], cells: OutputImage[Cell], scale: Float) -> None:
    sh.at = thread_position().xy
    cells[sh.at] = {"ground": height[sh.at] * scale, "water": 0, "silt": 0, "passed": 0}


@kernel
def pour(sh: Shader, cells: Image[Cell], flows: OutputImage[Vec4], tiling: Bool) -> None:
    """The share of its water that leaves a texel to each side."""
    sh.at = thread_position().xy
    sh.here = cells[sh.at]
    around = [cells[beside(sh.at, side, cells.size, tiling)] for side in range(4)]
    sh.drops = sh.here.ground + sh.here.water - Vec4(*(c.ground + c.water for c in around))
    sh.wanted = max(sh.drops, 0) * 0.2
    flows[sh.at] = sh.wanted / max(dot(sh.wanted, Vec4(1)), sh.here.water)


@kernel
def wash(
    sh: Shader,
    old: Image[Cell],
    flows: Image[Vec4],
    new: OutputImage[Cell],
    strength: Float,
    rain: Float,
    tiling: Bool,
) -> None:
    sh.at = thread_position().xy
    sh.here, sh.leaving = old[sh.at], dot(flows[sh.at], Vec4(1))
    sh.held = var(Vec2(sh.here.water, sh.here.silt) * (1 - sh.leaving))
    sh.rises = var(Vec4)
    for side in range(4):
        sh.there = beside(sh.at, side, old.size, tiling)
        sh.other = old[sh.there]
        sh.arriving = select(all(sh.there == sh.at), 0, flows[sh.there][side ^ 1])
        sh.held += Vec2(sh.other.water, sh.other.silt) * sh.arriving
        sh.rises[side] = sh.other.ground - sh.here.ground
    sh.running, sh.fall = sh.here.water * sh.leaving, max(-min(sh.rises), 0)
    sh.can_carry = strength * 5 * sh.running * min(sh.fall, 1)
    # It digs no deeper than the ground beside it, which would make pits.
    sh.taken = min((sh.can_carry - sh.held.y) * 0.1, sh.fall * 0.25)
    sh.slumped = dot(sh.rises, Vec4(0.004)) * strength
    new[sh.at] = {
        "ground": sh.here.ground - sh.taken + sh.slumped,
        "water": sh.held.x * 0.98 + rain * 0.002,
        "silt": sh.held.y + sh.taken,
        "passed": mix(sh.here.passed, sh.running, 0.05),
    }


@kernel
def settle(
    sh: Shader,
    cells: Image[Cell],
    eroded: OutputImage[Float],
    streams: OutputImage[Float],
    scale: Float,
) -> None:
    sh.at = thread_position().xy
    sh.here = cells[sh.at]
    eroded[sh.at] = (sh.here.ground + sh.here.silt) / scale
    streams[sh.at] = 1 - exp(-8 * sh.here.passed)


@graph
def erosion(
    g: Any,
    height: Image[Float],
    eroded: OutputImage[Float],
    streams: OutputImage[Float],
    steps: Int = param(250, min=0, max=100_000, description="How long it rains"),
    strength: Float = param(0.5, min=0, max=1, description="How soft the ground is"),
    rain: Float = param(1.0, min=0, max=10, description="More cuts wider valleys"),
    relief: Float = param(0.3, min=0.01, max=10, description="White's height, in image widths"),
    tiling: Bool = param(False, description="Wrap round at the edges"),
) -> None:
    cells, spare, flows = g.like(height, Cell), g.like(height, Cell), g.like(height, Vec4)
    scale = relief * height.width
    g.dispatch(raise_ground, height=height, cells=cells, scale=scale)
    with g.repeat(steps):
        g.dispatch(pour, cells=cells, flows=flows, tiling=tiling)
        options = {"strength": strength, "rain": rain, "tiling": tiling}
        g.dispatch(wash, old=cells, flows=flows, new=spare, **options)
        g.swap(cells, spare)
    g.dispatch(settle, cells=cells, eroded=eroded, streams=streams, scale=scale)
