"""The copies that objects put on their particles, vertices or faces.

Blender's exporter takes them as the viewport has them, and drops those whose source is hidden.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import bpy

from ...geometry.topology import Array
from ..journal import Journal
from ..scene import evaluate


class Copy(NamedTuple):
    """A part of a source, at one place."""

    source: Any
    number: int | None  # of one of its frozen pieces; None for its hair, or for a light
    placement: Array  # relative to the emitter


def read_copies(emitters: Sequence[Any], sources: Collection[Any]) -> dict[Any, list[Copy]]:
    """Render settings must be in use."""
    copies: dict[Any, list[Copy]] = {obj: [] for obj in emitters}
    if not copies:
        return copies
    with Journal() as journal:
        for settings in {each.settings for obj in emitters for each in obj.particle_systems}:
            if settings.render_type in ("OBJECT", "COLLECTION"):
                _show_as_rendered(settings, journal)
        owned: dict[Any, dict[Any, int]] = {obj: {} for obj in sources}
        parts: dict[Any, tuple[Any, int]] = {}
        for owner, evaluated, placement in evaluate.surfaces(list(sources)):
            key = evaluate.surface_key(evaluated)
            part = owner, owned[owner].setdefault(key, len(owned[owner]))
            if placement is None or key not in parts:
                parts[key] = part
        has_nodes = {obj: evaluate.has_geometry_nodes(obj) for obj in emitters}
        instances: Any = bpy.context.evaluated_depsgraph_get().object_instances
        for instance in instances:
            emitter, shown = instance.parent and instance.parent.original, instance.object
            if emitter not in copies or (has_nodes[emitter] and not instance.particle_system):
                continue
            placement, source = evaluate.placement(instance), shown.original
            if shown.type == "MESH" and (key := evaluate.surface_key(shown)) in parts:
                copies[emitter].append(Copy(*parts[key], placement))
            if shown.type == source.type and (source in sources or source.type == "LIGHT"):
                copies[emitter].append(Copy(source, None, placement))
    return copies


def _show_as_rendered(settings: Any, journal: Journal) -> None:
    journal.set(settings, "display_method", "RENDER")
    journal.set(settings, "display_percentage", 100)
    if settings.child_type != "NONE":
        journal.set(settings, "child_percent", settings.rendered_child_count)
    if settings.render_type == "COLLECTION" and (collection := settings.instance_collection):
        for each in (*collection.children_recursive, *list(collection.all_objects)):
            journal.set(each, "hide_viewport", each.hide_render)
