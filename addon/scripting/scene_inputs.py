"""A script's parameters that are given an image or an object of the scene, and not numbers."""

from __future__ import annotations

import os
from importlib.util import find_spec
from typing import Any

import bpy
import numpy as np

from ...edsl.errors import ShadeloomError
from ...files.image_files import ImageFile, as_texels
from ...files.srgb import to_srgb
from .. import bundled
from ..node_trees.node_images import float_pixels, picture


def takes_object(parameter: Any) -> bool:
    """Whether a parameter can be an object's matrix, from its own space to the world's."""
    return bool(parameter.layout.shape == (4, 4) and parameter.layout.name == "Mat4")


def object_matrix(obj: Any) -> tuple[tuple[float, ...], ...]:
    """The value of a parameter that is given an object."""
    return tuple(tuple(row) for row in obj.matrix_world)


def image_texels(image: Any, layout: Any) -> Any:
    """Linear values, as an Image Texture node gives. Packed elements take the stored ones."""
    found = picture(image)
    if found.missing or found.problem:
        raise ShadeloomError(
            f"cannot read the image {image.name!r}: {found.problem or 'its file is missing'}"
        )
    is_deep_png = image.is_float and image.file_format == "PNG" and image.source == "FILE"
    if is_deep_png and image.alpha_mode == "STRAIGHT" and image.colorspace_settings.name == "sRGB":
        # Blender has multiplied these by alpha, and not those of 8 bits.
        pixels = float_pixels(image)
        pixels[..., :3] = to_srgb(
            pixels[..., :3] / np.where(pixels[..., 3:] > 0, pixels[..., 3:], 1)
        )
        return as_texels(pixels, True, layout)
    return as_texels(found.read(), found.is_srgb, layout)


def file_texels(file: ImageFile, layout: Any) -> Any:
    """The same for a file, which does not become one of the scene's images."""
    if file.needs_open_image_io:
        bundled.expose("OpenImageIO")
        if not find_spec("OpenImageIO"):  # Some builds of Blender keep it from Python.
            image = _new_image(file)
            try:
                return image_texels(image, layout)
            finally:
                bpy.data.images.remove(image)
    return file.texels(layout)


def load_image(file: ImageFile) -> Any:
    """As one of the scene's images, for a control to hold."""
    path = os.path.normcase(bpy.path.abspath(file.path))
    image: Any
    for image in bpy.data.images:
        own = os.path.normcase(bpy.path.abspath(image.filepath, library=image.library))
        is_as_saved = image.source == "FILE" and not (image.packed_file or image.is_dirty)
        if own == path and is_as_saved and image.colorspace_settings.is_data == file.is_data:
            image.reload()
            return image
    return _new_image(file)


def _new_image(file: ImageFile) -> Any:
    try:
        loaded: Any = bpy.data.images.load(file.path)
    except RuntimeError as error:
        raise ShadeloomError(str(error).removeprefix("Error: ").strip()) from None
    if file.is_data:  # before anything reads the pixels, which Blender 4 would not read again
        loaded.colorspace_settings.is_data = True
    if not all(loaded.size):
        bpy.data.images.remove(loaded)
        raise ShadeloomError(f"{file.path} is not an image that Blender can read")
    return loaded
