"""The drifts of one function's values, kept through its names, structs and variables."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from ..calls.intrinsics import select
from ..calls.shader import assign
from ..tracer.body import Body, Variable
from ..tracer.following import Following, new_variable
from ..tracer.places import Subvalue
from ..types.basic_types import Vec2, Vec4
from ..types.conversion import relabel
from ..types.value import V, Value
from . import fitting, rules
from .drift import Drift, Drifts, Path, place_among, within
from .passage import Passage, Results
from .tile import Role, Tile


class Follower(Following[Drifts]):
    """`Body.follower` on a tile, where arguments drift."""

    nothing: Drifts = {}  # noqa: RUF012 (never changed)

    def __init__(self, body: Body, tile: Tile, identity: Hashable = None) -> None:
        super().__init__(body)
        self.tile, self._identity = tile, identity
        self.results = Results(body)
        self.some_place: Any = Vec2()  # for a drift that has none, where one is needed
        # By the id of a rounded value's drifts, which its copies share: those of its source, and
        # that source as it was fitted.
        self.rounded: dict[int, tuple[Drifts, Any]] = {}
        self._variables: dict[Variable, dict[Path, tuple[Variable, bool]]] = {}

    def still(self, value: V) -> V:
        """The same value without drifts."""
        with self.aside():
            return relabel(type(value), value) if self.of(value) else value

    def lose(self, *values: Any, role: Role = Role.LOST) -> None:
        """Note that their drifts go no further."""
        amounts = [drift.amount for value in values for drift in self.of(value).values()]
        self.tile.note(role, amounts)

    # Expressions

    def primitive(self, operation: str, result: Any, operands: Sequence[Any]) -> Any:
        return rules.apply(self, operation, result, operands)

    def helper(self, apply: Callable[..., Any], operands: Sequence[Any]) -> Any:
        return rules.apply_helper(self, apply, operands)

    def assembled(self, value: V, members: Iterable[tuple[int, Value]], base: Any = None) -> V:
        drifts = dict(self.of(base))
        for index, member in members:
            drifts = {path: drift for path, drift in drifts.items() if path[0] != index}
            drifts |= {(index, *path): drift for path, drift in self.of(member).items()}
        return self.mark(value, drifts)

    def swizzled(self, value: V, vector: Value, indices: Sequence[int]) -> V:
        own = self.of(vector)
        return self.mark(value, {(i,): own[j,] for i, j in enumerate(indices) if (j,) in own})

    def taken(self, value: V, place: Subvalue, indices: Sequence[Any]) -> V:
        drifts = self.of(place.whole)
        if place.index is not None or not drifts:
            return self.mark(value, within(drifts, (place.index or 0,)))
        self.lose(*indices)
        found: Drifts = {}
        for (number, *rest), drift in drifts.items():
            others = found.get(tuple(rest), Drift(Vec2(), None))
            amount = select(self.still(indices[0]) == number, drift.amount, others.amount)
            found[tuple(rest)] = Drift(amount, place_among([drift, others]))
        return self.mark(value, found)

    def chosen(self, value: V, condition: Any, if_true: Value, if_false: Value) -> V:
        sides = self.of(if_true), self.of(if_false)
        found = {
            path: rules.either(condition, *(side.get(path) for side in sides))
            for path in sides[0] | sides[1]
        }
        return self.mark(value, found)

    def stepped(self, surface: V, step: Any) -> V:
        """The surface has moved on the tile."""
        offset, moved = step.uv / self.tile.stretch, dict(self.of(surface))
        for path, drift in moved.items():
            if drift.place is not None:
                moved[path] = Drift(drift.amount, drift.place + offset)
        return self.mark(surface, moved)

    def image_place(self, uv: Any, wrap: str) -> Any:
        """An image repeats a whole number of times."""
        if wrap not in ("repeat", "mirror"):
            self.lose(uv)
            return self.still(uv)
        period = 2.0 if wrap == "mirror" else 1.0
        fitted = fitting.fit_pattern(uv, period)
        return fitted.point * period if fitted else uv

    # Calls

    def passage(self, module: str, given: Sequence[Any], in_out: Sequence[bool]) -> Passage | None:
        self.lose(*(thing for thing, changes in zip(given, in_out, strict=True) if changes))
        drifts = [{} if skip else self.of(each) for each, skip in zip(given, in_out, strict=True)]
        return Passage(self, drifts) if any(drifts) else None

    def for_callee(self, body: Body, identity: Hashable) -> Follower:
        return Follower(body, self.tile, identity)

    def leave(self, value: Value) -> None:
        self.results.store(self.of(value), self.some_place)

    # Variables. A loop may read one before the line at which it starts to drift. So what a store
    # teaches is kept, and the material is traced again until none teaches anything.

    def declare(self, variable: Variable, initial: Value) -> None:
        key, own = self._key(variable), self.of(initial)
        smooth = {path: drift.place is not None for path, drift in own.items()}
        for (known, path), is_smooth in self._learned().items():
            if known == key:
                smooth[path] = smooth.get(path, False) or is_smooth
        self._variables[variable] = {
            path: (new_variable(self.body, self._packed(own.get(path)), "drift"), is_smooth)
            for path, is_smooth in smooth.items()
        }

    def read(self, variable: Variable, value: V) -> V:
        twins = self._variables.get(variable, {})
        found = {
            path: Drift.unpacked(self.body.read(twin), is_smooth)
            for path, (twin, is_smooth) in twins.items()
        }
        return self.mark(value, found)

    def store(self, variable: Variable, value: Value, place: Subvalue | None = None) -> None:
        twins, start = self._variables.get(variable), _path_of(place)
        if twins is None or start is None:
            self.lose(value)
            return
        own = {(*start, *path): drift for path, drift in self.of(value).items()}
        for path, drift in own.items():
            is_smooth = drift.place is not None
            if path not in twins or is_smooth > twins[path][1]:
                key = self._key(variable), path
                self._learned()[key] = is_smooth or self._learned().get(key, False)
                self.tile.has_learned = True
        for path, (twin, _) in twins.items():
            if path[: len(start)] == start:
                assign(self.body, twin, self._packed(own.get(path)))

    def _learned(self) -> dict[Any, bool]:
        return self.tile.variables.setdefault(self._identity, {})

    def _key(self, variable: Variable) -> tuple[str, type]:
        return variable.name, variable.kind

    def _packed(self, drift: Drift | None) -> Any:
        return Vec4(0, 0, self.some_place) if drift is None else drift.packed(self.some_place)


def _path_of(place: Any) -> Path | None:
    """From a variable to one of its parts. None if an index is traced."""
    path: list[int] = []
    while isinstance(place, Subvalue):
        if place.index is None:
            return None
        path.insert(0, place.index)
        place = place.whole._place
    return tuple(path)
