"""bpy.ops.shadeloom.export_shader"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ..engines.targets import DEFAULT_MASK_SIZE, LEAST_MASK_SIZE, MOST_MASK_SIZE, TARGETS
from . import export_maps
from .common import Stepwise, take_sidebar_options

_ENGINES = [(name, each.label, each.description) for name, each in TARGETS.items()]
_OF_MAPS = export_maps.SHADELOOM_OT_export_maps.__annotations__
_AS_FOR_MAPS = ("directory", "filter_folder", "material", "values", "backend", "strict")


class SHADELOOM_OT_export_shader(Stepwise, bpy.types.Operator):
    """Write the active material as a shader that an engine runs live. The scene stays as it is"""

    bl_idname = "shadeloom.export_shader"
    bl_label = "Export Shader"

    __annotations__ = {
        "target": EnumProperty(name="Engine", items=_ENGINES),
        "mask_size": IntProperty(
            name="Mask Size", description="Of the map for edges, dirt and other masks",
            default=DEFAULT_MASK_SIZE, min=LEAST_MASK_SIZE, max=MOST_MASK_SIZE, subtype="PIXEL",
            options={"SKIP_SAVE"},
        ),
        **{name: _OF_MAPS[name] for name in _AS_FOR_MAPS},
    }  # fmt: skip

    def invoke(self: Any, context: Any, event: Any) -> Any:
        take_sidebar_options(self, context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self: Any, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for name in ("target", "mask_size", "strict"):
            self.layout.prop(self, name)

    def objects_to_trace(self: Any) -> list[Any]:
        return [bpy.context.object] if bpy.context.object and not self.material else []

    def steps(self: Any) -> Any:
        from ..addon.exporting import shader_folder

        return shader_folder.export_steps(self)
