"""Arrays of a fixed length, and named constants."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self, cast

from ..errors import TypeMismatch
from ..targets.forms import ATOM, Expression
from ..tracer import limits, places
from ..tracer.body import Body, active
from . import conversion
from .generics import Open, is_open
from .numeric import Numeric
from .value import Value, coerce, describe, is_concrete, leaves, literal, sequence

MAX_WORDS = 2**16

_SPECIALISED: dict[tuple[Any, ...], Any] = {}


class Array(Value):
    """`Array[Float, 4]` is a type. `Array[Float, 4]()` is zeros, and `Array([a, b])` infers both.

    An array of literals is a constant table, which a traced index can read.
    """

    __slots__ = ()
    _element: ClassVar[type[Value]]
    _length: ClassVar[int]

    def __class_getitem__(cls, arguments: Any) -> Any:
        if not isinstance(arguments, tuple) or len(arguments) != 2:
            raise TypeMismatch("Array takes a type and a length, as in Array[Float, 4]")
        if any(map(is_open, arguments)):
            return Open(Array, arguments)
        element, length = arguments
        length = int(length) if isinstance(length, numbers.Integral) else length
        if not is_concrete(element) or type(length) is not int or length < 1:
            given = f"{describe(element)} and {describe(length)}"
            raise TypeMismatch(f"Array takes a shader type and a length of 1 or more, not {given}")
        if arguments not in _SPECIALISED:
            name, inner = f"Array[{element.__name__}, {length}]", element._layout
            if length * inner.words > MAX_WORDS:
                raise TypeMismatch(f"{name} holds more than {MAX_WORDS} numbers: use a Buffer")
            members = {
                "__slots__": (),
                "_element": element,
                "_length": length,
                "_layout": replace(inner, name=name, shape=(length, *inner.shape)),
                "_specialises": (Array, arguments),
            }
            _SPECIALISED[arguments] = type(name, (Array,), members)
        return _SPECIALISED[arguments]

    def __new__(cls, *items: Any) -> Self:
        """From the elements, or from one sequence of them."""
        if len(items) == 1 and not isinstance(items[0], Value) and hasattr(items[0], "__iter__"):
            listed = tuple(items[0])
            if getattr(cls, "_length", len(listed)) == len(listed):
                items = listed
        elif len(items) == 1 and isinstance(items[0], Array) and cls in (Array, type(items[0])):
            return cast(Self, items[0].__copy__())
        if cls is Array:
            inferred: type[Self] = Array.__class_getitem__((_element_type(items), len(items)))
            return inferred(list(items))
        if not items:
            return cls._zero()
        if len(items) != cls._length:
            raise TypeMismatch(f"{cls.__name__} takes {cls._length} elements, not {len(items)}")
        return cls._assemble([coerce(item, cls._element, "an element") for item in items])

    @classmethod
    def _coerce(cls, thing: Any) -> Self | None:
        items = sequence(thing)
        if items is None or len(items) != cls._length:
            return super()._coerce(thing)
        members = [cls._element._coerce(item) for item in items]
        return None if any(member is None for member in members) else cls._assemble(members)

    @classmethod
    def _zero(cls) -> Self:
        return literal(cls, (cls._element._zero(),) * cls._length)

    @classmethod
    def _members(cls) -> tuple[type[Value], ...]:
        return (cls._element,) * cls._length

    @classmethod
    def _assemble(cls, members: list[Any]) -> Self:
        return conversion.assemble(cls, members)

    def _member(self, index: int) -> Any:
        if self._literal is not None:
            return self._literal[index]
        return places.part(self._element, self._fixed_place(index))

    def _fixed_place(self, index: int) -> places.Subvalue:
        kind = type(self)
        return places.Subvalue(
            self, lambda body, whole: body.target.element(whole, kind, str(index)), None, index
        )

    def _traced_place(self, index: Any) -> places.Subvalue:
        def access(body: Body, whole: Expression) -> str:
            nearest = body.use(places.nearest_index(index, len(self)))[0]
            return body.target.element(whole, type(self), nearest)

        return places.Subvalue(self, access, lambda: places.in_range(index, len(self)))

    def plain(self) -> tuple[Any, ...]:
        members = self._known("as Python numbers", "its value is only known on the GPU")
        return tuple(member.plain() for member in members)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        return iter([self._member(index) for index in range(self._length)])

    def __getitem__(self, index: Any) -> Any:
        if (fixed := places.fixed_index(index, self)) is not None:
            return self._member(fixed)
        body = active()
        index = places.traced_index(index, len(self))
        if self._literal is None:
            is_shared = any(variable.shared for variable in self._reads)
            if self._layout.words > limits.MAX_LOCAL_WORDS and not is_shared:
                raise limits.too_many_words("an array with a traced index")
            if set(index._reads) & set(self._reads):
                index = body.settle(index, "index")  # or a swizzle store could move it half way
            return places.part(self._element, self._traced_place(index), index)
        if self._layout.words > body.target.largest_table:
            from .buffers import table  # buffers are built on arrays

            return table(self)._at(index)
        whole = body.value(type(self), (body.target.constant_name(self), ATOM))
        return places.part(self._element, whole._traced_place(index), index)

    def __setitem__(self, index: Any, thing: Any) -> None:
        value = coerce(thing, self._element, "an element")
        fixed = places.fixed_index(index, self)
        if fixed is None:
            places.store(self._traced_place(places.stored_index(index, len(self))), value)
        else:
            places.store(self._fixed_place(fixed), value)


Sequence.register(Array)  # so that `case [first, *rest]:` matches


def _element_type(items: tuple[Any, ...]) -> Any:
    if not items:
        raise TypeMismatch("an Array needs at least one element")
    if isinstance(items[0], Value) and not isinstance(items[0], Numeric):
        return type(items[0])
    return conversion.unify("an Array", items)[0]


def constant(value: Any, name: str = "constant") -> Any:
    """A number, vector, struct or (from a list) table, declared once at file scope under a name.

    >>> WEIGHTS = constant([0.25, 0.5, 0.25], "weights")
    """
    is_table = not isinstance(value, Value | tuple) and sequence(value) is not None
    lifted = Array(value) if is_table else conversion.lift(value, "constant()")
    named = literal(type(lifted), lifted._known("in constant()", "name it with sh.name = ..."))
    named._text = name
    return named


def contents(value: Value) -> tuple[Any, ...]:
    """A literal as a dictionary key."""
    return type(value), *(leaf._literal for leaf in leaves(value))
