"""Python names from the text of a file, whatever characters it holds."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable

from ..edsl.tracer.names import identifier


class Namer:
    """The names in use in one namespace. Each is of ASCII letters, digits and underscores."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = {*taken, *keyword.kwlist}
        self._counts: dict[str, int] = {}

    def claim(self, title: str, *, upper: bool = False) -> str:
        """A free name that resembles the title. Blender's ".001" is dropped."""
        stem = identifier(re.sub(r"\.\d{3}\b", "", title))
        name = stem = stem.upper() if upper else stem.lower()
        while name in self.taken:
            self._counts[stem] = self._counts.get(stem, 1) + 1
            name = f"{stem}_{self._counts[stem]}"
        self.taken.add(name)
        return name
