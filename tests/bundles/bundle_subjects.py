"""What the tests export. Between them they use every part of the format."""

import numpy as np

from shadeloom import *

TABLE = constant(Array([float(n * 37 % 101) / 101 for n in range(200)]))


@struct
class Stripes:
    tint: Color
    count: Int
    on: Bool


@material
def everything(
    sh,
    s: Surface,
    gain: Float = param(0.75, min=0, max=1, description='<b>"gain"</b> \u00e9'),
    bands: int = 3,
    stripes: Stripes = Stripes((0.9, 0.4, 0.1), 5, True),
    turn: Mat2 = ((0, 1), (-1, 0)),
) -> PBR:
    """Reads all that a Surface has."""
    sh.wave = sum(sin(s.position.x * (k + 2) + s.uv.y * k) for k in range(bands)) / bands
    sh.cell = TABLE[Int((turn @ s.uv).x * 199)]
    sh.stripe = select(stripes.on, fract(s.generated.y * Float(stripes.count)), 0.0)
    sh.ahead = s.stepped(type(s.step_x)(position=s.normal * 0.25)).position.z
    return PBR(
        base_color=mix(stripes.tint, Color(sh.cell), sh.stripe) * gain,
        roughness=s.attribute("heat", Float, 0.25) + 0.2 * s.world_normal.z + 0.1 * sh.ahead,
        metallic=s.ambient_occlusion(0.5, 4) * saturate(s.world_position.x + s.time + 0.5),
        clearcoat=0.5,
        clearcoat_normal=s.to_tangent(s.world_normal + Vec3(0.2, 0, 0)),
        height=0.05 * sh.wave,
    )


@material
def pictured(sh, s: Surface, picture: Image[Unorm8[Vec4]], strength: Float = 2.0) -> PBR:
    sh.texel = picture.sample(s.uv)
    return PBR(emission=sh.texel.rgb * strength, alpha=s.attribute("heat"))


@struct
class Ball:
    center: Vec3
    radius: Float
    solid: Bool


@kernel
def distances(
    sh,
    points: Buffer[Vec3],
    balls: Buffer[Ball],
    nearest: Output[Float],
    inside: Atomic[Int],
    scale: Float = param(1.0, min=0.1, max=4),
    shift: Vec3 = (0, 0, 0),
    power: int = 1,
):
    sh.best = var(1e9)
    with sh.for_(min(balls.count, 16)) as i:
        sh.ball = balls[i]
        sh.gap = length(points[thread_index()] + shift - sh.ball.center) - sh.ball.radius
        sh.best = select(sh.ball.solid, min(sh.best, sh.gap), sh.best)
    nearest[thread_index()] = (sh.best * scale) ** power + TABLE[thread_index() % 200]
    inside.add(0, Int(sh.best < 0))


def distances_arguments():
    random = np.random.default_rng(5)
    balls = {"center": random.random((3, 3)), "radius": [0.2, 0.3, 0.4], "solid": [1, 0, 1]}
    return {"points": random.random((300, 3)), "balls": balls, "scale": 2.0}


@kernel
def add_earlier(sh, old: Buffer[Int], new: Output[Int], distance: Int):
    sh.i = thread_index()
    new[sh.i] = old[sh.i] + select(sh.i >= distance, old[sh.i - distance], 0)


@kernel
def paint(sh, sums: Buffer[Int], colours: Buffer[Vec4], picture: OutputImage[Vec4], gain: Vec2):
    sh.at = thread_position().xy
    sh.shade = fract(Float(sums[sh.at.y * picture.width + sh.at.x]) * gain.x + gain.y)
    picture[sh.at] = picture[sh.at] * 0.5 + mix(colours[0], colours[1], sh.shade) * 0.5


@kernel
def tally(sh, counts: Output[Int], place: Int, amount: Int):
    counts[place] += amount


@graph
def sums(
    g,
    values: Buffer[Int],
    running: Output[Int],
    picture: OutputImage[Vec4],
    counts: Output[Int],
    width: Int = param(8, min=1, max=64),
    gain: Float = 0.25,
    rounds: Int = 3,
):
    """Uses every step and every operation."""
    g.default_size(picture, (width, g.max(values.count // width, 1)))
    g.default_size(counts, 3)
    spare, scratch = g.like(values), g.buffer(Int, 3)
    g.copy(values, running)
    with g.repeat((values.count - 1).bit_length()) as level:
        g.dispatch(add_earlier, old=running, new=spare, distance=1 << level)
        g.swap(running, spare)
    colours = [(0.1, 0.2, 0.9, 1), (1, 0.5, 0, 1)]
    g.dispatch(paint, sums=running, colours=colours, picture=picture, gain=(gain / 4, 0.125))
    with g.if_(g.frame == 0):
        g.clear(counts)
    with g.repeat(rounds):
        g.dispatch(tally, grid=1, counts=counts, place=0, amount=g.min(rounds, 2) + g.frame)
    g.dispatch(tally, grid=1, counts=scratch, place=1, amount=7)
    with g.if_(rounds < 0):
        g.copy(scratch, counts)
    g.dispatch(add_earlier, grid=1, old=scratch, new=spare, distance=0)


VALUES = np.random.default_rng(3).integers(0, 9, 100, dtype=np.int32)


@kernel
def count_cells(sh, cells: Buffer[IVec3], counts: OutputField[UIntBits[6]]):
    counts.add(cells[thread_index()], 1)


@kernel
def triple_cells(sh, old: Field[UIntBits[6]], new: OutputField[Int]):
    sh.cell = old.active_cell()
    new[sh.cell] = 3 * Int(old[sh.cell])


@graph
def census(g, cells: Buffer[IVec3], counts: OutputField[Int], blocks: Int = 27):
    g.default_size(counts, 64, blocks=30)
    small = g.field(UIntBits[6], 64, blocks)
    g.dispatch(count_cells, cells=cells, counts=small)
    g.dispatch(triple_cells, old=small, new=counts)
    g.clear(small)
