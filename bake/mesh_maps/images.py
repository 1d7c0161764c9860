"""Mesh maps as image files, with what a reader must know of each."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...files.image_formats import encode_exr, encode_jpeg, encode_webp
from ...files.png import encode_png
from ..maps import Maps, MeshMap

_DEEP = ("position", "thickness", "light")  # Eight bits would show as steps.
_EXACT = ("id", *_DEEP)  # A lossy format would ruin them.


def folder_images(
    maps: Maps, kind: str, quality: int | None
) -> Iterator[tuple[str, str, bytes, dict[str, Any]]]:
    """Each one's name, suffix and bytes, and what the set's JSON file says of it."""
    dtype = maps.images["base_color"].dtype
    for name, found in maps.mesh_maps.items():
        entry: dict[str, Any] = {
            "channels": {name: "rgb"[: found.texels.shape[2]]},
            "color_space": "data",
        }
        entry |= found.facts
        if kind == "exr":
            entry |= {"range": [0.0, 1.0]} if "range" in entry else {}
            yield name, ".exr", encode_exr(found.values()), entry
        elif kind == "png" or name in _EXACT:
            yield name, ".png", as_png(name, found, dtype), entry
        elif kind == "jpeg":
            yield name, ".jpg", encode_jpeg(found.levels(np.uint8), quality or 100), entry
        else:
            yield name, ".webp", encode_webp(found.levels(np.uint8), quality), entry


def as_png(name: str, found: MeshMap, dtype: Any) -> bytes:
    """With the bits of `dtype`, unless the map needs more."""
    return encode_png(found.levels(np.uint16 if name in _DEEP else dtype))
