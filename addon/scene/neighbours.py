"""The surface of an object that a mask measures its distance to."""

from __future__ import annotations

from typing import Any

import bpy

from ...geometry.mesh import Floats, Indices
from . import mesh_arrays as arrays


def triangles_of(obj: Any) -> tuple[Floats, Indices] | None:
    """Its vertices in its own space, as the viewport has them, and its triangles. None has none."""
    if obj.type not in ("MESH", "CURVE", "SURFACE", "FONT", "META"):
        return None
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    try:
        if not (mesh := evaluated.to_mesh()) or not len(mesh.polygons):
            return None
        return arrays.positions(mesh), arrays.corner_vertices(mesh)[arrays.triangles(mesh)]
    finally:
        evaluated.to_mesh_clear()
