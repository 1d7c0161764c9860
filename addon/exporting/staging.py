"""Dressing the scene for Blender's glTF exporter, through a journal that undresses it again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...bake.stretch import is_directed, mirrors
from .. import current
from ..baking import materials
from ..baking.apply import find_objects
from ..baking.images import lend_tiles
from ..baking.plan import COLORS, Group, Result, Surface, TextureSet
from ..journal import Journal
from ..scene import evaluate
from ..scene import mesh_arrays as arrays
from ..scene.evaluate import Piece
from .export_meshes import apply_scale, export_pieces

# Ends the name of a child that carries the mesh of an object which cannot hold one itself.
CARRIER = " (surface)"
PROXY = "shadeloom_proxy"


def stage(
    result: Result,
    others: Sequence[Any],
    journal: Journal,
    *,
    proxies: bool = False,
    without: Sequence[Any] = (),
) -> list[tuple[TextureSet, int]]:
    """Give baked objects their evaluated meshes and baked materials, and `others` their meshes.

    The exporter must then not apply modifiers. With `proxies`, the materials only hold a place:
    each has a custom property PROXY, an index into the list returned of texture sets and tiles.
    `without` lose their faces, since the exporter writes all of an instanced collection.
    """
    targets = {obj: each for obj, each in find_objects(result).items() if obj not in without}
    objects = list(dict.fromkeys([*targets, *filter(_needs_evaluating, others)]))
    pieces = export_pieces(objects, targets, result.warnings, journal)
    dresser = _Dresser(result, journal, proxies)
    for obj in objects:
        surfaces = targets[obj].surfaces if obj in targets else [None] * len(pieces[obj])
        for piece, surface in zip(pieces[obj], surfaces, strict=True):
            dresser.dress(piece, surface, obj)
    for obj in objects:
        _install(obj, pieces[obj], journal)
    for obj in without:
        if obj.type in evaluate.SURFACE_TYPES:
            _install(obj, [], journal)
    for image in bpy.data.images:
        if image.source == "TILED" and image.packed_files and image.users:
            lend_tiles(image, journal)
    current.context().view_layer.update()
    return [key[:2] for key in dresser.materials]


def _needs_evaluating(obj: Any) -> bool:
    return obj.type != "MESH" or any(m.type != "ARMATURE" for m in evaluate.render_modifiers(obj))


class _Dresser:
    def __init__(self, result: Result, journal: Journal, proxies: bool) -> None:
        self.result, self.journal, self.proxies = result, journal, proxies
        self.materials: dict[tuple[TextureSet, int, str], Any] = {}
        self.meshes: dict[Surface, Any] = {}
        self.bakes_of = Counter(group.source for group in result.textures)

    def dress(self, piece: Piece, surface: Surface | None, obj: Any) -> None:
        stretch = self.stretch(piece, surface, obj) if surface else None
        if stretch is not None:
            piece.placements = [np.diag((*1 / stretch, 1))]
            piece.is_stretched = True
        if surface in self.meshes:  # so that the file holds the mesh once
            piece.mesh = self.meshes[surface]
            return
        mesh, slots = piece.mesh, list(piece.materials)
        self.journal.take_name(mesh, obj.data)
        if surface:
            self.meshes[surface] = mesh
            face_slots, uv_map = arrays.face_slots(mesh, len(slots)), self.result.uv_map(surface)
            for group in surface.groups:
                for number, tile in enumerate(self.result.textures[group].maps):
                    slot = len(slots) if number else group.slots[0]
                    slots[slot : slot + 1] = [self.material(piece, group, tile, uv_map)]
                    in_atlas = self.result.plan.request.atlas and group.material is not None
                    face_slots[group.faces if in_atlas else group.faces_in(tile)] = slot
            mesh.polygons.foreach_set("material_index", face_slots)
            if self.result.has_new_uv(surface):
                whole = np.logical_or.reduce([group.faces for group in surface.groups]).all()
                _add_uv(mesh, uv_map, self.result.bake_uv[surface], first=bool(whole))
            if surface in self.result.colors:
                arrays.write_colors(mesh, COLORS, self.result.colors[surface])
            else:
                mesh.uv_layers.active = mesh.uv_layers[uv_map]  # the one that tangents are for
            if stretch is not None:
                apply_scale(mesh, stretch)
        arrays.set_materials(mesh, slots)

    def stretch(self, piece: Piece, surface: Surface, obj: Any) -> Any:
        """The scale to apply to the mesh, where its maps depend on that."""
        every = [maps for g in surface.groups for maps in self.result.textures[g].maps.values()]
        # The exporter applies the whole transform to a mesh with a skin.
        skinned = any(modifier.type == "ARMATURE" and modifier.object for modifier in obj.modifiers)
        if skinned or piece.is_instanced or not any(map(is_directed, every)):
            return None
        if mirrors(surface.matrix):  # On all axes, which is how Blender takes a mirror apart.
            return -(np.ones(3) if surface.stretch is None else surface.stretch)
        return surface.stretch

    def material(self, piece: Piece, group: Group, tile: int, uv_map: str) -> Any:
        texture = self.result.textures[group]
        if (key := (texture, tile, uv_map)) not in self.materials:
            if self.proxies:
                source = COLORS if self.result.colors else uv_map
                proxy = materials.new_proxy(texture, tile, source, self.journal)
                proxy[PROXY], self.materials[key] = len(self.materials), proxy
            else:
                self.materials[key] = materials.new_material(texture, uv_map, self.journal, tile)
            original = piece.materials[group.slots[0]]
            if group.source and texture.name != "Atlas":
                for name in original.keys():  # noqa: SIM118 (datablocks cannot be iterated)
                    if name not in original.bl_rna.properties:
                        self.materials[key][name] = original[name]
                if self.bakes_of[group.source] == len(texture.maps) == 1:
                    self.journal.take_name(self.materials[key], original)
        return self.materials[key]


def _add_uv(mesh: Any, name: str, uv: Any, first: bool) -> None:
    """Some engines read TEXCOORD_0 only, so the bake's map comes first where nothing minds."""
    names = [layer.name for layer in mesh.uv_layers if layer.name != name]
    others = {other: arrays.read_uv(mesh, other) for other in names} if first else {}
    for other in others:
        mesh.uv_layers.remove(mesh.uv_layers[other])
    for layer, values in list({name: uv, **others}.items())[: arrays.MAX_UV_MAPS]:
        arrays.write_uv(mesh, layer, values)


def _install(obj: Any, pieces: list[Piece], journal: Journal) -> None:
    own = next((p for p in pieces if obj.type == "MESH" and not p.is_instanced), None)
    for modifier in obj.modifiers:
        if modifier.type == "MULTIRES":  # which follows the mesh that it is given
            journal.keep(modifier, "levels", "sculpt_levels", "render_levels")
        if modifier.type not in {"ARMATURE", "PARTICLE_SYSTEM"}:
            journal.set(modifier, "show_viewport", False)
    if obj.type == "MESH":
        _swap_data(obj, own.mesh if own else journal.own(bpy.data.meshes.new("Empty")), journal)
    elif obj.type in {"CURVE", "FONT", "SURFACE"}:
        _swap_data(obj, _without_faces(obj, journal), journal)
    children: list[Any] = []
    journal.callback(lambda: bpy.data.batch_remove(children))
    for piece in pieces:
        for placement in piece.placements if piece is not own else ():
            suffix = " instance" if piece.is_instanced and not piece.is_stretched else CARRIER
            children.append(_child(obj, obj.name[:40] + suffix, piece.mesh, placement))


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


def _child(parent: Any, name: str, mesh: Any, placement: Any) -> Any:
    child: Any = bpy.data.objects.new(name, mesh)
    child.parent, child.matrix_parent_inverse = parent, Matrix(placement.tolist())
    child.matrix_world = parent.matrix_world @ child.matrix_parent_inverse
    child.matrix_basis = Matrix()
    child.hide_render, child.hide_viewport = parent.hide_render, parent.hide_viewport
    for collection in parent.users_collection:
        if collection.library is None and collection.override_library is None:
            collection.objects.link(child)
    if parent.visible_get() and child.visible_get():
        child.select_set(parent.select_get())
    return child
