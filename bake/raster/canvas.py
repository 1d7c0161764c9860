"""The maps of one band on the device. They are used again, as clearing new ones takes long."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ... import cache
from ...edsl.program import Layout
from ...runtime.device import Device, DeviceArray

_WIDE = 2048  # texels. Of such images, only those of the latest shape are kept.


@contextmanager
def canvas(
    device: Device, layouts: Mapping[str, Layout], shape: tuple[int, int]
) -> Iterator[dict[str, DeviceArray]]:
    """An image of each layout, holding anything at all: a bake writes every texel."""
    kind = shape if shape[1] < _WIDE else "wide"
    keys = {name: ("canvas", device, name, layout, kind) for name, layout in layouts.items()}
    kept = {name: cache.take(key) for name, key in keys.items()}
    kept = {name: image for name, image in kept.items() if image and image.shape == shape}
    maps = {name: kept.get(name) or device.array(layouts[name], shape) for name in keys}
    yield maps
    for name, key in keys.items():
        cache.put(key, maps[name])
