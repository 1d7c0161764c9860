"""One program being traced: its declarations so far, and its signature."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .. import targets
from ..errors import Recursion
from ..program import ORIGIN_OFFSET, Binding, Computation, Parameter, Program
from ..targets.forms import ATOM
from ..types.value import V, Value
from .body import ACTIVE, Body, Line, Scope, Variable
from .names import Names

if TYPE_CHECKING:
    from ..targets.base import Target

MAX_CALL_DEPTH = 48
TILE = "tile"  # in `Trace.once`, if the program is for a seamless tile


@dataclass(frozen=True)
class UniformField:
    """A scalar or vector in the uniform block. Two-vectors start at even words, others at fours."""

    name: str
    kind: type[Value]
    offset: int


@dataclass(frozen=True)
class Storage:
    """A binding as the target declares it: a flat array of scalars, two-vectors or four-vectors."""

    name: str
    kind: type[Value]
    writable: bool
    atomic: bool


class Trace:
    """Everything outside function bodies."""

    def __init__(self, target: str | type[Target]) -> None:
        self.bodies: list[Body] = []
        self.target = targets.create(target, self)
        self.names = Names(self._is_local_or_reserved)
        self.declarations: list[Line] = []
        self.once: dict[Hashable, Any] = {}  # what has been declared: functions, types, inputs
        self.implicit: dict[str, Scope] = {}
        self.parameters: list[Parameter] = []
        self.fields: list[UniformField] = []
        self.bindings: list[Binding] = []
        self.storage: dict[str, Storage] = {}
        self.shared: list[Variable] = []
        self.attributes: list[str] = []
        self.required_attributes: set[str] = set()
        self.channels: set[str] = set()  # the PBR channels that have been given a value
        self.reads: set[str] = set()  # see Program.reads
        self.computed: list[Computation] = []
        self.active_field = ""
        self.workgroup = (1, 1, 1)
        self.watcher: Any = None  # while a named value is looked for: see edsl/watching.py
        self._field_names = Names(self.target.is_reserved)
        self._words = ORIGIN_OFFSET + 3

    def is_global(self, name: str) -> bool:
        return name in self.names.used or self.target.is_reserved(name)

    def _is_local_or_reserved(self, name: str) -> bool:
        # A local would hide a later global of its name from the rest of its function.
        is_taken = self.target.is_reserved(name) or name in self.target.library
        return is_taken or any(name in b.names.used for b in self.bodies)

    @contextmanager
    def function(self, name: str) -> Iterator[Body]:
        """Trace into a new body."""
        if len(self.bodies) > MAX_CALL_DEPTH:
            raise Recursion(f"calls nest more than {MAX_CALL_DEPTH} deep at {name}()")
        body = Body(self, name)
        self.bodies.append(body)
        token = ACTIVE.set(body)
        try:
            yield body
        finally:
            ACTIVE.reset(token)
            self.bodies.pop()
            body.root.close()

    def declare(self, lines: list[Line]) -> None:
        self.declarations += [*lines, ("", None)]

    def implicit_value(self, kind: type[V], text: str, source: str) -> V:
        """A value that any function may use, which makes that function need the `source`."""
        value = object.__new__(kind)
        value._literal = value._place = value._origin = None
        value._text, value._rank, value._reads, value._born = text, ATOM, (), 0
        value._scope = self.implicit.setdefault(source, Scope(None, None, source))
        return value

    def add_field(self, wish: str, kind: type[V]) -> tuple[V, int]:
        """Room in the uniform block for a scalar or a vector, and its word offset."""
        words = kind._layout.words
        alignment = 4 if words == 3 else words
        offset = -(-self._words // alignment) * alignment
        self._words = offset + words
        field = UniformField(self._field_names.claim(wish), kind, offset)
        self.fields.append(field)
        return self.implicit_value(kind, self.target.uniform(field.name), "params"), offset

    def finish(self, entry: str, lines: list[Line]) -> Program:
        """The program, given its whole source."""
        origins = []
        for text, origin in lines:
            origins.append(origin)
            if "\n" in text:
                origins += [origin] * text.count("\n")
        return Program(
            target=self.target.name,
            entry=entry,
            source="".join([f"{text}\n" for text, _ in lines]),
            parameters=tuple(self.parameters),
            bindings=tuple(self.bindings),
            uniform_words=-(-self._words // 4) * 4,
            workgroup=self.workgroup,
            lines=tuple(origins),
            attributes=tuple(self.attributes),
            required_attributes=tuple(sorted(self.required_attributes)),
            reads=frozenset(self.reads),
            channels=frozenset(self.channels),
            computed=tuple(self.computed),
            active_field=self.active_field,
        )
