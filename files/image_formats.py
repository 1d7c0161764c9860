"""EXR, JPEG and WebP, through OpenImageIO, which Blender ships."""

from __future__ import annotations

import importlib
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..edsl.errors import ShadeloomError


def image_library() -> Any:
    """OpenImageIO, or an error that says how to get it."""
    try:
        return importlib.import_module("OpenImageIO")
    except ImportError as error:
        raise ShadeloomError(
            "EXR, JPEG and WebP need OpenImageIO: pip install 'shadeloom[formats]', or write PNG"
        ) from error


def encode_image(pixels: NDArray[Any], suffix: str, compression: str) -> bytes:
    """A file of (height, width, 1 or 3) pixels, given bottom row first, stored as they are."""
    oiio = image_library()
    if suffix == ".webp" and pixels.shape[2] == 1:  # It has no grey images.
        pixels = np.repeat(pixels, 3, axis=2)
    height, width, channels = pixels.shape
    stored = {"uint8": "uint8", "float16": "half", "float32": "float"}[pixels.dtype.name]
    spec = oiio.ImageSpec(width, height, channels, stored)
    spec.attribute("compression", compression)
    spec.attribute("jpeg:subsampling", "4:4:4")  # Channels of data must not blur into each other.
    if suffix == ".exr":
        spec.attribute("DateTime", "1970:01:01 00:00:00")  # or each file would differ
    try:
        # Its Python binding cannot write to memory.
        with tempfile.TemporaryDirectory(prefix="shadeloom-") as folder:
            path = Path(folder, f"image{suffix}")
            if (output := oiio.ImageOutput.create(str(path))) is None:
                raise OSError(oiio.geterror())
            rows = np.ascontiguousarray(pixels[::-1])
            written = output.open(str(path), spec) and output.write_image(rows)
            if not (output.close() and written):
                raise OSError(output.geterror())
            return path.read_bytes()
    except OSError as error:
        raise ShadeloomError(f"cannot encode a {suffix} file: {error}") from error
