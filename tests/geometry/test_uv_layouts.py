import numpy as np
import pytest

from shadeloom.bake import shapes
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.geometry.tangents import build_mesh
from shadeloom.geometry.topology import area_vectors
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
