"""A Material that has no script: tracing it takes its Library into the program."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from .. import masks
from ..calls.computed import Outputs, note_run
from ..calls.material import Material
from ..errors import Unsupported
from ..program import Binding, Given, Program
from ..targets.forms import ATOM
from ..targets.glue import GLUES
from ..tracer import inputs
from ..tracer.body import active
from ..tracer.definitions import Definition, define
from ..tracer.following import opaque
from ..tracer.signature import ABSENT, Control, Slot
from ..types.basic_types import Float, Int, UInt, Vec4
from ..types.buffers import Buffer
from ..types.images import Image
from ..types.pbr import PBR
from ..types.rebuilding import BUILT_IN, control_of, kind_of, with_signature
from ..types.surface import Step, Surface
from ..types.value import Value, is_concrete, leaves
from .library import (
    IMPORTED,
    PREFIX,
    SHADE,
    SHARED_TYPES,
    Call,
    Library,
    Usage,
    packed,
    record,
    unpacked,
)

_PREFIXED = re.compile(rf"\b{PREFIX}")


class LinkedMaterial(Material):
    """It bakes, and layers in scripts, like the material that it was made from."""

    def __init__(
        self,
        name: str,
        slots: Sequence[Slot],
        libraries: Mapping[str, Library],
        usage: Usage,
        shader: Program | None = None,
    ) -> None:
        def shade(_: object, surface: Surface, /, *positional: Any, **named: Any) -> PBR:
            target = active().target
            if target.name not in libraries:
                raise Unsupported(f"the bundle {name} has no library for {target.name.upper()}")
            given = dict(zip((slot.name for slot in slots), positional, strict=False)) | named
            given |= _computed(libraries[target.name], given)
            values = [given.pop(slot.name) for slot in slots if is_concrete(slot.annotation)]
            return _Linker(name, libraries[target.name], usage).call(surface, values, given)

        first = "s"
        while first in {slot.name for slot in slots}:
            first += "_"
        surface = Slot(first, Surface, Control(ABSENT), by_name_only=False)
        super().__init__(with_signature(shade, name, "sh", [surface, *slots]))
        self._shader, self._libraries = shader, libraries

    @property
    def reads_kernels(self) -> bool:
        return any(library.computed for library in self._libraries.values())

    def program(self, target: str = "wgsl", /, **fixed: Any) -> Program:
        """As a script's. The OSL shader is the one that was stored."""
        if target == "osl" and self._shader and not fixed:
            return self._shader
        return super().program(target, **fixed)


def _computed(library: Library, given: Mapping[str, Any]) -> dict[str, Any]:
    """Notes a library's runs on this program, and gives those of their outputs that it reads."""
    known, read, found = dict(given), {binding.name for binding in library.bindings}, {}
    for each in library.uniforms if library.computed else ():
        known.setdefault(
            each.name, inputs.uniform(each.name, kind_of(each.layout), control_of(each))
        )
    for run in library.computed:
        arguments = {name: known[source.name] for name, source in run.arguments.items()}
        names = note_run(run.kernel, arguments, None)
        for output, binding in run.outputs.items():
            known[binding] = Given(names[output])
            if binding in read:
                found[binding] = getattr(Outputs(run.kernel, names), output)
    return found


class _Linker:
    """Takes one library into the program being traced."""

    def __init__(self, name: str, library: Library, usage: Usage) -> None:
        self._library, self._usage = library, usage
        self._trace = active().trace
        self._prefix = self._trace.names.claim(f"linked_{name}") + "__"
        self._types = dict(SHARED_TYPES)
        self._imports: dict[str, tuple[Definition, Sequence[Any], bool]] = {}

    def call(self, surface: Value, values: list[Value], resources: Mapping[str, Any]) -> PBR:
        body, library, results = active(), self._library, self._usage.results
        channels = [PBR._fields[name] for name in results]
        self._types |= {"Values": record(tuple(map(type, values))), "Result": record((*channels,))}
        for parameter in library.uniforms:
            declared = parameter.name, kind_of(parameter.layout), control_of(parameter)
            self._import_words(parameter.offsets, partial(inputs.uniform, *declared))
        for number, binding in enumerate(library.bindings):
            self._import_binding(
                number, binding, resources.get(binding.name) or self._bind(binding)
            )
        for number, call in enumerate(library.calls):
            self._import(f"call{number}", *self._answer(call), context=call["call"] != "make")
        shade = self._declare()

        def shaded(s: Value, *given: Value) -> Any:
            text = shade.call(body, [body.use(s), body.use(packed(given))])
            return body.temporary(self._types["Result"], text, "channels")

        found = unpacked(channels, opaque(shaded, surface, *values))
        self._trace.reads.update(self._usage.reads)
        self._trace.channels.update(self._usage.channels)
        return PBR._default()._with(dict(zip(results, found, strict=True)))

    def _bind(self, binding: Binding) -> Any:
        element = kind_of(binding.layout)
        if binding.data is None:
            resource: Any = Buffer if binding.dimensions == 1 else Image
            return inputs.bind(binding.name, resource[element])
        once, key = self._trace.once, ("linked table", binding.layout, binding.data)
        if key not in once:
            once[key] = Buffer(
                f"constant:linked:{len(self._trace.bindings)}", element, binding.data
            )
        return once[key]

    def _import(
        self, name: str, kinds: Sequence[Any], answer: Callable[..., Any], context: bool = True
    ) -> None:
        with self._trace.function(name) as body:
            given = [body.value(kind, (body.claim("given"), ATOM)) for kind in kinds]
            listed = [(value._text, type(value), False) for value in given]
            body.leave(answer(*given))
        self._imports[name] = define(body, f"linked_{name}", listed), kinds, context

    def _import_words(self, offsets: Sequence[int], whole: Callable[[], Value]) -> None:
        for index, offset in enumerate(offsets):

            def word(index: int = index) -> Any:
                scalar = list(leaves(whole()))[index]
                return UInt(scalar) if scalar._storage == "bool" else scalar

            self._import(f"word{offset}", [], word)

    def _import_binding(self, number: int, binding: Binding, resource: Any) -> None:
        def load(index: Int) -> Any:
            active().needs.add(resource._name)
            return packed([active().settle(resource._load(active(), index))])

        first = binding.size_offset
        self._import_words(range(first, first + binding.dimensions), lambda: resource._size)
        self._types[f"Element{number}"] = record((resource._kind,))
        self._import(f"load{number}", [Int], load)

    def _answer(self, call: Call) -> tuple[Sequence[Any], Callable[..., Any]]:
        """The types that a call takes, and what gives its result."""
        if call["call"] == "stepped":
            return [Surface, Step], Surface.stepped
        if call["call"] == "attribute":
            default = None if call["name"] in self._usage.required_attributes else Vec4()
            return [Surface], lambda s: s.attribute(call["name"], Vec4, default)
        if call["call"] == "make":
            kind, names = SHARED_TYPES[call["type"]], call["fields"]
            kinds = [kind._fields[name] for name in names]
            return kinds, lambda *given: kind(**dict(zip(names, given, strict=True)))

        def mask(s: Surface, distance: Any, samples: Any) -> Any:
            distance, samples = call.get("distance", distance), call.get("samples", samples)
            found = masks.ask(masks.Mask(**call["mask"]), s, Float(distance), Int(samples))
            return BUILT_IN[call["result"]](found)

        return [Surface, Float, Int], mask

    def _declare(self) -> Definition:
        trace, prefix = self._trace, self._prefix
        needs = frozenset[str]().union(*(each.needs for each, _, _ in self._imports.values()))
        glue = GLUES[trace.target.name](trace.target, prefix, prefix + IMPORTED, set(needs))
        texts = [glue.alias(name, kind) for name, kind in self._types.items()]
        texts += glue.context_type()
        texts += [glue.forward(name, *entry) for name, entry in self._imports.items()]
        texts.append(glue.enclosed(_PREFIXED.sub(prefix, self._library.source)))
        trace.declare([(text, None) for text in texts])
        context = ((glue.context_value(), ATOM),)
        return Definition(
            glue.exported(prefix + SHADE), self._types["Result"], needs, context, False
        )
