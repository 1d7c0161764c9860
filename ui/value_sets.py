"""The preset menu of the Controls panel."""

from __future__ import annotations

import os
from pathlib import Path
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
            sets = [each for at in folders for each in parameter_sets.sets_in(Path(at), source)]
            names = {each.path: each.name for each in sets}
            self.path_menu(
                folders or [os.path.dirname(__file__)],  # no folder at all is drawn as a fault
                "shadeloom.load_values",
                filter_path=lambda file: any(path.name == file for path in names),
                display_name=lambda path: names.get(Path(path), Path(path).stem),
                add_operator="shadeloom.save_values",
            )
