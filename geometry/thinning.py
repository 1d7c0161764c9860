"""Which of many thin things to keep: above all those that show from outside, past the others."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from .topology import Array

_FINEST = 160  # cells along the longest side of a grid
_SAMPLES_FOR_A_CELL = 0.5
_OPAQUE = 4  # layers, through which nothing is seen
_HALVINGS = 20


def thin_out(points: Array, areas: Array, costs: Array, budget: int) -> tuple[Array, Array]:
    """The numbers of those that stay, and by how much the area of each must grow.

    Each is given as samples, (things, samples, 3), that hide `areas`. Neighbours come together.
    """
    seen = _exposure(points.reshape(-1, 3), areas.ravel()).reshape(areas.shape)
    # What shows for each triangle, squared so that the budget goes to the outermost.
    worth = (areas * seen).sum(axis=1) / costs
    worth = np.square(worth / max(worth.max(), 1e-300)).clip(1e-12)

    def pick(boost: float) -> tuple[Array, Array]:
        chances = np.minimum(worth * boost, 1)
        chosen = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))
        return chosen, chances[chosen]

    def fits(boost: float) -> bool:
        return bool(costs[pick(boost)[0]].sum() <= budget)

    chosen, chances = pick(_largest(fits, 1 / worth.sum(), 1 / worth.min()))
    # A mass that is opaque already gains nothing from wider strands, and they would stick out.
    enough, own = min(areas.sum(), _OPAQUE * (areas * seen).sum()), areas[chosen].sum(axis=1)
    most = _largest(lambda cap: own @ np.minimum(1 / chances, cap) <= enough, 1, 1 / chances.min())
    return chosen, np.minimum(1 / chances, most)


def _largest(holds: Callable[[float], bool], low: float, high: float) -> float:
    """The largest number between the two for which it holds, or else the lower."""
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


def _exposure(points: Array, areas: Array) -> Array:
    """For each sample, which hides `areas`, from 0 where it is buried to 1 where it is in the open.

    The samples are taken as a fog, which is looked into along each axis from both ends.
    """
    low, extent = points.min(axis=0), max(float(np.ptp(points, axis=0).max()), 1e-30)
    side = int(np.clip(np.cbrt(len(points) / _SAMPLES_FOR_A_CELL), 1, _FINEST))
    places = (points - low) * (side * 0.9999 / extent)
    cells = places.astype(np.int32)
    shape = tuple(cells.max(axis=0) + 1)
    index = np.ravel_multi_index(tuple(cells.T), shape)
    fog = np.bincount(index, areas * (side / extent) ** 2, np.prod(shape)).reshape(shape)
    own, found = fog.ravel()[index], np.zeros(len(points))
    for axis in range(3):
        sums = np.cumsum(fog, axis=axis)
        whole = np.broadcast_to(sums.take([-1], axis=axis), shape).ravel()[index]
        before = sums.ravel()[index] - own * (1 - (places[:, axis] - cells[:, axis]))
        # This falls more slowly than light does, since a view may come from between the axes.
        found += (1 + before.clip(0)) ** -2 + (1 + (whole - before).clip(0)) ** -2
    return found / 6
