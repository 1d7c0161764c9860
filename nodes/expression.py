"""Descriptions of calls to the shader library, which the baker makes and the converter prints.

Equal descriptions have equal keys, so work that several sockets share is done once. A key leaves
out the numbers that may be edited: it stands for a material's structure.
"""

from __future__ import annotations

import hashlib
import operator
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

from ..edsl.types.surface import Surface
from .graph import Picture, Rows

OPERATORS: Mapping[Callable[..., Any], str] = {
    operator.add: "+",
    operator.sub: "-",
    operator.mul: "*",
    operator.truediv: "/",
    operator.mod: "%",
    operator.matmul: "@",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
    operator.eq: "==",
    operator.ne: "!=",
    operator.and_: "&",
    operator.or_: "|",
}


def _binary(function: Callable[..., Any]) -> Callable[[Expr, Any], Expr]:
    return lambda a, b: call(function, a, b)


def _reflected(function: Callable[..., Any]) -> Callable[[Expr, Any], Expr]:
    return lambda a, b: call(function, b, a)


class Expr:
    """Has arithmetic, `<` and its like, and `[i]`. For `==`, write `call(operator.eq, a, b)`."""

    def __init__(self, identity: object, parts: Sequence[Expr] = ()) -> None:
        self.parts = tuple(parts)
        text = repr((type(self).__name__, identity, [part.key for part in parts]))
        self.key: str = hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
        self.varies: bool = any(part.varies for part in parts)  # over the surface
        # Whether Blender 5 works it out as a plain value, before Cycles sees the nodes.
        self.folds: bool = all(part.folds for part in parts)

    def rebuilt(self, parts: Sequence[Expr]) -> Expr:
        """The same, of other parts."""
        return self

    def field(self, name: str) -> Expr:
        """A struct's field, or a vector's components."""
        return Field(self, name)

    def method(self, name: str, *positional: Any, **named: Any) -> Expr:
        """A call to one of its methods."""
        return Call(name, [self, *positional], named)

    def __getitem__(self, index: int) -> Expr:
        return call(operator.getitem, self, index)

    def __neg__(self) -> Expr:
        return call(operator.neg, self)

    def __bool__(self) -> NoReturn:
        raise TypeError("a socket's value is not known while tracing: see NodeView.constant")

    def __iter__(self) -> NoReturn:
        raise TypeError("an expression cannot be unpacked: index it")

    __add__, __radd__ = _binary(operator.add), _reflected(operator.add)
    __sub__, __rsub__ = _binary(operator.sub), _reflected(operator.sub)
    __mul__, __rmul__ = _binary(operator.mul), _reflected(operator.mul)
    __truediv__, __rtruediv__ = _binary(operator.truediv), _reflected(operator.truediv)
    __lt__, __le__ = _binary(operator.lt), _binary(operator.le)
    __gt__, __ge__ = _binary(operator.gt), _binary(operator.ge)
    __and__, __or__ = _binary(operator.and_), _binary(operator.or_)
    __mod__, __matmul__ = _binary(operator.mod), _binary(operator.matmul)


class Fixed(Expr):
    """A Python value: None, a number, a string, a tuple of those, or a name of the library."""

    def __init__(self, value: Any) -> None:
        super().__init__(_identity(value))
        self.value = value


class Items(Expr):
    """A Python tuple of expressions."""

    def __init__(self, parts: Sequence[Expr]) -> None:
        super().__init__(None, parts)

    def rebuilt(self, parts: Sequence[Expr]) -> Expr:
        return Items(parts)


class Setting(Expr):
    """A value that can change without compiling. One with a `title` is a script's parameter."""

    def __init__(
        self,
        name: str,
        kind: Any,
        value: Any,
        title: str = "",
        limits: tuple[float, float] | None = None,
    ) -> None:
        super().__init__((name, kind.__name__))
        self.name, self.kind, self.value, self.title, self.limits = name, kind, value, title, limits


class InstanceSetting(Setting):
    """One that each instance has its own of, so that nothing may be decided by its value."""


class Table(Expr):
    """Rows of four numbers that can change without compiling. It is traced as a `Lookup`."""

    def __init__(self, name: str, rows: Rows, title: str) -> None:
        super().__init__((name, len(rows)))
        self.name, self.rows, self.title = name, rows, title


class Texels(Expr):
    """A picture. It is traced as an `Image`."""

    def __init__(self, picture: Picture) -> None:
        super().__init__((picture.name, picture.dtype))
        self.name, self.picture = f"image {picture.name}", picture


class Argument(Expr):
    """A parameter of a routine."""

    def __init__(self, name: str, kind: Any, title: str, *, folds: bool = False) -> None:
        super().__init__((name, kind.__name__))
        self.folds = folds
        self.name, self.kind, self.title, self.varies = name, kind, title, True


SURFACE = Argument("surface", Surface, "s")


class Routine(Expr):
    """A function of the shader. Its `result` sees only its parameters and the program's inputs."""

    def __init__(self, title: str, parameters: Sequence[Argument | Setting], result: Expr) -> None:
        super().__init__((title, [each.key for each in parameters], result.key))
        self.title, self.parameters, self.result = title, tuple(parameters), result
        # The types of its results, if it has so much code that its calls should share a loop.
        self.loop_results: Sequence[Any] = ()


class Field(Expr):
    """`owner.name`."""

    def __init__(self, owner: Expr, name: str) -> None:
        super().__init__(name, [owner])
        self.name = name

    def rebuilt(self, parts: Sequence[Expr]) -> Expr:
        return Field(parts[0], self.name)


class Call(Expr):
    """A call to a function of the library, to a routine, or to a method of the first argument."""

    def __init__(self, function: Any, positional: Sequence[Any], named: Mapping[str, Any]) -> None:
        parts = [lift(each) for each in (*positional, *named.values())]
        super().__init__((_identity(function), len(positional), list(named)), parts)
        self.function, self.names = function, tuple(named)
        if isinstance(function, Routine):
            self.folds &= function.result.folds

    def split(self, things: Sequence[Any]) -> tuple[Sequence[Any], dict[str, Any]]:
        """One thing for each part, as positional and named arguments."""
        count = len(things) - len(self.names)
        return things[:count], dict(zip(self.names, things[count:], strict=True))

    def rebuilt(self, parts: Sequence[Expr]) -> Expr:
        return Call(self.function, *self.split(parts))


class Rise(Expr):
    """How far a height rises over the surface's two steps, as a Vec2. See slopes.py."""

    def __init__(self, height: Expr, width: Expr | float) -> None:
        super().__init__(None, [height, lift(width)])

    def rebuilt(self, parts: Sequence[Expr]) -> Expr:
        return Rise(*parts)


def call(function: Any, /, *positional: Any, **named: Any) -> Expr:
    """Describe a call to a function or type of `shadeloom` or of library.py, or to `abs`."""
    return Call(function, positional, named)


def lift(thing: Any) -> Expr:
    """Anything that may be an argument, as an expression."""
    if isinstance(thing, Expr):
        return thing
    if isinstance(thing, tuple | list):
        parts = [lift(item) for item in thing]
        values = tuple(part.value for part in parts if isinstance(part, Fixed))
        return Fixed(values) if len(values) == len(parts) else Items(parts)
    return Fixed(thing)


def _identity(thing: Any) -> object:
    if isinstance(thing, Routine):
        return thing.key
    if isinstance(thing, tuple):
        return tuple(map(_identity, thing))
    if thing is None or type(thing) in (bool, int, float, str):
        return thing
    name = getattr(thing, "__qualname__", "<")
    if "<" in name or name.startswith("_"):
        raise TypeError(f"a script could not name {thing!r}: use a public function or plain value")
    return thing.__module__, name


def in_order(
    roots: Iterable[Expr], *, into_routines: bool = False, stop: Container[str] = ()
) -> Iterator[Expr]:
    """Each distinct expression, after its parts. Those whose keys are in `stop` are not entered."""
    seen: set[str] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        expr, ready = stack.pop()
        if ready:
            yield expr
        elif expr.key not in seen:
            seen.add(expr.key)
            parts = [] if expr.key in stop else list(expr.parts)
            if into_routines and isinstance(expr, Routine):
                parts.append(expr.result)
            if into_routines and isinstance(expr, Call) and isinstance(expr.function, Routine):
                parts.append(expr.function)
            stack += [(expr, True), *((part, False) for part in reversed(parts))]
