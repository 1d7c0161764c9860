"""Meshes to unwrap, and a brute-force check of layouts that shares no code with the packer."""

import numpy as np

from shadeloom.geometry.unwrap import Shape


def sheet(surface, columns, rows):
    """Quads over `surface(u, v)`, with u and v from 0 to 1 as their UVs."""
    u, v = (
        x.ravel() for x in np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    )
    first = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).reshape(-1, 1)
    triangles = (first + np.array([0, 1, columns + 2, 0, columns + 2, columns + 1])).reshape(-1, 3)
    positions = np.column_stack(surface(u, v)).round(9)
    return Shape(positions, triangles, np.arange(len(triangles)) // 2, np.column_stack([u, v]))


def plane(width=1.0, height=1.0, columns=1, rows=1):
    return sheet(lambda u, v: (u * width, v * height, 0 * u), columns, rows)


def torus(columns=16, rows=8, thickness=0.4):
    def surface(u, v):
        radius = 1 + thickness * np.cos(2 * np.pi * v)
        turn = 2 * np.pi * u
        return radius * np.cos(turn), radius * np.sin(turn), thickness * np.sin(2 * np.pi * v)

    return sheet(surface, columns, rows)


def ramp(turns=3.0, rise=1.0, inner=1.0, columns=60):
    def surface(u, v):
        turn = 2 * np.pi * turns * u
        return (inner + v) * np.cos(turn), (inner + v) * np.sin(turn), rise * u

    return sheet(surface, columns, 1)


def box(size=(1, 1, 1), cuts=1):
    """Six sides, whose UVs lie on one another."""
    side = sheet(lambda u, v: (u - 0.5, v - 0.5, 0 * u + 0.5), cuts, cuts)
    sides = [np.roll(side.positions * (s, 1, s), k, axis=1) for k in range(3) for s in (1, -1)]
    triangles = np.vstack([side.triangles + k * len(side.positions) for k in range(6)])
    faces = np.arange(len(triangles)) // 2
    return Shape(np.vstack(sides).round(9) * size, triangles, faces, np.tile(side.uv, (6, 1)))


def rock(cuts, roughness, seed=0):
    """A ball without UVs, whose vertices are moved in or out by a share of an edge."""
    cube = box(cuts=cuts)
    points, vertex = np.unique(cube.positions + 0.0, axis=0, return_inverse=True)
    radius = 1 + np.random.default_rng(seed).normal(size=(len(points), 1)) * roughness * 1.5 / cuts
    points *= radius / np.linalg.norm(points, axis=1, keepdims=True)
    return Shape(points, vertex.ravel()[cube.triangles], cube.faces)


def polygon(points):
    """One face, as a fan."""
    spokes = np.arange(1, len(points) - 1)
    return Shape(points, np.column_stack([0 * spokes, spokes, spokes + 1]), 0 * spokes)


def signed_areas(uv):
    a, b = (uv[:, k].astype(float) - uv[:, 0] for k in (1, 2))
    return (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2


def true_areas(shape):
    a, b, c = shape.positions.astype(float)[shape.triangles.T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2


def used_share(packed):
    return sum(np.abs(signed_areas(uv)).sum() for uv in packed.uv)


def check_layout(shapes, packed, width, height):
    """Assert all that a bake needs of a layout."""
    for shape, uv in zip(shapes, packed.uv, strict=True):
        assert uv.shape == (len(shape.triangles), 3, 2) and uv.dtype == np.float32
        _check_faces(shape, uv, width * height, packed.density)
    texels = np.concatenate(packed.uv).astype(float) * (width, height)
    assert (np.minimum(texels, (width, height) - texels) >= packed.gap / 2 - 1e-3).all()
    owners = np.repeat(np.arange(len(shapes)), [len(uv) for uv in packed.uv])
    islands = _islands(texels, owners)
    drawn = np.ptp(texels, axis=1).any(axis=1)
    texels, islands = texels[drawn], islands[drawn]
    low, high = texels.min(axis=1), texels.max(axis=1)
    near = (low[:, None] < high + packed.gap).all(axis=2)
    one, other = np.nonzero(np.triu(near & near.T, 1))
    a, b = texels[one], texels[other]
    assert np.minimum(_depth(a, b), _depth(b, a)).max(initial=0) < 0.02, "triangles overlap"
    a, b = (x[islands[one] != islands[other]] for x in (a, b))
    assert np.minimum(_distance(a, b), _distance(b, a)).min(initial=9) >= packed.gap - 1e-3


def _check_faces(shape, uv, texels, density):
    faces = np.arange(len(uv)) if shape.faces is None else np.unique(shape.faces, False, True)[1]
    places = {}
    for key, place in zip(
        zip(faces.repeat(3), shape.triangles.flat, strict=True), uv.reshape(-1, 2), strict=True
    ):
        assert places.setdefault(key, place.tobytes()) == place.tobytes(), "a polygon is torn"
    surface = np.bincount(faces, true_areas(shape))
    covered = np.bincount(faces, np.abs(signed_areas(uv))) * texels
    real = surface > 1e-6 * surface.max()
    assert (covered[real] > 0.02 * surface[real] * density**2).all(), "a face has no room"
    assert not covered[surface == 0].any(), "a collapsed face has room"


def _islands(texels, owners):
    """Labels for the triangles that share places."""
    parents = list(range(len(texels)))

    def root(node):
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    seen = {}
    for triangle, corners in enumerate(texels.tolist()):
        for corner in corners:
            other = root(seen.setdefault((owners[triangle], *corner), triangle))
            parents[root(triangle)] = other
    return np.array([root(node) for node in range(len(parents))])


def _depth(a, b):
    """How far two triangles reach into each other, across the edges of the first."""
    normals = (np.roll(a, 1, axis=1) - a)[..., ::-1] * (1, -1)
    length = np.linalg.norm(normals, axis=2)
    p, q = (np.einsum("nex,ncx->nec", normals, x) for x in (a, b))
    shared = np.minimum(p.max(axis=2), q.max(axis=2)) - np.maximum(p.min(axis=2), q.min(axis=2))
    return np.where(length > 0, shared / np.maximum(length, 1e-30), np.inf).min(axis=1)


def _distance(a, b):
    """From the corners of the first triangle to the edges of the second."""
    edge, offset = (np.roll(b, 1, axis=1) - b)[:, None], a[:, :, None] - b[:, None]
    along = ((offset * edge).sum(axis=3) / np.maximum((edge**2).sum(axis=3), 1e-30)).clip(0, 1)
    return np.linalg.norm(offset - along[..., None] * edge, axis=3).min(axis=(1, 2))
