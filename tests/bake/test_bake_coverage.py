"""Which texel gets which triangle, and what the margins hold."""

import numpy as np
import pytest
from bake_meshes import baked, flat_mesh, rectangle

from shadeloom import *
from shadeloom import cache
from shadeloom.bake import baker, shapes
from shadeloom.bake.passes.keys import BLOCK, INDEX_BITS, INSIDE
from shadeloom.bake.raster import batches, coverage
from shadeloom.runtime.device import get_device


@material
def coordinates(sh, s):
    return PBR(occlusion=s.position.z, roughness=s.uv.x, metallic=s.uv.y)


def scattered(count, seed, extent=0.2):
    rng = np.random.default_rng(seed)
    return np.float32(rng.random((count, 1, 2)) + rng.uniform(-extent, extent, (count, 3, 2)))


def keys_of(uv, width, height, margin):
    band = coverage.Band(width, height, 0, height, margin)
    found = coverage.Coverage(get_device(), [flat_mesh(uv)], band)
    keys = found.keys.read().reshape(height, width)
    far = (found.seeds.read() @ (1, width)).repeat(BLOCK, 0).repeat(BLOCK, 1)[:height, :width]
    nearness, index = keys >> INDEX_BITS, (keys & (2**INDEX_BITS - 1)).astype(int)
    return nearness, np.where(nearness > 0, index, np.where(keys > 0, index - 1, far))


def test_each_texel_gets_the_last_triangle_over_its_centre():
    uv, width, height = scattered(30, 1, 0.4), 601, 83
    uv[:, 0] = uv[:, 0].clip(0, 1)  # a triangle that is wholly outside gets no number
    nearness, index = keys_of(uv, width, height, 0)
    centres = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1) + 0.5
    expected, unsure = np.full((height, width), -1), np.zeros((height, width), bool)
    for number, (a, b, c) in enumerate(uv.astype(float) * (width, height)):
        weights = (centres - a) @ np.linalg.inv([b - a, c - a])
        least = np.minimum(weights.min(axis=-1), 1 - weights.sum(axis=-1))
        expected[least > 0] = number
        unsure |= np.abs(least) < 1e-3
    assert unsure.mean() < 0.05 and (expected >= 0).mean() > 0.3
    assert (np.where(nearness == INSIDE, index.astype(int), -1) == expected)[~unsure].all()


@pytest.mark.parametrize("margin", [3, 16, 45])
def test_a_margin_texel_copies_the_nearest_covered_one(margin):
    width, height = 150, 77
    nearness, source = keys_of(scattered(4, margin, 0.1), width, height, margin)
    covered, empty = np.argwhere(nearness > 0), np.argwhere(nearness == 0)
    nearest = ((empty[:, None] - covered) ** 2).sum(axis=-1).min(axis=1) ** 0.5
    copied = np.column_stack(np.divmod(source[nearness == 0].astype(int), width))
    assert (nearness[tuple(copied.T)] > 0).all()
    actual = np.linalg.norm(copied - empty, axis=1)
    np.testing.assert_allclose(actual[nearest <= margin], nearest[nearest <= margin])
    assert (actual < nearest + 20).all()


def test_a_white_cube_is_white_in_its_margins_and_at_every_mip_level():
    @material
    def white(sh, s):
        return PBR(base_color=(1, 1, 1))

    assert (baked(shapes.cube(), white, 256, margin=8).images["base_color"] == 255).all()


def test_islands_keep_their_own_colours_under_mip_mapping():
    """The islands are 14 texels apart, so a filter of 4 must not reach from one to the next."""

    @material
    def by_face(sh, s):
        return PBR(base_color=Color(s.normal * 0.5 + 0.5))

    cube = shapes.cube()
    image = baked(cube, by_face, 256, samples=4, margin=8).images["base_color"]
    for level in (1, 2):
        side = 256 >> level
        mip = image.reshape(side, 2**level, side, 2**level, 4).mean(axis=(1, 3))
        for corners in cube.bake_uv.reshape(6, 4, 2):
            (left, bottom), (right, top) = np.floor(corners[[0, 3]] * side - 0.5).astype(int)
            read_bilinearly = mip[bottom : top + 2, left : right + 2]
            assert (read_bilinearly == mip[bottom + 4, left + 4]).all()
    assert len(np.unique(image.reshape(-1, 4), axis=0)) == 6


@pytest.mark.parametrize("samples", [1, 4])
def test_an_island_thinner_than_a_texel_gets_its_own_colour(samples):
    uv = np.array(rectangle(0, 0, 0.5, 1) + rectangle(0.5601, 0.1, 0.5604, 0.9))
    positions = np.column_stack([uv, [0] * 6 + [1] * 6])
    orm = baked(flat_mesh(uv, positions), coordinates, samples=samples).images["orm"]
    assert orm[16, 15, 0] == 0
    assert orm[16, 17, :2].tolist() == [255, 143]


def test_bands_and_chunks_change_nothing_within_the_margin(monkeypatch):
    mesh = shapes.sphere()
    whole = baked(mesh, coordinates, 128, samples=4, margin=4).images["orm"]
    monkeypatch.setattr(coverage, "_BAND_TEXELS", 128 * 30)
    monkeypatch.setattr(batches, "CHUNK_TRIANGLES", 500)
    cache.clear()
    tiled = baked(mesh, coordinates, 128, samples=4, margin=4).images["orm"]
    covered = keys_of(mesh.bake_uv[mesh.triangles], 128, 128, 4)[0] > 0
    near = covered | np.roll(covered, 3, axis=0) | np.roll(covered, -3, axis=0)
    assert np.abs(tiled.astype(int) - whole)[3:-3][near[3:-3]].max() <= 1


def test_a_band_with_no_triangle_is_not_left_black(monkeypatch):
    monkeypatch.setattr(coverage, "_BAND_TEXELS", 64 * 20)
    maps = baked(flat_mesh(rectangle(0, 0.9, 1, 1)), coordinates, 64, margin=2)
    assert (maps.images["orm"][..., 2] > 220).all() and "base_color" in maps.constants


def test_a_mesh_changed_in_place_is_rasterised_again():
    mesh = flat_mesh(rectangle(0, 0, 1, 1))
    assert baked(mesh, coordinates).constants["occlusion"] == 0
    mesh.positions[:, 2] = 0.5
    assert baked(mesh, coordinates).constants["occlusion"] == 0.5


@pytest.mark.parametrize("uv", [rectangle(2, 2, 3, 3), rectangle(0.5, 0.5, 0.5, 0.5)])
def test_uvs_that_cover_nothing_are_refused(uv):
    with pytest.raises(ShadeloomError, match="no triangle lies in the UV square"):
        baked(flat_mesh(uv), coordinates)


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize("band_texels", [2**24, 100 * 25])
def test_one_odd_texel_keeps_its_channel_from_being_constant(monkeypatch, on_device, band_texels):
    @material
    def speck(sh, s, at: Vec2 = (0, 0)):
        is_there = all(floor(s.uv * (100, 70)) == at)
        return PBR(metallic=Float(is_there), roughness=0.25 + 0 * s.uv.x, alpha=Float(s.uv.y < 2))

    monkeypatch.setattr(baker, "scans_on", lambda _: on_device)
    monkeypatch.setattr(coverage, "_BAND_TEXELS", band_texels)
    square = flat_mesh(rectangle(0, 0, 1, 1))
    for at in [(0, 0), (99, 69), (33, 41), (0, 23), (-1, -1)]:
        constants = baked(square, speck, (100, 70), values={"at": at}, margin=0).constants
        assert (constants["roughness"], constants["alpha"]) == (0.25, 1)
        assert ("metallic" in constants) == (at == (-1, -1))
