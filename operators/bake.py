"""bpy.ops.shadeloom.bake"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import IntProperty

from ..addon import presets
from .common import bake_arguments, run, selection, take_sidebar_options


class SHADELOOM_OT_bake(bpy.types.Operator):
    """Bake the selected objects to packed images, and keep their original materials"""

    bl_idname = "shadeloom.bake"
    bl_label = "Bake"
    bl_options = {"UNDO"}  # without a redo panel, which would bake again at each change

    __annotations__ = {
        **bake_arguments(),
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
        settings = context.scene.shadeloom
        if settings.source == "PRESET" and not self.properties.is_property_set("material"):
            self.material, self.values = settings.preset, presets.assignments(settings)
        return self.execute(context)

    def execute(self: Any, context: Any) -> Any:
        from ..addon import actions

        def work(progress: Any) -> Any:
            request = actions.make_request(self, self.material, self.values, self.slot)
            return actions.bake_objects(selection(context), request, progress)

        return {"FINISHED"} if run(self, context, work) else {"CANCELLED"}
