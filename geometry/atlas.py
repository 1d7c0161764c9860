"""Packing UV islands into the unit square."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .mesh import Floats, Mesh
from .topology import Array, bounds, components, renumber, surface_areas, uv_areas, weld

_GAP = 8  # texels between islands, where they leave room for that
_SEARCH_STEPS = 16


def pack_atlas(
    meshes: Sequence[Mesh], matrices: Sequence[Array] | None = None, size: int = 1024
) -> list[Mesh]:
    """The meshes with their `bake_uv` side by side, at one texel density in the world.

    Each mesh's own layout must be free of overlaps. Islands are moved and scaled but never turned,
    so vertices and tangents stay as they are. `size` is the maps' shorter side, in texels.
    """
    points, islands, used = [], [], []
    count = 0
    for index, mesh in enumerate(meshes):
        matrix = None if matrices is None else matrices[index]
        surface = surface_areas(mesh.positions, mesh.triangles, matrix).sum()
        covered = np.abs(uv_areas(mesh.bake_uv, mesh.triangles)).sum()
        vertices = np.flatnonzero(np.bincount(mesh.triangles.ravel()))
        used.append(vertices)
        scale = np.sqrt(surface / covered) if covered else 0.0
        points.append(mesh.bake_uv[vertices].astype(np.float64) * scale)
        islands.append(renumber(_islands(mesh)[vertices]) + count)
        count = islands[-1].max(initial=count - 1) + 1
    if not count:
        return list(meshes)
    packed = pack_islands(np.concatenate(points), np.concatenate(islands), size)
    pieces = np.split(packed, np.cumsum([len(vertices) for vertices in used]))
    result = []
    for mesh, vertices, piece in zip(meshes, used, pieces, strict=False):
        bake_uv = np.zeros_like(mesh.bake_uv)
        bake_uv[vertices] = piece
        result.append(replace(mesh, bake_uv=bake_uv))
    return result


def pack_islands(points: Array, islands: Array, size: int) -> Floats:
    """The points, with the islands (numbered from 0) in rows and as large as will fit."""
    low, high = bounds(points, islands)
    order = np.argsort(low[:, 1] - high[:, 1], kind="stable")
    extents = (high - low)[order]
    gap = min(_GAP / size, 0.3 / np.sqrt(len(order)))  # Gaps never crowd out the islands.
    fits, fails = 0.0, 1 / max(extents.max(), 1e-30)
    if (area := extents.prod(axis=1).sum()) > 0:
        fails = min(fails, 1 / np.sqrt(area))
    for _ in range(_SEARCH_STEPS):
        scale = (fits + fails) / 2
        if _shelve(extents * scale + gap)[1] <= 1:
            fits = scale
        else:
            fails = scale
    places = np.empty_like(low)
    places[order] = _shelve(extents * fits + gap)[0] + gap / 2
    return np.asarray((points - low[islands]) * fits + places[islands], np.float32)


def _islands(mesh: Mesh) -> Array:
    """A label for each vertex, shared by all that triangles or equal UVs join to it."""
    first = weld(mesh.bake_uv)
    corners = first[mesh.triangles]
    return components(len(first), corners[:, :2].ravel(), corners[:, 1:].ravel())[first]


def _shelve(boxes: Array) -> tuple[Array, float]:
    """Where boxes, tallest first, go in rows of width 1, and the height that the rows reach."""
    edges = np.concatenate([[0], np.cumsum(boxes[:, 0])])
    places = np.empty_like(boxes)
    start, height = 0, 0.0
    while start < len(boxes):
        stop = int(np.searchsorted(edges, edges[start] + 1, side="right")) - 1
        if stop == start:
            return places, np.inf
        places[start:stop, 0] = edges[start:stop] - edges[start]
        places[start:stop, 1] = height
        start, height = stop, height + boxes[start, 1]
    return places, height
