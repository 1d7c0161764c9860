"""Keeps the latest results of slow work, by the content of what they were made from."""

from __future__ import annotations

import hashlib
import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

_MOST_ENTRIES = 512


class _Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


T = TypeVar("T", bound=_Sized)


def digest(*arrays: NDArray[Any]) -> bytes:
    """Equal for equal arrays: callers read a mesh anew each time, and may change one in place."""
    state = hashlib.sha1(usedforsecurity=False)
    for array in arrays:
        state.update(f"{array.shape}{array.dtype}".encode())
        state.update(np.ascontiguousarray(array).data)
    return state.digest()


class Recent(Generic[T]):
    """A cache that forgets its oldest entries beyond a number of bytes."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._kept: dict[Hashable, T] = {}
        _caches.add(self)

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """The kept value, made now if there is none, or if it was lost with its device."""
        with self._lock:
            value = self._kept.pop(key, None)
        if value is None or not getattr(value, "alive", True):
            value = make()
        if value.nbytes > self._most_bytes:
            return value
        with self._lock:
            self._kept[key] = value
            while (
                len(self._kept) > _MOST_ENTRIES
                or sum(each.nbytes for each in self._kept.values()) > self._most_bytes
            ):
                del self._kept[next(iter(self._kept))]
        return value

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()


_caches: weakref.WeakSet[Recent[Any]] = weakref.WeakSet()


def forget_all() -> None:
    """Empty every cache of this kind."""
    for cache in list(_caches):
        cache.clear()
