"""A Principled material over baked maps, wired the way that the glTF exporter reads."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, cast

import bpy

from ...bake.maps import DEFAULTS, MAPS, Maps
from ...bake.result import BakedSet

GLTF_GROUP = "glTF Material Output"  # the exporter finds occlusion and thickness by this name

# Channels that go straight into an input of the Principled BSDF, and the factor between the two.
_INPUTS = {
    "base_color": ("Base Color", 1.0),
    "metallic": ("Metallic", 1.0),
    "roughness": ("Roughness", 1.0),
    "ior": ("IOR", 1.0),
    "specular": ("Specular IOR Level", 0.5),
    "specular_color": ("Specular Tint", 1.0),
    "clearcoat": ("Coat Weight", 1.0),
    "clearcoat_roughness": ("Coat Roughness", 1.0),
    "transmission": ("Transmission Weight", 1.0),
}
_PLACES = {slot.channel: (name, slot) for name, slots in MAPS.items() for slot in slots}
_COLUMN = 300


def with_nodes(material: Any) -> Any:
    """The material's node tree, which Blender 4 makes only on request."""
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    return material.node_tree


def wire(material: Any, baked: BakedSet, images: Mapping[str, Any], uv_map: str) -> None:
    """Replace the material's nodes. `images` has one for each map that needs a texture."""
    tree = with_nodes(material)
    tree.nodes.clear()
    maps = baked.first
    wiring = _Wiring(tree, maps, images, uv_map)
    wiring.build(baked.alpha_mode)
    for node in wiring.textures.values():
        # Repeating would blend the far side of the map into islands that touch its edge.
        node.extension = "REPEAT" if baked.planned.repeats else "EXTEND"
    material.surface_render_method = "BLENDED" if baked.alpha_mode == "BLEND" else "DITHERED"
    material.use_backface_culling = not baked.planned.members[0].material.double_sided
    color = maps.constants.get("base_color", DEFAULTS["base_color"])
    material.diffuse_color = (*color, 1.0)


class _Wiring:
    def __init__(self, tree: Any, maps: Maps, images: Mapping[str, Any], uv_map: str) -> None:
        self.tree, self.maps, self.uv_map = tree, maps, uv_map
        self.rows: dict[int, float] = {}
        self.output = self.add("OutputMaterial", 1)
        self.bsdf = self.add("BsdfPrincipled", 0)
        tree.links.new(self.bsdf.outputs[0], self.output.inputs["Surface"])
        self.textures: dict[str, Any] = {}
        self.splits: dict[str, Any] = {}
        if images:
            uv = self.add("UVMap", -4, uv_map=uv_map).outputs[0]
            for name, image in images.items():
                self.textures[name] = self.add("TexImage", -3, uv, image=image, name=name)
            # The active image is the one that the viewport's solid mode shows.
            tree.nodes.active = next(iter(self.textures.values()))

    def add(self, kind: str, column: int, *inputs: Any, **properties: Any) -> Any:
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        for name, value in properties.items():
            setattr(node, name, value)
        node.location = (column * _COLUMN, self.rows.get(column, 0))
        node.select = False
        self.rows[column] = node.location.y - (300 if kind == "TexImage" else 200)
        for socket, value in zip((s for s in node.inputs if s.enabled), inputs, strict=False):
            self.feed(socket, value)
        return node

    def feed(self, socket: Any, value: Any) -> None:
        if isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        else:
            socket.default_value = (*value, 1.0) if socket.type == "RGBA" else value

    def math(self, operation: str, *inputs: Any) -> Any:
        return self.add("Math", -1, *inputs, operation=operation).outputs[0]

    def is_default(self, channel: str) -> bool:
        value = self.maps.constants.get(channel)
        if isinstance(DEFAULTS[channel], tuple) and value is not None:
            value = tuple(value)
        return bool(value == DEFAULTS[channel])

    def texels(self, channel: str) -> Any:
        name, slot = _PLACES[channel]
        color, alpha = self.textures[name].outputs[:2]
        if slot.width > 1:
            return color
        if slot.first == 3:
            return alpha
        if name not in self.splits:
            self.splits[name] = self.add("SeparateColor", -2, color)
        return self.splits[name].outputs[slot.first]

    def value(self, channel: str, factor: float = 1.0) -> Any:
        """A channel as a socket's value if it is constant, or else as an output to link."""
        if channel in self.maps.constants:
            constant = self.maps.constants[channel]
            return constant if factor == 1 else constant * factor
        factor *= self.maps.scales.get(channel, 1.0)
        texels = self.texels(channel)
        if factor == 1:
            return texels
        if texels.type != "RGBA":
            return self.math("MULTIPLY", texels, factor)
        mix = self.add("Mix", -1, 1, texels, (factor,) * 3, data_type="RGBA", blend_type="MULTIPLY")
        return next(socket for socket in mix.outputs if socket.enabled)

    def build(self, alpha_mode: str) -> None:
        inputs = self.bsdf.inputs
        for channel, (name, factor) in _INPUTS.items():
            # The exporter would write a coat for a roughness that is not Blender's default.
            if channel != "clearcoat_roughness" or not self.is_default("clearcoat"):
                self.feed(inputs[name], self.value(channel, factor))
        if alpha_mode != "OPAQUE":
            alpha = self.value("alpha")
            self.feed(inputs["Alpha"], self.math("ROUND", alpha) if alpha_mode == "MASK" else alpha)
        for channel, name in (("normal", "Normal"), ("clearcoat_normal", "Coat Normal")):
            if channel not in self.maps.constants:
                node = self.add("NormalMap", -1, uv_map=self.uv_map)
                self.feed(node.inputs["Color"], self.texels(channel))
                self.feed(inputs[name], node.outputs[0])
        if not self.is_default("sheen_color"):
            self.feed(inputs["Sheen Weight"], 1.0)
            self.feed(inputs["Sheen Tint"], self.value("sheen_color"))
            self.feed(inputs["Sheen Roughness"], self.value("sheen_roughness"))
        self.emission()
        self.anisotropy()
        self.gltf_only()

    def emission(self) -> None:
        if self.is_default("emission"):
            return
        if "emission" in self.maps.constants:
            strength = max(1.0, *self.maps.constants["emission"])
            color = tuple(part / strength for part in self.maps.constants["emission"])
        else:
            strength, color = self.maps.scales.get("emission", 1.0), self.texels("emission")
        self.feed(self.bsdf.inputs["Emission Color"], color)
        self.feed(self.bsdf.inputs["Emission Strength"], strength)

    def anisotropy(self) -> None:
        if self.is_default("anisotropy"):
            return
        if "anisotropy" in self.textures:
            texels = self.textures["anisotropy"].outputs[0]
            signed = self.add(
                "VectorMath", -2, texels, (2, 2, 1), (-1, -1, 0), operation="MULTIPLY_ADD"
            )
            x, y, z = self.add("SeparateXYZ", -2, signed.outputs[0]).outputs
            strength = self.math("MULTIPLY", z, self.maps.scales.get("anisotropy", 1.0))
            # The exporter knows the pattern by these very nodes, the addition of 0 included.
            angle = self.math("ADD", self.math("ARCTAN2", y, x), 0.0)
            turns = self.math("DIVIDE", angle, math.tau)
        else:
            x, y = self.maps.constants["anisotropy_direction"]
            strength, turns = self.maps.constants["anisotropy"], math.atan2(y, x) / math.tau % 1
        tangent = self.add("Tangent", -1, direction_type="UV_MAP", uv_map=self.uv_map)
        self.feed(self.bsdf.inputs["Anisotropic"], strength)
        self.feed(self.bsdf.inputs["Anisotropic Rotation"], turns)
        self.feed(self.bsdf.inputs["Tangent"], tangent.outputs[0])

    def gltf_only(self) -> None:
        if needs_gltf_group(self.maps):
            group = self.add("Group", 1, node_tree=gltf_group())
            # glTF has no factor for occlusion, so even a constant one stays in its texture.
            if not self.is_default("occlusion"):
                self.feed(group.inputs["Occlusion"], self.texels("occlusion"))
            self.feed(group.inputs["Thickness"], self.value("thickness"))
        if distance := self.maps.constants.get("attenuation_distance"):
            color = self.maps.constants["attenuation_color"]
            volume = self.add("VolumeAbsorption", 1, color, 1 / distance)
            self.feed(self.output.inputs["Volume"], volume.outputs[0])


def needs_gltf_group(maps: Maps) -> bool:
    """Whether there is a channel that Blender's shaders have no input for."""
    return bool(maps.constants.get("occlusion") != 1 or maps.constants.get("thickness") != 0)


def find_gltf_group() -> Any:
    """The exporter's node group, if the file has one with both inputs."""
    group: Any
    for group in bpy.data.node_groups:
        named = group.name.startswith(GLTF_GROUP) and group.type == "SHADER"
        if named and {"Occlusion", "Thickness"} <= set(group.interface.items_tree.keys()):
            return group
    return None


def gltf_group() -> Any:
    """The exporter's node group, made if need be."""
    group: Any = find_gltf_group()
    if group is None:
        group = cast(Any, bpy.data.node_groups.new(GLTF_GROUP, "ShaderNodeTree"))
        for name in ("Occlusion", "Thickness"):
            group.interface.new_socket(name, socket_type="NodeSocketFloat")
        group.nodes.new("NodeGroupInput")
    return group
