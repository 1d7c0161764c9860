"""sRGB's transfer curve, on numpy arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def to_linear(encoded: NDArray[Any]) -> NDArray[Any]:
    curved = ((encoded.clip(0) + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(encoded <= 0.04045, encoded / 12.92, curved))


def to_srgb(linear: NDArray[Any]) -> NDArray[Any]:
    curved = 1.055 * linear.clip(0) ** (1 / 2.4) - 0.055
    return np.asarray(np.where(linear <= 0.0031308, linear * 12.92, curved))
