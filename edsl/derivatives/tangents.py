"""The tangents of one function's values, kept through its names, structs and variables."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..calls.intrinsics import select
from ..errors import NotAVariable, Unsupported
from ..targets.forms import ATOM
from ..tracer import places
from ..tracer.body import Body, Variable
from ..tracer.following import Following, new_variable, opaque
from ..tracer.places import Subvalue
from ..tracer.primitives import primitive
from ..types.conversion import relabel
from ..types.numeric import Numeric
from ..types.value import V, Value
from .passage import TangentPassage, TangentResults
from .rules import RULES, applied, is_zero

_LIBRARY = __name__.replace("derivatives.tangents", "lib.")
# The modules of the library that coordinates pass through.
_MOVE_POINTS = ".vectors", ".probes", ".undisplaced"


class Directions(NamedTuple):
    """What is being varied."""

    number: int
    reach: float  # how far along one a difference is taken, where code cannot be traced through
    is_image: bool = False  # as for `ddx` and `ddy`
    ends_at_textures: bool = False  # whose results then count as constant, which spares most code


def has_floats(kind: Any) -> bool:
    members = set(kind._members())
    return any(map(has_floats, members)) if members else kind._storage == "f32"


class Tangents(Following[tuple[Any, ...]]):
    """A derivative within another has a follower above the other's, which gives mixed derivatives.

    A value's *family* is all that these followers hold for it, in a row.
    """

    nothing = ()

    def __init__(self, body: Body, directions: Directions, below: Tangents | None) -> None:
        super().__init__(body)
        self.directions, self.below = directions, below
        self.size: int = (directions.number + 1) * (below.size + 1 if below else 1) - 1
        self._is_rough = directions.ends_at_textures and not below
        self.results: TangentResults | None = None
        self.variables: dict[Variable, list[Variable]] = {}  # for the family of each
        self._level: set[Variable] = set()  # those that have had no tangents so far

    def layers(self) -> Iterator[Tangents]:
        yield self
        if self.below:
            yield from self.below.layers()

    def end(self) -> None:
        """Hand the function back to the follower below, with the variables declared meanwhile."""
        self.body.follower, first = self.below, self.directions.number
        if self.below:
            for variable, family in self.variables.items():
                self.below.variables[variable] = family[first : first + self.below.size]

    def follows(self, things: Iterable[Any]) -> bool:
        things = tuple(things)
        return super().follows(things) or bool(self.below and self.below.follows(things))

    def mark(self, value: V, carried: tuple[Any, ...]) -> V:
        return value if all(map(is_zero, carried)) else super().mark(value, carried)

    def family(self, value: Value) -> list[Any]:
        own = self.of(value) or (value._zero(),) * self.directions.number
        lower = [each for one in (value, *own) for each in self._lower_family(one)]
        return [*own, *lower]

    def _lower_family(self, value: Value) -> list[Any]:
        return self.below.family(value) if self.below else []

    def adopt(self, value: V, family: Sequence[Any]) -> V:
        """The reverse of `family`."""
        own, lower = tuple(family[: self.directions.number]), family[self.directions.number :]
        if self.below:
            size = self.below.size
            for index, one in enumerate((value, *own)):
                self.below.adopt(one, lower[index * size : (index + 1) * size])
        return self.mark(value, own)

    @contextmanager
    def unseen(self) -> Iterator[None]:
        """Nothing follows what is traced meanwhile, and it reads and sets nothing of a material."""
        body, trace = self.body, self.body.trace
        before = body.follower, trace.reads, trace.channels
        body.follower, trace.reads, trace.channels = None, set(), set()
        try:
            yield
        finally:
            body.follower, trace.reads, trace.channels = before

    def _moved(self, value: V, move: Callable[..., Any], *sources: Value) -> V:
        """For a value that is made of the numbers of its sources, as `move` would make it."""
        if not self.follows(sources) or not has_floats(type(value)):
            return value
        with self.unseen():
            rows = zip(*map(self.family, sources), strict=True)
            return self.adopt(value, [move(*row) for row in rows])

    # Expressions

    def primitive(self, operation: str, result: Any, operands: Sequence[Any]) -> Any:
        with self.aside():
            return self._by_rule(operation, primitive(operation, result, *operands), operands)

    def helper(self, apply: Callable[..., Any], operands: Sequence[Any]) -> Any:
        if apply not in RULES:
            return vars(apply)["__wrapped__"](*map(self.body.name_if_long, operands))
        with self.aside():
            return self._by_rule(apply, apply(*operands), operands)

    def _by_rule(self, operation: Any, value: Any, operands: Sequence[Any]) -> Any:
        tangents = [self.of(operand) for operand in operands]
        if value._storage != "f32" or not any(tangents):
            return value
        if operation not in RULES:
            raise Unsupported(f"{operation} has no derivative")
        return self.mark(value, applied(RULES[operation], value, operands, tangents))

    def opaque(self, compute: Callable[..., Any], given: Sequence[Any]) -> Any:
        reach = self.directions.reach
        with self.aside():
            value = self.body.settle(opaque(compute, *given))
            if self._is_rough or not any(map(self.of, given)):
                return value
            found = []
            for index in range(self.directions.number):
                with self._unread():
                    near = [
                        self.body.settle(_sum(each, 1.0, self.of(each)[index], reach))
                        if self.of(each)
                        else each
                        for each in given
                    ]
                there = self.body.settle(opaque(compute, *near))
                found.append(_sum(there, 1 / reach, value, -1 / reach))
            # It may be one of the arguments, which has tangents of its own.
            return self.mark(relabel(type(value), value), tuple(found))

    @contextmanager
    def _unread(self) -> Iterator[None]:
        trace = self.body.trace
        before, trace.reads = trace.reads, set()
        try:
            yield
        finally:
            trace.reads = before

    def copy(self, source: Value, value: V) -> V:
        return self._moved(value, functools.partial(_as_kind, type(value)), source)

    def assembled(self, value: V, members: Iterable[tuple[int, Value]], base: Any = None) -> V:
        kind: Any = type(value)
        indices, parts = zip(*members, strict=True) if members else ((), ())
        if base is None:
            return self._moved(value, lambda *row: kind._assemble(list(row)), *parts)
        names = [list(kind._fields)[index] for index in indices]

        def replaced(whole: Any, *row: Any) -> Any:
            return whole.replace(**dict(zip(names, row, strict=True)))

        return self._moved(value, replaced, base, *parts)

    def swizzled(self, value: V, vector: Value, indices: Sequence[int]) -> V:
        return self._moved(value, lambda x: places.components(x, indices, type(value)), vector)

    def taken(self, value: V, place: Subvalue, indices: Sequence[Any]) -> V:
        def part(whole: Any) -> Any:
            if place.index is not None:
                return whole._member(place.index)
            return value._zero() if is_zero(whole) else whole[indices[0]]

        return self._moved(value, part, place.whole)

    def chosen(self, value: V, condition: Any, if_true: Value, if_false: Value) -> V:
        return self._moved(value, functools.partial(select, condition), if_true, if_false)

    # Calls

    def passage(
        self, module: str, given: Sequence[Any], in_out: Sequence[bool]
    ) -> TangentPassage | None:
        if not self.follows(given):
            return None
        is_texture = module.startswith(_LIBRARY) and not module.endswith(_MOVE_POINTS)
        if self._is_rough and is_texture and not any(in_out):
            return None
        # The function may give tangents to an InOut that has none yet.
        carried = [
            has_floats(type(each)) if changes else self.follows([each])
            for each, changes in zip(given, in_out, strict=True)
        ]
        return TangentPassage(self, given, carried, in_out)

    def for_callee(self, body: Body) -> Tangents:
        return Tangents(body, self.directions, self.below and self.below.for_callee(body))

    def leave(self, value: Value) -> None:
        if self.results is None:
            if self.below:
                self.below.leave(value)
        elif self.follows([value]):
            with self.unseen():
                self.results.store(self.family(value))

    # Variables. Each has others for its family, since a loop may read it before it gets tangents.

    def declare(self, variable: Variable, initial: Value) -> None:
        if has_floats(variable.kind):
            with self.unseen():
                self.variables[variable] = [
                    new_variable(self.body, each, f"d_{variable.name}")
                    for each in self.family(initial)
                ]
            if not self.follows([initial]):
                self._level.add(variable)

    def read(self, variable: Variable, value: V) -> V:
        if variable not in self.variables:
            return self.below.read(variable, value) if self.below else value
        if variable in self._level and self.body.loop_at < 0:
            return value
        with self.unseen():
            return self.adopt(value, [*map(self.body.read, self.variables[variable])])

    def store(self, variable: Variable, value: Value, place: Subvalue | None = None) -> None:
        if variable not in self.variables:
            if self.of(value):
                raise NotAVariable(
                    f"{variable.name} is declared outside the function that gradient() is given: "
                    "declare it inside, or return the value"
                )
            if self.below:
                self.below.store(variable, value, place)
            return
        if not has_floats(type(value)):
            return
        if self.follows([value]):
            self._level.discard(variable)
        body, path = self.body, places.path_of(place or variable)[1]
        with self.unseen():
            for twin, tangent in zip(self.variables[variable], self.family(value), strict=True):
                text = twin.text
                for step in path:
                    text = step.access(body, (text, ATOM))
                guards = [step.in_range() for step in path if step.in_range]
                is_aliased = body.target.aliases_arguments and tangent._members()
                stored = body.use(body.settle(tangent) if is_aliased else tangent)[0]
                line = places.guarded(body, f"{text} = {stored};", guards)
                twin.stored_at = len(body.lines)
                body.emit(line)


def _as_kind(kind: Any, value: Any) -> Any:
    return value if type(value) is kind else relabel(kind, value)


def _sum(a: Any, of_a: float, b: Any, of_b: float) -> Any:
    """Of the Floats in two values. The rest is that of the first."""
    kind = type(a)
    if not has_floats(kind):
        return a
    if issubclass(kind, Numeric):
        return relabel(kind, (a - b) * of_a if of_a == -of_b else a * of_a + b * of_b)
    indices = range(len(a._members()))
    return a._assemble([_sum(a._member(i), of_a, b._member(i), of_b) for i in indices])
