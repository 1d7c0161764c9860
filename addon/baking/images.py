"""Packed images. They hold PNG bytes, which survive saving and pass through export unchanged."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy

from ...bake.maps import MAPS
from ...edsl.errors import ShadeloomError
from ...files.writing import safe_name
from ...geometry.uv_check import FIRST_TILE
from ..journal import Journal
from ..scene.color_spaces import SRGB_NAMES

MARK = "shadeloom_map"  # a custom property on each image that a bake made, and may overwrite


def new_image(name: str, key: str, tiles: Mapping[int, bytes], journal: Journal) -> Any:
    """An image of one of the maps, from a PNG file for each UDIM tile."""
    if list(tiles) == [FIRST_TILE]:
        image: Any = journal.own(bpy.data.images.new(name, 1, 1, alpha=True))
        image.filepath_raw = f"//textures/{safe_name(image.name)}.png"  # for File > Unpack
        _pack(image, tiles[FIRST_TILE])
        image.source = "FILE"
    else:
        image = _tiled_image(name, tiles, journal)
    image.alpha_mode = "CHANNEL_PACKED"
    if MAPS[key][0].encoding == "srgb":
        use_srgb(image)
    else:
        image.colorspace_settings.is_data = True
    image[MARK] = key
    return image


def can_refill(image: Any, key: str, tiles: Mapping[int, bytes]) -> bool:
    """Whether this image came from a bake of that map, and nothing else shows it."""
    ours = image is not None and image.get(MARK) == key and image.library is None
    single = ours and image.source == "FILE" and list(tiles) == [FIRST_TILE]
    return bool(single and image.packed_file and image.users <= 1)


def refill(image: Any, png: bytes, journal: Journal) -> None:
    """Give an image of an earlier bake new texels."""
    journal.callback(_pack, image, image.packed_file.data)
    _pack(image, png)


def _pack(image: Any, png: bytes) -> None:
    image.pack(data=png, data_len=len(png))
    if image.source == "FILE":
        image.buffers_free()
        image.update_tag()


def _tiled_image(name: str, tiles: Mapping[int, bytes], journal: Journal) -> Any:
    # Tiles can only be packed from files.
    with tempfile.TemporaryDirectory() as folder:
        stem = os.path.join(folder, safe_name(name))
        for tile, png in tiles.items():
            Path(f"{stem}.{tile}.png").write_bytes(png)
        image: Any = journal.own(bpy.data.images.load(f"{stem}.{min(tiles)}.png"))
        image.name, image.source = name, "TILED"
        image.reload()
        image.pack()
    image.filepath_raw = f"//textures/{safe_name(image.name)}.<UDIM>.png"
    for packed in image.packed_files:
        packed.filepath = image.filepath_raw.replace("<UDIM>", str(packed.tile_number))
    return image


def lend_tiles(image: Any, journal: Journal) -> None:
    """Put a packed UDIM image's tiles on disk for a while: the glTF exporter reads them there."""
    folder = journal.enter_context(tempfile.TemporaryDirectory())
    pattern = f"{safe_name(image.name)}.<UDIM>{Path(image.filepath_raw).suffix}"
    for packed in image.packed_files:
        Path(folder, pattern.replace("<UDIM>", str(packed.tile_number))).write_bytes(
            packed.packed_file.data
        )
    journal.set(image, "filepath_raw", os.path.join(folder, pattern))


def use_srgb(image: Any) -> None:
    """Under whichever name the OpenColorIO configuration has for it."""
    settings = image.colorspace_settings
    spaces = settings.bl_rna.properties["name"].enum_items.keys()
    name = next((name for name in SRGB_NAMES if name in spaces), None)
    if name is None:
        raise ShadeloomError("The OpenColorIO configuration has no sRGB colour space for textures")
    if settings.name != name:
        settings.name = name
