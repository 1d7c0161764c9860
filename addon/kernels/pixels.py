"""Images as kernels see them: linear values with straight alpha, the bottom row first."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...edsl.errors import ShadeloomError
from ...edsl.program import Layout
from ...files.image_formats import encode_exr
from ...files.png import encode_png
from ...files.srgb import to_linear, to_srgb
from ..node_trees import node_images
from .domains import Array
from .elements import resized, to_elements

_ROUNDING = 1e-4  # how far past 0 to 1 a sum of weights may stray without needing a float image


def read_pixels(image: Any, layout: Layout) -> Array:
    """(height, width) elements."""
    found = node_images.picture(image)
    if found.missing or found.problem:
        cause = found.problem or f"its file is missing ({image.filepath})"
        raise ShadeloomError(f"The image '{image.name}' cannot be read: {cause}")
    pixels, space = node_images.float_pixels(image), image.colorspace_settings
    rows = pixels.reshape(-1, 4)
    if image.is_float:  # which Blender has made linear
        if image.alpha_mode in ("STRAIGHT", "PREMUL") and not space.is_data:
            np.divide(rows[:, :3], rows[:, 3:], out=rows[:, :3], where=rows[:, 3:] > 0)
    elif found.is_srgb:
        levels = to_linear(np.arange(256, dtype=np.float32) / 255)
        rows[:, :3] = levels[(rows[:, :3] * 255 + 0.5).astype(np.uint8)]
    elif found.dtype != "uint8":
        node_images.linear_converter(space.name)(pixels)
    if image.alpha_mode == "NONE":
        rows[:, 3] = 1
    elements = to_elements(rows, layout, f"The image '{image.name}'", is_color=True)
    return elements.reshape(*pixels.shape[:2], *layout.shape)


def needs_floats(rows: Array) -> bool:
    """Whether a PNG would clip these values."""
    return bool(rows.min() < -_ROUNDING or rows.max() > 1 + _ROUNDING)


def encode(rows: Array, shape: tuple[int, ...], *, is_color: bool, bits: int) -> bytes:
    """A PNG file, or for 32 bits an EXR file."""
    rows = rows.astype(np.float32, copy=False)
    if rows.shape[1] == 2 or (rows.shape[1] == 4 and (abs(rows[:, 3] - 1) < 1e-6).all()):
        rows = resized(rows, 3)
    if bits == 32:
        return encode_exr(rows.reshape(*shape, -1))
    rows = rows.clip(0, 1)
    if is_color:
        rows[:, :3] = to_srgb(rows[:, :3])
    return encode_png(np.rint(rows * (2**bits - 1)).astype(f"uint{bits}").reshape(*shape, -1))
