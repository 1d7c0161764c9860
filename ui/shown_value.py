"""The sidebar's picture of a named value."""

from __future__ import annotations

from typing import Any

from ..addon import labels, shown_value
from ..addon.scripting import assigned

_UNIT, _PADDING = 20, 64  # of a panel's layout, in pixels at a scale of 1


class Inspect:
    """Any value inside the material, as a picture."""

    bl_label = "Inspect"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return assigned.active_original(context.object) is not None

    def draw(self: Any, context: Any) -> None:
        layout, shown = self.layout, shown_value.last
        row = layout.row(align=True)
        if not shown or shown.material != assigned.active_original(context.object).session_uid:
            row.operator("shadeloom.pick_value", icon="VIEWZOOM")
            return
        name = shown.picture.name
        row.operator("shadeloom.pick_value", text=name, icon="VIEWZOOM", translate=False)
        row.operator("shadeloom.show_value", text="", icon="FILE_REFRESH").name = name
        width = context.region.width / (context.preferences.system.ui_scale or 1) - _PADDING
        layout.template_icon(icon_value=shown.icon, scale=max(width / _UNIT, 4))
        labels.wrapped(layout, context, "\n".join(shown.facts), "INFO", inset=10)
