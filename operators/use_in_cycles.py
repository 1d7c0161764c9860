"""bpy.ops.shadeloom.use_in_cycles"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import StringProperty

from ..edsl.errors import ShadeloomError
from .common import bake_arguments, selection


class SHADELOOM_OT_use_in_cycles(bpy.types.Operator):
    """Render a Python material on the selection with Cycles and OSL, without a bake"""

    bl_idname = "shadeloom.use_in_cycles"
    bl_label = "Use in Cycles"
    bl_options = {"UNDO"}

    __annotations__ = {
        "material": StringProperty(
            name="Material",
            description="A preset's name, script.py[:name] or text:name",
            options={"SKIP_SAVE"},
        ),
        "values": bake_arguments()["values"],
    }

    def execute(self: Any, context: Any) -> Any:
        from ..addon.osl import osl_material
        from ..addon.scripting import sources

        try:
            if not self.material:
                raise ShadeloomError("name a preset or a script in `material`")
            material, values = sources.material(self.material, self.values)
            attached = osl_material.attach(selection(context), material, values)
        except ShadeloomError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for warning in attached.warnings:
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, f"The scene now uses Cycles with OSL, for {attached.material.name}")
        return {"FINISHED"}
