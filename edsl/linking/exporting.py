"""Tracing a material into a Library."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from .. import masks
from ..calls.material import Material
from ..derivatives.surfaces import allow_fading
from ..errors import Unsupported
from ..targets.base import Target
from ..targets.cuda import CUDA
from ..targets.forms import ATOM, Expression, arguments
from ..targets.wgsl import WGSL
from ..tracer import inputs, origins
from ..tracer.body import Body, active
from ..tracer.definitions import Definition
from ..tracer.following import opaque
from ..tracer.names import Names
from ..tracer.trace import Trace
from ..types.basic_types import Bool, Float, Vec3, Vec4
from ..types.buffers import Resource
from ..types.pbr import PBR
from ..types.surface import Step, Surface, presence_parameter, stepped
from ..types.value import V, Value, is_concrete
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

_IN = PREFIX + IMPORTED
_CONTEXT = _IN + "context"


def library_of(material: Material, target: str, fixed: Mapping[str, Any]) -> tuple[Library, Usage]:
    """The material, with these values for its parameters of Python types."""
    own = material.program(target, **fixed)  # This also puts a mistake at its line.
    if any(binding.writable for binding in own.bindings if binding.name != "results"):
        raise Unsupported(f"{material.name} stores to an array, which a bundled material cannot")
    trace = _LibraryTrace(target)
    slots = [slot for slot in material.slots if is_concrete(slot.annotation)]
    kinds = tuple(slot.annotation for slot in slots)
    values = trace.borrow(record(kinds), "Values")
    result = trace.borrow(record(tuple(PBR._fields.values())), "Result")
    with trace.function(material.name) as body:
        masks.supply_masks(trace.mask)
        allow_fading(body)
        surface, whole = (body.value(kind, (body.claim("s"), ATOM)) for kind in (Surface, values))
        given = dict(zip((slot.name for slot in slots), unpacked(kinds, whole), strict=True))
        given = {name: origins.named(value, name) for name, value in given.items()}
        for slot in material.slots:
            if slot.name not in given:
                given[slot.name] = inputs.argument(slot, dict(fixed))
        pbr = body.settle(material(surface, **given))
        body.leave(packed([getattr(pbr, name) for name in PBR._fields]))
    if "thread" in body.needs:
        raise Unsupported(f"{material.name} reads its thread, which a bundled material cannot")
    listed = [(value._text, type(value), False) for value in (surface, whole)]
    header = trace.target.function_header(PREFIX + SHADE, listed, result, [_CONTEXT])
    program = trace.finish(SHADE, [*trace.declarations, (header, None), *body.text(), ("}", None)])
    channels = tuple(name for name in PBR._fields if name in trace.channels)
    attributes = own.attributes, own.required_attributes
    return (
        Library(
            program.source,
            program.parameters,
            program.bindings,
            tuple(trace.calls),
            program.computed,
        ),
        Usage(tuple(PBR._fields), channels, *attributes, tuple(sorted(own.reads))),
    )


class _PrefixedNames(Names):
    def claim(self, wish: str) -> str:
        return PREFIX + super().claim(wish)


class _Declared(dict[Hashable, Any]):
    """A trace's `once`, which turns each binding, and `stepped`, into an import."""

    def __init__(self, trace: _LibraryTrace) -> None:
        super().__init__()
        self._trace = trace

    def __setitem__(self, key: Hashable, made: Any) -> None:
        resource = made[-1] if isinstance(made, tuple) and made else made
        if isinstance(resource, Resource):
            self._trace.import_loads(resource)
        super().__setitem__(key, made)

    def get(self, key: Hashable, default: Any = None) -> Any:
        if isinstance(key, tuple) and key[:2] == (stepped, None):
            return _imported(self._trace.call_name({"call": "stepped"}), Surface)
        return super().get(key, default)


def _imported(name: str, result: type[Value]) -> Definition:
    return Definition(name, result, frozenset(["params"]), ((_CONTEXT, ATOM),), False)


def _call(name: str, result: type[V], *given: Value) -> V:
    body = active()

    def call(*values: Value) -> V:
        return body.temporary(result, _imported(name, result).call(body, [*map(body.use, values)]))

    found: V = opaque(call, *given)
    return found


class _LibraryTarget(Target):
    """What differs from a whole program, on any target."""

    trace: _LibraryTrace

    def passed(self, needs: set[str]) -> list[str]:
        return [_CONTEXT] if needs else []

    def construct(self, kind: type[Value], members: Sequence[Expression]) -> Expression:
        if kind is not Surface and kind is not Step:
            return super().construct(kind, members)
        call = {"call": "make", "type": kind.__name__, "fields": list(vars(kind)["_fields"])}
        return f"{self.trace.call_name(call)}({arguments(members)})", ATOM

    def constant_name(self, value: Value) -> str:
        if isinstance(value, Surface | Step):  # A constant cannot call a function.
            return self.spell(value)[0]
        return super().constant_name(value)

    def attribute(self, name: str, surface: Value) -> tuple[Any, Any] | None:
        function = self.trace.call_name({"call": "attribute", "name": name})
        return _call(function, Vec4, surface), inputs.uniform(presence_parameter(name), Bool, True)


class _WGSLLibrary(_LibraryTarget, WGSL):
    pass


class _CUDALibrary(_LibraryTarget, CUDA):
    def declared_need(self, need: str) -> str:
        return f"const {_IN}Context& {need}"


class _LibraryTrace(Trace):
    def __init__(self, target: str) -> None:
        super().__init__(target)
        self.target = {"wgsl": _WGSLLibrary, "cuda": _CUDALibrary}[target](self)
        self.names = _PrefixedNames(lambda _: False)
        self.once = _Declared(self)
        self.calls: list[Call] = []
        for name, kind in SHARED_TYPES.items():
            self.borrow(kind, name)

    def borrow(self, kind: Any, name: str) -> Any:
        """Uses a struct that the linker declares."""
        fields = Names(self.target.is_reserved)
        self.target._type_names.setdefault(kind, _IN + name)
        self.target._field_names[kind] = [fields.claim(field) for field in kind._fields]
        return kind

    def call_name(self, call: Call) -> str:
        if call not in self.calls:
            self.calls.append(call)
        return f"{_IN}call{self.calls.index(call)}"

    def add_field(self, wish: str, kind: type[V]) -> tuple[V, int]:
        offset, count = super().add_field(wish, kind)[1], kind._layout.words
        words = [(f"{_IN}word{offset + index}({_CONTEXT})", ATOM) for index in range(count)]
        text = self.target.construct(kind, words)[0] if words[1:] else words[0][0]
        return self.implicit_value(kind, text, "params"), offset

    def import_loads(self, resource: Resource[Any]) -> None:
        number = list(self.storage).index(resource._name)
        element = self.borrow(record((resource._kind,)), f"Element{number}")

        def load(_: Body, index: Any) -> Any:
            return unpacked([resource._kind], _call(f"{_IN}load{number}", element, index))[0]

        vars(resource)["_load"] = load

    def mask(self, mask: masks.Mask, surface: Any, distance: Any, samples: Any) -> Any:
        result = Vec3 if mask.name == masks.BEVEL else Float
        call = {"call": "mask", "mask": asdict(mask), "result": result.__name__}
        for name, value in (("distance", distance), ("samples", samples)):
            if value._literal is not None:
                call[name] = value.plain()
        return _call(self.call_name(call), result, surface, distance, samples)
