"""Switching an object between its original materials and its bake.

The slots' own materials lead to the originals. The object's record only leads back to the bake.
"""

from __future__ import annotations

from typing import Any

from ...edsl.errors import ShadeloomError
from ..journal import Journal, is_editable
from ..properties import is_stored
from ..versions import BAKE_VERSION
from .links import link_of, original_of

Place = tuple[int, int]  # the number of an object's piece, and of a slot on it


def record_of(obj: Any) -> Any:
    """What the last bake did to the object; None if there was none."""
    if not is_stored(obj):
        return None
    if obj.shadeloom.version > BAKE_VERSION:
        raise ShadeloomError(f"{obj.name} was baked by a newer Shadeloom: update the add-on")
    return obj.shadeloom if obj.shadeloom.version else None


def stand_in_modifiers(obj: Any) -> list[Any]:
    """The modifier that gives generated faces their bake, if the object has one."""
    record = record_of(obj)
    group = record and record.stand_in
    return [m for m in obj.modifiers if group and m.type == "NODES" and m.node_group == group]


def shown_bakes(obj: Any) -> dict[Place, Any]:
    """The baked materials that a render of the object shows."""
    is_on = any(modifier.show_render for modifier in stand_in_modifiers(obj))
    return (_recorded(obj, in_slots=False) if is_on else {}) | _in_slots(obj)


def bakes_of(obj: Any) -> dict[Place, Any]:
    """Those too that wait behind the originals."""
    return _recorded(obj, in_slots=True) | _recorded(obj, in_slots=False) | _in_slots(obj)


def bake_at(bakes: dict[Place, Any], place: Place, source: Any) -> Any:
    """The bake of a source at a place, or else at the place where that source was then."""
    found = {at: each for at, each in bakes.items() if original_of(each) == source}
    return found.get(place) or (next(iter(found.values()), None) if source else None)


def remember(obj: Any, in_slots: dict[Place, Any], by_modifier: dict[Place, Any]) -> None:
    """Write the record anew."""
    record = obj.shadeloom
    record.version = BAKE_VERSION
    record.materials.clear()
    for (piece, slot), material in (by_modifier | in_slots).items():
        entry = record.materials.add()
        entry.name, entry.material = f"{piece}:{slot}", material
        entry.in_slot = (piece, slot) in in_slots


def note_slots(obj: Any) -> None:
    """Bring the record up to date with slots that were moved, joined or filled by hand."""
    if _in_slots(obj) and is_editable(obj):
        remember(obj, _in_slots(obj), _recorded(obj, in_slots=False))


def show(obj: Any, baked: bool, journal: Journal) -> None:
    """Show the bake or the original. A slot that the user has since filled is left alone."""
    show_stand_in(obj, baked, journal)
    waiting = _recorded(obj, in_slots=True)
    for index, slot in enumerate(obj.material_slots):
        if link_of(slot.material):
            if not baked:
                _put_back(obj, index, journal)
        elif baked and (found := bake_at(waiting, (0, index), slot.material)):
            put(obj, index, found, journal)
    if record := record_of(obj):
        journal.set(record, "shown", baked)


def show_stand_in(obj: Any, is_on: bool, journal: Journal) -> None:
    for modifier in stand_in_modifiers(obj):
        journal.set(modifier, "show_viewport", is_on)
        journal.set(modifier, "show_render", is_on)


def put(obj: Any, index: int, material: Any, journal: Journal) -> None:
    """Fill a slot of this object, without changing others that share its data."""
    slot = obj.material_slots[index]
    if obj.data.users - obj.data.use_fake_user > 1 or not is_editable(obj.data):
        journal.set(slot, "link", "OBJECT")
    journal.set(slot, "material", material)


def _put_back(obj: Any, index: int, journal: Journal) -> None:
    slot, shared = obj.material_slots[index], obj.data.materials
    source = original_of(slot.material)
    if slot.link == "OBJECT" and index < len(shared) and shared[index] == source:
        journal.set(slot, "material", None)
        journal.set(slot, "link", "DATA")
    else:
        put(obj, index, source, journal)


def _in_slots(obj: Any) -> dict[Place, Any]:
    slots = enumerate(obj.material_slots)
    return {(0, index): slot.material for index, slot in slots if link_of(slot.material)}


def _recorded(obj: Any, in_slots: bool) -> dict[Place, Any]:
    record = record_of(obj)
    entries = (each for each in record.materials if each.in_slot == in_slots) if record else ()
    return {place_of(entry): entry.material for entry in entries if link_of(entry.material)}


def place_of(entry: Any) -> Place:
    """Of an entry in the record's materials."""
    piece, slot = map(int, entry.name.split(":"))
    return piece, slot
