import numpy as np
import pytest

from shadeloom.bake import shapes
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.geometry.tangents import build_mesh, tangents
from shadeloom.geometry.topology import uv_areas


def mirror(mesh, positions, uv):
    uv[:] = np.column_stack([np.abs(positions[:, 0]), positions[:, 2] + positions[:, 1] / 3])


def collapse_uvs(mesh, positions, uv):
    uv[30::111] = uv[31::111]


def collapse_edges(mesh, positions, uv):
    for edge in list(mesh.edges)[5::97]:
        mesh.vertices[edge.vertices[0]].co = mesh.vertices[edge.vertices[1]].co


@pytest.mark.bpy
@pytest.mark.parametrize(
    ("name", "smooth", "change"),
    [
        ("monkey", True, None),
        ("monkey", False, None),
        ("uv_sphere", True, None),
        ("cylinder", False, None),
        ("torus", True, None),
        ("monkey", True, mirror),
        ("uv_sphere", True, collapse_uvs),
        ("torus", True, collapse_edges),
    ],
)
def test_tangents_equal_blenders(name, smooth, change):
    from support.primitives import corner_arrays, primitive

    with primitive(name, smooth=smooth) as mesh:
        if change:
            positions, _, uv, _ = corner_arrays(mesh)
            change(mesh, positions, uv)
            mesh.uv_layers[0].data.foreach_set("uv", uv.ravel())
            mesh.update()
        positions, normals, uv, triangles = corner_arrays(mesh)
        mesh.calc_tangents()
        theirs = np.array([(*loop.tangent, loop.bitangent_sign) for loop in mesh.loops])
    ours = tangents(positions, normals, uv, triangles).reshape(-1, 4)
    assert np.abs(np.linalg.norm(ours[:, :3], axis=1) - 1).max() < 1e-5
    assert np.abs((ours[:, :3] * normals).sum(axis=1)).max() < 1e-5
    # Where the UVs give no direction, Blender answers zero or the X axis, whatever the normal.
    no_area = np.repeat(uv_areas(uv, triangles) == 0, 3)
    defined = theirs[:, :3].any(axis=1) & ~(no_area & (theirs == (1, 0, 0, -1)).all(axis=1))
    assert defined.mean() > 0.98
    assert np.abs(ours - theirs)[defined].max() < 2e-4


def test_a_vertex_on_a_mirror_line_is_split():
    positions = np.array([(0, 0, 0), (0, 1, 0), (1, 0, 0), (-1, 0, 0), (9, 9, 9)], float)
    triangles = np.array([(0, 2, 1), (0, 1, 3)])
    uv, up = np.abs(positions[:, :2]), np.tile((0, 0, 2), (5, 1))
    mesh, source = build_mesh(triangles, positions, up, uv, attributes={"n": np.arange(5)})
    assert source.tolist() == [0, 1, 2, 3, 4, 0, 1]
    assert (source[mesh.triangles] == triangles).all()
    assert (mesh.tangents[mesh.triangles] == [[(1, 0, 0, 1)], [(-1, 0, 0, -1)]]).all()
    assert mesh.tangents[4].tolist() == [1, 0, 0, 1]
    assert (mesh.attributes["n"] == source[:, None]).all()
    assert (mesh.normals == (0, 0, 1)).all()


def test_nonsense_still_gives_unit_perpendicular_tangents():
    random = np.random.default_rng(1)
    positions, normals = random.integers(-1, 2, (2, 60, 3))
    uv = random.choice([0, 1, np.nan, 1e30], (60, 2))
    mesh, _ = build_mesh(random.integers(0, 60, (300, 3)), positions, normals, uv)
    assert np.allclose(np.linalg.norm(mesh.tangents[:, :3], axis=1), 1, atol=1e-5)
    assert np.allclose((mesh.tangents[:, :3] * mesh.normals).sum(axis=1), 0, atol=1e-5)


def test_an_empty_mesh_builds_and_one_at_infinity_is_refused():
    nothing = np.zeros((0, 3))
    assert not len(build_mesh(nothing.astype(int), nothing, nothing, nothing[:, :2])[0].tangents)
    plane = shapes.plane()
    with pytest.raises(ShadeloomError, match="infinity"):
        build_mesh(plane.triangles, plane.positions + np.inf, plane.normals, plane.uv)
