"""bpy.ops.shadeloom.bake and cancel"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty

from ..addon import status
from ..addon.watching import live
from .common import Stepwise, bake_arguments, high_poly_arguments, selection, take_sidebar_options


class SHADELOOM_OT_bake(Stepwise, bpy.types.Operator):
    """Bake the selected objects to packed images, and keep their original materials"""

    bl_idname = "shadeloom.bake"
    bl_label = "Bake"
    bl_options = {"UNDO"}  # without a redo panel, which would bake again at each change

    __annotations__ = {
        **bake_arguments(),
        **high_poly_arguments(),
        "discard_edits": BoolProperty(
            name="Discard Edits",
            description="Drop what was painted on the last bake, or changed in its material",
            options={"SKIP_SAVE"},
        ),
        "slot": IntProperty(
            name="Slot",
            description="Bake only this material slot, counted from 0. -1 bakes all",
            default=-1,
            min=-1,
            options={"SKIP_SAVE"},
        ),
    }

    def invoke(self: Any, context: Any, event: Any) -> Any:
        take_sidebar_options(self, context)
        return self.execute(context)

    def steps(self: Any) -> Any:
        from ..addon import actions

        request = actions.make_request(self, self.material, self.values, self.slot)
        return actions.bake_steps(selection(bpy.context), request)


class SHADELOOM_OT_cancel(bpy.types.Operator):
    """Stop the bake that is running, and change nothing"""

    bl_idname = "shadeloom.cancel"
    bl_label = "Cancel"

    def execute(self, context: Any) -> Any:
        live.stop()
        if status.running:
            status.running.cancel()
        return {"FINISHED"}
