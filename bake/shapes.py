"""Meshes to bake on when there is no model."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.tangents import build_mesh
from ..geometry.topology import Array

# For each face of the cube: the directions of U and V. Their cross product points outwards.
_CUBE_FACES = (
    ((0, 1, 0), (0, 0, 1)),
    ((0, -1, 0), (0, 0, 1)),
    ((-1, 0, 0), (0, 0, 1)),
    ((1, 0, 0), (0, 0, 1)),
    ((1, 0, 0), (0, 1, 0)),
    ((1, 0, 0), (0, -1, 0)),
)
_ISLAND_SIDE = 0.28


def plane() -> Mesh:
    """Blender's default plane: 2 m wide, facing up, with UVs that fill the square."""
    uv, triangles = _grid(1, 1)
    positions = np.column_stack([uv * 2 - 1, np.zeros(4)])
    return build_mesh(triangles, positions, np.tile((0, 0, 1), (4, 1)), uv)[0]


def cube() -> Mesh:
    """A 2 m cube. Its faces are separate islands: +X, -X, +Y in the lower row, -Y, +Z, -Z above."""
    square, triangles = _grid(1, 1)
    axes = np.array(_CUBE_FACES)
    normals = np.repeat(np.cross(axes[:, 0], axes[:, 1]), 4, axis=0)
    positions = ((square * 2 - 1) @ axes).reshape(-1, 3) + normals
    face = np.arange(6)
    centres = np.column_stack([(face % 3 + 0.5) / 3, (face // 3 + 0.5) / 2])
    uv = (centres[:, None] + (square - 0.5) * _ISLAND_SIDE).reshape(-1, 2)
    triangles = (triangles + 4 * face[:, None, None]).reshape(-1, 3)
    return build_mesh(triangles, positions, normals, uv)[0]


def sphere(segments: int = 64, rings: int = 32) -> Mesh:
    """A smooth sphere 2 m across, with longitude along U and latitude along V."""
    uv, triangles = _grid(segments, rings)
    longitude, latitude = uv[:, 0] % 1 * 2 * np.pi, (uv[:, 1] - 0.5) * np.pi
    at_pole = uv[:, 1] % 1 == 0
    radius = np.where(at_pole, 0, np.cos(latitude))
    positions = np.column_stack(
        [-radius * np.cos(longitude), -radius * np.sin(longitude), np.sin(latitude)]
    )
    uv[at_pole, 0] += (0.5 - uv[at_pole, 1]) / segments  # over the middle of its triangle
    triangles = triangles[at_pole[triangles].sum(axis=1) < 2]
    used, triangles = np.unique(triangles, return_inverse=True)
    return build_mesh(triangles.reshape(-1, 3), positions[used], positions[used], uv[used])[0]


SHAPES: Mapping[str, Callable[[], Mesh]] = {"plane": plane, "cube": cube, "sphere": sphere}


def _grid(columns: int, rows: int) -> tuple[Array, Array]:
    """The unit square in cells of two triangles."""
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    corner = np.arange(u.size).reshape(u.shape)[:-1, :-1].reshape(-1, 1)
    triangles = corner + np.array([0, 1, columns + 2, 0, columns + 2, columns + 1])
    return np.column_stack([u.ravel(), v.ravel()]), triangles.reshape(-1, 3)
