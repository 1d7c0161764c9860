"""Finding the channels that are the same all over, and so need no texture."""

from __future__ import annotations

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .maps import DEFAULTS, MAPS, NORMALS, Slot
from .passes.report import PROBED

_IN_A_MAP = {slot.channel for slots in MAPS.values() for slot in slots}
_PIECE = 2**18
_LEAST_FOR_A_THREAD = 2**20
_MOST_THREADS = min(os.cpu_count() or 1, 8)


def _varying_bits(image: NDArray[Any]) -> NDArray[Any]:
    """For each component, the bits in which texels differ."""
    texels = np.ascontiguousarray(image.view(f"u{4 * image.itemsize}")).ravel()

    def scan(some: NDArray[Any]) -> Any:
        # In pieces that are still in the cache for the second look.
        pieces = np.array_split(some, len(some) // _PIECE + 1)
        bits = ((np.bitwise_or.reduce(each), np.bitwise_and.reduce(each)) for each in pieces)
        return np.array([(ones ^ texels[0]) | (all_ones ^ texels[0]) for ones, all_ones in bits])

    threads = min(len(texels) // _LEAST_FOR_A_THREAD, _MOST_THREADS)
    if threads < 2:
        found = [scan(texels)]
    else:
        with ThreadPoolExecutor(threads) as pool:
            found = list(pool.map(scan, np.array_split(texels, threads)))
    return np.bitwise_or.reduce(np.concatenate(found), keepdims=True).view(image.dtype)


def _constant_slots(image: NDArray[Any], slots: list[Slot]) -> list[Slot]:
    # A glance settles most varying channels, and saves reading the whole image.
    for view in (image[::16, ::16], image):
        if slots:
            bits = _varying_bits(view)
            slots = [slot for slot in slots if not bits[slot.first : slot.first + slot.width].any()]
    return slots


def _is_flat(image: NDArray[Any]) -> bool:
    top = np.iinfo(image.dtype).max
    return tuple(image[0, 0, :3]) == (top // 2 + 1, top // 2 + 1, top)


def _probed(probes: NDArray[np.float32], channel: str) -> NDArray[np.float64]:
    default = np.atleast_1d(DEFAULTS[channel])
    first = 1 + 3 * PROBED.index(channel)
    return np.asarray(np.round(probes[:, first : first + len(default)] + default, 6), np.float64)


def _plain(numbers: NDArray[np.float64]) -> Any:
    rounded = [float(f"{number:.6g}") + 0.0 for number in numbers]
    return tuple(rounded) if len(rounded) > 1 else rounded[0]


def find_constants(
    images: Mapping[str, NDArray[Any]], probes: NDArray[np.float32]
) -> tuple[dict[str, Any], list[str]]:
    """The constant channels' values, and warnings. Every texel is a copy of a covered one."""
    constants, warnings = {}, []
    for name, slots in MAPS.items():
        image = images.get(name)
        for slot in slots if image is None else _constant_slots(image, list(slots)):
            if slot.channel not in NORMALS:
                constants[slot.channel] = _plain(_probed(probes, slot.channel)[0])
            elif image is None or _is_flat(image):
                constants[slot.channel] = DEFAULTS[slot.channel]
    for channel in DEFAULTS:
        if channel not in _IN_A_MAP:
            values = _probed(probes, channel)
            constants[channel] = _plain(np.sort(values, axis=0)[len(values) // 2])
            if np.ptp(values, axis=0).max() > 1e-4:
                warnings.append(
                    f"{channel} varies, but glTF holds one value: {constants[channel]} is used"
                )
    return constants, warnings
