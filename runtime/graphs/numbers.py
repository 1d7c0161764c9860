"""What a graph's function computes with: numbers that are known only when the graph runs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from ...edsl.program import Layout
from ..errors import BadArgument
from .formulas import Formula

_KINDS = {"f32": float, "i32": int, "u32": int, "bool": bool}


class Number:
    """A parameter, a size, a counter, or arithmetic on them, with Python's meaning."""

    __array_ufunc__ = None  # so that a numpy scalar on the left defers to it

    def __init__(self, formula: Formula, kind: type, repeats: frozenset[object] = frozenset()):
        self.formula = formula
        self.kind = kind  # float, int or bool
        self.repeats = repeats  # those whose counters it reads

    def __repr__(self) -> str:
        return f"<{self.kind.__name__}, known when the graph runs>"

    def _unknown(self, *_: object) -> NoReturn:
        raise BadArgument(
            "This number is known only when the graph runs: use g.repeat, g.if_, g.min or g.max, "
            "or give the parameter a Python type"
        )

    __bool__ = __index__ = __float__ = __hash__ = _unknown

    def __add__(self, other: Any) -> Any:
        return apply("+", self, other)

    def __sub__(self, other: Any) -> Any:
        return apply("-", self, other)

    def __rsub__(self, other: Any) -> Any:
        return apply("-", other, self)

    def __mul__(self, other: Any) -> Any:
        return apply("*", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Any:
        return apply("/", self, other, kind=float)

    def __rtruediv__(self, other: Any) -> Any:
        return apply("/", other, self, kind=float)

    def __floordiv__(self, other: Any) -> Any:
        return apply("floor", self / other, kind=int)

    def __rfloordiv__(self, other: Any) -> Any:
        return apply("floor", other / self, kind=int)

    def __mod__(self, other: Any) -> Any:
        return self - other * (self // other)

    def __rmod__(self, other: Any) -> Any:
        return other - self * (other // self)

    def __pow__(self, other: Any) -> Any:
        return apply("**", self, other)

    def __rpow__(self, other: Any) -> Any:
        return apply("**", other, self)

    def __lshift__(self, other: Any) -> Any:
        return self * 2**other

    def __rlshift__(self, other: Any) -> Any:
        return other * 2**self

    def __rshift__(self, other: Any) -> Any:
        return self // 2**other

    def __rrshift__(self, other: Any) -> Any:
        return other // 2**self

    def __neg__(self) -> Any:
        return 0 - self

    def __abs__(self) -> Any:
        return apply("max", self, -self)

    def __floor__(self) -> Any:
        return self // 1

    def __ceil__(self) -> Any:
        return -(-self // 1)

    def bit_length(self) -> Any:
        """As an int's: `(n - 1).bit_length()` halvings bring n down to 1."""
        return apply("bits", self, kind=int)

    def __lt__(self, other: Any) -> Any:
        return apply("<", self, other, kind=bool)

    def __gt__(self, other: Any) -> Any:
        return apply("<", other, self, kind=bool)

    def __le__(self, other: Any) -> Any:
        return ~(self > other)

    def __ge__(self, other: Any) -> Any:
        return ~(self < other)

    def __eq__(self, other: object) -> Any:
        return apply("==", self, other, kind=bool)

    def __ne__(self, other: object) -> Any:
        return ~(self == other)

    def __invert__(self) -> Any:
        return apply("==", _condition(self), 0, kind=bool)

    def __and__(self, other: Any) -> Any:
        return apply("min", _condition(self), _condition(other), kind=bool)

    def __or__(self, other: Any) -> Any:
        return apply("max", _condition(self), _condition(other), kind=bool)

    __rand__, __ror__ = __and__, __or__


def _condition(thing: Any) -> Number:
    number = as_number(thing)
    if number.kind is not bool:
        raise BadArgument(f"In a graph &, | and ~ take conditions, not {thing!r}")
    return number


def _each(operation: Callable[[Any, Any], Any]) -> Callable[[Numbers, Any], Any]:
    def method(numbers: Numbers, other: Any) -> Numbers:
        return Numbers(map(operation, *_spread([numbers, other])))

    return method


class Numbers(tuple[Any, ...]):
    """A vector of Numbers, such as an image's size. Arithmetic is done on each."""

    __add__ = __radd__ = _each(lambda a, b: a + b)
    __mul__ = __rmul__ = _each(lambda a, b: a * b)
    __sub__, __rsub__ = _each(lambda a, b: a - b), _each(lambda a, b: b - a)
    __truediv__, __rtruediv__ = _each(lambda a, b: a / b), _each(lambda a, b: b / a)
    __floordiv__, __mod__ = _each(lambda a, b: a // b), _each(lambda a, b: a % b)

    def __neg__(self) -> Any:
        return 0 - self

    def __getattr__(self, name: str) -> Any:
        for letters in ("xyzw", "rgba"):
            if len(name) == 1 and name in letters[: len(self)]:
                return self[letters.index(name)]
        raise AttributeError(f"a vector of {len(self)} has no {name}")


class Fields(dict[str, Any]):
    """A struct of Numbers."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"this struct has {', '.join(self)}, and no {name}")
        return self[name]


def as_number(thing: Any) -> Number:
    """A Number, from one or from a plain one."""
    if isinstance(thing, Number):
        return thing
    plain = thing.item() if isinstance(thing, np.generic) else thing
    if type(plain) not in (bool, int, float) or not abs(plain) < 1e300:
        raise BadArgument(f"A graph computes with finite numbers, not with {thing!r}")
    return Number(plain if type(plain) is float else int(plain), type(plain))


def _spread(operands: list[Any]) -> list[Any]:
    lengths = {len(each) for each in operands if isinstance(each, tuple | list)}
    if len(lengths) > 1:
        raise BadArgument(f"Vectors must be equally long, not {min(lengths)} and {max(lengths)}")
    (length,) = lengths
    return [each if isinstance(each, tuple | list) else [each] * length for each in operands]


def apply(operation: str, *operands: Any, kind: type | None = None) -> Any:
    """An operation of a formula, on numbers or on each of vectors."""
    if any(isinstance(each, tuple | list) for each in operands):
        rows = zip(*_spread(list(operands)), strict=True)
        return Numbers(apply(operation, *row, kind=kind) for row in rows)
    numbers = [as_number(operand) for operand in operands]
    kind = kind or (float if any(number.kind is float for number in numbers) else int)
    repeats = frozenset[object]().union(*(number.repeats for number in numbers))
    return Number((operation, *(number.formula for number in numbers)), kind, repeats)


def parameter(name: str, layout: Layout) -> Any:
    """What stands for a graph's parameter in its function."""
    return _assemble(name, layout, layout.shape, iter(range(layout.words)))


def _assemble(name: str, layout: Layout, shape: tuple[int, ...], places: Iterator[int]) -> Any:
    if shape:
        return Numbers(_assemble(name, layout, shape[1:], places) for _ in range(shape[0]))
    if layout.fields:
        return Fields({n: _assemble(name, part, part.shape, places) for n, part in layout.fields})
    return Number(("parameter", name, next(places)), _KINDS[layout.scalar])


def has_number(value: Any) -> bool:
    """Whether any part of a value is a Number."""
    if isinstance(value, dict):
        value = list(value.values())
    return any(map(has_number, value)) if isinstance(value, tuple | list) else type(value) is Number


def stand_in(value: Any) -> Any:
    """The value with a zero for each Number, to check its type and shape by."""
    if isinstance(value, dict):
        return {name: stand_in(item) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return [stand_in(item) for item in value]
    return value.kind() if isinstance(value, Number) else value


def flatten(layout: Layout, value: Any, depth: int = 0) -> Iterator[Number]:
    """The scalars of a value that is known to fit the layout, in its order."""
    if hasattr(type(value), "plain"):
        value = value.plain()
    if depth < len(layout.shape):
        if isinstance(value, dict):  # an array of structs, as a dict of arrays
            count = math.prod(layout.shape[depth : depth + 1])
            value = [{name: item[at] for name, item in value.items()} for at in range(count)]
        for item in value:
            yield from flatten(layout, item, depth + 1)
    elif layout.fields:
        for name, part in layout.fields:
            yield from flatten(part, value[name])
    else:
        yield as_number(value)
