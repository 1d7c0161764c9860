"""What a file's materials need beyond their nodes and maps: thickness, lost light and keys."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...bake.result import BakedSet
from ...edsl.lib.highlights import plain_ggx_color
from ...gltf.material_animation import MaterialAnimation
from ...gltf.schema import Json
from ..node_trees.node_objects import all_nodes
from ..scene.procedural import active_output, differs, is_procedural, source_of, uses_nodes
from ..scene.solids import Solid, solid_of
from ..scripting import assigned

_VOLUME = "KHR_materials_volume"
_FAINT = 0.99  # A colour that would keep this much of its brightness is left as it is.


@dataclass
class Amendment:
    """Plain data, as the scene is itself again before the file is finished."""

    source: str  # the name of the artist's material
    volume: Json | None = None
    darkening: tuple[float, ...] | None = None  # of the base colour
    animation: MaterialAnimation | None = None

    def apply(self, material: Json) -> None:
        """All but the animation."""
        extensions = material.get("extensions", {})
        if self.volume and "KHR_materials_transmission" in extensions and _VOLUME not in extensions:
            extensions[_VOLUME] = dict(self.volume)
            material.pop("doubleSided", None)  # A volume has an inside.
        if self.darkening:
            core = material.setdefault("pbrMetallicRoughness", {})
            color = np.multiply(core.get("baseColorFactor", 1), (*self.darkening, 1))
            core["baseColorFactor"] = color.round(7).tolist()


def amendments_of(
    sources: Mapping[Any, Any],
    bakes: Mapping[Any, BakedSet],
    animations: Mapping[Any, MaterialAnimation],
) -> dict[str, Amendment]:
    """By the name of each material that the exporter finds. `sources` has what it stands for."""
    glass = {source for source in set(sources.values()) if _refracts(source)}
    solids = _solids({worn for worn, source in sources.items() if source in glass})
    return {
        worn.name: Amendment(
            source.name,
            _volume(solids.get(worn, []), bakes.get(worn)),
            None if worn in bakes else _darkening(source),
            animations.get(source),
        )
        for worn, source in sources.items()
    }


def _refracts(material: Any) -> bool:
    def bends(node: Any) -> bool:
        if node.type != "BSDF_PRINCIPLED":
            return node.type in ("BSDF_GLASS", "BSDF_REFRACTION")
        is_thin = "Thin Wall" in node.inputs and differs(node.inputs["Thin Wall"], False)
        return not is_thin and differs(node.inputs["Transmission Weight"], 0)

    has_nodes = uses_nodes(material) and not assigned.source_of(material)
    return has_nodes and any(map(bends, all_nodes(material.node_tree)))


def _solids(materials: set[Any]) -> dict[Any, list[Solid]]:
    """For each material, its faces on each mesh."""
    found: dict[Any, dict[Any, Solid]] = {material: {} for material in materials}
    obj: Any
    for obj in bpy.data.objects if materials else ():
        worn = [slot.material for slot in obj.material_slots] if obj.type == "MESH" else []
        for material in materials.intersection(worn):
            if obj.data not in found[material] and len(obj.data.polygons) and not obj.hide_render:
                slots = [number for number, each in enumerate(worn) if each == material]
                found[material][obj.data] = solid_of(obj.data, slots, len(worn))
    return {material: [x for x in each.values() if x.area] for material, each in found.items()}


def _volume(solids: list[Solid], baked: BakedSet | None) -> Json | None:
    """Without one, glass is a thin wall in glTF, which bends no light and absorbs none."""
    constants = baked.first.constants if baked else {}
    distance = constants.get("attenuation_distance")
    if not solids or not (distance or all(each.volume > 0 for each in solids)):
        return None
    area = sum(each.area for each in solids)
    # The mean length of all straight ways through a solid. An open one is taken for a ball.
    volume = sum(abs(each.volume) or each.area**1.5 / (6 * np.sqrt(np.pi)) for each in solids)
    found: Json = {"thicknessFactor": float(f"{4 * volume / area:.4g}")}
    if distance:
        found["attenuationDistance"] = distance
        found["attenuationColor"] = list(constants["attenuation_color"])
    return found


def _darkening(material: Any) -> tuple[float, ...] | None:
    """For a material that is not baked, what plain GGX loses on a rough metal or glass."""
    output = active_output(material)
    surface = output and source_of(output.inputs["Surface"])
    if not surface or getattr(surface.node, "distribution", "") != "GGX" or is_procedural(material):
        return None
    inputs = surface.node.inputs
    sockets = [inputs[name] for name in ("Roughness", "Metallic", "Transmission Weight")]
    if any(map(source_of, sockets)):
        return None
    color = (
        np.full(3, 0.5) if source_of(inputs[0]) else np.clip(inputs[0].default_value[:3], 1e-6, 1)
    )
    kept = plain_ggx_color(color, *np.clip([each.default_value for each in sockets], 0, 1)) / color
    return tuple(kept.tolist()) if kept.min() < _FAINT else None
