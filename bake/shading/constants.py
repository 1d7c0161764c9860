"""Finding the channels that are the same all over, and so need no texture."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.device import Device
from ..maps import DEFAULTS, MAPS, NORMALS
from ..passes.report import PROBED
from ..passes.variation import SLOTS

_IN_A_MAP = {slot.channel for slots in MAPS.values() for slot in slots}
_UNSEEN, _LEAST_DIM_SHARE = 0.002, 0.05
_RANGE = 100  # A hundredth of the peak is level 25 in sRGB.
_HOT = 8


def scans_on(device: Device) -> bool:
    """Whether the device finds what varies. numpy is quicker than a software one."""
    return not device.info.software


def _varying_bits(image: NDArray[Any]) -> NDArray[Any]:
    """For each component, the bits in which texels differ."""
    texels = np.ascontiguousarray(image).view(f"u{4 * image.itemsize}").ravel()
    differences = np.bitwise_or.reduce(texels) ^ np.bitwise_and.reduce(texels)
    return np.array([differences]).view(image.dtype)


def varying_in(images: Mapping[str, NDArray[Any]]) -> int:
    """A bit for each of SLOTS that is not the same all over its image."""
    found = 0
    for name in images.keys() & MAPS.keys():
        # A glance settles most varying channels, and saves reading the whole image.
        for view in (images[name][::32, ::32], images[name]):
            if unsure := [slot for slot in MAPS[name] if not found >> SLOTS.index(slot) & 1]:
                bits = _varying_bits(view)
                for slot in unsure:
                    varies = bits[slot.first : slot.first + slot.width].any()
                    found |= int(varies) << SLOTS.index(slot)
    return found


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


def has_dim_glow(probes: NDArray[np.float32], peak: float) -> bool:
    """Whether much of the emission shows on a screen, but not in 8 bits that reach the peak."""
    brightness = _probed(probes, "emission").max(axis=1)
    is_dim = (brightness > _UNSEEN) & (brightness < min(1, peak / _RANGE))
    return bool(peak > _HOT and is_dim.mean() >= _LEAST_DIM_SHARE)


def find_constants(
    images: Mapping[str, NDArray[Any]], probes: NDArray[np.float32], varying: int
) -> tuple[dict[str, Any], list[str]]:
    """The constant channels' values, and warnings. `varying` has a bit for each of SLOTS."""
    constants, warnings = {}, []
    for name, slots in MAPS.items():
        image = images.get(name)
        for slot in (each for each in slots if not varying >> SLOTS.index(each) & 1):
            if slot.channel not in NORMALS:
                constants[slot.channel] = _plain(_probed(probes[:1], slot.channel)[0])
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
