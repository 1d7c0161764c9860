"""Keeping what a Python function traced to, for as long as all that it can see stays the same."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from types import CodeType
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..tracer.lru import LruCache
from . import spellings
from .parts import same
from .session import checked
from .snapshot import Root, Snapshot

if TYPE_CHECKING:
    from ..tracer.body import Body
    from ..tracer.definitions import Definition

T = TypeVar("T")

_KEPT_PROGRAMS = 32
# A function that reads state which cannot be watched is reused after so many equal tracings.
_MOST_TRACINGS = 100


class _Tracing:
    """One tracing of a `@function`. It has no result while it is under way."""

    def __init__(self, roots: Sequence[Root], last: _Tracing | None) -> None:
        self.roots = roots
        is_known = last and last.sees_the_same(roots)
        self._state: Snapshot = last._state if last and is_known else Snapshot(roots)
        self._last = last.result if last else None
        self._repeats: int = last._repeats if last else 0
        self._is_pure = True
        self.result: Definition | None = None

    def sees_the_same(self, roots: Sequence[Root]) -> bool:
        pairs = zip(self.roots, roots, strict=False)
        is_alike = len(roots) == len(self.roots) and all(same(a[1], b[1]) for a, b in pairs)
        return is_alike and not self._state.changes()

    def run(self, trace: Callable[[], Definition]) -> Definition:
        with spellings.watched(self._state.codes):
            result = trace()
        self.result, self._is_pure = result, not self._state.changes()
        self._repeats = self._repeats + 1 if result is self._last else 0
        return result

    def serves(self, roots: Sequence[Root], is_recursive: bool) -> bool:
        """Whether running the function again could not be told from leaving it."""
        is_known = self._state.is_complete or is_recursive or self._repeats > _MOST_TRACINGS
        return self._is_pure and is_known and self.sees_the_same(roots)


def definition_for(
    caller: Body,
    key: Hashable,
    roots: Sequence[Root],
    users_code: CodeType | None,
    trace: Callable[[], Definition],
) -> Definition | None:
    """The function that a call goes to, or None if that very tracing is under way."""
    once = caller.trace.once
    last: _Tracing | Definition | None = once.get(key)
    if last is not None and not isinstance(last, _Tracing):  # a bundle imports it
        return last
    if last is not None:
        # The library goes by the contents of its arguments, which the key holds.
        seen = roots if users_code else last.roots
        if last.result is None and last.sees_the_same(seen):
            return None
        is_recursive = users_code and any(body.code is users_code for body in caller.trace.bodies)
        if last.result and (not seen or last.serves(seen, bool(is_recursive))):
            return last.result
    tracing = once[key] = _Tracing(roots, last)
    try:
        return tracing.run(trace)
    except BaseException:
        once.pop(key, None)
        raise


class Programs(Generic[T]):
    """An entry point's programs, which go when a global or a closure that they read changes.

    The state is noted after each trace, so what tracing itself changes counts for nothing. Nor do
    random numbers, or two shaders that draw some would put each other out of date for ever.
    """

    def __init__(self, python: Callable[..., Any]) -> None:
        self._roots: list[Root] = [(python.__name__, python, "")]
        self._kept: LruCache[tuple[T, Snapshot]] = LruCache(_KEPT_PROGRAMS)
        self._state = Snapshot([])

    def get(self, key: Hashable, fixed: Mapping[str, Any], trace: Callable[[], T]) -> T:
        given = [(name, thing, "") for name, thing in fixed.items()]

        def make() -> tuple[T, Snapshot]:
            made = checked(trace, [*self._roots, *given])
            self._state = Snapshot(self._roots, reads_only=True, with_draws=False)
            return made, Snapshot(given, reads_only=True, with_draws=False)

        if self._state.changes():
            self._kept = LruCache(_KEPT_PROGRAMS)
        made, state = self._kept.get(key, make)
        if state.changes():
            self._kept.forget(key)
            made, _ = self._kept.get(key, make)
        return made
