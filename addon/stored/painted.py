"""Telling what a person has painted on a bake's images.

Each image holds a second copy of its file as the bake left it, so whatever differs was painted,
with or without the add-on. It also holds earlier strokes apart, at the size that they were made at.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ...bake.painting import merged
from ...cache import digest
from ...files.image_formats import decode_rgba
from ...files.png import encode_png
from ...files.srgb import to_srgb
from ...geometry.uv_check import FIRST_TILE
from ...plan.earlier import Painting, Strokes
from ..names import MAP_MARK
from ..node_trees.node_images import float_pixels, tile_files

# Custom properties, by tile. Blender's panels leave out names that begin so.
_AS_BAKED, _STROKES = "_shadeloom_as_baked", "_shadeloom_strokes"

_files: WeakKeyDictionary[Strokes, dict[str, bytes]] = WeakKeyDictionary()


def baked_images(material: Any) -> dict[str, Any]:
    """The images in a material that a bake made, by the name of their map."""
    found = (getattr(node, "image", None) for node in material.node_tree.nodes)
    return {image[MAP_MARK]: image for image in found if image and MAP_MARK in image}


def keep_as_baked(image: Any, files: Mapping[int, bytes], strokes: Mapping[int, Strokes]) -> None:
    """The image has just been given these files, which show these strokes."""
    image[_AS_BAKED] = {str(tile): png for tile, png in files.items()}
    image[_STROKES] = {str(tile): _as_files(each) for tile, each in strokes.items()}


def forget(image: Any) -> None:
    """Make it an ordinary image."""
    for name in (MAP_MARK, _AS_BAKED, _STROKES):
        image.pop(name, None)


def may_be_painted(material: Any) -> bool:
    """Quick, and never wrongly False."""
    return any(
        image.get(_STROKES) or is_touched(image) for image in baked_images(material).values()
    )


def is_touched(image: Any) -> bool:
    """Whether it may have changed since the bake."""
    as_baked = {int(tile): png for tile, png in image.get(_AS_BAKED, {}).items()}
    return bool(image.is_dirty or not as_baked or packed_files(image) != as_baked)


def packed_files(image: Any) -> dict[int, bytes]:
    """By tile."""
    return {each.tile_number: each.packed_file.data for each in image.packed_files}


def fresh_strokes(image: Any) -> bytes:
    """A digest of what was painted since the bake; empty if nothing was."""
    return _digest(_changes(image))


def _digest(changes: Mapping[int, Strokes]) -> bytes:
    return digest(*(each.texels for each in changes.values())) if changes else b""


class PaintingReader:
    """Materials that show the same images get the same Strokes."""

    def __init__(self) -> None:
        self._known: dict[tuple[Any, ...], Painting] = {}
        self._changes = cache(_changes)  # Finding none still copies the image's file twice.

    def fresh_strokes(self, image: Any) -> bytes:
        """As the function, for the strokes that `read` gives."""
        return _digest(self._changes(image))

    def read(self, material: Any) -> Painting:
        found: dict[tuple[str, int], Strokes] = {}
        for name, image in baked_images(material).items():
            key = image, *_shown_channels(material, image)
            if key not in self._known:
                strokes = _strokes(image, self._changes(image), key[1:])
                self._known[key] = {(name, tile): each for tile, each in strokes.items()}
            found |= self._known[key]
        return found


def _strokes(
    image: Any, changes: Mapping[int, Strokes], channels: tuple[bool, ...]
) -> dict[int, Strokes]:
    found = {}
    for tile, files in image.get(_STROKES, {}).items():
        found[int(tile)] = Strokes(decode_rgba(files["texels"]), decode_rgba(files["mask"]) > 0)
        _files[found[int(tile)]] = files.to_dict()
    for tile, changed in changes.items():
        # A brush sets all of a texel, and most of a packed map's channels may be unused.
        if (mask := changed.mask & channels).any():
            found[tile] = merged(found.get(tile), Strokes(changed.texels * mask, mask))
    return found


def _changes(image: Any) -> dict[int, Strokes]:
    found = {}
    for tile, texels in _texels(image).items() if is_touched(image) else ():
        png = image.get(_AS_BAKED, {}).get(str(tile))
        before = decode_rgba(png) if png else None
        if before is None or before.shape != texels.shape:
            found[tile] = Strokes(texels, np.ones(texels.shape, bool))
        elif (differs := before != texels).any():
            differs[..., :3] = differs[..., :3].any(axis=2, keepdims=True)
            found[tile] = Strokes(texels, differs)
    return found


def _texels(image: Any) -> dict[int, NDArray[np.uint8]]:
    if image.source == "TILED":
        if image.is_dirty:
            image.pack()
        return {tile: decode_rgba(data) for tile, data in tile_files(image).items()}
    if not all(image.size):  # Its file is missing.
        return {}
    pixels = float_pixels(image)
    if image.is_float and not image.colorspace_settings.is_data:
        pixels[..., :3] = to_srgb(pixels[..., :3].clip(0, 1))
    return {FIRST_TILE: np.rint(pixels.clip(0, 1) * 255).astype(np.uint8)}


def _shown_channels(material: Any, image: Any) -> list[bool]:
    shown = [False] * 4
    for link in material.node_tree.links:
        if getattr(link.from_node, "image", None) != image:
            continue
        if link.from_socket.type != "RGBA":
            shown[3] = True
        else:
            is_split = link.to_node.type == "SEPARATE_COLOR" and link.to_node.mode == "RGB"
            for channel in range(3):
                shown[channel] |= not is_split or link.to_node.outputs[channel].is_linked
    return shown


def _as_files(strokes: Strokes) -> dict[str, bytes]:
    if strokes not in _files:
        mask = strokes.mask.astype(np.uint8)
        _files[strokes] = {"texels": encode_png(strokes.texels), "mask": encode_png(mask)}
    return _files[strokes]
