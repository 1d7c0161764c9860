"""Square matrices. As in numpy and mathutils, `m[i]` is a row and `@` is the product."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

from ..calls.functions import function
from ..calls.intrinsics import dot, select
from ..errors import TypeMismatch
from ..program import Layout
from ..tracer import places
from .basic_types import Float, Vec2, Vec3, Vec4
from .numeric import Vector
from .structs import Struct
from .value import coerce, describe, sequence


class Matrix(Struct):
    """Built from its rows, or from nothing for the identity. Multiply vectors from either side."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        size = len(cls._fields)
        cls._layout = Layout(cls.__name__, "f32", (size, size))

    def __new__(cls, *rows: Any) -> Self:
        size = len(cls._fields)
        if len(rows) == 1:
            return coerce(rows[0], cls, f"the argument of {cls.__name__}()").__copy__()
        identity = [[float(i == j) for j in range(size)] for i in range(size)]
        return super().__new__(cls, *(rows or identity))

    @classmethod
    def _coerce(cls, thing: Any) -> Self | None:
        rows = sequence(thing)
        if rows is not None and len(rows) == len(cls._fields):
            return cls(*rows)
        return thing if type(thing) is cls else None

    def plain(self) -> tuple[Any, ...]:
        return tuple(row.plain() for row in self)

    def __len__(self) -> int:
        return len(self._fields)

    def __iter__(self) -> Iterator[Any]:
        return iter([self._member(index) for index in range(len(self))])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple):
            return self[index[0]][index[1]]
        if (fixed := places.fixed_index(index, self)) is not None:
            return self._member(fixed)
        index = places.traced_index(index, len(self))
        result, *rest = self
        for position, row in enumerate(rest, 1):
            result = select(index >= position, row, result)
        return result

    def __setitem__(self, index: Any, thing: Any) -> None:
        if isinstance(index, tuple):
            self[index[0]][index[1]] = thing
        elif (fixed := places.fixed_index(index, self)) is not None:
            setattr(self, f"row{fixed}", thing)
        else:
            raise TypeMismatch("a matrix's row is stored to by a fixed index")

    def _row(self, thing: Any) -> Any:
        kind = self._members()[0]
        fits = isinstance(thing, Vector) and (thing._storage, len(thing)) == ("f32", len(self))
        value = kind(thing) if fits else sequence(thing) and kind._coerce(thing)  # type: ignore[call-arg]
        if not isinstance(value, Vector):
            raise TypeMismatch(f"@ cannot multiply {type(self).__name__} and {describe(thing)}")
        return value

    def _apply(self, emitted: Any, *operands: Any) -> Any:
        """Literals are worked out here, so that they can be made outside a shader too."""
        known = all(each._literal is not None for each in (self, *operands))
        return (emitted.__wrapped__ if known else emitted)(self, *operands)

    def __matmul__(self, other: Any) -> Any:
        if type(other) is type(self):
            return self._apply(matrix_product, other)
        return _like(other, self._apply(transform, self._row(other)))

    def __rmatmul__(self, other: Any) -> Any:
        return _like(other, self._apply(combine_rows, self._row(other)))

    def __add__(self, other: Any) -> Self:
        return type(self)(*(a + b for a, b in zip(self, type(self)(other), strict=True)))

    def __sub__(self, other: Any) -> Self:
        return type(self)(*(a - b for a, b in zip(self, type(self)(other), strict=True)))

    def __mul__(self, factor: Any) -> Self:
        scale = coerce(factor, Float, "what * scales a matrix by (use @ for the product)")
        return type(self)(*(row * scale for row in self))

    __rmul__ = __mul__

    def __neg__(self) -> Self:
        return self * -1.0

    def transposed(self) -> Any:
        """Rows as columns."""
        return self._apply(transposed)

    def determinant(self) -> Any:
        """The signed factor by which it scales volumes."""
        return self._apply(determinant)

    def inverted(self) -> Any:
        """The inverse, or all zeros if there is none."""
        return self._apply(inverted)


class Mat2(Matrix):
    """Two rows of Vec2."""

    __slots__ = ()
    row0: Vec2
    row1: Vec2


class Mat3(Matrix):
    """Three rows of Vec3."""

    __slots__ = ()
    row0: Vec3
    row1: Vec3
    row2: Vec3


class Mat4(Matrix):
    """Four rows of Vec4."""

    __slots__ = ()
    row0: Vec4
    row1: Vec4
    row2: Vec4
    row3: Vec4

    def transform_point(self, point: Any) -> Any:
        """A Vec3 through an affine matrix."""
        return (self @ Vec4(coerce(point, Vec3, "the point"), 1)).xyz

    def transform_direction(self, direction: Any) -> Any:
        """A Vec3 through an affine matrix, without the translation."""
        return (self @ Vec4(coerce(direction, Vec3, "the direction"), 0)).xyz


def _like(given: Any, result: Any) -> Any:
    """A colour stays a colour."""
    return type(given)(result) if isinstance(given, Vector) else result


@function
def transform(m: Matrix, v: Vector) -> Any:
    return type(v)(*(dot(row, v) for row in m))


@function
def combine_rows(m: Matrix, v: Vector) -> Any:
    return sum(row * weight for row, weight in zip(m, v, strict=True))


@function
def matrix_product(a: Matrix, b: Matrix) -> Any:
    return type(a)(*(row @ b for row in a))


@function
def transposed(m: Matrix) -> Any:
    return type(m)(*zip(*m, strict=True))


def _cofactor(rows: list[list[Any]], i: int, j: int) -> Any:
    minor = [row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]]
    return -_expand(minor) if (i + j) % 2 else _expand(minor)


def _expand(rows: list[list[Any]]) -> Any:
    if len(rows) == 1:
        return rows[0][0]
    return sum(entry * _cofactor(rows, 0, j) for j, entry in enumerate(rows[0]))


@function
def determinant(m: Matrix) -> Any:
    return _expand([list(row) for row in m])


@function
def inverted(m: Matrix) -> Any:
    rows, indices = [list(row) for row in m], range(len(m))
    adjugate = type(m)(*([_cofactor(rows, j, i) for j in indices] for i in indices))
    return adjugate * (1 / m.determinant())
