"""Rain falls on a mesh and runs down it. The field holds the streaks that it leaves, for a mask."""

from typing import Any

from shadeloom import *

# In whole steps, so that the order of the drops changes nothing.
Stain: Any = UFixedPoint[16, 16.0]  # type: ignore[misc]
UP = Vec3(0, 0, 1)
STRIDE = 1.5  # cells that a drop moves in a step
STEPS_AT_ONCE = 8


@struct
class Drop:
    """A small ball that rolls on the faces, and so knows of no UVs, seams or separate parts."""

    center: Vec3
    outward: Vec3
    heading: Vec3
    dirt: Float  # A few land on much of it, and all take some up in the tracks.
    water: Float  # It is gone at 0.


@kernel
def fit_box(sh: Shader, mesh: Bvh, streaks: OutputField[Stain]) -> None:
    sh.low, sh.high = mesh.bounds
    sh.half = 0.52 * max(sh.high - sh.low) + 1e-6
    streaks.set_box((sh.low + sh.high) / 2 - sh.half, (sh.low + sh.high) / 2 + sh.half)


@kernel
def fall(
    sh: Shader, mesh: Bvh, streaks: Field[Stain], drops: Output[Drop], wind: Float, seed: Int
) -> None:
    """Each drop tries a few times, so that a slender mesh gets as many as a broad one."""
    sh.low, sh.high = mesh.bounds
    sh.size = length(sh.high - sh.low)
    with sh.for_(12) as attempt:
        sh.key = IVec3(thread_index(), attempt, seed)
        sh.gust = (hashes.to_vec2(sh.key) * 2 - 1) * wind
        sh.way = normalize(Vec3(sh.gust, -1))
        sh.start = mix(sh.low, sh.high, hashes.to_vec3(-1 - sh.key)) - sh.way * sh.size
        sh.hit = mesh.cast(sh.start, sh.way)
        with sh.if_(sh.hit.found):
            sh.outward = sh.hit.normal * -sign(dot(sh.hit.normal, sh.way))
            sh.luck = hashes.to_vec3(sh.key + 7919)
            drops[thread_index()] = {
                "center": sh.hit.position + sh.outward * streaks.cell_size.x,
                "outward": sh.outward,
                "heading": normalize(Vec3(sh.luck.xy - 0.5, 0)),
                "dirt": 0.1 + 4 * saturate(sh.outward.z) * hashes.to_float(sh.key + 104729) ** 6,
                "water": mix(0.2, 1, sh.luck.z**2.5),
            }
            sh.break_()


@function
def stain(sh: Shader, streaks: OutputField[Stain], place: Vec3, amount: Float) -> None:
    """Over 27 cells, since a narrower dab would show the cells as bands."""
    sh.at = (place - streaks.low) / streaks.cell_size
    sh.t = fract(sh.at)
    weights = 0.5 * (1 - sh.t) ** 2, 0.75 - (sh.t - 0.5) ** 2, 0.5 * sh.t**2
    sh.x, sh.y, sh.z = (Vec3(*(each[axis] for each in weights)) for axis in range(3))
    with sh.for_(27) as k:
        sh.step = IVec3(k % 3, k // 3 % 3, k // 9)
        sh.share = amount * sh.x[sh.step.x] * sh.y[sh.step.y] * sh.z[sh.step.z]
        with sh.if_(sh.share > 0.0005):
            streaks.add(IVec3(floor(sh.at)) + sh.step - 1, sh.share)


@function
def tracks(place: Vec3) -> Float:
    """Upright bands, in which the surface wets more easily."""
    return noise(place * Vec3(38, 38, 2.5), detail=1, roughness=0.6)


@kernel
def roll(
    sh: Shader,
    mesh: Bvh,
    drops: Output[Drop],
    streaks: OutputField[Stain],
    reach: Float,
    weight: Float,
    seed: Int,
) -> None:
    sh.drop = var(drops[thread_index()])
    sh.cell, sh.side = streaks.cell_size.x, streaks.high.x - streaks.low.x
    with sh.for_(STEPS_AT_ONCE):
        with sh.if_(sh.drop.water <= 0):
            sh.break_()
        sh.outward = sh.drop.outward
        sh.downhill = sh.outward * sh.outward.z - UP
        sh.slope = length(sh.downhill)
        sh.across = cross(sh.outward, sh.downhill)
        sh.place = (sh.drop.center - streaks.low) / sh.side + hashes.to_vec3(seed) * 9
        sh.track = tracks(sh.place)
        sh.pull = sh.track - tracks(sh.place - sh.across * 0.002)
        sh.waver = noise(sh.place * 45, detail=0) - 0.5
        sh.wish = sh.drop.heading * 0.35 + sh.downhill + sh.across * (sh.pull + 0.3 * sh.waver)
        sh.heading = normalize(sh.wish - sh.outward * dot(sh.wish, sh.outward))
        sh.ahead = var(sh.drop.center + sh.heading * sh.cell * STRIDE)
        with sh.if_(sh.outward.z < -0.9):  # It drips, and goes on where it lands.
            sh.below = mesh.cast(sh.drop.center, -UP)
            sh.ahead = select(
                sh.below.found, sh.below.position + UP * sh.cell, streaks.low - sh.side
            )
        sh.near = mesh.nearest(sh.ahead, 3 * sh.cell)
        sh.away = sh.ahead - sh.near.position
        sh.facing = normalize(
            select(dot(sh.away, sh.outward) < -0.9 * length(sh.away), -sh.away, sh.away)
        )
        sh.center = sh.near.position + sh.facing * sh.cell
        sh.moved = min(distance(sh.center, sh.drop.center) / (sh.cell * STRIDE), 1)
        sh.steep = smoothstep(0.25, 0.8, sh.slope)
        sh.left = weight * sh.drop.dirt * sh.steep * min(1.5 * sh.drop.water, 1) * sh.moved
        with sh.if_(sh.near.found & (sh.left > 0)):
            stain(streaks, sh.near.position, sh.left)
        sh.dried = (
            sh.cell * STRIDE / (reach * sh.side) * mix(0.25, 1, sh.steep)
            + 0.03 * (1 - sh.moved) ** 2
        )
        sh.drop = {
            "center": sh.center,
            "outward": sh.facing,
            "heading": sh.heading,
            "dirt": mix(sh.drop.dirt, 0.05 + 1.5 * smoothstep(0.45, 0.65, sh.track), 0.025),
            "water": select(sh.near.found, sh.drop.water - sh.dried, 0),
        }
    drops[thread_index()] = sh.drop


@kernel
def level_off(sh: Shader, streaks: OutputField[Stain]) -> None:
    sh.cell = streaks.active_cell()
    streaks[sh.cell] = 1 - exp(-streaks[sh.cell])


@graph
def run_off(
    g: Any,
    world_position: Buffer[Vec3],  # with which `mesh` is in the world, where down is -Z
    mesh: Bvh,
    streaks: OutputField[Stain],
    strength: Float = param(1.0, min=0, max=10, description="How much each drop stains"),
    reach: Float = param(0.5, min=0.02, max=2, description="The longest run, in object sizes"),
    wind: Float = param(0.35, min=0, max=2, description="Drives the rain under what overhangs"),
    drops: Int = param(4000, min=1, max=1_000_000, description="More give a softer, even stain"),
    cells: Int = param(384, min=16, max=1024, description="Across the object: more is finer"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> None:
    g.default_size(streaks, cells, blocks=g.min(cells * cells // 2 + 512, 110_000))
    falling, weight = g.buffer(Drop, drops), strength * 14 * cells / drops
    g.dispatch(fit_box, grid=1, mesh=mesh, streaks=streaks)
    g.dispatch(fall, mesh=mesh, streaks=streaks, drops=falling, wind=wind, seed=seed)
    with g.repeat((reach + 0.5) * cells // (STRIDE * STEPS_AT_ONCE) + 1):
        rolling = {"reach": reach, "weight": weight, "seed": seed}
        g.dispatch(roll, mesh=mesh, drops=falling, streaks=streaks, **rolling)
    g.dispatch(level_off, streaks=streaks)
