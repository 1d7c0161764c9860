"""The preset menu of the Controls panel."""

from __future__ import annotations

import os
from typing import Any

import bpy
from bl_ui.utils import PresetPanel

from ..addon.scripting import assigned, parameter_sets


class SHADELOOM_PT_value_sets(PresetPanel, bpy.types.Panel):
    """Saved values for the active material's script."""

    bl_label = "Saved Values"

    def draw(self: Any, context: Any) -> None:
        if source := assigned.source_of(assigned.active_original(context.object)):
            self.layout.emboss = "PULLDOWN_MENU"
            self.layout.operator_context = "EXEC_DEFAULT"
            self.layout.operator("shadeloom.reset_values", text="Defaults")
            folders = bpy.utils.preset_paths(parameter_sets.subfolder(source))
            self.path_menu(
                folders or [os.path.dirname(__file__)],  # no folder at all is drawn as a fault
                "shadeloom.load_values",
                filter_ext=lambda suffix: suffix == parameter_sets.SUFFIX,
                display_name=lambda path: bpy.path.display_name(path, title_case=False),
                add_operator="shadeloom.save_values",
            )
