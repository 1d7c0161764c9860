"""Points of a surface as small triangles, each of which covers one texel. They need no UVs."""

from __future__ import annotations

import numpy as np

from ..geometry.mesh import Floats, Mesh
from ..geometry.tangents import perpendicular
from ..geometry.topology import Array, unit
from ..plan.scene import Instance, SceneMesh

_IN_A_TEXEL = np.array([(0.1, 0.1), (0.9, 0.3), (0.4, 0.9)])


def spread_over(instance: Instance, selection: Array, count: int) -> tuple[Array, Array]:
    """Points that lie evenly on some triangles: each one's triangle, and its corners' weights."""
    reached = np.cumsum(instance.areas[selection])
    places = (np.arange(count) + 0.5) / count * reached[-1]
    chosen = selection[np.searchsorted(reached, places).clip(max=len(selection) - 1)]
    return instance.mesh.triangles[chosen], np.random.default_rng(0).dirichlet((1, 1, 1), count)


def sample_mesh(mesh: SceneMesh, triangles: Array, weights: Array, first: int, side: int) -> Mesh:
    """`weights` are (samples, 3, 3). They take the texels of a square map from `first` on."""
    count = len(triangles)

    def blended(values: Floats) -> Floats:
        corners = values.take(triangles, axis=0).reshape(count, 3, -1)
        corners = np.where(np.isfinite(corners), corners, 0).astype(np.float64)
        return np.asarray(weights @ corners, np.float32).reshape(3 * count, -1)

    texels = np.column_stack(np.divmod(first + np.arange(count), side)[::-1])
    bake_uv = ((texels[:, None] + _IN_A_TEXEL).reshape(-1, 2) / side).astype(np.float32)
    normals = unit(blended(mesh.normals))
    along = perpendicular(np.zeros_like(normals), normals)
    return Mesh(
        triangles=np.arange(3 * count, dtype=np.int32).reshape(-1, 3),
        positions=blended(mesh.positions),
        normals=normals,
        bake_uv=bake_uv,
        tangents=np.column_stack([along, np.ones(len(along))]).astype(np.float32),
        uv=bake_uv if mesh.uv is None else blended(mesh.uv),
        generated=blended(mesh.generated),
        attributes={name: blended(values) for name, values in mesh.attributes.items()},
    )


def shape_of(mesh: SceneMesh) -> Mesh:
    """For masks, which read its shape alone."""
    none = np.zeros((0, 2), np.float32)
    return Mesh(mesh.triangles, mesh.positions, mesh.normals, none, none, none, mesh.generated)
