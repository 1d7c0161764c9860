"""Putting dressed pieces where Blender's exporter finds them: in their objects, or in children."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...geometry.topology import Array
from ...gltf.tidy import CARRIER
from ..journal import Journal, is_editable
from ..scene.evaluate import Piece
from ..scene.visibility import is_unseen
from .crowds import LEAST_CROWD, Crowd
from .scattering import Copy
from .staged import Staged


class _Child(NamedTuple):
    name: str
    data: Any
    placement: Array


def install(
    pieces: Mapping[Any, list[Piece]],
    copies: Mapping[Any, list[Copy]],
    hidden: Collection[Any],
    journal: Journal,
    staged: Staged | None,
) -> None:
    """`hidden` objects stay, for their children and animation, but show nothing.

    With `staged`, crowds are left to that. Not so where the user's options may rearrange nodes.
    """
    # A render shows what lies on vertices or faces only there.
    spread = (obj for obj in (*copies, *hidden) if obj.instance_type in ("VERTS", "FACES"))
    emptied = {*hidden, *(child for obj in spread for child in obj.children if child in pieces)}
    children: dict[Any, list[_Child]] = {}
    for obj in dict.fromkeys([*pieces, *emptied]):
        shown = [] if obj in emptied else pieces[obj]
        is_plain = (each for each in shown if not (each.is_instanced or each.stand_in))
        own = next(is_plain, None) if obj.type == "MESH" else None
        _strip(obj, own, journal)
        children[obj] = [x for each in shown if each is not own for x in _carriers(obj, each)]
        if obj not in emptied:
            children[obj] += [x for each in copies.get(obj, ()) for x in _copied(each, pieces)]
        if staged and len(children[obj]) >= LEAST_CROWD:
            children[obj] = list(_in_crowds(children[obj], staged))
    _add_children({obj: each for obj, each in children.items() if each}, journal)


def add_spares(meshes: Sequence[Any], exported: Sequence[Any], journal: Journal) -> None:
    """Bring meshes into the file that no object shows, each on a node of its own name."""
    if meshes:
        parent = min(exported, key=lambda obj: obj.instance_type in ("VERTS", "FACES"))
        _add_children({parent: [_Child(mesh.name, mesh, np.eye(4)) for mesh in meshes]}, journal)


def _strip(obj: Any, own: Piece | None, journal: Journal) -> None:
    """Leave an object with this mesh, or with none, and with nothing that adds to it."""
    if obj.instance_type in ("VERTS", "FACES") or is_unseen(obj):
        journal.set(obj, "instance_type", "NONE")
    for modifier in obj.modifiers:
        if modifier.type == "MULTIRES":  # which follows the mesh that it is given
            journal.keep(modifier, "levels", "sculpt_levels", "render_levels")
        if modifier.type != "ARMATURE":
            journal.set(modifier, "show_viewport", False)
        elif own is None:
            journal.set(modifier, "object", None)
    if obj.type == "MESH":
        _swap_data(obj, own.mesh if own else journal.own(bpy.data.meshes.new("Empty")), journal)
    elif obj.type in {"CURVE", "FONT", "SURFACE"}:
        _swap_data(obj, _without_faces(obj, journal), journal)
    elif obj.type == "POINTCLOUD" and bpy.app.version >= (5, 0):  # whose exporter writes points
        _swap_data(obj, journal.own(bpy.data.pointclouds.new("Empty")), journal)


def _carriers(obj: Any, piece: Piece) -> Iterator[_Child]:
    suffix = " instance" if piece.is_instanced and not piece.is_stretched else CARRIER
    if piece.stand_in and obj.type == "MESH":
        suffix = f" {piece.stand_in.label}"
    return (_Child(obj.name[:40] + suffix, piece.mesh, each) for each in piece.placements)


def _copied(copy: Copy, pieces: Mapping[Any, list[Piece]]) -> Iterator[_Child]:
    name = f"{copy.source.name[:40]} instance"
    if copy.source.type == "LIGHT":
        yield _Child(name, copy.source.data, copy.placement)
    for piece in pieces.get(copy.source, ()):
        if piece.stand_in and copy.number is None:
            yield from (_Child(name, piece.mesh, copy.placement @ at) for at in piece.placements)
        elif piece.number == copy.number:
            at = copy.placement @ piece.placements[0] if piece.is_stretched else copy.placement
            yield _Child(name, piece.mesh, at)


def _in_crowds(children: Sequence[_Child], staged: Staged) -> Iterator[_Child]:
    groups: dict[Any, list[_Child]] = {}
    for child in children:
        groups.setdefault(child.data, []).append(child)
    for data, group in groups.items():
        if len(group) > 1 and data.id_type == "MESH":
            crowd = Crowd(group[0].name, [each.placement for each in group])
            yield _Child(staged.add_crowd(crowd), data, np.eye(4))
        else:
            yield from group


def _add_children(wanted: Mapping[Any, Sequence[_Child]], journal: Journal) -> None:
    """Nothing is asked of the view layer between two links, since each link makes it start anew."""
    if not wanted:
        return
    homes: dict[Any, list[Any]] = {obj: [] for obj in wanted}
    for collection in (*bpy.data.collections, *(each.collection for each in bpy.data.scenes)):
        for obj in collection.objects if is_editable(collection) else ():
            homes.get(obj, []).append(collection)
    selected = {obj for obj in wanted if obj.visible_get() and obj.select_get()}
    made: list[Any] = []
    journal.callback(lambda: bpy.data.batch_remove(made))
    for parent, children in wanted.items():
        for each in children:
            made.append(child := bpy.data.objects.new(each.name, each.data))
            child.parent, child.matrix_parent_inverse = parent, Matrix(each.placement.tolist())
            child.matrix_world = parent.matrix_world @ child.matrix_parent_inverse
            child.matrix_basis = Matrix()
            child.hide_render, child.hide_viewport = parent.hide_render, parent.hide_viewport
            for collection in homes[parent]:
                collection.objects.link(child)
    for child in made:
        if child.parent in selected and child.visible_get():
            child.select_set(True)


def _swap_data(obj: Any, data: Any, journal: Journal) -> None:
    journal.keep(obj, "active_material_index", "active_shape_key_index")
    for index, slot in enumerate(obj.material_slots):
        if slot.link == "OBJECT":
            # By index, since the slots are made anew with the data.
            journal.callback(_fill_slot, obj, index, slot.material)
            slot.link = "DATA"
    journal.set(obj, "data", data)


def _fill_slot(obj: Any, index: int, material: Any) -> None:
    obj.material_slots[index].link = "OBJECT"
    obj.material_slots[index].material = material


def _without_faces(obj: Any, journal: Journal) -> Any:
    if obj.type != "CURVE":
        empty: Any = journal.own(bpy.data.curves.new("Empty", obj.type))
        if obj.type == "FONT":
            empty.body = ""
        return empty
    path = journal.own(obj.data.copy())  # other objects may follow it
    path.bevel_mode, path.bevel_depth, path.extrude, path.dimensions = "ROUND", 0, 0, "3D"
    if not obj.children:
        path.use_path = False  # or the child that carries its surface would ride along it
    return path
