"""The stored form of sources: those of materials, layers and kernels, with their controls."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .. import presets
from ..bake_options import path_options
from ..layers.properties import layer_properties, mask_properties, stack_properties
from ..stored.properties import BakeLink
from ..versions import note_version

FIRST_FEED = "reaction_diffusion"  # which needs no input
source_listeners: list[Callable[[Any], None]] = []  # told of each source that changes


def _source_changed(source: Any, context: Any) -> None:
    note_version(source, context)
    if source.kind == "PRESET" and not source.preset_name:
        source.preset_name = source.preset
    for listener in source_listeners:
        listener(source)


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


CLASSES = (
    *(LastControl, InnerFeed, FeedControl, Feed),
    *(Control, Mask, Layer, MaterialSource, KernelChoice),
)
