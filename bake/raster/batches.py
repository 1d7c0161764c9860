"""A bake's triangles in batches that fit a buffer: a large mesh in several, small ones together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...geometry.mesh import Mesh
from ..passes.keys import BLOCK

CHUNK_TRIANGLES = 2**17
_SMALL_VERTICES = 2**13  # Copying so few takes less time than a pass of their own would.
_VERTEX_FIELDS = "positions", "normals", "bake_uv", "tangents", "uv", "generated"


class Batch(NamedTuple):
    """Triangles that are rasterised at once."""

    mesh: Mesh
    owners: NDArray[np.intp]  # for each triangle, the number of the mesh that it came from
    selection: NDArray[np.intp]  # and its own number there

    def select(self, some: NDArray[np.intp]) -> Batch:
        return Batch(self.mesh.select(some), self.owners[some], self.selection[some])

    def runs(self) -> Iterator[tuple[int, slice]]:
        """Each mesh's number, and its triangles."""
        starts = np.flatnonzero(np.diff(self.owners, prepend=-1, append=-1)).tolist()
        return ((int(self.owners[start]), slice(start, stop)) for start, stop in pairwise(starts))


def batches(meshes: Sequence[Mesh], height: int, bottom: int, rows: int) -> Iterator[Batch]:
    """In the meshes' order, those that may reach some rows of maps of this height."""
    waiting: list[Batch] = []
    count = 0
    for number, mesh in enumerate(meshes):
        order = _in_rows(mesh, height, bottom, rows)
        is_small = len(mesh.positions) <= _SMALL_VERTICES
        for start in range(0, len(order), CHUNK_TRIANGLES):
            some = order[start : start + CHUNK_TRIANGLES]
            size = max(len(some), len(mesh.positions)) if is_small else CHUNK_TRIANGLES
            if waiting and count + size > CHUNK_TRIANGLES:
                yield _joined(waiting)
                waiting, count = [], 0
            waiting.append(Batch(mesh.select(some), np.full(len(some), number), some))
            count += size
    if waiting:
        yield _joined(waiting)


def _joined(parts: Sequence[Batch]) -> Batch:
    if len(parts) == 1:
        return parts[0]
    meshes, owners, selections = zip(*parts, strict=True)
    firsts = np.cumsum([0, *(len(each.positions) for each in meshes)]).tolist()
    triangles = np.concatenate([m.triangles + n for m, n in zip(meshes, firsts, strict=False)])
    fields = {name: np.concatenate([getattr(m, name) for m in meshes]) for name in _VERTEX_FIELDS}
    return Batch(
        Mesh(triangles, attributes={}, **fields), np.concatenate(owners), np.concatenate(selections)
    )


def _in_rows(mesh: Mesh, height: int, bottom: int, rows: int) -> NDArray[np.intp]:
    """If the triangles fill several batches, from the bottom up.

    Each is shaded over all the blocks that it touches, so they must not be interleaved.
    """
    if len(mesh.triangles) <= CHUNK_TRIANGLES:
        return np.arange(len(mesh.triangles))
    heights = np.ascontiguousarray(mesh.bake_uv[:, 1]) * height - bottom
    a, b, c = (heights.take(corner) for corner in mesh.triangles.T)
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    near = np.flatnonzero((high > -1) & (low < rows + 1))
    if len(near) <= CHUNK_TRIANGLES:
        return near
    blocks = (low[near].clip(0) // BLOCK).astype(np.uint16)  # which numpy sorts in linear time
    return near[np.argsort(blocks, kind="stable")]
