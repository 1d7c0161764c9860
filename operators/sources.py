"""Choosing what the sidebar bakes, allowing it, and acting on it."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..addon.layers import edit, stored
from ..addon.scripting import assigned, controls, source_values, sources, trust
from ..addon.watching import watcher
from ..edsl.errors import ShadeloomError
from .common import Simple, bake_arguments, selection


def active_source(context: Any) -> Any:
    """The source that a panel names for its buttons, or else that of the active material."""
    given = getattr(context, "shadeloom_source", None)
    source = given or assigned.source_of(assigned.active_original(context.object))
    if source is None:
        raise ShadeloomError("The active material has no preset or script: choose one")
    return source


class SHADELOOM_OT_set_source(Simple, bpy.types.Operator):
    """Give the active material of each selected object a preset or a script"""

    bl_idname = "shadeloom.set_source"
    bl_label = "Set Source"
    bl_options = {"UNDO"}

    __annotations__ = {name: bake_arguments()[name] for name in ("material", "values")}

    def act(self: Any, context: Any) -> None:
        objects = selection(context) or filter(None, [context.object])
        source_values.assign_material(list(objects), self.material, self.values)


class SHADELOOM_OT_allow(Simple, bpy.types.Operator):
    """Let this script run. It is Python, and can do anything that you can: read it first"""

    bl_idname = "shadeloom.allow"
    bl_label = "Allow"

    __annotations__ = {
        "script": StringProperty(
            name="Script",
            description="text:name, or a file. Empty for the active material's",
            options={"SKIP_SAVE"},
        ),
        "remember": BoolProperty(
            name="Remember",
            description="Keep the permission after Blender closes",
            default=True,
            options={"SKIP_SAVE"},
        ),
    }

    def act(self: Any, context: Any) -> None:
        if self.script:
            script = sources.locate(self.script)[0]
        else:
            is_given = getattr(context, "shadeloom_source", None) is not None
            own = () if is_given else assigned.sources_in(assigned.active_original(context.object))
            waiting = next(filter(assigned.needs_permission, own), None)
            script = assigned.script_of(waiting or active_source(context))
        if script is None:
            raise ShadeloomError("Only a text block or a file needs to be allowed")
        trust.allow(script, self.remember)
        kernel = context.scene.shadeloom.kernel
        every = (each for material in bpy.data.materials for each in assigned.sources_in(material))
        for source in (*every, kernel):
            if assigned.script_of(source) == script:
                assigned.refresh(source)
        watcher.source_changed()


class SHADELOOM_OT_use_source_in_cycles(Simple, bpy.types.Operator):
    """Render the active material's script on the selection with Cycles and OSL, without a bake"""

    bl_idname = "shadeloom.use_source_in_cycles"
    bl_label = "Use in Cycles (OSL)"
    bl_options = {"UNDO"}

    def act(self: Any, context: Any) -> None:
        from ..addon.layers import outputs
        from ..addon.osl import osl_material

        original, objects = assigned.active_original(context.object), selection(context)
        if stored.has_layers(original):
            material, values = outputs.for_cycles(original, context.object)
        else:
            original = active_source(context).id_data
            material, values = source_values.trace(original)
        # The material that holds the source may be replaced, and its source is kept.
        keeper = bpy.data.materials.new("Shadeloom scratch")
        try:
            edit.copy_look(original, keeper)
            attached = osl_material.attach(objects, material, values)
            edit.copy_look(keeper, attached.material)
        finally:
            bpy.data.materials.remove(keeper)
            watcher.leave_alone(context.view_layer.objects)
        for warning in attached.warnings:
            self.report({"WARNING"}, warning)


class SHADELOOM_OT_reset_values(Simple, bpy.types.Operator):
    """Give the controls the script's defaults"""

    bl_idname = "shadeloom.reset_values"
    bl_label = "Reset to Defaults"
    bl_options = {"UNDO"}

    def act(self: Any, context: Any) -> None:
        controls.reset(active_source(context))


class SHADELOOM_OT_save_values(Simple, bpy.types.Operator):
    """Save the controls as a named set, or remove one"""

    bl_idname = "shadeloom.save_values"
    bl_label = "Save Values"

    # Blender's preset menus set these two.
    __annotations__ = {
        "name": StringProperty(name="Name", description="Of the set", options={"SKIP_SAVE"}),
        "remove_name": BoolProperty(
            name="Remove", description="Delete that set instead", options={"SKIP_SAVE"}
        ),
    }

    def act(self: Any, context: Any) -> None:
        from ..addon.scripting import parameter_sets

        change = parameter_sets.remove if self.remove_name else parameter_sets.save
        change(active_source(context), self.name)


class SHADELOOM_OT_load_values(Simple, bpy.types.Operator):
    """Set the controls to a saved set"""

    bl_idname = "shadeloom.load_values"
    bl_label = "Load Values"
    bl_options = {"UNDO"}

    __annotations__ = {
        "filepath": StringProperty(
            name="File Path", description="A set's .json file, or its name", options={"SKIP_SAVE"}
        )
    }

    def act(self: Any, context: Any) -> None:
        from ..addon.scripting import parameter_sets

        source, path = active_source(context), sources.argument_path(self.filepath)
        if path.suffix.lower() != parameter_sets.SUFFIX:
            path = parameter_sets.path_of(source, self.filepath)
        if unknown := parameter_sets.load(source, path):
            self.report({"WARNING"}, f"The script has no {', '.join(unknown)} any more")
