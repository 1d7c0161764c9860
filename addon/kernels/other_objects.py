"""Objects other than the one that a kernel runs on, as the viewport shows them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...edsl.errors import ShadeloomError
from ...loading.failures import suggest
from ...loading.feeds import POINTS
from .. import current
from ..journal import Journal
from . import crowds
from .domains import Array
from .elements import to_elements
from .job import Triangles
from .mesh_values import MeshValues, moved, turned
from .point_values import PointValues
from .ports import CROWDS, GEOMETRY, Port, unprefixed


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
def evaluated_values(obj: Any) -> Iterator[MeshValues | None]:
    """Its mesh, points or curves after its modifiers, without instances. None if it has none."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    evaluated = obj.evaluated_get(depsgraph)
    if obj.type in ("POINTCLOUD", "CURVES"):
        yield PointValues(evaluated, evaluated.data) if len(evaluated.data.points) else None
    elif obj.type not in ("MESH", "CURVE", "SURFACE", "FONT", "META"):
        yield None
    else:
        try:
            mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
            if mesh is not None and len(mesh.vertices):
                yield MeshValues(evaluated, mesh)
            else:
                points = crowds.own_points(obj)
                yield points and PointValues(evaluated, points)
        finally:
            evaluated.to_mesh_clear()


def array_of(obj: Any, port: Port, from_world: Array) -> Array:
    """A port's elements from another object. Places and directions go through `from_world`."""
    with evaluated_values(obj) as values:
        if port.name == POINTS and not (values and values.stored(POINTS)):
            domain = "PARTICLE" if obj.particle_systems else "POINT" if values else "INSTANCE"
            port = replace(port, name="position", domain=port.domain or domain)
        if is_of_crowd(port, values):
            return crowd_array(obj, port, from_world)
        if values is None:
            if is_geometry(port) and any(each.type == "NODES" for each in obj.modifiers):
                return np.zeros((0, *port.layout.shape), np.float32)  # They may come in time.
            raise ShadeloomError(f"{obj.name} has no points to read")
        matrix = world_matrix(obj) if "world_" in port.name else from_world @ world_matrix(obj)
        return own_array(values, port, "POINT", matrix)


def is_of_crowd(port: Port, values: MeshValues | None) -> bool:
    """Whether it reads particles or instances. An attribute of its whole name comes first."""
    is_hidden = values and unprefixed(port.name) != port.name and values.stored(port.name)
    return port.domain in CROWDS and not is_hidden


def is_geometry(port: Port) -> bool:
    """Whether it holds positions or normals."""
    return not port.is_group and unprefixed(port.name) in GEOMETRY


def domain_of(port: Port, values: MeshValues, usual: str) -> str:
    """That of its name, or else the usual one."""
    if port.domain in ("CURVE", *CROWDS) and not values.has_domain(port.domain):
        return usual
    if port.domain and not values.has_domain(port.domain):
        raise ShadeloomError(f"{values.obj.name} has no {port.domain.lower()}s for {port.label}")
    return port.domain or usual


def own_array(values: MeshValues, port: Port, usual: str, matrix: Array) -> Array:
    """A port's elements from a mesh, a point cloud or curves."""
    domain = domain_of(port, values, usual)
    rows, _, is_color = values.find(port.name, domain, only_group=port.is_group)
    if is_geometry(port):
        rows = (moved if port.name.endswith("position") else turned)(matrix, rows)
    return to_elements(rows, port.layout, f"'{port.name}' of {values.obj.name}", is_color=is_color)


def crowd_array(obj: Any, port: Port, from_world: Array) -> Array:
    """A port's elements from particles or instances."""
    name = unprefixed(port.name)
    matrix, name = (
        np.eye(4) if name.startswith("world_") else from_world,
        name.removeprefix("world_"),
    )
    rows = (crowds.particle_rows if port.domain == "PARTICLE" else crowds.instance_rows)(obj, name)
    if name in ("position", "normal"):
        rows = (moved if name == "position" else turned)(matrix, rows)
    elif name == "velocity":
        rows = rows @ matrix[:3, :3].T
    elif name == "matrix":
        rows = (matrix @ rows.reshape(-1, 4, 4)).reshape(-1, 16)
    return to_elements(rows, port.layout, f"'{port.name}' of {obj.name}")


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
