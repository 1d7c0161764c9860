"""Which of a program's inputs a value is, if it has only been passed on from call to call."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from ..program import Given
from ..types.value import Value
from .body import Body, active

T = TypeVar("T")


class Call(NamedTuple):
    """How a body was entered."""

    function: object
    caller: Body
    arguments: Sequence[Any]  # as the body has them
    given: Sequence[Any]  # as the caller has them


def named(value: T, name: str) -> T:
    """Note that a value is the input of that name."""
    active().trace.once[Given, id(value)] = value, name  # Holding it keeps its id its own.
    return value


def input_of(thing: object) -> Given | None:
    """The input that this very value, buffer or image is."""
    found = active().trace.once.get((Given, id(thing)))
    return found and Given(found[1])


def origin_of(value: Value, body: Body) -> Given | Value | None:
    """The input, or the literal. None for a value that the GPU computes."""
    if found := input_of(value):  # first, as a live shader may have a literal for an input
        return found
    if value._literal is not None:
        return value
    once = body.trace.once
    call: Call | None = body.call
    for place, argument in enumerate(call.arguments) if call else ():
        if call and argument is value:
            once.setdefault((Call, call.function), set()).add(place)
            return origin_of(call.given[place], call.caller)
    return None


def key_of(function: object, given: Sequence[Any], caller: Body) -> Hashable:
    """A function that has asked for its arguments' origins is traced again for other ones."""
    if (places := caller.trace.once.get((Call, function))) is None:
        return None
    values = ((place, given[place]) for place in sorted(places))
    found = ((at, origin_of(each, caller)) for at, each in values if isinstance(each, Value))
    return tuple((at, repr(x.plain()) if isinstance(x, Value) else x) for at, x in found)
