"""How a number changes from one tile to the next."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..types.basic_types import Vec4

Path = tuple[int, ...]  # the indices that lead to a scalar in a value


class Drift(NamedTuple):
    """It is worked out from factors alone, so no rounding makes it differ between texels."""

    amount: Any  # a Vec2: over one tile along u, and along v
    # Where on the tile the number was taken, as a Vec2. None for one that changes in steps, as a
    # cell's centre does, and so must not be moved by anything smooth.
    place: Any

    def packed(self, some_place: Any) -> Any:
        return Vec4(self.amount, some_place if self.place is None else self.place)

    @classmethod
    def unpacked(cls, both: Any, is_smooth: bool) -> Drift:
        return cls(both.xy, both.zw if is_smooth else None)


Drifts = dict[Path, Drift]


def place_among(drifts: Iterable[Drift | None]) -> Any:
    return next((each.place for each in drifts if each and each.place is not None), None)


def within(drifts: Drifts, start: Path) -> Drifts:
    """Those of one part of a value."""
    depth = len(start)
    return {path[depth:]: drift for path, drift in drifts.items() if path[:depth] == start}


def paths_of(number: Any) -> list[Path]:
    """To each component of a scalar or a vector, or of their type."""
    return [(index,) for index in range(number._size)] if number._size > 1 else [()]
