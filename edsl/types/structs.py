"""Structs: named fields with defaults, methods, operators, and type parameters."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

from ..errors import TypeMismatch, UnknownName
from ..program import Layout
from ..tracer import places
from ..tracer.body import Variable, active
from . import conversion
from .generics import Bound, Open, defining_names, evaluate, is_open, match, substitute
from .value import Value, coerce, describe, is_concrete, literal

# A constructor with more fields than this is hard to read, so they are assigned by name.
_MOST_POSITIONAL = 6


class Struct(Value):
    """The base of every struct. Build one like a dataclass; `.replace(...)` changes a copy."""

    __slots__ = ()
    _fields: ClassVar[dict[str, Any]] = {}  # each name's type, which a generic struct leaves open
    _defaults: ClassVar[dict[str, Any]] = {}
    _variables: ClassVar[tuple[TypeVar, ...]] = ()
    type_arguments: ClassVar[tuple[Any, ...]] = ()  # of `Stack[Float, 8]`, Float and 8
    _specialised: ClassVar[dict[tuple[Any, ...], Any]]
    __hash__ = Value.__hash__

    def __init_subclass__(cls, fields: Mapping[str, Any] | None = None) -> None:
        if fields is None:
            names = defining_names()
            declared = inspect.get_annotations(cls)
            fields = {name: evaluate(kind, names, cls) for name, kind in declared.items()}
        own = {name: vars(cls)[name] for name in fields if name in vars(cls)}
        cls._fields, cls._defaults = {**cls._fields, **fields}, {**cls._defaults, **own}
        cls._specialised = {}
        for index, (name, kind) in enumerate(cls._fields.items()):
            if hasattr(Struct, name):
                raise TypeMismatch(f"{cls.__name__} cannot have a field called {name}")
            if not is_concrete(kind) and not (is_open(kind) and cls._variables):
                wanted = "a shader type such as Float"
                raise TypeMismatch(f"{cls.__name__}.{name} must be {wanted}, not {describe(kind)}")
            setattr(cls, name, _field(index, name))
        if cls._fields and not cls._variables:
            layouts = tuple((name, kind._layout) for name, kind in cls._fields.items())
            cls._layout = Layout(cls.__name__, fields=layouts)
            cls._defaults = {name: cls._checked(name, v) for name, v in cls._defaults.items()}

    def __class_getitem__(cls, given: Any) -> Any:
        arguments = given if isinstance(given, tuple) else (given,)
        if len(arguments) != len(cls._variables):
            raise TypeMismatch(f"{cls.__name__} takes {len(cls._variables)} type arguments")
        if any(map(is_open, arguments)):
            return Open(cls, arguments)
        if arguments not in cls._specialised:
            bound = dict(zip(cls._variables, arguments, strict=True))
            fields = {name: substitute(kind, bound) for name, kind in cls._fields.items()}
            listed = ", ".join(getattr(each, "__name__", str(each)) for each in arguments)
            members = {"__slots__": (), "_variables": (), "_specialises": (cls, arguments)}
            members["type_arguments"] = arguments
            cls._specialised[arguments] = type(
                f"{cls.__name__}[{listed}]", (cls,), members, fields=fields
            )
        return cls._specialised[arguments]

    def __new__(cls, *positional: Any, **named: Any) -> Self:
        given = dict(zip(cls._fields, positional, strict=False))
        if len(positional) > len(given) or given.keys() & named.keys():
            raise TypeMismatch(f"{cls.__name__} takes each of {', '.join(cls._fields)} once")
        given |= named
        if cls._variables:
            inferred: type[Self] = cls._inferred(given)
            return inferred(**given)
        values = {name: cls._checked(name, thing) for name, thing in given.items()}
        if missing := [name for name in cls._fields if name not in values | cls._defaults]:
            raise TypeMismatch(f"{cls.__name__} needs a value for {', '.join(missing)}")
        cls._given(values)
        if len(cls._fields) > _MOST_POSITIONAL and any(v._literal is None for v in values.values()):
            return cls._default()._with(values)
        return cls._assemble([(cls._defaults | values)[name] for name in cls._fields])

    @classmethod
    def _inferred(cls, given: Mapping[str, Any]) -> Any:
        bound: Bound = {}
        for name in sorted(
            given.keys() & cls._fields, key=lambda n: not isinstance(given[n], Value)
        ):
            match(cls._fields[name], given[name], bound, f"{cls.__name__}.{name}")
        if len(bound) < len(cls._variables):
            raise TypeMismatch(f"{cls.__name__} is generic: write {cls.__name__}[...](...)")
        return cls.__class_getitem__(tuple(bound[variable] for variable in cls._variables))

    @classmethod
    def _checked(cls, name: str, thing: Any) -> Any:
        if name not in cls._fields:
            known = ", ".join(cls._fields)
            raise UnknownName(f"{cls.__name__} has no field {name}; it has {known}")
        return coerce(thing, cls._fields[name], f"{cls.__name__}.{name}")

    @classmethod
    def _given(cls, values: Mapping[str, Value]) -> None:
        """Told of every field that a script sets."""

    def _spelled(self) -> None:
        """Told when this literal reaches the source."""

    @classmethod
    def _default(cls) -> Self:
        members = [cls._defaults.get(name, kind._zero()) for name, kind in cls._fields.items()]
        value = literal(cls, tuple(members))
        value._text = f"default_{cls.__name__}"
        return value

    def _with(self, values: Mapping[str, Value]) -> Self:
        body, kind = active(), type(self)
        name = body.claim("results" if isinstance(self, Results) else kind.__name__.lower())
        body.emit(body.target.variable(name, kind, body.use(self)[0]))
        for field, value in values.items():
            member = body.target.field_name(kind, list(self._fields).index(field))
            body.emit(f"{name}.{member} = {body.use(value)[0]};")
        result: Self = body.read(Variable(name, name, kind, body.scope))
        result._reads, result._place = (), None
        if body.follower:
            members = [(list(self._fields).index(field), x) for field, x in values.items()]
            body.follower.assembled(result, members, self)
        return result

    def replace(self, **fields: Any) -> Self:
        """A copy in which the named fields are changed."""
        values = {name: self._checked(name, thing) for name, thing in fields.items()}
        self._given(values)
        if self._literal is None or any(value._literal is None for value in values.values()):
            return self._with(values)
        old = dict(zip(self._fields, self._literal, strict=True))
        return self._assemble(list((old | values).values()))

    @classmethod
    def _coerce(cls, thing: Any) -> Self | None:
        return cls(**thing) if isinstance(thing, dict) else super()._coerce(thing)

    @classmethod
    def _zero(cls) -> Self:
        return literal(cls, tuple(kind._zero() for kind in cls._members()))

    @classmethod
    def _members(cls) -> tuple[type[Value], ...]:
        return tuple(cls._fields.values())

    @classmethod
    def _assemble(cls, members: list[Any]) -> Self:
        return conversion.assemble(cls, members)

    def _field_place(self, index: int) -> places.Subvalue:
        return places.Subvalue(
            self, lambda body, whole: body.target.field(whole, type(self), index), None, index
        )

    def _member(self, index: int) -> Any:
        if self._literal is not None:
            return self._literal[index]
        return places.part(self._members()[index], self._field_place(index))

    def plain(self) -> Any:
        members = self._known("as Python numbers", "its value is only known on the GPU")
        return {name: member.plain() for name, member in zip(self._fields, members, strict=True)}


def _field(index: int, name: str) -> property:
    def write(owner: Struct, thing: Any) -> None:
        value = owner._checked(name, thing)
        owner._given({name: value})
        places.store(owner._field_place(index), value)

    return property(lambda owner: owner._member(index), write)


def from_class(plain: type, methods: Mapping[str, Any]) -> Any:
    """The struct that a plain class describes, with these in place of its own methods."""
    names = defining_names()
    declared = inspect.get_annotations(plain)
    fields = {name: evaluate(kind, names, plain) for name, kind in declared.items()}
    bases = tuple(base for base in plain.__bases__ if base not in (object, Generic))
    if not fields and not bases:
        raise TypeMismatch(f"the struct {plain.__name__} needs a field, such as x: Float")
    if not all(issubclass(base, Struct) for base in bases):
        raise TypeMismatch(f"the struct {plain.__name__} can only inherit from a struct")
    private = ("__dict__", "__weakref__", "__orig_bases__", "__hash__")
    members = {name: member for name, member in vars(plain).items() if name not in private}
    if issubclass(plain, Struct):  # inheriting has turned its defaults into fields already
        members = {name: member for name, member in members.items() if name not in plain._fields}
        members |= {name: plain._defaults[name] for name in fields if name in plain._defaults}
    members |= {"__slots__": (), "_variables": getattr(plain, "__parameters__", ()), **methods}
    return type(plain.__name__, bases or (Struct,), members, fields=fields)


class Results(Struct):
    """Carries a tuple out of a function."""

    __slots__ = ()


def results_type(kinds: tuple[type[Value], ...]) -> Any:
    if kinds not in Results._specialised:
        fields = {f"item{index}": kind for index, kind in enumerate(kinds)}
        name = "_".join(["Tuple", *(kind.__name__ for kind in kinds)])
        Results._specialised[kinds] = type(name, (Results,), {"__slots__": ()}, fields=fields)
    return Results._specialised[kinds]
