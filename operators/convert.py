"""bpy.ops.shadeloom.convert"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..addon import editors
from ..addon.bake_options import path_options
from ..addon.scripting import assigned, sources, trust
from ..edsl.errors import ShadeloomError


class SHADELOOM_OT_convert(bpy.types.Operator):
    """Write a material's nodes or layers as a Python script that bakes the same maps"""

    bl_idname = "shadeloom.convert"
    bl_label = "Convert to Script"
    bl_options = {"UNDO"}

    __annotations__ = {
        "material": StringProperty(
            name="Material",
            description="A material's name. Empty for the active object's active material",
            options={"SKIP_SAVE", "HIDDEN"},
        ),
        "filepath": StringProperty(
            name="File Path",
            description="The .py file to write. Empty for a new text in the Text Editor",
            subtype="FILE_PATH",
            options=path_options("SKIP_SAVE"),
        ),
        "filter_glob": StringProperty(default="*.py", options={"HIDDEN"}),
        "check_existing": BoolProperty(default=True, options={"HIDDEN"}),
    }

    def invoke(self: Any, context: Any, event: Any) -> Any:
        return self.convert(context, may_ask=True)

    def draw(self: Any, context: Any) -> None:
        self.layout.label(text="The material has images or texts, which", icon="INFO")
        self.layout.label(text="are saved beside the script", icon="BLANK1")

    def execute(self: Any, context: Any) -> Any:
        return self.convert(context, may_ask=False)

    def convert(self: Any, context: Any, may_ask: bool) -> Any:
        from ..addon.layers import outputs
        from ..addon.node_trees import node_script
        from ..files.writing import safe_name

        try:
            material = _chosen(self.material, context.object)
            script, warnings = outputs.convert(material, context.object)
            name = f"{safe_name(material.name)}.py"
            if self.filepath:
                place = str(node_script.save(script, sources.argument_path(self.filepath))[0])
            elif not (script.pictures or script.scripts):
                text = bpy.data.texts.new(name)
                text.from_string(script.text)
                text.cursor_set(0)
                trust.allow(text, remember=False)  # Names from the file are never code in it.
                place = f"{text.name}, in the Text Editor"
                if may_ask:
                    editors.show_text(text)
            elif may_ask:
                self.material, self.filepath = material.name, name
                context.window_manager.fileselect_add(self)
                return {"RUNNING_MODAL"}
            else:
                parts = "images" if script.pictures else "texts"
                raise ShadeloomError(f"the material has {parts}, which need a file: give filepath")
        except ShadeloomError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for warning in warnings:
            self.report({"WARNING"}, str(warning))
        self.report({"INFO"}, f"Wrote {place}")
        return {"FINISHED"}


def _chosen(name: str, obj: Any) -> Any:
    from ..addon.node_trees.node_script import find_material

    if name:
        return find_material(name)
    if (material := assigned.active_original(obj)) is None:
        raise ShadeloomError("select an object that has a material")
    return material
