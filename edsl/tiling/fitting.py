"""What textures call to repeat with a tile. Elsewhere each gives None, or what it was given."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ..calls.intrinsics import any, asin, dot, floor, max, select, sin
from ..tracer.body import ACTIVE, active
from ..tracer.trace import TILE
from ..types.basic_types import Float, Vec2, Vec4
from ..types.numeric import numeric_type
from . import lattices
from .drift import Drift, Drifts, paths_of, place_among
from .lattices import NO_DRIFT, SLIGHT, Repeat
from .tile import Role

_SHARPNESS = 0.985  # of the folds of `mirrored`: 1 would leave a kink


def _follower(value: Any) -> Any:
    body = ACTIVE.get()
    is_followed = body and body.follower and body.follower.of(value) and TILE in body.trace.once
    return body.follower if body and is_followed else None


def drifts(value: Any) -> bool:
    """Whether a tile is being traced, and the value may change from one tile to the next."""
    return _follower(value) is not None


def _components(value: Any) -> list[Any]:
    return list(value) if value._size > 1 else [value]


def _like(kind: Any, components: Any) -> Any:
    """The first of them, as that type."""
    return kind(*list(components)[: kind._size])


def _padded(components: list[Any]) -> Any:
    return Vec4(*components, *[0] * (4 - len(components)))


def _steps(point: Any, own: Drifts) -> list[Any]:
    amounts = [own[path].amount if path in own else Vec2() for path in paths_of(point)]
    return [_padded([amount[axis] for amount in amounts]) for axis in range(2)]


class Fitted:
    """A point that drifts by whole cells. Whatever is made of `point` counts as repeating."""

    def __init__(self, point: Any, least: float, stretches: bool) -> None:
        self._follower, self._kind = _follower(point), type(point)
        self._drifts: Drifts = self._follower.of(point)
        self._follower.lose(point, role=Role.TEXTURE)
        given = _padded(_components(self._follower.still(point))), *_steps(point, self._drifts)
        place = place_among(self._drifts.values())
        self._fit = lattices.fit_point(*given, place, least, stretches)
        self.point = _like(self._kind, self._fit.point)

    def repeat(self, *per_cell: Any) -> Repeat:
        """For the numbers of cells, or of things of which each cell has so many on each axis."""
        factor = _padded(list(per_cell)) if per_cell else 1
        return lattices.repeat_of(self._fit.a * factor, self._fit.b * factor)

    def count(self, axis: int) -> Any:
        """The most cells that a side of the tile spans along an axis."""
        a, b = abs(self._fit.a[axis]), abs(self._fit.b[axis])
        return select(a > b, a, b)

    def restored(self, near: Any) -> Any:
        """A cell's site or centre, in the space that the point came from."""
        found = _like(self._kind, lattices.unfit(self._fit, _padded(_components(near))))
        steps = {path: Drift(drift.amount, None) for path, drift in self._drifts.items()}
        return self._follower.mark(found, steps)


def fit_noise(point: Any) -> Fitted | None:
    """For a smooth texture."""
    return Fitted(point, SLIGHT, stretches=False) if drifts(point) else None


def fit_cells(point: Any) -> Fitted | None:
    """For scattered cells."""
    return Fitted(point, SLIGHT, stretches=True) if drifts(point) else None


def fit_pattern(point: Any, period: Any) -> Fitted | None:
    """For a pattern, which a tile holds at least once. Its cells are the periods."""
    return Fitted(point / period, NO_DRIFT, stretches=True) if drifts(point) else None


def wrap(cell: Any, repeat: Repeat) -> Any:
    """The same number for all cells that are the same."""
    floats = numeric_type("f32", cell._size)(cell)
    axes = repeat.wrap(_components(floats))
    return type(cell)(*(axes if cell._storage == "f32" else (floor(x + 0.5) for x in axes)))


def _by_component(value: Any, change: Callable[[Any, Drift, int], Any]) -> Any:
    follower = _follower(value)
    own, parts = follower.of(value), _components(follower.still(value))
    for index, path in enumerate(paths_of(value)):
        if path in own:
            parts[index] = change(parts[index], own[path], index)
    return type(value)(*parts)


def _fit_number(x: Any, drift: Drift, period: Any, role: Role) -> Any:
    amount = drift.amount / period
    active().trace.once[TILE].note(role, [amount])
    return lattices.fit_number(x / period, amount, drift.place, role is Role.GRID)


def turned(angle: Any, period: float) -> Any:
    """An angle that makes whole turns over a tile."""
    return _by_component(
        angle, lambda x, drift, _: _fit_number(x, drift, period, Role.TEXTURE)[0] * period
    )


def ruled(value: Any) -> tuple[Any, Drifts]:
    """A value that drifts by whole numbers, and the drifts of its whole part."""
    counts: Drifts = {}

    def change(x: Any, drift: Drift, index: int) -> Any:
        fitted, amount = _fit_number(x, drift, 1.0, Role.GRID)
        counts[paths_of(value)[index]] = Drift(amount, None)
        return fitted

    return _by_component(value, change), counts


def repeated(value: Any, period: Any) -> Any:
    """For a function with this period. Where the value drifts, it is brought into one period."""
    if not drifts(value):
        return value

    def change(x: Any, drift: Drift, index: int) -> Any:
        size = abs(period[index] if period._size > 1 else period)
        fitted, _ = _fit_number(x, drift, size, Role.GRID)
        return select(any(abs(drift.amount / size) > NO_DRIFT), (fitted - floor(fitted)) * size, x)

    return _by_component(
        numeric_type("f32", period._size)(value) if period._size > value._size else value, change
    )


def hashable(key: Any) -> Any:
    """A key that has the same bits in every tile."""
    if not drifts(key):
        return key
    follower = _follower(key)
    own = follower.of(key)
    follower.lose(key, role=Role.TEXTURE)
    a, b = _steps(key, own)
    wrapped = wrap(follower.still(key), lattices.repeat_of(a, b))
    if key._storage != "f32":
        return wrapped
    parts, span = _components(wrapped), max(*abs(a), *abs(b))
    return _by_component(
        key, lambda x, drift, i: lattices.coarsened(x, parts[i], drift.amount, span)
    )


def mirrored(p: Any) -> Any:
    """Coordinates that run to and fro on a seamless tile, and are left alone anywhere else.

    What has no period, such as the rings of wood, then repeats as book-matched veneer does.
    """
    if not drifts(p):
        return p

    def change(x: Float, drift: Drift, _index: int) -> Any:
        if drift.place is None:
            return _follower(p).mark(x.__copy__(), {(): drift})
        zigzag = asin(_SHARPNESS * sin(drift.place * math.tau)) / math.tau
        return x + dot(drift.amount, zigzag - drift.place)

    return _by_component(p, change)
