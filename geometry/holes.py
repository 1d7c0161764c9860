"""Finds the free rectangles between and inside placed islands, and fills them with small ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from .topology import Array

_SHELF = 0.75  # Boxes share a shelf down to this share of its height.
_LOOKAHEAD = 4096  # boxes considered for one shelf


class Boxes:
    """Islands' boxes, of which some still wait for a place."""

    def __init__(self, sizes: Array, may_turn: Array) -> None:
        self.sizes = sizes
        self.waiting = np.ones(len(sizes), bool)
        self.places = np.zeros(len(sizes), complex)  # of the lower left corner, after turning
        self.turns = np.zeros(len(sizes), np.int64)  # quarter turns
        self._may_turn = may_turn
        self._queues: list[tuple[Array, Array, Array, Array]] = []

    def fill(self, free: Array, cell: complex, tick: Callable[[], None]) -> None:
        """Place what fits into the free cells of a (rows, columns) grid, and mark those it uses."""
        self._queues = [self._queue(upright) for upright in (False, True)]
        least = np.minimum(self.sizes.real, self.sizes.imag)[self.waiting].min()
        side = max(int(least / max(cell.real, cell.imag)), 1)
        unused = free.copy()
        for row, column, rows, columns in _rectangles(unused, side):
            tick()
            corner = complex(column * cell.real, row * cell.imag)
            for low, size in self._shelve(corner, columns * cell.real, rows * cell.imag, least):
                left, bottom = int(low.real / cell.real + 1e-6), int(low.imag / cell.imag + 1e-6)
                right = int((low + size).real / cell.real + 1 - 1e-6)
                top = int((low + size).imag / cell.imag + 1 - 1e-6)
                free[bottom:top, left:right] = False
            if not self.waiting.any():
                return

    def _queue(self, upright: bool) -> tuple[Array, Array, Array, Array]:
        """Waiting boxes, thickest first, with their length and depth along shelves, and turn."""
        boxes = np.flatnonzero(self.waiting)
        length, depth = self.sizes.real[boxes], self.sizes.imag[boxes]
        if upright:
            length, depth = depth, length
        turn = self._may_turn[boxes] & (depth > length)
        length, depth = np.where(turn, (depth, length), (length, depth))
        order = np.lexsort((-length, -depth))
        return boxes[order], length[order], -depth[order], turn[order]

    def _shelve(
        self, corner: complex, width: float, height: float, least: float
    ) -> Iterator[tuple[complex, complex]]:
        """Fill a rectangle with shelves along its longer side. Yields their corners and sizes."""
        rooms = [(corner, width, height)]
        while rooms:
            corner, width, height = rooms.pop()
            upright = height > width
            long, deep = (height, width) if upright else (width, height)
            if deep < least:
                continue
            boxes, lengths, minus_depths, turns = self._queues[upright]
            first = int(minus_depths.searchsorted(-deep))
            fits = self.waiting[boxes[first:]] & (lengths[first:] <= long)
            if not fits.any():
                continue
            skipped = int(fits.argmax())
            rows = first + skipped + fits[skipped : skipped + _LOOKAHEAD].nonzero()[0]
            depth = -float(minus_depths[rows[0]])
            rows = rows[minus_depths[rows] <= -_SHELF * depth]
            ends = lengths[rows].cumsum()
            rows = rows[: ends.searchsorted(long, side="right")]
            used, placed = float(ends[len(rows) - 1]), boxes[rows]
            along, over = (1j, 1 + 0j) if upright else (1 + 0j, 1j)
            self.places[placed] = corner + (ends[: len(rows)] - lengths[rows]) * along
            self.turns[placed], self.waiting[placed] = turns[rows], False
            yield corner, used * along + depth * over
            # The larger remainder gets the corner that both could have.
            wide_above = (deep - depth) * used > (long - used) * depth
            above = (long if wide_above else used) * along + (deep - depth) * over
            beside = (long - used) * along + (depth if wide_above else deep) * over
            rooms.append((corner + depth * over, above.real, above.imag))
            rooms.append((corner + used * along, beside.real, beside.imag))


def _rectangles(free: Array, least: int) -> Iterator[tuple[int, int, int, int]]:
    """Take rectangles out of a grid, thickest first: their row, column, height and width."""
    side = min(free.shape)
    while side >= least:
        for row, column in _square_corners(free, side):
            if free[row : row + side, column : column + side].all():
                columns = _run(free[row : row + side, column:].all(axis=0))
                rows = _run(free[row:, column : column + side].all(axis=1))
                if columns >= rows:
                    rows = _run(free[row : row + rows, column : column + columns].all(axis=1))
                else:
                    columns = _run(free[row : row + rows, column : column + columns].all(axis=0))
                free[row : row + rows, column : column + columns] = False
                yield row, column, rows, columns
        side = max(side * 3 // 4, least) if side > least else 0


def _square_corners(free: Array, side: int) -> list[tuple[int, int]]:
    """The places of free squares that can move neither down nor to the left."""
    fits, reach = free, 1
    while reach < side:
        step = min(reach, side - reach)
        fits = fits[:-step] & fits[step:]
        fits = fits[:, :-step] & fits[:, step:]
        reach += step
    corners = fits.copy()
    corners[1:] &= ~fits[:-1]
    corners[:, 1:] &= ~fits[:, :-1]
    return [divmod(cell, corners.shape[1]) for cell in np.flatnonzero(corners).tolist()]


def _run(cells: Array | np.bool_) -> int:
    """How many are free before the first that is not."""
    return cells.size if cells.all() else int(cells.argmin())
