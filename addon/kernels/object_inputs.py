"""Another object's arrays for a material's Buffer or Bvh, or for its kernel's: in the world."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...bake.masks.bvh import build_bvh
from ...cache import digest
from ...edsl.tracer.signature import Slot
from ...edsl.types.buffers import split_annotation
from ...edsl.types.packing import element_of
from ...loading.feeds import FromObject
from ...runtime.convert import convert
from ..journal import Journal
from ..names import BAKE_UV
from . import crowds, other_objects
from .mesh_values import STORAGE, attribute_rows
from .ports import ports_of_slot


def read_input(slot: Slot, obj: Any, name: str = "") -> Any:
    """`name` is that of an attribute or a built-in array, in place of the slot's own."""
    slot = replace(slot, name=slot.name.rpartition(".")[2])
    ports = ports_of_slot(slot, {slot.name: f"{name}@{obj.name}"})
    with Journal() as journal:
        other_objects.keep_evaluated(obj, journal)
        if ports[0].kind == "bvh":
            found = other_objects.surface(obj, np.eye(4))
            return build_bvh(found.positions, found.corners)
        columns = {port.field: other_objects.array_of(obj, port, np.eye(4)) for port in ports}
    if "" in columns:
        return columns[""]
    return convert(slot.name, element_of(split_annotation(slot.annotation)[1])[1], columns, 1)


def digest_of_object(obj: Any) -> str:
    """Differs whenever anything that `read_input` can read of it does."""
    arrays = [crowds.instance_rows(obj, "matrix")]
    if obj.particle_systems:
        arrays += [crowds.particle_rows(obj, name) for name in ("position", "velocity", "size")]
    with other_objects.evaluated_values(obj) as values:
        stored = sorted(values.mesh.attributes, key=lambda each: each.name) if values else []
        own = (
            each
            for each in stored
            if each.name[0] != "." and each.name not in (BAKE_UV, "material_index")
        )
        arrays += [attribute_rows(each) for each in own if each.data_type in STORAGE]
        arrays += [values.topology.corner_point] if values else []
    return digest(*arrays).hex()


def bound_object(value: FromObject) -> tuple[Any, str]:
    """The object that a typed value names, and what is to be read of it."""
    text = value.binding
    name, _, owner = ("", "", text) if text in bpy.data.objects else text.rpartition("@")
    return other_objects.named(bpy.data.objects, owner, "object", value.slot.name), name


def with_objects(values: Mapping[str, Any]) -> dict[str, Any]:
    """With what the scene now holds for each value that names an object."""
    return {
        name: read_input(value.slot, *bound_object(value))
        if isinstance(value, FromObject)
        else value
        for name, value in values.items()
    }
