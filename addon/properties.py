"""What the add-on stores in a .blend file: a scene's settings, and each object's last bake."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from . import presets

# Stored beside everything else. 0 means that nothing has been stored yet.
FORMAT_VERSION = 1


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


def is_stored(block: Any) -> bool:
    """Whether a scene or an object has the add-on's data. Reading it to see would create it."""
    return hasattr(type(block), "shadeloom") and bool(block.is_property_set("shadeloom"))


def _stamp(settings: Any, _context: Any) -> None:
    if settings.version < FORMAT_VERSION:
        settings.version = FORMAT_VERSION


def _choose_preset(settings: Any, context: Any) -> None:
    _stamp(settings, context)
    if settings.source == "PRESET":
        presets.make_controls(settings)


class PresetValues(bpy.types.PropertyGroup):
    """The parameters of one preset, as custom properties, which can each have their own range."""


class SceneSettings(bpy.types.PropertyGroup):
    """What the sidebar shows."""

    __annotations__ = {
        "version": IntProperty(options={"HIDDEN"}),
        "source": EnumProperty(
            name="Source",
            items=[
                ("NODES", "Own Nodes", "Bake the materials that the objects have"),
                ("PRESET", "Preset", "Bake a material written in Python"),
            ],
            update=_choose_preset,
        ),
        "preset_name": StringProperty(options={"HIDDEN"}),
        "preset": EnumProperty(
            name="Preset",
            items=presets.menu_items,
            get=presets.chosen_index,
            set=presets.choose_index,
            update=_choose_preset,
        ),
        "preset_values": CollectionProperty(type=PresetValues),
        "bake_on_export": BoolProperty(
            name="Bake procedural materials",
            description="Bake what glTF cannot express, with the settings in Shadeloom's sidebar",
            update=_stamp,
        ),
        **bake_options(update=_stamp),
    }


class SlotRecord(bpy.types.PropertyGroup):
    """One material slot, before and after the bake. The pointers keep both in the file."""

    __annotations__ = {
        "index": IntProperty(),
        "original": PointerProperty(type=bpy.types.Material),
        "baked": PointerProperty(type=bpy.types.Material),
        "original_link": StringProperty(),
    }


class MaterialRecord(bpy.types.PropertyGroup):
    """A material that a bake made, named by the piece and the slot that it is for."""

    __annotations__ = {"material": PointerProperty(type=bpy.types.Material)}


class BakeRecord(bpy.types.PropertyGroup):
    """What a bake did to an object."""

    __annotations__ = {
        "version": IntProperty(),
        "shown": BoolProperty(),
        "in_atlas": BoolProperty(),
        "slots": CollectionProperty(type=SlotRecord),
        "materials": CollectionProperty(type=MaterialRecord),
        "stand_in": PointerProperty(type=bpy.types.NodeTree),
    }


CLASSES = (PresetValues, SceneSettings, SlotRecord, MaterialRecord, BakeRecord)
OWNERS: dict[Any, Any] = {bpy.types.Scene: SceneSettings, bpy.types.Object: BakeRecord}
