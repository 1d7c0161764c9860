"""Last touches to a .glb that another exporter wrote."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Hashable

from ..geometry.tangents import vertex_tangents
from .accessors import read_floats
from .axes import to_gltf
from .document import Document
from .geometry import are_unit, read_attribute, read_geometry, write_primitive
from .schema import REFERENCES, Json, is_understood, places
from .tidy import merge_equal


def add_tangents(document: Document) -> bool:
    """Give tangents to each primitive with a normal map or anisotropy that lacks sound ones.

    They are for the UV set which that map uses. Says whether any did, and `prune` has work to do.
    """
    changed = False
    for index, mesh in enumerate(document.all("meshes")):
        wanted = [_wanted_uv_set(document, primitive) for primitive in mesh["primitives"]]
        for uv_set in sorted({name for name in wanted if name}):
            changed |= _add_to_mesh(document, index, uv_set)
    return changed


def merge_equal_meshes(document: Document) -> None:
    """Store equal vertex data once, and then equal meshes."""
    if not all(map(is_understood, document.root.get("extensionsUsed", ()))):
        return
    merge_equal_accessors(document)
    merge_equal(document.root, "meshes")
    for name in ("materials", "accessors", "bufferViews"):  # so that `prune` drops what is unused
        document.referenced[name] = set(range(len(document.all(name))))


def merge_equal_accessors(document: Document) -> None:
    """Every extension of the file must be understood."""
    digest = functools.cache(
        lambda view: hashlib.sha1(document.views[view], usedforsecurity=False).digest()
    )

    # One accessor may not serve as both a key's time and its value, or the like.
    purposes = {
        id(document.root["accessors"][owner[key]]): path
        for path in REFERENCES["accessors"]
        for owner, key, _ in places(document.root, path)
    }

    def content(accessor: Json) -> Hashable:
        if "bufferView" not in accessor or "sparse" in accessor:
            return id(accessor)
        number, fields = accessor["bufferView"], dict(accessor, bufferView=0)
        view = dict(document.root["bufferViews"][number], byteOffset=0)
        return repr((fields, view)), digest(number), purposes.get(id(accessor))

    merge_equal(document.root, "accessors", content)


def _add_to_mesh(document: Document, index: int, uv_set: str) -> bool:
    if (geometry := read_geometry(document, index)) is None:
        return False
    # All primitives take part, so that tangents are smooth across the border of two materials.
    uv = read_attribute(document, geometry, uv_set)
    triangles, source, tangents = vertex_tangents(
        geometry.positions, geometry.normals, uv, geometry.triangles
    )
    geometry, added = geometry.split(triangles, source), {"TANGENT": to_gltf(tangents)}
    lacking = [
        k for k, p in enumerate(geometry.primitives) if _wanted_uv_set(document, p) == uv_set
    ]
    for number in lacking:
        write_primitive(document, geometry, number, added)
    return bool(lacking)


def _wanted_uv_set(document: Document, primitive: Json) -> str | None:
    """The UV set that a primitive needs new tangents for, if any."""
    variants = primitive.get("extensions", {}).get("KHR_materials_variants", {})
    wearers = (each for each in (primitive, *variants.get("mappings", ())) if "material" in each)
    materials = (document.root["materials"][each["material"]] for each in wearers)
    uv_set = next(filter(None, map(tangent_uv_set, materials)), None)
    return None if uv_set is None or _has_sound_tangents(document, primitive) else uv_set


def tangent_uv_set(material: Json) -> str | None:
    extensions = material.get("extensions", {})
    anisotropy = extensions.get("KHR_materials_anisotropy")
    maps = (
        material.get("normalTexture"),
        extensions.get("KHR_materials_clearcoat", {}).get("clearcoatNormalTexture"),
        None if anisotropy is None else anisotropy.get("anisotropyTexture", {}),
    )
    texture = next((texture for texture in maps if texture is not None), None)
    if texture is None:
        return None
    transform = texture.get("extensions", {}).get("KHR_texture_transform", {})
    return f"TEXCOORD_{transform.get('texCoord', texture.get('texCoord', 0))}"


def _has_sound_tangents(document: Document, primitive: Json) -> bool:
    """Blender's exporter writes tangents of zero where the UVs have no area."""
    if "TANGENT" not in primitive["attributes"]:
        return False
    tangents = read_floats(document, primitive["attributes"]["TANGENT"], 4)
    return are_unit(tangents[:, :3]) and are_unit(tangents[:, 3:])
