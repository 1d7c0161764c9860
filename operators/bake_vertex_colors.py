"""bpy.ops.shadeloom.bake_vertex_colors"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from .common import bake_arguments, high_poly_arguments, run, selection, take_sidebar_options

_CHANNELS = [
    ("base_color", "Base Color", "With alpha"),
    ("emission", "Emission", ""),
    ("occlusion", "Occlusion", ""),
    ("roughness", "Roughness", ""),
    ("metallic", "Metallic", ""),
]


class SHADELOOM_OT_bake_vertex_colors(bpy.types.Operator):
    """Bake the selected meshes' materials to a color attribute. It needs no UVs"""

    bl_idname = "shadeloom.bake_vertex_colors"
    bl_label = "Bake Vertex Colors"
    bl_options = {"UNDO"}

    __annotations__ = {
        "attribute": StringProperty(
            name="Attribute", default="Shadeloom Color", options={"SKIP_SAVE"},
            description="The color attribute to make or replace",
        ),
        "channel": EnumProperty(name="Channel", items=_CHANNELS, options={"SKIP_SAVE"}),
        **bake_arguments(),
        **high_poly_arguments(),
    }  # fmt: skip

    def invoke(self: Any, context: Any, event: Any) -> Any:
        take_sidebar_options(self, context)
        return self.execute(context)

    def execute(self: Any, context: Any) -> Any:
        from ..addon import actions
        from ..addon.vertex_colors import bake_vertex_colors

        def work(progress: Any) -> Any:
            request = actions.make_request(self, self.material, self.values)
            objects = selection(context)
            return bake_vertex_colors(objects, request, self.attribute, self.channel, progress)

        return {"FINISHED"} if run(self, context, work) else {"CANCELLED"}
