"""The parts of Python's state that can change, and how each is read, compared and put back."""

from __future__ import annotations

import gc
import inspect
import io
import itertools
import numbers
import operator
import random
import warnings
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import CellType, FrameType, GeneratorType
from typing import Any

from ..types.value import Value

MISSING: Any = type("Missing", (), {})()
CONTAINERS = list, dict, set, deque


def same(old: Any, new: Any) -> bool:
    """Whether a shader could not tell them apart."""
    if old is new:
        return True
    if type(old) is not type(new):
        return False
    if isinstance(old, tuple):
        return len(old) == len(new) and all(map(same, old, new))
    if isinstance(old, Value):
        return old._literal is not None and same(old._literal, new._literal)
    return isinstance(old, numbers.Number | str | bytes | range) and bool(old == new)


def views_of(container: Any) -> tuple[Any, ...]:
    """What shows a container's items as they are at any later time."""
    if isinstance(container, CONTAINERS) and not isinstance(container, dict):
        return (container,)
    return container.keys(), container.values()


@dataclass
class Change:
    """How one part differs from what it was."""

    label: str  # the name through which it was found
    owner: Any
    replaced: Sequence[tuple[Any, Any]] = ()  # each old thing with the new one
    added: Sequence[Any] = ()  # new items, which for a dict are pairs
    keys: Sequence[Any] = ()  # of a dict, under which something was replaced or removed
    blanks: Sequence[Any] = ()  # the keys of those additions that took the place of None
    is_binding: bool = False  # of a global, or of a variable that a function closes over

    def undo_additions(self) -> None:
        for item in reversed(self.added):
            if isinstance(self.owner, dict) and item[0] in self.blanks:
                self.owner[item[0]] = None
            elif isinstance(self.owner, dict):
                self.owner.pop(item[0], None)
            elif isinstance(self.owner, set):
                self.owner.discard(item)
            else:
                self.owner.pop()


def add(container: Any, items: Sequence[Any]) -> None:
    if isinstance(container, dict):
        for key, item in items:
            container[key] = item
    elif isinstance(container, set):
        container.update(items)
    else:
        container.extend(items)


def change_of(label: str, container: Any, before: list[list[Any]]) -> Change | None:
    """`before` is what `views_of` showed."""
    gone, keys = [(MISSING, None)], []
    if isinstance(container, set):
        old = set(before[0])
        replaced, added = gone * (not old <= container), list(container - old)
    else:
        now = [list(view) for view in views_of(container)]
        count = len(before[0])
        replaced = gone * (len(now[0]) < count)
        for old_items, items in zip(before, now, strict=True):
            if not all(map(operator.is_, old_items, items)):
                replaced += [x for x in zip(old_items, items, strict=False) if not same(*x)]
        added = now[0][count:]
        if len(now) == 2:
            added = list(zip(added, now[1][count:], strict=True))
            pairs = zip(*before, strict=True) if replaced else ()
            keys = [key for key, old in pairs if not same(old, container.get(key, MISSING))]
    if added and not isinstance(container, CONTAINERS):  # a class, which cannot be put back
        replaced += [(MISSING, item) for name, item in added if not name.startswith("__")]
        added = []
    if keys and isinstance(container, dict) and _only_fills(replaced):
        return Change(label, container, (), [*((k, container[k]) for k in keys), *added], (), keys)
    return Change(label, container, replaced, added, keys) if replaced or added else None


def _only_fills(replaced: Sequence[tuple[Any, Any]]) -> bool:
    """As a memo does that waits as None until it is first needed."""
    return all(old is None and new is not MISSING for old, new in replaced)


def refill(container: Any, before: list[list[Any]]) -> None:
    if isinstance(container, CONTAINERS):
        container.clear()
        add(container, list(zip(*before, strict=True)) if before[1:] else before[0])


class Probe:
    """A part that is no container."""

    is_binding = False

    def __init__(
        self,
        label: str,
        owner: Any,
        read: Callable[[], Any],
        write: Callable[[Any], object] | None = None,
    ) -> None:
        self.label, self.owner, self.read, self._write = label, owner, read, write
        self.state = read()

    def change(self) -> Change | None:
        now = self.read()
        if same(self.state, now):
            return None
        return Change(self.label, self.owner, [(self.state, now)], is_binding=self.is_binding)

    def restore(self) -> None:
        if self._write and self.state is not MISSING and self.change():
            self._write(self.state)


class Binding(Probe):
    is_binding = True

    def change(self) -> Change | None:
        found = super().change()
        if found and isinstance(self.owner, dict) and _only_fills(found.replaced):
            added = [(self.label, self.read())]
            return Change(self.label, self.owner, (), added, (), [self.label], is_binding=True)
        return found


def global_binding(names: dict[str, Any], name: str) -> Probe:
    return Binding(name, names, lambda: names.get(name, MISSING), lambda x: names.update({name: x}))


def cell_binding(name: str, cell: CellType) -> Probe:
    def read() -> Any:
        try:
            return cell.cell_contents
        except ValueError:
            return MISSING

    return Binding(name, cell, read, lambda thing: setattr(cell, "cell_contents", thing))


def attribute(label: str, owner: Any, name: str) -> Probe:
    def write(thing: Any) -> None:
        object.__setattr__(owner, name, thing)

    return Probe(label, owner, lambda: getattr(owner, name, MISSING), write)


def memory(label: str, owner: Any) -> Probe:
    """A numpy array or a bytearray. A checksum spares a copy of a large one."""

    def read() -> Any:
        try:
            checksum = zlib.crc32(owner)
        except (BufferError, ValueError):  # it has gaps, or holds dates
            checksum = zlib.crc32(owner.tobytes())
        return getattr(owner, "shape", ()), checksum

    whole = owner  # a change to a view is one to all that shares its memory
    while getattr(whole, "base", None) is not None:
        whole = whole.base
    return Probe(label, whole, read)


class _Draws(Probe):
    """numpy gives its states as dicts that hold arrays."""

    def change(self) -> Change | None:
        unchanged = _flat(self.state) == _flat(self.read())
        return None if unchanged else Change(self.label, self.owner, [(MISSING, None)])


def _flat(state: Any) -> Any:
    if isinstance(state, dict):
        return [_flat(item) for item in state.values()]
    return state.tobytes() if hasattr(state, "tobytes") else state


def draws(label: str, owner: Any) -> Probe | None:
    """The state of a generator of random numbers, if it is one."""
    if isinstance(owner, random.SystemRandom):
        return Probe(label, owner, object)
    if isinstance(owner, random.Random):
        return _Draws(label, owner, owner.getstate, owner.setstate)
    if not str(type(owner).__module__).startswith("numpy.random"):
        return None
    if hasattr(owner, "get_state"):
        return _Draws(label, owner, lambda: owner.get_state(legacy=False), owner.set_state)
    if (bits := getattr(owner, "bit_generator", None)) is None:
        return None
    return _Draws(label, owner, lambda: bits.state, lambda state: setattr(bits, "state", state))


def held_by(iterator: Any) -> Iterable[Any]:
    """What an iterator draws from, and a generator's variables."""
    held = gc.get_referents(iterator)
    if isinstance(iterator, GeneratorType) and iterator.gi_frame:
        own = iterator.gi_frame.f_locals
        held = [each for each in gc.get_referents(iterator) if each is not own]
    return [each for each in held if not isinstance(each, FrameType | type)]


def progress(label: str, iterator: Any) -> Probe:
    """How far an iterator has got."""

    def read() -> Any:
        place: Any = operator.length_hint(iterator)
        if isinstance(iterator, GeneratorType):
            is_running = inspect.getgeneratorstate(iterator) == inspect.GEN_RUNNING
            if is_running:
                return None
            place = iterator.gi_frame and iterator.gi_frame.f_lasti
        elif isinstance(iterator, itertools.count):
            place = repr(iterator)
        elif type(iterator).__module__ == "itertools":
            place = _pickled_state(iterator)
        elif isinstance(iterator, io.IOBase):
            return _place_in(iterator)
        return place, *held_by(iterator)

    return Probe(label, iterator, read)


def _place_in(file: Any) -> Any:
    if file.closed or not file.readable():
        return None
    try:
        return file.tell()
    except OSError:  # as it is once `next` has read ahead
        return object()


def _pickled_state(iterator: Any) -> Any:
    """Nothing else shows where a `cycle` is. Without it, the iterator counts as having moved."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        try:
            reduced = iterator.__reduce__()
        except TypeError:
            return object()
    shown = (*reduced[1], *reduced[2:])
    flat = (x for item in shown for x in (item if isinstance(item, tuple) else (item,)))
    return tuple(x if isinstance(x, int) else operator.length_hint(x) for x in flat)
