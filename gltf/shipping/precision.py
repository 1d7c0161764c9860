"""How finely each vertex is stored. A step is a power of two, and is given by its exponent."""

from __future__ import annotations

import numpy as np

from ...geometry.topology import Array, bounds, components, renumber, surface_areas, weld

_PIECE_BITS, _MOST_PIECE_BITS = 13, 18  # across a connected piece
_WIDEST_STEP = 2.0**-12  # a quarter of a millimetre, as far as those bits allow
_STEPS_ACROSS_A_FACE = 4
_LARGE_FACE = 1 / 100  # of the square of its piece's size, so there are few
_EXTRA_BITS = 4  # at a time, since each change of step costs bytes
_FINEST = 1e-30


def exponent(step: Array | float) -> Array:
    """Of the largest power of two that is no larger."""
    return np.asarray(np.floor(np.log2(np.maximum(step, _FINEST))).astype(np.int32))


def position_exponents(positions: Array, triangles: Array) -> Array:
    """For each vertex of a mesh. Those at one place get the same, so that no crack opens.

    Each piece is measured by itself, so a screw on a ship keeps its shape. Finer steps go to thin
    faces, which would collapse, and to large ones, which a poster or a road's marking may lie on.
    """
    place = weld(positions.astype(np.float32))
    corners = place[triangles]
    pieces = renumber(components(len(place), corners[:, :2].ravel(), corners[:, 1:].ravel()))
    low, high = bounds(positions, pieces)
    sizes = (high - low).max(axis=1)
    sizes[sizes == 0] = np.ptp(positions, axis=0).max() / 2**_EXTRA_BITS  # points and lines
    usual = exponent(np.clip(_WIDEST_STEP, sizes / 2**_MOST_PIECE_BITS, sizes / 2**_PIECE_BITS))[
        pieces
    ]

    areas = surface_areas(positions, triangles)
    edges = positions[triangles] - positions[np.roll(triangles, 1, axis=1)]
    heights = 2 * areas / np.maximum(np.linalg.norm(edges, axis=2).max(axis=1), _FINEST)
    lacking = usual[corners[:, 0]] - exponent(heights / _STEPS_ACROSS_A_FACE)
    lacking[heights <= np.abs(positions[triangles[:, 0]]).max(axis=1) * 2.0**-22] = 0  # no area
    lacking = np.maximum(lacking, areas > _LARGE_FACE * sizes[pieces[corners[:, 0]]] ** 2)
    extra = np.zeros(len(place), np.int32)
    np.maximum.at(extra, corners, -(-lacking // _EXTRA_BITS)[:, None] * _EXTRA_BITS)
    return np.asarray((usual - extra)[place])
