"""The UV maps on which a mesh's image maps lie."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...geometry.transforms import transform_points
from ...plan.image_maps import ImageMaps
from ...plan.scene import Instance, SceneMaterial
from ..baking.read import key_of
from ..names import PAINT_UV
from ..scene import mesh_arrays as arrays

_WORKED_OUT = "Shadeloom image {}"


def add_image_uvs(mesh: Any, instance: Instance) -> dict[ImageMaps, str]:
    """Their names. Where no transform of an own one will do, the UVs are worked out here."""
    names: dict[ImageMaps, str] = {}
    layers: dict[str, Any] = {}
    for material, slots in instance.slots_of.items():
        for number, own in enumerate(material.image_maps):
            names[own] = own.uv_map or key_of(instance).uv_map
            if own.transform is None:
                corners = instance.mesh.triangles[instance.mesh.in_slots(slots)].ravel()
                points = _source(mesh, instance, own, names[own])[corners]
                names[own] = _WORKED_OUT.format(number)
                uv = layers.setdefault(names[own], np.zeros((len(mesh.loops), 2), np.float32))
                uv[corners] = points @ own.matrix[:, : points.shape[1]].T + own.matrix[:, 3]
    for name, uv in layers.items():
        arrays.write_uv(mesh, name, uv)
    return names


def depends_on_place(material: SceneMaterial) -> bool:
    return any(each.source == "world_position" for each in material.image_maps)


def _source(mesh: Any, instance: Instance, own: ImageMaps, uv_map: str) -> Any:
    if own.source == "uv":
        return arrays.read_uv(mesh, uv_map)
    if own.source == "generated":
        return instance.mesh.generated
    matrix = instance.matrix if own.source == "world_position" else np.eye(4)
    return transform_points(instance.mesh.positions, matrix)


def drop_paint_uv(mesh: Any, instance: Instance) -> None:
    """What was painted on it is in the maps. Only a material that is not baked could read it."""
    is_all_baked = all(instance.materials[slot] for slot in np.unique(instance.mesh.slots))
    if is_all_baked and PAINT_UV in mesh.uv_layers:
        mesh.uv_layers.remove(mesh.uv_layers[PAINT_UV])
