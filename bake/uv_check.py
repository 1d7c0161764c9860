"""Whether a UV layout can hold a bake, which UDIM tiles it uses, and how large its maps must be."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..edsl.errors import ShadeloomError
from .job import MAX_SIZE
from .mesh import Mesh
from .topology import Array, ranges, surface_areas, uv_areas

_EDGE_TOLERANCE = 1e-4  # how far rounding may leave a UV outside its square
_NEGLIGIBLE = 2e-4  # the share of a surface that may overlap or have no room
_NEGLIGIBLE_COUNT = 0.005  # the same as a share of the faces, whose areas are not known
_NO_AREA = 1e-14
_GRID = 1024  # samples a side in the search for overlaps
_CROSSINGS = 1 << 20  # handled at a time


def uv_problems(
    uv: Array | None, triangles: Array, positions: Array | None = None, *, udim: bool = False
) -> list[str]:
    """Why these UVs cannot hold a bake, as words that fit "the UVs are ...". Empty if they can.

    The words are "missing", "non-finite", "out-of-range", "zero-area" and "overlapping". Give
    `positions` so that faces count by their real area, and collapsed ones not at all. With `udim`,
    faces may lie in any UDIM tile.
    """
    if uv is None:
        return ["missing"]
    if not len(triangles):
        return []
    corners = uv.take(triangles, axis=0)
    if not np.isfinite(corners).all():
        return ["non-finite"]
    tiles = _tile_numbers(corners) if udim else np.full(len(triangles), 1001)
    in_range = tiles.all() if udim else np.abs(corners - 0.5).max() <= 0.5 + _EDGE_TOLERANCE
    areas = np.abs(uv_areas(uv, triangles))
    weights = np.ones(len(areas)) if positions is None else surface_areas(positions, triangles)
    allowed = weights.sum() * (_NEGLIGIBLE_COUNT if positions is None else _NEGLIGIBLE)
    found = {
        "out-of-range": not in_range,
        "zero-area": weights[areas < _NO_AREA].sum() > allowed,
        "overlapping": any(
            _overlaps(uv, triangles[tiles == tile], weights[tiles == tile], positions is not None)
            for tile in np.flatnonzero(np.bincount(tiles))
        ),
    }
    return [problem for problem, present in found.items() if present]


def udim_tiles(uv: Array, triangles: Array) -> list[int]:
    """The UDIM tiles in use, such as [1001, 1002]. Empty if some face lies in no single tile."""
    tiles = _tile_numbers(uv.take(triangles, axis=0))
    return np.unique(tiles).tolist() if tiles.all() else []


def udim_tile(mesh: Mesh, tile: int) -> Mesh:
    """The triangles in one UDIM tile, with `bake_uv` moved to the unit square."""
    inside = _tile_numbers(mesh.bake_uv.take(mesh.triangles, axis=0)) == tile
    origin = np.array(divmod(tile - 1001, 10)[::-1], np.float32)
    return replace(mesh.select(inside), bake_uv=mesh.bake_uv - origin)


def size_for_density(
    uv: Array, triangles: Array, positions: Array, density: float, matrix: Array | None = None
) -> int:
    """The least power of two for a map's side that gives `density` texels for each scene unit."""
    if not 0 < density < math.inf:
        raise ShadeloomError(f"the texel density must be above 0, not {density}")
    covered = np.abs(uv_areas(uv, triangles)).sum()
    if not covered > 0:
        raise ShadeloomError("the UVs have no area, so no size gives them a texel density")
    side = density * math.sqrt(surface_areas(positions, triangles, matrix).sum() / covered)
    size = 1 << math.ceil(math.log2(max(side, 1)) - 1e-6)
    if size > MAX_SIZE:
        raise ShadeloomError(
            f"{density:g} texels a unit need maps {side:.0f} wide, and the limit is {MAX_SIZE}: "
            "lower the density"
        )
    return size


def overlapped(uv: Array, triangles: Array) -> Array:
    """Which triangles have, within their bounding box, a place that is covered twice."""
    points = _on_grid(uv, triangles)
    table = np.pad(_layers(points, triangles) > 1, (1, 0)).cumsum(axis=0).cumsum(axis=1)
    corners = np.ceil(points).astype(np.int64).take(triangles.T, axis=0)
    (left, bottom), (right, top) = corners.min(axis=0).T, corners.max(axis=0).T
    inside = table[top, right] - table[top, left] - table[bottom, right] + table[bottom, left]
    return np.asarray(inside > 0)


def _tile_numbers(corners: Array) -> Array:
    """Each triangle's UDIM tile, or 0 if it has none."""
    tile = np.floor(corners.mean(axis=1))
    inside = (np.abs(corners - tile[:, None] - 0.5) <= 0.5 + _EDGE_TOLERANCE).all(axis=(1, 2))
    inside &= ((tile >= 0) & (tile < (10, 100))).all(axis=1)
    return np.where(inside, 1001 + tile[:, 0] + 10 * tile[:, 1], 0).astype(np.int64)


def _overlaps(uv: Array, triangles: Array, weights: Array, weighted: bool) -> bool:
    points = _on_grid(uv, triangles)
    if np.abs(uv_areas(points, triangles)).sum() > 1.01 * _GRID**2:
        return True  # More than fits. This also bounds the work below.
    layers = _layers(points, triangles)
    if np.count_nonzero(layers > 1) > _NEGLIGIBLE * np.count_nonzero(layers):
        return True
    # A large part of the surface may have been shrunk into a small part of the layout.
    hidden = weights[_stacked(points, triangles, layers)].sum() if weighted else 0
    return bool(hidden > 50 * _NEGLIGIBLE * weights.sum())


def _on_grid(uv: Array, triangles: Array) -> Array:
    """The UVs, stretched over a grid whose samples are at whole numbers."""
    used = np.ascontiguousarray(uv[np.bincount(triangles.ravel(), minlength=len(uv)) > 0].T)
    low, high = used.min(axis=1).astype(np.float64), used.max(axis=1).astype(np.float64)
    # Odd offsets keep the samples off the edges of regular layouts.
    return np.asarray((uv - low) / np.maximum(high - low, 1e-30) * _GRID - (0.4142, 0.7321))


def _layers(points: Array, triangles: Array) -> Array:
    """How many triangles cover each sample. Along a row, each edge begins or ends one layer."""
    start, end = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    x, y = np.ascontiguousarray(points.T)
    rows = np.ceil(y[end]) - np.ceil(y[start])
    crossing = np.flatnonzero(rows)
    start, end, rows = start[crossing], end[crossing], rows[crossing].astype(np.int64)
    change = -np.sign(rows) * np.sign(uv_areas(points, triangles))[crossing // 3]
    # Always upwards, so that both triangles at an edge round it alike.
    low, high = np.where(rows > 0, start, end), np.where(rows > 0, end, start)
    slope = (x[high] - x[low]) / (y[high] - y[low])
    rows = np.abs(rows)
    steps = np.zeros(_GRID * (_GRID + 1))
    cuts = np.searchsorted(np.cumsum(rows), np.arange(_CROSSINGS, rows.sum(), _CROSSINGS))
    for batch in np.split(np.arange(len(rows)), cuts):
        edge = np.repeat(batch, rows[batch])
        row = ranges(np.ceil(y[low[batch]]).astype(np.int64), rows[batch])
        column = np.ceil(x[low[edge]] + (row - y[low[edge]]) * slope[edge]).astype(np.int64)
        steps += np.bincount(row * (_GRID + 1) + column, change[edge], len(steps))
    return np.cumsum(steps.reshape(_GRID, -1), axis=1)


def _stacked(points: Array, triangles: Array, layers: Array) -> Array:
    centres = sum(points.take(triangles[:, k], axis=0) for k in range(3)) / 3
    column, row = np.clip(np.rint(centres), 0, _GRID - 1).astype(np.int64).T
    return np.asarray(layers[row, column] > 1)
