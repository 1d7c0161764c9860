"""Storing attributes, vertex groups and positions, in ways that a journal can take back."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...edsl.errors import ShadeloomError
from ..journal import Journal
from ..scene.mesh_arrays import read
from .domains import Array
from .job import KernelRun, MeshChange, numbered
from .mesh_values import STORAGE, TRANSPOSED, attribute_rows, group_members
from .shape_key_frames import move_points, store_frame


def store(obj: Any, change: MeshChange, request: KernelRun, journal: Journal) -> None:
    """Make one change."""
    goal, name = change.destination, numbered(change.destination.name, change.frame)
    if goal.kind == "attribute":
        store_attribute(obj.data, name, (goal.data_type, goal.domain), change.load(), journal)
    elif goal.kind == "group":
        _store_group(obj, name, change.load()[:, 0], journal)
    elif change.frame is None:
        _store_positions(obj, change.load(), journal)
    else:
        store_frame(obj, change, request, journal)


def store_attribute(
    mesh: Any, name: str, storage: tuple[str, str], rows: Array, journal: Journal
) -> None:
    """On a mesh, a point cloud or curves."""
    attributes = mesh.attributes
    keys = ("active_color_name", "default_color_name") if mesh.id_type == "MESH" else ()
    chosen = {key: getattr(attributes, key) for key in keys}
    for key, value in chosen.items():
        journal.callback(setattr, attributes, key, value)
    if (old := attributes.get(name)) is None:
        journal.callback(_remove_attribute, mesh, name)
    else:
        journal.callback(_fill, mesh, name, (old.data_type, old.domain), attribute_rows(old))
    _fill(mesh, name, storage, rows)
    # Without these, neither the viewport nor an exporter shows a mesh's first colours.
    for key, value in chosen.items():
        if value in mesh.color_attributes or name in mesh.color_attributes:
            setattr(attributes, key, value if value in mesh.color_attributes else name)


def _remove_attribute(mesh: Any, name: str) -> None:
    if name in mesh.attributes:
        mesh.attributes.remove(mesh.attributes[name])


def _fill(mesh: Any, name: str, storage: tuple[str, str], rows: Array) -> None:
    old = mesh.attributes.get(name)
    if old is None or (old.data_type, old.domain) != storage:
        _remove_attribute(mesh, name)
        if (made := mesh.attributes.new(name, *storage).name) != name:
            _remove_attribute(mesh, made)
            raise ShadeloomError(f"The name '{name}' is taken in the mesh {mesh.name}")
    member, width, dtype = STORAGE[storage[0]]
    flat: Array = np.ascontiguousarray(rows[:, TRANSPOSED] if width == 16 else rows, dtype).ravel()
    mesh.attributes[name].data.foreach_set(member, flat)


def _store_group(obj: Any, name: str, weights: Array, journal: Journal) -> None:
    groups = obj.vertex_groups
    if name in groups:
        if groups[name].lock_weight:
            raise ShadeloomError(f"The vertex group '{name}' of {obj.name} is locked")
        journal.callback(_set_members, obj, name, group_members(obj.data, groups[name].index))
    else:
        if groups:
            journal.keep(groups, "active_index")
        journal.callback(groups.remove, groups.new(name=name))
    members = np.flatnonzero(weights)
    _set_members(obj, name, dict(zip(members.tolist(), weights[members].tolist(), strict=True)))


def _set_members(obj: Any, name: str, members: dict[int, float]) -> None:
    group = obj.vertex_groups[name]
    group.remove([index for index in range(len(obj.data.vertices)) if index not in members])
    for index, weight in members.items():
        group.add((index,), weight, "REPLACE")


def _store_positions(obj: Any, positions: Array, journal: Journal) -> None:
    """As in Edit Mode, the active shape key changes, and those relative to it follow."""
    keys, active = obj.data.shape_keys, obj.active_shape_key
    if not keys or active == keys.reference_key:
        move_points(obj.data.vertices, positions, journal)
    if not keys:
        return
    shift = positions - read(active.data, "co", 3)
    move_points(active.data, positions, journal)
    for key in keys.key_blocks if keys.use_relative else ():
        if key not in (active, keys.reference_key) and _depends_on(key, active):
            move_points(key.data, read(key.data, "co", 3) + shift, journal)


def _depends_on(key: Any, base: Any) -> bool:
    seen = []
    while key not in seen:
        seen.append(key)
        key = key.relative_key
    return base in seen
