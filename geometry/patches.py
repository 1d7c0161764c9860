"""Triangles made ready for flattening: welded, wound alike, and linked to their neighbours.

Points in the plane are complex numbers, here and in all steps of unwrapping and packing.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .topology import Array, components, renumber, shared_edges, weld

NEXT = [1, 2, 0]  # the corner at which each corner's edge ends
_COLLAPSED = 2e-7  # a triangle's area over its longest edge squared: what rounding leaves of none
_GLUED = 1e-4  # how far apart two sides of an edge may lie, as a share of its length


class Charts(NamedTuple):
    """A patch laid flat."""

    flat: Array  # (triangles, 3), complex
    labels: Array  # (triangles,): the island, or -1 where there is none yet


@dataclass(frozen=True, eq=False)
class Patch:
    """Whole faces. Every array has a row for each triangle."""

    points: Array  # (triangles, 3, 3)
    indices: Array  # (triangles, 3): the vertices as given
    welded: Array  # (triangles, 3): the same number for the same position
    faces: Array  # from 0, without gaps
    normals: Array  # (triangles, 3), as long as the area
    areas: Array  # 0 for a collapsed triangle
    twins: Array  # (triangles, 3): the corner that walks this corner's edge backwards, or -1

    def __len__(self) -> int:
        return len(self.faces)

    def select(self, chosen: Array) -> Patch:
        """The triangles of a mask, which must keep faces whole."""
        if chosen.all():
            return self
        rows = np.flatnonzero(chosen)
        return Patch(
            self.points.take(rows, axis=0),
            self.indices.take(rows, axis=0),
            self.welded.take(rows, axis=0),
            renumber(self.faces[rows]),
            self.normals.take(rows, axis=0),
            self.areas[rows],
            select_twins(self.twins, chosen),
        )

    def islands(self, linked: Array) -> Array:
        """Labels for the groups of faces that these edges, (triangles, 3), hold together."""
        return linked_faces(self.faces, self.twins, linked)

    def alike(self, values: Array) -> Array:
        """The edges that have the same value of a triangle on both sides."""
        return np.asarray((self.twins >= 0) & (values[self.twins // 3] == values[:, None]))

    def glued(self, charts: Charts) -> Array:
        """The edges that are not seams."""
        start, end = charts.flat, charts.flat[:, NEXT]
        with np.errstate(invalid="ignore"):
            apart = np.abs(start - end.take(self.twins))
            near = apart <= _GLUED * np.abs(end - start)
        return np.asarray(self.alike(charts.labels) & near & near.take(self.twins))


def build_patch(
    positions: Array, owners: Array, indices: Array, faces: Array
) -> tuple[Patch, Array]:
    """A patch, and which triangles it has reversed. Only vertices of one owner are welded."""
    welded = weld(positions.astype(np.float32), owners.astype(np.int32)[:, None])[indices]
    points = positions.take(indices, axis=0)
    edges = points[:, NEXT] - points
    normals = np.cross(edges[:, 0], edges[:, 1]) / 2
    areas = np.sqrt(np.einsum("tx,tx->t", normals, normals))
    areas[areas <= _COLLAPSED * across(np.maximum, np.einsum("tcx,tcx->tc", edges, edges))] = 0
    real = np.bincount(faces, areas)[faces] > 0
    twins = _twins(welded, real)
    reverse = _against_neighbours(welded, faces, twins, real)
    if reverse.any():
        indices = indices.copy()
        for array in (points, indices, welded):
            array[reverse] = array[reverse, ::-1]
        normals[reverse] *= -1
        twins = _twins(welded, real)
    return Patch(points, indices, welded, faces, normals, areas, twins), reverse


def linked_faces(faces: Array, twins: Array, linked: Array) -> Array:
    """For each triangle, a label from 0 that it shares with all that `linked` edges join to it."""
    corners = np.flatnonzero(linked.ravel() & (twins.ravel() > np.arange(twins.size)))
    left, right = faces[corners // 3], faces[twins.take(corners) // 3]
    return renumber(components(faces.max() + 1, left, right)[faces])


def select_twins(twins: Array, chosen: Array) -> Array:
    """The twins among the triangles of a mask."""
    kept = np.repeat(chosen, 3)
    numbers = np.append(np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1), np.int32(-1))
    return np.asarray(numbers[twins[chosen]])


def flat_areas(flat: Array) -> Array:
    """Each flat triangle's area, negative where it is mirrored."""
    a, b = flat[:, 1] - flat[:, 0], flat[:, 2] - flat[:, 0]
    return np.asarray((a.real * b.imag - a.imag * b.real) / 2)


def across(operation: np.ufunc, values: Array) -> Array:
    """A reduction over the three corners, several times as fast as numpy's own."""
    return np.asarray(operation(operation(values[:, 0], values[:, 1]), values[:, 2]))


def total(values: Array, labels: Array, count: int = 0) -> Array:
    """The sum of the complex values of each label."""
    return np.bincount(labels, values.real, count) + 1j * np.bincount(labels, values.imag, count)


def extremes(values: Array, labels: Array, count: int) -> tuple[Array, Array]:
    """The lowest and the highest value of each label."""
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    values = np.ascontiguousarray(values, np.float64)
    np.minimum.at(low, labels, values)
    np.maximum.at(high, labels, values)
    return low, high


def best_of(scores: Array, labels: Array, count: int) -> Array:
    """For each label, the first row with its highest score, or -1 if it has no rows."""
    rows = np.flatnonzero(scores == extremes(scores, labels, count)[1][labels])
    best = np.full(count, len(scores))
    np.minimum.at(best, labels[rows], rows)
    return np.where(best < len(scores), best, -1)


def _twins(welded: Array, real: Array) -> Array:
    rows = np.flatnonzero(real)
    twins = np.full(welded.size, -1, np.int32)
    if len(rows):
        forth, back = (rows[corner // 3] * 3 + corner % 3 for corner in shared_edges(welded[rows]))
        twins[forth], twins[back] = back, forth
    return twins.reshape(-1, 3)


def _against_neighbours(welded: Array, faces: Array, twins: Array, real: Array) -> Array:
    """The triangles to reverse, so that faces on both sides of an edge are wound alike."""
    lone = np.flatnonzero((twins < 0) & real[:, None])
    keys = welded.take(lone).astype(np.int64) << 32 | welded[:, NEXT].take(lone)
    order = np.argsort(keys, kind="stable")
    equal = np.flatnonzero(np.diff(keys[order]) == 0)
    one, other = lone[order[equal]], lone[order[equal + 1]]
    # A doubled face has the same third vertex, and is no neighbour.
    third = welded[:, [2, 0, 1]]
    beside = third.take(one) != third.take(other)
    if not beside.any():
        return np.zeros(len(faces), bool)
    # Each face has two nodes, one for each way of winding it.
    paired = np.flatnonzero(twins.ravel() > np.arange(twins.size))
    left = 2 * faces[np.concatenate([paired, one[beside]]) // 3]
    right = 2 * faces[np.concatenate([twins.take(paired), other[beside]]) // 3]
    right[len(paired) :] += 1
    count = 2 * (faces.max() + 1)
    roots = components(count, np.append(left, left ^ 1), np.append(right, right ^ 1))
    turned, piece = (roots[1::2] < roots[::2])[faces], np.minimum(roots[::2], roots[1::2])[faces]
    most = 2 * np.bincount(piece, turned) > np.bincount(piece)
    return np.asarray(turned != most[piece])
