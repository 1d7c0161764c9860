"""Where triangles lie in the maps, as the rasteriser wants to know it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...geometry.mesh import Mesh
from ..passes.keys import BLOCK
from ..passes.raster import REACH, SPAN

_SMALLEST_AREA = 1e-9  # doubled, in square texels


def texel_corners(mesh: Mesh, width: int, height: int) -> NDArray[np.float64]:
    """(3, triangles, 2), in texels."""
    return mesh.bake_uv.take(mesh.triangles.T, axis=0).astype(np.float64) * (width, height)


def _doubled_area(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    ab, ac = corners[1] - corners[0], corners[2] - corners[0]
    area: NDArray[np.float64] = ab[:, 0] * ac[:, 1] - ab[:, 1] * ac[:, 0]
    return area


def _bounds(
    corners: NDArray[np.float64], size: tuple[int, int]
) -> tuple[NDArray[Any], NDArray[Any]]:
    first = np.clip(np.ceil(corners.min(axis=0) - REACH - 0.5), 0, size)
    end = np.clip(np.floor(corners.max(axis=0) + REACH - 0.5) + 1, 0, size)
    return first, end - first


def visible(corners: NDArray[np.float64], size: tuple[int, int]) -> NDArray[np.intp]:
    """The triangles that have an area, and reach a texel."""
    with np.errstate(invalid="ignore"):
        area = np.abs(_doubled_area(corners))
        reaches = np.minimum(*_bounds(corners, size)[1].T) > 0
        return np.flatnonzero(np.isfinite(area) & (area > _SMALLEST_AREA) & reaches)


@dataclass(frozen=True)
class Footprints:
    """The rasteriser's input."""

    fields: dict[str, NDArray[Any]]
    starts: NDArray[np.int64]  # the number of each triangle's first span
    spans: int

    def boxes(self, some: slice) -> NDArray[np.int32]:
        """(2, triangles, 2): the first texel of each, and its last."""
        first = self.fields["first"][some]
        return np.stack([first, first + self.fields["size"][some] - 1])


def blocks_under(boxes: NDArray[np.int32]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The lowest block that the boxes touch, and from there on which they do."""
    corner = boxes[0].min(axis=0) // BLOCK
    (left, bottom), (right, top) = (boxes // BLOCK - corner + [[[0]], [[1]]]).transpose(0, 2, 1)
    steps = np.zeros((top.max() + 1, right.max() + 1), np.int16)
    for row, column, sign in (
        (bottom, left, 1),
        (bottom, right, -1),
        (top, left, -1),
        (top, right, 1),
    ):
        np.add.at(steps, (row, column), sign)
    return corner, steps.cumsum(0, np.int16).cumsum(1, np.int16)[:-1, :-1] > 0


def footprints(corners: NDArray[np.float64], size: tuple[int, int]) -> Footprints:
    """For triangles that are visible."""
    first, extent = _bounds(corners, size)
    area = _doubled_area(corners)
    fields: dict[str, NDArray[Any]] = {
        "first": first.astype(np.int32),
        "size": extent.astype(np.int32),
    }
    for start, name in enumerate(("edge_a", "edge_b", "edge_c")):
        along = corners[(start + 1) % 3] - corners[start]
        (x, y), (from_x, from_y) = along.T, (first + 0.5 - corners[start]).T
        scale = np.sign(area) / np.sqrt(x * x + y * y)
        fields[name] = edge = np.empty((len(area), 3), np.float32)
        edge[:, 0], edge[:, 1], edge[:, 2] = (
            -y * scale,
            x * scale,
            (from_y * x - from_x * y) * scale,
        )
    counts = (np.ceil(extent[:, 0] / SPAN) * extent[:, 1]).astype(np.int64)
    ends = np.cumsum(counts)
    return Footprints(fields, ends - counts, int(ends[-1]))
