"""The nodes round a material's Script node: what feeds it, and the Principled BSDF it feeds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...bake.maps import DEFAULTS
from ...edsl.program import Program
from ...edsl.targets.osl_shader import attribute_sockets, socket_values
from ...edsl.types.surface import FRAME, TIME
from ...runtime.convert import convert
from ...runtime.errors import BadArgument
from ..stored.anisotropy import for_principled

# For each socket of the Surface, the node and the output that supply it.
_SOURCES = {
    "UV": ("TexCoord", "UV"),
    "Position": ("TexCoord", "Object"),
    "ObjectNormal": ("TexCoord", "Normal"),
    "Generated": ("TexCoord", "Generated"),
    "WorldPosition": ("NewGeometry", "Position"),
    "WorldNormal": ("NewGeometry", "Normal"),
}
# A Normal Map node turns these colours into the axes of tangent space.
_AXES = {"Tangent": (1.0, 0.5, 0.5, 1.0), "Bitangent": (0.5, 1.0, 0.5, 1.0)}
_PRINCIPLED = {
    "BaseColor": "Base Color",
    "Alpha": "Alpha",
    "Metallic": "Metallic",
    "Roughness": "Roughness",
    "Emission": "Emission Color",
    "Normal": "Normal",
    "Ior": "IOR",
    "SpecularColor": "Specular Tint",
    "Clearcoat": "Coat Weight",
    "ClearcoatRoughness": "Coat Roughness",
    "ClearcoatNormal": "Coat Normal",
    "SheenColor": "Sheen Tint",
    "SheenRoughness": "Sheen Roughness",
    "Transmission": "Transmission Weight",
    "IridescenceIor": "Thin Film IOR",
    "AnisotropyDirection": "Tangent",
}
_WEIGHTS = {"Emission": "Emission Strength", "SheenColor": "Sheen Weight"}
_COLUMN, _ROW = 260, 280


def set_parameters(script: Any, program: Program, values: Mapping[str, Any]) -> None:
    """Put the values into the sockets, which come first and in the parameters' order."""
    sockets = iter(script.inputs)
    for parameter in program.parameters:
        value = values.get(parameter.name, parameter.default)
        if value is None:
            raise BadArgument(f"{parameter.name} has no default, so it needs a value")
        checked = convert(parameter.name, parameter.layout, value, 0)
        for part in socket_values(parameter.layout, checked if checked.ndim else checked[()]):
            socket = next(sockets)
            kind = {"INT": int, "BOOLEAN": bool, "VALUE": float}.get(socket.type)
            padding = [1.0] * (socket.type == "RGBA")
            socket.default_value = kind(part) if kind else [*map(float, part), *padding]
            if parameter.name in (FRAME, TIME):
                _follow_clock(socket, in_seconds=parameter.name == TIME)


def _follow_clock(socket: Any, in_seconds: bool) -> None:
    """Blender evaluates expressions as simple as these even where Python may not run."""
    driver = socket.driver_add("default_value").driver
    for name in ("fps", "fps_base") if in_seconds else ():
        variable = driver.variables.new()
        variable.name, variable.type = name, "CONTEXT_PROP"
        (target,) = variable.targets
        target.context_property, target.data_path = "ACTIVE_SCENE", f"render.{name}"
    driver.expression = "frame * fps_base / fps" if in_seconds else "frame"


def wire(tree: Any, script: Any, program: Program) -> None:
    """Add everything but the Script node."""
    wiring = _Wiring(tree, script)
    wiring.feed_script(program)
    wiring.feed_bsdf()


class _Wiring:
    def __init__(self, tree: Any, script: Any) -> None:
        self._tree, self._script = tree, script
        self._rows: dict[int, int] = {}
        self._shared: dict[str, Any] = {}
        script.location, script.width = (-2 * _COLUMN, 0), 200

    def _add(self, kind: str, column: int) -> Any:
        node = self._tree.nodes.new(f"ShaderNode{kind}")
        row = self._rows[column] = self._rows.get(column, -1) + 1
        node.location, node.select = (column * _COLUMN, -row * _ROW), False
        return node

    def _math(self, operation: str, *operands: Any) -> Any:
        node = self._add("Math", -1)
        node.operation = operation
        for socket, operand in zip(node.inputs, operands, strict=False):
            if isinstance(operand, float):
                socket.default_value = operand
            else:
                self._tree.links.new(operand, socket)
        return node.outputs[0]

    def _axis(self, name: str) -> Any:
        node = self._add("NormalMap", -3)
        node.label, node.inputs["Color"].default_value = name, _AXES[name]
        return node.outputs[0]

    def feed_script(self, program: Program) -> None:
        link, inputs = self._tree.links.new, self._script.inputs
        for name, (kind, output) in _SOURCES.items():
            if name in inputs:
                if kind not in self._shared:
                    self._shared[kind] = self._add(kind, -3)
                link(self._shared[kind].outputs[output], inputs[name])
        for name in _AXES:
            if name in inputs:
                link(self._axis(name), inputs[name])
        for slot, attribute in enumerate(program.attributes):
            node = self._add("Attribute", -3)
            node.attribute_name = attribute
            for output, name in zip(("Vector", "Alpha"), attribute_sockets(slot), strict=True):
                link(node.outputs[output], inputs[name])

    def feed_bsdf(self) -> None:
        link, outputs = self._tree.links.new, self._script.outputs
        bsdf = self._add("BsdfPrincipled", 0)
        result = self._add("OutputMaterial", 1)
        result.location.x += 60
        link(bsdf.outputs[0], result.inputs["Surface"])
        for name in ("Coat Roughness", "Sheen Roughness"):  # glTF's defaults are not Blender's
            bsdf.inputs[name].default_value = 0
        for channel in outputs:
            if channel.name in _PRINCIPLED:
                link(channel, bsdf.inputs[_PRINCIPLED[channel.name]])
            if channel.name in _WEIGHTS:
                bsdf.inputs[_WEIGHTS[channel.name]].default_value = 1
        if "Specular" in outputs:
            link(
                self._math("MULTIPLY", outputs["Specular"], 0.5), bsdf.inputs["Specular IOR Level"]
            )
        self._feed_highlight(bsdf)
        if "Unlit" in outputs:
            either = self._add("MixShader", 0)
            parts = outputs["Unlit"], bsdf.outputs[0], outputs["BaseColor"]
            for part, socket in zip(parts, either.inputs, strict=True):
                link(part, socket)
            link(either.outputs[0], result.inputs["Surface"])
        if "Height" in outputs:
            bump = self._add("Bump", -1)
            bump.inputs["Distance"].default_value = 1
            for name in ("Height", "Normal"):
                if name in outputs:
                    link(outputs[name], bump.inputs[name])
            link(bump.outputs[0], bsdf.inputs["Normal"])
        if "AttenuationDistance" in outputs and "AttenuationColor" in outputs:
            volume = self._add("VolumeAbsorption", 1)
            link(outputs["AttenuationColor"], volume.inputs["Color"])
            link(
                self._math("DIVIDE", 1.0, outputs["AttenuationDistance"]), volume.inputs["Density"]
            )
            link(volume.outputs[0], result.inputs["Volume"])

    def _feed_highlight(self, bsdf: Any) -> None:
        link, outputs = self._tree.links.new, self._script.outputs
        if "Anisotropy" in outputs and "AnisotropyDirection" not in outputs:
            link(self._axis("Tangent"), bsdf.inputs["Tangent"])
        if "Anisotropy" in outputs:
            given = outputs["Roughness"], outputs["Anisotropy"]
            shape = for_principled(lambda _name, *rest: self._math(*rest), *given)
            for name, value in zip(("Roughness", "Anisotropic"), shape, strict=True):
                link(value, bsdf.inputs[name])
        if "Iridescence" in outputs:  # Blender's film has no weight.
            thickness = outputs.get("IridescenceThickness", DEFAULTS["iridescence_thickness"])
            film = self._math("MULTIPLY", self._math("ROUND", outputs["Iridescence"]), thickness)
            link(film, bsdf.inputs["Thin Film Thickness"])
