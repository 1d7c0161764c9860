"""Switching an object between its original materials and its bake."""

from __future__ import annotations

from typing import Any

from ...edsl.errors import ShadeloomError
from ..journal import Journal, is_editable
from ..properties import FORMAT_VERSION, is_stored


def record_of(obj: Any) -> Any:
    """What the last bake did to the object; None if there was none."""
    if not is_stored(obj):
        return None
    if obj.shadeloom.version > FORMAT_VERSION:
        raise ShadeloomError(f"{obj.name} was baked by a newer Shadeloom: update the add-on")
    return obj.shadeloom if obj.shadeloom.version else None


def is_our_layout(obj: Any, uv: Any) -> bool:
    """Whether the bake's UV map is as a bake left it, and so may be laid out anew."""
    record = record_of(obj)
    return bool(record and (record.in_atlas or record.layout == digest_of_layout(uv)))


def digest_of_layout(uv: Any) -> str:
    from ...cache import digest

    return digest(uv).hex()


def stand_in_modifiers(obj: Any) -> list[Any]:
    """The modifier that shows the baked geometry, if the object has one."""
    record = record_of(obj)
    group = record and record.stand_in
    return [m for m in obj.modifiers if group and m.type == "NODES" and m.node_group == group]


def show(obj: Any, baked: bool, journal: Journal) -> None:
    """Show the bake or the original. A slot that the user has since filled is left alone."""
    record = record_of(obj)
    if record is None:
        return
    for modifier in stand_in_modifiers(obj):
        journal.set(modifier, "show_viewport", baked)
        journal.set(modifier, "show_render", baked)
    for index, entry in matching_slots(obj, "original" if baked else "baked").items():
        if baked:
            put(obj, index, entry.baked, journal)
        else:
            slot = obj.material_slots[index]
            if slot.link != entry.original_link:
                journal.set(slot, "material", None)
                journal.set(slot, "link", entry.original_link)
            if slot.material == entry.baked:
                journal.set(slot, "material", entry.original)
    journal.set(record, "shown", baked)


def matching_slots(obj: Any, side: str) -> dict[int, Any]:
    """The record for each slot that holds a recorded material, even if slots have been moved."""
    record = record_of(obj)
    entries = [entry for entry in record.slots if entry.baked] if record else []
    found = {}
    for index, slot in enumerate(obj.material_slots):
        same = [entry for entry in entries if getattr(entry, side) == slot.material]
        in_place = [entry for entry in same if entry.index == index]
        moved = [entry for entry in same if slot.material and not _is_in_place(obj, entry)]
        if in_place or moved or (same and side == "baked"):
            found[index] = (in_place or moved or same)[0]
    return found


def _is_in_place(obj: Any, entry: Any) -> bool:
    slots = obj.material_slots
    return entry.index < len(slots) and slots[entry.index].material in (entry.original, entry.baked)


def put(obj: Any, index: int, material: Any, journal: Journal) -> None:
    """Fill a slot of this object, without changing others that share its data."""
    slot = obj.material_slots[index]
    if obj.data.users - obj.data.use_fake_user > 1 or not is_editable(obj.data):
        journal.set(slot, "link", "OBJECT")
    journal.set(slot, "material", material)
