"""Giving quantised meshes their own units back, since a material reads their coordinates.

Optimisers store positions as integers, and undo that with a node's scale, a skin's matrices or the
instances' scales. They undo integer UVs with the transform of the material's textures.
"""

from __future__ import annotations

import numpy as np
import pygltflib

from ..geometry.topology import Array
from .accessors import add_vectors, read_floats
from .apply_scale import make_up_for, scale_mesh
from .document import Document, remove_extension
from .scene import local_matrices, mesh_matrices, world_matrices
from .schema import Json
from .shipping.checks import check_texture_places
from .shipping.instancing import INSTANCING
from .shipping.pointers import POINTER
from .shipping.primitives import (
    TRANSFORM,
    has_volume,
    texture_infos,
    transform_of,
    transformed,
    uv_set_of,
    wearers,
)
from .shipping.quantizing import QUANTIZATION


def dequantize(document: Document) -> None:
    """The model looks as it did."""
    if QUANTIZATION not in document.root.get("extensionsUsed", ()):
        return
    check_texture_places(document.root)
    for material, primitives in wearers(document):
        _restore_uv(document, material, primitives)
    nodes, users = document.all("nodes"), dict[tuple[str, int], list[int]]()
    owners: dict[int, set[tuple[str, int]]] = {}
    for index, node in enumerate(nodes):
        if "mesh" in node:
            key = "skin" if "skin" in node else "mesh"
            users.setdefault((key, node[key]), []).append(index)
            owners.setdefault(node["mesh"], set()).add((key, node[key]))
    world, meshes = world_matrices(nodes)[0], document.all("meshes")
    for group in users.values():
        shown = {nodes[index]["mesh"] for index in group}
        if all(len(owners[k]) == 1 and _is_quantized(document, meshes[k]) for k in shown):
            _apply_scale(document, group, shown, world)


def _apply_scale(
    document: Document, group: list[int], meshes: set[int], world: dict[int, Array]
) -> None:
    """For the nodes of one skin, or else of one mesh."""
    first = document.root["nodes"][group[0]]
    is_plain = "skin" not in first and not _instances(first)
    matrices = local_matrices([first]) if is_plain else mesh_matrices(document, group[0], world)
    scale = float(np.cbrt(abs(np.linalg.det(matrices[0, :3, :3])))) if len(matrices) else 1
    if not 1e-12 < scale < 1e12 or abs(scale - 1) < 1e-6:
        return
    for mesh in meshes:
        scale_mesh(document, mesh, np.full(3, scale))
    if "skin" in first:
        _shrink_skin(document, document.root["skins"][first["skin"]], scale)
    else:
        for index in group:
            _shrink_node(document, index, scale)


def _is_quantized(document: Document, mesh: Json) -> bool:
    """One with a volume does not count, since its thickness is in the integers' units."""
    primitives = mesh["primitives"]
    is_integer = any(_is_integer(document, each, "POSITION") for each in primitives)
    return is_integer and not any(has_volume(document, each) for each in primitives)


def _is_integer(document: Document, primitive: Json, name: str) -> bool:
    index = primitive["attributes"].get(name)
    return (
        index is not None and document.root["accessors"][index]["componentType"] != pygltflib.FLOAT
    )


def _instances(node: Json) -> dict[str, int]:
    table: dict[str, int] = node.get("extensions", {}).get(INSTANCING, {}).get("attributes", {})
    return table


def _shrink_node(document: Document, index: int, scale: float) -> None:
    if not (table := _instances(document.root["nodes"][index])):
        make_up_for(document, index, np.full(3, scale))
        return
    count = document.root["accessors"][next(iter(table.values()))]["count"]
    own = read_floats(document, table["SCALE"], 3) if "SCALE" in table else np.ones((count, 3))
    table["SCALE"] = add_vectors(document, own / scale)


def _shrink_skin(document: Document, skin: Json, scale: float) -> None:
    rows: Array = np.tile(np.eye(4).ravel(), (len(skin["joints"]), 1))
    if "inverseBindMatrices" in skin:
        rows = read_floats(document, skin["inverseBindMatrices"], 16)
    view = document.add_view(
        (rows / np.repeat([scale, scale, scale, 1], 4)).astype("<f4").tobytes()
    )
    matrices = {
        "bufferView": view,
        "componentType": pygltflib.FLOAT,
        "count": len(rows),
        "type": "MAT4",
    }
    skin["inverseBindMatrices"] = document.add("accessors", matrices)


def _restore_uv(document: Document, material: Json, primitives: list[Json]) -> None:
    """If all of a material's textures have one transform, that moves into the UVs."""
    infos = [info for _, info in texture_infos(material) if uv_set_of(info) == "TEXCOORD_0"]
    transform = transform_of(infos[0]) if infos else {}
    is_common = transform and all(transform_of(info) == transform for info in infos)
    if not is_common or "texCoord" in transform or POINTER in document.root["extensionsUsed"]:
        return
    if all(_is_integer(document, x, "TEXCOORD_0") and "extensions" not in x for x in primitives):
        for attributes in (primitive["attributes"] for primitive in primitives):
            uv = transformed(read_floats(document, attributes["TEXCOORD_0"], 2), transform)
            attributes["TEXCOORD_0"] = add_vectors(document, uv)
        for info in infos:
            remove_extension(info, TRANSFORM)
