"""Which low-poly object takes on the surface of which high-poly one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np

from ..edsl.errors import ShadeloomError
from .topology import Array, weld

Low = TypeVar("Low")


def world_box(placed: Iterable[tuple[Array, Array]]) -> Array:
    """The lowest and the highest corner around some (points, matrix)."""
    corners = []
    for points, matrix in placed:
        axes = matrix[:3, :3] @ points.T + matrix[:3, 3:]
        corners += [axes.min(axis=1), axes.max(axis=1)]
    return np.stack([np.min(corners, axis=0), np.max(corners, axis=0)])


def pair(
    lows: Mapping[Low, Array], highs: Mapping[str, Array], reach: float, *, best_only: bool
) -> dict[Low, list[str]]:
    """From bounding boxes: for each low-poly object, the high-poly ones within reach, if any.

    With `best_only`, each goes to the one box that is most like its own: in a whole scene, a floor
    is within reach of all that stands on it.
    """
    pairs: dict[Low, list[str]] = {}
    for name, high in highs.items():
        near = [low for low, box in lows.items() if _gap(box, high) <= (reach or _usual_reach(box))]
        if not near:
            raise ShadeloomError(
                f"no object to bake lies within reach of the high-poly {name}:"
                " put the two in one place, or raise the reach"
            )
        unlike = [np.abs(lows[low] - high).sum() for low in near]
        for low in [near[np.argmin(unlike)]] if best_only else near:
            pairs.setdefault(low, []).append(name)
    return pairs


def _gap(first: Array, second: Array) -> float:
    return float(np.maximum(first[0] - second[1], second[0] - first[1]).max())


def _usual_reach(box: Array) -> float:
    return float(np.linalg.norm(box[1] - box[0])) / 20


def nearest_rows(points: Array, among: Array) -> Array:
    """For each point, the row of the nearest. It is quick where only rounding parts them."""
    step = float(np.ptp(among, axis=0).max()) * 1e-5 or 1.0
    cells = np.rint((np.concatenate([among, points]) - among[0]) / step).astype(np.int32)
    rows = weld(cells)[len(among) :]
    for index in np.flatnonzero(rows >= len(among)):
        rows[index] = np.square(among - points[index]).sum(axis=1).argmin()
    return rows
