"""What a bake writes for a material: encodings, normals, constants, filtering and faults."""

import gc
import itertools
import linecache
import weakref

import numpy as np
import pytest
from bake_meshes import assert_bytes, baked, flat_mesh, rectangle

from shadeloom import *
from shadeloom.bake import shapes
from shadeloom.bake.baker import bake
from shadeloom.bake.job import Part, Settings
from shadeloom.bake.maps import DEFAULTS
from shadeloom.edsl.errors import Cancelled
from shadeloom.runtime.device import get_device

SQUARE = flat_mesh(rectangle(0, 0, 1, 1))


@material
def plain(sh, s, color: Color = (0.5, 0.5, 0.5), metallic: Float = 0.0):
    return PBR(base_color=color, metallic=metallic, roughness=0.3)


@material
def slope(sh, s):
    return PBR(height=0.5 * s.world_position.x)


@material
def ramp_u(sh, s, gain: Float = 1.0):
    return PBR(roughness=s.uv.x, emission=Color(s.uv.x * gain, 0, 0))


def test_the_language_and_the_maps_agree_on_defaults():
    assert PBR().plain() == {**DEFAULTS, "height": 0}


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("metallic", [0, 1])
def test_base_colour_is_srgb_whatever_the_metallic(metallic, samples):
    maps = baked(
        SQUARE, plain, values={"color": (0.8, 0.2, 0.1), "metallic": metallic}, samples=samples
    )
    assert_bytes(maps.images["base_color"], (231, 124, 89, 255))
    assert_bytes(maps.images["orm"], (255, 77, 255 * metallic))


def test_constant_channels_keep_their_exact_values():
    maps = baked(SQUARE, plain, values={"color": (0.5, 0.003, 0.77)})
    assert maps.constants == {**DEFAULTS, "base_color": (0.5, 0.003, 0.77), "roughness": 0.3}
    assert maps.images["base_color"][0, 0, 0] == 188
    assert not any(map(maps.needs_texture, maps.images))


def test_one_odd_texel_makes_a_texture():
    @material
    def speck(sh, s):
        return PBR(metallic=Float(all(IVec2(s.uv * 64) == (37, 21))))

    maps = baked(SQUARE, speck, 64)
    assert "metallic" not in maps.constants and "roughness" in maps.constants
    assert np.argwhere(maps.images["orm"][..., 2]).tolist() == [[21, 37]]


def test_a_changed_parameter_neither_traces_nor_compiles():
    traced = []

    @material
    def counted(sh, s, level: Float = 0.2):
        traced.append(1)
        return PBR(roughness=level)

    baked(SQUARE, counted)
    before = get_device().statistics.pipelines_compiled
    assert baked(SQUARE, counted, values={"level": 0.9}).constants["roughness"] == 0.9
    assert (len(traced), get_device().statistics.pipelines_compiled) == (1, before)


@pytest.mark.parametrize(("size", "samples"), [(64, 1), (512, 1), (64, 4), ((256, 32), 4)])
def test_height_gives_one_normal_at_every_resolution(size, samples):
    maps = baked(shapes.plane(), slope, size, samples=samples)
    assert_bytes(maps.images["normal"], (70, 128, 242))
    assert maps.needs_texture("normal") and not maps.needs_texture("orm")


def test_a_mirrored_island_flips_red_only():
    uv = np.array(rectangle(0, 0, 0.4, 1) + rectangle(1, 0, 0.6, 1))
    positions = np.column_stack([np.array(rectangle(0, 0, 1, 1) * 2), np.zeros(12)])
    normal = baked(flat_mesh(uv, positions), slope).images["normal"]
    assert_bytes(normal[:, :12], (70, 128, 242))
    assert_bytes(normal[:, 20:], (185, 128, 242))


@pytest.mark.parametrize("scale", [(3, 1, 0.5), (-2, 1, 1)])
def test_height_is_in_scene_units_under_any_scale(scale):
    matrix = np.diag([*scale, 1.0])
    texel = baked(shapes.plane(), slope, matrix=matrix).images["normal"][9, 9, :3]
    in_world = (texel / 127.5 - 1) / scale
    assert in_world / np.linalg.norm(in_world) == pytest.approx([-0.4472, 0, 0.8944], abs=0.01)


def test_a_slope_survives_far_from_the_origin():
    matrix = np.eye(4)
    matrix[0, 3] = 100
    assert_bytes(baked(shapes.plane(), slope, 512, matrix=matrix).images["normal"], (70, 128, 242))


def test_data_channels_are_linear_on_each_face_of_a_cube():
    @material
    def position(sh, s):
        occlusion, roughness, metallic = s.position / 2 + 0.5
        return PBR(occlusion=occlusion, roughness=roughness, metallic=metallic)

    cube = shapes.cube()
    orm = baked(cube, position, 512).images["orm"]
    for side, red in ((1, 255), (-1, 0)):
        uv = cube.bake_uv[cube.normals[:, 0] * side > 0.9]
        x, y = ((uv.min(axis=0) + uv.max(axis=0)) / 2 * 512).astype(int)
        assert_bytes(orm[y, x], (red, 128, 128))


def test_sixteen_bits_and_a_height_map():
    maps = baked(SQUARE, ramp_u, 16, bits=16)
    assert np.abs(maps.images["orm"][3, :, 1] - (np.arange(16) + 0.5) / 16 * 65535).max() <= 1
    height = baked(SQUARE, slope, 16, height_map=True).height
    np.testing.assert_allclose(height[5], (np.arange(16) + 0.5) / 32, atol=1e-6)


def test_emission_above_one_is_scaled_and_not_clipped():
    maps = baked(SQUARE, ramp_u, values={"gain": 8})
    linear = ((maps.images["emission"][0, :, 0] / 255 + 0.055) / 1.055) ** 2.4
    np.testing.assert_allclose(
        linear * maps.scales["emission"], (np.arange(32) + 0.5) / 4, rtol=0.02
    )


@material
def lamp(sh, s, slope: Float = 0.0, spark: Float = 0.0):
    is_spark = all(floor(s.uv * 1024) == (100, 0))  # in a block that no scout visits
    glow = 3 + slope * (s.uv.x + s.uv.y) / 2
    return PBR(emission=Color(select(is_spark & (spark > 0), spark, glow), 0, 0))


@pytest.mark.parametrize(
    ("values", "least", "most", "passes"),
    [({}, 3, 3, 1), ({"slope": 2}, 5, 5.7, 1), ({"spark": 7}, 7, 7, 2)],
)
def test_a_large_bake_is_shaded_again_only_if_its_scouts_miss_the_peak(values, least, most, passes):
    stages = []
    part = Part(SQUARE, lamp, values)
    maps = bake([part], Settings(1024, 1024, 1), lambda _, stage: stages.append(stage))
    assert [stage for stage, _ in itertools.groupby(stages)].count("Reading back") == passes
    assert least <= maps.scales["emission"] <= most
    linear = ((maps.images["emission"][0, :, 0] / 255 + 0.055) / 1.055) ** 2.4
    expected = 3 + values.get("slope", 0) * (np.arange(1024) + 1) / 2048
    expected[100] = values.get("spark", expected[100])
    np.testing.assert_allclose(linear * maps.scales["emission"], expected, rtol=0.01)


def test_samples_average_in_linear_light():
    @material
    def stripes(sh, s):
        return PBR(base_color=Float(fract(s.uv.x * 32 + 0.25) < 0.5))

    assert_bytes(baked(SQUARE, stripes).images["base_color"], (0, 0, 0))
    for samples in (4, 16):
        assert_bytes(
            baked(SQUARE, stripes, samples=samples).images["base_color"][2:-2, 2:-2], (188,) * 3
        )


def test_bump_finer_than_a_texel_becomes_roughness():
    @material
    def ridges(sh, s):
        return PBR(roughness=0.1, height=sin(s.position.x * 32 * tau) * 0.3 / (32 * tau))

    maps = baked(SQUARE, ridges, samples=64)
    assert_bytes(maps.images["normal"][4:-4, 4:-4], (128, 128, 255))
    # Slopes of 0.3 sin(x) have a mean square of 0.045, which adds to GGX's alpha squared.
    assert maps.images["orm"][16, 16, 1] / 255 == pytest.approx((0.1**4 + 0.045) ** 0.25, abs=0.015)
    assert baked(SQUARE, ridges).constants["roughness"] == 0.1


def test_attributes_are_interpolated_and_a_missing_one_is_named():
    @material
    def reads(sh, s):
        return PBR(roughness=s.attribute("wear"), metallic=s.attribute("absent", default=0.25))

    uv = np.float32(rectangle(0, 0, 1, 1))
    maps = baked(flat_mesh(uv, attributes={"wear": uv[:, 1:]}), reads)
    assert np.abs(maps.images["orm"][:, 7, 1] - (np.arange(32) + 0.5) / 32 * 255).max() <= 1
    assert maps.constants["metallic"] == 0.25
    with pytest.raises(ShadeloomError, match="reads the attribute 'wear'"):
        baked(SQUARE, reads)


def test_an_image_parameter():
    @material
    def textured(sh, s, photo: Image):
        return PBR(roughness=photo.sample(s.uv, "nearest").x)

    photo = np.random.default_rng(1).random((8, 8, 4))
    orm = baked(SQUARE, textured, 8, values={"photo": photo}).images["orm"]
    assert np.abs(orm[..., 1] - photo[..., 0] * 255).max() <= 1


def test_materials_of_an_atlas_each_fill_every_map():
    @material
    def coated(sh, s):
        return PBR(clearcoat=1.0, specular=0.2, ior=2.0)

    left, right = flat_mesh(rectangle(0, 0, 0.5, 1)), flat_mesh(rectangle(0.5, 0, 1, 1))
    maps = bake([Part(left, plain), Part(right, coated)], Settings(32, 32, 1))
    assert maps.images["clearcoat"][5, [2, 30], 0].tolist() == [0, 255]
    assert maps.images["specular"][5, [2, 30], 3].tolist() == [255, 51]
    assert len(maps.warnings) == 1 and maps.warnings[0].startswith("ior varies")


def test_values_that_are_not_numbers_are_counted():
    @material
    def overflowing(sh, s):
        return PBR(roughness=select(s.uv.x < 0.25, exp(s.uv.x + 200), 0.9))

    maps = baked(SQUARE, overflowing)
    assert "NaN or infinity at 256 texels" in maps.warnings[0]
    assert maps.images["orm"][0, [0, 31], 1].tolist() == [128, 230]


def test_an_endless_loop_is_an_error_and_the_next_bake_is_right(monkeypatch):
    @material
    def stepping(sh, s, stride: Float = 0.25):
        sh.x = var(0.0)
        with sh.while_(lambda: sh.x < s.uv.x + 1):
            sh.x += stride
        return PBR(roughness=sh.x / 4)

    baked(SQUARE, stepping, 8)
    monkeypatch.setattr(get_device(), "time_limit", 5)
    with pytest.raises(ShadeloomError, match="never ends") as raised:
        baked(SQUARE, stepping, 8, values={"stride": 0})
    assert "sh.while_" in linecache.getline(__file__, raised.value.location.line)
    monkeypatch.undo()
    assert_bytes(baked(SQUARE, stepping, 8).images["orm"][0, 0], (255, 80))


def test_progress_rises_to_one_and_can_cancel():
    shares = []
    bake([Part(SQUARE, plain)], Settings(256, 256, 1), lambda share, _: shares.append(share))
    assert shares == sorted(shares) and shares[-1] == 1 and len(set(shares)) > 2

    def cancel(share, _):
        if share > 0:
            raise Cancelled("stop")

    with pytest.raises(Cancelled):
        bake([Part(SQUARE, plain)], Settings(256, 256, 1), cancel)
    assert_bytes(baked(SQUARE, plain).images["base_color"], (188, 188, 188))


def test_maps_are_freed_without_a_garbage_collection():
    @material
    def plain(sh, s):
        return PBR(roughness=s.uv.x)

    baked(SQUARE, plain)
    gc.disable()
    try:
        image = weakref.ref(baked(SQUARE, plain).images["orm"])
        assert image() is None
    finally:
        gc.enable()
