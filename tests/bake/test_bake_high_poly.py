"""Baking from high-poly parts, on shapes whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest
from bake_meshes import assert_bytes

from shadeloom import *
from shadeloom.bake import shapes
from shadeloom.bake.baker import bake
from shadeloom.bake.job import Part, Settings
from shadeloom.bake.shading import projection
from shadeloom.bake.vertices import bake_vertices

PLANE, CUBE, BALL = shapes.plane(), shapes.cube(), shapes.sphere()
X, Y = np.meshgrid(*[(np.arange(32) + 0.5) / 16 - 1] * 2)


@material
def paint(sh, s, colour: Color = (0, 0, 1), slope: Float = 0.0, radius: Float = 0.0):
    return PBR(
        base_color=colour,
        metallic=s.uv.x,
        roughness=0.25 + s.curvature_at(radius) / 8,
        height=slope * s.position.x,
    )


def placed(mesh, scale=(1, 1, 1), at=(0, 0, 0), **values):
    matrix = np.diag([*map(float, scale), 1])
    matrix[:3, 3] = at
    return Part(mesh, paint, values, matrix)


def projected(high, low=PLANE, reach=1.0, samples=1, backend="wgpu"):
    settings = Settings(32, 32, samples, backend=backend, height_map=True)
    return bake([Part(low, paint, high=high, reach=reach)], settings)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_ball_over_a_plane(mirror, backend, monkeypatch):
    monkeypatch.setattr(projection, "CHUNK_TRIANGLES", 1500)
    ball = placed(BALL, (0.75 * mirror, 0.75, 0.75), colour=(1, 0, 0), radius=0.1)
    maps = projected([ball], backend=backend)
    inner, outer = np.hypot(X, Y) < 0.7, np.hypot(X, Y) > 0.75
    z = np.sqrt(np.maximum(0.75**2 - X**2 - Y**2, 0))
    np.testing.assert_allclose(maps.height[inner], z[inner], atol=0.005)
    normals = np.dstack([X, Y, z]) / 0.75
    assert np.abs(maps.images["normal"][..., :3] / 127.5 - 1 - normals)[inner].max() < 0.012
    assert_bytes(maps.images["base_color"][inner], (255, 0, 0))
    assert_bytes(maps.images["orm"][inner], (255, round((0.25 + 1 / 0.75 / 8) * 255)))
    assert_bytes(maps.images["base_color"][outer], (0, 0, 255))
    assert_bytes(maps.images["normal"][outer], (128, 128, 255))
    assert (maps.height[outer] == 0).all()
    assert maps.warnings[0].startswith(f"{outer.sum()} texels found no high-poly face")


@pytest.mark.parametrize("samples", [1, 4])
def test_bump_of_a_turned_part_lands_in_the_low_tangent_space(samples):
    matrix = np.array([(0, -1, 0, 0), (1, 0, 0, 0), (0, 0, 1, -0.25), (0, 0, 0, 1.0)])
    maps = projected([Part(PLANE, paint, {"slope": 0.5}, matrix)], samples=samples)
    assert_bytes(maps.images["normal"], (128, 70, 242))
    np.testing.assert_allclose(maps.height[1:-1], 0.5 * Y[1:-1] - 0.25, atol=1e-5)
    assert np.abs(maps.images["orm"][..., 2] - (Y + 1) * 127.5)[1:-1].max() <= 1
    assert maps.constants["roughness"] == 0.25 and not maps.warnings


def test_the_outermost_front_face_within_reach_wins():
    near, floating = placed(PLANE, at=(0, 0, 0.01)), placed(PLANE, at=(0, 0, 0.2))
    neighbour = placed(PLANE, (1, 1, -1), (0, 0, 0.3))
    for reach, height in ((0.5, 0.2), (0.1, 0.01), (0, 0.01)):
        maps = projected([near, floating, neighbour], reach=reach)
        np.testing.assert_allclose(maps.height, height, atol=1e-5)
    assert "1024 texels" in projected([floating], reach=0.1).warnings[0]


def test_a_texel_blends_the_parts_that_its_samples_meet():
    @material
    def coated(sh, s):
        return PBR(base_color=(1, 1, 1), clearcoat=1.0)

    black = placed(PLANE, colour=(0, 0, 0))
    white = replace(placed(PLANE, at=(1 + 1 / 32, 0, 0.1)), material=coated, values={})
    images = projected([black, white], samples=4).images
    assert images["base_color"][9, 15:18, 0].tolist() == [0, 188, 255]
    assert images["clearcoat"][9, 15:18, 0].tolist() == [0, 128, 255]


def test_rays_follow_smoothed_normals_over_hard_edges():
    """A cube's smoothed normals point away from its centre."""
    ball = placed(BALL, (1.5, 1.5, 1.5))
    found = bake_vertices(Part(CUBE, paint, high=[ball], reach=0.6))
    np.testing.assert_allclose(found.channels["height"], 1.5 - 3**0.5, atol=0.005)
    np.testing.assert_allclose(found.channels["normal"], CUBE.positions / 3**0.5, atol=0.002)
    missed = bake_vertices(Part(CUBE, paint, high=[ball], reach=0.1))
    assert missed.warnings[0].startswith("24 vertices found no")


def test_detail_finer_than_a_texel_becomes_roughness():
    @material
    def ridges(sh, s):
        return PBR(roughness=0.1, height=sin(s.position.x * 16 * tau) * 0.3 / (16 * tau))

    orm = projected([Part(PLANE, ridges)], samples=16).images["orm"]
    assert orm[16, 16, 1] / 255 == pytest.approx((0.1**4 + 0.045) ** 0.25, abs=0.03)


def test_bad_requests_are_refused():
    with pytest.raises(ShadeloomError, match="reach must be"):
        Part(PLANE, paint, reach=float("nan"))
    with pytest.raises(ShadeloomError, match="of its own"):
        Part(PLANE, paint, high=[Part(PLANE, paint, high=[placed(PLANE)])])
    with pytest.raises(ShadeloomError, match="no parameter 'shine'"):
        projected([placed(PLANE, shine=1)])
