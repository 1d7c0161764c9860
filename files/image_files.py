"""An image file as the texels of a script's `Image`, with the values that Blender would give."""

from __future__ import annotations

import importlib
import io
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..edsl.errors import ShadeloomError
from ..runtime.scratch import temporary_folder
from .srgb import to_linear

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp", ".tif", ".tiff", ".exr", ".hdr")
_PILLOW_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TIFF", "TGA")
_NON_COLOR = ":non-color"
_BITS_TAG, _PLANAR_TAG = 258, 284  # of a TIFF
# Pillow keeps the high bytes of 16-bit colours. Told the other byte order, it gives the low ones.
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


class ImageFile(NamedTuple):
    """As it is typed: `photo.png`, or `height.png:non-color` for numbers that are no colours."""

    path: str
    is_data: bool = False

    @classmethod
    def parse(cls, text: str) -> ImageFile:
        is_data = text.lower().endswith(_NON_COLOR)
        return cls(text[: -len(_NON_COLOR)] if is_data else text, is_data)

    @property
    def has_known_suffix(self) -> bool:
        return self.path.lower().endswith(SUFFIXES)

    @property
    def needs_open_image_io(self) -> bool:
        return self.path.lower().endswith(".hdr")

    def __str__(self) -> str:
        return self.path + _NON_COLOR * self.is_data

    def texels(self, layout: Any) -> NDArray[Any]:
        """For an Image of this element, with the bottom row first."""
        path = Path(self.path)
        try:
            data, suffix = path.read_bytes(), path.suffix.lower()
        except FileNotFoundError:
            raise ShadeloomError(f"there is no image at {path}") from None
        except (OSError, ValueError) as error:
            raise ShadeloomError(
                f"cannot read {path}: {getattr(error, 'strerror', error)}"
            ) from None
        if suffix == ".exr":
            stored, is_srgb = _exr(data, path)
        elif suffix == ".hdr":
            stored, is_srgb = _radiance(data, path), False
        else:
            stored = _with_pillow(data, path)
            is_srgb = stored.dtype.kind == "u"
        return as_texels(_as_rgba(stored)[::-1], is_srgb and not self.is_data, layout)


def as_texels(stored: NDArray[Any], is_srgb: bool, layout: Any) -> NDArray[Any]:
    """Linear values, from RGBA as it is stored. Packed elements take the stored ones."""
    if layout.fields or len(layout.shape) > 1 or layout.scalar in ("i32", "u32", "bool"):
        raise ShadeloomError(f"a picture cannot fill an Image[{layout.name}]: use Float or Vec4")
    is_packed = layout.scalar.startswith("unorm")
    is_encoded = is_srgb and not is_packed
    if stored.dtype.kind == "u":
        plain = np.linspace(0, 1, np.iinfo(stored.dtype).max + 1, dtype=np.float32)
        colors = to_linear(plain) if is_encoded else plain
        stored = np.dstack([colors[stored[..., :3]], plain[stored[..., 3]]])
    elif is_encoded:
        stored = np.dstack([to_linear(stored[..., :3]), stored[..., 3]])
    elif is_packed:
        stored = np.nan_to_num(stored).clip(0, 1)
    return stored[..., : layout.shape[0]] if layout.shape else stored[..., 0]


def _as_rgba(pixels: NDArray[Any]) -> NDArray[Any]:
    pixels = np.atleast_3d(pixels)[..., :4]
    channels, top = pixels.shape[2], np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    filled = np.full((*pixels.shape[:2], 4), top, pixels.dtype)
    filled[..., :3] = pixels[..., : 3 if channels > 2 else 1]
    if channels in (2, 4):
        filled[..., 3] = pixels[..., -1]
    return filled


def _with_pillow(data: bytes, path: Path) -> NDArray[Any]:
    from PIL import Image, UnidentifiedImageError

    def opened(raw_mode: str = "") -> Any:
        image: Any = Image.open(io.BytesIO(data), formats=_PILLOW_FORMATS)
        image.tile = [_with_raw_mode(each, raw_mode) if raw_mode else each for each in image.tile]
        return image

    try:
        image = opened()
        if image.mode == "F" or image.mode.startswith("I"):
            return np.asarray(image).astype(np.float32 if image.mode == "F" else np.uint16)
        channels, _, order = _raw_mode(image).partition(";16")
        tags = getattr(image, "tag_v2", {})
        if tags.get(_PLANAR_TAG) == 2 and 16 in tags.get(_BITS_TAG, ()):
            if not order:  # Pillow would take each byte for a pixel.
                raise ValueError("its channels lie apart: save it as an interleaved TIFF")
            order = ""  # Pillow has only the high bytes of these.
        if channels not in ("LA", "RGB", "RGBX", "RGBA", "RGBa") or order not in _OTHER_ORDER:
            return np.asarray(image.convert("RGBA"))
        if channels == "LA":
            high, low = np.asarray(image), np.asarray(opened("RGBA"))[..., [1, 1, 1, 3]]
        else:
            orders = order, _OTHER_ORDER[order]
            high, low = (np.asarray(opened(f"{channels.upper()};16{each}")) for each in orders)
        words: NDArray[Any] = high.astype(np.uint16) << 8 | low
        if channels == "RGBa":  # whose colours are multiplied by alpha
            straight = words[..., :3] / words[..., 3:].clip(1)
            words[..., :3] = np.rint(straight.clip(0, 1) * 0xFFFF)
        return words
    except UnidentifiedImageError:
        kinds = "PNG, JPEG, WebP, TGA, BMP, TIFF, EXR or HDR"
        raise ShadeloomError(f"{path} is not a {kinds} image") from None
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise ShadeloomError(f"cannot read {path}: {error}") from None


def _raw_mode(image: Any) -> str:
    """How the samples of a PNG or a TIFF are stored, such as "RGB;16B"."""
    arguments = image.tile[0][3] if image.format in ("PNG", "TIFF") else ""
    return str(arguments if isinstance(arguments, str) else arguments[0])


def _with_raw_mode(tile: Any, raw_mode: str) -> Any:
    arguments = raw_mode if isinstance(tile[3], str) else (raw_mode, *tile[3][1:])
    return getattr(tile, "_make", tuple)((*tile[:3], arguments))  # named from Pillow 11 on


def _exr(data: bytes, path: Path) -> tuple[NDArray[Any], bool]:
    """The pixels of its first layer, and whether the file says that they are sRGB."""
    import OpenEXR

    try:
        file = OpenEXR.File(io.BytesIO(data), separate_channels=True)
        header, channels = file.header(), file.channels()
    except (RuntimeError, ValueError, OSError) as error:
        raise ShadeloomError(f"cannot read {path}: it is no whole EXR file") from error
    layer = min(name.rpartition(".")[0] for name in channels)
    own = {x.rpartition(".")[2]: x for x in channels if x.rpartition(".")[0] == layer}
    names = next((each for each in ("RGB", "XYZ", "Y") if own.keys() >= set(each)), list(own)[:1])
    planes = [channels[own[name]].pixels for name in dict.fromkeys([*names, "A"]) if name in own]
    is_srgb = str(header.get("colorInteropID")).startswith("srgb_rec709")
    return np.dstack(planes).astype(np.float32), is_srgb


def _radiance(data: bytes, path: Path) -> NDArray[Any]:
    try:
        oiio = importlib.import_module("OpenImageIO")
    except ImportError as error:
        mend = "pip install 'shadeloom[formats]', or save it as EXR"
        raise ShadeloomError(f"{path} needs OpenImageIO: {mend}") from error
    with temporary_folder() as folder:
        # Its Python binding cannot read from memory.
        (copy := Path(folder, "image.hdr")).write_bytes(data)
        reader = oiio.ImageInput.open(str(copy))
        pixels = reader.read_image("float") if reader else None
        problem = reader.geterror() if reader else oiio.geterror()
        if reader:
            reader.close()
    if pixels is None:
        raise ShadeloomError(f"cannot read {path}: {problem.replace(str(copy), path.name)}")
    return np.asarray(pixels, np.float32)
