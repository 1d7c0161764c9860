"""Buffers and atomics. Reads out of range give the nearest element, and such stores are dropped."""

from __future__ import annotations

import struct
import typing
from collections.abc import Callable
from typing import Any, ClassVar, Generic, NoReturn, TypeVar

from ..checks.frames import check_index, is_called_by_user
from ..errors import NotAVariable, PythonControlFlow, TypeMismatch
from ..program import Binding
from ..targets.forms import ATOM
from ..tracer import limits
from ..tracer.body import Body, active
from ..tracer.definitions import Definition, define
from ..tracer.location import Location, caller
from ..tracer.places import in_range, nearest_index
from ..tracer.trace import Storage
from . import conversion, packing
from .arrays import Array, contents
from .basic_types import Int, IVec2, UInt, UVec4
from .generics import Bound, infer, is_open
from .numeric import Numeric, numeric_type
from .value import Value, coerce, describe, leaves

T = TypeVar("T")

_MOST_WORDS_READ_AGAIN = 8  # a larger element is read once, into a temporary
STRUCT_CODES = {"f32": "f", "i32": "i", "u32": "I", "bool": "I"}


class Resource(Generic[T]):
    """An array of the caller's, bound by name."""

    _writable: ClassVar[bool] = False
    _atomic: ClassVar[bool] = False
    _dimensions: ClassVar[int] = 1
    _default_element: ClassVar[Any] = None

    def __init__(self, name: str, element: Any, data: bytes | None = None) -> None:
        trace = active().trace
        trace.target.check_kernel_feature("an image" if self._dimensions == 2 else "a buffer")
        self._kind, self._layout = packing.element_of(element)
        self._element = element
        if self._layout.words > limits.MAX_LOCAL_WORDS:
            raise limits.too_many_words(f"an element of {name}")
        if self._atomic and element not in (Int, UInt) and not self._layout.is_field:
            raise TypeMismatch(f"Atomic takes Int or UInt, not {self._layout.name}")
        # Everything else lies in the buffer as words, so that no target's padding comes into it.
        self._is_native = element is self._kind and issubclass(element, Numeric)
        self._is_native &= self._layout.scalar != "bool"
        self._unit: Any = UInt
        if self._is_native:
            self._unit = numeric_type(element._storage, 1 if element._size == 3 else element._size)
        elif self._layout.words % 4 == 0 and not self._atomic:
            self._unit = UVec4  # four words cost little more than one
        self._name = trace.names.claim(name)
        trace.storage[self._name] = Storage(self._name, self._unit, self._writable, self._atomic)
        if self._dimensions == 1:
            self._size, offset = trace.add_field(f"{name}_count", typing.cast(Any, Int))
        else:
            self._size, offset = trace.add_field(f"{name}_size", IVec2)
        trace.bindings.append(
            Binding(name, self._layout, self._writable, self._dimensions, offset, data)
        )

    def _call(
        self, verb: str, given: list[Value], trace_body: Callable[..., None], *, pure: bool = False
    ) -> Any:
        """Go through an accessor function, which keeps range checks and packing out of sight."""
        body = active()
        if body.follower:
            body.follower.lose(*given)
        key = self, verb
        if key not in body.trace.once:
            with body.trace.function(verb) as inner:
                inner.needs.add(self._name)
                named = zip(("index", "value", "other"), given, strict=False)
                values = [inner.value(type(v), (inner.claim(n), ATOM)) for n, v in named]
                trace_body(inner, *values)
            parameters = [(value._text, type(value), False) for value in values]
            body.trace.once[key] = define(inner, f"{self._name}_{verb}", parameters)
        definition: Definition = body.trace.once[key]
        text = definition.call(body, [body.use(value) for value in given])
        if verb != "at" and is_called_by_user():  # the library's stores are records for tools
            body.changes_buffers, body.effect_at = True, len(body.lines)
        if definition.result is None:
            body.statement(text + ";")
            return None
        if pure and definition.result._layout.words <= _MOST_WORDS_READ_AGAIN:
            return body.value(definition.result, (text, ATOM), given)
        return body.temporary(definition.result, text, f"{self._name}_item")

    def _units(self, body: Body, index: Any) -> list[str]:
        """The text of each of the buffer's own units that make up an element."""
        count = self._layout.words // self._unit._size
        first = body.name_if_long(index * count) if count > 1 else index
        offsets = [first + offset if offset else first for offset in range(count)]
        return [f"{self._name}[{body.use(offset)[0]}]" for offset in offsets]

    def _load(self, body: Body, index: Any) -> Any:
        texts = self._units(body, index)
        if self._atomic:
            texts = [body.target.atomic("load", texts[0], [])]
        units = [body.value(self._unit, (text, ATOM)) for text in texts]
        if not self._is_native:
            if len(units) < len(list(leaves(self._kind._zero()))):
                units = [body.settle(unit, "word") for unit in units]
            words = [word for unit in units for word in leaves(unit)]
            return packing.decode(self._kind, self._layout, words)
        return self._kind._assemble(units) if len(units) > 1 else units[0]

    def _store_if(self, body: Body, allowed: Any, index: Any, value: Any) -> None:
        body.statement(f"if ({body.use(~allowed)[0]}) {{ return; }}")
        if self._is_native:
            units = list(value) if value._size == 3 else [value]
        else:
            units = packing.encode(value, self._layout)
            if self._unit is UVec4:
                units = [UVec4(*units[first : first + 4]) for first in range(0, len(units), 4)]
        for target, unit in zip(self._units(body, index), units, strict=True):
            text = body.use(unit)[0]
            stored = body.target.atomic("store", target, [text]) if self._atomic else None
            body.statement(f"{stored or f'{target} = {text}'};")

    def _checked(self, thing: Any) -> Any:
        if not self._writable:
            output = "OutputImage" if self._dimensions == 2 else "Output"
            raise NotAVariable(f"{self._name} is an input: declare it as {output}[...] to store")
        return coerce(thing, self._kind, f"an element of {self._name}")

    def __iter__(self) -> NoReturn:
        raise PythonControlFlow(f"Python cannot loop over {self._name}: use sh.for_(...)")

    def __len__(self) -> NoReturn:
        raise PythonControlFlow(f"the length of {self._name} is only known on the GPU: use .count")

    def __bool__(self) -> bool:
        return True


class Buffer(Resource[T]):
    """A kernel's input: `points: Buffer[Vec3]`, read as `points[i]`."""

    @property
    def count(self) -> Int:
        """The number of elements."""
        return typing.cast(Int, self._size)

    def __getitem__(self, index: Any) -> Any:
        return self._at(self._index(index))

    def _at(self, index: Any) -> Any:
        def load(body: Body, i: Any) -> None:
            body.leave(self._load(body, nearest_index(i, self.count)))

        return self._call("at", [index], load, pure=not self._writable)

    def __setitem__(self, index: Any, thing: Any) -> None:
        def store(body: Body, i: Any, value: Any) -> None:
            self._store_if(body, in_range(i, self.count), i, value)

        self._call("set", [self._index(index), self._checked(thing)], store)

    def _run(self, first: Any, length: int) -> list[Any]:
        """Consecutive elements under one range check. The host must bind at least that many."""
        body = active()
        start = body.settle(nearest_index(first, self.count - (length - 1)), "start")
        body.needs.add(self._name)
        return [
            body.settle(self._load(body, start + k if k else start), "row") for k in range(length)
        ]

    def _index(self, thing: Any) -> Any:
        index = conversion.index(thing)
        if (index._literal or 0) < 0:
            raise TypeMismatch(f"a buffer has no negative index: count from {self._name}.count")
        if index._literal is None:
            check_index()
        return index


class Output(Buffer[T]):
    """A kernel's result, which starts as zeros or as the array given for it. It can be read too."""

    _writable = True


class Atomic(Output[T]):
    """An output of Int or UInt that many threads may change at once.

    Each method gives the element's value before the change, and 0 for an index out of range.
    """

    _atomic = True
    _last_read: tuple[Any, Location | None] = None, None

    def __getitem__(self, index: Any) -> Any:
        self._last_read = index, caller()
        return super().__getitem__(index)

    def __setitem__(self, index: Any, thing: Any) -> None:
        if self._last_read[0] is index and self._last_read[1] == caller():
            raise TypeMismatch(
                f"another thread can come between this read and store: "
                f"write {self._name}.add(index, value) or its like"
            )
        super().__setitem__(index, thing)

    def _change(self, operation: str, index: Any, *things: Any) -> Any:
        def change(body: Body, i: Any, *values: Any) -> None:
            zero = body.use(self._kind._zero())[0]
            body.statement(f"if ({body.use(~in_range(i, self.count))[0]}) {{ return {zero}; }}")
            operands = [body.use(value)[0] for value in values]
            text = body.target.atomic(operation, self._units(body, i)[0], operands)
            body.leave(body.value(self._kind, (text, ATOM)))

        return self._call(operation, [self._index(index), *map(self._checked, things)], change)

    def add(self, index: Any, value: Any) -> Any:
        """Add, wrapping round."""
        return self._change("add", index, value)

    def min(self, index: Any, value: Any) -> Any:
        """Keep the smaller."""
        return self._change("min", index, value)

    def max(self, index: Any, value: Any) -> Any:
        """Keep the larger."""
        return self._change("max", index, value)

    def and_(self, index: Any, value: Any) -> Any:
        """Keep only the bits of `value`."""
        return self._change("and", index, value)

    def or_(self, index: Any, value: Any) -> Any:
        """Set the bits of `value`."""
        return self._change("or", index, value)

    def xor(self, index: Any, value: Any) -> Any:
        """Flip the bits of `value`."""
        return self._change("xor", index, value)

    def exchange(self, index: Any, value: Any) -> Any:
        """Store."""
        return self._change("exchange", index, value)

    def compare_exchange(self, index: Any, expected: Any, value: Any) -> Any:
        """Store if the element equals `expected`."""
        return self._change("compare_exchange", index, expected, value)


def table(array: Array) -> Buffer[Any]:
    """A constant table as a buffer whose contents travel with the program."""
    trace = active().trace
    key = "table", contents(array)
    if key not in trace.once:
        data = b"".join(
            struct.pack("<" + STRUCT_CODES[x._storage], x._literal) for x in leaves(array)
        )
        name = f"constant:{getattr(array, '_text', 'table')}:{len(trace.bindings)}"
        trace.once[key] = Buffer(name, array._element, data)
    return typing.cast(Buffer[Any], trace.once[key])


def is_resource_annotation(annotation: Any) -> bool:
    origin = typing.get_origin(annotation) or annotation
    return isinstance(origin, type) and issubclass(origin, Resource)


def split_annotation(annotation: Any) -> tuple[type[Resource[Any]], Any]:
    """`Buffer[Vec3]` as Buffer and Vec3. The element is None where it is left open."""
    (element,) = typing.get_args(annotation) or (None,)
    return typing.get_origin(annotation) or annotation, element


def check_resource(annotation: Any, thing: Any, bound: Bound, role: str) -> None:
    origin, element = split_annotation(annotation)
    if not isinstance(thing, origin):
        raise TypeMismatch(f"{role} must be {origin.__name__}[...], not {describe(thing)}")
    if is_open(element):
        if not infer(element, thing._kind, bound):
            raise TypeMismatch(f"{role} must hold a matching type, not {thing._layout.name}")
    elif element not in (None, Any, thing._element, thing._kind):
        wanted = packing.element_of(element)[1].name
        raise TypeMismatch(f"{role} must hold {wanted}, not {thing._layout.name}")
