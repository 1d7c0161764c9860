"""DDS files without compression, which Godot loads as they are, with no import to alter them."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_HEADER = struct.Struct("<4s7I44x8I5I")
_HAS_SIZE_PITCH_AND_FORMAT, _HAS_MIPMAPS = 0x100F, 0x20000
_IS_TEXTURE, _IS_PYRAMID = 0x1000, 0x400008
# The flags, code, bits and channel masks of each type of number.
_FORMATS = {
    "uint8": (0x41, 0, 32, 0xFF, 0xFF00, 0xFF0000, 0xFF000000),
    "float16": (0x4, 113, 0, 0, 0, 0, 0),
    "float32": (0x4, 116, 0, 0, 0, 0, 0),
}


def encode_dds(pixels: NDArray[Any], has_mipmaps: bool) -> bytes:
    """(height, width, 4) of uint8, float16 or float32, given bottom row first."""
    levels = list(_pyramid(pixels[::-1])) if has_mipmaps else [pixels[::-1]]
    (height, width), flags = pixels.shape[:2], _HAS_SIZE_PITCH_AND_FORMAT
    header = _HEADER.pack(
        *(b"DDS ", 124, flags | _HAS_MIPMAPS * has_mipmaps, height, width, pixels[0].nbytes, 0),
        *(len(levels), 32, *_FORMATS[pixels.dtype.name]),
        *(_IS_TEXTURE | _IS_PYRAMID * has_mipmaps, 0, 0, 0, 0),
    )
    return b"".join([header, *(level.tobytes() for level in levels)])


def _pyramid(pixels: NDArray[Any]) -> Iterator[NDArray[Any]]:
    yield pixels
    level: NDArray[Any] = pixels.astype(np.float32)
    while max(level.shape[:2]) > 1:
        for axis in (0, 1):
            count = level.shape[axis]
            starts = np.arange(max(count // 2, 1)) * count // max(count // 2, 1)
            sizes = np.diff([*starts, count]).astype(np.float32).reshape(-1, *[1] * (2 - axis))
            level = np.add.reduceat(level, starts, axis) / sizes
        yield (np.rint(level) if pixels.dtype == np.uint8 else level).astype(pixels.dtype)
