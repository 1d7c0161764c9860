"""The sidebar's bake settings."""

from __future__ import annotations

from typing import Any

import bpy


class SHADELOOM_PT_settings(bpy.types.Panel):
    """Closed at first: the defaults suit most bakes."""

    bl_label = "Settings"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_parent_id = "SHADELOOM_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        settings = context.scene.shadeloom
        row = layout.row()
        row.active = not settings.density
        row.prop(settings, "size")
        for name in ("density", "samples", "margin", "backend", "atlas", "strict"):
            layout.prop(settings, name)
