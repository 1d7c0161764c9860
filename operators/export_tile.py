"""bpy.ops.shadeloom.export_tile"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatVectorProperty

from . import export_maps
from .common import MaterialExport

_FACINGS = [
    ("auto", "As Material", "Up, unless the preset or the script is made for upright surfaces"),
    ("up", "Up", "The material as it is on a floor"),
    ("front", "Front", "The material as it is on a wall"),
]
_AS_FOR_MAPS = (
    *("directory", "filter_folder", "material", "values", "size", "samples", "backend", "strict"),
    *("profile", "format", "bits", "quality", "data_quality"),
    *("packing", "normals", "names", "pack", "height_map"),
)


class SHADELOOM_OT_export_tile(MaterialExport, bpy.types.Operator):
    """Bake the active material to maps that repeat without a seam. The scene stays as it is"""

    bl_idname = "shadeloom.export_tile"
    bl_label = "Export Tile"

    __annotations__ = {
        "tile_size": FloatVectorProperty(
            name="Tile Size", description="How much of the material one tile shows",
            size=2, default=(2, 2), min=0.001, max=10_000, subtype="XYZ", unit="LENGTH",
            options={"SKIP_SAVE"},
        ),
        "facing": EnumProperty(name="Facing", items=_FACINGS, options={"SKIP_SAVE"}),
        **export_maps.map_arguments(*_AS_FOR_MAPS),
    }  # fmt: skip

    def draw(self: Any, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        column = self.layout.column()
        for name in ("tile_size", "facing", "size", "samples", "strict"):
            column.prop(self, name)
        export_maps.draw_file_options(self)

    def steps(self: Any) -> Any:
        from ..addon.exporting import tile_folder

        return tile_folder.export_steps(self)
