"""Whether flat islands can hold a bake: no flips, no overlap and little stretch."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .patches import NEXT, Charts, Patch, flat_areas
from .topology import Array, ranges

# Stretch is the root mean square of surface length over flat length, at equal area. 1 is none.
ISLAND_STRETCH = 1.35
FACE_STRETCH = 5.0
_WORTH_RESCALING = 1.02
_NEGLIGIBLE = 1e-4  # of a face's area: slivers, which rounding may turn over
_MOST_CROSSINGS = 1 << 21  # An outline that takes more to check is too ragged to keep.
_BATCH = 1 << 19


class Flaws(NamedTuple):
    """Masks of triangles."""

    faces: Array  # of the faces that are flipped, crushed or far too stretched
    islands: Array  # of the islands that lie over themselves, or are too stretched as a whole


def find_flaws(patch: Patch, charts: Charts, most_stretch: float = ISLAND_STRETCH) -> Flaws:
    """The flaws of islands that should be wound counter-clockwise."""
    labels = charts.labels
    bad, stretch = _judge_faces(patch, charts)
    unsound = np.bincount(labels, stretch * ~bad) > most_stretch**2 * np.bincount(
        labels, patch.areas
    )
    covered = np.bincount(labels, np.abs(flat_areas(charts.flat)))
    allowed = covered * (_NEGLIGIBLE / np.maximum(np.bincount(labels), 1) + 1e-10)
    rows, corners = np.nonzero(~patch.glued(charts))
    ends = charts.flat[rows, corners], charts.flat[rows, np.take(NEXT, corners)]
    unsound |= _doubled_areas(*ends, labels[rows], len(covered)) > allowed
    return Flaws(bad, unsound[labels])


def bad_faces(patch: Patch, charts: Charts) -> Array:
    """`Flaws.faces` alone, which is much quicker."""
    return _judge_faces(patch, charts)[0]


def rescale_axes(patch: Patch, charts: Charts) -> Array:
    """The corners, with each island scaled along u by what makes it least stretched, if needed."""
    flat, labels = charts
    along_u, along_v = (
        np.bincount(labels, values) + 1e-300
        for values in _squared_stretch(patch, flat, flat_areas(flat))
    )
    ratio = np.sqrt(along_u) / np.sqrt(along_v)
    ratio[(ratio + 1 / ratio) / 2 < _WORTH_RESCALING**2] = 1
    return np.asarray(flat.real * np.clip(ratio, 1e-9, 1e9)[labels, None] + 1j * flat.imag)


def _judge_faces(patch: Patch, charts: Charts) -> tuple[Array, Array]:
    """For each triangle, whether its face is bad, and its squared stretch times its area."""
    labels, faces = charts.labels, patch.faces
    areas = flat_areas(charts.flat)
    scale = np.bincount(labels, np.abs(areas)) / np.maximum(
        np.bincount(labels, patch.areas), 1e-200
    )
    along_u, along_v = _squared_stretch(patch, charts.flat, areas)
    stretch = (along_u + along_v) / 2 * scale[labels]
    bad = np.bincount(faces, stretch) > FACE_STRETCH**2 * np.bincount(faces, patch.areas)
    bad |= np.bincount(faces, np.maximum(-areas, 0)) >= _NEGLIGIBLE * np.bincount(faces, areas)
    return bad[faces], stretch


def _squared_stretch(patch: Patch, flat: Array, areas: Array) -> tuple[Array, Array]:
    """The squared length on the surface of a step along u and along v, times the true area."""
    a, b = (patch.points[:, k] - patch.points[:, 0] for k in (1, 2))
    p, q = flat[:, 1] - flat[:, 0], flat[:, 2] - flat[:, 0]
    counts = patch.areas > _NEGLIGIBLE * np.bincount(patch.faces, patch.areas)[patch.faces]
    weight = patch.areas * counts / np.maximum(4 * areas**2, 1e-120)
    along_u = a * q.imag[:, None] - b * p.imag[:, None]
    along_v = a * q.real[:, None] - b * p.real[:, None]
    return (
        np.einsum("tx,tx->t", along_u, along_u) * weight,
        np.einsum("tx,tx->t", along_v, along_v) * weight,
    )


def _doubled_areas(start: Array, end: Array, labels: Array, count: int) -> Array:
    """About how much of each island its outline winds around twice. No overlap is missed.

    Each island is cut into slabs at the height of every vertex. In a slab, the edges must enter
    and leave the island by turns, and be in the same order at the bottom as at the top.
    """
    order = np.argsort(labels, kind="stable")
    start, end, labels = start[order], end[order], labels[order]
    rises = end.imag > start.imag
    low, high = np.where(rises, start, end), np.where(rises, end, start)
    heights, owners = np.append(low.imag, high.imag), np.tile(labels, 2)
    order = np.lexsort((heights, owners))
    heights, owners = heights[order], owners[order]
    is_new = (np.diff(heights, prepend=np.inf) != 0) | (np.diff(owners, prepend=-1) != 0)
    level = np.empty(len(order), np.int64)
    level[order] = np.cumsum(is_new) - 1
    heights, owners = heights[is_new], owners[is_new]
    first, spans = level[: len(low)], level[len(low) :] - level[: len(low)]
    slope = (high - low).real / np.where(spans > 0, (high - low).imag, 1)
    work = np.bincount(labels, spans, count)
    doubled = np.where(work > _MOST_CROSSINGS, np.inf, 0)
    spans[work[labels] > _MOST_CROSSINGS] = 0
    batch = (np.cumsum(np.bincount(labels, spans, count)) // _BATCH)[labels]
    for edges in np.split(np.arange(len(low)), np.flatnonzero(np.diff(batch)) + 1):
        slab, edge = ranges(first[edges], spans[edges]), edges.repeat(spans[edges])
        bottom, top = (
            low.real[edge] + (heights[slab + k] - low.imag[edge]) * slope[edge] for k in (0, 1)
        )
        order = np.lexsort((bottom + top, slab))
        slab, below, above = slab[order], np.diff(bottom[order]), np.diff(top[order])
        layers = np.cumsum(np.where(rises[edge[order]], -1, 1))[:-1]
        # Edges that are glued within rounding leave slabs whose crossings do not cancel.
        opens = np.flatnonzero(np.diff(slab, prepend=-1))
        layers -= np.append(0, layers)[opens].repeat(np.diff(opens, append=len(slab)))[:-1]
        width = np.where(layers > 1, below + above, 0) - np.minimum(np.minimum(below, above), 0)
        slab, same = slab[:-1], slab[:-1] == slab[1:]
        area = width * same * (heights[slab + 1] - heights[slab]) / 2
        doubled += np.bincount(owners[slab], area, count)
    return doubled
