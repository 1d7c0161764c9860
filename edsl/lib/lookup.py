"""Tables of numbers, as behind Blender's ramps and curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from ..arrays import constant
from ..basic_types import Vec4
from ..errors import TypeMismatch


class Lookup:
    """Rows of four numbers. `table[i]` is a Vec4 for an Int from 0 to `len(table) - 1`.

    Give every row, or a dict of rows by index, between which the others lie on straight lines.
    """

    def __init__(self, rows: Sequence[Sequence[float]] | Mapping[int, Sequence[float]]) -> None:
        known = sorted(rows.items()) if isinstance(rows, Mapping) else list(enumerate(rows))
        if not known or known[0][0] != 0 or any(len(row) != 4 for _, row in known):
            raise TypeMismatch("a Lookup takes rows of four numbers, from row 0 on")
        filled = [
            Vec4(*(a + (b - a) * step / (end - start) for a, b in zip(first, last, strict=True)))
            for (start, first), (end, last) in pairwise(known)
            for step in range(end - start)
        ]
        self._rows = constant([*filled, Vec4(*known[-1][1])])

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]
