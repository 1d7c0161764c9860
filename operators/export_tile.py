"""bpy.ops.shadeloom.export_tile"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatVectorProperty

from . import export_maps
from .common import Stepwise, take_sidebar_options

_FACINGS = [
    ("auto", "As Material", "Up, unless the preset or the script is made for upright surfaces"),
    ("up", "Up", "The material as it is on a floor"),
    ("front", "Front", "The material as it is on a wall"),
]
_OF_MAPS = export_maps.SHADELOOM_OT_export_maps.__annotations__
_AS_FOR_MAPS = (
    *("directory", "filter_folder", "material", "values", "size", "samples", "backend", "strict"),
    *("profile", "format", "bits", "quality", "data_quality"),
    *("packing", "normals", "names", "pack", "height_map"),
)


class SHADELOOM_OT_export_tile(Stepwise, bpy.types.Operator):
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
        **{name: _OF_MAPS[name] for name in _AS_FOR_MAPS},
    }  # fmt: skip

    def invoke(self: Any, context: Any, event: Any) -> Any:
        take_sidebar_options(self, context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self: Any, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for names in (
            ["tile_size", "facing", "size", "samples", "strict"],
            export_maps.shown_file_options(self),
        ):
            column = self.layout.column()
            for name in names:
                column.prop(self, name)

    def objects_to_trace(self: Any) -> list[Any]:
        return [bpy.context.object] if bpy.context.object and not self.material else []

    def steps(self: Any) -> Any:
        from ..addon.exporting import tile_folder

        return tile_folder.export_steps(self)
