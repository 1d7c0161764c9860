"""The stored form of a bake: on its materials, and on its objects."""

from __future__ import annotations

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)


class BakeLink(bpy.types.PropertyGroup):
    """What a baked material was made from."""

    __annotations__ = {
        "token": StringProperty(),  # empty for an ordinary material, and equal in a copy
        "source": PointerProperty(type=bpy.types.Material),
        "has_source": BoolProperty(),  # False for the bake of an empty slot
        "recipe": StringProperty(),  # see addon/stored/links.py
        "wiring": StringProperty(),  # see addon/stored/wiring.py
        "size": IntVectorProperty(size=2),
        "is_size_chosen": BoolProperty(),
    }


class SlotRecord(bpy.types.PropertyGroup):
    """Of version 1: one material slot, before and after the bake."""

    __annotations__ = {
        "index": IntProperty(),
        "original": PointerProperty(type=bpy.types.Material),
        "baked": PointerProperty(type=bpy.types.Material),
    }


class MaterialRecord(bpy.types.PropertyGroup):
    """A material that a bake made, named by the piece and the slot that it is for."""

    __annotations__ = {
        "material": PointerProperty(type=bpy.types.Material),
        "in_slot": BoolProperty(),  # or else the modifier sets it
    }


class BakeRecord(bpy.types.PropertyGroup):
    """What a bake did to an object, and its share of the next."""

    __annotations__ = {
        "version": IntProperty(),
        "shown": BoolProperty(),
        "in_atlas": BoolProperty(),  # of version 1
        "layout": StringProperty(),  # a digest of the UV map that the bake made
        "weight": FloatProperty(
            name="Weight", default=1, min=0.001, soft_max=16, options=set(),
            description="Multiplies this object's texels in an atlas, and under Auto Size",
        ),
        "slots": CollectionProperty(type=SlotRecord),
        "materials": CollectionProperty(type=MaterialRecord),
        "stand_in": PointerProperty(type=bpy.types.NodeTree),
        "stamp": StringProperty(),  # what it was baked from: see addon/watching/stamps.py
    }  # fmt: skip


CLASSES = (BakeLink, SlotRecord, MaterialRecord, BakeRecord)
