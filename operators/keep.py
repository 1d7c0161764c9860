"""bpy.ops.shadeloom.keep_bake and make_single_user"""

from __future__ import annotations

from typing import Any

import bpy

from ..addon.journal import object_mode
from ..addon.layers import painting
from ..addon.scripting import assigned
from ..addon.watching import live, watcher
from ..edsl.errors import ShadeloomError
from .common import Simple, selection


class SHADELOOM_OT_keep_bake(Simple, bpy.types.Operator):
    """Make the selection's bakes ordinary materials, which no longer follow their sources"""

    bl_idname = "shadeloom.keep_bake"
    bl_label = "Keep Bake"
    bl_options = {"UNDO"}

    def act(self: Any, context: Any) -> None:
        from ..addon.scene import evaluate
        from ..addon.stored import keeping

        live.stop()
        objects = evaluate.with_instanced(selection(context))
        with object_mode():
            keeping.keep_bakes(objects)


class SHADELOOM_OT_make_single_user(Simple, bpy.types.Operator):
    """So many objects share this material, and change together. Click to give this one a copy"""

    bl_idname = "shadeloom.make_single_user"
    bl_label = "Make Single User"
    bl_options = {"UNDO"}

    def act(self: Any, context: Any) -> None:
        from ..addon.stored import keeping

        if context.object is None:
            raise ShadeloomError("Select a mesh, a curve or a text")
        live.stop()
        keeping.own_source(context.object)
        painting.own_images(assigned.active_original(context.object))
        watcher.leave_alone([context.object])
