"""Islands made ready for packing: cut where they would pack badly, and turned to fill their box."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .patches import (
    NEXT,
    across,
    best_of,
    extremes,
    flat_areas,
    linked_faces,
    select_twins,
    total,
)
from .topology import Array, renumber
from .unwrap import Islands

_TURNS = 12  # angles tried within a quarter turn
_CUTTING_ROUNDS = 6
_USUAL_USE = 0.75  # of a map, to foresee its size from the islands' area
_LONGEST = 0.8  # of the map's side
_LARGE = 0.004  # A box with this share of the map is cut...
_HOLLOW = 0.4  # ...if its island fills less of it than this.
_HUGE, _LOOSE = 0.12, 0.7  # the same for boxes around which little else could be arranged
_NET_CUTS = 3
_ROOM_TO_CUT = 500  # texels for each net, below which more gaps would cost more than they gain
CROWD = 500  # islands
_BULKY = 0.01  # of all islands' area: cutting smaller boxes does not help an atlas
FEW = 4  # So many islands are left whole, unless they are hollow or thin.


@dataclass(frozen=True, eq=False)
class Outlines:
    """All islands of a map. Each has its box's lower left corner at the origin."""

    flat: Array  # (triangles, 3), complex
    labels: Array  # (triangles,)
    faces: Array  # (triangles,)
    twins: Array  # (triangles, 3)
    start: Array  # (edges,), complex: the outlines' edges, with the island on their left
    end: Array
    owners: Array  # (edges,)
    sizes: Array  # (islands,), complex: width and height
    areas: Array  # (islands,)
    may_turn: Array  # (islands,)


def find_outlines(
    groups: Sequence[Islands],
    scales: Sequence[float],
    width: int,
    height: int,
    tick: Callable[[], None],
) -> Outlines:
    """The islands of all groups, for a map of this size."""
    counts = [len(group.labels) for group in groups]

    def joined(arrays: list[Array], sizes: list[int]) -> Array:
        return np.asarray(np.concatenate(arrays) + np.repeat(np.cumsum(sizes) - sizes, counts))

    corners = np.concatenate([group.corners for group in groups]).astype(np.float64)
    flat = corners.view(complex)[..., 0] * np.repeat(scales, counts)[:, None]
    labels = joined([g.labels for g in groups], [len(g.may_turn) for g in groups])
    faces = joined([g.faces for g in groups], counts)
    twins = np.concatenate([group.twins for group in groups])
    twins = np.where(
        twins < 0, -1, twins + 3 * np.repeat(np.cumsum(counts) - counts, counts)[:, None]
    )
    may_turn = np.concatenate([group.may_turn for group in groups])[labels]
    outlines = _upright(flat, labels, faces, twins, may_turn)
    for _ in range(_CUTTING_ROUNDS):
        tick()
        if (finer := _cut(outlines, _awkward(outlines, width / height))) is None:
            break
        outlines = finer
    is_crowded = CROWD < len(outlines.areas) < width * height / _ROOM_TO_CUT
    if is_crowded and outlines.areas[_nets(outlines)].sum() > outlines.areas.sum() / 2:
        for _ in range(_NET_CUTS):
            tick()
            outlines = _cut(outlines, _nets(outlines)) or outlines
    return outlines


def cut_largest(outlines: Outlines) -> Outlines | None:
    """The outlines with the largest islands halved. None if those are single polygons."""
    boxes = outlines.sizes.real * outlines.sizes.imag
    first, last = extremes(outlines.faces, outlines.labels, len(boxes))
    boxes = boxes * (first < last)
    return _cut(outlines, boxes > max(0.6 * boxes.max(), _BULKY * outlines.areas.sum()))


def turned(points: Array, turns: Array) -> Array:
    """The complex product, rounded alike for equal values, which numpy's own need not be."""
    x, y = points.real, points.imag
    return np.asarray(x * turns.real - y * turns.imag + 1j * (x * turns.imag + y * turns.real))


def _upright(flat: Array, labels: Array, faces: Array, twins: Array, may_turn: Array) -> Outlines:
    count = labels.max() + 1
    signed = flat_areas(flat)
    rows, corners = np.nonzero((twins < 0) | (labels[twins // 3] != labels[:, None]))
    start, end, owners = flat[rows, corners], flat[rows, np.take(NEXT, corners)], labels[rows]
    start, end = np.where(signed[rows] < 0, (end, start), (start, end))
    free = np.bincount(labels, may_turn) > 0
    turn = np.where(free, _best_turns(start, end, owners, count), 1)
    flat, start, end = (
        turned(flat, turn[labels, None]),
        *(turned(p, turn[owners]) for p in (start, end)),
    )
    (left, right), (bottom, top) = (
        extremes(values.ravel(), labels.repeat(3), count) for values in (flat.real, flat.imag)
    )
    low = left + 1j * bottom
    return Outlines(
        flat - low[labels, None],
        labels,
        faces,
        twins,
        start - low[owners],
        end - low[owners],
        owners,
        right + 1j * top - low,
        np.bincount(labels, np.abs(signed)),
        free,
    )


def _best_turns(start: Array, end: Array, owners: Array, count: int) -> Array:
    """For each island, the turn that gives it the smallest box."""
    edges = end - start
    longest = edges[best_of(np.abs(edges), owners, count)]
    centred = (
        start - (total(start, owners, count) / np.bincount(owners, None, count).clip(1))[owners]
    )
    angles = [
        np.zeros(count),
        np.angle(longest),
        np.angle(total(edges**4 / np.maximum(np.abs(edges), 1e-100) ** 3, owners, count)) / 4,
        np.angle(total(centred**2, owners, count)) / 2,
        *(np.full(count, np.pi / 2 * step / _TURNS) for step in range(1, _TURNS)),
    ]
    least, best = np.full(count, np.inf), np.ones(count, complex)
    for number, angle in enumerate(angles):
        turn = np.exp(-1j * angle)
        points = start * turn[owners]
        (left, right), (bottom, top) = (
            extremes(v, owners, count) for v in (points.real, points.imag)
        )
        area = (right - left) * (top - bottom)
        better = area < least * (0.995 if number < 3 else 0.93)  # Straight edges are best upright.
        least[better], best[better] = area[better], turn[better]
    return best


def _awkward(outlines: Outlines, aspect: float) -> Array:
    """The islands that are so long that they would set the scale, or are large and hollow."""
    width, height = outlines.sizes.real, outlines.sizes.imag
    room = outlines.areas.sum() / _USUAL_USE
    wide, high = np.sqrt(room * aspect), np.sqrt(room / aspect)
    reach = np.maximum(width / max(wide, 1e-100), height / max(high, 1e-100))
    crosswise = np.maximum(height / max(wide, 1e-100), width / max(high, 1e-100))
    reach = np.where(outlines.may_turn, np.minimum(reach, crosswise), reach)
    box = width * height
    awkward = (reach > 1.4) | (box > _LARGE * room) & (outlines.areas < _HOLLOW * box)
    if len(box) > FEW:
        awkward |= (reach > _LONGEST) & (outlines.areas < 0.4 * room) | (reach > 1)
        awkward |= (box > _HUGE * room) & (outlines.areas < _LOOSE * box)
    return np.asarray(awkward)


def _nets(outlines: Outlines) -> Array:
    """Hollow islands that are made of rectangles, like a cube's cross. A crowd interlocks badly."""
    edges = outlines.end - outlines.start
    slant = np.bincount(outlines.owners, np.minimum(np.abs(edges.real), np.abs(edges.imag)))
    width, height = outlines.sizes.real, outlines.sizes.imag
    return np.asarray(
        (slant < 0.05 * (width + height)) & (outlines.areas < _LOOSE * width * height)
    )


def _cut(outlines: Outlines, islands: Array) -> Outlines | None:
    """Halve a mask's islands across their box's longer side. None if that changes nothing."""
    if not islands.any():
        return None
    chosen = islands[outlines.labels]
    faces, twins = renumber(outlines.faces[chosen]), select_twins(outlines.twins, chosen)
    size = outlines.sizes[outlines.labels[chosen]]
    centre = total(across(np.add, outlines.flat[chosen]), faces) / (3 * np.bincount(faces))
    offset = centre[faces] - size / 2
    half = np.where(size.real > size.imag, offset.real, offset.imag) > 0
    side = 2 * outlines.labels[chosen] + half
    parts = linked_faces(faces, twins, (twins >= 0) & (side[twins // 3] == side[:, None]))
    if parts.max() + 1 == np.count_nonzero(islands):
        return None
    labels = outlines.labels.copy()
    labels[chosen] = parts + len(islands)
    may_turn = outlines.may_turn[outlines.labels]
    return _upright(outlines.flat, renumber(labels), outlines.faces, outlines.twins, may_turn)
