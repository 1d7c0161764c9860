"""A Principled material over baked maps, wired the way that the glTF exporter reads."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, cast

import bpy

from ...bake.maps import CHANNEL_SLOTS, DEFAULTS, Maps
from ...bake.result import BakedSet
from .anisotropy import for_principled
from .wiring import BSDF, OUTPUT, UV, Node, Output, rewire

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
# The other inputs that a bake may set, as they are when it has no use for them.
_UNUSED = {
    "Alpha": 1.0, "Normal": None, "Coat Normal": None, "Tangent": None,
    "Sheen Weight": 0.0, "Sheen Tint": (1, 1, 1), "Sheen Roughness": 0.5,
    "Emission Color": (1, 1, 1), "Emission Strength": 0.0,
    "Anisotropic": 0.0, "Anisotropic Rotation": 0.0, "Thin Film Thickness": 0.0,
}  # fmt: skip
_NO_COAT_ROUGHNESS = 0.03  # The exporter would write a coat for any but Blender's default.
_COLUMN = 300


def wire(
    material: Any,
    name: str,
    baked: BakedSet,
    images: Mapping[str, Any],
    uv_map: str,
    culls: bool,
    *,
    for_exporter: bool = False,
) -> None:
    """Give a material these maps. `images` has one for each that needs a texture.

    The exporter copies the numbers of anisotropy, which mean another stretch in a render.
    """
    # Repeating would blend the far side of the map into islands that touch its edge.
    graph = _Graph(baked.first, images, uv_map, "REPEAT" if baked.planned.repeats else "EXTEND")
    if "unlit" in baked.first.features:
        graph.build_unlit(baked.alpha_mode)
    else:
        graph.build(baked.alpha_mode, for_exporter)
    color = baked.first.constants.get("base_color", DEFAULTS["base_color"])
    settings = {
        "name": name,
        "surface_render_method": "BLENDED" if baked.alpha_mode == "BLEND" else "DITHERED",
        "use_backface_culling": culls,
        "diffuse_color": [*color, 1.0],
    }
    rewire(material, graph.nodes, settings)


class _Graph:
    """Each node is named for its job, by which the next bake finds it."""

    def __init__(self, maps: Maps, images: Mapping[str, Any], uv_map: str, extension: str) -> None:
        self.maps, self.uv_map = maps, uv_map
        self.nodes: dict[str, Node] = {}
        self.rows: dict[int, float] = {}
        self.add(OUTPUT, "OutputMaterial", 1, {"Surface": Output(BSDF), "Volume": None})
        self.add(BSDF, "BsdfPrincipled", 0, dict(_UNUSED))
        self.inputs = self.nodes[BSDF].inputs
        for name, image in images.items():
            uv = self.add(UV, "UVMap", -4, {}, uv_map=uv_map)
            self.add(name, "TexImage", -3, {0: uv}, image=image, extension=extension)

    def add(self, name: str, kind: str, column: int, inputs: Any, **settings: Any) -> Output:
        if name not in self.nodes:
            row = self.rows.get(column, 0)
            self.nodes[name] = Node(kind, (column * _COLUMN, row), settings, inputs)
            self.rows[column] = row - (300 if kind == "TexImage" else 200)
        return Output(name)

    def math(self, name: str, operation: str, *inputs: Any) -> Output:
        return self.add(name, "Math", -1, dict(enumerate(inputs)), operation=operation)

    def is_default(self, channel: str) -> bool:
        value = self.maps.constants.get(channel)
        if isinstance(DEFAULTS[channel], tuple) and value is not None:
            value = tuple(value)
        return bool(value == DEFAULTS[channel])

    def texels(self, channel: str) -> Output:
        name, slot = CHANNEL_SLOTS[channel]
        if slot.width > 1 or slot.first == 3:
            return Output(name, int(slot.first == 3))
        split = self.add(f"{name} channels", "SeparateColor", -2, {0: Output(name)})
        return split._replace(socket=slot.first)

    def value(self, channel: str, factor: float = 1.0) -> Any:
        """A channel as a socket's value if it is constant, or else as an output to link."""
        if channel in self.maps.constants:
            constant = self.maps.constants[channel]
            return constant if factor == 1 else constant * factor
        factor *= self.maps.scales.get(channel, 1.0)
        texels, name = self.texels(channel), f"{channel} factor"
        if factor == 1:
            return texels
        if CHANNEL_SLOTS[channel][1].width == 1:
            return self.math(name, "MULTIPLY", texels, factor)
        return self.tinted(name, texels, (factor,) * 3)

    def tinted(self, name: str, color: Output, tint: tuple[float, ...]) -> Output:
        inputs = {0: 1.0, 6: color, 7: tint}  # A Mix node has sockets for each type.
        self.add(name, "Mix", -1, inputs, data_type="RGBA", blend_type="MULTIPLY")
        return Output(name, 2)

    def alpha(self, mode: str) -> Any:
        alpha = 1.0 if mode == "OPAQUE" else self.value("alpha")
        return self.math("alpha cut-off", "ROUND", alpha) if mode == "MASK" else alpha

    def build_unlit(self, alpha_mode: str) -> None:
        """A colour that only the camera sees, and that so lights nothing."""
        del self.nodes[BSDF]
        clear = self.add("clear", "BsdfTransparent", -1, {})
        color = self.add("unlit color", "Emission", -1, {0: self.value("base_color")})
        is_seen = self.add("light path", "LightPath", -1, {})
        shader = self.add("for the camera", "MixShader", 0, {0: is_seen, 1: clear, 2: color})
        if alpha_mode != "OPAQUE":
            inputs = {0: self.alpha(alpha_mode), 1: clear, 2: shader}
            shader = self.add("unlit alpha", "MixShader", 0, inputs)
        self.nodes[OUTPUT].inputs["Surface"] = shader

    def build(self, alpha_mode: str, for_exporter: bool) -> None:
        inputs = self.inputs
        for channel, (name, factor) in _INPUTS.items():
            is_unused = channel == "clearcoat_roughness" and self.is_default("clearcoat")
            inputs[name] = _NO_COAT_ROUGHNESS if is_unused else self.value(channel, factor)
        inputs["Alpha"] = self.alpha(alpha_mode)
        for channel, name in (("normal", "Normal"), ("clearcoat_normal", "Coat Normal")):
            if channel not in self.maps.constants:
                color = {"Color": self.texels(channel)}
                inputs[name] = self.add(
                    f"{channel} map", "NormalMap", -1, color, uv_map=self.uv_map
                )
        if not self.is_default("sheen_color"):
            inputs["Sheen Weight"], inputs["Sheen Tint"] = 1.0, self.value("sheen_color")
            inputs["Sheen Roughness"] = self.value("sheen_roughness")
        self.emission()
        self.anisotropy()
        if not (for_exporter or self.is_default("anisotropy")):
            shape = for_principled(self.math, inputs["Roughness"], inputs["Anisotropic"])
            inputs["Roughness"], inputs["Anisotropic"] = shape
        if not (for_exporter or self.is_default("iridescence")):
            self.film()
        self.gltf_only()

    def film(self) -> None:
        """Blender's has no weight, so it is there where that is over a half."""
        thickness, weight = self.value("iridescence_thickness"), self.value("iridescence")
        if isinstance(weight, Output):
            is_there = self.math("film cut-off", "ROUND", weight)
            thickness = self.math("film thickness", "MULTIPLY", thickness, is_there)
        self.inputs["Thin Film Thickness"] = thickness
        self.inputs["Thin Film IOR"] = self.value("iridescence_ior")

    def emission(self) -> None:
        if self.is_default("emission"):
            return
        if "emission" in self.maps.constants:
            strength = max(1.0, *self.maps.constants["emission"])
            color = tuple(part / strength for part in self.maps.constants["emission"])
        else:
            strength, color = self.maps.scales.get("emission", 1.0), self.texels("emission")
            if min(tint := self.maps.emission_tint) < 1:
                color = self.tinted("emission tint", color, tint)
        self.inputs["Emission Color"], self.inputs["Emission Strength"] = color, strength

    def anisotropy(self) -> None:
        if self.is_default("anisotropy"):
            return
        if self.maps.needs_texture("anisotropy"):
            inputs = {0: Output("anisotropy"), 1: (2, 2, 1), 2: (-1, -1, 0)}
            signed = self.add(
                "anisotropy signs", "VectorMath", -2, inputs, operation="MULTIPLY_ADD"
            )
            split = self.add("anisotropy axes", "SeparateXYZ", -2, {0: signed})
            x, y, z = (split._replace(socket=axis) for axis in range(3))
            scale = self.maps.scales.get("anisotropy", 1.0)
            strength = self.math("anisotropy factor", "MULTIPLY", z, scale)
            # The exporter knows the pattern by these very nodes, the addition of 0 included.
            angle = self.math("anisotropy angle", "ARCTAN2", y, x)
            angle = self.math("anisotropy offset", "ADD", angle, 0.0)
            turns: Any = self.math("anisotropy turns", "DIVIDE", angle, math.tau)
        else:
            along, across = self.maps.constants["anisotropy_direction"]
            strength = self.maps.constants["anisotropy"]
            turns = math.atan2(across, along) / math.tau % 1
        self.inputs["Anisotropic"], self.inputs["Anisotropic Rotation"] = strength, turns
        self.inputs["Tangent"] = self.add(
            "tangent", "Tangent", -1, {}, direction_type="UV_MAP", uv_map=self.uv_map
        )

    def gltf_only(self) -> None:
        if needs_gltf_group(self.maps):
            # glTF has no factor for occlusion, so even a constant one stays in its texture.
            occlusion = None if self.is_default("occlusion") else self.texels("occlusion")
            inputs = {"Occlusion": occlusion, "Thickness": self.value("thickness")}
            self.add("glTF channels", "Group", 1, inputs, node_tree=gltf_group())
        if distance := self.maps.constants.get("attenuation_distance"):
            absorbed = {0: self.maps.constants["attenuation_color"], 1: 1 / distance}
            self.nodes[OUTPUT].inputs["Volume"] = self.add(
                "volume", "VolumeAbsorption", 1, absorbed
            )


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
