"""Tracing a description: making the calls that it lists."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..edsl.calls.functions import Function
from ..edsl.calls.shader import Shader
from ..edsl.errors import Unsupported
from ..edsl.lib.lookup import TEXEL_TYPES, Lookup
from ..edsl.tracer.body import active
from ..edsl.tracer.inputs import bind, uniform
from ..edsl.tracer.names import identifier
from ..edsl.tracer.trace import TILE, Trace
from ..edsl.types.basic_types import Vec4
from ..edsl.types.buffers import Buffer
from ..edsl.types.images import Image
from ..edsl.types.surface import POSE_VALUES
from ..edsl.types.value import Value
from .batches import call_in_turn, in_batches
from .expression import (
    Call,
    Expr,
    Field,
    Fixed,
    InstanceSetting,
    Items,
    Routine,
    Setting,
    Table,
    Texels,
    in_order,
)
from .naming import Namer

TABLES = "node tables"  # one buffer for all, as a program may bind only a few
_UNIFORM_WORDS = 6000  # of the 8000 that a program may have; further values are compiled in


class _BoundLookup(Lookup):
    """Some rows of the buffer of tables."""

    def __init__(self, buffer: str, first: int, count: int) -> None:
        self._buffer, self._first, self._count = buffer, first, count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return bind(self._buffer, Buffer[Vec4])[index + self._first]


class Inputs:
    """The editable values in some expressions. A prefix sets them apart from another graph's."""

    def __init__(self, roots: Iterable[Expr], prefix: str = "") -> None:
        self.prefix = prefix
        self.uniforms: dict[str, Any] = {}
        self.compiled_in: dict[str, Any] = {}
        self.rows: list[tuple[float, ...]] = []
        self.lookups: dict[str, Lookup] = {}
        self.pictures: dict[str, Any] = {}
        self.of_instances: list[str] = []
        words = 0
        for expr in in_order(roots, into_routines=True):
            if isinstance(expr, Setting):
                size = expr.kind._layout.words
                words += 1 if size == 1 else size + 4  # with the most that alignment can cost
                self.of_instances += [expr.name] * (is_own := isinstance(expr, InstanceSetting))
                fits = words <= _UNIFORM_WORDS or is_own or expr.name in POSE_VALUES
                place = self.uniforms if fits else self.compiled_in
                place[expr.name] = expr.value
            elif isinstance(expr, Table):
                self.lookups[expr.name] = _BoundLookup(
                    prefix + TABLES, len(self.rows), len(expr.rows)
                )
                self.rows += expr.rows
            elif isinstance(expr, Texels):
                self.pictures[expr.name] = expr.picture

    def values(self, pixels: dict[str, Any] | None = None) -> dict[str, Any]:
        """What to run the program with, by name. This reads the images that `pixels` lacks."""
        pixels = {} if pixels is None else pixels
        pixels |= {name: each.read() for name, each in self.pictures.items() if name not in pixels}
        tables = {self.prefix + TABLES: self.rows} if self.rows else {}
        uniforms = {self.name_of(name): each for name, each in self.uniforms.items()}
        return uniforms | tables | {name: pixels[name] for name in self.pictures}

    def name_of(self, setting: str) -> str:
        """In the program. Those of the object mean the same in every graph."""
        is_shared = setting in POSE_VALUES or setting in self.of_instances
        return setting if is_shared else self.prefix + setting


class Runner:
    """Traces expressions. It holds nothing of one trace, and may serve many."""

    def __init__(
        self, inputs: Inputs, titles: Mapping[str, str], nodes: Mapping[str, Any] | None = None
    ) -> None:
        self._nodes = nodes or {}
        self._compiled_in, self._lookups, self._titles = inputs.compiled_in, inputs.lookups, titles
        self._names = {name: inputs.name_of(name) for name in inputs.uniforms}
        self._functions: dict[str, Function[Any]] = {}

    def run(self, sh: Shader, result: Expr, given: Mapping[str, Any]) -> Any:
        """The value of `result`, given those of its arguments by key."""
        values, namer = dict(given), Namer(dir(Shader))
        tile = active().trace.once.get(TILE)
        owners, outer = (self._owners(result), tile.node) if tile else ({}, None)
        for batch in in_batches(result):
            if batch[0].key in values:
                continue
            if tile:
                tile.node = owners.get(batch[0].key, outer)
            uses = [[values[part.key] for part in expr.parts] for expr in batch]
            if len(batch) > 1:
                routine: Any = getattr(batch[0], "function", None)
                results = call_in_turn(self._function(routine), routine.loop_results, uses)
            else:
                with self._blaming(batch[0], result):
                    results = [self._value(batch[0], uses[0])]
            for expr, value in zip(batch, results, strict=True):
                values[expr.key] = value
                if expr.key in self._titles and expr.parts and isinstance(value, Value):
                    setattr(sh, name := namer.claim(self._titles[expr.key]), value)
                    if value._literal is None:
                        values[expr.key] = getattr(sh, name)
        if tile:
            tile.node = outer
        return values[result.key]

    @contextmanager
    def _blaming(self, expr: Expr, result: Expr) -> Iterator[None]:
        """What an engine's language cannot do is refused at its node."""
        try:
            yield
        except Unsupported as error:
            node = self._owners(result).get(expr.key)
            if node and active().target.shades_pixels and not error.message.startswith('node "'):
                error.message, error.location = f'node "{node.place}": {error.message}', None
            raise

    def _owners(self, result: Expr) -> dict[str, Any]:
        """By key, the node that each expression is a part of, to name what does not repeat."""
        owners = dict(self._nodes)
        for expr in reversed(list(in_order([result]))):
            for part in expr.parts if expr.key in owners else ():
                owners.setdefault(part.key, owners[expr.key])
        return owners

    def _value(self, expr: Expr, parts: list[Any]) -> Any:
        if isinstance(expr, Call):
            positional, named = expr.split(parts)
            function = expr.function
            if isinstance(function, str):
                function, positional = getattr(positional[0], function), positional[1:]
            elif isinstance(function, Routine):
                function = self._function(function)
            return function(*positional, **named)
        if isinstance(expr, Field):
            return getattr(parts[0], expr.name)
        if isinstance(expr, Items):
            return tuple(parts)
        if isinstance(expr, Routine):
            return self._function(expr)
        return expr.value if isinstance(expr, Fixed) else self._input(expr)

    def _input(self, expr: Expr) -> Any:
        if isinstance(expr, Table):
            return self._lookups[expr.name]
        if isinstance(expr, Texels):
            image: Any = Image
            return bind(expr.name, image[TEXEL_TYPES[expr.picture.dtype]])
        if not isinstance(expr, Setting):
            raise TypeError(f"a {type(expr).__name__} has no value here")
        if expr.name in self._compiled_in:
            return expr.kind(self._compiled_in[expr.name])
        return uniform(self._names[expr.name], expr.kind)

    def _function(self, routine: Routine) -> Function[Any]:
        if routine.key not in self._functions:
            keys = [each.key for each in routine.parameters]

            def body(sh: Shader, *arguments: Any) -> Any:
                return self.run(sh, routine.result, dict(zip(keys, arguments, strict=True)))

            namer = Namer(["sh"])
            kinds = {namer.claim(each.title): each.kind for each in routine.parameters}
            by_place = inspect.Parameter.POSITIONAL_OR_KEYWORD
            slots = [inspect.Parameter(name, by_place) for name in ("sh", *kinds)]
            body.__signature__ = inspect.Signature(slots)  # type: ignore[attr-defined]
            body.__annotations__, body.__name__ = kinds, identifier(routine.title).lower()
            self._functions[routine.key] = Function(body)
        return self._functions[routine.key]


def fold(expr: Expr, values: Mapping[str, Any] | None = None) -> Any:
    """The plain number that an expression comes to, or None if only the GPU can tell.

    `values` replace those of settings, by name.
    """
    if expr.varies or (inputs := Inputs([expr])).of_instances:
        return None
    inputs.compiled_in |= inputs.uniforms | dict(values or {})
    with Trace("wgsl").function("fold") as body:
        value = Runner(inputs, {}).run(Shader(body), expr, {})
    return None if value._literal is None else value.plain()
