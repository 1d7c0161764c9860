"""The maps of one band on the device. The last ones are kept, as clearing new ones takes long."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..edsl.program import Layout
from ..runtime.device import Device, DeviceArray

_MOST_BYTES = 2**28

_lock = threading.Lock()
_spare: list[tuple[Device, DeviceArray]] = []


def forget_canvas() -> None:
    """Free the maps that are kept."""
    with _lock:
        _spare.clear()


@contextmanager
def canvas(
    device: Device, layouts: Mapping[str, Layout], shape: tuple[int, int]
) -> Iterator[dict[str, DeviceArray]]:
    """An image of each layout, holding anything at all: a bake writes every texel."""
    with _lock:
        spare = [a for owner, a in _spare if owner is device and a.shape == shape and a.alive]
        _spare.clear()
    maps = {}
    for name, layout in layouts.items():
        found = next((array for array in spare if array.layout == layout), None)
        spare = [array for array in spare if array is not found]
        maps[name] = found or device.array(layout, shape)
    yield maps
    if sum(array.nbytes for array in maps.values()) <= _MOST_BYTES:
        with _lock:
            _spare[:] = [(device, array) for array in maps.values()]
