"""Drops islands, by their real outlines, onto those that are already placed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .patches import extremes
from .topology import Array, ranges


class Columns(NamedTuple):
    """Outlines with their margin, cut into columns. A piece is one edge within one column."""

    first: Array  # (islands + 1,): where each island's columns begin in `bottom` and `top`
    bottom: Array
    top: Array
    owners: Array  # (pieces,)
    column: Array  # (pieces,): within the island
    low: Array  # (pieces,): the heights that the edge's margin covers
    high: Array
    enters: Array  # (pieces,): 1 if the island begins above it, -1 if it ends, 0 off the middle


def cut_columns(
    start: Array, end: Array, owners: Array, widths: Array, margin: float, step: float
) -> Columns:
    """Columns of width `step`, for edges that lie `margin` or more inside boxes of these widths."""
    counts = np.maximum(np.ceil(widths / step - 1e-6), 1).astype(np.int64)
    first = np.append(0, np.cumsum(counts))
    forwards = end.real > start.real
    left, right = np.where(forwards, (start, end), (end, start))
    last = counts[owners] - 1
    begin = np.clip((left.real - margin) // step, 0, last).astype(np.int64)
    spans = np.clip((right.real + margin) // step, 0, last).astype(np.int64) - begin + 1
    column = ranges(begin, spans)
    owners, left, right, forwards = (a.repeat(spans) for a in (owners, left, right, forwards))
    run, rise = right.real - left.real, right.imag - left.imag
    x = column * step - left.real
    near = np.where(run > 0, (x - margin) / np.maximum(run, 1e-30), 0).clip(0, 1) * rise
    far = np.where(run > 0, (x + step + margin) / np.maximum(run, 1e-30), 1).clip(0, 1) * rise
    low = left.imag + np.minimum(near, far) - margin
    high = left.imag + np.maximum(near, far) + margin
    middle = (column + 0.5) * step
    enters = np.where(forwards, 1, -1) * ((left.real <= middle) & (middle < right.real))
    bottom = extremes(low, first[owners] + column, first[-1])[0]
    top = extremes(high, first[owners] + column, first[-1])[1]
    empty = bottom > top  # between the parts of a polygon that is not in one piece
    bottom[empty] = top[empty] = margin
    return Columns(first, bottom, top, owners, column, low, high, enters)


class Skyline:
    """The height that islands reach in each column of a map."""

    def __init__(self, columns: int, step: float, ceiling: float, thrift: float) -> None:
        self.step, self.ceiling = step, ceiling
        self.thrift = thrift  # what room left under an island costs, against lying higher
        padded = np.zeros(2 * columns, np.float32)
        self.heights = padded[:columns]
        self._shifted = np.lib.stride_tricks.sliding_window_view(padded, columns)

    def drop(
        self, poses: list[tuple[Array, Array, float]], half_turns: bool
    ) -> tuple[int, int, float] | None:
        """Place an island in the best of its poses, each a bottom, a top and a height.

        Returns its quarter turns, first column and height, or None if there is no room.
        """
        least, best = np.inf, None
        below = np.zeros(len(self.heights) + 1)
        np.cumsum(self.heights, out=below[1:])
        for quarter, (bottom, top, height) in enumerate(poses):
            width = len(bottom)
            places = len(self.heights) - width + 1
            if places < 1 or height > self.ceiling:
                continue
            ground = (below[width:] - below[:places]) / width
            sides = [(quarter, bottom, top)]
            if half_turns:
                sides.append((quarter + 2, height - top[::-1], height - bottom[::-1]))
            for turns, under, over in sides:
                lift = (self._shifted[:width, :places] - under.astype(np.float32)[:, None]).max(0)
                np.maximum(lift, 0, out=lift)
                sunk, risen = under.sum() / width, over.sum() / width
                # The waste is an area, and counts against the island's own size.
                weight = self.thrift * (width * self.step / max(risen - sunk, 1e-9)) ** 0.5
                cost = lift * (1 + weight) - ground * weight
                cost[lift > self.ceiling - height] = np.inf
                column = int(cost.argmin())
                if (value := cost[column] + sunk * weight + (sunk + risen) / 2) < least:
                    least, best = value, (turns, column, float(lift[column]), over)
        if best is None:
            return None
        turns, column, level, over = best
        self.heights[column : column + len(over)] = level + over
        return turns, column, level
