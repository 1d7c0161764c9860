"""Blender's context, whose members are never None where the add-on's code runs."""

from __future__ import annotations

from typing import Any

import bpy


def context() -> Any:
    """`bpy.context`, without the stubs' `| None` on its scene, view layer and preferences."""
    return bpy.context
