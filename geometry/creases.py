"""Cutting islands where light changes abruptly, so that no texel lies on both sides."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .patches import NEXT, linked_faces
from .topology import Array, sums, unit
from .unwrap import Islands

_CREASE = np.cos(np.radians(25))  # Normals that agree less than this meet in a hard edge.


def cut_at_creases(islands: Islands, normals: Array) -> Islands:
    """`normals` are the shading's, as (triangles, 3, 3)."""
    start = unit(normals.reshape(-1, 3))
    across = start.reshape(-1, 3, 3)[:, NEXT].reshape(-1, 3)[islands.twins.ravel()]
    is_hard = (np.einsum("ij,ij->i", start, across) < _CREASE).reshape(-1, 3) & (islands.twins >= 0)
    if not is_hard.any():
        return islands
    pieces = linked_faces(islands.faces, islands.twins, (islands.twins >= 0) & ~is_hard)
    # A collapsed face has no neighbours, and stays a point on a piece of its island.
    is_point = ~np.ptp(islands.corners, axis=1).any(axis=1)
    host = np.zeros(islands.labels.max() + 1, np.int64)
    host[islands.labels] = np.arange(len(pieces))
    host[islands.labels[~is_point]] = np.flatnonzero(~is_point)
    corners, hosts = islands.corners.copy(), host[islands.labels[is_point]]
    pieces[is_point], corners[is_point] = pieces[hosts], corners[hosts, :1]
    _, first, labels = np.unique(pieces, return_index=True, return_inverse=True)
    centres = sums(corners.mean(axis=1), labels) / np.bincount(labels)[:, None]
    return replace(
        islands,
        corners=(corners - centres[labels, None]).astype(np.float32),
        labels=labels.astype(np.int32),
        twins=np.where(labels[islands.twins // 3] == labels[:, None], islands.twins, -1),
        kept=islands.kept[islands.labels[first]],
        may_turn=islands.may_turn[islands.labels[first]],
    )
