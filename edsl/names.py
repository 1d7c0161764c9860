"""Turning a user's name into an identifier that is legal and free on the target."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

_LONGEST = 48


@lru_cache(maxsize=4096)
def identifier(name: str) -> str:
    """ASCII, with no leading or doubled underscore, which WGSL and C++ reserve."""
    text = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    text = re.sub(r"[^A-Za-z0-9]+", "_", text)[:_LONGEST].strip("_") or "value"
    return f"n{text}" if text[0].isdigit() else text


class Names:
    """The identifiers in use in one namespace."""

    def __init__(self, taken_elsewhere: Callable[[str], bool]) -> None:
        self.used: set[str] = set()
        self._taken_elsewhere = taken_elsewhere
        self._next_suffix: dict[str, int] = {}

    def claim(self, wish: str) -> str:
        """The wished name, with a number added if it is taken."""
        name = stem = identifier(wish)
        while name in self.used or self._taken_elsewhere(name):
            suffix = self._next_suffix.get(stem, 2)
            self._next_suffix[stem] = suffix + 1
            name = f"{stem}_{suffix}"
        self.used.add(name)
        return name
