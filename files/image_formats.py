"""JPEG and WebP through Pillow, and EXR through OpenImageIO, which Blender ships.

Pixels are (height, width, channels), bottom row first, and are stored as they are.
"""

from __future__ import annotations

import importlib
import io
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
            "EXR needs OpenImageIO: pip install 'shadeloom[formats]', or write PNG"
        ) from error


def is_jpeg(data: bytes) -> bool:
    return data.startswith(b"\xff\xd8")


def decode_rgba(data: bytes) -> NDArray[np.uint8]:
    """Any file that Pillow reads."""
    from PIL import Image

    with Image.open(io.BytesIO(data)) as image:
        return np.asarray(image.convert("RGBA"))[::-1]


def encode_jpeg(pixels: NDArray[np.uint8], quality: int) -> bytes:
    """Without chroma subsampling, since channels of data must not blur into each other."""
    return _with_pillow(pixels, "JPEG", quality=quality, subsampling="4:4:4")


def encode_webp(pixels: NDArray[np.uint8], quality: int | None) -> bytes:
    """With no quality, every texel is kept exactly."""
    if quality is None:  # Pillow's `quality` is then the effort of compressing.
        return _with_pillow(pixels, "WebP", lossless=True, exact=True, quality=50)
    return _with_pillow(pixels, "WebP", quality=quality)


def encode_exr(pixels: NDArray[np.float32]) -> bytes:
    """With 32 bits a channel, and compressed without loss."""
    oiio = image_library()
    height, width, channels = pixels.shape
    spec = oiio.ImageSpec(width, height, channels, "float")
    spec.attribute("compression", "zip")
    spec.attribute("DateTime", "1970:01:01 00:00:00")  # or each file would differ
    try:
        # Its Python binding cannot write to memory.
        with tempfile.TemporaryDirectory(prefix="shadeloom-") as folder:
            path = Path(folder, "image.exr")
            if (output := oiio.ImageOutput.create(str(path))) is None:
                raise OSError(oiio.geterror())
            rows = np.ascontiguousarray(pixels[::-1])
            written = output.open(str(path), spec) and output.write_image(rows)
            if not (output.close() and written):
                raise OSError(output.geterror())
            return path.read_bytes()
    except OSError as error:
        raise ShadeloomError(f"cannot encode an EXR file: {error}") from error


def _with_pillow(pixels: NDArray[np.uint8], kind: str, **options: Any) -> bytes:
    from PIL import Image

    rows = pixels[::-1, :, 0] if pixels.shape[2] == 1 else pixels[::-1]
    file = io.BytesIO()
    try:
        Image.fromarray(rows).save(file, kind, **options)
    except (OSError, ValueError) as error:
        raise ShadeloomError(f"cannot encode a {kind} file: {error}") from error
    return file.getvalue()
