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
from ..scene.copies import piece_numbers, show_all_particles


class Copy(NamedTuple):
    """A part of a source, at one place."""

    source: Any
    number: int | None  # of one of its frozen pieces; None for its hair, or for a light
    placement: Array  # relative to the emitter


def read_scattered(emitters: Sequence[Any], sources: Collection[Any]) -> dict[Any, list[Copy]]:
    """Render settings must be in use."""
    copies: dict[Any, list[Copy]] = {obj: [] for obj in emitters}
    if not copies:
        return copies
    with Journal() as journal:
        show_all_particles(emitters, journal)
        numbers = piece_numbers(list(sources))
        has_nodes = {obj: evaluate.has_geometry_nodes(obj) for obj in emitters}
        instances: Any = bpy.context.evaluated_depsgraph_get().object_instances
        for instance in instances:
            emitter, shown = instance.parent and instance.parent.original, instance.object
            if emitter not in copies or (has_nodes[emitter] and not instance.particle_system):
                continue
            placement, source = evaluate.placement(instance), shown.original
            if shown.type == "MESH" and (key := evaluate.surface_key(shown)) in numbers:
                copies[emitter].append(Copy(*next(iter(numbers[key].items())), placement))
            if shown.type == source.type and (source in sources or source.type == "LIGHT"):
                copies[emitter].append(Copy(source, None, placement))
    return copies
