"""The material variants that Blender's glTF add-on keeps on meshes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from .. import current
from ..journal import Journal

_NAMES = "gltf2_KHR_materials_variants_variants"  # on the first scene


@contextmanager
def variants_enabled() -> Iterator[None]:
    """A file's variants can be read, and are exported, only while a preference is on."""
    exporter, scene = current.context().preferences.addons.get("io_scene_gltf2"), bpy.data.scenes[0]
    # Blender 5 keeps what add-ons have stored apart from custom properties.
    stored: Any = getattr(scene, "bl_system_properties_get", lambda: scene)()
    with Journal() as journal:
        if exporter and stored is not None and stored.get(_NAMES):
            journal.keep(current.context().preferences, "is_dirty")
            journal.set(exporter.preferences, "KHR_materials_variants_ui", True)
        yield


def variants_of(obj: Any) -> dict[int, dict[int, Any]]:
    """For the number of each variant, the material that it gives each slot."""
    entries = getattr(obj.data, "gltf2_variant_mesh_data", ()) if obj.type == "MESH" else ()
    found: dict[int, dict[int, Any]] = {}
    for entry in entries:
        for number in (each.variant.variant_idx for each in entry.variants):
            if entry.material and number < len(getattr(bpy.data.scenes[0], _NAMES)):
                found.setdefault(number, {}).setdefault(entry.material_slot_index, entry.material)
    return dict(sorted(found.items()))
