"""The one cache of slow work on meshes, on the host and on devices, under one budget."""

from __future__ import annotations

import hashlib
import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

BUDGET = 2**30  # in bytes
_LEAST_BYTES = 2**16  # that an entry counts for, which bounds their number


class _Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


T = TypeVar("T", bound=_Sized)

_lock = threading.Lock()
_entries: LRUCache[Hashable, Any] = LRUCache(BUDGET, lambda x: max(x.nbytes, _LEAST_BYTES))
_orphans: list[Hashable] = []  # An owner may die while the lock is held, so its keys wait here.


def digest(*arrays: NDArray[Any] | None) -> bytes:
    """Equal for equal arrays: callers read a mesh anew each time, and may change one in place."""
    state = hashlib.sha1(usedforsecurity=False)
    for array in arrays:
        state.update(b"-" if array is None else f"{array.shape}{array.dtype}".encode())
        if array is not None:
            state.update(np.ascontiguousarray(array).data)
    return state.digest()


def cached(key: Hashable, make: Callable[[], T], owner: object = None) -> T:
    """The kept value, made now if there is none. A key starts with a word for its kind.

    A value with an `owner` is that object's alone, and goes when the object does.
    """
    key = key if owner is None else (key, weakref.ref(owner))
    value: T | None = take(key)
    if value is None:
        value = make()
        if owner is not None:
            weakref.finalize(owner, _orphans.append, key)
    put(key, value)
    return value


def take(key: Hashable) -> Any:
    """Remove a value, for one user alone. None if there is none, or if its device was lost."""
    with _lock:
        while _orphans:
            _entries.pop(_orphans.pop(), None)
        value = _entries.pop(key, None)
    return value if getattr(value, "alive", True) else None


def put(key: Hashable, value: _Sized) -> None:
    """Keep a value, unless it would push most others out."""
    if value.nbytes <= BUDGET // 2:
        with _lock:
            _entries[key] = value


def clear() -> None:
    """Free all that is kept."""
    with _lock:
        _entries.clear()
