"""Storing attributes, vertex groups and positions, in ways that a journal can take back."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...edsl.errors import ShadeloomError
from ..journal import Journal
from ..scene import timeline
from ..scene.mesh_arrays import read
from .domains import Array
from .job import KernelRun, MeshChange, numbered
from .mesh_values import STORAGE, TRANSPOSED, attribute_rows, group_members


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
        _store_frame(obj, change, request, journal)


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


def _move(points: Any, positions: Array, journal: Journal) -> None:
    journal.callback(points.foreach_set, "co", read(points, "co", 3).ravel())
    points.foreach_set("co", np.ascontiguousarray(positions, np.float32).ravel())


def _store_positions(obj: Any, positions: Array, journal: Journal) -> None:
    """As in Edit Mode, the active shape key changes, and those relative to it follow."""
    keys, active = obj.data.shape_keys, obj.active_shape_key
    if not keys or active == keys.reference_key:
        _move(obj.data.vertices, positions, journal)
    if not keys:
        return
    shift = positions - read(active.data, "co", 3)
    _move(active.data, positions, journal)
    for key in keys.key_blocks if keys.use_relative else ():
        if key not in (active, keys.reference_key) and _depends_on(key, active):
            _move(key.data, read(key.data, "co", 3) + shift, journal)


def _depends_on(key: Any, base: Any) -> bool:
    seen = []
    while key not in seen:
        seen.append(key)
        key = key.relative_key
    return base in seen


def _store_frame(obj: Any, change: MeshChange, request: KernelRun, journal: Journal) -> None:
    """A shape key that is at full strength in its frame, and off in the frames beside it."""
    assert change.frame is not None
    name = numbered(request.kernel.name[:50], change.frame)
    if not obj.data.shape_keys:
        journal.callback(obj.shape_key_clear)
        obj.shape_key_add(name="Basis", from_mix=False)
    keys, base = obj.data.shape_keys, obj.active_shape_key
    if name == base.name:
        raise ShadeloomError(f"The active shape key of {obj.name} is a frame: choose its basis")
    if (key := keys.key_blocks.get(name)) is None:
        key = obj.shape_key_add(name=name, from_mix=False)
        journal.callback(obj.shape_key_remove, key)
        _animate(key, change.frame, request.frames.step, journal)
        key.data.foreach_set("co", np.ascontiguousarray(change.load(), np.float32).ravel())
    else:
        _move(key.data, change.load(), journal)
    journal.set(key, "relative_key", base)


def _animate(key: Any, peak: int, step: int, journal: Journal) -> None:
    keys, actions = key.id_data, set(bpy.data.actions)
    if keys.animation_data is None:
        journal.callback(keys.animation_data_clear)
    journal.callback(lambda: bpy.data.batch_remove(set(bpy.data.actions) - actions))
    for frame in (peak - step, peak, peak + step):
        key.value = float(frame == peak)
        key.keyframe_insert("value", frame=frame)
        journal.callback(key.keyframe_delete, "value", frame=frame)
    # Blender would keep the last value that was set until the frame changes.
    path = key.path_from_id("value")
    curve = next(each for each in timeline.curves(keys.animation_data) if each.data_path == path)
    key.value = curve.evaluate(timeline.now()[0])
