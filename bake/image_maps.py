"""Making the maps that lie in their images' own space. One that equals its image is that file."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..files.png import encode_pngs
from ..geometry.mesh import Mesh
from ..geometry.uv_check import FIRST_TILE
from ..plan.image_maps import ImageMaps
from ..plan.plan import Route, TextureSet
from .baker import bake
from .job import Part, Progress, Settings
from .maps import DEFAULTS, MAPS, NORMALS, Maps
from .memory_check import check_memory
from .result import BakedSet

# A viewer never reads these channels of a texture while they have these values.
_UNREAD = {"alpha": 1.0, "occlusion": 1.0, "metallic": 0.0}
_SAME_NORMAL = 0.02  # as a distance between unit vectors; a bake makes them of unit length


def bake_image_maps(own: ImageMaps, name: str, settings: Settings, progress: Progress) -> BakedSet:
    """With the files of those of its maps that vary."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    points, triangles = (
        np.pad(corners, ((0, 0), (0, 1))),
        np.array([(0, 1, 2), (0, 2, 3)], np.int32),
    )
    up, along = (np.tile(np.array(each, np.float32), (4, 1)) for each in ((0, 0, 1), (1, 0, 0, 1)))
    square = Mesh(triangles, points, up, corners, along, corners, points)
    settings = replace(settings, width=own.size[0], height=own.size[1], samples=1, margin=0)
    check_memory([settings])
    maps = bake([Part(square, own.shader, own.values)], settings, progress)
    if "alpha" not in maps.constants:
        maps = replace(maps, images={**maps.images, "base_color": _bled(maps.images["base_color"])})
    files, waiting = {}, []
    for key in (key for key in maps.textured if key in own.maps):
        if file := next((each for each in own.files if _equals(maps, key, each.texels)), None):
            files[key] = file.data
        else:
            waiting.append(key)
    files |= zip(waiting, encode_pngs([maps.pixels(key) for key in waiting]), strict=True)
    planned = TextureSet(name, Route.MAPS, [], size=own.size)
    return BakedSet(planned, {FIRST_TILE: maps}, maps.alpha_mode, {FIRST_TILE: files})


def without(maps: Maps, names: Collection[str]) -> Maps:
    """With defaults in these maps, so that they get no files."""
    unset = {slot.channel: DEFAULTS[slot.channel] for name in names for slot in MAPS[name]}
    return replace(maps, constants={**maps.constants, **unset})


def _equals(maps: Maps, key: str, texels: NDArray[Any]) -> bool:
    baked = maps.images[key]
    if baked.shape != texels.shape or texels.dtype != baked.dtype:
        return False
    if key in NORMALS:
        ours, theirs = (each[::3, ::3, :3] / np.float32(127.5) - 1 for each in (baked, texels))
        theirs /= np.linalg.norm(theirs, axis=2, keepdims=True)
        return bool(np.abs(ours - theirs).max() < _SAME_NORMAL)
    for slot in MAPS[key]:
        if slot.channel in _UNREAD and maps.constants.get(slot.channel) == _UNREAD[slot.channel]:
            continue
        ours, theirs = (each[..., slot.first : slot.first + slot.width] for each in (baked, texels))
        if (np.maximum(ours, theirs) - np.minimum(ours, theirs)).max() > 1:
            return False
    return True


def _bled(image: NDArray[Any]) -> NDArray[Any]:
    """Clear texels get the colour of what is near, as a viewer's filter mixes them in."""
    is_clear = image[..., 3] == 0
    if is_clear.all() or not is_clear.any():
        return image
    bled = image.copy()
    bled[is_clear, :3] = np.rint(_filled(image[..., :3].astype(np.float32), ~is_clear)[is_clear])
    return bled


def _filled(colors: NDArray[Any], known: NDArray[Any]) -> NDArray[Any]:
    """Unknown texels from the means of ever larger blocks."""
    if known.all():
        return colors
    height, width = known.shape
    weighted = np.pad(
        np.dstack([colors * known[..., None], known]), ((0, height % 2), (0, width % 2), (0, 0))
    )
    sums = weighted[::2, ::2] + weighted[1::2, ::2] + weighted[::2, 1::2] + weighted[1::2, 1::2]
    coarse = _filled(sums[..., :3] / sums[..., 3:].clip(1), sums[..., 3] > 0)
    return np.where(known[..., None], colors, coarse.repeat(2, 0).repeat(2, 1)[:height, :width])
