"""Parting materials: a bake from its source, and a source from the other objects that have it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from ...naming import distinct_names
from ..journal import Journal, copy_of, is_editable, remove
from ..names import BAKE_UV
from ..scene import mesh_arrays as arrays
from . import links, painted, stand_in, switch, upkeep

_KEPT_UV = "Baked"  # The next bake would lay BAKE_UV out anew.


def keep_bakes(objects: Sequence[Any]) -> None:
    """Make the bakes on show ordinary materials. Other objects that show them keep theirs."""
    shown = {obj: found for obj in objects if (found := switch.shown_bakes(obj))}
    if not shown:
        raise ShadeloomError("Nothing in the selection shows a bake")
    _require_local(list(shown))
    for obj in shown:
        if (
            _has_own_bake_uv(obj)
            and obj.data.users > 1
            and len(obj.data.uv_layers) >= arrays.MAX_UV_MAPS
        ):
            raise ShadeloomError(f"{obj.name} has no room for another UV map: remove one")
    names = {name for obj in shown if obj.type == "MESH" for name in obj.data.uv_layers.keys()}  # noqa: SIM118
    uv_map = distinct_names([*names, _KEPT_UV])[-1]
    others = (obj for obj in bpy.data.objects if obj not in shown)
    taken = {bake for obj in others for bake in switch.bakes_of(obj).values()}
    images = {image: None for bake in taken for image in painted.baked_images(bake).values()}
    bakes = dict.fromkeys(bake for found in shown.values() for bake in found.values())
    kept = {bake: copy_of(bake) if bake in taken else bake for bake in bakes}
    for obj in shown:
        _assign_kept(obj, kept, uv_map)
    for material in kept.values():
        _make_ordinary(material, uv_map, images)


def own_source(obj: Any) -> None:
    """Give the object a copy of its active slot's source, and of the bake that shows it."""
    material = obj.active_material
    source = links.original_of(material)
    if source is None or len(upkeep.wearers(source)) < 2:
        raise ShadeloomError("No other object has this material")
    _require_local([obj])
    switch.note_slots(obj)
    copies = {source: copy_of(source)}
    for bake in set(switch.bakes_of(obj).values()):
        if links.original_of(bake) == source:
            copies[bake] = copy_of(bake)
            links.link(copies[bake], copies[source], links.recipe_of(bake))
    with Journal() as journal:
        for index, slot in enumerate(obj.material_slots):
            if slot.material in copies:
                switch.put(obj, index, copies[slot.material], journal)
        journal.pop_all()
    for entry in obj.shadeloom.materials if switch.record_of(obj) else ():
        entry.material = copies.get(entry.material, entry.material)
    for modifier in switch.stand_in_modifiers(obj):
        obj.shadeloom.stand_in = _replace_group(modifier, BAKE_UV, copies)


def _require_local(objects: list[Any]) -> None:
    if linked := next((obj for obj in objects if not is_editable(obj)), None):
        raise ShadeloomError(f"{linked.name} is linked from another file: make it local")


def _has_own_bake_uv(obj: Any) -> bool:
    is_own = obj.type == "MESH" and not switch.stand_in_modifiers(obj)
    return bool(is_own and BAKE_UV in obj.data.uv_layers)


def _assign_kept(obj: Any, kept: dict[Any, Any], uv_map: str) -> None:
    with Journal() as journal:
        for index, slot in enumerate(obj.material_slots):
            if kept.get(slot.material, slot.material) != slot.material:
                switch.put(obj, index, kept[slot.material], journal)
        journal.pop_all()
    if _has_own_bake_uv(obj):
        if obj.data.users > 1:
            arrays.write_uv(obj.data, uv_map, arrays.read_uv(obj.data, BAKE_UV))
        else:
            obj.data.uv_layers[BAKE_UV].name = uv_map
    modifiers = switch.stand_in_modifiers(obj)
    record = obj.shadeloom
    record.version, record.shown, record.stand_in, record.stamp = 0, False, None, ""
    record.materials.clear()
    for modifier in modifiers:
        modifier.name = "Baked UVs"
        _replace_group(modifier, uv_map, kept)


def _replace_group(modifier: Any, uv_map: str, materials: dict[Any, Any]) -> Any:
    old = stand_in.blocks_of(modifier.node_group)
    modifier.node_group = stand_in.copy_for(old[0], uv_map, materials)
    for block in old:
        if not block.users:
            remove(block)
    return modifier.node_group


def _make_ordinary(material: Any, uv_map: str, shared: dict[Any, Any]) -> None:
    """`shared` has the images of other objects' bakes, each with its copy once there is one."""
    if source := links.original_of(material):
        source.use_fake_user = True  # or saving the file would drop it
    links.unlink(material)
    for node in material.node_tree.nodes:
        if getattr(node, "uv_map", "") == BAKE_UV:
            node.uv_map = uv_map
        if (image := getattr(node, "image", None)) is None:
            continue
        if image in shared:
            if image.is_dirty:
                image.pack()  # A copy gets the file, and not the pixels.
            node.image = shared[image] = shared[image] or image.copy()
        painted.forget(node.image)
