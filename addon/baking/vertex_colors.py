"""Baking to a colour attribute of each object's own mesh. All or nothing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...bake.result import BakeResult
from ...edsl.errors import ShadeloomError
from ...files.writing import system_errors
from .. import tasks
from ..journal import is_editable, object_mode
from ..scene import evaluate
from ..scene import mesh_arrays as arrays
from ..watching import stamps
from .as_shown import read_as_shown
from .compute import compute
from .read import find_objects
from .read_meshes import corner_colors
from .request import BakeRequest

_LONGEST_NAME = 63  # in bytes; Blender cuts longer ones


def vertex_color_steps(
    objects: Sequence[Any], request: BakeRequest, name: str, channel: str
) -> tasks.Steps[BakeResult]:
    """Fill the attribute `name` with one channel, and make it the active colour."""
    if not name or name.startswith(".") or len(name.encode()) > _LONGEST_NAME:
        raise ShadeloomError(f"A colour attribute cannot be named {name!r}")
    if not evaluate.with_instanced(objects):
        raise ShadeloomError("Select a mesh to bake")
    request = replace(request, vertex_channel=channel)
    names = {obj.session_uid: obj.name for obj in objects}
    with object_mode():
        shapes = _shapes(evaluate.with_instanced(objects))

    def chosen() -> list[Any]:
        found = stamps.by_uid(names)
        if gone := names.keys() - found.keys():
            raise ShadeloomError(f"{names[min(gone)]} was deleted during the bake")
        return [found[uid] for uid in names]

    def work(progress: tasks.Progress) -> BakeResult:
        with system_errors():
            scene, _ = read_as_shown(chosen, request, object_mode, progress)
        if not scene.instances:
            raise ShadeloomError("The selection has no faces to bake on")
        return compute(scene, request, progress)

    result: BakeResult = yield work
    was_editing = bpy.context.mode != "OBJECT"
    with system_errors(), object_mode():
        if not _shapes(find_objects(result.plan.scene)).items() <= shapes.items():
            raise ShadeloomError("A mesh changed during the bake: bake again")
        for mesh, colors in _colors_by_mesh(result, name).items():
            arrays.write_colors(mesh, name, colors)
            mesh.color_attributes.active_color_name = name
            if not mesh.color_attributes.default_color_name:
                mesh.color_attributes.default_color_name = name
        if was_editing and not bpy.app.background:
            # A step in Edit Mode holds the meshes being edited alone.
            bpy.ops.ed.undo_push(message="Bake Vertex Colors")
    return result


def _shapes(objects: Iterable[Any]) -> dict[int, stamps.Stamp]:
    return {obj.session_uid: stamps.of_shape(obj) for obj in objects}


def _colors_by_mesh(result: BakeResult, name: str) -> dict[Any, Any]:
    """Raises for whatever could keep one from being written."""
    found: dict[Any, Any] = {}
    for obj, instances in find_objects(result.plan.scene).items():
        mesh, colors = obj.data, corner_colors(result, instances[0])
        if not is_editable(mesh):
            raise ShadeloomError(f"{obj.name}'s mesh is linked from another file: make it local")
        old = mesh.attributes.get(name)
        if name in obj.vertex_groups or (old and name not in mesh.color_attributes):
            raise ShadeloomError(f"{obj.name} has {name!r}, which is no colour: use another name")
        if not np.array_equal(found.setdefault(mesh, colors), colors):
            result.warnings.append(
                f"{obj.name} shares its mesh with another object, and so gets that one's colours"
            )
    return found
