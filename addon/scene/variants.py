"""The material variants that Blender's glTF add-on keeps on meshes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from .. import current
from ..journal import Journal

_NAMES = "gltf2_KHR_materials_variants_variants"  # on the first scene
ON_MESHES = "gltf2_variant_mesh_data", "gltf2_variant_default_materials"
_PREFERENCE = "KHR_materials_variants_ui"


@contextmanager
def variants_enabled() -> Iterator[None]:
    """A file's variants can be read, and are exported, only while a preference is on."""
    scene = bpy.data.scenes[0]
    # Blender 5 keeps what add-ons have stored apart from custom properties.
    stored: Any = getattr(scene, "bl_system_properties_get", lambda: scene)()
    with Journal() as journal:
        if _preferences() and not are_enabled() and stored is not None and stored.get(_NAMES):
            journal.keep(current.context().preferences, "is_dirty")
            journal.callback(forget_properties)
            journal.set(_preferences(), _PREFERENCE, True)
        yield


def are_enabled() -> bool:
    return bool(getattr(_preferences(), _PREFERENCE, False))


def forget_properties() -> None:
    """Turning the preference off leaves properties of freed types, and reading one crashes."""
    for owner, name in (*((bpy.types.Mesh, each) for each in ON_MESHES), (bpy.types.Scene, _NAMES)):
        if name in owner.bl_rna.properties:
            delattr(owner, name)


def _preferences() -> Any:
    exporter = current.context().preferences.addons.get("io_scene_gltf2")
    return exporter and exporter.preferences


def variants_of(obj: Any) -> dict[int, dict[int, Any]]:
    """For the number of each variant, the material that it gives each slot."""
    entries = obj.data.gltf2_variant_mesh_data if obj.type == "MESH" and are_enabled() else ()
    found: dict[int, dict[int, Any]] = {}
    for entry in entries:
        for number in (each.variant.variant_idx for each in entry.variants):
            if entry.material and number < len(getattr(bpy.data.scenes[0], _NAMES)):
                found.setdefault(number, {}).setdefault(entry.material_slot_index, entry.material)
    return dict(sorted(found.items()))
