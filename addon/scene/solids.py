"""Whether faces enclose something, and how thick that is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import mesh_arrays as arrays

_OPENING = 0.02  # of its area: the most that a solid's openings may leave uncovered
_FLAT = 1e-4  # of its width: a solid is thicker


class Solid(NamedTuple):
    """In its mesh's own units."""

    volume: float  # 0 if it is open or flat, and negative if its normals point inwards
    area: float


def solid_of(mesh: Any, slots: Sequence[int], slot_count: int) -> Solid:
    """Of the faces in these material slots. Split edges do not count as openings."""
    corners = arrays.triangles(mesh)
    worn = arrays.face_slots(mesh, slot_count)[arrays.corner_faces(mesh)[corners[:, 0]]]
    points = arrays.positions(mesh)[arrays.corner_vertices(mesh)[corners[np.isin(worn, slots)]]]
    if not len(points):
        return Solid(0.0, 0.0)
    a, b, c = (points - points.mean(axis=(0, 1), dtype=np.float64)).swapaxes(0, 1)
    faces = np.cross(b - a, c - a) / 2
    area, volume = float(np.linalg.norm(faces, axis=1).sum()), float((a * faces).sum() / 3)
    is_closed = np.linalg.norm(faces.sum(axis=0)) <= _OPENING * area
    return Solid(volume if is_closed and abs(volume) > _FLAT * area**1.5 else 0.0, area)


def hides_back_faces(mesh: Any) -> bool:
    """Whether it has no open edge, and its normals point outwards."""
    if not len(mesh.loops):
        return False
    edges = arrays.read(mesh.loops, "edge_index", 1, np.int32)[:, 0]
    return bool((np.bincount(edges)[edges] == 2).all()) and solid_of(mesh, [0], 1).volume > 0
