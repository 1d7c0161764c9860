"""Carrying something beside each value while it is traced: a tile's drifts, or derivatives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from ..types.value import V, Value
from .body import Body, Variable, active

if TYPE_CHECKING:
    from ..targets.forms import Expression
    from .definitions import Argument, Definition
    from .location import Location
    from .places import Subvalue

T = TypeVar("T")


class Passage(Protocol):
    """Takes what is carried through one call, as further parameters."""

    key: Hashable  # what the function is specialised for

    def enter(self, body: Body, arguments: Sequence[Any]) -> list[Argument]:
        """Begin the function. Gives its further parameters."""

    def define(
        self, body: Body, wish: str, parameters: Sequence[Argument], origin: Location | None
    ) -> Definition:
        """End the function, whose last parameters are only known now."""

    def arguments(self, definition: Definition) -> list[Expression]:
        """The further arguments of the call."""

    def receive(self, result: Any) -> None:
        """After the call."""


class Following(ABC, Generic[T]):
    """The tracer tells it of each value that is made from others. It is `Body.follower`."""

    nothing: T  # what most values carry, which is false
    below: Any = None  # another, which follows this one's own arithmetic too

    def __init__(self, body: Body) -> None:
        self.body = body
        self._values: dict[int, tuple[Value, T]] = {}  # by id, which the value keeps

    def of(self, value: Any) -> T:
        return self._values.get(id(value), (None, self.nothing))[1]

    def follows(self, things: Iterable[Any]) -> bool:
        return any(id(thing) in self._values for thing in things)

    def mark(self, value: V, carried: T) -> V:
        if carried and value._literal is None:
            self._values[id(value)] = value, carried
        return value

    def copy(self, source: Value, value: V) -> V:
        return self.mark(value, self.of(source))

    @contextmanager
    def aside(self) -> Iterator[None]:
        """What is traced meanwhile is not followed by this."""
        before, self.body.follower = self.body.follower, self.below
        try:
            yield
        finally:
            self.body.follower = before

    @abstractmethod
    def primitive(self, operation: str, result: Any, operands: Sequence[Any]) -> Any:
        """Applies it, where an operand is followed."""

    @abstractmethod
    def helper(self, apply: Callable[..., Any], operands: Sequence[Any]) -> Any:
        """The same for one of the guarded operations."""

    @abstractmethod
    def assembled(self, value: V, members: Iterable[tuple[int, Value]], base: Any = None) -> V:
        """`value` has these members, by index, and for the rest those of `base`."""

    @abstractmethod
    def swizzled(self, value: V, vector: Value, indices: Sequence[int]) -> V: ...

    @abstractmethod
    def taken(self, value: V, place: Subvalue, indices: Sequence[Any]) -> V: ...

    @abstractmethod
    def chosen(self, value: V, condition: Any, if_true: Value, if_false: Value) -> V: ...

    @abstractmethod
    def declare(self, variable: Variable, initial: Value) -> None: ...

    @abstractmethod
    def read(self, variable: Variable, value: V) -> V: ...

    @abstractmethod
    def store(self, variable: Variable, value: Value, place: Subvalue | None = None) -> None: ...

    @abstractmethod
    def passage(self, module: str, given: Sequence[Any], in_out: Sequence[bool]) -> Passage | None:
        """For a function of this module. With None, it is traced as anywhere else."""

    @abstractmethod
    def leave(self, value: Value) -> None: ...

    def lose(self, *values: Any) -> None:
        """They go into a buffer, or index one."""

    def stepped(self, surface: V, step: Any) -> V:
        """The surface has been moved."""
        return surface

    def image_place(self, uv: Any, wrap: str) -> Any:
        """Where an image is sampled."""
        return uv

    def opaque(self, compute: Callable[..., Any], given: Sequence[Any]) -> Any:
        return compute(*given)


def opaque(compute: Callable[..., Any], *given: Any) -> Any:
    """The result of code that the tracer may not see into, such as a renderer's or a bundle's."""
    follower = active().follower
    return follower.opaque(compute, given) if follower else compute(*given)


def new_variable(body: Body, initial: Value, wish: str) -> Variable:
    """Unlike `var`, it is not followed, and may stand between if_ and elif_."""
    text, name, kind = body.use(initial)[0], body.claim(wish), type(initial)
    body.emit(body.target.variable(name, kind, text))
    return Variable(name, name, kind, body.scope, stored_at=len(body.lines) - 1)
