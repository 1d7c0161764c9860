"""Scripts as tiles: every texture repeats, whatever leads to it, and what cannot is named."""

import inspect
from dataclasses import replace

import numpy as np
import pytest
from support.tiles import bake_tile, channels_of, seams_in

from shadeloom import *
from shadeloom.bake.baker import bake
from shadeloom.bake.job import Part, Settings
from shadeloom.bake.shapes import plane
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.edsl.lib import arithmetic, vectors
from shadeloom.edsl.tiling.material import SIZE, Tiled
from shadeloom.loading.resolve import load_material
from shadeloom.runtime import cuda

ODD = 1.3, 0.9  # metres, which no pattern here fits by itself


def turned(s):
    return vectors.mapping(s.position, (0.3, 7.1, 2), (0.2, 0.4, 0.6), (1.1, 2.3, 0.8))


def shown(*values):
    """Up to twelve numbers, each in a channel of its own."""
    values = [*values, *[0.0] * (12 - len(values))]
    colors = {name: Color(*values[3 * i : 3 * i + 3]) for i, name in enumerate(COLORS)}
    return PBR(**colors, metallic=values[9], roughness=values[10], occlusion=values[11])


COLORS = "base_color", "emission", "sheen_color"


@material
def noises(sh, s: Surface) -> PBR:
    sh.p = turned(s)
    sh.warp = noise(sh.p, scale=3.3)
    cell = textures.voronoi(sh.p.xy + 0.1 * sh.warp, scale=4.4)
    return shown(
        textures.noise(sh.p.xy, 2.7, detail=2.5, lacunarity=1.73, distortion=1.2).value,
        textures.noise(sh.p.yz, 3.1, kind="ridged_multifractal", lacunarity=2.9).value * -0.5 + 1,
        noise(s.uv.x * 9.2 + s.uv.y * 4.1),
        cell.distance,
        length(sh.p.xy + 0.1 * sh.warp - cell.position),
        textures.white_noise(cell.position).value,
        textures.gabor(sh.p.xy, 2.6).value,
        textures.voronoi_edge(s.generated.xy, 3.4, detail=1, lacunarity=1.6),
        noise(mix(sh.p.xy, Vec2(sh.warp), 0.8), scale=7),
        noise(Vec4(sh.p, s.uv.x), scale=1.9),
        noise(s.position.xy * (0.05, 13.3)),
    )


@material
def formulas(sh, s: Surface) -> PBR:
    sh.p = turned(s)
    brick = textures.brick(s.position, 3.3, squash=0.7, squash_frequency=3, mortar_size=0.05)
    hexagon = patterns.hexagons(sh.p.xy * 2.2)
    return shown(
        textures.wave(sh.p, 1.3, distortion=3, detail=0),
        textures.wave(s.position, 0.8, direction="diagonal", profile="saw"),
        textures.magic(sh.p, 1.7).g,
        brick.tint * (1 - brick.mortar),
        textures.brick(sh.p, 1.9).tint,
        textures.checker(sh.p, 2.9),
        textures.white_noise(arithmetic.snap(s.position, Vec3(0.17))).value,
        hashes.to_float(hexagon.id) * hexagon.mask(0.1),
        noise(hexagon.center * 0.7),
        arithmetic.fmod(s.position.x, 0.37) + arithmetic.ping_pong(s.position.y, 0.21),
        s.position.y % 0.29 + arithmetic.wrap(s.position.x, 0.1, 0.45),
        patterns.weave(sh.p.xy * 3.1, under=2).height,
    )


@struct
class Ray:
    start: Vec2
    length: Float


@function
def advanced(sh, ray: Ray, is_turned: Bool) -> Vec2:
    with sh.if_(is_turned):
        sh.return_(ray.start.yx * ray.length)
    return ray.start * ray.length


@material
def detours(sh, s: Surface) -> PBR:
    sh.total, sh.early, sh.late, sh.ray = var(0.0), var(Vec2), var(Vec2), var(Ray)
    with sh.for_(4):  # A coordinate only reaches `early` in the third round.
        sh.total += noise(sh.early) / 4
        sh.early = sh.late * 1.7
        sh.late = s.position.xy * 2.1
    sh.ray.start.x, sh.ray.start.y, sh.ray.length = s.uv.y, s.position.x, 5.3
    sh.square = patterns.squares(s.uv * 3.4)
    sh.choices = Array([s.uv * 3.3, s.position.xy * 7.7])
    sh.branch, sh.askew = var(0.0), dot(s.uv, (3.3, 1.7))
    with sh.if_(sh.total > 0.55):
        sh.branch = 1.0
    with sh.elif_(sin(s.position.x * 17) > 0):
        sh.branch = 0.5
    return shown(
        sh.total,
        noise(advanced(sh.ray, sh.total > 0.5)),
        noise(Mat2((0.8, 0.6), (-0.6, 0.8)) @ s.uv * (4 + 9 * hashes.to_float(sh.square.id))),
        noise(sh.choices[sh.square.id.x & 1]),
        noise(select(sh.total > 0.5, sh.ray, Ray(s.uv, 1)).start * 6.1),
        noise(length(patterns.mirrored(s.position)) * 9),
        sh.branch,
        sh.askew - floor(sh.askew),
        noise(s.attribute("UVMap", Vec2) * 4.4),
    )


def around_a_corner(subject, size, texels):
    """The maps of the square that has one of the tile's corners in its middle."""
    tiled, square = Tiled(subject, {}, ()), plane()
    tiled.checking_program("wgsl")
    moved = (square.positions + np.float32([1, 1, 0])) * np.float32([*size, 0]) / 2
    generated = np.column_stack([square.uv + 0.5, np.full(4, 0.5, np.float32)])
    mesh = replace(square, positions=moved, uv=square.uv + 0.5, generated=generated)
    return bake([Part(mesh, tiled, {SIZE: size})], Settings(*texels, height_map=True))


def on_a_plane(subject, texels=96):
    return bake([Part(plane(), subject)], Settings(texels, texels, height_map=True))


@pytest.mark.parametrize("subject", [noises, formulas, detours], ids=lambda each: each.name)
def test_textures_repeat_and_keep_their_contrast(subject):
    maps, warnings = bake_tile(subject, size=ODD)
    channels = channels_of(maps)
    assert not warnings and not seams_in(channels)
    varied = [name for name, texels in channels.items() if texels.std() > 4]
    assert len(varied) == {"noises": 11, "formulas": 12, "detours": 9}[subject.name]


def test_a_preset_goes_on_beyond_its_edges_as_it_began():
    """Bumps and filtering included, so the edge is like any other row."""
    brick = load_material("brick")
    maps, warnings = bake_tile(brick, size=ODD, texels=104)
    assert maps.images["normal"].shape[:2] == (72, 104) and not warnings
    channels = channels_of(maps)
    assert not seams_in(channels)
    beyond = channels_of(around_a_corner(brick, ODD, (104, 72)))
    for name, texels in channels.items():
        errors = np.abs(np.roll(texels, (-36, -52), (0, 1)) - beyond[name])
        assert np.quantile(errors, 0.995) <= 1, name


@material
def grid(sh, s: Surface) -> PBR:
    sh.p = s.position.xy * 3.3
    cell = patterns.bricks(s.position.xy * 2.6, size=(1, 0.5))
    return shown(
        *(sh.p - (floor(sh.p) + 0.5) + 0.5), noise(s.position, 4), hashes.to_float(cell.id)
    )


def test_whole_cells_fit_and_nothing_is_faded():
    maps, warnings = bake_tile(grid, samples=1)
    channels = channels_of(maps)
    assert not warnings and not seams_in(channels)
    plain = channels_of(on_a_plane(grid))
    assert seams_in(plain)
    ramp = channels["base_color[0]"][0]
    assert np.count_nonzero(np.roll(ramp, -1) < ramp) == 7  # for 6.6
    # For 5.2 bricks in 10.4 rows, on a tile of 7 / 6.6 times the size.
    assert len(np.unique(maps.images["emission"][..., 0])) in range(54, 73)
    rim = np.roll(channels["base_color[2]"], (48, 48), (0, 1))[36:60]
    assert rim.std() == pytest.approx(plain["base_color[2]"].std(), rel=0.25)


@material
def flawed(sh, s: Surface, flaw: Int = 0) -> PBR:
    sh.fine = noise(s.position, 3)
    sh.rings = fract(length(s.position.xy * Float(flaw == 1) + 0.3) * 4)  # first
    sh.swelling = noise(s.position * select(flaw == 2, sh.fine * 9, 5.0))  # second
    sh.spot = saturate(1 - length(s.position * Float(flaw == 3)) * 2)
    return shown(sh.rings, sh.swelling, sh.spot, 0, 0, 0, 0, 0, 0, s.uv.x * Float(flaw == 4))


def line_of(mark):
    lines, first = inspect.getsourcelines(flawed.signature.python)
    return f"{__file__}:{first + next(i for i, x in enumerate(lines) if f'# {mark}' in x)}: "


@pytest.mark.parametrize(
    ("flaw", "mark", "words"),
    [
        (1, "first", "it does not repeat, so there is a seam in the tile's base color"),
        (2, "second", "the scale of its coordinates changes gradually"),
        (4, None, "flawed: it shows a coordinate, so there is a seam in the tile's metallic"),
    ],
)
def test_what_cannot_repeat_is_named(flaw, mark, words):
    (warning,) = bake_tile(flawed, {"flaw": flaw}, texels=16)[1]
    assert warning.startswith((line_of(mark) if mark else "") + words)


@pytest.mark.parametrize("flaw", [0, 3])
def test_what_does_not_reach_the_edges_is_no_fault(flaw):
    maps, warnings = bake_tile(flawed, {"flaw": flaw}, texels=32)
    assert not warnings and not seams_in(channels_of(maps))


def test_an_attribute_that_a_tile_lacks_is_an_error():
    @material
    def painted(s: Surface) -> PBR:
        return PBR(roughness=s.attribute("Wear"))

    with pytest.raises(ShadeloomError, match="a tile has no attribute 'Wear'"):
        bake_tile(painted)


def test_drifts_compile_as_cuda():
    pytest.importorskip("cuda.bindings", reason="needs the extra `cuda`")
    program, _ = Tiled(detours, {}, ()).checking_program("cuda")
    assert b".entry" in cuda.compile(program, "compute_90")
