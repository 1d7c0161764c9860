"""MikkTSpace tangents, as Blender computes them for a mesh of triangles.

Blender ignores the tangents in a glTF file and computes its own, so a normal map is only right in
every viewer if the two are equal.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..cache import cached, digest
from ..edsl.errors import ShadeloomError
from .mesh import Floats, Indices, Mesh
from .topology import Array, components, shared_edges, split_vertices, unit, weld

_TINY = np.finfo(np.float32).tiny
_BATCH = 8192  # triangles whose temporaries fit the processor's cache
_ADOPTION_ROUNDS = 8


class VertexTangents(NamedTuple):
    """New triangles, each vertex's source vertex, and a tangent for each vertex."""

    triangles: Indices
    source: Indices
    tangents: Floats

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)


def tangents(positions: Array, normals: Array, uv: Array, triangles: Array) -> Floats:
    """The tangent at each corner, (triangles, 3, 4), with the bitangent's sign last.

    Each is of unit length and perpendicular to its normal, even where the UVs give it no direction.
    """
    positions, uv = np.asarray(positions, np.float32), np.asarray(uv, np.float32)
    normals = np.asarray(normals, np.float32)
    if not len(triangles):
        return np.zeros((0, 3, 4), np.float32)
    welded = weld(positions, normals, uv)[triangles]
    normals = unit(normals)
    shares, side, collapsed = _measure(positions, normals, uv, welded)
    group = _groups(welded, side, collapsed)
    # One row for each group, found through the corner that names the group.
    leaders = np.flatnonzero(group == np.arange(len(group)))
    total = np.stack([np.bincount(group, share, len(group))[leaders] for share in shares], axis=1)
    table = np.empty((len(group), 4), np.float32)
    table[leaders, :3] = perpendicular(total, normals[welded.ravel()[leaders]])
    table[leaders, 3] = np.where(side[leaders // 3] > 0, 1, -1)
    return table.take(group, axis=0).reshape(-1, 3, 4)


def vertex_tangents(
    positions: Array, normals: Array, uv: Array, triangles: Array
) -> VertexTangents:
    """Tangents at vertices. The arrays are kept for the next caller, and are read-only."""

    def compute() -> VertexTangents:
        corners = tangents(positions, normals, uv, triangles)
        split, source, values = split_vertices(triangles, corners, len(positions))
        unused = np.flatnonzero(values[:, 3] == 0)
        values[unused, :3] = perpendicular(values[unused, :3], unit(normals[unused]))
        values[unused, 3] = 1
        for array in (split, source, values):
            array.flags.writeable = False
        return VertexTangents(split, source, values)

    return cached(("tangents", digest(positions, normals, uv, triangles)), compute)


def _arbitrary_tangents(
    positions: Array, normals: Array, uv: Array, triangles: Array
) -> VertexTangents:
    values = np.ones((len(positions), 4), np.float32)
    values[:, :3] = perpendicular(np.zeros_like(normals), unit(normals))
    return VertexTangents(
        triangles.astype(np.int32), np.arange(len(values), dtype=np.int32), values
    )


def build_mesh(
    triangles: Array,
    positions: Array,
    normals: Array,
    bake_uv: Array,
    uv: Array | None = None,
    generated: Array | None = None,
    attributes: Mapping[str, Array] | None = None,
    *,
    any_tangents: bool = False,
) -> tuple[Mesh, Indices]:
    """A Mesh with tangents, and for each of its vertices the given vertex that it came from.

    Triangles keep their order and vertices their numbers. A vertex that needs two tangents is
    copied to the end. `uv` defaults to `bake_uv`, and `generated` to Blender's automatic space.
    The Mesh may share the given arrays, so it must not be written to.
    With `any_tangents`, they only lie in the surface, which takes far less time.
    """
    if not np.isfinite(positions).all():
        raise ShadeloomError("the mesh has vertices at NaN or infinity: delete or move them")
    make = _arbitrary_tangents if any_tangents else vertex_tangents
    triangles, source, frames = make(positions, normals, bake_uv, triangles)

    def spread(values: Array) -> Floats:
        rows = np.asarray(values, np.float32)
        rows = rows[:, None] if rows.ndim == 1 else rows
        return np.ascontiguousarray(rows) if len(source) == len(rows) else rows.take(source, axis=0)

    mesh = Mesh(
        triangles=triangles,
        positions=spread(positions),
        normals=unit(spread(normals)),
        bake_uv=spread(bake_uv),
        tangents=frames,
        uv=spread(bake_uv if uv is None else uv),
        generated=spread(generated_coordinates(positions) if generated is None else generated),
        attributes={name: spread(values) for name, values in (attributes or {}).items()},
    )
    return mesh, source


def generated_coordinates(positions: Array, extent: Array | None = None) -> Floats:
    """Positions in Blender's automatic texture space around `extent`, or around themselves."""
    axes = np.ascontiguousarray((positions if extent is None else extent).T)
    if not axes.size:
        return np.zeros((len(positions), 3), np.float32)
    low, high = axes.min(axis=1), axes.max(axis=1)
    half = np.where(high == low, 1, np.maximum((high - low) / 2, 1e-5))
    return np.asarray((positions - (low + high) / 2) / (2 * half) + 0.5, np.float32)


def perpendicular(vectors: Array, normals: Array) -> Array:
    """Unit vectors in the normals' planes, as near to `vectors` as can be, or else to an axis."""
    axis = np.where(np.abs(normals[:, :1]) < 0.99, (1.0, 0.0, 0.0), (0.0, 1.0, 0.0))

    def flatten(rows: Array) -> Array:
        return np.asarray(rows - normals * np.einsum("ij,ij->i", rows, normals)[:, None])

    flat = flatten(unit(vectors, axis))
    return unit(np.where(np.einsum("ij,ij->i", flat, flat)[:, None] > 1e-4, flat, flatten(axis)))


def _measure(
    positions: Array, normals: Array, uv: Array, triangles: Array
) -> tuple[Array, Array, Array]:
    """Each corner's share of a tangent; each triangle's UV winding, and whether it is collapsed.

    The winding is 1 or -1, or 0 where the triangle has no area to tell it by.
    """
    shares = np.empty((3, len(triangles), 3), np.float32)
    side = np.empty(len(triangles), np.int8)
    collapsed = np.empty(len(triangles), bool)
    columns = [np.ascontiguousarray(values.T) for values in (positions, normals, uv)]
    for start in range(0, len(triangles), _BATCH):
        batch = slice(start, start + _BATCH)
        # Indexed by component, corner and triangle, which keeps numpy's inner loops long.
        p, n, t = (values.take(triangles[batch].T, axis=1) for values in columns)
        with np.errstate(all="ignore"):
            forth = p[:, [1, 2, 0]] - p
            back = -forth[:, [2, 0, 1]]
            collapsed[batch] = (forth == 0).all(axis=0).any(axis=0)
            (u1, u2), (v1, v2) = t[:, 1:] - t[:, :1]
            area = u1 * v2 - v1 * u2
            along = v2 * forth[:, 0] - v1 * back[:, 0]
            across = u1 * back[:, 0] - u2 * forth[:, 0]
            sizes = np.stack([np.abs(area), _dot(along, along), _dot(across, across)])
            sound = ((sizes > _TINY) & np.isfinite(sizes)).all(axis=0) & ~collapsed[batch]
            side[batch] = np.where(sound, np.sign(area), 0)
            angle = np.arccos(np.clip(_dot(_project(forth, n), _project(back, n)), -1, 1))
            share = _project((along / np.sqrt(sizes[1]))[:, None], n) * (angle * side[batch])
        shares[:, batch] = np.where(sound, share, 0).transpose(0, 2, 1)
    return shares.reshape(3, -1), side, collapsed


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])


def _project(vectors: Array, normals: Array) -> Array:
    flat = vectors - normals * _dot(vectors, normals)
    return np.asarray(flat / np.sqrt(np.maximum(_dot(flat, flat), _TINY)))


def _groups(triangles: Array, side: Array, collapsed: Array) -> Indices:
    """For each corner, the first corner of its fan of neighbours with the same UV winding.

    A triangle without a winding gets a neighbour's, in `side`.
    """
    whole = np.flatnonzero(~collapsed)
    a, b = shared_edges(triangles[whole])
    corners = (whole[:, None] * 3 + np.arange(3)).ravel()
    a, b = corners[a], corners[b]
    following = (np.arange(len(triangles))[:, None] * 3 + np.array([1, 2, 0])).ravel()
    # Across each edge, the two pairs of corners that share a vertex.
    a, b = np.concatenate([a, following[a]]), np.concatenate([following[b], b])

    def fans() -> Indices:
        winding = np.repeat(side, 3)
        joined = winding[a] * winding[b] > 0
        return components(triangles.size, a[joined], b[joined])

    group = fans()
    if not side[whole].all():
        _adopt_windings(side, group, a, b)
        group = fans()
    if collapsed.any():  # These borrow from the first whole triangle at the same vertex.
        vertices = triangles.ravel()
        lender = np.full(vertices.max() + 1, len(group))
        np.minimum.at(lender, vertices[corners], corners)
        borrowers = np.flatnonzero(np.repeat(collapsed, 3) & (lender[vertices] < len(group)))
        group[borrowers] = group[lender[vertices[borrowers]]]
    return group


def _adopt_windings(side: Array, group: Array, a: Array, b: Array) -> None:
    """Fans grow in the order of their first corners, and claim the undecided that they meet."""
    undecided = np.repeat(side == 0, 3)
    takers, givers = np.concatenate([a, b]), np.concatenate([b, a])
    takers, givers = takers[undecided[takers]], givers[undecided[takers]]
    unclaimed = len(group)
    claim = np.where(undecided, unclaimed, group)
    for _ in range(_ADOPTION_ROUNDS):
        np.minimum.at(claim, takers, claim[givers])
    first = claim.reshape(-1, 3)[takers // 3].min(axis=1, initial=unclaimed)
    side[takers[first < unclaimed] // 3] = side[first[first < unclaimed] // 3]
