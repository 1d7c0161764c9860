"""The last step of a bake: put a result into the scene. Main thread only; all or nothing."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...edsl.errors import ShadeloomError
from ..journal import Journal, is_editable, remove
from ..properties import FORMAT_VERSION
from ..scene import evaluate
from ..scene import mesh_arrays as arrays
from . import materials, principled, stand_in, switch
from .plan import Result, Surface, Target, TextureSet


def find_objects(result: Result) -> dict[Any, Target]:
    """The object of each target. They may have been deleted since the bake began."""
    by_uid = {obj.session_uid: obj for obj in bpy.data.objects}
    for target in result.plan.targets:
        if target.session_uid not in by_uid:
            raise ShadeloomError(f"{target.name} was deleted during the bake")
    return {by_uid[target.session_uid]: target for target in result.plan.targets}


def require_local(objects: list[Any]) -> None:
    """Refuse objects on which a bake would be lost when the file is saved."""
    for obj in objects:
        if not is_editable(obj):
            raise ShadeloomError(
                f"{obj.name} is linked from another file and cannot keep a bake:"
                " make it local, or use Export glTF"
            )


def apply(result: Result) -> None:
    """Give each object its baked materials, and remember the originals."""
    targets = find_objects(result)
    require_local(list(targets))
    earlier = _earlier_data(list(targets))
    with Journal() as journal:
        change = _Change(result, targets, journal)
        for obj in targets:
            switch.show(obj, False, journal)
        for obj, target in targets.items():
            change.dress(obj, target)
        change.add_stand_ins()
        journal.pop_all()
    change.finish()
    for block in earlier:  # each before those that it uses
        if not block.users:
            remove(block)
    for obj, group in change.stand_ins.items():
        stand_in.name_after(obj, group)  # now that the last bake's names are free


def _earlier_data(objects: list[Any]) -> list[Any]:
    """The datablocks of the last bake, which go unless something still uses them."""
    records = [record for record in map(switch.record_of, objects) if record]
    groups = [record.stand_in for record in records if record.stand_in]
    holders = [holder for group in groups for holder in stand_in.holders(group)]
    made = [entry.material for record in records for entry in record.materials if entry.material]
    images = [image for material in made for image in materials.baked_images(material)]
    return list(dict.fromkeys([*groups, *holders, *(h.data for h in holders), *made, *images]))


class _Change:
    """Steps that can fail go through the journal. `finish` has those that cannot be undone."""

    def __init__(self, result: Result, targets: dict[Any, Target], journal: Journal) -> None:
        self.result, self.targets, self.journal = result, targets, journal
        self.only_slot = result.plan.request.slot
        self.materials: dict[TextureSet, Any] = {}
        self.rewire: list[tuple[Any, TextureSet, dict[str, Any], str]] = []
        self.slots: dict[Any, list[tuple[int, Any, str, Any]]] = {obj: [] for obj in targets}
        self.made: dict[Any, dict[str, Any]] = {obj: {} for obj in targets}
        self.stand_ins: dict[Any, Any] = {}
        self.taken = self.materials_of_others()

    def materials_of_others(self) -> set[Any]:
        """Those that a rebake must leave alone, such as the ones a duplicate took along."""
        taken = set()
        for obj in bpy.data.objects:
            record = switch.record_of(obj)
            entries = list(record.materials) if record else []
            if obj not in self.targets:
                taken |= {entry.material for entry in entries}
                if obj.users_collection:
                    taken |= {slot.material for slot in obj.material_slots}
            elif self.only_slot is not None:
                taken |= {e.material for e in entries if not e.name.endswith(f":{self.only_slot}")}
        return taken

    def material(self, obj: Any, key: str, texture: TextureSet, uv_map: str) -> Any:
        if texture not in self.materials:
            record = switch.record_of(obj)
            old = record.materials[key].material if record and key in record.materials else None
            if old and old not in self.taken and is_editable(old):
                self.taken.add(old)
                found = materials.refilled_images(old, texture, self.journal)
                self.rewire.append((old, texture, found, uv_map))
            else:
                old = materials.new_material(texture, uv_map, self.journal)
            self.materials[texture] = old
        return self.materials[texture]

    def dress(self, obj: Any, target: Target) -> None:
        for number, surface in enumerate(target.surfaces):
            for group in surface.groups if surface else ():
                assert surface is not None
                texture, uv_map = self.result.textures[group], self.result.uv_map(surface)
                material = self.material(obj, f"{number}:{group.slots[0]}", texture, uv_map)
                self.made[obj] |= {f"{number}:{slot}": material for slot in group.slots}
        self.keep_other_slots(obj)
        own = target.surfaces[0]
        # What modifiers add may have materials of its own, which the slots do not reach.
        generated = evaluate.may_gain_materials(obj) or len(target.surfaces) > 1
        if generated or own is None or not (self.fill_slots(obj) and self.write_uv(obj, own)):
            self.stand_ins[obj] = None

    def keep_other_slots(self, obj: Any) -> None:
        record = switch.record_of(obj)
        if record and self.only_slot is not None:
            kept = {entry.name: entry.material for entry in record.materials if entry.material}
            self.made[obj] = kept | self.made[obj]

    def fill_slots(self, obj: Any) -> bool:
        if not obj.material_slots:
            if not is_editable(obj.data):
                return False
            obj.data.materials.append(None)
            self.journal.callback(obj.data.materials.pop)
        for index, slot in enumerate(obj.material_slots):
            if baked := self.made[obj].get(f"0:{index}"):
                self.slots[obj].append((index, slot.material, slot.link, baked))
                switch.put(obj, index, baked, self.journal)
        return True

    def write_uv(self, obj: Any, surface: Surface) -> bool:
        """Put a new UV map on the object's own mesh, if that can hold it."""
        if not self.result.has_new_uv(surface):
            return True
        mesh, uv, name = obj.data, self.result.bake_uv[surface], self.result.uv_map(surface)
        reshaped = any(m.type not in evaluate.DEFORMING for m in evaluate.render_modifiers(obj))
        if obj.type != "MESH" or reshaped or not is_editable(mesh):
            return False
        if len(mesh.loops) != len(uv):
            raise ShadeloomError(f"{obj.name} was edited during the bake: bake it again")
        if name in mesh.uv_layers:
            old = arrays.read_uv(mesh, name)
            if mesh.users - mesh.use_fake_user > 1:  # another object's bake may lie on it
                return bool(np.array_equal(old, uv))
            self.journal.callback(arrays.write_uv, mesh, name, old)
        elif len(mesh.uv_layers) >= arrays.MAX_UV_MAPS:
            return False
        else:
            self.journal.callback(lambda: mesh.uv_layers.remove(mesh.uv_layers[name]))
        arrays.write_uv(mesh, name, uv)
        return True

    def add_stand_ins(self) -> None:
        objects = list(self.stand_ins)
        if not objects:
            return
        with Journal() as scratch:
            evaluate.use_render_settings(objects, scratch)
            frozen = evaluate.freeze(objects, scratch)
            for obj, pieces in frozen.items():
                target = self.targets[obj]
                if not evaluate.still_fits(pieces, target):
                    raise ShadeloomError(f"{obj.name} was edited during the bake: bake it again")
                for number, (piece, surface) in enumerate(
                    zip(pieces, target.surfaces, strict=True)
                ):
                    made, slots = self.made[obj], enumerate(piece.materials)
                    arrays.set_materials(
                        piece.mesh, [made.get(f"{number}:{i}", m) for i, m in slots]
                    )
                    if surface and self.result.has_new_uv(surface):
                        name = self.result.uv_map(surface)
                        arrays.write_uv(piece.mesh, name, self.result.bake_uv[surface])
                self.stand_ins[obj] = stand_in.add_stand_in(obj, pieces, self.journal)

    def finish(self) -> None:
        for material, texture, found, uv_map in self.rewire:
            principled.wire(material, texture, found, uv_map)
            if material.name.rsplit(".", 1)[0] != texture.name:
                material.name = texture.name
        for obj in self.targets:
            for modifier in switch.stand_in_modifiers(obj):
                obj.modifiers.remove(modifier)
            record = obj.shadeloom
            record.version, record.shown = FORMAT_VERSION, True
            record.in_atlas, record.stand_in = (
                self.result.plan.request.atlas,
                self.stand_ins.get(obj),
            )
            record.slots.clear()
            for values in self.slots[obj]:
                entry = record.slots.add()
                entry.index, entry.original, entry.original_link, entry.baked = values
            record.materials.clear()
            for key, material in self.made[obj].items():
                entry = record.materials.add()
                entry.name, entry.material = key, material
