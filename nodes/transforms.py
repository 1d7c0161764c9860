"""The few matrices that are worked out before tracing."""

from __future__ import annotations

import functools
import math

from .graph import IDENTITY, Row, Rows, TextureMapping

_LEAST_SCALE = 1e-5  # keeps a mapping invertible


def product(*matrices: Rows) -> Rows:
    """Matrices multiplied from left to right."""

    def times(a: Rows, b: Rows) -> Rows:
        columns = transposed(b)
        return tuple(
            tuple(sum(x * y for x, y in zip(row, column, strict=True)) for column in columns)
            for row in a
        )

    return functools.reduce(times, matrices)


def transposed(matrix: Rows) -> Rows:
    """Rows as columns."""
    return tuple(zip(*matrix, strict=True))


def inverse(matrix: Rows) -> Rows:
    """Of an affine 4 by 4 matrix. One that flattens space gives zeros."""

    def cofactor(i: int, j: int) -> float:
        a, b, x, y = matrix[(i + 1) % 3], matrix[(i + 2) % 3], (j + 1) % 3, (j + 2) % 3
        return a[x] * b[y] - a[y] * b[x]

    volume = sum(matrix[0][j] * cofactor(0, j) for j in range(3))
    rows = [[cofactor(j, i) / volume if volume else 0.0 for j in range(3)] for i in range(3)]
    shifts = [-sum(row[j] * matrix[j][3] for j in range(3)) for row in rows]
    return (*((*row, shift) for row, shift in zip(rows, shifts, strict=True)), IDENTITY[3])


def _with(entries: dict[tuple[int, int], float]) -> Rows:
    return tuple(tuple(entries.get((i, j), IDENTITY[i][j]) for j in range(4)) for i in range(4))


def rotation_matrix(angles: Row) -> Rows:
    """The rotation about X, then Y, then Z. An angle that is not finite counts as 0."""
    angles = tuple(angle if math.isfinite(angle) else 0.0 for angle in angles)
    turns = []
    for axis, angle in enumerate(angles):
        i, j, cos, sin = (axis + 1) % 3, (axis + 2) % 3, math.cos(angle), math.sin(angle)
        turns.append(_with({(i, i): cos, (i, j): -sin, (j, i): sin, (j, j): cos}))
    return product(*reversed(turns))


def mapping_matrix(mapping: TextureMapping) -> Rows | None:
    """What a texture node's own mapping does to a point, or None if it does nothing."""
    moves = any(mapping.translation) or any(mapping.rotation) or mapping.scale != (1, 1, 1)
    if not moves and mapping.axes == ("X", "Y", "Z"):
        return None
    kind, scale = mapping.vector_type, mapping.scale
    if kind in ("TEXTURE", "NORMAL"):
        scale = tuple(math.copysign(max(abs(each), _LEAST_SCALE), each) for each in scale)
    stretch = _with({(i, i): scale[i] for i in range(3)})
    matrix = product(rotation_matrix(mapping.rotation), stretch)
    if kind in ("POINT", "TEXTURE"):
        matrix = product(_with({(i, 3): mapping.translation[i] for i in range(3)}), matrix)
    if kind in ("TEXTURE", "NORMAL"):
        matrix = inverse(matrix)
    if kind == "NORMAL":
        matrix = transposed(matrix)
    picks = {(i, j): float(mapping.axes[i] == "XYZ"[j]) for i in range(3) for j in range(3)}
    return product(matrix, _with(picks))
