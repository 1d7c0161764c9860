"""A material whose program also writes one of its named values, for a person to look at.

The value goes straight into a buffer from wherever it is named, so branches, loops and calls need
no way of handing it out. The last write stays.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .calls.material import Material
from .calls.threads import thread_position
from .tracer.body import Body, Variable, active
from .tracer.inputs import bind
from .tracer.location import is_language
from .types.basic_types import Float, Vec4
from .types.buffers import Output
from .types.numeric import Numeric
from .types.pbr import PBR
from .types.structs import Struct
from .types.surface import Surface
from .types.value import leaves

RECORDS = "watch:records"  # an Output[Record], with one for each thread along x
RESULT = "result"  # stands for a function's name, before the channels that the material returns
_LONGEST_ARRAY = 16  # whose elements are offered


class Record(Struct):
    __slots__ = ()
    value: Vec4
    size: Float  # how many components it has; 0 where no line has named it


class Name(NamedTuple):
    """A number or a vector that a material names, or that is part of what it names."""

    function: str  # empty for the material itself
    text: str  # as `damage`, `hit.distance` or `p.x`
    is_color: bool = False
    is_inner: bool = False  # whether the library names it
    is_component: bool = False

    def __str__(self) -> str:
        return f"{self.function}/{self.text}" if self.function else self.text


def _parts(text: str, kind: Any, path: tuple[int, ...] = ()) -> Iterator[tuple[str, Any, Any]]:
    """Each number or vector in a type: its spelling, the members that lead to it, and its type."""
    members = kind._members()
    if issubclass(kind, Numeric):
        yield text, path, kind
    elif issubclass(kind, Struct):
        for index, field in enumerate(kind._fields):
            yield from _parts(f"{text}.{field}", members[index], (*path, index))
    elif len(members) <= _LONGEST_ARRAY:
        for index, member in enumerate(members):
            yield from _parts(f"{text}[{index}]", member, (*path, index))


class _Watcher:
    """Told by the tracer of every name and every store."""

    def __init__(self, wanted: Name | None) -> None:
        self.names: dict[str, Name] = {}
        self._wanted = str(wanted) if wanted else None
        self._variables: dict[Variable, tuple[tuple[int, ...], int]] = {}  # and when last written
        self._depth = len(active().trace.bodies) + 1  # of the material's own body

    def named(self, body: Body, name: str, entry: Any, function: str | None = None) -> None:
        if function is None:
            function = "" if len(body.trace.bodies) <= self._depth else body.name
        is_inner = bool(body.code and is_language(body.code.co_filename)) and function != RESULT
        is_variable = isinstance(entry, Variable)
        for text, path, kind in _parts(name, entry.kind if is_variable else type(entry)):
            is_color = kind.__name__ == "Color"
            found = [(Name(function, text, is_color, is_inner), path)]
            for index in range(len(kind._members())):
                letter = ("rgb" if is_color else "xyzw")[index]
                found.append(
                    (Name(function, f"{text}.{letter}", False, is_inner, True), (*path, index))
                )
            for each, way in found:
                self.names.setdefault(str(each), each)
                if str(each) != self._wanted:
                    continue
                if is_variable:
                    self._variables[entry] = way, -1
                    self.stored(body)
                else:
                    _write(body, entry, way)

    def stored(self, body: Body) -> None:
        for variable, (path, written) in self._variables.items():
            if variable.scope.body is body and variable.stored_at != written:
                self._variables[variable] = path, variable.stored_at
                _write(body, body.read(variable), path)


def _write(body: Body, value: Any, path: tuple[int, ...]) -> None:
    trace = body.trace
    # The lines may stand in the condition of an elif_, which they must not cut off from its if_.
    (chain, watcher), body.chain, trace.watcher = (body.chain, trace.watcher), None, None
    try:
        for index in path:
            value = value._member(index)
        numbers = [Float(each) for each in leaves(value)]
        padded = Vec4(*numbers, *[0.0] * (4 - len(numbers)))
        bind(RECORDS, Output[Record])[thread_position().x] = Record(padded, len(numbers))
    finally:
        body.chain, trace.watcher = chain, watcher


class Watched(Material):
    """It sets no channel, so a pass shades each point once. `names` is filled by tracing it."""

    def __init__(self, inner: Material, wanted: Name | None = None) -> None:
        super().__init__(inner.signature.python, inner.name)
        self.signature, self._inner, self.wanted = inner.signature, inner, wanted
        self.names: dict[str, Name] = {}

    def shade(self, surface: Surface, fixed: Mapping[str, Any]) -> PBR:
        body = active()
        trace, channels = body.trace, set(body.trace.channels)
        watcher = trace.watcher = _Watcher(self.wanted)
        try:
            shaded = self._inner.shade(surface, fixed)
            with_values = [name for name in PBR._fields if name in trace.channels]
            for name in with_values:
                watcher.named(body, name, getattr(shaded, name), RESULT)
        finally:
            trace.watcher = None
        self.names, trace.channels = watcher.names, channels
        return PBR()


def names_of(material: Material, values: Mapping[str, Any]) -> list[Name]:
    """All that it names with these values of its parameters, in the order of tracing."""
    watched = Watched(material)
    watched.program_for(values)
    return list(watched.names.values())
