"""Adaptive subdivision, which only Cycles does, as a level that an export can apply."""

from __future__ import annotations

import math
from typing import Any

import bpy

from .. import current
from ..journal import Journal
from .procedural import active_output

MOST_TRIANGLES = 2**18  # over all objects of a scene that are divided adaptively
_MOST_LEVELS = 11


def displaces(material: Any) -> bool:
    """Whether a render moves the surface, and does not only bump it."""
    output = active_output(material)
    is_linked = output is not None and output.inputs["Displacement"].is_linked
    return bool(is_linked and material.displacement_method != "BUMP")


def adaptive_modifier(obj: Any) -> Any:
    """The object's last modifier, if that leaves its subdivision to Cycles."""
    last = next((each for each in reversed(obj.modifiers) if each.show_render), None)
    if obj.type != "MESH" or last is None or last.type != "SUBSURF":
        return None
    if bpy.app.version >= (5, 0):
        return last if last.use_adaptive_subdivision else None
    cycles = getattr(current.context().scene, "cycles", None)
    is_on = cycles and cycles.feature_set == "EXPERIMENTAL" and obj.cycles.use_adaptive_subdivision
    return last if is_on else None


def dice(journal: Journal) -> None:
    """Divide displaced objects as finely as the budget allows. Each has an equal share of it."""
    scene = current.context().scene
    found = {
        obj: modifier
        for obj in scene.objects
        if not obj.hide_render and (modifier := adaptive_modifier(obj))
        if any(displaces(slot.material) for slot in obj.material_slots)
    }
    for obj, modifier in found.items():
        with Journal() as scratch:
            scratch.set(modifier, "show_viewport", False)
            mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
            corners, area = len(mesh.loops), sum(face.area for face in mesh.polygons)
        # The first level makes a quad of each corner, and each further one four of those.
        levels = [1 + math.log(MOST_TRIANGLES / len(found) / max(2 * corners, 1), 4), _MOST_LEVELS]
        levels.append(getattr(getattr(scene, "cycles", None), "max_subdivisions", _MOST_LEVELS))
        if getattr(modifier, "adaptive_space", "") == "OBJECT" and area:
            quads = area / modifier.adaptive_object_edge_length**2
            levels.append(math.ceil(1 + math.log(quads / corners, 4)))
        journal.set(modifier, "render_levels", max(math.floor(min(levels)), 0))
