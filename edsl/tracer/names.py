"""Turning a user's name into an identifier that is legal and free on the target."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

_LONGEST = 48
_BAD_START = re.compile(r"\d|(gl|GL|webgl)(_|$)")  # GLSL keeps these, whatever follows
# Letters that Unicode does not take apart into an ASCII one and an accent.
_LATIN = dict(
    zip(
        "ßæœøłđðþıабвгдежзиклмнопрстуфхцчшщыэюяієґ",
        "ss ae oe o l d d th i a b v g d e zh z i k l m n o p r s t u f kh ts ch sh shch y e yu ya"
        " i ye g".split(),
        strict=True,
    )
)


def _romanised(letter: str) -> str:
    """Accents are dropped, Greek letters are spelled out, and Cyrillic ones transliterated."""
    if letter.isascii():
        return letter
    if (latin := _LATIN.get(letter.lower())) is not None:
        return latin.capitalize() if letter.isupper() else latin
    words = unicodedata.name(letter, "").lower().split()
    return words[-1] if words[:1] == ["greek"] else ""


@lru_cache(maxsize=4096)
def identifier(name: str) -> str:
    """ASCII, with no leading or doubled underscore, which WGSL and C++ reserve."""
    text = name if name.isascii() else "".join(map(_romanised, unicodedata.normalize("NFKD", name)))
    text = re.sub(r"[^A-Za-z0-9]+", "_", text)[:_LONGEST].strip("_") or "value"
    return f"n{text}" if _BAD_START.match(text) else text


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

    def release(self, names: Iterable[str]) -> None:
        """Free these names. The last numbers given out are given again, which keeps them small."""
        for name in names:
            self.used.discard(name)
            stem = "_" in name and name.rpartition("_")[0]
            while stem and (suffix := self._next_suffix.get(stem, 2) - 1) >= 2:
                if f"{stem}_{suffix}" in self.used:
                    break
                self._next_suffix[stem] = suffix
