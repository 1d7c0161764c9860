"""Keeps masks on the device for as long as the coverage that they were computed on."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from weakref import WeakKeyDictionary

from ...runtime.device import DeviceArray

_MOST_BYTES = 2**29
_MOST_ENTRIES = 1024

_lock = threading.Lock()
_shelves: WeakKeyDictionary[object, dict[Hashable, DeviceArray]] = WeakKeyDictionary()


def kept(owner: object, key: Hashable, make: Callable[[], DeviceArray]) -> DeviceArray:
    """The array that was last made for this owner and key, or a new one."""
    with _lock:
        array = _shelves.get(owner, {}).pop(key, None)
    if array is not None and array.alive:
        _put(owner, key, array)
        return array
    array = make()
    _put(owner, key, array)
    with _lock:
        entries = [(shelf, each) for shelf in _shelves.values() for each in shelf]
        total = sum(shelf[each].nbytes for shelf, each in entries)
        for number, (shelf, each) in enumerate(entries):
            if total > _MOST_BYTES or len(entries) - number > _MOST_ENTRIES:
                total -= shelf.pop(each).nbytes
    return array


def _put(owner: object, key: Hashable, array: DeviceArray) -> None:
    """As the newest."""
    with _lock:
        _shelves[owner] = shelf = _shelves.pop(owner, {})
        shelf[key] = array
