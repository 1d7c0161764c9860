"""Lays any mesh flat, as islands at the surface's true scale. `packing` gives them their places."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..cache import cached, digest
from .charting import new_islands, no_charts, overlay, own_islands
from .mesh import Floats, Indices
from .patches import Charts, Patch, across, build_patch, flat_areas, total
from .topology import Array, renumber, weld

XATLAS_BUDGET = 30_000  # triangles for a whole scene
_BATCH = 50_000  # triangles: small meshes are unwrapped together, as numpy's calls cost time


@dataclass(frozen=True, eq=False)
class Shape:
    """What is to be laid flat. Vertices at one position count as one, and some may be unused."""

    positions: Array  # (vertices, 3), in the proportions that they have in the world
    triangles: Array  # (triangles, 3), at least one
    # Each triangle's polygon. A polygon lies in one island, with one UV for each of its vertices.
    faces: Array | None = None
    uv: Array | None = None  # (vertices, 2): the mesh's own, of which the sound islands are kept
    may_turn: bool = True  # False if the material depends on the tangents of kept islands


@dataclass(frozen=True, eq=False)
class Islands:
    """A shape laid flat. A collapsed face is a point on an island."""

    corners: Floats  # (triangles, 3, 2): each island around the origin, with its true area
    labels: Indices  # (triangles,): the island, from 0
    faces: Indices  # (triangles,): the polygon, from 0
    twins: Indices  # (triangles, 3): the corner across each corner's edge, or -1 at a seam
    kept: Array  # (islands,): whether it comes from the shape's own UVs
    may_turn: Array  # (islands,)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._arrays)

    @cached_property
    def key(self) -> bytes:
        """Equal for equal islands."""
        return digest(*self._arrays)

    @property
    def _arrays(self) -> tuple[Array, ...]:
        return self.corners, self.labels, self.faces, self.twins, self.kept, self.may_turn


class _Batch(NamedTuple):
    islands: list[Islands]

    @property
    def nbytes(self) -> int:
        return sum(islands.nbytes for islands in self.islands)


class _Source(NamedTuple):
    """A shape with only its used vertices, around the origin and of size 1."""

    positions: Array
    triangles: Array
    faces: Array
    uv: Array  # complex
    size: float


def unwrap(shapes: Sequence[Shape], tick: Callable[[], None] = lambda: None) -> list[Islands]:
    """Islands for each shape of a scene. It cannot fail, but `tick` may raise, to cancel it."""
    keys = []
    for shape in shapes:
        tick()
        keys.append(
            (digest(shape.positions, shape.triangles, shape.faces, shape.uv), shape.may_turn)
        )
    distinct = dict(zip(keys, shapes, strict=True))
    batches: list[list[tuple[bytes, bool]]] = []
    room = 0
    for key in sorted(distinct, key=lambda key: len(distinct[key].triangles)):
        if (count := len(distinct[key].triangles)) > room:
            batches.append([])
            room = _BATCH
        batches[-1].append(key)
        room -= count
    found: dict[tuple[bytes, bool], Islands] = {}
    for batch in batches:
        # Large meshes come last, and are seldom made of the small pieces that xatlas takes.
        budget = XATLAS_BUDGET * len(batch) // len(distinct)
        make = partial(_unwrap_batch, [distinct[key] for key in batch], budget, tick)
        found.update(zip(batch, cached(("unwrap", budget, *batch), make).islands, strict=True))
    return [found[key] for key in keys]


def _unwrap_batch(shapes: list[Shape], budget: int, tick: Callable[[], None]) -> _Batch:
    sources = [_source(shape) for shape in shapes]
    counts = [len(source.triangles) for source in sources]
    owners = np.repeat(np.arange(len(shapes)), counts)
    patch, reverse = _join(sources, owners)
    tick()
    uv = np.concatenate([source.uv for source in sources])[patch.indices]
    may_turn = np.array([shape.may_turn for shape in shapes])[owners]
    real = np.bincount(patch.faces, patch.areas)[patch.faces] > 0
    charts = no_charts(len(patch))
    if real.any():
        overlay(charts, real, own_islands(patch.select(real), uv[real], may_turn[real]))
    kept = charts.labels >= 0
    if (missing := real & ~kept).any():
        overlay(charts, missing, new_islands(patch.select(missing), budget, tick))
    tick()
    twins = np.where(patch.glued(charts), patch.twins, -1)
    flat = _at_true_scale(patch, charts) * np.array([s.size for s in sources])[owners, None]
    _place_collapsed(patch, Charts(flat, charts.labels), owners)
    tick()
    # Rounding must not part the corners that a polygon has at one vertex.
    flat = flat.take(weld(patch.faces.repeat(3)[:, None], patch.indices.reshape(-1, 1)))
    flat, twins = _wound_as_given(flat.reshape(-1, 3), twins, reverse)
    corners = flat.astype(np.complex64).view(np.float32).reshape(-1, 3, 2)
    result = []
    for shape, source, stop in zip(shapes, sources, np.cumsum(counts).tolist(), strict=True):
        rows = slice(stop - len(source.triangles), stop)
        labels = renumber(charts.labels[rows] - charts.labels[rows].min())
        own = np.bincount(labels, kept[rows]) > 0
        links = np.maximum(twins[rows] - 3 * rows.start, -1).astype(np.int32)
        result.append(
            Islands(corners[rows], labels, source.faces, links, own, ~own | shape.may_turn)
        )
    return _Batch(result)


def _source(shape: Shape) -> _Source:
    used = np.flatnonzero(np.bincount(shape.triangles.ravel().astype(np.intp)))
    triangles = renumber(shape.triangles.ravel().astype(np.intp)).reshape(-1, 3)
    faces = np.arange(len(triangles))
    if shape.faces is not None:
        faces = np.unique(shape.faces, return_inverse=True)[1]
    positions = shape.positions[used].astype(np.float64)
    finite = across(np.logical_and, np.isfinite(positions))
    if not finite.all():  # Faces with such a vertex collapse onto it.
        positions[~finite] = positions[finite.argmax()] if finite.any() else 0
        triangles[np.bincount(faces, ~finite[triangles].all(axis=1))[faces] > 0] = finite.argmin()
    positions -= positions.mean(axis=0)
    size = float(np.abs(positions).max()) or 1.0
    uv = np.full(len(used), np.nan, complex)
    if shape.uv is not None:
        uv = np.ascontiguousarray(shape.uv[used], np.float64).view(complex)[:, 0]
        uv[~(np.abs(uv) < 1e12)] = np.nan
    return _Source(positions / size, triangles, faces.astype(np.int32), uv, size)


def _join(sources: list[_Source], owners: Array) -> tuple[Patch, Array]:
    vertices = np.array([len(source.positions) for source in sources], np.int32)
    faces = np.array([source.faces.max() + 1 for source in sources], np.int32)
    first_vertex, first_face = (np.cumsum(n, dtype=np.int32) - n for n in (vertices, faces))
    return build_patch(
        np.concatenate([source.positions for source in sources]),
        np.repeat(np.arange(len(sources)), vertices),
        np.concatenate([source.triangles for source in sources]) + first_vertex[owners, None],
        np.concatenate([source.faces for source in sources]) + first_face[owners],
    )


def _at_true_scale(patch: Patch, charts: Charts) -> Array:
    labels = charts.labels + 1
    covered = np.bincount(labels, np.abs(flat_areas(charts.flat)))
    scale = np.sqrt(np.bincount(labels, patch.areas) / np.where(covered > 0, covered, np.inf))
    centre = total(across(np.add, charts.flat), labels) / np.maximum(3 * np.bincount(labels), 1)
    return np.asarray((charts.flat - centre[labels, None]) * scale[labels, None])


def _place_collapsed(patch: Patch, charts: Charts, owners: Array) -> None:
    """Make each collapsed face a point: a corner of a face that it touches, or else of any."""
    flat, labels = charts
    lost = np.flatnonzero(labels < 0)
    if not len(lost):
        return
    corners = np.flatnonzero((labels >= 0).repeat(3))
    at_vertex, of_owner = np.full(patch.welded.max() + 1, -1), np.full(owners[-1] + 1, -1)
    np.maximum.at(at_vertex, patch.welded.take(corners), corners)
    np.maximum.at(of_owner, owners[corners // 3], corners)
    of_face = np.full(patch.faces.max() + 1, -1)
    np.maximum.at(of_face, patch.faces[lost], across(np.maximum, at_vertex[patch.welded[lost]]))
    host = of_face[patch.faces[lost]]
    host = np.where(host < 0, of_owner[owners[lost]], host)
    flat[lost] = np.where(host < 0, 0, flat.take(host))[:, None]
    labels[lost] = np.where(host < 0, -1, labels[host // 3])


def _wound_as_given(flat: Array, twins: Array, reverse: Array) -> tuple[Array, Array]:
    if not reverse.any():
        return flat, twins
    # Reversing a triangle swaps its first two edges.
    edge = np.arange(twins.size).reshape(-1, 3)
    edge[reverse] = edge[reverse][:, [1, 0, 2]]
    twins = np.append(edge, -1)[twins.take(edge)]
    return np.where(reverse[:, None], flat[:, ::-1], flat), twins
