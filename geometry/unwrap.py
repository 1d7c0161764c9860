"""New UV layouts, for when Blender's unwrapper is not at hand."""

from __future__ import annotations

import importlib
import importlib.util
from typing import NamedTuple

import numpy as np

from .atlas import pack_islands
from .mesh import Floats, Indices
from .topology import (
    Array,
    area_vectors,
    bounds,
    components,
    renumber,
    shared_edges,
    split_vertices,
    sums,
    unit,
    weld,
)
from .uv_check import overlapped, uv_problems

XATLAS, BUILT_IN = "xatlas", "the built-in unwrapper"
_XATLAS_TRIANGLES = 50_000  # Its time grows faster than the mesh, and it cannot be interrupted.
_AXES = np.concatenate([np.eye(3), -np.eye(3)])
_LEAST_FACING = 0.5  # the cosine between a triangle and its chart, which bounds the stretch
_HALVINGS = 6
_TURNS = 16


class Unwrapped(NamedTuple):
    """A layout. Triangles keep their order; vertices on seams are copied to the end."""

    triangles: Indices
    source: Indices  # for each vertex, the given vertex that it came from
    uv: Floats
    method: str  # XATLAS or BUILT_IN, to tell the user


def unwrap(
    positions: Array, triangles: Array, size: int = 1024, *, use_xatlas: bool = True
) -> Unwrapped:
    """Lay at least one triangle out in the unit square, for maps of `size` texels a side."""
    positions = np.asarray(positions, np.float32)
    welded = weld(positions)[triangles]
    corners, method = None, XATLAS
    if use_xatlas and len(triangles) <= _XATLAS_TRIANGLES and importlib.util.find_spec("xatlas"):
        corners = _with_xatlas(positions, welded, size)
    if corners is None:
        corners, method = _with_projections(positions, welded, size), BUILT_IN
    return Unwrapped(*split_vertices(triangles, corners, len(positions)), method)


def _with_xatlas(positions: Array, triangles: Array, size: int) -> Array | None:
    """UVs at the corners, or None if xatlas gives no sound layout."""
    xatlas = importlib.import_module("xatlas")
    # It drops faces under a fixed area, so it gets every mesh at the same size.
    used, compact = np.unique(triangles, return_inverse=True)
    points = positions[used] - positions[used].mean(axis=0)
    points *= np.float32(100 / max(np.abs(points).max(), 1e-30))
    compact = compact.reshape(-1, 3)
    if not np.abs(area_vectors(points, compact)).max() > 1e-5:
        return None
    atlas = xatlas.Atlas()
    atlas.add_mesh(points, compact.astype(np.uint32))
    packing = xatlas.PackOptions()
    packing.resolution = min(max(size, 128), 1024)  # Packing takes time by the texel.
    packing.padding = 2
    atlas.generate(pack_options=packing)
    _, indices, uv = atlas[0]
    corners = uv[indices] * (atlas.width, atlas.height) / max(atlas.width, atlas.height)
    apart = np.arange(triangles.size).reshape(-1, 3)
    unsound = uv_problems(corners.reshape(-1, 2), apart, points[compact.ravel()])
    return None if unsound else corners


def _with_projections(positions: Array, triangles: Array, size: int) -> Array:
    """UVs at the corners: charts of neighbours that face the same axis, each projected flat."""
    areas = area_vectors(positions, triangles)
    axis = _facing_axes(areas, triangles)
    left, right = (corner // 3 for corner in shared_edges(triangles))
    points = positions[triangles].astype(np.float64)
    apart = np.arange(triangles.size).reshape(-1, 3)
    joined = axis[left] == axis[right]
    for attempt in range(_HALVINGS + 2):
        left, right = left[joined], right[joined]
        chart = renumber(components(len(triangles), left, right))
        flat = _flatten(points, areas, _AXES[axis], chart)
        uv = pack_islands(flat, np.repeat(chart, 3), size)
        # A ramp or a thread faces one way, and yet lies over itself.
        folded = np.bincount(chart, overlapped(uv, apart))[chart] > 0
        if not folded.any():
            break
        if attempt < _HALVINGS:
            upper = _upper_halves((points.mean(axis=1) * _AXES[axis]).sum(axis=1), chart)
            joined = ~folded[left] | (upper[left] == upper[right])
        else:
            joined = ~folded[left]
    return uv.reshape(-1, 3, 2)


def _facing_axes(areas: Array, triangles: Array) -> Array:
    """The axis that each triangle faces. Its surroundings decide if they can, for larger charts."""
    own = unit(areas) @ _AXES.T
    around = sums(np.repeat(areas, 3, axis=0), triangles.ravel())[triangles].sum(axis=1)
    # The bias settles ties, which rounding would scatter over a face at 45 degrees.
    liking = unit(around) @ _AXES.T + np.arange(6) * 1e-3
    return np.asarray(np.where(own >= _LEAST_FACING, liking, -np.inf).argmax(axis=1))


def _flatten(points: Array, areas: Array, axes: Array, chart: Array) -> Array:
    """Corners in their chart's plane, at the surface's scale, turned to fill a wide box."""
    mean = unit(sums(areas, chart))[chart]
    steep = (unit(areas, mean) * mean).sum(axis=1) < _LEAST_FACING
    normal = np.where((np.bincount(chart, steep) > 0)[chart, None], axes, mean)
    u = unit(np.cross(np.roll(axes, 1, axis=1), normal), (1.0, 0.0, 0.0))
    flat = np.einsum("tcx,tax->tca", points, np.stack([u, np.cross(normal, u)], axis=1))
    true = np.bincount(chart, np.linalg.norm(areas, axis=1))
    projected = np.bincount(chart, (areas * normal).sum(axis=1))
    flat *= np.sqrt(true / np.maximum(projected, 1e-300))[chart, None, None]
    return _turned(flat.reshape(-1, 2), np.repeat(chart, 3))


def _turned(points: Array, chart: Array) -> Array:
    plane = points[:, 0] + 1j * points[:, 1]
    least = np.full(chart.max() + 1, np.inf)
    best = np.ones(len(least), complex)
    for turn in np.exp(0.5j * np.pi * np.arange(_TURNS) / _TURNS):
        low, high = bounds((plane * turn).view(np.float64).reshape(-1, 2), chart)
        width, height = (high - low).T
        better = width * height < least * 0.999
        least[better] = (width * height)[better]
        best[better] = np.where(width < height, turn * 1j, turn)[better]
    return np.asarray((plane * best[chart]).view(np.float64).reshape(-1, 2))


def _upper_halves(heights: Array, chart: Array) -> Array:
    low, high = bounds(heights[:, None], chart)
    return np.asarray(heights > (low + high)[chart, 0] / 2)
