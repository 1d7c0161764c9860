"""What the transforms of geometry ask about a primitive."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pygltflib

from ...geometry.topology import Array
from ..accessors import read_stored
from ..document import Document
from ..schema import Json, references

VARIANTS, TRANSFORM = "KHR_materials_variants", "KHR_texture_transform"


def all_primitives(document: Document) -> Iterator[Json]:
    return (primitive for mesh in document.all("meshes") for primitive in mesh["primitives"])


def materials_of(document: Document, primitive: Json) -> list[Json]:
    """Its own, and those of its variants."""
    mappings = primitive.get("extensions", {}).get(VARIANTS, {}).get("mappings", ())
    wearers = (each for each in (primitive, *mappings) if "material" in each)
    return [document.root["materials"][each["material"]] for each in wearers]


def wearers(document: Document) -> list[tuple[Json, list[Json]]]:
    """Each material that is used, with its primitives."""
    found: dict[int, tuple[Json, list[Json]]] = {}
    for primitive in all_primitives(document):
        for material in materials_of(document, primitive):
            found.setdefault(id(material), (material, []))[1].append(primitive)
    return list(found.values())


def texture_infos(material: Json) -> Iterator[tuple[str, Json]]:
    """Each use of a texture, with its key, such as "normalTexture"."""
    for info, _, pointer in references({"materials": [material]}, "textures"):
        yield pointer.split("/")[-2], info


def transform_of(info: Json) -> Json:
    transform: Json = info.get("extensions", {}).get(TRANSFORM, {})
    return transform


def uv_set_of(info: Json) -> str:
    number: float = {"texCoord": 0, **info, **transform_of(info)}["texCoord"]
    return f"TEXCOORD_{int(number)}"


def transformed(uv: Array, transform: Json) -> Array:
    """The places in a texture that UVs stand for."""
    cos, sin = np.cos(angle := transform.get("rotation", 0.0)), np.sin(angle)
    scaled = uv * np.array(transform.get("scale", (1, 1)), float)
    return np.asarray(scaled @ [[cos, -sin], [sin, cos]] + transform.get("offset", (0, 0)))


def is_blended(document: Document, primitive: Json) -> bool:
    """Whether the order that it is drawn in shows."""
    return any(each.get("alphaMode") == "BLEND" for each in materials_of(document, primitive))


def has_volume(document: Document, primitive: Json) -> bool:
    materials = materials_of(document, primitive)
    return any("KHR_materials_volume" in each.get("extensions", ()) for each in materials)


def is_triangle_list(primitive: Json) -> bool:
    is_list = primitive.get("mode", pygltflib.TRIANGLES) == pygltflib.TRIANGLES
    return bool(is_list and "POSITION" in primitive["attributes"])


def vertex_count(document: Document, primitive: Json) -> int:
    index = primitive["attributes"].get("POSITION")
    return 0 if index is None else int(document.root["accessors"][index]["count"])


def triangles_of(document: Document, primitive: Json) -> Array:
    """Of a list of triangles, and none for any other kind of primitive."""
    if not is_triangle_list(primitive):
        return np.zeros((0, 3), np.int64)
    if "indices" in primitive:
        corners = read_stored(document, primitive["indices"]).ravel().astype(np.int64)
    else:
        corners = np.arange(vertex_count(document, primitive))
    return corners[: len(corners) // 3 * 3].reshape(-1, 3)
