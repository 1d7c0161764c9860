"""The outside of an OSL shader: its sockets, and the Surface that it gathers from Cycles.

Each part of the Surface is a socket whose default comes from OSL's globals. Cycles exports an
attribute, and shifts a position for a Bump node, only if one of its own nodes supplies it.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..masks import supply_masks
from ..program import Layout, Parameter, Program
from ..tracer.body import INDENT, Body, Line
from ..tracer.names import Names
from ..types.basic_types import Bool, Color, Float, Vec2, Vec3, Vec4
from ..types.pbr import CORE_CHANNELS, DIRECTIONS, PBR
from ..types.surface import Step, Surface
from ..types.value import Value
from .forms import ATOM
from .osl_masks import TracedMasks

if TYPE_CHECKING:
    from ..calls.material import Material
    from .osl import OSL

# For each field of Surface: its socket, with that socket's type and default.
SURFACE_SOCKETS = {
    "uv": ("UV", "vector", 'read_vector("geom:uv")'),
    "position": ("Position", "point", 'transform("object", P)'),
    "normal": ("ObjectNormal", "normal", 'normalize(transform("object", N))'),
    "world_position": ("WorldPosition", "point", "P"),
    "world_normal": ("WorldNormal", "normal", "N"),
    "generated": ("Generated", "vector", 'read_vector("geom:generated")'),
}
_STEP = 0.1  # of a pixel, as in Cycles' Bump node
_READ_VECTOR = """\
vector read_vector(string name) {
    vector value = 0;
    getattribute(name, value);
    return value;
}"""
_READ_ALPHA = """\
float read_alpha(string name) {
    float value[4];
    return getattribute(name, value) ? value[3] : 1.0;
}"""
_HAS_ATTRIBUTE = """\
int has_attribute(string name) {
    vector value = 0;
    return getattribute(name, value);
}"""
_FRAME = """\
// Without a UV map, a Normal Map node gives the normal whatever it is asked.
int has_frame = length(cross(Tangent, Bitangent)) > 0.001;
{0}.row0 = has_frame ? side * Tangent : normalize(dPdu);
{0}.row1 = has_frame ? side * Bitangent : cross(side * N, normalize(dPdu));
{0}.row2 = side * N;"""
_NOTE = "// Note: "
_OWN_NAMES = ("Tangent", "Bitangent", "side", "has_frame", "s", "result")


def output_socket(channel: str) -> str:
    """The name of a PBR channel's socket, such as BaseColor."""
    return channel.title().replace("_", "")


def notes(program: Program) -> list[str]:
    """Where the shader differs from a bake of its material."""
    rows = program.source.split("\n")
    return [row.removeprefix(_NOTE) for row in rows if row.startswith(_NOTE)]


def attribute_sockets(slot: int) -> tuple[str, str]:
    """The sockets of one of `Program.attributes`: its first three components, and its fourth."""
    return f"Attribute{slot}", f"Attribute{slot}Alpha"


def socket_values(layout: Layout, value: Any) -> list[Any]:
    """A parameter's value, cut up for its sockets. These are the shader's first inputs."""
    return list(_cut(layout, layout.shape, value))


def _cut(layout: Layout, shape: tuple[int, ...], value: Any) -> Iterator[Any]:
    is_vector = layout.scalar == "f32" and "Float" not in layout.name
    if len(shape) == 1 and is_vector:
        yield (*value, 0.0)[:3]
        yield from value[3:]
    elif shape:
        for item in value:
            yield from _cut(layout, shape[1:], item)
    elif layout.fields:
        for name, part in layout.fields:
            yield from _cut(part, part.shape, value[name])
    else:
        yield (int(value) + 2**31) % 2**32 - 2**31 if layout.scalar == "u32" else value


def _flat(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | tuple | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _flat(item)
    else:
        yield value


def _quoted(text: str) -> str:
    return json.dumps("".join(c if c.isprintable() else " " for c in text), ensure_ascii=False)


class ShaderWriter:
    """Notes what a material reads, and then writes the shader that calls it."""

    def __init__(self, target: OSL) -> None:
        self._target = target
        self._read: set[str] = set()
        self._masks = TracedMasks()
        self._attributes: dict[str, list[Any]] = {}
        self._inputs: list[str] = []
        self._setup: list[str] = []

    def note_read(self, kind: type[Value], index: int) -> None:
        if kind is Surface or kind is Step:
            self._read.add(list(kind._fields)[index])

    def attribute(self, name: str, surface: Any) -> tuple[Any, Any]:
        """`weights` counts the steps that a Surface has been moved by."""
        if name not in self._attributes:
            wishes = {"": Vec4, "_dx": Vec4, "_dy": Vec4, "_exists": Bool}
            add = self._target.trace.add_field
            self._attributes[name] = [add(name + end, kind)[0] for end, kind in wishes.items()]
        value, along_x, along_y, exists = self._attributes[name]
        return value + along_x * surface.weights.x + along_y * surface.weights.y, exists

    def write(self, material: Material, fixed: Mapping[str, Any]) -> Program:
        target, trace = self._target, self._target.trace
        outputs = list(map(output_socket, PBR._fields))
        own = {*_OWN_NAMES, *outputs, *(name for name, _, _ in SURFACE_SOCKETS.values())}
        with trace.function(material.name) as body:
            body.names.used.update(own)
            self._shade(body, material, fixed)
        # The entry is named last, so that the function keeps the material's own name.
        entry = trace.names.claim(f"{material.name}_shader")
        taken = own | body.names.used | trace.names.used
        taken |= {name for slot in range(len(trace.attributes)) for name in attribute_sockets(slot)}
        names = Names(lambda name: name in taken or target.is_reserved(name))
        for parameter in trace.parameters:
            self._add_parameter(parameter, names)
        self._add_surface()
        for slot, name in enumerate(trace.attributes):
            self._add_attribute(name, *attribute_sockets(slot))
        sockets = ",\n".join(INDENT + socket for socket in [*self._inputs, *self._outputs()])
        setup = ["Params params;"] * bool(trace.fields) + self._setup
        lines: list[Line] = [
            *self._declarations(),
            (f"shader {entry}(\n{sockets}\n) {{", material.signature.origin),
            *((INDENT + row, None) for text in setup for row in text.split("\n")),
            *body.text(),
            ("}", None),
        ]
        return trace.finish(entry, lines)

    def _declarations(self) -> list[Line]:
        target, trace = self._target, self._target.trace
        fields = [(field.name, target.type_name(field.kind)) for field in trace.fields]
        head = [_NOTE + note for note in self._masks.notes] + target.vector_structs
        head += [target.struct("Params", fields)] if fields else []
        return [*((f"{text}\n", None) for text in head), *trace.declarations]

    def _channels(self) -> list[str]:
        return [
            name for name in PBR._fields if name in {*CORE_CHANNELS, *self._target.trace.channels}
        ]

    def _shade(self, body: Body, material: Material, fixed: Mapping[str, Any]) -> None:
        surface = body.value(Surface, ("s", ATOM))
        supply_masks(self._masks)
        result = material.shade(surface, fixed)
        for channel in self._channels():
            value = getattr(result, channel)
            if channel in DIRECTIONS:
                direction = Vec3(value, 0) if type(value) is Vec2 else value
                value = surface.to_world(direction) * body.value(Float, ("side", ATOM))
            body.statement(f"{output_socket(channel)} = {body.use(value)[0]};")

    def _outputs(self) -> Iterator[str]:
        for channel in self._channels():
            kind = "color" if PBR._fields[channel] is Color else "float"
            declared = "normal" if channel in DIRECTIONS else kind
            # A shader that has given up on an endless loop leaves its outputs as they began.
            default = (
                "color(1, 0, 1)" if channel == "base_color" else "1" if channel == "alpha" else 0
            )
            yield f"output {declared} {output_socket(channel)} = {default}"

    def _add_parameter(self, parameter: Parameter, names: Names) -> None:
        target = self._target
        numbers = dict(zip(parameter.offsets, _flat(parameter.default), strict=False))
        for field in target.trace.fields:
            if field.offset not in parameter.offsets:
                continue
            kind: Any = field.kind
            given = [numbers.get(field.offset + index) or 0 for index in range(kind._size)]
            is_bool = isinstance(numbers.get(field.offset), bool)
            texts = [target.number(number, kind._storage) for number in given]
            metadata = self._metadata(parameter, kind._storage, is_bool)
            places = [f".{letter}" for letter in "xyzw"[: kind._size]] if given[1:] else [""]
            sockets = []
            if kind._storage == "f32" and kind._size > 1:
                triple = "color" if kind is Color else "vector"
                name = names.claim(field.name)
                self._inputs.append(
                    f"{triple} {name} = {triple}({', '.join([*texts, '0.0'][:3])}){metadata}"
                )
                sockets += [name + place for place in places[:3]] if kind is Vec4 else [name]
                places, texts = places[3:], texts[3:]
            for place, text in zip(places, texts, strict=True):
                sockets.append(names.claim(field.name + place))
                single = "float" if kind._storage == "f32" else "int"
                self._inputs.append(f"{single} {sockets[-1]} = {text}{metadata}")
            value = sockets[0]
            if sockets[1:]:
                value = f"{target.type_name(kind)}({', '.join(sockets)})"
            self._setup.append(f"{target.uniform(field.name)} = {value};")

    def _metadata(self, parameter: Parameter, storage: str, is_bool: bool) -> str:
        items = ['string widget = "checkBox"'] if is_bool else []
        for name, limit in (("min", parameter.min), ("max", parameter.max)):
            if limit is not None and storage == "f32" and abs(limit) < 3.4e38:
                items.append(f"float {name} = {float(limit)!r}")
            elif limit is not None and abs(limit) < 2**31:
                items.append(f"int {name} = {int(limit)}")
        layout = parameter.layout
        has_one_socket = layout.name in ("Vec2", "Vec3", "Color") or layout.words == 1
        if has_one_socket and not parameter.name.isascii():
            items.append(f"string label = {_quoted(parameter.name)}")  # OSL's own names are ASCII
        if parameter.description:
            items.append(f"string help = {_quoted(parameter.description)}")
        return f" [[ {', '.join(items)} ]]" if items else ""

    def _add_surface(self) -> None:
        target, read, setup = self._target, self._read, self._setup

        def member(kind: Any, name: str) -> str:
            return target.field_name(kind, list(kind._fields).index(name))

        setup.append(f"{target.type_name(Surface)} s;")
        if read & {"normal", "world_normal", "tangent_frame"}:
            setup.append("// Cycles turns normals towards the viewer, and a bake does not.")
            setup.append("float side = backfacing() ? -1.0 : 1.0;")
        steps = [(step, d) for step, d in (("step_x", "Dx"), ("step_y", "Dy")) if step in read]
        for name, (socket, kind, default) in SURFACE_SOCKETS.items():
            if name not in read:
                continue
            if "read_vector" in default:
                target.prelude(_READ_VECTOR)
            self._inputs.append(f"{kind} {socket} = {default}")
            value = f"side * {socket}" if kind == "normal" else socket
            setup.append(f"s.{member(Surface, name)} = {value};")
            setup += [f"s.{s}.{member(Step, name)} = {_STEP} * {d}({value});" for s, d in steps]
        if "tangent_frame" in read:
            self._inputs += ["vector Tangent = dPdu", "vector Bitangent = dPdu"]
            setup.append(_FRAME.format("s.tangent_frame"))
        if "weights" in read:
            setup.append("s.weights = 0;")
            setup += [
                f"s.{s}.weights = vector({int(d == 'Dx')}, {int(d == 'Dy')}, 0);" for s, d in steps
            ]

    def _add_attribute(self, name: str, colour: str, alpha: str) -> None:
        for text in (_READ_VECTOR, _READ_ALPHA, _HAS_ATTRIBUTE):
            self._target.prelude(text)
        quoted = _quoted(name)
        self._inputs.append(f"vector {colour} = read_vector({quoted}) [[ string help = {quoted} ]]")
        self._inputs.append(f"float {alpha} = read_alpha({quoted})")
        *vectors, exists = (value._text for value in self._attributes[name])
        patterns = ("{}", f"{_STEP} * Dx({{}})", f"{_STEP} * Dy({{}})")
        for field, pattern in zip(vectors, patterns, strict=True):
            parts = (f"{colour}.x", f"{colour}.y", f"{colour}.z", alpha)
            self._setup.append(f"{field} = Vec4({', '.join(map(pattern.format, parts))});")
        self._setup.append(f"{exists} = has_attribute({quoted});")
