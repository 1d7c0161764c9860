"""`InOut` parameters, and passing variables and their parts to them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Generic, NoReturn, TypeVar

from ..errors import NotAVariable
from ..targets.forms import ATOM
from ..tracer import places
from ..tracer.body import Body, Scope, Variable, active
from ..types.value import Value
from .shader import assign

T = TypeVar("T")


class Borrowed:
    """An in-out argument. A part of a variable is copied in and back: WGSL cannot point at one."""

    def __init__(self, body: Body, value: Value) -> None:
        self._body, self._place = body, places.resolve(value)
        self.whole, self._path = places.path_of(self._place)
        if isinstance(self._place, Variable) and not self._place.shared:
            self.variable = self._place
            return
        if any(variable.shared for variable in value._reads):
            raise NotAVariable("shared memory cannot be an InOut argument: return the new value")
        self._frozen = places.freeze(self._place)
        name = body.claim("part")
        body.emit(body.target.variable(name, type(value), body.use(value)[0]))
        self.variable = Variable(name, name, type(value), body.scope)

    def give_back(self) -> None:
        if self.variable is not self._place:
            self._frozen(self.variable.text)

    def overlaps(self, other: Borrowed) -> bool | None:
        """None if they are the same part or apart, by an index that only the GPU knows."""
        if self.whole is not other.whole:
            return False
        is_certain = True
        for steps in zip(self._path, other._path, strict=False):
            if any(step.in_range for step in steps):
                is_certain = False
            elif len({step.access(self._body, ("whole", ATOM)) for step in steps}) > 1:
                return False
        return True if is_certain or len(self._path) != len(other._path) else None


class Accesses:
    """Whether a function reads all its InOut parameters first and then sets each, as a swap does.

    Such a function gives the same whether two of them are copies of one element, or that element.
    """

    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self._stores: list[tuple[Variable, Scope, int]] = []
        self._is_simple = True

    def note_read(self) -> None:
        self._is_simple &= not self._stores

    def note_store(self, body: Body, variable: Variable, was_stored: bool) -> None:
        self._is_simple &= not was_stored and body.loop_at < 0
        self._stores.append((variable, body.block, variable.stored_at))

    def order(self, body: Body) -> tuple[int, ...] | None:
        """The parameters in the order that they are set, if the function is of that kind."""
        stores = self._stores
        if not self._is_simple or not stores or len(stores) != len(self.variables):
            return None
        if any(scope is not stores[0][1] or each.stored_at != at for each, scope, at in stores):
            return None
        if any(line[1].startswith("return") for line in body.lines[stores[0][2] : stores[-1][2]]):
            return None
        return tuple(self.variables.index(variable) for variable, _, _ in stores)


def in_order_of_return(
    name: str, borrowed: Sequence[Borrowed], order: Sequence[int] | None
) -> Iterator[Borrowed]:
    """Python would have two overlapping arguments follow each other, which copies cannot."""
    for first, second in itertools.combinations(borrowed, 2):
        overlap = first.overlaps(second)
        if overlap or (overlap is None and order is None):
            raise NotAVariable(
                f"two InOut arguments of {name}() {'are' if overlap else 'may be'} the same part "
                f"of {first.whole.name}: pass {first.whole.name} once, or return the new values"
            )
    return iter(borrowed if order is None else [borrowed[index] for index in order])


class InOut(Generic[T]):
    """A parameter that the function can change: `def grow(sh, x: InOut[Float]): x.value += 1`.

    The caller passes a variable, or a part of one.
    """

    __slots__ = ("_accesses", "_variable")

    def __init__(self, variable: Variable, accesses: Accesses) -> None:
        self._variable, self._accesses = variable, accesses
        accesses.variables.append(variable)

    def _body(self) -> Body:
        body = active()
        if self._variable.scope.body is not body:
            raise NotAVariable(f"{self._variable.name} belongs to another function: pass it on")
        return body

    @property
    def value(self) -> Any:
        """The caller's variable, to read and to assign."""
        self._accesses.note_read()
        return self._body().read(self._variable)

    @value.setter
    def value(self, thing: Any) -> None:
        body, was_stored = self._body(), self._variable.stored_at >= 0
        assign(body, self._variable, thing)
        self._accesses.note_store(body, self._variable, was_stored)

    def _misused(self, *_: object) -> NoReturn:
        name = self._variable.name
        raise NotAVariable(f"{name} is InOut: read and assign {name}.value")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _misused
    __lt__ = __gt__ = __le__ = __ge__ = __getitem__ = __setitem__ = __bool__ = _misused

    def __repr__(self) -> str:
        return f"the InOut {self._variable.name} without its .value"
