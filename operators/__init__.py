"""Operators. Each is a thin layer over addon/actions.py."""

from .bake import SHADELOOM_OT_bake
from .convert import SHADELOOM_OT_convert
from .export_gltf import SHADELOOM_OT_export_gltf
from .show import SHADELOOM_OT_show

CLASSES = (SHADELOOM_OT_bake, SHADELOOM_OT_convert, SHADELOOM_OT_export_gltf, SHADELOOM_OT_show)
