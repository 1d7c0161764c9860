"""Types with open parameters, such as `Array[T, N]`, and matching arguments against annotations."""

from __future__ import annotations

import sys
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from ..errors import TypeMismatch
from .conversion import lift
from .value import Value, coerce, describe, is_concrete

Bound = dict[Any, Any]  # each variable's shader type or Python value


@dataclass(frozen=True)
class Open:
    """A generic type whose arguments still hold a TypeVar."""

    origin: Any
    arguments: tuple[Any, ...]

    def __or__(self, other: Any) -> Any:
        return typing.Union[self, other]  # noqa: UP007 (this is what makes | work)

    __ror__ = __or__


def is_open(argument: Any) -> bool:
    return isinstance(argument, TypeVar | Open) or argument is Self


def substitute(annotation: Any, bound: Bound) -> Any:
    """The annotation with its bound variables filled in."""
    if isinstance(annotation, TypeVar) or annotation is Self:
        return bound.get(annotation, annotation)
    if isinstance(annotation, Open):
        return annotation.origin[tuple(substitute(each, bound) for each in annotation.arguments)]
    return annotation


def infer(annotation: Any, actual: Any, bound: Bound) -> bool:
    """Whether the actual type or length fits, binding the annotation's variables if so."""
    if isinstance(annotation, TypeVar):
        if annotation.__constraints__ and actual not in annotation.__constraints__:
            return False
        return bool(bound.setdefault(annotation, actual) == actual)
    if isinstance(annotation, Open):
        origin, arguments = getattr(actual, "_specialises", (None, ()))
        pairs = zip(annotation.arguments, arguments, strict=False)
        return origin is annotation.origin and all(infer(a, b, bound) for a, b in pairs)
    return bool(annotation == actual)


def alternatives(annotation: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)


def is_shader_annotation(annotation: Any) -> bool:
    """Whether it asks for a value of the GPU, and not of Python."""
    return any(
        is_open(option) or (isinstance(option, type) and issubclass(option, Value))
        for option in alternatives(annotation)
    )


def match(annotation: Any, thing: Any, bound: Bound, role: str) -> Value:
    """`thing` as the value that a shader annotation asks for, binding its variables."""
    annotation = substitute(annotation, bound)
    if is_concrete(annotation):
        value: Value = coerce(thing, annotation, role)
        return value
    options = getattr(annotation, "__constraints__", ()) or alternatives(annotation)
    if type(thing) not in options:
        for option in filter(is_concrete, options):
            if (converted := option._coerce(thing)) is not None:
                thing = converted
                break
    value = lift(thing, role)
    for option in alternatives(annotation):
        is_class = isinstance(option, type)
        if isinstance(value, option) if is_class else infer(option, type(value), bound):
            return value
    wanted = " or ".join(getattr(getattr(o, "origin", o), "__name__", str(o)) for o in options)
    raise TypeMismatch(f"{role} must be a matching {wanted}, not {describe(thing)}")


def defining_names() -> Mapping[str, Any]:
    """What annotations in quotes can see: the names where the calling decorator was applied."""
    frame = sys._getframe(1)
    package = __name__.removesuffix("edsl.types.generics")
    decorators = f"{package}runtime.kernel", f"{package}runtime.graphs.graph", "typing"
    language = f"{package}edsl.types", f"{package}edsl.calls", f"{package}edsl.tracer"
    while frame.f_back and frame.f_code.co_name != "<module>":
        module = frame.f_globals.get("__name__", "")
        if module not in decorators and frame.f_globals.get("__package__") not in language:
            break
        frame = frame.f_back
    if frame.f_locals is frame.f_globals:
        return frame.f_globals
    return {**frame.f_globals, **frame.f_locals}


def evaluate(annotation: Any, names: Mapping[str, Any], owner: Callable[..., Any]) -> Any:
    """An annotation that `from __future__ import annotations` or quotes left as text."""
    variables = {each.__name__: each for each in getattr(owner, "__type_params__", ())}
    try:
        while isinstance(annotation, str):
            visible = {**getattr(owner, "__globals__", {}), **names, **variables}
            annotation = eval(annotation, visible)
    except NameError as error:
        raise TypeMismatch(f"in an annotation of {owner.__name__}: {error}") from None
    return annotation
