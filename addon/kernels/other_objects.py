"""Objects other than the one that a kernel runs on, as the viewport shows them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...edsl.errors import ShadeloomError
from ...loading.failures import suggest
from .. import current
from ..journal import Journal
from .domains import Array
from .job import Triangles
from .mesh_values import MeshValues, moved


def named(blocks: Any, name: str, kind: str, label: str) -> Any:
    """The object or image that the port called `label` is bound to."""
    if (found := blocks.get(name)) is not None:
        return found
    if name == label:
        raise ShadeloomError(f"Choose an {kind} for '{label}', or bind one, as {label}=Name")
    hint = suggest(name, blocks.keys()[:200], f"{kind}s")
    raise ShadeloomError(f"There is no {kind} '{name}' for '{label}'. {hint}")


def keep_evaluated(obj: Any, journal: Journal) -> None:
    """Blender applies neither modifiers nor animation to a disabled or excluded object."""
    if all(item.original != obj for item in bpy.context.evaluated_depsgraph_get().objects):
        journal.set(obj, "hide_viewport", False)
        if (collection := current.context().scene.collection) not in obj.users_collection:
            journal.link(obj, collection)


def world_matrix(obj: Any) -> Array:
    """From the object's space to the world's, at the current frame."""
    return np.array(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world, "f8")


@contextmanager
def evaluated_values(obj: Any) -> Iterator[MeshValues]:
    """The object's mesh after its modifiers, without instances."""
    if obj.type not in ("MESH", "CURVE", "SURFACE", "FONT", "META"):
        raise ShadeloomError(f"{obj.name} has no mesh to read")
    depsgraph = bpy.context.evaluated_depsgraph_get()
    evaluated = obj.evaluated_get(depsgraph)
    try:
        mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
        if mesh is None or not len(mesh.vertices):
            raise ShadeloomError(f"{obj.name} has no points to read")
        yield MeshValues(evaluated, mesh)
    finally:
        evaluated.to_mesh_clear()


def surface(obj: Any, from_world: Array) -> Triangles:
    """The triangles of the object and of all that it instances."""
    positions, corners, count = [], [], 0
    instances: Any = bpy.context.evaluated_depsgraph_get().object_instances
    for item in instances:
        owner, shown = item.parent if item.is_instance else item.object, item.object
        if owner.original == obj and shown.type == "MESH" and len(shown.data.polygons):
            piece = placed(MeshValues(shown, shown.data), from_world @ np.array(item.matrix_world))
            positions.append(piece.positions)
            corners.append(piece.corners + count)
            count += len(piece.positions)
    if not count:
        raise ShadeloomError(f"{obj.name} has no faces")
    return Triangles(np.concatenate(positions), np.concatenate(corners))


def placed(values: MeshValues, matrix: Array) -> Triangles:
    """A mesh's triangles in another space. They face outwards in a mirrored one too."""
    order = -1 if np.linalg.det(matrix) < 0 else 1
    return Triangles(moved(matrix, values.positions), values.triangles[:, ::order])
