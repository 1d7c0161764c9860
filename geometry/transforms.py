"""What an object's matrix does to its shape."""

from __future__ import annotations

import numpy as np

from .topology import Array

_TOLERANCE = 1e-3


def transform_points(points: Array, matrix: Array) -> Array:
    """Rows of positions, through a 4 x 4 matrix."""
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def uneven_scale(matrix: Array) -> Array | None:
    """The scale along each of the object's axes. None if it is even, or comes with shear."""
    scale: Array = np.linalg.norm(matrix[:3, :3], axis=0)
    axes = matrix[:3, :3] / scale
    sheared = np.abs(axes.T @ axes - np.eye(3)).max() > _TOLERANCE
    return None if sheared or np.ptp(scale) <= _TOLERANCE * scale.max() else scale


def mirrors(matrix: Array) -> bool:
    """Whether a transform turns left into right."""
    return bool(np.linalg.det(matrix[:3, :3]) < 0)


def flat_axes(matrix: Array) -> int:
    """Along how many axes the scale is 0."""
    linear = matrix[:3, :3]
    if not np.isfinite(linear).all():
        return 3
    return 0 if abs(np.linalg.det(linear)) > 0 else max(3 - int(np.linalg.matrix_rank(linear)), 1)


def inflated(matrix: Array) -> Array:
    """In place of a matrix that flattens space. One that leaves a plane keeps that plane."""
    if not (flat := flat_axes(matrix)):
        return matrix
    whole = matrix.copy()
    whole[:3, :3] = np.eye(3)  # scaled to nothing, as an animation may start
    if flat == 1:
        turn, (first, second, _), axes = np.linalg.svd(matrix[:3, :3])
        whole[:3, :3] = turn * (first, second, second * np.linalg.det(turn @ axes)) @ axes
    return whole


def proportions(matrix: Array) -> Array:
    """The matrix without its rotation and translation, which gives the world's lengths."""
    linear = matrix[:3, :3]
    squares, axes = np.linalg.eigh(linear.T @ linear)
    return np.asarray(axes * np.sqrt(squares.clip(0)) @ axes.T)
