"""bpy.ops.shadeloom.bake_vertex_colors"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from .common import Stepwise, bake_arguments, high_poly_arguments, selection, take_sidebar_options

_CHANNELS = [
    ("base_color", "Base Color", "With alpha"),
    ("emission", "Emission", ""),
    ("occlusion", "Occlusion", ""),
    ("roughness", "Roughness", ""),
    ("metallic", "Metallic", ""),
]


class SHADELOOM_OT_bake_vertex_colors(Stepwise, bpy.types.Operator):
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

    def steps(self: Any) -> Any:
        from ..addon import actions
        from ..addon.baking.vertex_colors import vertex_color_steps

        request = actions.make_request(self, self.material, self.values)
        return vertex_color_steps(selection(bpy.context), request, self.attribute, self.channel)
