"""A field that is high near points or particles, for a mask: wet ground where the drops fell."""

from typing import Any

from shadeloom import *

SIDE = 1024  # cells
REACH = 3  # cells to a radius, so that a point touches eight blocks at most
SIGN = 1 << 31


@function
def in_order(x: Float) -> UInt:
    """A larger number for a larger Float, and never 0."""
    bits = float_to_bits(x)
    return select(bits >= SIGN, ~bits, bits | SIGN)


@function
def from_order(code: UInt) -> Float:
    return select(code == 0, 0.0, bits_to_float(select(code >= SIGN, code ^ SIGN, ~code)))


@kernel
def measure(sh: Shader, points: Buffer[Vec3], bounds: Atomic[UInt]) -> None:
    """The greatest x, y and z, and then those of the mirrored points."""
    sh.point = points[thread_index()]
    with sh.if_(all(is_finite(sh.point))):
        for index, x in enumerate([*sh.point, *-sh.point]):
            sh.code = in_order(x)
            with sh.if_(sh.code > bounds[index]):
                bounds.max(index, sh.code)


@kernel
def fit_box(sh: Shader, bounds: Buffer[UInt], density: OutputField[Float], radius: Float) -> None:
    sh.high = Vec3(*(from_order(bounds[axis]) for axis in range(3)))
    sh.low = -Vec3(*(from_order(bounds[3 + axis]) for axis in range(3)))
    sh.cell = max((sh.high - sh.low) / Vec3(density.size - 2 * REACH - 4), radius / REACH)
    # On whole cells, so that a point which stays looks the same while others move.
    sh.corner = (floor(sh.low / sh.cell) - REACH - 1) * sh.cell
    density.set_box(sh.corner, sh.corner + sh.cell * Vec3(density.size))


@kernel
def splat(sh: Shader, points: Buffer[Vec3], density: OutputField[Float], strength: Float) -> None:
    sh.point = points[thread_index()]
    with sh.if_(all(is_finite(sh.point))):
        sh.at = (sh.point - density.low) / density.cell_size - 0.5
        sh.first = IVec3(floor(sh.at)) - (REACH - 1)
        with sh.for_(2 * REACH) as z, sh.for_(2 * REACH) as y, sh.for_(2 * REACH) as x:
            sh.cell = sh.first + IVec3(x, y, z)
            sh.away = (Vec3(sh.cell) - sh.at) / REACH
            sh.rest = 1 - dot(sh.away, sh.away)
            with sh.if_(sh.rest > 0):
                density.add(sh.cell, strength * sh.rest**2)


@graph
def point_density(
    g: Any,
    points: Buffer[Vec3],
    density: OutputField[Float],
    radius: Float = param(0.1, min=0.0001, max=1000, description="How far each point reaches"),
    strength: Float = param(1.0, min=0, max=100, description="The density at a lone point"),
    blocks: Int = param(
        50_000, min=1, max=1_500_000, description="The most blocks that it may take, of 2 kB each"
    ),
) -> None:
    g.default_size(density, SIDE, blocks=g.min(8 * points.count, blocks))
    bounds = g.buffer(UInt, 6)
    g.dispatch(measure, grid=points.count, points=points, bounds=bounds)
    g.dispatch(fit_box, grid=1, bounds=bounds, density=density, radius=radius)
    g.dispatch(splat, points=points, density=density, strength=strength)
