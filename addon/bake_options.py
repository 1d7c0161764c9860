"""The options that the sidebar stores and the operators take, as properties of Blender."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
)

AUTO_SIZE: dict[str, Any] = {
    "name": "Auto Size",
    "description": "In a glTF file, put the surfaces on a few sets of maps, with texels by area",
}


def bake_options(**extra: Any) -> dict[str, Any]:
    """The options of a bake, as the sidebar stores them and as the operators take them."""
    backends = [
        ("wgpu", "wgpu", "Vulkan, Metal or Direct3D 12, on any GPU"),
        ("cuda", "CUDA", "NVIDIA's driver and NVRTC"),
    ]
    return {
        "size": IntProperty(
            name="Size", description="Width and height of the maps", subtype="PIXEL",
            default=1024, soft_min=64, soft_max=8192, **extra,
        ),
        "density": FloatProperty(
            name="Texel Density", description="Texels for each scene unit. 0 uses Size instead",
            min=0, soft_max=4096, **extra,
        ),
        "samples": IntProperty(
            name="Samples", description="For each texel. 1 evaluates its centre alone",
            default=4, soft_min=1, soft_max=64, **extra,
        ),
        "margin": IntProperty(
            name="Margin", description="How far colours extend beyond each UV island",
            subtype="PIXEL", default=16, soft_min=0, soft_max=64, **extra,
        ),
        "backend": EnumProperty(name="Backend", items=backends, **extra),
        "atlas": BoolProperty(
            name="One Atlas", description="Bake all objects and materials into one set of maps",
            **extra,
        ),
        "strict": BoolProperty(
            name="Strict", description="Fail where a bake would warn, or fall back on Cycles",
            **extra,
        ),
    }  # fmt: skip


def mesh_map_options(*options: str, **extra: Any) -> dict[str, Any]:
    """Those of the exports, likewise."""
    maps = [
        ("ao", "AO", "Ambient occlusion. In glTF it is the occlusion texture"),
        ("curvature", "Curvature", "Bright on edges, and dark in creases"),
        ("thickness", "Thickness", "How deep the object is under its surface"),
        ("id", "ID", "A colour for each material"),
        ("world_normal", "World Normal", "The surface's direction in the world"),
        ("position", "Position", "The surface's place in the world"),
        ("light", "Light", "The scene's light, baked by Cycles"),
    ]
    forms = [
        ("unlit", "Unlit", "In the colours of unlit materials"),
        ("display", "Unlit, as Displayed", "The same, through the scene's view transform"),
        ("lightmap", "Lightmap", "In an image beside the file, on the second UV set"),
    ]
    plain: dict[str, Any] = {"options": set(options), **extra}
    flags: Any = {"ENUM_FLAG", *options}
    return {
        "maps": EnumProperty(name="Mesh Maps", items=maps, options=flags, **extra),
        "ao_distance": FloatProperty(
            name="AO Distance", description="How far occlusion looks. 0 suits the objects' size",
            subtype="DISTANCE", min=0, **plain,
        ),
        "light_as": EnumProperty(
            name="Light in glTF", description="How a glTF file holds the light", items=forms,
            **plain,
        ),
        "light_samples": IntProperty(
            name="Light Samples", description="Of Cycles, for each texel. The result is denoised",
            default=64, min=1, max=65536, soft_max=1024, **plain,
        ),
    }  # fmt: skip


def path_options(*others: str) -> Any:
    """The options of a path that may begin with `//`."""
    return {*others, "PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else {*others}
