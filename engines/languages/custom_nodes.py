"""An include file for Unity's Custom Function node, or for Unreal's Custom node.

All that it reads comes in through the node's own ports, so it names nothing of the engine's
pipeline. Its meshes are taken to come through the engine's glTF importer.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from typing import NamedTuple

from ...edsl.live.interface import CLOCK, SURFACE, LiveFunction
from ...edsl.targets.hlsl import HLSL
from ...edsl.tracer.body import INDENT
from ...edsl.tracer.names import Names, identifier
from ...edsl.types.pbr import CORE_CHANNELS, DIRECTIONS, PBR
from ..controls import Control
from ..feed import Feed, directions_read
from ..live import Live
from ..pictures import MASKS
from .conventions import UNITY, UNREAL, Conventions
from .files import image_files, quoted

_LONGEST_NAME = 16
_NAMES = {"occlusion": "AmbientOcclusion"}
_UNITY_TYPES = {"float": "Float", "bool": "Boolean", "float4x4": "Matrix 4"}


class _Port(NamedTuple):
    type: str
    name: str
    about: str


def _camel(text: str) -> str:
    return identifier(text).title().replace("_", "")


def _float_type(count: int) -> str:
    return "float" + str(count) * (count > 1)


def _function_name(stem: str) -> str:
    """Two files must not share it, even if neither's name has a Latin letter."""
    name = _camel(stem)[:_LONGEST_NAME]
    is_whole = name.lower() == stem.lower().replace("_", "")
    return f"{name}{'' if is_whole else format(zlib.crc32(stem.encode()), '08X')}Material"


def include_file(live: Live, engine: Conventions, stem: str) -> str:
    """Its names all begin with the file's, so that one graph can use several materials."""
    name = _function_name(stem)
    function = live.function(engine.language, as_arguments=True, prefix=f"{name}_")
    node = _Node(live, engine, function, stem)
    outputs = list(node.outputs())
    if max(node.sets, default=0) >= engine.most_uv_sets:
        live.warnings.append(
            f"{live.name} reads {max(node.sets) + 1} UV sets, and the UV node for "
            f"{stem}{engine.ending} may offer only {engine.most_uv_sets}"
        )
    body = [*node.lines, f"{function.result} pbr = {function.entry}({', '.join(node.arguments)});"]
    body += [f"{port.name} = {formula};" for port, formula in outputs]
    ports = [port for port, _ in outputs]
    declared = [text for each in node.ports for text in _parameters(engine, each)]
    declared += [f"out {each.type} {each.name}" for each in ports]
    steps = (_unity_steps if engine is UNITY else _unreal_steps)(name, node.ports, ports)
    comment = [
        f"The material {quoted(live.name)}, for the meshes of {quoted(stem + '.glb')}.",
        *steps,
    ]
    guard = f"{name.upper()}_INCLUDED"
    return "\n".join(
        [
            *(f"// {line}".rstrip() for line in comment),
            f"\n#ifndef {guard}\n#define {guard}\n",
            function.source + f"void {name}{'_float' * (engine is UNITY)}(",
            ",\n".join(INDENT + each for each in declared),
            ") {",
            *(INDENT + line for line in body),
            "}\n\n#endif\n",
        ]
    )


def _parameters(engine: Conventions, port: _Port) -> list[str]:
    """Unreal hands over a texture with a sampler, which is named after it."""
    if port.type != "Texture2D":
        return [f"{port.type} {port.name}"]
    if engine is UNITY:
        return [f"UnityTexture2D {port.name}"]
    return [f"Texture2D {port.name}", f"SamplerState {port.name}Sampler"]


def _unity_steps(name: str, inputs: list[_Port], outputs: list[_Port]) -> list[str]:
    def listed(port: _Port) -> str:
        kind = _UNITY_TYPES.get(port.type, port.type.replace("float", "Vector "))
        return f"  {port.name} ({kind}){': ' * bool(port.about)}{port.about}"

    return [
        "In a Shader Graph, add a Custom Function node. Set its Type to File, its Source to this",
        f"file, its Name to {name} and its Precision to Single. Give it these ports, in order.",
        *("", "Inputs:", *map(listed, inputs)),
        *("", "Outputs:", *map(listed, outputs)),
    ]


def _unreal_steps(name: str, inputs: list[_Port], outputs: list[_Port]) -> list[str]:
    first, *rest = outputs
    given = [text.partition(" ")[2] for each in inputs for text in _parameters(UNREAL, each)]
    given += [each.name for each in outputs]
    return [
        "Put this file in a folder of shaders that Unreal knows, and add it to the Include File",
        "Paths of a Custom node. Its Output Type is CMOT Float 3, for the base colour.",
        "Its Code is:",
        "",
        f"  float3 {first.name}; {name}({', '.join(given)}); return {first.name};",
        "",
        "Give the mesh full precision UVs, and no lightmap UVs in place of those that it has.",
        *("", "Inputs:", *(f"  {each.name}: {each.about}" for each in inputs)),
        *("", "Additional Outputs:"),
        *(f"  {each.name} (CMOT Float {each.type[5:] or 1})" for each in rest),
    ]


class _Node:
    """Its ports are added as the function's arguments are found to need them."""

    def __init__(self, live: Live, engine: Conventions, function: LiveFunction, stem: str) -> None:
        self._live, self._engine, self._function, self._stem = live, engine, function, stem
        self.ports: list[_Port] = []
        self.lines: list[str] = []
        self.sets: set[int] = set()
        self._made: dict[object, str] = {}
        self._names = Names(HLSL.reserved.__contains__)
        self._outputs = self._output_names()
        used = directions_read(live, function.inputs)
        used -= {"tangent", "bitangent", "world_normal"} - self._frame_read()
        feed = Feed(
            live=live,
            directions={name: self._direction(name) for name in engine.nodes if name in used},
            uv_set=self._uv_set,
            mask_row=self._mask_row,
            control=lambda name: self._control(live.controls[name]),
            time=self._port("float", "Time", "Time") if self._reads(CLOCK) else "",
            pose=self._pose,
            vector=lambda *parts: f"{_float_type(len(parts))}({', '.join(parts)})",
        )
        self._feed = feed
        self.arguments = feed.arguments(function.inputs)
        self.arguments += [self._uniform(each.parameter, each.type) for each in function.uniforms]
        images, _ = image_files(live, function.samplers, stem)
        for each in function.samplers:
            self.arguments += self._texture(each.parameter, **images[each.name])

    def _reads(self, role: str) -> set[str]:
        return {each.source for each in self._function.inputs if each.role == role}

    def _frame_read(self) -> set[str]:
        has_bevel = "bevel" in self._reads("mask")
        return set(self._engine.nodes) if has_bevel else self._reads(SURFACE)

    def _port(self, kind: str, wish: str, about: str) -> str:
        self.ports.append(_Port(kind, self._names.claim(wish), about))
        return self.ports[-1].name

    def _local(self, kind: str, name: str, text: str) -> str:
        """Ports begin with a capital, and these do not."""
        self.lines.append(f"{kind} {name} = {text};")
        return name

    def _direction(self, name: str) -> str:
        engine = self._engine
        wish = _camel(f"object_{name}" if name in ("position", "normal") else name)
        text = engine.to_y_up.format(self._port("float3", wish, engine.nodes[name]))
        sign = "-" * (name == "bitangent" and engine.is_v_down)
        return self._local("float3", name, sign + text + engine.metres * ("position" in name))

    def _uv_set(self, number: int) -> str:
        if number not in self.sets:
            self.sets.add(number)
            node = (
                f"UV, channel UV{number}" if self._engine is UNITY else f"TexCoord, index {number}"
            )
            port = self._port("float2", f"TexCoord{number}", node)
            text = f"float2({port}.x, 1.0 - {port}.y)" if self._engine.is_v_down else port
            self._local("float2", f"uv{number}", text)
        return f"uv{number}"

    def _texture(
        self, wish: str, file: str, is_srgb: bool, filter: str, wrap: str, **_: str
    ) -> list[str]:
        settings = f"sRGB {'on' if is_srgb else 'off'}, uncompressed, {filter}, {wrap}"
        port = self._port("Texture2D", _camel(wish) + "Map", f"{quoted(file)}: {settings}")
        is_unity = self._engine is UNITY
        return [f"{port}.tex", f"{port}.samplerstate"] if is_unity else [port, f"{port}Sampler"]

    def _mask_row(self, row: int) -> str:
        if MASKS not in self._made:
            file = f"{self._stem}_{MASKS}.png"
            image, state = self._texture("mask", file, False, "linear", "clamp")
            self._made[MASKS] = f"{image}.Sample({state}, float2({{}}, {{}})).xyz"
        if (MASKS, row) not in self._made:
            flip = "1.0 - " * self._engine.is_v_down
            text = self._feed.mask_lookup(row, lambda u, v: self._made[MASKS].format(u, flip + v))
            self._made[MASKS, row] = self._local("float3", f"masks{row}", text)
        return self._made[MASKS, row]

    def _pose(self, is_inverse: bool) -> str:
        name = "WorldToObject" if is_inverse else "ObjectToWorld"
        if self._engine is UNITY:
            about = f"Transformation Matrix, {'Inverse ' * is_inverse}Model"
            matrix = self._port("float4x4", name, about)
        else:
            way = "from World to Local" if is_inverse else "from Local to World"
            axes = zip("XYZ", ("(1, 0, 0)", "(0, 1, 0)", "(0, 0, 1)"), strict=True)
            ports = [
                self._port("float3", name + x, f"{v}, through Transform {way}") for x, v in axes
            ]
            origin = self._port("float3", f"{name}Origin", f"0, through TransformPosition {way}")
            columns = [*(f"float4({port}, 0.0)" for port in ports), f"float4({origin}, 1.0)"]
            matrix = f"transpose(float4x4({', '.join(columns)}))"
        there, back = (f"float4x4({rows}, 0, 0, 0, 1)" for rows in self._engine.to_z_up)
        return self._local(
            "float4x4", name[0].lower() + name[1:], f"mul({there}, mul({matrix}, {back}))"
        )

    def _control(self, control: Control) -> str:
        if control not in self._made:
            is_switch = control.layout.name == "Bool" and self._engine is UNITY
            value = ", ".join(f"{number:.10g}" for number in control.numbers)
            about = (
                f"{quoted(control.label)}, set to {value}{', a linear colour' * control.is_color}"
            )
            kind = "bool" if is_switch else _float_type(len(control.numbers))
            # The ending keeps it from the engine's own types, such as Light.
            self._made[control] = self._port(kind, f"{_camel(control.key)}Value", about)
        return self._made[control]

    def _uniform(self, parameter: str, kind: str) -> str:
        """Neither node has ports for integers."""
        port = self._control(self._live.controls[parameter])
        if kind.startswith("float"):
            return port
        return f"{kind}({port})" if kind.startswith("bool") else f"{kind}(round({port}))"

    def _output_names(self) -> dict[str, str]:
        wanted = {*CORE_CHANNELS, *self._live.channels}
        if "ior" in wanted and "specular" in self._engine.outputs:
            wanted.add("specular")
        renamed = _NAMES | {channel: name for channel, (name, _) in self._engine.outputs.items()}
        channels = filter(wanted.__contains__, PBR._fields)
        return {each: self._names.claim(renamed.get(each, _camel(each))) for each in channels}

    def outputs(self) -> Iterator[tuple[_Port, str]]:
        fields = {channel: f"pbr.{field}" for channel, field in self._function.fields.items()}
        for channel, name in self._outputs.items():
            size = PBR._fields[channel]._size
            formula = self._engine.outputs.get(channel, ("", f"{{{channel}}}"))[1].format(**fields)
            if channel in DIRECTIONS and self._engine.is_v_down:
                formula += f" * float{size}({', '.join(['1.0', '-1.0', '1.0'][:size])})"
            yield (
                _Port(_float_type(size), name, "in tangent space" * (channel in DIRECTIONS)),
                formula,
            )
