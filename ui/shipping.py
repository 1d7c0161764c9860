"""The sidebar's panel for what exports are made for."""

from __future__ import annotations

from typing import Any

from ..addon import shipping_settings
from . import parts


class Shipping:
    """Export glTF and Export Maps start from these."""

    bl_label = "Shipping"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self: Any, context: Any) -> None:
        layout, settings = parts.properties(self.layout), context.scene.shadeloom
        shipping_settings.draw(layout, settings)
        layout.separator()
        layout.label(text="In a folder of maps:")
        for name in shipping_settings.folder_options():
            layout.prop(settings, name)
