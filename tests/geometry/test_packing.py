from dataclasses import replace

import numpy as np
import pytest
from layout_checks import (
    box,
    check_layout,
    plane,
    ramp,
    rock,
    signed_areas,
    torus,
    true_areas,
    used_share,
)

from shadeloom.geometry.packing import pack
from shadeloom.geometry.unwrap import Shape, unwrap


def props():
    random = np.random.default_rng(1)
    boxes = [box(random.uniform(0.1, 1.5, 3)) for _ in range(12)]
    return [*boxes, torus(), rock(4, 0.1), ramp(0.7, columns=16), plane(3, 2)]


def laid_out(shapes, width, height):
    packed = pack(unwrap(shapes), [1] * len(shapes), width, height)
    check_layout(shapes, packed, width, height)
    return packed


def tiles(count):
    tile = plane()
    positions = np.vstack([tile.positions + np.array([2 * k, 0, 0]) for k in range(count)])
    return Shape(positions, np.vstack([tile.triangles + 4 * k for k in range(count)]))


@pytest.mark.parametrize("size", [(512, 512), (2048, 512), (300, 1100), (16384, 16384)])
def test_an_atlas_is_well_used_and_has_square_texels(size):
    packed = laid_out(props(), *size)
    assert used_share(packed) > 0.65 and packed.gap >= 3
    edges = np.linalg.norm(np.diff(packed.uv[-1][0] * size, axis=0), axis=1)
    assert np.allclose(edges, np.array([3, 2]) * packed.density, rtol=1e-3)


@pytest.mark.bpy
@pytest.mark.parametrize("has_uv", [True, False])
def test_suzanne_is_well_packed(has_uv):
    from support.primitives import corner_arrays, primitive

    with primitive("monkey") as mesh:
        positions, _, uv, triangles = corner_arrays(mesh)
    shape = Shape(positions, triangles, uv=uv if has_uv else None)
    assert used_share(laid_out([shape], 1024, 1024)) > 0.65


def test_one_square_fills_the_map_up_to_half_of_the_wide_gap():
    packed = laid_out([plane()], 1024, 1024)
    assert packed.gap == 8 and packed.density == pytest.approx(1016, abs=0.1)


def test_scales_share_out_the_texels():
    shapes, scales = [box(), box(), rock(4, 0)], [1, 3, 0.5]
    packed = pack(unwrap(shapes), scales, 512, 512)
    for shape, scale, uv in zip(shapes, scales, packed.uv, strict=True):
        expected = true_areas(shape).sum() * (scale * packed.density / 512) ** 2
        assert np.abs(signed_areas(uv)).sum() == pytest.approx(expected, rel=1e-2)


def test_small_islands_fill_a_hole():
    wall = plane(10, 10, 5, 5)
    solid = ~np.isin(wall.faces, [6, 7, 8, 11, 12, 13])
    wall = replace(wall, triangles=wall.triangles[solid], faces=wall.faces[solid])
    assert laid_out([wall, tiles(12)], 512, 512).density > 50


@pytest.mark.parametrize("shape", [plane(200, 1, 100), ramp(1, 0, inner=20, columns=128)])
def test_long_strips_and_big_rings_are_cut(shape):
    assert used_share(laid_out([shape, box()], 1024, 1024)) > 0.55


def test_a_crowd_of_crosses_is_well_packed():
    grid = plane(3, 4, 3, 4)
    solid = np.isin(grid.faces, [1, 4, 6, 7, 8, 10])
    cross = replace(grid, triangles=grid.triangles[solid], faces=grid.faces[solid])
    scales = np.random.default_rng(0).uniform(0.5, 2, 520)
    assert used_share(pack(unwrap([cross] * 520), list(scales), 2048, 2048)) > 0.65


def test_a_tiny_island_is_a_texel_wide_and_high():
    packed = laid_out([plane(100, 100), plane(1e-3, 1e-3), plane(20, 1e-3)], 128, 128)
    for uv in packed.uv:
        assert (np.ptp(uv.reshape(-1, 2), axis=0) * 128 > 0.999).all()


@pytest.mark.parametrize(
    ("count", "width", "height", "has_room"),
    [
        (200, 64, 64, True),
        (256, 64, 64, True),
        (257, 64, 64, False),
        (300, 8, 8, False),
        (1, 1, 1, False),
        (5, 1, 1, False),
        (40, 2, 500, False),
        (40, 16384, 4, True),
    ],
)
def test_the_gap_shrinks_only_when_there_are_too_many_islands(count, width, height, has_room):
    packed = laid_out([tiles(count)], width, height)
    assert (packed.gap >= 3) == has_room and packed.density > 0
