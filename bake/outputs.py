"""Maps as a folder of images, in the form that an engine wants."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..edsl.errors import ShadeloomError
from ..files.image_formats import encode_exr, encode_jpeg, encode_webp, image_library
from ..files.ownership import Origin
from ..files.png import encode_png
from ..files.srgb import to_linear
from ..files.writing import drafting
from ..geometry.topology import Array
from .folder import MapFolder, split_tile
from .maps import MAPS, Maps, Slot
from .mesh_maps.images import folder_images

VERSION = 1  # of the JSON file beside the maps
SUFFIXES = {"png": ".png", "exr": ".exr", "jpeg": ".jpg", "webp": ".webp"}
PACKINGS = ("gltf", "unity", "unreal", "godot", "separate")
NORMALS = ("opengl", "directx")

_ALWAYS = ("base_color", "orm", "normal")
_UNITY_MASK = (Slot("metallic", 0), Slot("occlusion", 1), Slot("smoothness", 3))


@dataclass(frozen=True)
class OutputFormat:
    """How to write maps. Making one fails at once if they could not be written so."""

    image: str = "png"  # a key of SUFFIXES; a PNG has as many bits as the bake
    packing: str = "gltf"
    normals: str | None = None  # by default, what the packing's engine expects
    quality: int = 95  # of JPEG, and of colour in WebP

    def __post_init__(self) -> None:
        for name, value, choices in (
            ("image format", self.image, SUFFIXES),
            ("packing", self.packing, PACKINGS),
            ("normal convention", self.normal_convention, NORMALS),
        ):
            if value not in choices:
                raise ShadeloomError(f"the {name} must be one of {', '.join(choices)}, not {value}")
        if not 1 <= self.quality <= 100:
            raise ShadeloomError(f"quality must be from 1 to 100, not {self.quality}")
        if self.image != "png" and self.packing == "unity":
            raise ShadeloomError("Unity's packing keeps smoothness in alpha: write PNG")
        if self.image == "exr":
            image_library()

    @property
    def normal_convention(self) -> str:
        return self.normals or ("directx" if self.packing == "unreal" else "opengl")

    @property
    def least_bits(self) -> int:
        """What `Settings.bits` should at least be, to do the format justice."""
        return 16 if self.image == "exr" else 8


class _Picture(NamedTuple):
    name: str
    slots: tuple[Slot, ...]
    pixels: Array


def write_folder(
    sets: Mapping[str, Maps], folder: Path | str, form: OutputFormat | None = None
) -> list[Path]:
    """Write SET_MAP images and a SET.json for each set: all or none."""
    with drafting() as draft:
        output = MapFolder(Path(folder), Origin("Python", part="\0".join(sets)), draft)
        add_sets(output, sets, form or OutputFormat())
        return output.write()


def add_sets(
    output: MapFolder, sets: Mapping[str, Maps], form: OutputFormat, frame: int | None = None
) -> None:
    """Encode the images of each set, and describe them."""
    for name, maps in sets.items():
        # A map that is constant in one tile or frame may vary in the next, so none is left out.
        every = frame is not None or bool(split_tile(name)[1])
        images = list(_images(maps, form, every))
        fields = {
            "version": VERSION,
            "name": name,
            "size": maps.images["base_color"].shape[1::-1],
            "packing": form.packing,
            "normals": form.normal_convention,
            "maps": {label: entry for label, _, _, entry in images},
            "constants": {key: np.asarray(x).tolist() for key, x in maps.constants.items()},
            "scales": {key: float(scale) for key, scale in maps.scales.items()},
        }
        output.add_set(fields, {label: (suffix, data) for label, suffix, data, _ in images}, frame)


def _images(
    maps: Maps, form: OutputFormat, every: bool
) -> Iterator[tuple[str, str, bytes, dict[str, Any]]]:
    """Each image's name, suffix and bytes, and what the JSON file says of it."""
    for picture in _pictures(maps, form, every):
        is_srgb = picture.slots[0].encoding == "srgb"
        channels = {s.channel: "rgba"[s.first : s.first + s.width] for s in picture.slots}
        space = "data" if not is_srgb else "linear" if form.image == "exr" else "srgb"
        entry = {"channels": channels, "color_space": space}
        yield picture.name, SUFFIXES[form.image], _encode(picture.pixels, is_srgb, form), entry
    yield from folder_images(maps, form.image, form.quality)
    if maps.height is None:
        return
    height = maps.height[..., None]
    entry = {"channels": {"height": "r"}, "color_space": "data"}
    if form.image == "exr":
        data = encode_exr(height.astype(np.float32))
        yield "height", ".exr", data, entry | {"range": [0.0, 1.0]}
    else:  # Eight bits would show as steps.
        low, high = float(height.min()), float(height.max())
        levels = np.rint((height - low) / ((high - low) or 1) * 0xFFFF).astype(np.uint16)
        yield "height", ".png", encode_png(levels), entry | {"range": [low, high]}


def _pictures(maps: Maps, form: OutputFormat, every: bool) -> Iterator[_Picture]:
    for name in MAPS:
        if not (name in _ALWAYS or maps.needs_texture(name) or (every and name in maps.images)):
            continue
        pixels = maps.pixels(name)
        slots = tuple(slot for slot in MAPS[name] if slot.first < pixels.shape[2])
        if name.endswith("normal") and form.normal_convention == "directx":
            pixels = pixels.copy()
            pixels[..., 1] = ~pixels[..., 1]
        if name == "orm" and form.packing == "unity":
            occlusion, roughness, metallic = np.moveaxis(pixels, 2, 0)
            mask = np.dstack([metallic, occlusion, np.zeros_like(metallic), ~roughness])
            yield _Picture("mask", _UNITY_MASK, mask)
        elif form.packing == "separate" or (form.image != "png" and pixels.shape[2] == 4):
            # Other formats have no alpha, or lose the colour where it is zero.
            for slot in slots:
                own = pixels[..., slot.first : slot.first + (3 if slot.width > 1 else 1)]
                yield _Picture(slot.channel, (slot._replace(first=0),), own)
        else:
            yield _Picture(name, slots, pixels)


def _encode(pixels: Array, is_srgb: bool, form: OutputFormat) -> bytes:
    if form.image == "png":
        return encode_png(pixels)
    top = np.iinfo(pixels.dtype).max
    levels = np.arange(top + 1) / top
    if form.image == "exr":
        if is_srgb:
            levels = to_linear(levels)
        return encode_exr(levels.astype(np.float32)[pixels])
    eight_bits = np.rint(levels * 255).astype(np.uint8)[pixels]
    if form.image == "jpeg":
        return encode_jpeg(eight_bits, form.quality)
    # Lossy WebP always halves the resolution of two channels, which ruins data.
    return encode_webp(eight_bits, form.quality if is_srgb else None)
