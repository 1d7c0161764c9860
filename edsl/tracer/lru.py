"""A cache of a fixed number of entries, for results whose arguments cannot be their key."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class LruCache(Generic[T]):
    """Forgets the entry that was used longest ago."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._kept: dict[Hashable, T] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """The kept value, made now if there is none."""
        value = self._kept.pop(key, None)
        if value is None:
            value = make()
        self._kept[key] = value
        if len(self._kept) > self._most:
            del self._kept[next(iter(self._kept))]
        return value

    def forget(self, key: Hashable) -> None:
        self._kept.pop(key, None)
