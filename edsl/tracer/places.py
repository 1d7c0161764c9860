"""Reading parts of values, and storing to parts of variables.

A traced index below 0 counts from the end. One that is out of range at either end reads the nearest
element, and stores nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..checks.frames import check_fresh, check_stored_index, is_called_by_user
from ..errors import NotAVariable, TypeMismatch
from ..targets.forms import ATOM, Expression
from ..types import basic_types, conversion
from ..types.value import V, Value, coerce, literal
from . import safe
from .body import Body, Scope, Variable, active
from .primitives import helper, primitive

_STORED = Scope(None, None, "stored")


@dataclass(frozen=True)
class Subvalue:
    """How a value was taken out of a larger one."""

    whole: Value
    access: Callable[[Body, Expression], str]
    in_range: Callable[[], Value] | None = None
    index: int | None = None  # of the member, unless that is traced


def part(kind: type[V], place: Subvalue, *indices: Value) -> V:
    body = active()
    text = place.access(body, body.use(place.whole))
    value = body.value(kind, (text, ATOM), (place.whole, *indices))
    if place.whole._place is not None:
        value._place = place
    return body.follower.taken(value, place, indices) if body.follower else value


def store(place: Subvalue, value: Value) -> None:
    """Assign to a part of a variable."""
    _store_all([(place, value)])


def _store_all(stores: Sequence[tuple[Subvalue, Value]]) -> None:
    body = active()
    lines = []
    for place, value in stores:
        variable, text, guards = _resolve(body, place)
        is_aliased = body.target.aliases_arguments and value._members()
        stored = body.use(body.settle(value) if is_aliased else value)[0]
        lines.append(guarded(body, body.target.assignment(place, text, stored), guards))
    for line in lines:
        body.store(variable, line)
    if body.follower:
        for place, value in stores:
            body.follower.store(variable, value, place)
    retire(stores[0][0].whole)


def retire(value: Value) -> None:
    """Refuse further use of a value that was stored through, and of those it is a part of.

    A Python name for it would otherwise go on meaning the old value, to everyone's surprise.
    """
    value._scope = _STORED
    if isinstance(value._place, Subvalue):
        retire(value._place.whole)


def guarded(body: Body, line: str, guards: Sequence[Value]) -> str:
    for guard in guards:
        line = f"if ({body.use(guard)[0]}) {{ {line} }}"
    return line


def _resolve(body: Body, place: Subvalue) -> tuple[Variable, str, list[Value]]:
    whole = place.whole
    if whole._place is not None and whole._scope is not _STORED and body.is_stale(whole):
        raise NotAVariable(
            f"{whole._reads[0].name} has changed, or may in a loop, since this "
            f"{type(whole).__name__} was read from it: work the new value out first, "
            "and then store to a part of sh.name itself"
        )
    body.use(whole)
    if whole._place is None:
        raise NotAVariable(
            f"this {type(whole).__name__} is a value, which cannot change: "
            "declare sh.name = var(...), and store to a part of sh.name itself"
        )
    if isinstance(whole._place, Variable):
        check_fresh(whole)
        variable, text, guards = whole._place, whole._place.text, list[Value]()
    else:
        variable, text, guards = _resolve(body, whole._place)
    if place.in_range:
        guards.append(place.in_range())
    return variable, place.access(body, (text, ATOM)), guards


def resolve(value: Value) -> Variable | Subvalue:
    """Where a value that was just read came from, for an in-out argument."""
    active().use(value)
    if value._place is None:
        raise NotAVariable("an InOut argument must be a variable, such as sh.name after var(...)")
    if isinstance(value._place, Variable):
        check_fresh(value)
    return value._place


def path_of(place: Variable | Subvalue | None) -> tuple[Variable, list[Subvalue]]:
    """The variable that a place lies in, and the steps from there."""
    path: list[Subvalue] = []
    while isinstance(place, Subvalue):
        path.insert(0, place)
        place = place.whole._place
    assert place is not None
    return place, path


def freeze(place: Variable | Subvalue) -> Callable[[str], None]:
    """A way to store text to this place later, even if what indexes it has changed by then."""
    body = active()
    assert isinstance(place, Subvalue)
    variable, _, _ = _resolve(body, place)
    _, path = path_of(place)

    def store_text(text: str) -> None:
        target = variable.text
        for step in path:
            target = step.access(body, (target, ATOM))
        guards = [step.in_range() for step in path if step.in_range]
        line = guarded(body, body.target.assignment(place, target, text), guards)
        variable.stored_at = len(body.lines)
        body.emit(line)

    return store_text


def nearest_index(index: Any, count: Any) -> Any:
    """The index, brought into range. With a count of 0 it is 0."""
    kind = basic_types.Int
    return primitive("max", kind, primitive("min", kind, index, kind(count - 1)), kind(0))


@helper
def from_end(index: Any, count: Any) -> Any:
    return safe.choose(index < 0, index + count, index)


def traced_index(index: Any, count: int) -> Any:
    """An index of a vector, a matrix or an array, as an Int. As in Python, -1 is the last."""
    converted = conversion.index(index)
    counter = index._scope.counter
    is_counted_up = counter is not None and counter.value is index and counter.start >= 0
    # The library has no negative indices, and is spared the test.
    if converted is not index or is_counted_up or not is_called_by_user():
        return converted
    return from_end(index, basic_types.Int(count))


def stored_index(index: Any, count: int) -> Any:
    check_stored_index()
    return traced_index(index, count)


def in_range(index: Any, count: Any) -> Any:
    return basic_types.UInt(index) < basic_types.UInt(count)


def fixed_index(index: Any, owner: Any) -> int | None:
    """An index known while tracing, checked and counted as Python does, or None if it is traced."""
    if isinstance(index, Value) and index._literal is None:
        return None
    number: int = conversion.index(index)._literal
    if not -len(owner) <= number < len(owner):
        raise TypeMismatch(f"index {number} is out of range for {type(owner).__name__}")
    return number % len(owner)


def _component(vector: Any, index: int) -> Subvalue:
    def access(body: Body, whole: Expression) -> str:
        return body.target.component(whole, type(vector), index)

    return Subvalue(vector, access, None, index)


def components(vector: Any, indices: Sequence[int], kind: Any) -> Any:
    """A swizzle."""
    if vector._literal is not None:
        picked = tuple(vector._literal[index] for index in indices)
        return literal(kind, picked if len(picked) > 1 else picked[0])
    if len(indices) == 1:
        return part(kind, _component(vector, indices[0]))
    body = active()
    text = body.target.swizzle(body.use(vector), indices)
    if text is not None:
        value = body.value(kind, (text, ATOM), (vector,))
        return body.follower.swizzled(value, vector, indices) if body.follower else value
    vector = body.name_if_long(vector)
    return kind._assemble([vector._member(index) for index in indices])


def store_components(vector: Any, indices: Sequence[int], kind: Any, thing: Any) -> None:
    if len(set(indices)) < len(indices):
        raise TypeMismatch("a swizzle that is stored to cannot repeat a component")
    value = coerce(thing, kind, "the stored value")
    members = list(active().settle(value)) if len(indices) > 1 else [value]
    _store_all([(_component(vector, i), v) for i, v in zip(indices, members, strict=True)])


def vector_item(vector: Any, index: Any) -> Any:
    if (fixed := fixed_index(index, vector)) is not None:
        return vector._member(fixed)
    index = active().name_if_long(traced_index(index, len(vector)))
    result, *rest = vector
    for position, member in enumerate(rest, 1):
        result = safe.choose(index >= position, member, result)
    return result


def store_vector_item(vector: Any, index: Any, thing: Any) -> None:
    kind = vector._members()[0]
    if (fixed := fixed_index(index, vector)) is not None:
        store_components(vector, (fixed,), kind, thing)
        return
    body = active()
    index = body.settle(stored_index(index, len(vector)))
    value = body.settle(coerce(thing, kind, "the stored value"))
    updated = [safe.choose(index == i, value, vector._member(i)) for i in range(len(vector))]
    _store_all([(_component(vector, i), member) for i, member in enumerate(updated)])
