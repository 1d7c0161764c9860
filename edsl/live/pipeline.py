"""Two stages traced into whole shaders: their entry points, and what passes between them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ..calls.functions import Function
from ..derivatives import surfaces
from ..derivatives.tangents import has_floats
from ..errors import TraceError, TypeMismatch
from ..targets.forms import ATOM
from ..targets.raster import RasterTarget
from ..tracer import inputs
from ..tracer.body import Body, Line
from ..types.basic_types import Bool, Int, UInt, Vec4
from ..types.numeric import Numeric
from ..types.structs import Struct
from ..types.value import describe, is_concrete
from .function import declared_lines
from .interface import Pipeline, Port
from .mesh import across_pixels
from .supply import BUILT_INS, CONTEXT

VERTEX, FRAGMENT = "vertex", "fragment"
STAGE = "stage"  # in `Trace.once`, the one being traced
MOST_FIELDS = 15  # what WebGL 2 promises between the stages
_SEMANTICS = ("position", "normal", "tangent", "color")


class Stage(Function[Any]):
    """Called from another shader, it is an ordinary function."""

    def __init__(self, python: Callable[..., Any], kind: str) -> None:
        super().__init__(python)
        self.kind, slots = kind, self.signature.slots
        self.given: Any = slots[0].annotation if slots else None
        self.check_struct(self.given, f"the first parameter of {self.name}()")

    def check_struct(self, kind: Any, role: str) -> None:
        if not is_concrete(kind) or not issubclass(kind, Struct):
            raise self.mistake(f"{role} must be a @struct of numbers and vectors")
        for name, member in kind._fields.items():
            if not issubclass(member, Numeric) or member._storage == "bool":
                wanted = "Floats or integers, alone or in a vector"
                raise self.mistake(
                    f"{kind.__name__}.{name} must be {wanted}, not {member.__name__}"
                )
        if len(kind._fields) > MOST_FIELDS:
            raise self.mistake(f"{role} has more than {MOST_FIELDS} fields: pack them in Vec4s")

    def mistake(self, message: str) -> TypeMismatch:
        return TypeMismatch(message, self.signature.origin)


def trace_pipeline(target: RasterTarget, vertex: Stage, fragment: Stage) -> Pipeline:
    """GLSL's vertex shader is cut off before the fragment stage adds what it could not compile."""
    attributes = _ports(target, vertex.given, "vertex", _SEMANTICS)
    varyings = [
        replace(port, is_flat=kind._storage != "f32")
        for port, kind in zip(
            _ports(target, fragment.given, "varying"), fragment.given._members(), strict=True
        )
    ]
    clip = _built_in(target, "clip", Vec4, is_output=True)
    first, first_lines = _vertex(target, vertex, fragment, attributes, [clip, *varyings])
    alone = _text(target, vertex.name, first_lines)
    second, second_lines = _fragment(target, fragment, [replace(clip, is_output=False), *varyings])
    if target.has_one_entry:
        sources = alone, _text(target, fragment.name, second_lines)
    else:
        both = _text(target, fragment.name, [*first_lines, ("", None), *second_lines])
        sources = both, both
    found = attributes, target.supply.uniforms, target.supply.images.samplers
    return Pipeline(target.name, *sources, first, second, *map(tuple, found))  # type: ignore[arg-type]


def _text(target: RasterTarget, name: str, entries: Sequence[Line]) -> str:
    head = [*target.stage_opening(name), *target.supply.declarations()]
    lines = (text for text, _ in [*declared_lines(target), *entries])
    return "".join(f"{text}\n" for text in [*head, *lines])


def _ports(target: RasterTarget, kind: Any, role: str, named: Sequence[str] = ()) -> list[Port]:
    others = [field for field in kind._fields if field not in named]
    return [
        Port(
            target.trace.names.claim(f"{role}_{field}"),
            target.type_name(member),
            field,
            location,
            field.upper() if field in named else f"TEXCOORD{others.index(field)}",
        )
        for location, (field, member) in enumerate(kind._fields.items())
    ]


def _built_in(target: RasterTarget, name: str, kind: Any, is_output: bool = False) -> Port:
    text = target.built_ins.get(name) or target.trace.names.claim(name)
    return Port(text, target.type_name(kind), built_in=name, is_output=is_output)


def _run(body: Body, stage: Stage, ports: Sequence[Port]) -> tuple[Any, list[Port]]:
    """What the stage gives, and the built-in inputs that it has read."""
    target: Any = body.target
    supply, once = target.supply, body.trace.once
    once[STAGE], once[STAGE, "code"] = stage.kind, stage.signature.python.__code__
    supply.images.has_pixels = stage.kind == FRAGMENT
    # A function that the vertex stage has called reads its images in another way here.
    for key in [key for key in once if isinstance(key, tuple) and isinstance(key[0], Function)]:
        del once[key]
    try:
        slots = stage.signature.slots[1:]
        arguments = {slot.name: inputs.argument(slot, dict(supply.values)) for slot in slots}
    except TraceError as error:
        error.location = stage.signature.origin
        raise
    members = zip(stage.given._members(), ports, strict=True)
    fields = [body.value(kind, (port.name, ATOM)) for kind, port in members]
    given = body.settle(stage.given._assemble(fields), stage.signature.slots[0].name)
    if stage.kind == VERTEX:
        result = stage(given, **arguments)
    else:
        with surfaces.on_its_own(body, supply.wants, stage):
            result = surfaces.with_tangents_if_wanted(
                body, given, lambda each: stage(each, **arguments), _across_pixels
            )
    if CONTEXT in body.needs:
        raise stage.mistake(f"{stage.name}() must call its material through stages.shade() alone")
    return result, _feed_built_ins(body, target, stage)


def _across_pixels(given: Any) -> tuple[Any, ...]:
    members = [given._member(index) for index in range(len(given._fields))]
    pairs = [across_pixels(x) if has_floats(type(x)) else [x._zero()] * 2 for x in members]
    return tuple(type(given)._assemble(list(each)) for each in zip(*pairs, strict=True))


def _feed_built_ins(body: Body, target: RasterTarget, stage: Stage) -> list[Port]:
    ports: list[Port] = []
    lines = [f"{target.supply.context_type} {CONTEXT};"]
    for name, (field, kind, owner) in target.supply.built_ins.items():
        if BUILT_INS + name in body.needs:
            if owner != stage.kind:
                raise stage.mistake(f"stages.{name}() belongs in a {owner} stage")
            ports.append(_built_in(target, name, UInt if kind is Int else kind))
            lines.append(f"{CONTEXT}.{field} = {target.type_name(kind)}({ports[-1].name});")
    if ports:
        scope, text, origin = body.lines[0]
        body.lines[0] = scope, "\n".join([*lines, text]), origin
    return ports


def _entry(
    target: RasterTarget, body: Body, stage: Stage, ports: Sequence[Port]
) -> tuple[str, list[Line]]:
    name, header = target.stage_header(stage.kind, ports)
    return name, [*((text, None) for text in header), *body.text(), ("}", None)]


def _vertex(
    target: RasterTarget, stage: Stage, after: Stage, attributes: list[Port], outputs: list[Port]
) -> tuple[str, list[Line]]:
    with target.trace.function("main") as body:
        result, built_ins = _run(body, stage, attributes)
        if not isinstance(result, tuple) or [*map(type, result)] != [Vec4, after.given]:
            wanted = f"a Vec4 and the {after.given.__name__} that {after.name}() takes"
            raise stage.mistake(f"{stage.name}() must return {wanted}, not {describe(result)}")
        values = [result[0], *(getattr(result[1], name) for name in after.given._fields)]
        for port, value in zip(outputs, values, strict=True):
            body.statement(f"{port.name} = {body.use(value)[0]};")
    leaving = [replace(port, is_output=True) for port in outputs]
    return _entry(target, body, stage, [*attributes, *built_ins, *leaving])


def _fragment(target: RasterTarget, stage: Stage, given: list[Port]) -> tuple[str, list[Line]]:
    output = _built_in(target, "color", Vec4, is_output=True)
    with target.trace.function("main") as body:
        result, built_ins = _run(body, stage, given[1:])
        color, *rest = result if isinstance(result, tuple) else (result,)
        if type(color) is not Vec4 or [*map(type, rest)] not in ([], [Bool]):
            wanted = "a Vec4, or a Vec4 and a Bool"
            raise stage.mistake(f"{stage.name}() must return {wanted}, not {describe(result)}")
        for is_drawn in rest:
            body.statement(f"if ({body.use(~is_drawn)[0]}) {{ discard; }}")
        body.statement(target.color_output(output, body.use(color)[0]))
    return _entry(target, body, stage, [*given, *built_ins, output])
