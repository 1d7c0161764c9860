"""Smooths a mesh without shrinking it, by Taubin's method."""

from typing import Any

from shadeloom import *

PASS_BAND = 0.05  # shapes of a lower frequency than this, on a scale of 0 to 2, are kept


@kernel
def relax(
    sh: Shader,
    old: Buffer[Vec3],
    neighbours: Buffer[Int],
    neighbour_start: Buffer[Int],
    influence: Buffer[Float],
    boundary: Buffer[Bool],
    new: Output[Vec3],
    factor: Float,
    pin_boundary: Bool,
) -> None:
    """Moves each point towards the mean of its neighbours, or away if `factor` is negative."""
    sh.i = thread_index()
    sh.first, sh.stop = neighbour_start[sh.i], neighbour_start[sh.i + 1]
    sh.pull = var(Vec3)
    with sh.for_(sh.first, sh.stop) as k:
        sh.pull += old[neighbours[k]] - old[sh.i]
    sh.share = select(pin_boundary & boundary[sh.i], 0.0, factor * influence[sh.i])
    new[sh.i] = old[sh.i] + sh.pull * (sh.share / Float(sh.stop - sh.first))


@graph
def smooth(
    g: Any,
    position: Buffer[Vec3],
    neighbours: Buffer[Int],
    neighbour_start: Buffer[Int],
    influence: Buffer[Float],
    boundary: Buffer[Bool],
    new_position: Output[Vec3],
    passes: Int = param(10, min=0, max=10000, description="More removes larger bumps"),
    factor: Float = param(0.5, min=0, max=0.65, description="How far each pass goes"),
    keep_volume: Bool = param(True, description="Push back out after each pass"),
    pin_boundary: Bool = param(True, description="Leave the rims of an open mesh in place"),
) -> None:
    spare = g.like(new_position)
    mesh = {"neighbours": neighbours, "neighbour_start": neighbour_start, "boundary": boundary}

    def step(by: Any) -> None:
        moves = {"factor": by, "influence": influence, "pin_boundary": pin_boundary}
        g.dispatch(relax, old=new_position, new=spare, **mesh, **moves)
        g.swap(new_position, spare)

    g.copy(position, new_position)
    with g.repeat(passes):
        step(factor)
        with g.if_(keep_volume):
            step(factor / (PASS_BAND * factor - 1))
