"""Reading a Python function's parameters as a shader's."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import TypeMismatch
from ..types.generics import defining_names, evaluate
from .location import Location

ABSENT: Any = inspect.Parameter.empty


@dataclass(frozen=True)
class Control:
    """What `param` gives."""

    default: Any
    min: float | None = None
    max: float | None = None
    description: str = ""


def param(
    default: Any, *, min: float | None = None, max: float | None = None, description: str = ""
) -> Any:
    """A parameter's default, with the range and the tooltip of its control."""
    if min is not None and max is not None and min > max:
        raise TypeMismatch(f"param(): min is {min}, which is above max, {max}")
    low, high = (None if end in (-math.inf, math.inf) else end for end in (min, max))
    return Control(default, low, high, description)


@dataclass(frozen=True)
class Slot:
    """One parameter, other than the generator."""

    name: str
    annotation: Any
    control: Control
    by_name_only: bool


class Signature:
    """Annotations are evaluated on first use, so that a method can name its own struct."""

    def __init__(self, python: Callable[..., Any], is_method: bool = False) -> None:
        if not inspect.isfunction(python):
            raise TypeMismatch(f"the decorator takes a function, not a {type(python).__name__}")
        self.python = python
        self.name = python.__name__
        self.origin = Location(python.__code__.co_filename, python.__code__.co_firstlineno)
        self.names = dict(defining_names()) if _has_quotes(python) else {}
        self.is_method = is_method

    def _annotation(self, name: str) -> Any:
        return evaluate(self.python.__annotations__.get(name, ABSENT), self.names, self.python)

    @cached_property
    def result(self) -> Any:
        return self._annotation("return")

    @cached_property
    def generator_at(self) -> int | None:
        """Where `sh` goes: first, unless that has another type; in a method, where it is named."""
        names = list(inspect.signature(self.python).parameters)
        if "sh" in names[:2]:
            return names.index("sh")
        if self.is_method or not names:
            return None
        first = self._annotation(names[0])
        return 0 if first in (ABSENT, Any) or getattr(first, "__name__", "") == "Shader" else None

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        slots = []
        for position, each in enumerate(inspect.signature(self.python).parameters.values()):
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                raise TypeMismatch(f"{self.name}() cannot take *{each.name}", self.origin)
            if position != self.generator_at:
                control = (
                    each.default if isinstance(each.default, Control) else Control(each.default)
                )
                by_name = each.kind is each.KEYWORD_ONLY
                slots.append(Slot(each.name, self._annotation(each.name), control, by_name))
        return tuple(slots)

    def bind(self, positional: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        """An argument for each slot."""
        slots = self.slots
        most = sum(not slot.by_name_only for slot in slots)
        if len(positional) > most:
            names = ", ".join(slot.name for slot in slots)
            hint = (
                "" if self.generator_at is None else ": its first parameter is sh, and is implied"
            )
            raise TypeMismatch(f"{self.name}({names}) got {len(positional)} arguments{hint}")
        rest = slots[len(positional) :]
        if unknown := named.keys() - {slot.name for slot in rest}:
            raise TypeMismatch(f"{self.name}() got an unknown or repeated argument {min(unknown)}")
        filled = [named.get(slot.name, slot.control.default) for slot in rest]
        for slot, thing in zip(rest, filled, strict=True):
            if thing is ABSENT:
                raise TypeMismatch(f"{self.name}() needs an argument for {slot.name}")
        return [*positional, *filled]

    def run(self, generator: object, arguments: Sequence[Any]) -> Any:
        pairs = list(zip(self.slots, arguments, strict=True))
        positional = [thing for slot, thing in pairs if not slot.by_name_only]
        if self.generator_at is not None:
            positional.insert(self.generator_at, generator)
        return self.python(*positional, **{s.name: thing for s, thing in pairs if s.by_name_only})


def _has_quotes(python: Callable[..., Any]) -> bool:
    return any(isinstance(annotation, str) for annotation in python.__annotations__.values())
