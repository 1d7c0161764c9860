"""The last step of a bake: put a result into the scene. Main thread only; all or nothing."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...bake.result import BakedSet, BakeResult
from ...edsl.errors import ShadeloomError
from ...plan.scene import Instance
from ..journal import Journal, is_editable, remove
from ..names import BAKE_UV
from ..properties import FORMAT_VERSION
from ..scene import evaluate
from ..scene import mesh_arrays as arrays
from . import materials, principled, stand_in, switch
from .read import ByPiece, find_objects, key_of, still_fits
from .read_meshes import at_corners


def require_local(objects: list[Any]) -> None:
    """Refuse objects on which a bake would be lost when the file is saved."""
    for obj in objects:
        if not is_editable(obj):
            raise ShadeloomError(
                f"{obj.name} is linked from another file and cannot keep a bake:"
                " make it local, or use Export glTF"
            )


def apply(result: BakeResult, only_slot: int | None = None) -> None:
    """Give each object its baked materials, and remember the originals."""
    targets = find_objects(result.plan.scene)
    require_local(list(targets))
    earlier = _earlier_data(list(targets))
    with Journal() as journal:
        change = _Change(result, targets, only_slot, journal)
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


def uv_map_of(result: BakeResult, instance: Instance) -> str:
    """The name of the UV map that an instance's maps lie on."""
    is_new = any(chart.uv is not None for chart in result.plan.charts(instance).values())
    return BAKE_UV if is_new else key_of(instance).uv_map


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

    def __init__(
        self,
        result: BakeResult,
        targets: dict[Any, ByPiece],
        only_slot: int | None,
        journal: Journal,
    ) -> None:
        self.result, self.targets, self.journal = result, targets, journal
        self.only_slot = only_slot
        self.layouts: dict[Any, str] = {}
        self.materials: dict[tuple[BakedSet, str], Any] = {}
        self.rewire: list[tuple[Any, BakedSet, dict[str, Any], str]] = []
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

    def material(self, obj: Any, key: str, texture: BakedSet, uv_map: str) -> Any:
        if (texture, uv_map) not in self.materials:
            record = switch.record_of(obj)
            old = record.materials[key].material if record and key in record.materials else None
            if old and old not in self.taken and is_editable(old):
                self.taken.add(old)
                found = materials.refilled_images(old, texture, self.journal)
                self.rewire.append((old, texture, found, uv_map))
            else:
                old = materials.new_material(
                    texture, materials.new_images(texture, self.journal), uv_map, self.journal
                )
            self.materials[texture, uv_map] = old
        return self.materials[texture, uv_map]

    def dress(self, obj: Any, instances: ByPiece) -> None:
        for number, instance in instances.items():
            uv_map = uv_map_of(self.result, instance)
            for submesh in self.result.plan.submeshes[instance].values():
                baked, slots = self.result.of(submesh), submesh.slots
                material = self.material(obj, f"{number}:{slots[0]}", baked, uv_map)
                self.made[obj] |= {f"{number}:{slot}": material for slot in slots}
        self.keep_other_slots(obj)
        own = instances.get(0)
        # What modifiers add may have materials of its own, which the slots do not reach.
        generated = evaluate.may_gain_materials(obj) or own is None or key_of(own).pieces > 1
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

    def write_uv(self, obj: Any, instance: Instance) -> bool:
        """Put a new UV map on the object's own mesh, if that can hold it."""
        if self.result.plan.new_uv(instance) is None:
            return True
        mesh, name = obj.data, BAKE_UV
        reshaped = any(m.type not in evaluate.DEFORMING for m in evaluate.render_modifiers(obj))
        if obj.type != "MESH" or reshaped or not is_editable(mesh):
            return False
        if len(mesh.loops) != len(instance.mesh.positions):
            raise ShadeloomError(f"{obj.name} was edited during the bake: bake it again")
        uv = self.layout(obj, mesh, instance)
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

    def layout(self, obj: Any, mesh: Any, instance: Instance) -> Any:
        """The bake's UV map. Slots that are not baked now keep their places in it."""
        earlier = arrays.read_uv(mesh, BAKE_UV) if BAKE_UV in mesh.uv_layers else None
        new = self.result.plan.new_uv(instance, earlier)
        assert new is not None
        uv = at_corners(instance.mesh, new)
        if instance.mesh.spare_uv is None or not np.array_equal(uv, earlier):  # type: ignore[arg-type]
            self.layouts[obj] = switch.digest_of_layout(uv)
        return uv

    def add_stand_ins(self) -> None:
        objects = list(self.stand_ins)
        if not objects:
            return
        with Journal() as scratch:
            evaluate.use_render_settings(objects, scratch)
            frozen = evaluate.freeze(objects, scratch)
            for obj, pieces in frozen.items():
                target = self.targets[obj]
                if not still_fits(pieces, target):
                    raise ShadeloomError(f"{obj.name} was edited during the bake: bake it again")
                for number, piece in enumerate(pieces):
                    made, slots = self.made[obj], enumerate(piece.materials)
                    arrays.set_materials(
                        piece.mesh, [made.get(f"{number}:{i}", m) for i, m in slots]
                    )
                    if number in target and self.result.plan.new_uv(target[number]) is not None:
                        uv = self.layout(obj, piece.mesh, target[number])
                        arrays.write_uv(piece.mesh, BAKE_UV, uv)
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
            record.in_atlas, record.stand_in = False, self.stand_ins.get(obj)
            record.layout = self.layouts.get(obj, record.layout)
            record.slots.clear()
            for values in self.slots[obj]:
                entry = record.slots.add()
                entry.index, entry.original, entry.original_link, entry.baked = values
            record.materials.clear()
            for key, material in self.made[obj].items():
                entry = record.materials.add()
                entry.name, entry.material = key, material
