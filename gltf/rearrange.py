"""Changes to which meshes and primitives a document has, made before any is laid out."""

from __future__ import annotations

import copy
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ..bake.dependence import Dependence
from ..geometry.uv_check import fit
from .accessors import add_indices
from .document import Document, remove_extension
from .geometry import Geometry, read_attribute
from .limits import MAX_TRIANGLES, check_triangles
from .prune import drop_meshes
from .scene import Placement, placements


def separate_instances(document: Document, reads: Dependence) -> set[int]:
    """Copy meshes, until those nodes that share one would get equal bakes. Returns those copied."""
    columns = 4 if reads >= Dependence.POSITION else 3 if reads == Dependence.ROTATION else 0
    places = placements(document)
    poses = {p.node: (p.matrix[:3, :columns].round(6) + 0.0).tobytes() for p in reversed(places)}
    return separate(document, places, poses)


def separate(
    document: Document, places: Sequence[Placement], keys: Mapping[int, bytes]
) -> set[int]:
    """Give nodes with different keys different copies of a mesh, which share its accessors."""
    meshes, nodes = document.all("meshes"), document.all("nodes")
    distinct = {(place.mesh, keys[place.node]) for place in places}
    check_triangles(document.root, (mesh for mesh, _ in distinct), MAX_TRIANGLES)
    by_key: dict[int, dict[bytes, int]] = {}
    for place in {place.node: place for place in places}.values():
        copies, key = by_key.setdefault(place.mesh, {}), keys[place.node]
        if key not in copies:
            twin = copy.deepcopy(meshes[place.mesh]) | {"name": place.name} if copies else None
            copies[key] = document.add("meshes", twin) if twin else place.mesh
        nodes[place.node]["mesh"] = copies[key]
    return {mesh for mesh, copies in by_key.items() if len(copies) > 1}


def split_tiles(document: Document, index: int, geometry: Geometry) -> bool:
    """Give each UDIM tile its own primitive, as glTF has no tiles. Says if any was split."""
    uv = read_attribute(document, geometry, "TEXCOORD_0")
    primitives, changed = document.root["meshes"][index]["primitives"], False
    for number, primitive in enumerate(geometry.primitives):
        triangles = geometry.triangles[geometry.owners == number]
        if np.abs(uv.take(triangles, axis=0) - 0.5).max() <= 0.5:
            continue
        if (tiles := fit(uv, triangles, geometry.positions).tiles) is not None:
            remove_extension(primitive, "KHR_draco_mesh_compression")
            primitive.pop("mode", None)
            place = next(k for k, other in enumerate(primitives) if other is primitive)
            primitives[place : place + 1] = [
                copy.deepcopy(primitive)
                | {"indices": add_indices(document, geometry.origins[triangles[tiles == tile]])}
                for tile in np.unique(tiles)
            ]
            changed = True
    return changed


def take_out(document: Document, nodes: Collection[int]) -> None:
    """Leave these nodes without their meshes. The nodes stay, for their children and animation."""
    meshes = {document.root["nodes"][node].pop("mesh") for node in nodes}
    for node in (document.root["nodes"][index] for index in nodes):
        for key in ("skin", "weights"):
            node.pop(key, None)
        remove_extension(node, "EXT_mesh_gpu_instancing")
    for animation in document.all("animations"):
        animation["channels"] = [
            channel
            for channel in animation["channels"]
            if channel["target"]["path"] != "weights" or channel["target"].get("node") not in nodes
        ]
    if playing := [each for each in document.root.pop("animations", ()) if each["channels"]]:
        document.root["animations"] = playing
    drop_meshes(document, meshes - document.in_use("meshes"))
