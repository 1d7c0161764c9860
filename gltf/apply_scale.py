"""Moving uneven and negative scale from nodes into their meshes. plan/share.py says why."""

from __future__ import annotations

import numpy as np

from ..geometry.topology import Array
from .accessors import add_indices, add_vectors, read_floats
from .document import Document, remove_extension
from .geometry import read_triangles
from .schema import Json
from .tidy import CARRIER

_SWAP_Y_AND_Z = [0, 2, 1]  # which takes a scale from Blender's axes to glTF's


def scale_mesh(document: Document, mesh: int, scale: Array) -> None:
    """With its normals and morph targets. Each node that shows it must then make up for that."""
    for primitive in document.root["meshes"][mesh]["primitives"]:
        _scale_primitive(document, mesh, primitive, scale[_SWAP_Y_AND_Z])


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


def make_up_for(document: Document, index: int, scale: Array) -> None:
    """Divide a node's scale, or else give its mesh to a child that does."""
    node, scale = document.root["nodes"][index], scale[_SWAP_Y_AND_Z]
    channels = (channel for each in document.all("animations") for channel in each["channels"])
    targets = [each["target"] for each in channels if each["target"].get("node") == index]
    is_leaf = not node.keys() & {"children", "camera", "extensions"}
    is_joint = any(index in skin["joints"] for skin in document.all("skins"))
    if is_leaf and not is_joint and all(target["path"] != "scale" for target in targets):
        if "matrix" in node:
            node["matrix"] = (np.array(node["matrix"]) / np.repeat((*scale, 1), 4)).tolist()
        else:
            node["scale"] = np.divide(node.get("scale", 1), scale).tolist()
        return
    child = {key: node.pop(key) for key in ("mesh", "weights") if key in node}
    child |= {"name": node.get("name", "node") + CARRIER, "scale": (1 / scale).tolist()}
    number = document.add("nodes", child)
    node["children"] = [*node.get("children", ()), number]
    for target in targets:
        if target["path"] == "weights":
            target["node"] = number
