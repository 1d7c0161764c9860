"""The buttons of the preferences."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import bpy

from ..addon import tasks, thumbnails
from ..addon.scripting import trust
from .common import Simple, Stepwise


class SHADELOOM_OT_copy_diagnostics(bpy.types.Operator):
    """Copy versions, preferences and the GPU's name to the clipboard, and print them"""

    bl_idname = "shadeloom.copy_diagnostics"
    bl_label = "Copy Diagnostics"

    def execute(self, context: Any) -> Any:
        from ..addon import diagnostics

        context.window_manager.clipboard = report = diagnostics.report()
        print(report)  # noqa: T201 (there is no clipboard without a window)
        self.report({"INFO"}, "Copied the diagnostics report")
        return {"FINISHED"}


class SHADELOOM_OT_forget_permissions(Simple, bpy.types.Operator):
    """Take back the permission of every script that has been allowed"""

    bl_idname = "shadeloom.forget_permissions"
    bl_label = "Forget All"

    def act(self, context: Any) -> None:
        trust.forget_all()


class SHADELOOM_OT_refresh_presets(Stepwise, bpy.types.Operator):
    """Look for new presets in your folder, and make the thumbnails that are missing"""

    bl_idname = "shadeloom.refresh_presets"
    bl_label = "Refresh Presets"

    def steps(self) -> tasks.Steps[Any]:
        warnings = yield from thumbnails.refresh()
        return SimpleNamespace(notes=[], warnings=warnings)
