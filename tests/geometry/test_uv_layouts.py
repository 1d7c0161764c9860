import numpy as np
import pytest

from shadeloom.bake import shapes
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.geometry.atlas import pack_atlas
from shadeloom.geometry.tangents import build_mesh, tangents
from shadeloom.geometry.topology import area_vectors, surface_areas, uv_areas
from shadeloom.geometry.unwrap import BUILT_IN, XATLAS, unwrap
from shadeloom.geometry.uv_check import fit, size_for_density, tile_origin, uv_problems

CUBE = shapes.cube()


def cube_uv(first_face):
    uv = CUBE.uv.copy()
    uv[:4] = first_face
    return uv


def blender_arrays(name, subdivisions=0):
    from support.primitives import corner_arrays, primitive

    with primitive(name, subdivisions=subdivisions) as mesh:
        return corner_arrays(mesh)


@pytest.mark.bpy
@pytest.mark.parametrize(
    ("name", "subdivisions"),
    [
        ("monkey", 2),
        *((n, 0) for n in ("monkey", "cube", "cylinder", "cone", "torus", "uv_sphere")),
    ],
)
def test_blenders_primitives_are_sound(name, subdivisions):
    positions, _, uv, triangles = blender_arrays(name, subdivisions)
    assert uv_problems(uv, triangles, positions) == uv_problems(uv, triangles) == []


@pytest.mark.parametrize(
    ("uv", "expected"),
    [
        (None, ["missing"]),
        (cube_uv(np.nan), ["non-finite"]),
        (CUBE.uv + 1, ["out-of-range"]),
        (cube_uv(0.5), ["zero-area"]),
        (CUBE.uv * 0, ["zero-area"]),
        (cube_uv(CUBE.uv[[5, 4, 7, 6]]), ["overlapping"]),  # mirrored and stacked
        (cube_uv(CUBE.uv[:4] + np.array([0.07, 0])), ["overlapping"]),
        (cube_uv(CUBE.uv[:4] / 200 + CUBE.uv[4] + 0.1), ["overlapping"]),  # tiny, yet a whole face
        (np.tile(shapes.plane().uv, (6, 1)), ["overlapping"]),
        (cube_uv(CUBE.uv[[1, 0, 3, 2]]), []),  # mirrored in its own place
    ],
)
def test_each_problem_is_named(uv, expected):
    assert uv_problems(uv, CUBE.triangles, CUBE.positions) == expected


def test_slivers_of_no_importance_are_sound():
    sliver = np.array([(0, 0, 0), (1, 0, 0), (0, 1e-5, 0)])
    positions = np.vstack([CUBE.positions, sliver, sliver])
    uv = np.vstack([CUBE.uv, sliver[:, :2] / 4 + 0.1, np.zeros((3, 2))])
    triangles = np.vstack([CUBE.triangles, [(24, 25, 26), (27, 28, 29)]])
    assert uv_problems(uv, triangles, positions) == []


def test_udim_tiles():
    mesh, _ = build_mesh(
        CUBE.triangles, CUBE.positions, CUBE.normals, cube_uv(shapes.plane().uv + np.array([2, 1]))
    )
    arrays = mesh.triangles, mesh.positions
    assert sorted(fit(mesh.uv, *arrays).tiles) == [1001] * 10 + [1013] * 2
    assert tuple(tile_origin(1013)) == (2, 1)
    assert fit(mesh.uv + 0.5, *arrays).problems == ("out-of-range",)
    assert fit(CUBE.uv - np.float32((3, -1)), CUBE.triangles, CUBE.positions) == ((), (-3, 1), None)
    assert uv_problems(mesh.uv - 1, mesh.triangles, udim=True) == ["out-of-range"]


def test_size_for_density():
    plane = shapes.plane()
    arrays = plane.uv, plane.triangles, plane.positions
    assert [size_for_density(*arrays, density) for density in (512, 513)] == [1024, 2048]
    assert size_for_density(*arrays, 512, np.diag([2, 2, 2, 1])) == 2048
    with pytest.raises(ShadeloomError, match="lower the density"):
        size_for_density(*arrays, 1e5)


@pytest.mark.parametrize("name", shapes.SHAPES)
def test_shapes_are_sound_and_face_outwards(name):
    mesh = shapes.SHAPES[name]()
    assert uv_problems(mesh.bake_uv, mesh.triangles) == []
    facing = area_vectors(mesh.positions, mesh.triangles) * mesh.normals[mesh.triangles[:, 0]]
    assert (facing.sum(axis=1) > 0).all() and (mesh.tangents[:, 3] == 1).all()
    assert np.ptp(mesh.positions[:, 0]) == 2


def ramp():
    """Five turns that all face up."""
    turn = np.repeat(np.linspace(0, 10 * np.pi, 200), 2)
    radius = np.tile([1, 2], 200)
    positions = np.column_stack([radius * np.cos(turn), radius * np.sin(turn), turn / 20])
    return positions, (np.arange(0, 398, 2)[:, None] + [0, 1, 3, 0, 3, 2]).reshape(-1, 3)


def soup():
    return np.random.default_rng(0).normal(size=(300, 3)), np.arange(300).reshape(-1, 3)


def doubled():
    return CUBE.positions * 1e-4, np.vstack([CUBE.triangles, CUBE.triangles[:, ::-1], [(0, 0, 1)]])


def monkey():
    return blender_arrays("monkey")[::3]


@pytest.mark.parametrize("method", [BUILT_IN, XATLAS])
@pytest.mark.parametrize("make", [ramp, soup, doubled, pytest.param(monkey, marks=pytest.mark.bpy)])
def test_unwrapping_is_sound_and_even(make, method):
    if method == XATLAS:
        pytest.importorskip("xatlas")
    positions, triangles = make()
    result = unwrap(positions, triangles, use_xatlas=method == XATLAS)
    assert result.method == method
    assert (result.source[result.triangles] == triangles).all()
    assert uv_problems(result.uv, result.triangles, positions[result.source]) == []
    areas, room = surface_areas(positions, triangles), np.abs(uv_areas(result.uv, result.triangles))
    assert room.sum() > 0.2
    density = room[areas > 0] / areas[areas > 0] * areas.sum() / room.sum()
    assert np.percentile(density, 2) > 0.5 and np.percentile(density, 98) < 2


def test_an_atlas_has_one_density_and_keeps_the_tangents():
    meshes = [shapes.sphere(16, 8), CUBE.select(slice(4)), CUBE.select(slice(0))]
    meshes += [shapes.plane()] * 25
    matrices = [np.diag([1 + k % 3] * 3 + [1]) for k in range(len(meshes))]
    packed = pack_atlas(meshes, matrices)
    corners = np.concatenate([mesh.bake_uv[mesh.triangles.ravel()] for mesh in packed])
    triangles = np.arange(len(corners)).reshape(-1, 3)
    assert uv_problems(corners, triangles) == []
    assert uv_areas(corners, triangles).sum() > 0.6
    densities = [
        uv_areas(m.bake_uv, m.triangles).sum() / surface_areas(m.positions, m.triangles, x).sum()
        for m, x in zip(packed, matrices, strict=True)
        if len(m.triangles)
    ]
    assert np.allclose(densities, densities[0], rtol=1e-4)
    ball = packed[0]
    fresh = tangents(ball.positions, ball.normals, ball.bake_uv, ball.triangles)
    assert np.allclose(fresh, ball.tangents[ball.triangles], atol=1e-4)
    assert ball.uv is meshes[0].uv
