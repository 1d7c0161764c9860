"""The settings that a scene stores, and the registration of all that a .blend file holds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
)

from . import shipping_settings
from .bake_options import AUTO_SIZE, bake_options, mesh_map_options
from .scripting import properties as sources
from .stored import properties as bakes
from .versions import note_version

live_listeners: list[Callable[[bool], None]] = []  # told when Live is switched


def is_stored(block: Any) -> bool:
    """Whether a datablock has the add-on's data. Reading it to see would create it."""
    return hasattr(type(block), "shadeloom") and bool(block.is_property_set("shadeloom"))


def bakes_on_export(scene: Any) -> bool:
    """Whether the option in Blender's own exporter is on."""
    return is_stored(scene) and bool(scene.shadeloom.bake_on_export)


def _live_switched(settings: Any, context: Any) -> None:
    note_version(settings, context)
    for listener in live_listeners:
        listener(settings.live)


def _scene_options() -> dict[str, Any]:
    options = bake_options(update=note_version, options=set())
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
            subtype="PIXEL", default=512, min=16, max=4096, update=note_version, options=set(),
        ),
        "auto_size": BoolProperty(
            **AUTO_SIZE, get=_is_auto_size, set=_choose_auto_size, update=note_version,
            options=set(),
        ),
        "auto_size_choice": BoolProperty(options={"HIDDEN"}),
        "bake_on_export": BoolProperty(
            name="Bake procedural materials",
            description="Bake what glTF cannot express, with the settings in Shadeloom's sidebar",
            update=note_version, options=set(),
        ),
        "high_poly": PointerProperty(
            type=bpy.types.Collection, name="High Poly", update=note_version,
            description="Objects whose surface and materials the baked objects take on",
        ),
        "reach": FloatProperty(
            name="Reach", subtype="DISTANCE", min=0, update=note_version, options=set(),
            description="How far from a surface those are looked for. 0 suits the object's size",
        ),
        "cage": PointerProperty(
            type=bpy.types.Collection, name="Cage", update=note_version,
            description="Inflated copies of the baked objects, from which High Poly is looked for",
        ),
        **mesh_map_options(update=note_version),
        **shipping_settings.all_options(update=note_version, options=set()),
        "kernel": PointerProperty(type=sources.KernelChoice),
        **_scene_options(),
    }  # fmt: skip


CLASSES = (*bakes.CLASSES, *sources.CLASSES, SceneSettings)  # each after those that it holds
OWNERS: dict[Any, Any] = {
    bpy.types.Scene: SceneSettings,
    bpy.types.Object: bakes.BakeRecord,
    bpy.types.Material: sources.MaterialSource,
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
