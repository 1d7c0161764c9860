"""An object's particles and instances at the current frame, in the world. They are only read."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np

from ...edsl.errors import ShadeloomError
from ...loading.failures import suggest
from .. import current
from ..scene.mesh_arrays import read
from .domains import Array

_DEAD, _UNBORN = 1, 2  # of `Particle.alive_state`
_NO_ID = 2**31 - 1  # fills the levels of a `persistent_id` that are not in use


def particle_rows(obj: Any, name: str) -> Array:
    """Of all its systems, the particles that a render shows."""
    readers = _particle_readers()
    _check(obj, name, readers, "particles")
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    if not evaluated.particle_systems:
        raise ShadeloomError(f"{obj.name} has no particle system")
    found, first = [], 0
    for system in evaluated.particle_systems:
        particles, settings = system.particles, system.settings
        state = read(particles, "alive_state", 1, np.int32)[:, 0]
        is_hidden = (state == _DEAD) & (not settings.use_dead)
        is_hidden |= (state == _UNBORN) & (not settings.show_unborn)
        is_shown = read(particles, "is_exist", 1, np.bool_)[:, 0] & ~is_hidden
        rows = readers[name](particles)
        found.append((rows + first if name == "id" else rows)[is_shown])
        first += len(particles)
    return np.concatenate(found)


def _particle_readers() -> dict[str, Callable[[Any], Array]]:
    scene = current.context().scene
    seconds = np.float32(scene.render.fps_base / scene.render.fps)
    return {
        "position": lambda each: read(each, "location", 3),
        "velocity": lambda each: read(each, "velocity", 3),
        "size": lambda each: read(each, "size", 1),
        "radius": lambda each: read(each, "size", 1),
        "rotation": lambda each: read(each, "rotation", 4),
        "age": lambda each: (scene.frame_float - read(each, "birth_time", 1)) * seconds,
        "lifetime": lambda each: read(each, "lifetime", 1) * seconds,
        "id": lambda each: np.arange(len(each), dtype=np.int32)[:, None],
    }


def instance_rows(obj: Any, name: str) -> Array:
    """What geometry nodes, a collection or particles put there."""
    _check(obj, name, ("position", "normal", "matrix", "scale", "random", "id"), "instances")
    found = [
        (np.array(each.matrix_world), each.random_id)
        for each in _made_by(obj)
        if not _is_own_geometry(each)
    ]
    matrices = np.array([matrix for matrix, _ in found], np.float32).reshape(-1, 4, 4)
    if name in ("position", "normal"):
        return matrices[:, :3, 3 if name == "position" else 2]
    if name == "scale":
        return np.asarray(np.linalg.norm(matrices[:, :3, :3], axis=1))
    if name == "random":
        return np.array([number % 2**32 / 2**32 for _, number in found], np.float32)[:, None]
    return matrices.reshape(-1, 16) if name == "matrix" else np.arange(len(found))[:, None]


def own_points(obj: Any) -> Any:
    """The point cloud or the curves that its geometry nodes give in place of a mesh, if any."""
    own = (each.object for each in _made_by(obj) if _is_own_geometry(each))
    found = (each.data for each in own if each.type in ("POINTCLOUD", "CURVES"))
    return next((data for data in found if len(data.points)), None)


def _made_by(obj: Any) -> Iterator[Any]:
    instances: Any = bpy.context.evaluated_depsgraph_get().object_instances
    return (each for each in instances if each.is_instance and each.parent.original == obj)


def _is_own_geometry(item: Any) -> bool:
    """Blender lists what is of another type than its object among the instances."""
    return bool(item.object.original == item.parent.original and item.persistent_id[1] == _NO_ID)


def _check(obj: Any, name: str, known: Any, what: str) -> None:
    if name not in known:
        hint = suggest(name, list(known), "names")
        raise ShadeloomError(f"The {what} of {obj.name} have no '{name}'. {hint}")
