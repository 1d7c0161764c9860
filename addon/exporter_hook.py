"""The option "Bake procedural materials" in File > Export > glTF 2.0."""

from __future__ import annotations

import importlib
import sys
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import bpy

from . import status
from .journal import Journal
from .properties import bakes_on_export
from .stored import upkeep

_HOOK_NAME = "glTF2ExportUserExtension"  # the exporter looks for these in each enabled add-on
_CALLBACK_NAME = "glTF2_pre_export_callback"
_PANEL_KEY = "Shadeloom"
_IOR, _SPECULAR = "KHR_materials_ior", "KHR_materials_specular"


class ExportExtension:
    """The exporter makes one for each export, and calls its `*_hook` methods."""

    def __init__(self) -> None:
        self._undo = ExitStack()
        self._staged: Any = None
        self._settings: dict[str, Any] = {}
        self._as_left = Journal()
        if bakes_on_export(bpy.context.scene):  # The exporter goes to frame 0 before any hook.
            from .scene.timeline import come_back

            come_back(self._as_left)

    def gather_material_hook(self, exported: Any, *_rest: Any) -> None:
        """The exporter drops an index of refraction that comes without other extensions."""
        _drop_settings(exported)
        staged = self._staged and self._staged.materials.get(exported.name)
        if staged and "ior" in staged.baked.first.features:
            ior = round(max(staged.baked.first.constants["ior"], 1.0), 6)
            kind = importlib.import_module("io_scene_gltf2.io.com.gltf2_io_extensions").Extension
            exported.extensions[_IOR] = kind(_IOR, {"ior": ior}, required=False)
            # One that changes nothing is enough.
            other = exported.extensions.setdefault(_SPECULAR, kind(_SPECULAR, {}, required=False))
            other.extension.setdefault("specularFactor", 1.0)

    def gather_node_hook(self, exported: Any, *_rest: Any) -> None:
        """For each object."""
        _drop_settings(exported)

    gather_scene_hook = gather_node_hook

    def gather_gltf_hook(self, *_rest: Any) -> None:
        """The exporter has read the scene. All that can fail from here on is writing files."""
        self._undo.close()

    def gather_gltf_extensions_hook(self, gltf: Any, *_rest: Any) -> None:
        """No hook is given the JSON, so the method that makes it gets a last step."""
        from ..gltf.embedding import embed_view
        from ..gltf.material_animation import add_tracks

        to_dict = gltf.to_dict

        def finished() -> dict[str, Any]:
            root: dict[str, Any] = _without_blanks(to_dict())
            self._staged.finish(root)
            if self._settings["gltf_animations"]:
                add_tracks(root, self._staged.tracks, partial(embed_view, root))
                for warning in self._staged.warnings:
                    self._settings["log"].warning(str(warning), popup=True)
            return root

        if self._staged:
            gltf.to_dict = finished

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

    def stage(self, settings: dict[str, Any]) -> None:
        """Bake, and dress the scene until the exporter has read it."""
        from . import actions
        from .baking.as_shown import read_as_shown
        from .baking.compute import compute
        from .baking.read import helper_objects
        from .exporting.export_meshes import split_ngons
        from .exporting.options import ExporterOptions
        from .exporting.staging import stage
        from .scene.dicing import dice
        from .scene.timeline import come_back
        from .scene.visibility import link_background

        self._as_left.close()
        self._settings = settings
        scene: Any = bpy.context.scene
        request = replace(actions.make_request(scene.shadeloom, for_gltf=True), for_export=True)
        options = ExporterOptions(
            applies_modifiers=settings["gltf_apply"],
            has_skins=settings["gltf_skins"],
            is_at_rest=settings["gltf_rest_position_armature"],
            has_animations=settings["gltf_animations"] and settings["gltf_morph"],
            is_y_up=settings["gltf_yup"],
        )
        upkeep.catch_up()
        with Journal() as journal:
            link_background(journal)
            objects = [obj for obj in scene.objects if _is_exported(obj, settings)]
            come_back(journal)
            dice(journal)
            read, setting = read_as_shown(lambda: objects, request, nullcontext, None)
            result = compute(read, request, as_read=setting)
            # Or the exporter would come back too, and drop the edits that have no key.
            journal.callback(settings.update, gltf_current_frame=True)
            highs = helper_objects(request)
            self._staged = stage(result, objects, journal, without=highs, options=options)
            for name in self._staged.meshes:
                split_ngons(bpy.data.meshes[name])
            if not settings["gltf_current_frame"]:
                scene.frame_set(0)
            self._undo.push(journal.pop_all())
        self._undo_on_failure()
        settings["gltf_apply"], settings["gltf_tangents"] = False, settings["gltf_normals"]
        status.last.succeeded(result)
        for warning in result.warnings:
            settings["log"].warning(str(warning), popup=True)


def _before_export(settings: dict[str, Any]) -> None:
    """Every version calls it, and an error in it stops the export. One in a hook is only logged."""
    for extension in settings["gltf_user_extensions"]:
        if isinstance(extension, ExportExtension) and bakes_on_export(bpy.context.scene):
            extension.stage(settings)


def _without_blanks(value: Any, key: str = "") -> Any:
    """The exporter's JSON has None or an empty list for whatever is absent."""
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if not isinstance(value, dict) or key == "extras":
        return value
    return {k: _without_blanks(x, k) for k, x in value.items() if x is not None and x != []}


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
    setattr(_package(), _CALLBACK_NAME, _before_export)
    _add_panel()
    if _PANEL_KEY not in _panels():  # at start-up, the exporter may be loaded after this add-on
        bpy.app.timers.register(_add_panel, persistent=True)


def unregister() -> None:
    """Withdraw it."""
    _cancel_timer(_add_panel)
    _panels().pop(_PANEL_KEY, None)
    delattr(_package(), _HOOK_NAME)
    delattr(_package(), _CALLBACK_NAME)
