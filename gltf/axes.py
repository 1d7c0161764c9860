"""Between glTF's axes (Y up, V down) and Blender's (Z up, V up)."""

from __future__ import annotations

import numpy as np

from ..geometry.topology import Array

_TO_BLENDER = np.array([(1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)], np.float64)


def to_blender(vectors: Array) -> Array:
    return np.column_stack([vectors[:, 0], -vectors[:, 2], vectors[:, 1]])


def to_gltf(vectors: Array) -> Array:
    """A tangent's sign stays: in both, green in a normal map points up the picture."""
    return np.column_stack([vectors[:, 0], vectors[:, 2], -vectors[:, 1], vectors[:, 3:]])


def matrix_to_blender(matrix: Array) -> Array:
    return np.asarray(_TO_BLENDER @ matrix @ _TO_BLENDER.T)


def matrix_to_gltf(matrix: Array) -> Array:
    return np.asarray(_TO_BLENDER.T @ matrix @ _TO_BLENDER)


def flip_v(uv: Array) -> Array:
    return np.column_stack([uv[:, 0], 1 - uv[:, 1]])
