"""The proxy that stands for a GPU value while a shader is traced. Its class is its type."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeVar

from ..errors import PythonControlFlow, TypeMismatch
from ..program import Layout
from ..tracer.location import Location

if TYPE_CHECKING:
    from ..tracer.body import Scope, Variable
    from ..tracer.places import Subvalue

V = TypeVar("V", bound="Value")


class Value:
    """An immutable value of a shader: either a literal, or an expression in the target's syntax."""

    __slots__ = (
        "_born",
        "_literal",
        "_origin",
        "_place",
        "_rank",
        "_reads",
        "_scope",
        "_text",
        "_used_at",
    )
    __array_ufunc__ = None  # makes numpy's scalars defer to our reflected operators

    _layout: ClassVar[Layout]  # absent on a generic type

    _literal: Any  # a number, a tuple of numbers, a tuple of literal members, or None
    _text: str
    _rank: int  # how loosely the text binds: see targets/forms.py
    _scope: Scope
    _origin: Location | None
    _reads: tuple[Variable, ...]  # the variables that the text names
    _born: int  # how many lines its function had when it was made
    _used_at: int  # and when it was last used, if ever
    _place: Variable | Subvalue | None  # what a store to one of its parts would change

    @classmethod
    def _coerce(cls: type[V], thing: Any) -> V | None:
        """`thing` as this type if it converts implicitly, as literals do."""
        return thing if type(thing) is cls else None

    @classmethod
    def _zero(cls: type[V]) -> V:
        raise NotImplementedError

    @classmethod
    def _members(cls) -> tuple[type[Value], ...]:
        """The types of a struct's fields, an array's elements or a vector's components."""
        return ()

    @classmethod
    def _assemble(cls: type[V], members: list[Any]) -> V:
        """The reverse of reading every `_member`."""
        raise NotImplementedError

    def _member(self, index: int) -> Any:
        raise NotImplementedError

    def _mix(self, other: Any, t: Any) -> Any:
        """`mix` for a struct or an array."""
        from ..calls.intrinsics import mix  # intrinsics are built on values

        indices = range(len(self._members()))
        return self._assemble([mix(self._member(i), other._member(i), t) for i in indices])

    def plain(self) -> Any:
        """A literal as Python numbers: a number, a tuple, or a dict for a struct."""
        raise NotImplementedError

    def _known(self, use: str, mend: str) -> Any:
        """The literal, for a `use` that Python must decide while tracing."""
        if self._literal is None:
            raise PythonControlFlow(f"{describe(self)} cannot be used {use}: {mend}")
        return self._literal

    def __bool__(self) -> bool:
        self._known(
            "in Python's if, while, and, or, not or a chained comparison",
            "use sh.if_(...) or select(...), and write (a < b) & (b < c), | and ~",
        )
        raise TypeMismatch(f"{describe(self)} is neither true nor false")

    def __eq__(self, other: object) -> Any:
        raise TypeMismatch(f"{describe(self)} has no ==: compare its members")

    def __ne__(self, other: object) -> Any:
        return ~(self == other)

    def __hash__(self) -> NoReturn:
        raise PythonControlFlow(
            f"{describe(self)} cannot be a key of a Python dict or set: use an Array or select(...)"
        )

    def __copy__(self) -> Self:
        """The same value, no longer a way to store to the variable that it was read from."""
        if self._place is None:
            return self
        from .conversion import relabel

        return relabel(type(self), self)

    def __deepcopy__(self, _: object) -> Self:
        return self.__copy__()

    def __repr__(self) -> str:
        if self._literal is not None:
            return f"{type(self).__name__}({self.plain()})"
        return f"<{type(self).__name__} {self._text}>"


def literal(kind: type[V], content: Any) -> V:
    """A value that is known while tracing, and so belongs to no scope and no target."""
    value = object.__new__(kind)
    value._literal = content
    value._reads = ()
    value._place = None
    return value


def is_concrete(kind: object) -> bool:
    """Whether this is a shader type with nothing left open."""
    return isinstance(kind, type) and issubclass(kind, Value) and "_layout" in vars(kind)


def describe(thing: object) -> str:
    """A few words for an error message."""
    if isinstance(thing, Value):
        return f"a {'traced' if thing._literal is None else 'constant'} {type(thing).__name__}"
    if thing is None or isinstance(thing, int | float | str) or hasattr(thing, "_misused"):
        return repr(thing)
    if isinstance(thing, tuple | list):
        return f"a {type(thing).__name__} of {len(thing)}"
    return f"the type {thing.__name__}" if isinstance(thing, type) else f"a {type(thing).__name__}"


def coerce(thing: Any, kind: type[V], role: str) -> V:
    """`thing` as a `kind`, or an error that says what `role` must be."""
    if type(thing) is kind:
        return thing
    value = kind._coerce(thing)
    if value is None:
        size = getattr(thing, "_size", 0)
        converts = size and size == getattr(kind, "_size", 0)
        mend = f": convert it with {kind.__name__}(...)" if converts else ""
        raise TypeMismatch(f"{role} must be {kind.__name__}, not {describe(thing)}{mend}")
    return value


def sequence(thing: Any) -> tuple[Any, ...] | None:
    """The items of a tuple, a list, a numpy array or the like."""
    if isinstance(thing, tuple | list):
        return tuple(thing)
    if isinstance(thing, Value | str | bytes | dict | type) or not hasattr(thing, "__getitem__"):
        return None
    try:
        return tuple(thing[index] for index in range(len(thing)))
    except TypeError:
        return None


def leaves(value: Value) -> Iterator[Any]:
    """Every scalar in a value, in the order of its layout."""
    if members := value._members():
        for index in range(len(members)):
            yield from leaves(value._member(index))
    else:
        yield value
