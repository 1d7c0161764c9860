"""Scalars and vectors: how they are built, taken apart, and combined by Python's operators."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..errors import TypeMismatch, UnknownName
from ..program import Layout
from ..tracer import places
from ..tracer.body import active
from ..tracer.folding import INTEGER_RANGES, narrow, shortest, to_float32
from . import conversion, operators
from .value import Value, describe, literal, sequence

_TYPES: dict[tuple[str, int], Any] = {}


def numeric_type(storage: str, size: int) -> Any:
    """The scalar or vector type with that storage and number of components."""
    return _TYPES[storage, size]


class Numeric(Value):
    """Any scalar or vector. As an annotation it makes a function generic."""

    __slots__ = ()
    _storage: ClassVar[str]
    _size: ClassVar[int]
    __hash__ = Value.__hash__

    def __init_subclass__(cls, storage: str = "", size: int = 1) -> None:
        if storage:
            cls._storage, cls._size = storage, size
            cls._layout = Layout(cls.__name__, storage, (size,) if size > 1 else ())
            _TYPES.setdefault((storage, size), cls)

    @classmethod
    def _zero(cls) -> Self:
        zero = narrow(0, cls._storage)
        return literal(cls, zero if cls._size == 1 else (zero,) * cls._size)

    __add__ = operators.add
    __sub__ = operators.subtract
    __mul__ = operators.multiply
    __truediv__ = operators.divide
    __floordiv__ = operators.floor_divide
    __mod__ = operators.modulo
    __pow__ = operators.power

    def __radd__(self, other: Any) -> Any:
        return operators.add(other, self)

    def __rsub__(self, other: Any) -> Any:
        return operators.subtract(other, self)

    def __rmul__(self, other: Any) -> Any:
        return operators.multiply(other, self)

    def __rtruediv__(self, other: Any) -> Any:
        return operators.divide(other, self)

    def __rfloordiv__(self, other: Any) -> Any:
        return operators.floor_divide(other, self)

    def __rmod__(self, other: Any) -> Any:
        return operators.modulo(other, self)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self

    def __rpow__(self, other: Any) -> Any:
        return operators.power(other, self)

    def __and__(self, other: Any) -> Any:
        return operators.bitwise("and", self, other)

    def __rand__(self, other: Any) -> Any:
        return operators.bitwise("and", other, self)

    def __or__(self, other: Any) -> Any:
        return operators.bitwise("or", self, other)

    def __ror__(self, other: Any) -> Any:
        return operators.bitwise("or", other, self)

    def __xor__(self, other: Any) -> Any:
        return operators.bitwise("xor", self, other)

    def __rxor__(self, other: Any) -> Any:
        return operators.bitwise("xor", other, self)

    def __lshift__(self, other: Any) -> Any:
        return operators.shift("shl", self, other)

    def __rlshift__(self, other: Any) -> Any:
        return operators.shift("shl", other, self)

    def __rshift__(self, other: Any) -> Any:
        return operators.shift("shr", self, other)

    def __rrshift__(self, other: Any) -> Any:
        return operators.shift("shr", other, self)

    def __lt__(self, other: Any) -> Any:
        return operators.compare("lt", self, other)

    def __le__(self, other: Any) -> Any:
        return operators.compare("le", self, other)

    def __gt__(self, other: Any) -> Any:
        return operators.compare("gt", self, other)

    def __ge__(self, other: Any) -> Any:
        return operators.compare("ge", self, other)

    def __eq__(self, other: object) -> Any:
        return operators.compare("eq", self, other)

    def __ne__(self, other: object) -> Any:
        return operators.compare("ne", self, other)

    def __neg__(self) -> Any:
        return operators.unary("neg", "-", self)

    def __pos__(self) -> Self:
        return self.__copy__()

    def __abs__(self) -> Any:
        return self if self._storage == "u32" else operators.unary("abs", "abs", self)

    def __invert__(self) -> Any:
        return operators.unary("not", "~", self)

    def __round__(self, digits: None = None) -> Any:
        if digits is not None:
            raise TypeMismatch("round() takes no digits here: write round(x * 100) / 100")
        return operators.unary("round", "round", self) if self._storage == "f32" else self


class Scalar(Numeric):
    """Any of Float, Int, UInt and Bool."""

    __slots__ = ()

    def __new__(cls, value: Any = 0) -> Self:
        scalar: Self = conversion.scalar(cls, value)
        return scalar

    @classmethod
    def _coerce(cls, thing: Any) -> Self | None:
        if isinstance(thing, Value):
            return thing if type(thing) is cls else None
        storage = cls._storage
        if type(thing) is not float and type(thing) is not int:
            thing = conversion.python_number(thing)
            if thing is None or isinstance(thing, bool) != (storage == "bool"):
                return None
        if storage == "f32":
            return literal(cls, to_float32(thing))
        if storage == "bool":
            return literal(cls, thing) if isinstance(thing, bool) else None
        if not isinstance(thing, int):
            return None
        low, high = INTEGER_RANGES[storage]
        if not low <= thing <= high:
            name = cls.__name__
            raise TypeMismatch(f"{thing} does not fit in {name}: write {name}({thing}) to wrap it")
        return literal(cls, thing)

    def plain(self) -> Any:
        number = self._known("as a Python number", "its value is only known on the GPU")
        return shortest(number) if self._storage == "f32" else number

    def __bool__(self) -> bool:
        return super().__bool__() if self._literal is None else bool(self._literal)

    def __index__(self) -> int:
        number = self._known(
            "in range() or as an index of a Python list", "use sh.for_(...), or an Array"
        )
        if not isinstance(number, numbers.Integral):
            raise TypeMismatch(f"{describe(self)} is not a whole number")
        return int(number)

    def __int__(self) -> int:
        return int(self._known("in Python's int()", "use Int(...)"))

    def __float__(self) -> float:
        self._known(
            "in float() or the math module", "use Float(...) and Shadeloom's sin, sqrt, ..."
        )
        return float(self.plain())


class Vector(Numeric):
    """Any vector. Read parts by swizzle (`v.x`, `v.zy`, `c.rgb`), by index, or by unpacking."""

    __slots__ = ()

    def __new__(cls, *parts: Any) -> Self:
        vector: Self = conversion.vector(cls, parts)
        return vector.__copy__()

    @classmethod
    def _coerce(cls, thing: Any) -> Self | None:
        if isinstance(thing, Value):
            converted: Self | None = conversion.implicit(cls, thing)
            return converted
        scalar = cls._members()[0]
        items = sequence(thing)
        members = [
            scalar._coerce(item) for item in ((thing,) * cls._size if items is None else items)
        ]
        if len(members) != cls._size or any(member is None for member in members):
            return None
        return cls._assemble(members)

    @classmethod
    def _members(cls) -> tuple[type[Value], ...]:
        return (_TYPES[cls._storage, 1],) * cls._size

    @classmethod
    def _assemble(cls, members: list[Any]) -> Self:
        if all(member._literal is not None for member in members):
            return literal(cls, tuple(member._literal for member in members))
        return conversion.construct(cls, members)

    def _member(self, index: int) -> Any:
        return places.components(self, (index,), _TYPES[self._storage, 1])

    def _swizzle_type(self, name: str, indices: tuple[int, ...]) -> Any:
        if max(indices) >= self._size:
            raise UnknownName(f"{type(self).__name__} has no .{name}")
        if len(indices) == 3 and self._storage == "f32":
            return conversion.triple_type(type(self), name[0] in "rgba")
        return _TYPES[self._storage, len(indices)]

    def plain(self) -> tuple[Any, ...]:
        self._known("as Python numbers", "its value is only known on the GPU")
        return tuple(member.plain() for member in self)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Any]:
        whole = self if self._literal is not None else active().name_if_long(self)
        return iter([whole._member(index) for index in range(self._size)])

    def __getitem__(self, index: Any) -> Any:
        return places.vector_item(self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        places.store_vector_item(self, index, value)

    if TYPE_CHECKING:
        # The commonest swizzles, for editors to offer.
        x: Any
        y: Any
        z: Any
        w: Any
        xy: Any
        xyz: Any
        r: Any
        g: Any
        b: Any
        a: Any
        rgb: Any

        def __getattr__(self, swizzle: str) -> Any: ...

        def __setattr__(self, swizzle: str, value: Any) -> None: ...


def _swizzle(name: str, indices: tuple[int, ...]) -> property:
    def read(vector: Vector) -> Any:
        return places.components(vector, indices, vector._swizzle_type(name, indices))

    def write(vector: Vector, value: Any) -> None:
        places.store_components(vector, indices, vector._swizzle_type(name, indices), value)

    return property(read, write)


def _add_swizzles() -> None:
    for letters, length in product(("xyzw", "rgba"), range(1, 5)):
        for indices in product(range(4), repeat=length):
            name = "".join(letters[index] for index in indices)
            setattr(Vector, name, _swizzle(name, indices))


_add_swizzles()
Sequence.register(Vector)  # so that `case (x, y):` matches
