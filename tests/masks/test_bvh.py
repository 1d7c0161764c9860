"""The tree's three questions, against every triangle tried in numpy."""

import numpy as np
import pytest

from shadeloom import (
    Bool,
    Buffer,
    Bvh,
    Float,
    Hit,
    Int,
    Output,
    ShadeloomError,
    Vec3,
    build_bvh,
    kernel,
    thread_index,
)
from shadeloom.bake.shapes import cube, sphere


@kernel
def ask(
    mesh: Bvh,
    origins: Buffer[Vec3],
    directions: Buffer[Vec3],
    hits: Output[Hit],
    blocked: Output[Bool],
    nearest: Output[Hit],
    limit: Float = 1e30,
    group: Int = -1,
):
    i = thread_index()
    hits[i] = mesh.cast(origins[i], directions[i], limit, group)
    blocked[i] = mesh.blocks(origins[i], directions[i], limit, group)
    nearest[i] = mesh.nearest(origins[i], limit, group)


def answers(tree, origins, directions, **more):
    return ask.run(mesh=tree, origins=origins, directions=directions, grid=len(origins), **more)


def first_hits(corners, origins, directions):
    a, ab, ac = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    p, s = np.cross(directions[:, None], ac), origins[:, None] - a
    q, det = np.cross(s, ab), (p * ab).sum(-1)
    with np.errstate(all="ignore"):
        u, v, t = ((x * y).sum(-1) / det for x, y in ((s, p), (directions[:, None], q), (ac, q)))
        return np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf).min(axis=1)


def distances(corners, points):
    relative = corners - points[:, None, None]
    edges = np.roll(corners, -1, axis=1) - corners
    along = np.clip(-(relative * edges).sum(-1) / (edges * edges).sum(-1), 0, 1)
    to_edges = np.linalg.norm(relative + edges * along[..., None], axis=-1).min(-1)
    normals = np.cross(edges[:, 0], edges[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    is_over = ((relative * np.cross(edges, normals[:, None])).sum(-1) >= 0).all(-1)
    return np.where(is_over, abs((relative[:, :, 0] * normals).sum(-1)), to_edges).min(1)


def soup(count, size):
    random = np.random.default_rng(count)
    return random.uniform(-1, 1, (count, 1, 3)) + random.normal(0, size, (count, 3, 3))


SCENES = {
    "one triangle": lambda: soup(1, 2.0),
    "soup": lambda: soup(500, 0.15),
    "clustered": lambda: soup(14_000, 0.02),
    "on a vast floor": lambda: [*soup(300, 0.1), [(-90, -90, -1), (90, -90, -1), (0, 90, -1)]],
    "copies": lambda: np.tile(soup(3, 1.0), (100, 1, 1)),
    "ever smaller": lambda: (soup(1, 2.0) + 0.5) * 0.9 ** np.arange(150)[:, None, None],
}


def tree_of(corners, groups=0):
    return build_bvh(corners.reshape(-1, 3), np.arange(len(corners) * 3).reshape(-1, 3), groups)


def rays(count):
    random = np.random.default_rng(1)
    origins, directions = random.uniform(-1.5, 1.5, (2, count, 3))
    directions -= origins
    directions[:6] = np.vstack([np.eye(3), -np.eye(3)])
    return origins, directions


@pytest.mark.parametrize("name", SCENES)
def test_answers_equal_brute_force(name):
    corners = np.array(SCENES[name](), np.float32).astype(float)
    origins, directions = rays(40 if len(corners) > 1000 else 200)
    hits, blocked, nearest = answers(tree_of(corners), origins, directions)
    expected = first_hits(corners, origins, directions)
    found = np.isfinite(expected)
    assert found.any()
    assert (blocked == found).all()
    assert ((hits["triangle"] >= 0) == found).all()
    np.testing.assert_allclose(hits["distance"][found], expected[found], rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(nearest["distance"], distances(corners, origins), atol=2e-5)
    reached = (origins + directions * hits["distance"][:, None])[found]
    np.testing.assert_allclose(hits["position"][found], reached, atol=1e-3)
    for hit in (hits[found], nearest):
        weights = np.column_stack([1 - hit["weights"].sum(1), hit["weights"]])
        blended = (corners[hit["triangle"]] * weights[..., None]).sum(1)
        np.testing.assert_allclose(hit["position"], blended, atol=1e-4)


def test_limits_and_groups_hide_triangles():
    corners, (origins, directions) = soup(400, 0.2), rays(200)
    groups = np.arange(400) % 3
    hits, blocked, nearest = answers(
        tree_of(corners, groups), origins, directions, limit=0.3, group=1
    )
    expected = first_hits(corners[groups == 1], origins, directions)
    assert (blocked == (expected < 0.3)).all()
    np.testing.assert_allclose(hits["distance"], np.minimum(expected, 0.3), atol=1e-5)
    gaps = distances(corners[groups == 1], origins)
    np.testing.assert_allclose(nearest["distance"], np.minimum(gaps, 0.3), atol=1e-5)
    assert ((nearest["triangle"] >= 0) == (gaps < 0.3)).all()


@pytest.mark.parametrize("shape", [cube, sphere])
def test_no_ray_slips_through_an_edge_or_a_vertex(shape):
    mesh = shape()
    corners = mesh.positions[mesh.triangles]
    targets = np.vstack([mesh.positions, corners[:, :2].mean(1), corners[:, 1:].mean(1)])
    hits, _, _ = answers(build_bvh(mesh.positions, mesh.triangles), targets * 0, targets)
    np.testing.assert_allclose(hits["distance"], 1, atol=1e-5)
    assert ((hits["normal"] * targets).sum(1) > 0.9).all()


def test_an_empty_mesh_is_never_found():
    hits, blocked, nearest = answers(build_bvh([], []), *rays(8))
    assert not blocked.any()
    assert (hits["triangle"] == -1).all()
    assert (nearest["triangle"] == -1).all()


def test_trees_are_kept_by_content():
    corners = soup(20, 0.1)
    first = tree_of(corners)
    assert tree_of(corners.copy()) is first
    corners[3, 1, 2] += 1
    assert tree_of(corners) is not first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.eye(3), [[0, 1, 3]]), "from 0 to 2"),
        ((np.eye(3), [[0, 1, 2, 0]]), "shape"),
        ((np.eye(3), [[0.0, 1.0, 2.0]]), "integers"),
        ((np.eye(3) * np.nan, [[0, 1, 2]]), "finite"),
        ((np.eye(3), [[0, 1, 2]], [1, 2]), "for each triangle"),
    ],
)
def test_bad_meshes_are_refused(arguments, message):
    with pytest.raises(ShadeloomError, match=message):
        build_bvh(*arguments)
