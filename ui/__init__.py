"""Panels and menus. Drawing one changes nothing and runs no script."""

from typing import Any

import bpy

from . import sidebar, text_editor
from .preferences import SHADELOOM_preferences
from .value_sets import SHADELOOM_PT_value_sets

CLASSES = (SHADELOOM_preferences, SHADELOOM_PT_value_sets, *sidebar.CLASSES, *text_editor.CLASSES)


def _draw_in_export(menu: Any, _context: Any) -> None:
    menu.layout.operator("shadeloom.export_gltf", text="glTF, Baked by Shadeloom (.glb/.gltf)")


_ADDITIONS = {
    "TOPBAR_MT_file_export": _draw_in_export,
    "TEXT_MT_templates": text_editor.draw_in_templates,
    "TEXT_HT_header": text_editor.draw_in_header,
}


def add_to_menus() -> None:
    """Join Blender's own menus."""
    for name, draw in _ADDITIONS.items():
        getattr(bpy.types, name).append(draw)


def remove_from_menus() -> None:
    """Leave them again."""
    for name, draw in _ADDITIONS.items():
        getattr(bpy.types, name).remove(draw)
