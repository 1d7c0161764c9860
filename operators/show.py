"""bpy.ops.shadeloom.show"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty

from ..edsl.errors import ShadeloomError
from .common import selection


class SHADELOOM_OT_show(bpy.types.Operator):
    """Switch the selected objects between their original and their baked materials"""

    bl_idname = "shadeloom.show"
    bl_label = "Show Original or Baked"
    bl_options = {"UNDO"}

    __annotations__ = {"baked": BoolProperty(name="Baked", options={"SKIP_SAVE"})}

    def execute(self: Any, context: Any) -> Any:
        from ..addon import actions

        try:
            actions.show(selection(context), self.baked)
        except ShadeloomError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}
