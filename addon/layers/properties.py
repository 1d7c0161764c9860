"""The stored form of layers and masks. addon/scripting/properties.py adds a layer's source."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

STACK_VERSION = 1
_FINE: Any = 0.01  # a step, in hundredths of a unit

# The numbers are what a file stores.
GENERATOR_VALUES = ("amount", "softness", "grunge", "scale", "seed", "distance")  # of a mask
LAYER_KINDS = [
    ("FILL", "Fill", "One colour and finish", "SNAP_FACE", 0),
    ("PRESET", "Preset", "A ready-made material", "MATSHADERBALL", 1),
    ("TEXT", "Text", "A script in the Text Editor", "TEXT", 2),
    ("FILE", "File", "A script or a bundle on disk", "FILE_SCRIPT", 3),
    ("NODES_OF", "Node Material", "The nodes of another material", "NODETREE", 4),
    ("IMAGE", "Image", "An image on the UVs, from all sides, or as a decal", "IMAGE_DATA", 5),
    ("PAINT", "Paint", "What you paint with Blender's brushes", "BRUSH_DATA", 6),
]
MASK_KINDS = [
    ("EDGE_WEAR", "Edge Wear", "Edges and ridges", "MOD_BEVEL", 0),
    ("DIRT", "Dirt", "Hollows and corners", "MOD_SOLIDIFY", 1),
    ("FACING_UP", "Facing Up", "What faces the sky", "SORT_DESC", 2),
    ("HEIGHT", "Height", "From the object's foot upwards", "ALIGN_BOTTOM", 3),
    ("STREAKS", "Streaks", "Runs down steep faces", "MOD_FLUIDSIM", 4),
    ("NOISE", "Noise", "Patches all over", "MOD_NOISE", 5),
    ("NEAR", "Near Object", "What lies near another object", "DRIVER_DISTANCE", 6),
    ("ATTRIBUTE", "Color Attribute", "The grey of a colour attribute", "GROUP_VCOL", 7),
    ("VERTEX_GROUP", "Vertex Group", "The weights of a vertex group", "GROUP_VERTEX", 8),
    ("IMAGE", "Image", "The grey of an image on the UVs", "IMAGE_DATA", 9),
    ("PAINT", "Paint", "What you paint over the masks before it", "BRUSH_DATA", 10),
    ("KERNEL", "Kernel", "What a kernel or a graph computes", "PHYSICS", 11),
]
NUMBER_MODES = "MIX MULTIPLY ADD SUBTRACT LIGHTEN DARKEN SCREEN OVERLAY".split()
COLOR_MODES = [
    *NUMBER_MODES,
    *"SOFT_LIGHT LINEAR_LIGHT BURN DODGE DIFFERENCE EXCLUSION DIVIDE".split(),
    *"HUE SATURATION COLOR VALUE".split(),
]
_CHANNELS = [
    ("COLOR", "Color", "The base colour", 1),
    ("METALLIC", "Metal", "How metallic it is", 2),
    ("ROUGHNESS", "Rough", "How rough it is", 4),
    ("BUMP", "Bump", "Its heights and normals", 8),
    ("EMISSION", "Glow", "Its emission", 16),
    ("ALPHA", "Alpha", "Its alpha makes holes. Otherwise that is a part of its mask", 32),
    ("OTHER", "Other", "Coat, sheen, glass, specular, anisotropy and occlusion", 64),
]
_BUMPS = [
    ("ADD", "Add", "Its bumps add to those below, as with a thin coat"),
    ("COVER", "Cover", "Its bumps replace those below, as with a thick coat"),
    ("HEIGHT", "By Height", "It shows only where it is higher than what lies below"),
]
_PROJECTIONS = [
    ("MAPPED", "UV", "On the mesh's UVs"),
    ("BOXED", "Box", "From all sides, without UVs"),
    ("DECAL", "Decal", "Thrown on the surface by an empty"),
]


def mode_items(modes: list[str]) -> list[tuple[str, str, str]]:
    return [(mode, mode.replace("_", " ").title(), "") for mode in modes]


def _factor_property(name: str, description: str, default: float) -> Any:
    return FloatProperty(
        name=name, description=description, default=default, min=0, max=1, subtype="FACTOR"
    )


def _pointer(name: str, kind: Any, description: str, **more: Any) -> dict[str, Any]:
    """With the name of what it was given, which is all that is left once that is deleted."""

    def note_name(owner: Any, _context: Any) -> None:
        setattr(owner, f"{name}_name", getattr(getattr(owner, name), "name", ""))

    return {
        name: PointerProperty(
            type=kind, name=name.title(), description=description, update=note_name, **more
        ),
        f"{name}_name": StringProperty(options={"HIDDEN"}),
    }


def _scale() -> Any:
    return FloatProperty(
        name="Scale", description="Higher gives finer detail", default=1, min=0.001, soft_max=100
    )


def mask_properties() -> dict[str, Any]:
    """Each kind of mask reads only some of these."""
    return {
        "kind": EnumProperty(name="Mask", items=MASK_KINDS, options=set()),
        "visible": BoolProperty(name="Use This Mask", default=True, options=set()),
        "mode": EnumProperty(
            name="Combine", description="How it joins the masks before it",
            items=mode_items(NUMBER_MODES), default="MULTIPLY", options=set(),
        ),
        "opacity": _factor_property("Opacity", "How much this mask counts", 1),
        "low": _factor_property("Black", "The level that becomes black", 0),
        "high": _factor_property("White", "The level that becomes white", 1),
        "gamma": FloatProperty(
            name="Gamma", description="Higher is lighter", default=1, min=0.01, soft_max=10
        ),
        "invert": BoolProperty(name="Invert", description="Swap black and white"),
        "amount": _factor_property("Amount", "How much it covers", 0.5),
        "softness": _factor_property("Softness", "How blurred its border is", 0.5),
        "grunge": _factor_property("Grunge", "How much noise breaks it up", 0.5),
        "scale": _scale(),
        "seed": IntProperty(name="Seed", description="Picks another pattern", min=0, soft_max=1000),
        "distance": FloatProperty(
            name="Distance", description="Its reach", default=0.5, min=0, subtype="DISTANCE"
        ),
        "attribute": StringProperty(name="Name", description="What is read from the mesh"),
        **_pointer("image", bpy.types.Image, "What is read"),
        **_pointer("object", bpy.types.Object, "Its surface counts, or else its origin"),
    }  # fmt: skip


def layer_properties(mask: Any, changed: Callable[[Any, Any], None]) -> dict[str, Any]:
    """`changed` is told when another source is chosen."""

    def text_changed(layer: Any, context: Any) -> None:
        layer.text_name = getattr(layer.text, "name", "")
        changed(layer, context)

    def is_other(layer: Any, material: Any) -> bool:
        return bool(material != layer.id_data)

    def color(name: str, default: float, **more: Any) -> Any:
        return FloatVectorProperty(
            name=name, subtype="COLOR", default=(default,) * 3, min=0, **more
        )

    fixed: dict[str, Any] = {"options": set()}  # They shape the shader, so they take no keyframes.
    return {
        "kind": EnumProperty(name="Source", items=LAYER_KINDS, update=changed, **fixed),
        "text": PointerProperty(type=bpy.types.Text, name="Text", update=text_changed),
        "text_name": StringProperty(options={"HIDDEN"}),
        **_pointer("material", bpy.types.Material, "Whose nodes are used", poll=is_other),
        **_pointer("image", bpy.types.Image, "Its alpha says where the layer is"),
        **_pointer("object", bpy.types.Object, "It throws the decal along its -Z"),
        "projection": EnumProperty(name="Projection", items=_PROJECTIONS, **fixed),
        "scale": _scale(),
        "color": color("Color", 0.8, max=1),
        "metallic": _factor_property("Metallic", "1 for bare metal", 0),
        "roughness": _factor_property("Roughness", "From a mirror to matte", 0.5),
        "emission": color("Emission", 0, soft_max=1),
        "visible": BoolProperty(name="Visible", default=True, **fixed),
        "opacity": _factor_property("Opacity", "How much the layer counts", 1),
        "mode": EnumProperty(
            name="Blend", description="How its colour joins the one below",
            items=mode_items(COLOR_MODES), **fixed,
        ),
        "surface_mode": EnumProperty(
            name="Surface", description="How its metallic and roughness join those below",
            items=mode_items(NUMBER_MODES), **fixed,
        ),
        "channels": EnumProperty(
            name="Channels", items=_CHANNELS, options={"ENUM_FLAG"},
            default={each[0] for each in _CHANNELS} - {"ALPHA"},
        ),
        "bump": EnumProperty(name="Bump", items=_BUMPS, **fixed),
        "strength": FloatProperty(
            name="Strength", description="Multiplies its bumps", default=1, soft_min=0, soft_max=4
        ),
        "level": FloatProperty(
            name="Level", description="Raises the layer, as its thickness, or sinks it",
            subtype="DISTANCE", soft_min=-0.05, soft_max=0.05, step=_FINE, precision=4,
        ),
        "softness": FloatProperty(
            name="Softness", description="The height over which it fades in", default=0.001,
            subtype="DISTANCE", min=0, soft_max=0.05, step=_FINE, precision=4,
        ),
        "masks": CollectionProperty(type=mask),
        "active_mask": IntProperty(name="Mask", **fixed),
        # What the viewport shows in place of the whole stack. No export does.
        "view": StringProperty(options={"HIDDEN"}),  # empty, SOLO or MASK
        "viewed_mask": IntProperty(default=-1, options={"HIDDEN"}),  # -1 for all together
    }  # fmt: skip


def stack_properties(layer: Any) -> dict[str, Any]:
    """For a material. Its layers run from the bottom up."""
    return {
        "layers": CollectionProperty(type=layer),
        "active_layer": IntProperty(name="Layer", options=set()),
        "layers_version": IntProperty(options={"HIDDEN"}),
        # Whose nodes are the base, once Use in Cycles has filled the material's own.
        "base_nodes": PointerProperty(type=bpy.types.Material),
    }
