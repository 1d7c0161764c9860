"""The sidebar's main panel."""

from __future__ import annotations

import textwrap
from typing import Any

import bpy

from ..addon import presets, status
from ..addon.properties import is_stored

_CHARACTER_WIDTH = 6.5  # pixels, on average
_PANEL_PADDING = 80


class SHADELOOM_PT_bake(bpy.types.Panel):
    """What to bake, the buttons, and what the last bake had to say."""

    bl_label = "Shadeloom"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Shadeloom"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        settings = context.scene.shadeloom
        layout.row().prop(settings, "source", expand=True)
        if settings.source == "PRESET":
            layout.prop(settings, "preset", text="")
            _draw_parameters(layout.column(), settings)
        row = layout.row()
        row.scale_y = 1.5
        row.operator("shadeloom.bake", icon="RENDER_STILL")
        _draw_switch(layout, context.object)
        layout.operator("shadeloom.export_gltf", icon="EXPORT")
        layout.operator("shadeloom.convert", icon="TEXT")
        _draw_status(layout, context)


def _draw_parameters(layout: Any, settings: Any) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    for key, name in presets.controls(settings):
        layout.prop(settings.preset_values[settings.preset], f'["{key}"]', text=presets.label(name))


def _draw_switch(layout: Any, obj: Any) -> None:
    if obj and is_stored(obj) and obj.shadeloom.version:
        row = layout.row(align=True)
        for text, baked in (("Original", False), ("Baked", True)):
            pressed = obj.shadeloom.shown == baked
            row.operator("shadeloom.show", text=text, depress=pressed).baked = baked


def _draw_status(layout: Any, context: Any) -> None:
    last = status.last
    messages = [
        (last.error, "CANCEL"),
        *((str(warning), "ERROR") for warning in last.warnings),
        *((note, "INFO") for note in last.notes),
        (last.adapter, "MEMORY"),
    ]
    pixels = context.region.width / context.preferences.system.ui_scale - _PANEL_PADDING
    width = max(16, int(pixels / _CHARACTER_WIDTH))
    for text, icon in messages:
        if text:
            column = layout.column(align=True)
            column.scale_y = 0.8
            for number, line in enumerate(textwrap.wrap(text, width)):
                column.label(text=line, icon="BLANK1" if number else icon)
