"""Small meshes with known UVs, and a short way to bake them."""

import numpy as np

from shadeloom.bake.baker import bake
from shadeloom.bake.job import Part, Settings
from shadeloom.geometry.tangents import build_mesh


def flat_mesh(uv, positions=None, attributes=None):
    """Separate triangles facing up. Unless positions are given, each lies at its UVs."""
    uv = np.asarray(uv, np.float32).reshape(-1, 2)
    if positions is None:
        positions = np.column_stack([uv, np.zeros(len(uv))])
    triangles = np.arange(len(uv), dtype=np.int32).reshape(-1, 3)
    normals = np.tile(np.float32([0, 0, 1]), (len(uv), 1))
    return build_mesh(triangles, np.float32(positions), normals, uv, attributes=attributes)[0]


def rectangle(left, bottom, right, top):
    a, b, c, d = (left, bottom), (right, bottom), (right, top), (left, top)
    return [a, b, c, a, c, d]


def baked(mesh, material, size=32, *, values=None, matrix=None, samples=1, **settings):
    width, height = size if isinstance(size, tuple) else (size, size)
    part = Part(mesh, material, values or {}, np.eye(4) if matrix is None else matrix)
    return bake([part], Settings(width, height, samples, **settings))


def assert_bytes(texels, expected):
    assert np.abs(np.asarray(texels)[..., : len(expected)].astype(int) - expected).max() <= 1
