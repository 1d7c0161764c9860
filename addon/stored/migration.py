"""Bakes of version 1, whose objects held the links to their sources, and whole copies of meshes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy

from ...cache import digest
from ..baking.dressing import dress_materials, for_viewport
from ..journal import Journal, copy_of, is_editable, object_mode, remove
from ..names import BAKE_UV, MAP_MARK
from ..scene import evaluate
from ..scene import mesh_arrays as arrays
from . import links, painted, stand_in, switch, wiring
from .corner_table import corners_of
from .switch import Place

_OWN_PNG = b"IDAT\x78\x01"  # right after the header; Blender's files have other chunks first
_OWN_KINDS = {
    "SEPARATE_COLOR", "NORMAL_MAP", "MATH", "MIX", "VECT_MATH", "SEPXYZ", "TANGENT", "GROUP",
    "VOLUME_ABSORPTION",
}  # fmt: skip
_NAMED = {"OUTPUT_MATERIAL": wiring.OUTPUT, "BSDF_PRINCIPLED": wiring.BSDF, "UVMAP": wiring.UV}


def migrate(objects: Sequence[Any]) -> None:
    """Each shows what it showed before."""
    by_source: dict[tuple[Any, Any], Any] = {}
    for obj in objects:
        _Migration(obj, by_source).run()


class _Migration:
    def __init__(self, obj: Any, by_source: dict[tuple[Any, Any], Any]) -> None:
        self.obj, self.record, self.by_source = obj, obj.shadeloom, by_source

    def run(self) -> None:
        obj, record = self.obj, self.record
        if bpy.app.version >= (5, 0):  # which copies an older file's record to a custom property
            obj.pop("shadeloom", None)
        in_slots = self.slots()
        by_modifier = {switch.place_of(e): e.material for e in record.materials if e.material}
        if record.in_atlas and obj.type == "MESH" and BAKE_UV in obj.data.uv_layers:
            record.layout = digest(arrays.read_uv(obj.data, BAKE_UV)).hex()
        for modifier in switch.stand_in_modifiers(obj):
            with object_mode():
                by_modifier = self.replace_stand_in(modifier, {} if in_slots else by_modifier)
        record.slots.clear()
        switch.remember(obj, in_slots, {} if in_slots else by_modifier)

    def slots(self) -> dict[Place, Any]:
        entries = [entry for entry in self.record.slots if entry.baked]
        found = {(0, each.index): self.bake_of(each.baked, each.original) for each in entries}
        for index, slot in enumerate(self.obj.material_slots):
            same = [entry for entry in entries if entry.baked == slot.material]
            if entry := next((each for each in same if each.index == index), same and same[0]):
                found[0, index] = self.bake_of(entry.baked, entry.original)
                if found[0, index] != slot.material:
                    with Journal() as journal:
                        switch.put(self.obj, index, found[0, index], journal)
                        journal.pop_all()
        return found

    def bake_of(self, baked: Any, source: Any) -> Any:
        """An atlas had one material for all its sources."""
        if (baked, source) not in self.by_source:
            recipe, material = links.Recipe(is_known=bool(self.record.stamp)), baked
            if not links.link_of(baked):
                _record_wiring(baked, source)
            elif links.original_of(baked) != source:
                if is_editable(self.obj):
                    material = copy_of(baked)
                else:
                    recipe = links.Recipe(is_known=False)
            links.link(material, source, recipe)
            self.by_source[baked, source] = material
        return self.by_source[baked, source]

    def replace_stand_in(self, modifier: Any, worn: dict[Place, Any]) -> dict[Place, Any]:
        obj, old = self.obj, modifier.node_group
        found = (n.inputs["Object"].default_value for n in old.nodes if n.type == "OBJECT_INFO")
        holders = [holder for holder in found if holder and holder.type == "MESH"]
        held, dresses = [each.data for each in holders if each.data.polygons], []
        with Journal() as scratch:
            switch.show_stand_in(obj, False, scratch)
            in_viewport = evaluate.freeze([obj], scratch)[obj]
            evaluate.use_render_settings([obj], scratch)
            pieces = evaluate.freeze([obj], scratch)[obj]
            for number, (mesh, piece) in enumerate(zip(held, pieces, strict=False)):
                places = [at for at in worn if at[0] == number and at[1] < len(piece.materials)]
                worn |= {at: self.bake_of(worn[at], piece.materials[at[1]]) for at in places}
                uv = arrays.read_uv(mesh, BAKE_UV) if BAKE_UV in mesh.uv_layers else None
                materials = dress_materials(obj, piece, {at[1]: worn[at] for at in places})
                corners = corners_of(mesh, len(piece.materials), uv)
                dresses.append(stand_in.MeshAssignment(number, corners, uv is not None, materials))
                if len(in_viewport) == len(pieces):
                    dresses += for_viewport(dresses[-1], in_viewport[number])
        if dresses and is_editable(obj):
            with Journal() as journal:
                modifier.node_group = stand_in.new_group(dresses, BAKE_UV, journal)
                journal.pop_all()
            self.record.stand_in = modifier.node_group
            if not old.users:
                meshes = [holder.data for holder in holders]
                bpy.data.batch_remove([old, *holders])
                for mesh in meshes:
                    remove(mesh)
            stand_in.name_after(obj, modifier.node_group)
        return worn


def _record_wiring(material: Any, source: Any) -> None:
    """A bake's nodes lie on a grid. Any others are a person's, and so is what they feed."""
    own = {}
    for node in material.node_tree.nodes:
        if node.type in _NAMED and _NAMED[node.type] not in own:
            node.name = _NAMED[node.type]
        is_map = node.type == "TEX_IMAGE" and node.image and node.image.get(MAP_MARK) == node.name
        is_on_grid = node.location.x % 300 == 0 and node.location.y % 100 == 0
        if node.name in _NAMED.values() or is_map or (node.type in _OWN_KINDS and is_on_grid):
            own[node.name] = node
    states = {name: wiring.state_of(node) for name, node in own.items()}
    for state in states.values():
        state |= {
            k: None for k, v in state.items() if isinstance(v, dict) and v.keys() - own.keys()
        }
    culls = bool(source and source.use_backface_culling)
    record = {"nodes": states, "use_backface_culling": culls}
    for name, image in painted.baked_images(material).items():
        record["name"] = image.name.rpartition(f" {name}")[0]
        material.shadeloom.bake.size = image.size
        material.shadeloom.bake.is_size_chosen = tuple(image.size) != (1024, 1024)
        files = painted.packed_files(image)
        painted.keep_as_baked(image, {t: f for t, f in files.items() if f[37:43] == _OWN_PNG}, {})
    wiring.write_record(material, record)
