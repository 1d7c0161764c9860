"""Changes to which meshes and primitives a document has, made before any is laid out."""

from __future__ import annotations

import copy
from collections.abc import Collection, Sequence

import numpy as np

from ..bake.dependence import Dependence
from ..bake.uv_check import fit
from .accessors import add_indices
from .document import Document, remove_extension
from .geometry import Geometry, read_attribute
from .prune import drop_meshes
from .scene import Placement

_SAME_POSE_DIGITS = 6


def separate_instances(
    document: Document, places: Sequence[Placement], reads: Dependence
) -> set[int]:
    """Copy meshes, until those nodes that share one would get equal bakes. Returns those copied.

    The copies share their accessors.
    """
    columns = 4 if reads >= Dependence.POSITION else 3 if reads == Dependence.ROTATION else 0
    meshes, nodes = document.all("meshes"), document.all("nodes")
    by_pose: dict[int, dict[bytes, int]] = {}
    for place in {place.node: place for place in places}.values():
        poses = by_pose.setdefault(place.mesh, {})
        pose = (place.matrix[:3, :columns].round(_SAME_POSE_DIGITS) + 0.0).tobytes()
        if pose not in poses:
            twin = copy.deepcopy(meshes[place.mesh]) | {"name": place.name} if poses else None
            poses[pose] = document.add("meshes", twin) if twin else place.mesh
        nodes[place.node]["mesh"] = poses[pose]
    return {mesh for mesh, poses in by_pose.items() if len(poses) > 1}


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
            for channel in animation.get("channels", ())
            if (target := channel.get("target", {})).get("path") != "weights"
            or target.get("node") not in nodes
        ]
    if playing := [each for each in document.root.pop("animations", ()) if each["channels"]]:
        document.root["animations"] = playing
    drop_meshes(document, meshes - document.in_use("meshes"))
