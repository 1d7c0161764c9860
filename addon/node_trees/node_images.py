"""The images of Image Texture nodes, as arrays that are filtered in the same space as in Cycles."""

from __future__ import annotations

import importlib
import os
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...files.image_formats import decode_rgba
from ...files.srgb import to_srgb
from ...geometry.uv_check import FIRST_TILE
from ...nodes.graph import Picture
from .. import bundled

_LINEAR = ("Linear Rec.709", "Linear", "scene_linear")
_UNREADABLE = {
    "TILED": "its UDIM tiles are unsaved, of floats or of several sizes",
    "SEQUENCE": "it is a sequence",
}
_MISSING = 255, 0, 255, 255  # as in Cycles
_ROWS = 256  # that are converted at a time, to bound the temporary arrays


def picture(image: Any) -> Picture:
    """An image as plain data. Its pixels are read when they are asked for."""
    return (image.source == "TILED" and _tiled_picture(image)) or _single_picture(image)


def _single_picture(image: Any) -> Picture:
    space, problem = image.colorspace_settings, ""
    if image.source not in ("FILE", "GENERATED"):
        problem = _UNREADABLE.get(image.source, "it is a movie or a render")
    if problem or not all(image.size):
        return Picture(image.name_full, lambda: None, problem, missing=not problem)
    is_plain = space.is_data or space.name in ("sRGB", *_LINEAR)
    to_linear = None
    if image.is_float:
        # Blender has made these linear. Cycles reads a file itself, and filters sRGB as it is.
        is_file = image.source == "FILE" and not (image.packed_file or image.is_dirty)
        is_srgb = is_file and space.name == "sRGB"
        is_whole = is_file and is_plain and image.file_format == "PNG"
        dtype = "uint16" if is_whole else "float32"
    else:
        is_srgb, dtype = space.name == "sRGB", "uint8" if is_plain else "float16"
        if not is_plain and (to_linear := linear_converter(space.name)) is None:
            problem = f"its colour space is {space.name}"

    is_lossy = image.depth == 32 or (image.depth == 128 and image.file_format == "PNG")
    if image.alpha_mode == "PREMUL" and is_lossy and not space.is_data:
        problem = "Blender does not give back the pixels of a premultiplied PNG or 8-bit image"

    # Cycles 5.2 takes the colours of such an image for straight ones, which they no longer are.
    multiplies = bpy.app.version[:2] == (5, 2) and image.is_float and bool(image.packed_file)
    multiplies = (multiplies or bool(to_linear)) and image.alpha_mode == "STRAIGHT"

    def read() -> NDArray[Any]:
        pixels = float_pixels(image)
        stored = np.empty(pixels.shape, dtype)
        for first in range(0, len(pixels), _ROWS):
            rows = pixels[first : first + _ROWS]
            if to_linear:
                to_linear(rows)
            if image.is_float and is_srgb:
                _encode_again(rows, _has_alpha(image))
            elif multiplies and not space.is_data:
                rows[..., :3] *= rows[..., 3:]
            if stored.dtype.kind == "u":
                rows = np.rint(rows.clip(0, 1) * np.iinfo(stored.dtype).max)
            stored[first : first + _ROWS] = rows
        return stored

    facts = dtype, is_srgb, space.is_data, image.alpha_mode
    return Picture(image.name_full, read, problem, False, *facts, lambda: _file(image))


def _file(image: Any) -> bytes:
    if image.is_dirty or image.source != "FILE" or image.file_format not in ("PNG", "JPEG"):
        return b""
    return next(iter(tile_files(image).values()), b"")


def tile_files(image: Any) -> dict[int, bytes]:
    """An image's packed or saved files, by tile. Blender gives a tile's pixels in no other way."""
    pattern = bpy.path.abspath(image.filepath_raw, library=image.library)
    paths = {each.number: Path(pattern.replace("<UDIM>", str(each.number))) for each in image.tiles}
    packed = {each.tile_number: each.packed_file.data for each in image.packed_files}
    return packed or {number: path.read_bytes() for number, path in paths.items() if path.is_file()}


def _tiled_picture(image: Any) -> Picture | None:
    """All tiles side by side, if they are saved with 8 bits and have one size."""
    space, sizes = image.colorspace_settings, {tuple(each.size) for each in image.tiles}
    is_plain = image.file_format in ("PNG", "JPEG") and (space.is_data or space.name == "sRGB")
    is_made_here = (getattr(x, "is_generated_tile", not image.filepath) for x in image.tiles)
    is_unsaved = image.is_dirty or any(is_made_here)
    if image.is_float or is_unsaved or not is_plain or len(sizes) > 1 or not all(image.size):
        return None
    places = {each.number: divmod(each.number - FIRST_TILE, 10) for each in image.tiles}
    rows, columns = (np.max(list(places.values()), axis=0) + 1).tolist()
    width, height = image.size

    def read() -> NDArray[Any]:
        tiles = np.full((rows, height, columns, width, 4), _MISSING, np.uint8)
        for number, data in tile_files(image).items():
            tiles[places[number][0], :, places[number][1]] = decode_rgba(data)
        return tiles.reshape(rows * height, columns * width, 4)

    facts = "uint8", not space.is_data, space.is_data, image.alpha_mode
    return Picture(image.name_full, read, "", False, *facts, tiles=(columns, rows))


def _has_alpha(image: Any) -> bool:
    return image.alpha_mode in ("STRAIGHT", "PREMUL")


def float_pixels(image: Any) -> NDArray[np.float32]:
    """(height, width, 4), as Blender holds them."""
    width, height = image.size
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if image.channels < 4:
        colors = np.broadcast_to(pixels[..., : 3 if image.channels == 3 else 1], (height, width, 3))
        return np.dstack([colors, np.ones((height, width), np.float32)])
    return pixels


def _encode_again(pixels: NDArray[np.float32], premultiplied: bool) -> None:
    alpha = np.where(pixels[..., 3:] > 0, pixels[..., 3:], 1) if premultiplied else 1
    pixels[..., :3] = to_srgb(pixels[..., :3] / alpha) * alpha


def linear_converter(space: str) -> Any:
    """What makes float RGBA linear in place, by Blender's own OpenColorIO; None without that."""
    bundled.expose("PyOpenColorIO")
    try:
        library = importlib.import_module("PyOpenColorIO")
    except ImportError:
        return None
    utils: Any = bpy.utils
    folder = Path(utils.system_resource("DATAFILES", path="colormanagement"))
    try:
        config = library.Config.CreateFromFile(os.getenv("OCIO") or str(folder / "config.ocio"))
        return config.getProcessor(space, "scene_linear").getDefaultCPUProcessor().applyRGBA
    except (library.Exception, library.ExceptionMissingFile):
        return None
