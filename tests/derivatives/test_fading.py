"""A filtered bake leaves out the faint octaves of a noise that are finer than a texel."""

import numpy as np
import pytest

from shadeloom import *
from shadeloom.bake.baker import bake
from shadeloom.bake.job import Part, Settings
from shadeloom.edsl.lib.blending import blend
from shadeloom.edsl.linking.exporting import library_of
from shadeloom.edsl.linking.linker import LinkedMaterial
from shadeloom.geometry.tangents import build_mesh

SIZE = 32
UV = np.float32([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
INSIDE = np.s_[1:-1, 1:-1]


@function
def moved(p: Vec3, scale: Float) -> Vec3:
    return p * scale + 0.37


@material
def cloudy(
    sh,
    s: Surface,
    scale: Float = 8.0,
    detail: Float = 9.0,
    roughness: Float = 0.5,
    hides: Bool = False,
) -> PBR:
    # Bits have no slope, so with `hides` the noise cannot tell what a texel covers.
    sh.p = select(hides, bits_to_float(float_to_bits(s.position)), s.position)
    return PBR(height=noise(moved(sh.p, scale), detail=detail, roughness=roughness))


def heights(samples, shader=cloudy, **values):
    positions = np.float32(np.column_stack([UV, np.zeros(6)]))
    triangles, up = np.arange(6, dtype=np.int32).reshape(2, 3), np.float32([(0, 0, 1)] * 6)
    mesh, _ = build_mesh(triangles, positions, up, UV)
    settings = Settings(SIZE, SIZE, samples, height_map=True)
    return np.squeeze(bake([Part(mesh, shader, values)], settings).height)[INSIDE]


def total_weight(detail):
    return sum(0.5**octave for octave in range(detail + 1))


def test_one_sample_keeps_every_octave():
    along = (np.arange(SIZE) + 0.5) / SIZE
    points = np.stack([*np.meshgrid(along, along), np.zeros((SIZE, SIZE))], axis=-1) * 8 + 0.37
    expected = noise(points.reshape(-1, 3), detail=9.0).reshape(SIZE, SIZE)
    np.testing.assert_allclose(heights(1), expected[INSIDE], atol=1e-4)


@pytest.mark.parametrize(("scale", "kept"), [(8.0, 2), (2.0, 4), (64.0, 2)])
def test_octaves_finer_than_a_texel_count_as_their_mean(scale, kept):
    coarse = heights(4, scale=scale, detail=kept, hides=True)
    expected = (coarse - 0.5) * total_weight(kept) / total_weight(9) + 0.5
    np.testing.assert_allclose(heights(4, scale=scale), expected, atol=1e-4)
    assert np.abs(heights(4, scale=scale, hides=True) - expected).max() > 2e-3


def test_fading_brings_a_texel_nearer_to_its_true_mean():
    true = heights(256, scale=16.0, hides=True)
    faded, whole = (np.std(heights(4, scale=16.0, hides=each) - true) for each in (False, True))
    assert faded < whole


@pytest.mark.parametrize(
    "values", [{"roughness": 1.0}, {"roughness": 0.85}, {"scale": 1.0, "detail": 4.5}]
)
def test_strong_and_coarse_octaves_stay(values):
    np.testing.assert_allclose(heights(4, **values), heights(4, hides=True, **values), atol=1e-6)


@material
def veined(sh, s: Surface, distortion: Float = 4.0, detail: Float = 9.0, hides: Bool = False):
    sh.p = select(hides, bits_to_float(float_to_bits(s.position)), s.position)
    sh.p = Vec3(blend(Color(sh.p), Color(0.37), "add"))
    options = {"distortion": distortion, "detail": detail, "detail_scale": 64.0}
    return PBR(height=textures.wave(sh.p, 0.5, **options))


def test_a_wave_of_blended_coordinates_fades_unless_its_distortion_magnifies_the_octaves():
    true = heights(256, veined, hides=True)
    faded, whole = (np.std(heights(4, veined, hides=each) - true) for each in (False, True))
    assert faded < whole
    strong = (heights(4, veined, distortion=1000.0, hides=each) for each in (False, True))
    np.testing.assert_allclose(*strong, atol=1e-3)


@pytest.mark.parametrize("samples", [1, 4])
def test_a_bundle_fades_as_its_script_does(samples):
    library, usage = library_of(cloudy, "wgsl", {})
    linked = LinkedMaterial("cloudy", cloudy.slots, {"wgsl": library}, usage)
    np.testing.assert_allclose(heights(samples, linked), heights(samples), atol=1e-5)
