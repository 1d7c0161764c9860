"""Panels. Drawing one changes nothing and runs no script."""

from .bake_panel import SHADELOOM_PT_bake
from .settings_panel import SHADELOOM_PT_settings

CLASSES = (SHADELOOM_PT_bake, SHADELOOM_PT_settings)
