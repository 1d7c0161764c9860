"""Catching up with what was done to bakes behind the add-on's back, before any is read."""

from __future__ import annotations

from typing import Any

import bpy

from ..journal import copy_of, is_editable
from ..properties import is_stored
from ..versions import BAKE_VERSION
from . import links, switch


def catch_up() -> None:
    """For files of earlier releases, and for Blender's Make Single User."""
    baked: list[Any] = [obj for obj in bpy.data.objects if is_stored(obj)]
    if old := [obj for obj in baked if 0 < obj.shadeloom.version < BAKE_VERSION]:
        from .migration import migrate

        migrate(old)
    for obj in baked:
        if obj.shadeloom.version == BAKE_VERSION and is_editable(obj):
            _adopt_copies(obj)


def _adopt_copies(obj: Any) -> None:
    """Whoever copies a baked material wants one of their own, so its source is copied too."""
    recorded = [each.material for each in obj.shadeloom.materials if links.link_of(each.material)]
    tokens = {each.shadeloom.bake.token for each in recorded}
    worn = dict.fromkeys(slot.material for slot in obj.material_slots)
    copies = [m for m in worn if m not in recorded and links.link_of(m) and is_editable(m)]
    copies = [each for each in copies if each.shadeloom.bake.token in tokens]
    sources: dict[Any, Any] = {None: None}
    for copy in copies:
        source = links.original_of(copy)
        if source not in sources:
            sources[source] = copy_of(source) if len(wearers(source) | {obj}) > 1 else source
        links.link(copy, sources[source], links.recipe_of(copy))
    if copies:
        switch.note_slots(obj)


def wearers(source: Any) -> set[Any]:
    """The objects that have a material in a slot, as it is or baked."""
    worn = {each for each in bpy.data.materials if links.original_of(each) == source}
    return {obj for obj in bpy.data.objects for slot in obj.material_slots if slot.material in worn}
