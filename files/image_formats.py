"""JPEG and WebP through Pillow, and EXR through OpenEXR.

Pixels are (height, width, channels), bottom row first, and are stored as they are.
"""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..edsl.errors import ShadeloomError

_SUBSAMPLED_UP_TO = 80  # quality


def is_jpeg(data: bytes) -> bool:
    return data.startswith(b"\xff\xd8")


def suffix_of(data: bytes) -> str:
    """Of a PNG, JPEG or WebP file."""
    return ".jpg" if is_jpeg(data) else ".webp" if data[8:12] == b"WEBP" else ".png"


def image_size(data: bytes) -> tuple[int, int] | None:
    """The width and height of a PNG, JPEG or WebP file. None for any other, or a vast one."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")) as image:
            return image.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def decode_rgba(data: bytes) -> NDArray[np.uint8]:
    """Any file that Pillow reads."""
    from PIL import Image

    with Image.open(io.BytesIO(data)) as image:
        if image.mode.startswith("I"):  # 16-bit grey, which converting would cut off at 255
            grey = Image.fromarray((np.asarray(image) / 257).round().astype(np.uint8))
            return np.asarray(grey.convert("RGBA"))[::-1]
        return np.asarray(image.convert("RGBA"))[::-1]


def resized(pixels: NDArray[np.uint8], width: int, height: int, repeats: bool) -> NDArray[np.uint8]:
    """Each channel by itself, as mipmaps are made. An image that repeats gets no seam."""
    from PIL import Image

    rows, columns = pixels.shape[:2]
    x, y = (3 * -(-old // new) * repeats for old, new in ((columns, width), (rows, height)))
    planes = (np.pad(plane, ((y, y), (x, x)), "wrap") for plane in np.moveaxis(pixels, 2, 0))
    box, lanczos = (x, y, x + columns, y + rows), Image.Resampling.LANCZOS
    return np.dstack(
        [np.asarray(Image.fromarray(x).resize((width, height), lanczos, box)) for x in planes]
    )


def encode_jpeg(pixels: NDArray[np.uint8], quality: int, is_data: bool = True) -> bytes:
    """Channels of data must not blur into each other, so they get no chroma subsampling."""
    subsampling = "4:4:4" if is_data or quality > _SUBSAMPLED_UP_TO else "4:2:0"
    return _with_pillow(pixels, "JPEG", quality=quality, subsampling=subsampling)


def encode_webp(pixels: NDArray[np.uint8], quality: int | None, alpha_quality: int = 100) -> bytes:
    """With no quality, every texel is kept exactly. Colour survives where alpha is 0."""
    if quality is None:  # Pillow's `quality` is then the effort of compressing.
        return _with_pillow(pixels, "WebP", lossless=True, exact=True, quality=50)
    return _with_pillow(pixels, "WebP", quality=quality, alpha_quality=alpha_quality, exact=True)


def encode_exr(pixels: NDArray[np.float32]) -> bytes:
    """With 32 bits a channel, and compressed without loss."""
    import OpenEXR

    names = {1: ("Y",), 2: ("Y", "A")}.get(pixels.shape[2], "RGBA"[: pixels.shape[2]])
    planes = np.ascontiguousarray(np.moveaxis(pixels[::-1], 2, 0), np.float32)
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    OpenEXR.File(header, dict(zip(names, planes, strict=True))).write(file := io.BytesIO())
    return file.getvalue()


def _with_pillow(pixels: NDArray[np.uint8], kind: str, **options: Any) -> bytes:
    from PIL import Image

    rows = pixels[::-1, :, 0] if pixels.shape[2] == 1 else pixels[::-1]
    file = io.BytesIO()
    try:
        Image.fromarray(rows).save(file, kind, **options)
    except (OSError, ValueError) as error:
        raise ShadeloomError(f"cannot encode a {kind} file: {error}") from error
    return file.getvalue()
