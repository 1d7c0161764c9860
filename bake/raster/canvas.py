"""The maps of one band on the device. They are used again, as clearing new ones takes long."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ... import cache
from ...edsl.program import Layout
from ...runtime.device import Device, DeviceArray


@contextmanager
def canvas(
    device: Device, layouts: Mapping[str, Layout], shape: tuple[int, int]
) -> Iterator[dict[str, DeviceArray]]:
    """An image of each layout, holding anything at all: a bake writes every texel."""
    keys = {name: ("canvas", device, name, layout, shape) for name, layout in layouts.items()}
    maps = {
        name: cache.take(key) or device.array(layouts[name], shape) for name, key in keys.items()
    }
    yield maps
    for name, key in keys.items():
        cache.put(key, maps[name])
