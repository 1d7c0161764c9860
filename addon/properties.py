"""What the add-on stores in a .blend file: settings, materials' sources and objects' bakes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

from . import presets, shipping_settings
from .layers.properties import layer_properties, mask_properties, stack_properties

# Stored beside everything else. 0 means that nothing has been stored yet.
FORMAT_VERSION = 1
BAKE_VERSION = 2  # addon/stored/migration.py brings earlier ones up to it
FIRST_FEED = "reaction_diffusion"  # which needs no input
AUTO_SIZE: dict[str, Any] = {
    "name": "Auto Size",
    "description": "In a glTF file, put the surfaces on a few sets of maps, with texels by area",
}

# Told of each change, while the add-on is enabled.
source_listeners: list[Callable[[Any], None]] = []
live_listeners: list[Callable[[bool], None]] = []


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


def is_stored(block: Any) -> bool:
    """Whether a datablock has the add-on's data. Reading it to see would create it."""
    return hasattr(type(block), "shadeloom") and bool(block.is_property_set("shadeloom"))


def bakes_on_export(scene: Any) -> bool:
    """Whether the option in Blender's own exporter is on."""
    return is_stored(scene) and bool(scene.shadeloom.bake_on_export)


def _stamp(settings: Any, _context: Any) -> None:
    if settings.version < FORMAT_VERSION:
        settings.version = FORMAT_VERSION


def _source_changed(source: Any, context: Any) -> None:
    _stamp(source, context)
    if source.kind == "PRESET" and not source.preset_name:
        source.preset_name = source.preset
    for listener in source_listeners:
        listener(source)


def _live_switched(settings: Any, context: Any) -> None:
    _stamp(settings, context)
    for listener in live_listeners:
        listener(settings.live)


def _kernel_switched(holder: Any, context: Any) -> None:
    if holder.uses_kernel and not holder.kernel.preset_name:
        holder.kernel.preset_name = FIRST_FEED
    _source_changed(holder.kernel, context)


def _control_properties() -> dict[str, Any]:
    """Of one parameter. Numbers are in the custom property "value", which has its own range."""
    return {
        "parameter": StringProperty(),
        "kind": StringProperty(),  # one of those in addon/scripting/controls.py
        "order": IntProperty(),  # -1 while the script has no such parameter
        "image": PointerProperty(type=bpy.types.Image, name="Image", description="What is read"),
        "object": PointerProperty(type=bpy.types.Object, name="Object", description="What is read"),
        "text": StringProperty(name="Value"),
        "hint": StringProperty(),  # what an empty `text` stands for
    }


def _source_properties(defines: str, control: Any) -> dict[str, Any]:
    kinds = [
        ("NODES", "Nodes", "The material's own nodes", 0),
        ("PRESET", "Preset", f"A ready-made {defines}", 1),
        ("TEXT", "Text", "A script in the Text Editor", 2),
        ("FILE", "File", "A script or a bundle on disk, reloaded whenever it is saved", 3),
    ]
    # Animation must not be able to choose what runs.
    chosen: dict[str, Any] = {"update": _source_changed, "options": set()}
    return {
        "version": IntProperty(options={"HIDDEN"}),
        "kind": EnumProperty(name="Source", items=kinds[defines == "kernel" :], **chosen),
        "preset_name": StringProperty(options={"HIDDEN"}),
        "preset": EnumProperty(
            name="Preset", items=presets.menu_items, get=presets.chosen_index,
            set=presets.choose_index, **chosen,
        ),
        "preset_in_grid": EnumProperty(
            name="Preset", items=presets.grid_items, get=presets.chosen_index,
            set=presets.choose_index, **chosen,
        ),
        "text": PointerProperty(type=bpy.types.Text, name="Text", update=_source_changed),
        "filepath": StringProperty(
            name="File", subtype="FILE_PATH", update=_source_changed, options=path_options()
        ),
        "entry": StringProperty(
            name="Name", description=f"Which {defines}, if the script has several", **chosen
        ),
        "controls": CollectionProperty(type=control),
        "controls_made_for": StringProperty(options={"HIDDEN"}),  # a digest of the script
    }  # fmt: skip


def _feed_properties(control: Any) -> dict[str, Any]:
    return _source_properties("kernel", control) | {
        "output": StringProperty(
            name="Output", description="Which of the kernel's outputs. Empty for the first",
            search=_output_names, options=set(),
        ),
        "size": IntProperty(
            name="Size", description="Of its images. 0 takes that of its input, or else 1024",
            subtype="PIXEL", min=0, max=16384, soft_max=4096, options=set(),
        ),
        "outputs": StringProperty(options={"HIDDEN"}),  # their names, between spaces
        "makes_images": BoolProperty(options={"HIDDEN"}),
    }  # fmt: skip


def _output_names(feed: Any, _context: Any, _typed: str) -> list[str]:
    return list(feed.outputs.split())


def _fed_by(feed: Any) -> dict[str, Any]:
    return {
        "uses_kernel": BoolProperty(
            name="From a Kernel", description="Read what a kernel or a graph computes",
            update=_kernel_switched, options=set(),
        ),
        "kernel": PointerProperty(type=feed),
    }  # fmt: skip


# Blender cannot compare a type that holds itself, so kernels feed each other only two deep.
class LastControl(bpy.types.PropertyGroup):
    """A parameter that no kernel can feed."""

    __annotations__ = _control_properties()


class InnerFeed(bpy.types.PropertyGroup):
    """A kernel that feeds a Feed."""

    defines = "kernel"
    __annotations__ = _feed_properties(LastControl)


class FeedControl(bpy.types.PropertyGroup):
    """A parameter of a Feed."""

    __annotations__ = _control_properties() | _fed_by(InnerFeed)


class Feed(bpy.types.PropertyGroup):
    """A kernel whose output a material reads."""

    defines = "kernel"
    __annotations__ = _feed_properties(FeedControl)


class Control(bpy.types.PropertyGroup):
    """A parameter of a source."""

    __annotations__ = _control_properties() | _fed_by(Feed)


class Mask(bpy.types.PropertyGroup):
    """One of a layer's masks."""

    __annotations__ = mask_properties() | {"kernel": PointerProperty(type=Feed)}


class BakeLink(bpy.types.PropertyGroup):
    """What a baked material was made from."""

    __annotations__ = {
        "token": StringProperty(),  # empty for an ordinary material, and equal in a copy
        "source": PointerProperty(type=bpy.types.Material),
        "has_source": BoolProperty(),  # False for the bake of an empty slot
        "recipe": StringProperty(),  # see addon/stored/links.py
        "wiring": StringProperty(),  # see addon/stored/wiring.py
        "size": IntVectorProperty(size=2),
        "is_size_chosen": BoolProperty(),
    }


class Layer(bpy.types.PropertyGroup):
    """One of those that lie on a material's source."""

    defines = "material"
    __annotations__ = (
        _source_properties(defines, Control)
        | layer_properties(Mask, _source_changed)
        | _fed_by(Feed)
    )


class MaterialSource(bpy.types.PropertyGroup):
    """What is baked for a material: its nodes, or a script with values; and layers on that."""

    defines = "material"
    __annotations__ = {
        **_source_properties(defines, Control),
        **stack_properties(Layer),
        "bake": PointerProperty(type=BakeLink),
    }


class KernelChoice(bpy.types.PropertyGroup):
    """The kernel that the sidebar runs."""

    defines = "kernel"
    __annotations__ = _source_properties(defines, Control)


def _scene_options() -> dict[str, Any]:
    options = bake_options(update=_stamp, options=set())
    del options["backend"]  # which is the machine's, and so a preference
    return options


def _is_auto_size(settings: Any) -> bool:
    """Until the user says, a size that was typed in counts for exports too."""
    if settings.is_property_set("auto_size_choice"):
        return bool(settings.auto_size_choice)
    return not settings.is_property_set("size")


def _choose_auto_size(settings: Any, is_auto: bool) -> None:
    settings.auto_size_choice = is_auto


class SceneSettings(bpy.types.PropertyGroup):
    """The sidebar's settings."""

    __annotations__ = {
        "version": IntProperty(options={"HIDDEN"}),
        "live": BoolProperty(
            name="Live",
            description="Bake again whenever a control, a node or a script of the active object "
            "changes: small at once, and in full when the changes stop",
            default=True, update=_live_switched, options=set(),
        ),
        "preview_size": IntProperty(
            name="Preview Size", description="Of the maps, while a control is being dragged",
            subtype="PIXEL", default=512, min=16, max=4096, update=_stamp, options=set(),
        ),
        "auto_size": BoolProperty(
            **AUTO_SIZE, get=_is_auto_size, set=_choose_auto_size, update=_stamp, options=set()
        ),
        "auto_size_choice": BoolProperty(options={"HIDDEN"}),
        "bake_on_export": BoolProperty(
            name="Bake procedural materials",
            description="Bake what glTF cannot express, with the settings in Shadeloom's sidebar",
            update=_stamp, options=set(),
        ),
        "high_poly": PointerProperty(
            type=bpy.types.Collection, name="High Poly", update=_stamp,
            description="Objects whose surface and materials the baked objects take on",
        ),
        "reach": FloatProperty(
            name="Reach", subtype="DISTANCE", min=0, update=_stamp, options=set(),
            description="How far from a surface those are looked for. 0 suits the object's size",
        ),
        "cage": PointerProperty(
            type=bpy.types.Collection, name="Cage", update=_stamp,
            description="Inflated copies of the baked objects, from which High Poly is looked for",
        ),
        **mesh_map_options(update=_stamp),
        **shipping_settings.all_options(update=_stamp, options=set()),
        "kernel": PointerProperty(type=KernelChoice),
        **_scene_options(),
    }  # fmt: skip


class SlotRecord(bpy.types.PropertyGroup):
    """Of version 1: one material slot, before and after the bake."""

    __annotations__ = {
        "index": IntProperty(),
        "original": PointerProperty(type=bpy.types.Material),
        "baked": PointerProperty(type=bpy.types.Material),
    }


class MaterialRecord(bpy.types.PropertyGroup):
    """A material that a bake made, named by the piece and the slot that it is for."""

    __annotations__ = {
        "material": PointerProperty(type=bpy.types.Material),
        "in_slot": BoolProperty(),  # or else the modifier sets it
    }


class BakeRecord(bpy.types.PropertyGroup):
    """What a bake did to an object, and its share of the next."""

    __annotations__ = {
        "version": IntProperty(),
        "shown": BoolProperty(),
        "in_atlas": BoolProperty(),  # of version 1
        "layout": StringProperty(),  # a digest of the UV map that the bake made
        "weight": FloatProperty(
            name="Weight", default=1, min=0.001, soft_max=16, options=set(),
            description="Multiplies this object's texels in an atlas, and under Auto Size",
        ),
        "slots": CollectionProperty(type=SlotRecord),
        "materials": CollectionProperty(type=MaterialRecord),
        "stand_in": PointerProperty(type=bpy.types.NodeTree),
        "stamp": StringProperty(),  # what it was baked from: see addon/watching/stamps.py
    }  # fmt: skip


CLASSES = (
    *(LastControl, InnerFeed, FeedControl, Feed),
    *(Control, BakeLink, Mask, Layer, MaterialSource, KernelChoice, SceneSettings),
    *(SlotRecord, MaterialRecord, BakeRecord),
)
OWNERS: dict[Any, Any] = {
    bpy.types.Scene: SceneSettings,
    bpy.types.Object: BakeRecord,
    bpy.types.Material: MaterialSource,
}


def register() -> bool:
    """Tell Blender of the stored format. False if it knew it."""
    if hasattr(bpy.types.Scene, "shadeloom"):
        return False
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    for owner, group in OWNERS.items():
        owner.shadeloom = PointerProperty(type=group)
    return True


def unregister() -> None:
    """Undo `register`. What files have stored stays in them."""
    for owner in OWNERS:
        del owner.shadeloom
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
