"""The Text Editor's sidebar and menus."""

from __future__ import annotations

from typing import Any

import bpy

from ..addon import presets, status
from ..addon.scripting import trust
from . import parts
from .outcome import draw_outcome


class SHADELOOM_MT_from_preset(bpy.types.Menu):
    """A copy of a preset, to edit"""

    bl_label = "New from Preset"

    def draw(self: Any, context: Any) -> None:
        row = self.layout.row()
        for kind in ("material", "kernel"):
            column = row.column()
            column.label(text=f"{kind.title()}s")
            column.separator()
            for name, label, *_ in presets.items(kind):
                column.operator("shadeloom.new_script", text=label).preset = name


class SHADELOOM_MT_templates(bpy.types.Menu):
    """A short script to start from"""

    bl_label = "Shadeloom"

    def draw(self: Any, context: Any) -> None:
        self.layout.operator_enum("shadeloom.new_script", "template")
        self.layout.separator()
        self.layout.menu("SHADELOOM_MT_from_preset")


class SHADELOOM_PT_script(bpy.types.Panel):
    """Run the text, and see what it is traced to."""

    bl_label = "Shadeloom"
    bl_space_type = "TEXT_EDITOR"
    bl_region_type = "UI"
    bl_category = "Shadeloom"

    def draw(self: Any, context: Any) -> None:
        layout, text = self.layout, context.edit_text
        layout.menu("SHADELOOM_MT_templates", text="New Script", icon="ADD")
        if is_script(text) and not trust.is_allowed(text):
            parts.permission(layout, context, text)
        elif is_script(text):
            row = layout.row()
            row.scale_y = 1.4
            row.operator("shadeloom.run_script", icon="PLAY")
            parts.emit_buttons(layout, stacked=True)
        if status.running:
            parts.progress(layout, status.running)
        # This sidebar starts out too narrow for sentences. The status bar and the others have them.
        if context.region.width > 240 * context.preferences.system.ui_scale:
            draw_outcome(layout, context)


def is_script(text: Any) -> bool:
    """Whether it looks like one of Shadeloom's."""
    lines = text.lines[:200] if text else ()
    return any("shadeloom" in line.body and "import" in line.body for line in lines)


def draw_in_templates(menu: Any, _context: Any) -> None:
    """For the Templates menu."""
    menu.layout.menu("SHADELOOM_MT_templates")


def draw_in_header(header: Any, context: Any) -> None:
    """Blender's own Run would not find `shadeloom`, which an extension is not installed as."""
    text = context.edit_text
    if is_script(text):
        if trust.is_allowed(text):
            header.layout.operator("shadeloom.run_script", text="Run in Shadeloom", icon="PLAY")
        else:
            allow = header.layout.operator("shadeloom.allow", icon="LOCKED")
            allow.script = f"text:{text.name_full}"


CLASSES = (SHADELOOM_MT_from_preset, SHADELOOM_MT_templates, SHADELOOM_PT_script)
