"""The libraries that Blender ships, such as OpenImageIO."""

from __future__ import annotations

import importlib.util

import bpy


def expose(module: str) -> None:
    """Make one of them importable, unless it is. Only bpy as a module hides them."""
    if importlib.util.find_spec(module) is None and hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
