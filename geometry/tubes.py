"""Rows of rings as a surface, with a table of texels that gives each row a cell of its own.

A ring of two sides makes a ribbon, and a row that starts and ends with no radius makes a ball.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .mesh import Floats, Indices
from .topology import Array, ranges, unit

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_USUAL_TEXELS, _MOST_TEXELS = 2**18, 2**21  # of a table
_LONGEST_CELL = 1024
_QUAD = np.array([[0, 0, 1, 0, 1, 1], [0, 1, 1, 0, 1, 0]])  # two triangles: rings, and sides


@dataclass(frozen=True, eq=False)
class Rings:
    """The rings of all rows, one row after another."""

    centres: Array
    axes: Array  # of length 1
    radii: Array
    along: Array  # from 0 to 1 in each row
    counts: Array  # for each row, 2 or more
    sides: int


@dataclass(frozen=True, eq=False)
class Tubes:
    """A surface, whose maps need no unwrapping."""

    positions: Floats
    triangles: Indices
    rings: Indices  # for each vertex, the one that it is on
    table: Floats  # UVs, as (triangles, 3, 2)
    table_size: tuple[int, int]


def strips(sides: int) -> int:
    """How many quads join two rings."""
    return 1 if sides == 2 else sides


def mean_width(sides: int) -> float:
    """Of a ring seen from all around, over that of its circle."""
    return sides * math.sin(math.pi / sides) / math.pi


def build_tubes(rings: Rings, least_texels: int) -> Tubes:
    """Each row gets at least so many texels, if the table has room."""
    sides, starts = rings.sides, np.cumsum(rings.counts) - rings.counts
    # A ring without a radius is one vertex, so that tips and poles cost no empty triangles.
    widths = np.where(rings.radii > 0, sides, 1)
    first = np.cumsum(widths) - widths
    ring = np.repeat(np.arange(len(widths)), widths)
    angle = (np.arange(len(ring)) - first[ring])[:, None] * (2 * math.pi / sides)
    across = _carried_across(rings, starts)
    outwards = np.cos(angle) * across[ring] + np.sin(angle) * np.cross(rings.axes, across)[ring]
    positions = rings.centres[ring] + outwards * rings.radii[ring, None]

    lower = ranges(starts, rings.counts - 1)[:, None, None]
    side = np.arange(strips(sides))[None, :, None]
    corners = np.broadcast_arrays(lower + _QUAD[0], side + _QUAD[1])
    on_ring, on_side = (each.reshape(-1, 3) for each in corners)
    triangles = first[on_ring] + on_side % widths[on_ring]
    has_area = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    on_ring, on_side = on_ring[has_area], on_side[has_area]

    row = np.repeat(np.arange(len(starts)), rings.counts)[on_ring]
    within = np.stack([on_side / strips(sides), rings.along[on_ring]], axis=-1)
    table, size = _table(row, within, len(starts), _cell(rings, least_texels))
    return Tubes(
        positions.astype(np.float32),
        triangles[has_area].astype(np.int32),
        ring.astype(np.int32),
        table,
        size,
    )


def _carried_across(rings: Rings, starts: Array) -> Array:
    """A direction in each ring that twists as little as it can along the row.

    Neighbouring rows start at unlike angles, so that ribbons hide as much from every side.
    """
    axes, across = rings.axes, np.zeros_like(rings.axes)
    first = axes[starts]
    start = unit(np.cross(first, np.eye(3)[np.abs(first).argmin(axis=1)]))
    turn = np.arange(len(starts))[:, None] * _GOLDEN_ANGLE
    across[starts] = np.cos(turn) * start + np.sin(turn) * np.cross(first, start)
    counts = rings.counts
    for step in range(1, int(counts.max())):
        starts, counts = starts[counts > step], counts[counts > step]
        before, axis = across[starts + step - 1], axes[starts + step]
        across[starts + step] = unit(before - axis * (before * axis).sum(axis=1, keepdims=True))
    return across


def _cell(rings: Rings, least: int) -> tuple[int, int]:
    """The texels around and along one row, as powers of two."""
    rows = len(rings.counts)
    texels = max(min(max(_USUAL_TEXELS // rows, least), _MOST_TEXELS // rows), 2)
    steps = np.linalg.norm(np.diff(rings.centres, axis=0), axis=1)[np.diff(rings.along) > 0]
    aspect = 2 * math.pi * float(rings.radii.mean()) * rows / max(float(steps.sum()), 1e-30)
    power = int(math.log2(texels))
    around = round(math.log2(max(texels * min(aspect, 2), 1)) / 2)
    around = around if around >= 2 and rings.sides > 2 else 0
    return 2**around, min(2 ** (power - around), _LONGEST_CELL)


def _table(
    row: Array, within: Array, rows: int, cell: tuple[int, int]
) -> tuple[Floats, tuple[int, int]]:
    width = max(2 ** math.ceil(math.log2(rows * cell[0] * cell[1]) / 2), cell[0])
    columns = min(width // cell[0], 2 ** math.ceil(math.log2(rows)))
    size = columns * cell[0], -(-rows // columns) * cell[1]
    # UVs stay by the centres of a cell's texels, where filtering takes nothing from the next.
    inset = np.minimum(0.5, 0.45 * np.array(cell))
    place = np.stack([row % columns, row // columns], axis=-1) * cell
    return ((place + inset + within * (cell - 2 * inset)) / size).astype(np.float32), size
