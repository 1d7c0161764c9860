"""The images of Image Texture nodes, as arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..nodes.graph import Picture

_LINEAR = ("Linear Rec.709", "Linear", "scene_linear")


def picture(image: Any) -> Picture:
    """An image as plain data. Its pixels are read when they are asked for."""
    space = image.colorspace_settings
    problem = ""
    if image.source not in ("FILE", "GENERATED"):
        problem = "it is tiled, a sequence or a movie"
    missing = not problem and not all(image.size)
    # Blender has made the pixels of a float image linear already.
    if not (missing or image.is_float or space.is_data or space.name in ("sRGB", *_LINEAR)):
        problem = f"its colour space is {space.name}"
    return Picture(
        name=image.name_full,
        read=lambda: _pixels(image),
        problem=problem,
        missing=missing,
        is_float=image.is_float,
        is_srgb=not image.is_float and space.name == "sRGB",
        is_data=space.is_data,
        alpha_mode=image.alpha_mode,
    )


def _pixels(image: Any) -> NDArray[Any]:
    width, height = image.size
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if image.channels < 4:
        colors = np.broadcast_to(pixels[..., : 3 if image.channels == 3 else 1], (height, width, 3))
        pixels = np.dstack([colors, np.ones((height, width), np.float32)])
    if image.is_float:
        return pixels
    pixels *= 255
    return np.rint(pixels, out=pixels).astype(np.uint8)
