"""Edit > Preferences > Add-ons > Shadeloom."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import FloatProperty, StringProperty

from ..addon import preferences
from ..addon.bake_options import bake_options
from ..addon.scripting import trust
from . import parts


class SHADELOOM_preferences(bpy.types.AddonPreferences):
    """What belongs to the machine and its user, and not to a file."""

    bl_idname = preferences.PACKAGE

    __annotations__ = {
        "backend": bake_options()["backend"],
        "adapter": StringProperty(
            name="Adapter", description="A part of the GPU's name. Empty for the fastest kind"
        ),
        "time_limit": FloatProperty(
            name="Time Limit",
            description="Stop a shader that makes no progress for this long",
            subtype="TIME_ABSOLUTE",
            default=preferences.DEFAULTS["time_limit"],
            min=1,
            step=100,
            precision=0,
        ),
        "preset_folder": StringProperty(
            name="Preset Folder",
            description="Your own presets, in materials/ and kernels/. They run without asking",
            subtype="DIR_PATH",
        ),
    }

    def draw(self: Any, context: Any) -> None:
        layout = parts.properties(self.layout)
        layout.row().prop(self, "backend", expand=True)
        layout.prop(self, "adapter", placeholder="Automatic")
        layout.prop(self, "time_limit")
        layout.separator()
        row = layout.row(align=True)
        row.prop(self, "preset_folder")
        row.operator("shadeloom.refresh_presets", text="", icon="FILE_REFRESH")
        if self.preset_folder and preferences.preset_folder() is None:
            layout.label(text="The preset folder must be an absolute path", icon="ERROR")
        layout.separator()
        row = layout.row()
        forget = f"Forget Allowed Scripts ({trust.count()})"
        row.operator("shadeloom.forget_permissions", text=forget, icon="LOCKED")
        row.operator("shadeloom.copy_diagnostics", icon="COPYDOWN")
