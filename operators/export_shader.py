"""bpy.ops.shadeloom.export_shader"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ..engines.targets import DEFAULT_MASK_SIZE, LEAST_MASK_SIZE, MOST_MASK_SIZE, TARGETS
from . import export_maps
from .common import MaterialExport

_ENGINES = [(name, each.label, each.description) for name, each in TARGETS.items()]
_AS_FOR_MAPS = ("directory", "filter_folder", "material", "values", "backend", "strict")


class SHADELOOM_OT_export_shader(MaterialExport, bpy.types.Operator):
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
        **export_maps.map_arguments(*_AS_FOR_MAPS),
    }  # fmt: skip

    def draw(self: Any, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for name in ("target", "mask_size", "strict"):
            self.layout.prop(self, name)

    def steps(self: Any) -> Any:
        from ..addon.exporting import shader_folder

        return shader_folder.export_steps(self)
