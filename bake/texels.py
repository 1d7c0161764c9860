"""Arithmetic on finished maps, on the CPU, for UDIM sets and for what Cycles bakes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..files.srgb import to_linear, to_srgb
from .maps import DEFAULTS, MAPS, Maps, Slot


def encode(values: Any, slot: Slot, dtype: Any) -> NDArray[Any]:
    """Linear values as the whole numbers that the slot stores."""
    unit = np.clip(values * 0.5 + 0.5 if slot.encoding == "direction" else values, 0, 1)
    if slot.encoding == "srgb":
        unit = to_srgb(unit)
    return np.asarray(np.rint(unit * np.iinfo(dtype).max), dtype)


def _decode(texels: NDArray[Any], slot: Slot) -> Any:
    unit = texels.astype(np.float32) / np.iinfo(texels.dtype).max
    if slot.encoding == "srgb":
        return to_linear(unit)
    return unit * 2 - 1 if slot.encoding == "direction" else unit


def agree(tiles: dict[int, Maps]) -> dict[int, Maps]:
    """The tiles of a UDIM set share a material, so they need the same constants and scales."""
    every = list(tiles.values())
    constants = {
        channel: value
        for channel, value in every[0].constants.items()
        if all(np.array_equal(maps.constants.get(channel, ()), value) for maps in every)
        or not any(slot.channel == channel for slots in MAPS.values() for slot in slots)
    }
    scales = {
        slot.channel: max(_peak(maps, slot.channel) for maps in every)
        for slots in MAPS.values()
        for slot in slots
        if slot.channel not in constants
    }
    needed = {key for key, slots in MAPS.items() if any(s.channel in scales for s in slots)}
    agreed = {}
    for tile, maps in tiles.items():
        images = {key: _at_scales(maps, key, scales) for key in MAPS if key in needed}
        agreed[tile] = replace(
            maps, images={**maps.images, **images}, constants=constants, scales=scales
        )
    return agreed


def filled_map(maps: Maps, key: str) -> NDArray[Any]:
    """One of MAPS, also if the material has nothing in it but constants."""
    return np.asarray(maps.images[key] if key in maps.images else _at_scales(maps, key, {}))


def _peak(maps: Maps, channel: str) -> float:
    constant = float(np.max(maps.constants.get(channel, 1.0)))
    return max(1.0, constant, maps.scales.get(channel, 1.0))


def _at_scales(maps: Maps, key: str, scales: dict[str, float]) -> Any:
    """One of the maps, with its constant channels filled in and the others at a common scale."""
    like = maps.images["base_color"]
    image = maps.images[key].copy() if key in maps.images else np.zeros_like(like)
    for slot in MAPS[key]:
        texels = image[..., slot.first : slot.first + slot.width]
        scale = scales.get(slot.channel, 1.0)
        if slot.channel in maps.constants:
            texels[:] = encode(np.divide(maps.constants[slot.channel], scale), slot, like.dtype)
        elif (own := maps.scales.get(slot.channel, 1.0)) != scale:
            texels[:] = encode(_decode(texels, slot) * own / scale, slot, like.dtype)
    return image


def mean_of(maps: Maps, channel: str, uv: NDArray[Any]) -> list[float]:
    """Of the base colour or the emission, at these points."""
    if channel in maps.constants or channel not in maps.images:
        return [float(each) for each in maps.constants.get(channel, DEFAULTS[channel])]
    image = maps.images[channel]
    x, y = (uv % 1 * image.shape[1::-1]).astype(int).T
    texels = image[y % image.shape[0], x % image.shape[1], :3]
    mean = _decode(texels, MAPS[channel][0]).mean(axis=0) * maps.scales.get(channel, 1.0)
    return [float(each) for each in mean * (maps.emission_tint if channel == "emission" else 1)]
