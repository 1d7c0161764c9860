"""Moving uneven and negative scale from nodes into their meshes. `bake.stretch` says why."""

from __future__ import annotations

import numpy as np

from ..bake.stretch import mirrors, uneven_scale
from ..geometry.topology import Array
from .accessors import add_indices, add_vectors, read_floats
from .document import Document, remove_extension
from .geometry import read_triangles
from .rearrange import separate
from .scene import Placement, placements
from .schema import Json

_SWAP_Y_AND_Z = [0, 2, 1]  # which takes a scale from either's axes to the other's


def stretch_of(document: Document, place: Placement) -> Array | None:
    """The scale that a mesh would have to take from its node, in Blender's axes, if it can."""
    node = document.root["nodes"][place.node]
    if "skin" in node or "EXT_mesh_gpu_instancing" in node.get("extensions", ()):
        return None
    if not abs(np.linalg.det(place.matrix)) > 0:
        return None
    scale, is_mirrored = uneven_scale(place.matrix), mirrors(place.matrix)
    if scale is None and not is_mirrored:
        return None
    return np.asarray((np.ones(3) if scale is None else scale) * (-1 if is_mirrored else 1, 1, 1))


def even_out(document: Document) -> tuple[dict[int, Array], dict[int, int]]:
    """Returns each changed mesh's stretch, and the parent of each node that had to be added."""
    stretches = {place.node: stretch_of(document, place) for place in placements(document)}
    keys = {node: b"" if x is None else x.round(6).tobytes() for node, x in stretches.items()}
    separate(document, placements(document), keys)
    by_mesh, parents = {}, {}
    for node, stretch in stretches.items():
        if stretch is not None:
            mesh = document.root["nodes"][node]["mesh"]
            if mesh not in by_mesh:
                by_mesh[mesh] = stretch
                for primitive in document.root["meshes"][mesh]["primitives"]:
                    _scale_primitive(document, mesh, primitive, stretch[_SWAP_Y_AND_Z])
            parents[_make_up_for(document, node, by_mesh[mesh][_SWAP_Y_AND_Z])] = node
    return by_mesh, parents


def _scale_primitive(document: Document, mesh: int, primitive: Json, scale: Array) -> None:
    attributes = primitive["attributes"]
    if "POSITION" not in attributes:
        return
    remove_extension(primitive, "KHR_draco_mesh_compression")
    triangles = read_triangles(document, primitive, mesh)
    if scale.prod() < 0 and len(triangles):
        primitive["indices"] = add_indices(document, triangles[:, [0, 2, 1]])
        primitive.pop("mode", None)
    factors = {"POSITION": scale}
    if "NORMAL" in attributes:
        lengths = np.linalg.norm(read_floats(document, attributes["NORMAL"], 3) / scale, axis=1)
        factors["NORMAL"] = 1 / scale / np.where(lengths > 0, lengths, 1)[:, None]
    for table in (attributes, *primitive.get("targets", ())):
        if len(table) > 1:
            table.pop("TANGENT", None)
        for name in factors.keys() & table.keys():
            rows = read_floats(document, table[name], 3) * factors[name]
            table[name] = add_vectors(document, rows, bounded=name == "POSITION")


def _make_up_for(document: Document, index: int, scale: Array) -> int:
    """Divide a node's scale, or else give its mesh to a child that does. Returns which has it."""
    node = document.root["nodes"][index]
    channels = (channel for each in document.all("animations") for channel in each["channels"])
    targets = [each["target"] for each in channels if each["target"].get("node") == index]
    is_leaf = not node.keys() & {"children", "camera", "extensions"}
    is_joint = any(index in skin["joints"] for skin in document.all("skins"))
    if is_leaf and not is_joint and all(target["path"] != "scale" for target in targets):
        if "matrix" in node:
            node["matrix"] = (np.array(node["matrix"]) / np.repeat((*scale, 1), 4)).tolist()
        else:
            node["scale"] = np.divide(node.get("scale", 1), scale).tolist()
        return index
    child = {key: node.pop(key) for key in ("mesh", "weights") if key in node}
    child |= {"name": f"{node.get('name', 'node')} (surface)", "scale": (1 / scale).tolist()}
    number = document.add("nodes", child)
    node["children"] = [*node.get("children", ()), number]
    for target in targets:
        if target["path"] == "weights":
            target["node"] = number
    return number
