"""One attempt to fit all islands into a map, at a given density."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .holes import Boxes
from .outlines import CROWD, Outlines
from .skyline import Columns, Skyline, cut_columns
from .topology import Array

_MOST_OUTLINES = 2000  # The largest islands are placed by their outline, and the rest as boxes.
_TINY = 3  # columns, or margins: an island no longer than this gains nothing from its outline
_BEYOND_HOLES = 0.02  # A box with this share of the map will hardly find a hole.
_SOLID = 0.9  # the share of its box that an island fills, to count as a rectangle
_STAGES = (0.5, 0.75, 0.9)  # shares of the map's height, at which the holes so far are filled


class Sheet(NamedTuple):
    """A map, in texels."""

    width: int
    height: int
    margin: float  # around each island: half of the gap
    least: float  # an island's width and height


class Style(NamedTuple):
    """A way to arrange islands. Which is best depends on their shapes."""

    thrift: float  # how much it matters to leave no room under an island
    length_first: float  # how much an island's length, beside its box's area, brings it forward


class Arrangement(NamedTuple):
    """Where each island lies: stretched, given its margin, turned, and then moved."""

    stretch: Array  # complex: the scale along each axis
    boxes: Array  # complex: the size with the margin, before turning
    turns: Array  # quarter turns
    places: Array  # complex: the lower left corner of the turned box
    left_over: float = 0.0  # the area of the islands that found no room, as a share of the map


def measure(outlines: Outlines, sheet: Sheet, density: float) -> tuple[Array, Array]:
    """Each island's scale along both axes, and its box with the margin."""
    sizes = outlines.sizes
    x, y = (
        np.maximum(density, sheet.least / np.where(side > 0, side, np.inf))
        for side in (sizes.real, sizes.imag)
    )
    return x + 1j * y, stretched(sizes, x + 1j * y) + 2 * sheet.margin * (1 + 1j)


def stretched(points: Array, stretch: Array) -> Array:
    """Points scaled along each axis."""
    return np.asarray(points.real * stretch.real + 1j * (points.imag * stretch.imag))


def arrange(
    outlines: Outlines, sheet: Sheet, density: float, style: Style, tick: Callable[[], None]
) -> Arrangement:
    """Large islands are dropped onto a skyline, and small ones fill the holes that they leave."""
    stretch, sizes = measure(outlines, sheet, density)
    side = np.clip(40 * np.sqrt(len(sizes)), 256, 768)
    aspect = np.sqrt(sheet.width / sheet.height)
    columns, rows = (int(np.clip(side * ratio, 8, 2048)) for ratio in (aspect, 1 / aspect))
    cell = complex(sheet.width / columns, sheet.height / rows)
    order = _by_outline(outlines, sizes, max(cell.real, sheet.margin), style)
    poses = _poses(outlines, order, stretch, sizes, sheet.margin, cell.real)
    boxes, skyline = (
        Boxes(sizes, outlines.may_turn),
        Skyline(columns, cell.real, sheet.height, style.thrift),
    )
    free = np.ones((rows, columns), bool)
    levels = np.arange(1, rows + 1)[:, None] * cell.imag
    small = sizes.real * sizes.imag <= _BEYOND_HOLES * sheet.width * sheet.height
    stages = [share * sheet.height for share in _STAGES if small.any()]
    dropped: list[int] = []
    for rank, island in enumerate(order.tolist()):
        if stages and not rank % 4 and skyline.heights.mean() > stages[0] and boxes.waiting.any():
            stages = [stage for stage in stages if stage > skyline.heights.mean()]
            free &= ~_covered(poses, order, dropped, boxes, cell, free.shape)
            dropped = []
            under = levels <= skyline.heights
            holes = free & under
            boxes.fill(holes, cell, tick)
            free &= holes | ~under
        if not boxes.waiting[island]:
            continue
        tick()
        may_turn, size = bool(outlines.may_turn[island]), sizes[island]
        choices = []
        for pose, height in zip(poses[: 1 + may_turn], (size.imag, size.real), strict=False):
            span = slice(pose.first[rank], pose.first[rank + 1])
            choices.append((pose.bottom[span], pose.top[span], height))
        if (place := skyline.drop(choices, may_turn)) is not None:
            turns, column, level = place
            # A half turn mirrors whole columns, so the room to spare in the last comes first.
            spare = len(choices[turns % 2][0]) * cell.real - (size.real, size.imag)[turns % 2]
            boxes.places[island] = complex(column * cell.real + spare * (turns > 1), level)
            boxes.turns[island], boxes.waiting[island] = turns, False
            dropped.append(rank)
        elif not small[island]:
            return Arrangement(stretch, sizes, boxes.turns, boxes.places, _BEYOND_HOLES)
    if boxes.waiting.any():
        boxes.fill(free & ~_covered(poses, order, dropped, boxes, cell, free.shape), cell, tick)
    left_over = (sizes.real * sizes.imag + 1e-9)[boxes.waiting].sum() / sheet.width / sheet.height
    return Arrangement(stretch, sizes, boxes.turns, boxes.places, float(left_over))


def _by_outline(outlines: Outlines, sizes: Array, grain: float, style: Style) -> Array:
    """The islands that gain from being placed by their outline, in the order for it."""
    longer, areas = np.maximum(sizes.real, sizes.imag), sizes.real * sizes.imag
    order = np.argsort(-areas * longer**style.length_first, kind="stable")[:_MOST_OUTLINES]
    is_solid = outlines.areas > _SOLID * outlines.sizes.real * outlines.sizes.imag
    wanted = longer[order] > _TINY * grain
    # Shelves take a crowd of small rectangles as tightly, and far sooner.
    wanted[CROWD:] &= ~is_solid[order[CROWD:]]
    return np.asarray(order[wanted])


def _poses(
    outlines: Outlines, chosen: Array, stretch: Array, sizes: Array, margin: float, step: float
) -> list[Columns]:
    """The columns of the chosen islands, as they are and after a quarter turn."""
    ranks = np.full(len(sizes), -1)
    ranks[chosen] = np.arange(len(chosen))
    edges = np.flatnonzero(ranks[outlines.owners] >= 0)
    owners = outlines.owners[edges]
    start, end = (
        stretched(points[edges], stretch[owners]) + margin * (1 + 1j)
        for points in (outlines.start, outlines.end)
    )
    shift, owners, sizes = sizes.imag[owners], ranks[owners], sizes[chosen]
    return [
        cut_columns(start, end, owners, sizes.real, margin, step),
        cut_columns(start * 1j + shift, end * 1j + shift, owners, sizes.imag, margin, step),
    ]


def _covered(
    poses: list[Columns],
    order: Array,
    dropped: list[int],
    boxes: Boxes,
    cell: complex,
    shape: tuple[int, ...],
) -> Array:
    """The cells that the dropped islands or their margins touch."""
    rows, columns = shape
    steps = np.zeros((rows + 1) * columns, np.int32)
    turns = np.full(len(order), -1)
    turns[dropped] = boxes.turns[order[dropped]]
    for quarter, pose in enumerate(poses):
        pieces = np.flatnonzero(((turns >= 0) & (turns % 2 == quarter))[pose.owners])
        rank = pose.owners[pieces]
        place, size, half = boxes.places[order[rank]], boxes.sizes[order[rank]], turns[rank] > 1
        height = size.real if quarter else size.imag
        column, low, high = pose.column[pieces], pose.low[pieces], pose.high[pieces]
        column = np.where(half, np.diff(pose.first)[rank] - 1 - column, column)
        column += (place.real / cell.real + 2e-6).astype(np.int64)
        low, high = np.where(half, (height - high, height - low), (low, high)) + place.imag
        low, high = (
            row.clip(0, rows).astype(np.int64) * columns + column
            for row in (np.floor(low / cell.imag), np.ceil(high / cell.imag))
        )
        # Each edge covers its own cells, and from there on begins or ends the island's inside.
        enters = np.where(half, -1, 1) * pose.enters[pieces]
        np.add.at(steps, low, (1 + (enters > 0)).astype(np.int32))
        np.add.at(steps, high, (-1 - (enters < 0)).astype(np.int32))
    layers = steps.reshape(-1, columns)
    for row in range(1, rows):  # several times as fast as `cumsum` down the columns
        layers[row] += layers[row - 1]
    return np.asarray(layers[:rows] != 0)
