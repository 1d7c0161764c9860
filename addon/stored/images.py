"""Packed images. They hold PNG bytes, which survive saving and pass through export unchanged."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy

from ...bake.maps import MAPS
from ...edsl.errors import ShadeloomError
from ...files.image_formats import is_jpeg
from ...files.writing import safe_name
from ...geometry.uv_check import FIRST_TILE
from ...runtime.scratch import temporary_folder
from ..journal import Journal
from ..names import MAP_MARK
from ..scene.color_spaces import SRGB_NAMES


def new_image(name: str, key: str, tiles: Mapping[int, bytes], journal: Journal) -> Any:
    """An image of one of the maps, from a PNG file for each UDIM tile."""
    if list(tiles) == [FIRST_TILE]:
        image: Any = journal.own(bpy.data.images.new(name, 1, 1, alpha=True))
        suffix = "jpg" if is_jpeg(tiles[FIRST_TILE]) else "png"
        image.filepath_raw = f"//textures/{safe_name(image.name)}.{suffix}"  # for File > Unpack
        refill(image, tiles[FIRST_TILE])
        image.source = "FILE"
    else:
        image = _tiled_image(name, tiles, journal)
    image.alpha_mode = "CHANNEL_PACKED"
    if MAPS[key][0].encoding == "srgb":
        use_srgb(image)
    else:
        image.colorspace_settings.is_data = True
    image[MAP_MARK] = key
    return image


def can_refill(image: Any, tiles: Mapping[int, bytes]) -> bool:
    """Whether an image of an earlier bake, if there is one, can take these files."""
    is_single = image is not None and image.source == "FILE" and list(tiles) == [FIRST_TILE]
    return bool(is_single and image.packed_file and image.library is None)


def refill(image: Any, png: bytes) -> None:
    """Give an image new texels."""
    image.pack(data=png, data_len=len(png))
    if image.source == "FILE":
        image.buffers_free()
        image.update_tag()


def _tiled_image(name: str, tiles: Mapping[int, bytes], journal: Journal) -> Any:
    # Tiles can only be packed from files.
    with temporary_folder() as folder:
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
    folder = journal.enter_context(temporary_folder())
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
