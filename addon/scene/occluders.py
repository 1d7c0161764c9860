"""The rendered scene, as ambient occlusion sees it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import bpy
import numpy as np

from ...geometry.mesh import Occluder
from ..journal import Journal
from . import mesh_arrays as arrays
from .visibility import hides_own_mesh, rendered_objects, reveal


def read_occluders(also: Sequence[Any], without: Collection[Any]) -> list[Occluder]:
    """Every mesh and instance that casts a shadow. Render settings must be in use."""
    rendered = rendered_objects()
    owners = {*rendered, *also}.difference(without)
    shapes: dict[int, tuple[Any, Any]] = {}
    found = []
    with Journal() as journal:
        reveal(rendered, journal)
        instances: Any = bpy.context.evaluated_depsgraph_get().object_instances
        for instance in instances:
            source = instance.object
            owner = (instance.parent if instance.is_instance else source).original
            if owner in owners and _casts_shadow(instance, owner):
                if (key := source.data.as_pointer()) not in shapes:
                    corners = arrays.corner_vertices(source.data)[arrays.triangles(source.data)]
                    shapes[key] = arrays.positions(source.data), corners
                found.append(Occluder(*shapes[key], np.array(instance.matrix_world, np.float64)))
    return found


def _casts_shadow(instance: Any, owner: Any) -> bool:
    source = instance.object
    if source.type != "MESH" or not len(source.data.polygons):
        return False
    if instance.is_instance:
        hidden = source.original != owner and source.original.hide_render
    else:
        hidden = hides_own_mesh(owner)
    return bool(owner.visible_shadow and source.visible_shadow and not hidden)
