"""What live shaders draw, against a bake and against arithmetic, in each language."""

import functools

import numpy as np
import pytest
from planes import ACROSS, UP, baked, live, share_alike
from support.drawing import GLSL_OR_ALL, Draw, Point, draw_all, thorough

from shadeloom import *
from shadeloom.edsl.lib.image_textures import opaque
from shadeloom.edsl.live.interface import LiveOptions
from shadeloom.edsl.masks import OCCLUSION, Mask
from shadeloom.loading.presets import preset_files

SIZE = 32
U, V = np.meshgrid(*[(np.arange(SIZE) + 0.5) / SIZE] * 2)
PHOTO = np.random.default_rng(0).random((5, 3, 4), np.float32)
STRIPES = np.float32(np.arange(256) % 2)[None, :].repeat(256, 0)
RAMP = np.random.default_rng(1).random((1500, 3), np.float32)


@struct
class Wave:
    turn: Mat3
    sizes: Array[Float, 2]
    is_on: Bool


@material
def everything(
    sh,
    s: Surface,
    photo: Image,
    ramp: Buffer[Vec3],
    wave: Wave = Wave(Mat3(), [0, 0], False),
    steps: Int = 1,
) -> PBR:
    sh.uv = (wave.turn @ Vec3(s.uv, 1)).xy * wave.sizes[steps] * Float(wave.is_on) - 0.4
    sh.color = photo.sample(sh.uv, "cubic", "mirror").x, photo.sample(sh.uv, "linear", "clip").y
    return PBR(
        base_color=Color(
            *sh.color, photo.sample(sh.uv, "linear", "repeat", opaque).w * photo[1, 4].z
        ),
        roughness=ramp[Int(s.generated.x * 31.99) * 50].y,
        metallic=fract(s.time / 4 + 0.1 * s.world_normal.z) + 2 * ddy(s.position.y),
        height=0.01 * photo.sample(sh.uv).x + 0.002 * s.attribute("wear") ** 2,
    )


VALUES = {"photo": PHOTO, "ramp": RAMP}
VALUES["wave"] = {
    "turn": [[1, 0.3, 0], [-0.2, 0.8, 0.1], [0, 0, 1]],
    "sizes": [9, 2],
    "is_on": True,
}


@material
def slopes(sh, s: Surface) -> PBR:
    sh.inside = var(0.0)
    with sh.if_(Int(s.uv.x * SIZE) % 2 == 0):  # where a neighbour is of no help
        sh.inside = ddx(fract(s.uv.x * 7))
    return PBR(emission=Color(sh.inside, ddy(s.uv.y**2), s.texel_size))


@material
def from_afar(sh, s: Surface, stripes: Image[Float]) -> PBR:
    sh.found = var(0.5)
    with sh.if_(Int(s.uv.x * SIZE) % 2 == 0):
        sh.found = stripes.sample(fract(s.uv * 1.37) + 0.001)
    return PBR(emission=Color(sh.found))


@material
def masked(sh, s: Surface, reach: Float = 0.2) -> PBR:
    near, far = (s.ambient_occlusion(each) for each in (reach, 0.4))
    return PBR(emission=Color(near, far, ddx(far) * SIZE))


@material
def grainy(s: Surface) -> PBR:
    return PBR(emission=Color(noise(s.position, scale=8, detail=12, roughness=0.6)))


@stages.vertex
def shifted(corner: Point, move: Mat4) -> tuple[Vec4, Point]:
    column = Float(stages.instance_index()) + Float(stages.vertex_index() > 5)
    return move @ Vec4(corner.uv.x + column, corner.uv.y, 0, 1), corner


@stages.fragment
def sided(point: Point) -> tuple[Vec4, Bool]:
    shown = Vec4(point.uv.y, ddy(point.uv.y**2) * 8, Float(stages.is_front()), 1)
    return shown, point.uv.x > 0.25


def glow(pbr):
    return [Vec3(pbr.emission)]


@functools.cache
def pictures(target):
    """All in one go, which starts one browser."""
    two = LiveOptions(mask_distances={Mask(OCCLUSION, only_local=False): [0.1, 0.4]})
    inline = LiveOptions(inline_tables=True, constants={"wave"})
    move = [[1, 0, 0, -1], [0, 2, 0, -1], [0, 0, 0, 0.5], [0, 0, 0, 1]]
    front_and_back = [(0, 0), (1, 0), (1, 1), (0, 0), (0, 1), (1, 1)]
    draws = {
        "everything": live(target, everything, SIZE, VALUES),
        "inline": live(target, everything, SIZE, VALUES | {"ramp": RAMP[:60]}, inline),
        "slopes": live(target, slopes, SIZE, shown=glow),
        "from afar": live(target, from_afar, SIZE, {"stripes": STRIPES}, shown=glow),
        "masked": live(
            target, masked, SIZE, {}, two, glow, occlusion=lambda uv: lambda m: uv.x * m.distance
        ),
        "grainy": live(target, grainy, SIZE, shown=glow),
        "faded": live(target, grainy, SIZE, options=LiveOptions(fades_noise=True), shown=glow),
        "sided": Draw(
            stages.emit(shifted, sided, target), (16, 8), {"move": move}, {"uv": front_and_back}, 2
        ),
    }
    return dict(zip(draws, draw_all([*draws.values()]), strict=True))


@functools.cache
def baked_everything(rows):
    return baked(everything, SIZE, VALUES | {"ramp": RAMP[:rows]})


pytestmark = pytest.mark.parametrize("target", GLSL_OR_ALL)


@pytest.mark.parametrize(("name", "rows"), [("everything", len(RAMP)), ("inline", 60)])
def test_images_buffers_attributes_and_parameters_are_as_in_a_bake(target, name, rows):
    maps = baked_everything(rows)
    assert all(np.ptp(each) > 0.3 for each in np.hsplit(maps, 3))
    assert share_alike(pictures(target)[name], maps) > 0.99


def test_derivatives_span_a_pixel_even_in_a_branch(target):
    inside, up, size = np.moveaxis(pictures(target)["slopes"][..., :3], 2, 0)
    np.testing.assert_allclose(inside[:, ::2], 7 / SIZE, rtol=1e-3)
    np.testing.assert_allclose(up, 2 * V / SIZE, rtol=1e-3)
    np.testing.assert_allclose(size, np.linalg.norm([ACROSS, UP], axis=1).mean() / SIZE, rtol=1e-3)


def test_a_far_image_takes_its_mipmaps_even_in_a_branch(target):
    np.testing.assert_allclose(pictures(target)["from afar"][..., 0], 0.5, atol=1e-3)


def test_a_mask_is_an_input_that_is_blended_between_its_distances(target):
    near, far, slope = np.moveaxis(pictures(target)["masked"][..., :3], 2, 0)
    np.testing.assert_allclose([near, far, slope], [0.25 * U, 0.4 * U, 0.4 + 0 * U], atol=1e-4)


def test_noise_finer_than_a_pixel_can_fade(target):
    whole, faded = (pictures(target)[name][..., 0] for name in ("grainy", "faded"))
    assert 0.005 < (whole - faded).std() < 0.3 * whole.std()
    assert np.diff(faded).std() < np.diff(whole).std()


def test_stages_have_matrices_instances_sides_and_holes(target):
    left, right = np.hsplit(pictures(target)["sided"], 2)
    np.testing.assert_allclose(left, right, atol=1e-5)
    assert not left[:, :2].any() and left[:, 2:, 3].all()
    heights = (np.arange(8) + 0.5) / 8
    np.testing.assert_allclose(left[:, -1, :2].T, [heights, 2 * heights], atol=1e-4)
    assert (left[0, -1, 2], left[-1, 2, 2]) == (1, 0)


@thorough
def test_every_preset_is_as_in_a_bake(target):
    names = [
        file.stem for _, file in preset_files(None).values() if file.parent.name == "materials"
    ]
    names.remove("weathering")  # whose field no fragment shader can read
    drawn = draw_all([live(target, load_material(name), 128) for name in names])
    shares = {
        name: share_alike(picture, baked(load_material(name), 128))
        for name, picture in zip(names, drawn, strict=True)
    }
    print(target, len(shares), "presets; the least alike:", min(shares.values()))
    assert len(shares) > 40
    assert {name: share for name, share in shares.items() if share < 0.98} == {}
