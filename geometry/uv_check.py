"""Whether a UV layout can hold a bake, which UDIM tiles it uses, and how large its maps must be."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..cache import cached, digest
from ..edsl.errors import ShadeloomError
from .topology import Array, ranges, surface_areas, uv_areas, weld

FIRST_TILE = 1001
MAX_SIZE = 16384  # texels along a map's side

_EDGE_TOLERANCE = 1e-4  # how far rounding may leave a UV outside its square
_NEGLIGIBLE = 2e-4  # the share of a surface that may overlap or have no room
_NEGLIGIBLE_COUNT = 0.005  # the same as a share of the faces, whose areas are not known
_NO_AREA = 1e-14
_GRID = 1024  # samples a side in the search for overlaps
_CROSSINGS = 1 << 15  # handled at a time


class Fit(NamedTuple):
    """How a layout can hold a bake, or why it cannot."""

    problems: tuple[str, ...] = ()  # those of `uv_problems`
    # Textures repeat, so UVs in any one square are kept, and moved by this for the bake alone.
    shift: tuple[float, float] = (0.0, 0.0)
    tiles: Array | None = None  # for each triangle, if the layout is a UDIM set

    @property
    def nbytes(self) -> int:
        return 0 if self.tiles is None else self.tiles.nbytes


def fit(uv: Array | None, triangles: Array, positions: Array) -> Fit:
    """Accepts sound UVs in the unit square, in any other one square, or in UDIM tiles."""
    if uv is None:
        return Fit(("missing",))
    return cached(("fit", digest(uv, triangles, positions)), lambda: _fit(uv, triangles, positions))


def tile_origin(tile: int) -> Array:
    """The UV of a UDIM tile's lower left corner."""
    return np.array(divmod(tile - FIRST_TILE, 10)[::-1], np.float32)


def _fit(uv: Array, triangles: Array, positions: Array) -> Fit:
    problems = uv_problems(uv, triangles, positions)
    if "out-of-range" not in problems:
        return Fit(tuple(problems))
    corners = uv.take(triangles, axis=0)
    tiles = _tile_numbers(corners)
    is_tiled = tiles.all() and np.ptp(tiles) and _stay_in(tiles, weld(positions, uv)[triangles])
    if is_tiled and not uv_problems(uv, triangles, positions, udim=True):
        return Fit(tiles=tiles.astype(np.int32))
    shift = np.floor(corners.mean(axis=(0, 1), dtype=np.float64)).astype(np.float32)
    if not shift.any() or uv_problems(uv - shift, triangles, positions):
        return Fit(tuple(problems))
    return Fit(shift=(float(shift[0]), float(shift[1])))


def _stay_in(tiles: Array, points: Array) -> bool:
    """An island that runs across tiles is for a repeating texture."""
    tile_of_point = np.zeros(points.max() + 1, tiles.dtype)
    tile_of_point[points] = tiles[:, None]
    return bool((tile_of_point[points] == tiles[:, None]).all())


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
    tiles = _tile_numbers(corners) if udim else np.full(len(triangles), FIRST_TILE)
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


def _tile_numbers(corners: Array) -> Array:
    """Each triangle's UDIM tile, or 0 if it has none."""
    tile = np.floor(corners.mean(axis=1))
    inside = (np.abs(corners - tile[:, None] - 0.5) <= 0.5 + _EDGE_TOLERANCE).all(axis=(1, 2))
    inside &= ((tile >= 0) & (tile < (10, 100))).all(axis=1)
    return np.where(inside, FIRST_TILE + tile[:, 0] + 10 * tile[:, 1], 0).astype(np.int64)


def _overlaps(uv: Array, triangles: Array, weights: Array, weighted: bool) -> bool:
    points = _on_grid(uv, triangles)
    areas = uv_areas(points, triangles)
    if np.abs(areas).sum() > 1.01 * _GRID**2:
        return True  # More than fits. This also bounds the work below.
    layers = _layers(points, triangles, areas)
    if not (doubled := np.count_nonzero(layers > 1)):
        return False
    if doubled > _NEGLIGIBLE * np.count_nonzero(layers):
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


def _layers(points: Array, triangles: Array, areas: Array) -> Array:
    """How many triangles cover each sample. Along a row, each edge begins or ends one layer."""
    start, end = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    x, y = np.ascontiguousarray(points.T)
    above = np.ceil(y).astype(np.int32)
    rows = above.take(end) - above.take(start)
    crossing = np.flatnonzero(rows)
    start, end, rows = start.take(crossing), end.take(crossing), rows.take(crossing)
    change = -np.sign(rows) * np.sign(areas).astype(np.int32).take(crossing // 3)
    # Always upwards, so that both triangles at an edge round it alike.
    low, high = np.where(rows > 0, start, end), np.where(rows > 0, end, start)
    first, left, bottom = above.take(low), x.take(low), y.take(low)
    slope = (x.take(high) - left) / (y.take(high) - bottom)
    # The line through the samples' numbers, which grow by a whole row with each row.
    offset, slope, rows = left - bottom * slope, slope + (_GRID + 1), np.abs(rows)
    steps = np.zeros(_GRID * (_GRID + 1), np.int32)
    ends = np.cumsum(rows, dtype=np.int64)
    cuts = np.searchsorted(ends, np.arange(_CROSSINGS, rows.sum(dtype=np.int64), _CROSSINGS))
    for batch in map(slice, (0, *cuts), (*cuts, len(rows))):
        counts = rows[batch]
        row = ranges(first[batch], counts)
        sample = np.ceil(offset[batch].repeat(counts) + row * slope[batch].repeat(counts))
        np.add.at(steps, sample.astype(np.intp), change[batch].repeat(counts))
    return np.cumsum(steps, out=steps).reshape(_GRID, -1)


def _stacked(points: Array, triangles: Array, layers: Array) -> Array:
    centres = sum(points.take(triangles[:, k], axis=0) for k in range(3)) / 3
    column, row = np.clip(np.rint(centres), 0, _GRID - 1).astype(np.int64).T
    return np.asarray(layers[row, column] > 1)
