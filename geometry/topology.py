"""Array operations on triangle meshes that tangents, UV checks and unwrapping share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .mesh import Floats, Indices

Array = NDArray[Any]
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def weld(*columns: Array) -> Indices:
    """For each row of these (rows, n) arrays of 32-bit values, the first row that equals it."""
    # Adding zero turns -0.0 into 0.0, whose bits differ.
    words = [(word + word.dtype.type(0)).view(np.uint32) for part in columns for word in part.T]
    hashes = np.zeros(len(words[0]), np.uint64)
    for word in words:
        hashes ^= word
        hashes *= _MIXER
        hashes ^= hashes >> np.uint64(29)
    order = np.argsort(hashes)
    starts = np.zeros(len(order), bool)
    starts[:1] = True
    for word in words:  # The values decide, so that a collision cannot join different rows.
        ordered = word[order]
        starts[1:] |= ordered[1:] != ordered[:-1]
    first = np.empty(len(order), np.int32)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    return first


def components(count: int, a: Array, b: Array) -> Indices:
    """For each of `count` nodes, the lowest node that the links from `a` to `b` connect it to."""
    root = np.arange(count, dtype=np.int32)
    a, b = a.astype(np.int32, copy=False), b.astype(np.int32, copy=False)
    while len(a):
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(above := root.take(root), root):
            root = above
        a, b = root.take(a), root.take(b)
        apart = a != b
        a, b = a[apart], b[apart]
    return root


def renumber(roots: Array) -> Indices:
    """Non-negative labels, in the same order but counted from 0 without gaps."""
    used = np.bincount(roots) > 0
    return (np.cumsum(used, dtype=np.int32) - np.int32(1))[roots]


def shared_edges(triangles: Array) -> tuple[Array, Array]:
    """Pairs of corners whose edges, each to its next corner, are one edge walked both ways.

    A corner is `3 * triangle + k`. Where more than two triangles meet, they pair off in order.
    """
    start = triangles.ravel().astype(np.int64)
    end = triangles[:, [1, 2, 0]].ravel().astype(np.int64)
    keys = np.minimum(start, end) << 32 | np.maximum(start, end) << 1 | (start > end)
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    runs = np.flatnonzero(np.diff(keys, prepend=-1))
    lengths = np.diff(runs, append=len(keys))
    heads = keys[runs]
    paired = np.flatnonzero(heads[:-1] ^ heads[1:] == 1)
    counts = np.minimum(lengths[paired], lengths[paired + 1])
    forth = ranges(runs[paired], counts)
    return order[forth], order[forth + np.repeat(lengths[paired], counts)]


def ranges(starts: Array, counts: Array) -> Array:
    """`range(start, start + count)` for each pair, joined."""
    offsets = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return np.asarray(offsets + np.arange(len(offsets)))


def split_vertices(
    triangles: Array, corner_values: Array, vertex_count: int
) -> tuple[Indices, Indices, Floats]:
    """Turn values at corners into values at vertices, copying the vertices that have several.

    Returns the triangles, each vertex's source vertex, and its value (zero where it is unused).
    Old vertices keep their numbers, and the copies follow them.
    """
    vertices = triangles.astype(np.int32).ravel()
    corners = corner_values.astype(np.float32, copy=False).reshape(-1, corner_values.shape[-1])
    owner = np.full(vertex_count, -1)
    np.maximum.at(owner, vertices, np.arange(len(vertices)))
    values = np.zeros((vertex_count, corners.shape[1]), np.float32)
    values[owner >= 0] = corners[owner[owner >= 0]]
    differs = np.logical_or.reduce(list((values.take(vertices, axis=0) != corners).T))
    others = np.flatnonzero(differs)
    first = weld(vertices[others, None], corners[others])
    copies = others[first == np.arange(len(first))]
    source = np.concatenate([np.arange(vertex_count, dtype=np.int32), vertices[copies]])
    vertices[others] = vertex_count + renumber(first)
    return vertices.reshape(-1, 3), source, np.concatenate([values, corners[copies]])


def area_vectors(positions: Array, triangles: Array) -> Array:
    """Each triangle's normal, as long as the triangle's area."""
    a, b, c = (positions.take(triangles[:, k], axis=0).astype(np.float64) for k in range(3))
    return np.asarray(np.cross(b - a, c - a) / 2)


def surface_areas(positions: Array, triangles: Array, matrix: Array | None = None) -> Array:
    """Each triangle's area, in the world if the object's matrix is given."""
    if matrix is not None:
        positions = positions @ np.asarray(matrix)[:3, :3].T
    return np.asarray(np.linalg.norm(area_vectors(positions, triangles), axis=1))


def uv_areas(uv: Array, triangles: Array) -> Array:
    """Each triangle's area in the UV square, negative where it is mirrored."""
    a, b, c = (uv.take(triangles[:, k], axis=0).astype(np.float64) for k in range(3))
    b, c = b - a, c - a
    return np.asarray((b[:, 0] * c[:, 1] - b[:, 1] * c[:, 0]) / 2)


def unit(vectors: Array, fallback: Any = (0.0, 0.0, 1.0)) -> Array:
    """Rows scaled to length 1, with `fallback` for those that have no direction."""
    length = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    sound = (length > 1e-18) & np.isfinite(length)
    if sound.all():
        return np.asarray(vectors / length)
    return np.where(sound, vectors / np.where(sound, length, 1), np.asarray(fallback, length.dtype))


def bounds(points: Array, labels: Array) -> tuple[Array, Array]:
    """The lowest and highest coordinates among the points of each label."""
    low = np.full((points.shape[1], labels.max() + 1), np.inf)
    high = -low
    for axis, values in enumerate(points.T.astype(np.float64)):
        np.minimum.at(low[axis], labels, values)
        np.maximum.at(high[axis], labels, values)
    return low.T, high.T


def sums(values: Array, labels: Array, count: int = 0) -> Array:
    """The sum of the rows of each label."""
    return np.stack([np.bincount(labels, column, count) for column in values.T], axis=1)
