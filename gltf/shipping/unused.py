"""Dropping the vertex attributes that no viewer would read."""

from __future__ import annotations

from ..accessors import read_floats
from ..document import Document
from ..finish import tangent_uv_set
from ..schema import Json
from ..side_files import MESH_MAPS
from ..tidy import REPLACED_UV, rename_attributes
from .primitives import (
    all_primitives,
    materials_of,
    texture_infos,
    transform_of,
    uv_set_of,
    wearers,
)

_LIGHTMAP = "TEXCOORD_1"


def drop_unused(document: Document) -> int:
    """Drop UV sets and tangents that no material reads, and colours that were baked into maps.

    A second UV set within the unit square stays, as engines take it for lightmaps. That does not
    hold for a first one that a bake has moved there. Returns how many primitives keep such a set.
    """
    lightmaps = 0
    for primitive in all_primitives(document):
        materials, attributes = materials_of(document, primitive), primitive["attributes"]
        read = {uv_set_of(info) for each in materials for info in _uv_readers(each)}
        if _LIGHTMAP not in read and _has_lightmap_uv(document, primitive):
            read.add(_LIGHTMAP)
            lightmaps += 1
        if any(map(tangent_uv_set, materials)):
            read.add("TANGENT")
        optional = [x for x in attributes if x.startswith(("TEXCOORD_", "TANGENT", "_COLOR_"))]
        rename_attributes(primitive, {name: None for name in optional if name not in read})
        for target in primitive.get("targets", ()):
            if not target and "POSITION" in attributes:  # Each primitive needs every target.
                like = document.root["accessors"][attributes["POSITION"]]
                still = {"type": "VEC3", "componentType": 5126, "min": [0] * 3, "max": [0] * 3}
                target["POSITION"] = document.add("accessors", still | {"count": like["count"]})
    return lightmaps


def lower_uv_sets(document: Document) -> None:
    """A material's third UV set becomes its second where that is free, as many viewers have two."""
    for material, primitives in wearers(document):
        infos = [each for each in _uv_readers(material) if uv_set_of(each) != "TEXCOORD_0"]
        names = set(map(uv_set_of, infos))
        if len(names) != 1 or (name := names.pop()) == _LIGHTMAP:
            continue
        if all(
            {name, _LIGHTMAP} <= each["attributes"].keys()
            and len(materials_of(document, each)) == 1
            and not _has_lightmap_uv(document, each)
            for each in primitives
        ):
            for primitive in primitives:
                rename_attributes(primitive, {name: _LIGHTMAP, _LIGHTMAP: name})
            for info in infos:
                transform_of(info).pop("texCoord", None)
                info["texCoord"] = 1


def fill_uv_gaps(document: Document) -> None:
    """UV sets must count up from 0. A missing one names the data of the last, which is free."""
    for attributes in (primitive["attributes"] for primitive in all_primitives(document)):
        numbers = [x.removeprefix("TEXCOORD_") for x in attributes if x.startswith("TEXCOORD_")]
        last = max((int(x) for x in numbers if x.isdecimal() and len(x) < 3), default=0)
        for number in range(last):
            attributes.setdefault(f"TEXCOORD_{number}", attributes[f"TEXCOORD_{last}"])


def _uv_readers(material: Json) -> list[Json]:
    """Its textures, and the mesh maps that lie beside the file."""
    extras = material.get("extras")
    beside = extras.get(MESH_MAPS) if isinstance(extras, dict) else None
    entries = beside.values() if isinstance(beside, dict) else ()
    named = [x for x in entries if isinstance(x, dict) and type(x.get("texCoord")) is int]
    return [info for _, info in texture_infos(material)] + named


def _has_lightmap_uv(document: Document, primitive: Json) -> bool:
    index = primitive["attributes"].get(_LIGHTMAP)
    if index is None or document.root["accessors"][index].get("name") == REPLACED_UV:
        return False
    uv = read_floats(document, index, 2)
    return bool(len(uv) and 0 <= uv.min() < uv.max() <= 1)
