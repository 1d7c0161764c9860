"""The option "Bake procedural materials" in File > Export > glTF 2.0."""

from __future__ import annotations

import importlib
import sys
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import bpy

from . import status
from .properties import is_stored

_HOOK_NAME = "glTF2ExportUserExtension"  # the exporter looks for it in each enabled add-on
_PANEL_KEY = "Shadeloom"
_IOR, _SPECULAR = "KHR_materials_ior", "KHR_materials_specular"


class ExportExtension:
    """The exporter makes one for each export, and calls its `*_hook` methods."""

    def __init__(self) -> None:
        self._undo = ExitStack()
        self._is_staged = False
        self._iors: dict[str, float] = {}  # by the name of a baked material

    def pre_export_hook(self, settings: dict[str, Any]) -> None:
        """An error in a hook is only logged. One in a callback stops the export, as it should."""
        if bakes_on_export(bpy.context.scene):
            settings["pre_export_callbacks"].append(self._stage)

    def gather_material_hook(self, exported: Any, *_rest: Any) -> None:
        """The exporter drops an index of refraction that comes without other extensions."""
        _drop_settings(exported)
        if (ior := self._iors.get(exported.name, 1.5)) != 1.5:
            kind = importlib.import_module("io_scene_gltf2.io.com.gltf2_io_extensions").Extension
            exported.extensions[_IOR] = kind(_IOR, {"ior": max(ior, 1.0)}, required=False)
            # One that changes nothing is enough.
            other = exported.extensions.setdefault(_SPECULAR, kind(_SPECULAR, {}, required=False))
            other.extension.setdefault("specularFactor", 1.0)

    def gather_node_hook(self, exported: Any, *_rest: Any) -> None:
        """For each object."""
        _drop_settings(exported)

    gather_scene_hook = gather_node_hook

    def gather_gltf_hook(self, _active: int, scenes: list[Any], *_rest: Any) -> None:
        """The exporter has read the scene. All that can fail from here on is writing files."""
        self._undo.close()
        if self._is_staged:
            for node in (node for scene in scenes for node in scene.nodes):
                _fold_carriers(node)

    def _undo_on_failure(self) -> None:
        """The exporter calls no hook after it has raised, but Blender prints the exception."""
        close, print_exception = self._undo.close, sys.excepthook

        def undo_and_print(*exception: Any) -> None:
            close()
            print_exception(*exception)

        sys.excepthook = undo_and_print
        self._undo.callback(setattr, sys, "excepthook", print_exception)
        bpy.app.timers.register(close)  # in case another add-on has swallowed the exception
        self._undo.callback(_cancel_timer, close)

    def _stage(self, settings: dict[str, Any]) -> None:
        from . import actions
        from .baking import principled
        from .baking.compute import compute
        from .baking.gather import gather
        from .exporting.export_meshes import split_ngons
        from .exporting.staging import stage
        from .journal import Journal
        from .scene import evaluate
        from .scene.timeline import keep_pose

        scene: Any = bpy.context.scene
        objects = [obj for obj in scene.objects if _is_exported(obj, settings)]
        request = replace(actions.make_request(scene.shadeloom), for_export=True)
        plan = gather(objects, request)
        plan.warnings += actions.stale_bakes(objects)
        result = compute(plan)
        with Journal() as journal:
            keep_pose(objects, journal)
            meshes, materials = set(bpy.data.meshes), set(bpy.data.materials)
            stage(
                result, evaluate.with_instanced(objects) if settings["gltf_apply"] else [], journal
            )
            for mesh in set(bpy.data.meshes) - meshes:
                if mesh.users:
                    split_ngons(mesh)
            for material in set(bpy.data.materials) - materials:
                self._iors[material.name] = principled.ior_of(material)
            self._undo.push(journal.pop_all())
        self._is_staged = True
        self._undo_on_failure()
        settings["gltf_apply"], settings["gltf_tangents"] = False, settings["gltf_normals"]
        status.last.succeeded(result)
        for warning in result.warnings:
            settings["log"].warning(str(warning), popup=True)


def bakes_on_export(scene: Any) -> bool:
    """Whether the option is on."""
    return is_stored(scene) and bool(scene.shadeloom.bake_on_export)


def _drop_settings(exported: Any) -> None:
    """Blender 4 takes them for custom properties, and they hold paths of the user's files."""
    if exported.extras:
        exported.extras.pop("shadeloom", None)
        exported.extras = exported.extras or None


def _cancel_timer(function: Any) -> None:
    if bpy.app.timers.is_registered(function):
        bpy.app.timers.unregister(function)


def _is_exported(obj: Any, settings: dict[str, Any]) -> bool:
    name = settings.get("gltf_collection")
    collection: Any = bpy.data.collections[name] if name else None
    if settings["gltf_active_collection"] and not collection:
        collection = bpy.context.collection
    return not (
        (settings["gltf_selected"] and not obj.select_get())
        or (settings["gltf_visible"] and not obj.visible_get())
        or (settings["gltf_renderable"] and obj.hide_render)
        or (collection and obj.name not in collection.all_objects)
    )


def _fold_carriers(node: Any) -> None:
    from .exporting.staging import CARRIER

    for child in list(node.children or ()):
        if CARRIER in (child.name or "") and child.mesh and not (node.mesh or child.scale):
            node.mesh = child.mesh
            node.children.remove(child)
        else:
            _fold_carriers(child)


def _draw(context: Any, layout: Any) -> None:
    layout.prop(context.scene.shadeloom, "bake_on_export")


def _panels() -> dict[str, Any]:
    return getattr(sys.modules.get("io_scene_gltf2"), "exporter_extension_layout_draw", {})


def _add_panel() -> None:
    _panels()[_PANEL_KEY] = _draw


def _package() -> Any:
    return sys.modules[__name__.rsplit(".", 2)[0]]


def register() -> None:
    """Offer the option."""
    setattr(_package(), _HOOK_NAME, ExportExtension)
    _add_panel()
    if _PANEL_KEY not in _panels():  # at start-up, the exporter may be loaded after this add-on
        bpy.app.timers.register(_add_panel, persistent=True)


def unregister() -> None:
    """Withdraw it."""
    _cancel_timer(_add_panel)
    _panels().pop(_PANEL_KEY, None)
    delattr(_package(), _HOOK_NAME)
