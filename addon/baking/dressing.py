"""Giving objects baked materials and their UVs: in their own data, or else through a modifier."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...bake.result import BakeResult
from ...cache import digest
from ...edsl.errors import ShadeloomError
from ...geometry.mesh import Floats
from ...plan.scene import Instance
from ..journal import Journal, is_editable
from ..names import BAKE_UV
from ..scene import evaluate
from ..scene import mesh_arrays as arrays
from ..scene.evaluate import Piece
from ..stored import links, stand_in, switch
from ..stored.corner_table import Corners, corners_of, uv_for
from ..stored.materials import SlotRequest
from ..stored.switch import Place
from .read import ByPiece, key_of, still_fits
from .read_instances import uid_of
from .read_meshes import at_corners

Worn = Mapping[Place, Any]


def wishes_of(
    result: BakeResult, targets: Mapping[Any, ByPiece], earlier: Mapping[Any, Worn], new_uv: str
) -> dict[Any, dict[Place, SlotRequest]]:
    """What each baked slot of each object is to show."""
    by_uid: dict[Any, Any] = {0: None} | {each.session_uid: each for each in bpy.data.materials}
    found: dict[Any, dict[Place, SlotRequest]] = {obj: {} for obj in targets}
    for obj, instances in targets.items():
        for number, instance in instances.items():
            key, charts = key_of(instance), result.plan.charts(instance).values()
            if not by_uid.keys() >= set(key.materials):
                raise _edited(obj)
            uv_map = new_uv if any(chart.uv is not None for chart in charts) else key.uv_map
            high = tuple(dict.fromkeys(each.name for each in instance.high))
            for material, submesh in result.plan.submeshes[instance].items():
                for slot in submesh.slots:
                    source = by_uid[key.materials[slot]]
                    old = switch.bake_at(dict(earlier.get(obj, {})), (number, slot), source)
                    found[obj][number, slot] = SlotRequest(
                        result.of(submesh), source, uv_map, material.double_sided, high, old
                    )
    return found


class Dressing:
    """All goes through the journal but `record`. Only a lasting bake may write BAKE_UV."""

    def __init__(self, result: BakeResult, uv_map: str, journal: Journal) -> None:
        self._result, self._uv_map, self._journal = result, uv_map, journal
        self._worn: Mapping[Any, Worn] = {}
        self._in_slots: dict[Any, dict[Place, Any]] = {}
        self._layouts: dict[Any, str] = {}
        self.stand_ins: dict[Any, Any] = {}

    def dress(self, targets: Mapping[Any, ByPiece], worn: Mapping[Any, Worn]) -> None:
        self._worn, waiting = worn, {}
        for obj in targets if self._uv_map == BAKE_UV else ():
            switch.show(obj, False, self._journal)
        for obj, instances in targets.items():
            own = instances.get(0)
            is_generated = own is None or key_of(own).pieces > 1 or _may_gain_materials(obj)
            self._in_slots[obj] = {} if is_generated or not own else self._fill_slots(obj, own)
            if not (own and self._in_slots[obj] and self._write_uv(obj, own)):
                waiting[obj] = instances
        if waiting:
            self._add_stand_ins(waiting)

    def record(self) -> None:
        """Make it the objects' bake."""
        for obj, worn in self._worn.items():
            for modifier in switch.stand_in_modifiers(obj):
                obj.modifiers.remove(modifier)
            switch.remember(obj, self._in_slots[obj], {} if self._in_slots[obj] else dict(worn))
            record = obj.shadeloom
            record.shown, record.stand_in = True, self.stand_ins.get(obj)
            record.layout = self._layouts.get(obj, record.layout)

    def _fill_slots(self, obj: Any, own: Instance) -> dict[Place, Any]:
        if not obj.material_slots:
            if not is_editable(obj.data):
                return {}
            obj.data.materials.append(None)
            self._journal.callback(obj.data.materials.pop)
        now = (links.original_of(slot.material) for slot in obj.material_slots)
        pairs = zip(map(uid_of, now), key_of(own).materials, strict=False)
        if obj.type == "MESH" and any(one != other for one, other in pairs):
            raise _edited(obj)
        worn = {at: m for at, m in self._worn[obj].items() if at[1] < len(obj.material_slots)}
        for (_, index), material in worn.items():
            switch.put(obj, index, material, self._journal)
        return worn

    def _write_uv(self, obj: Any, instance: Instance) -> bool:
        """Put a new UV map on the object's own mesh, if that can hold it."""
        mesh, name = obj.data, self._uv_map
        if self._result.plan.new_uv(instance) is None:
            return not self._keeps_stand_in(obj, instance)
        reshaped = any(m.type not in evaluate.DEFORMING for m in evaluate.render_modifiers(obj))
        if name != BAKE_UV or obj.type != "MESH" or reshaped or not is_editable(mesh):
            return False
        if len(mesh.loops) != len(instance.mesh.positions):
            raise _edited(obj)
        old = arrays.read_uv(mesh, name) if name in mesh.uv_layers else None
        uv = self._layout(instance, old)
        if old is not None:
            if mesh.users - mesh.use_fake_user > 1:  # another object's bake may lie on it
                return bool(np.array_equal(old, uv))
            self._journal.callback(arrays.write_uv, mesh, name, old)
        elif len(mesh.uv_layers) >= arrays.MAX_UV_MAPS:
            return False
        else:
            self._journal.callback(lambda: mesh.uv_layers.remove(mesh.uv_layers[name]))
        if instance.mesh.spare_uv is None or not np.array_equal(uv, old):  # type: ignore[arg-type]
            self._layouts[obj] = digest(uv).hex()
        arrays.write_uv(mesh, name, uv)
        return True

    def _keeps_stand_in(self, obj: Any, instance: Instance) -> bool:
        """Whether slots that are not baked now have their UVs from the last one."""
        baked = {slot for slots in instance.slots_of.values() for slot in slots}
        return bool(switch.stand_in_modifiers(obj) and {at[1] for at in self._worn[obj]} - baked)

    def _layout(self, instance: Instance, earlier: Floats | None) -> Any:
        """The bake's UV map, or None. Slots that are not baked now keep their places in it."""
        new = self._result.plan.new_uv(instance, earlier)
        return None if new is None else at_corners(instance.mesh, new)

    def _add_stand_ins(self, targets: Mapping[Any, ByPiece]) -> None:
        objects = list(targets)
        with Journal() as scratch:
            for obj in objects:
                switch.show_stand_in(obj, False, scratch)
            in_viewport = evaluate.freeze(objects, scratch)
            evaluate.use_render_settings(objects, scratch)
            rendered = evaluate.freeze(objects, scratch)
            dresses = {
                obj: self._dresses(obj, targets[obj], rendered[obj], in_viewport[obj])
                for obj in objects
            }
        for obj, each in dresses.items():
            like = next((x for x in self.stand_ins.values() if stand_in.blocks_of(x)[1:]), None)
            self.stand_ins[obj] = stand_in.add_stand_in(
                obj, each, self._uv_map, self._journal, like
            )

    def _dresses(
        self, obj: Any, instances: ByPiece, rendered: list[Piece], in_viewport: list[Piece]
    ) -> list[stand_in.MeshAssignment]:
        if not still_fits(rendered, instances):
            raise _edited(obj)
        group = obj.shadeloom.stand_in if switch.stand_in_modifiers(obj) else None
        before, found = stand_in.baked_corners(group) if group else {}, []
        for number, piece in enumerate(rendered):
            worn = {slot: m for (own, slot), m in self._worn[obj].items() if own == number}
            if not worn:
                continue
            corners, instance = corners_of(piece.mesh, len(piece.materials)), instances.get(number)
            is_partial = instance is None or len(worn) > sum(map(len, instance.slots_of.values()))
            old = _earlier_uv(piece, corners, before.get(number)) if is_partial else None
            uv = self._layout(instance, old) if instance else None
            uv = old if uv is None else uv
            corners = corners if uv is None else corners._replace(uv=uv)
            materials = {} if self._in_slots[obj] else dress_materials(obj, piece, worn)
            dress = stand_in.MeshAssignment(number, corners, uv is not None, materials)
            is_paired = len(in_viewport) == len(rendered)
            found += [dress, *(for_viewport(dress, in_viewport[number]) if is_paired else ())]
        return found


def dress_materials(obj: Any, piece: Piece, worn: Mapping[int, Any]) -> dict[int, tuple[Any, Any]]:
    """Geometry nodes see the mesh's materials, and not those that an object has in their place."""
    seen = [*piece.mesh.materials, *[None] * len(piece.materials)]
    is_hidden = any(slot.link == "OBJECT" for slot in obj.material_slots)
    slots = (slot for slot in worn if slot < len(piece.materials))
    return {slot: (None if is_hidden else seen[slot], worn[slot]) for slot in slots}


def for_viewport(dress: stand_in.MeshAssignment, piece: Piece) -> list[stand_in.MeshAssignment]:
    """The same for a mesh that the viewport divides less finely than a render."""
    corners = corners_of(piece.mesh, len(piece.materials))
    if corners.has_faces_of(dress.corners):
        return []
    if dress.has_uv:
        corners = corners._replace(uv=np.nan_to_num(uv_for(corners, dress.corners, True)))
    return [dress._replace(corners=corners)]


def _may_gain_materials(obj: Any) -> bool:
    """What modifiers add may have materials of its own, which the slots do not reach."""
    with Journal() as scratch:
        switch.show_stand_in(obj, False, scratch)
        return evaluate.may_gain_materials(obj)


def _earlier_uv(piece: Piece, corners: Corners, before: Corners | None) -> Floats | None:
    if before:
        return np.nan_to_num(uv_for(corners, before))
    return arrays.read_uv(piece.mesh, BAKE_UV) if BAKE_UV in piece.mesh.uv_layers else None


def _edited(obj: Any) -> ShadeloomError:
    return ShadeloomError(f"{obj.name} was edited during the bake: bake it again")
