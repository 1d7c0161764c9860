"""A mesh as a viewer first shows it: with its default morphs, and its skin in the nodes' pose."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..geometry.topology import Array, unit
from .accessors import read_floats
from .axes import matrix_to_blender, to_blender
from .document import Document
from .geometry import Geometry
from .scene import Placement
from .schema import Json, Malformed


def posed(
    document: Document, geometry: Geometry, place: Placement, world: Mapping[int, Array]
) -> Geometry:
    """Still in the space of its placement. `world` has each node's matrix."""
    node = document.root["nodes"][place.node]
    weights = node.get("weights") or document.root["meshes"][place.mesh].get("weights", ())
    skin = document.root["skins"][node["skin"]] if "skin" in node else None
    if not (any(weights) or skin):
        return geometry
    positions, normals = geometry.positions.copy(), geometry.normals.copy()
    owners = geometry.vertex_owners()
    for number, primitive in enumerate(geometry.primitives):
        own = owners == number
        rows = geometry.origins[own]
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            for name, values in (("POSITION", positions), ("NORMAL", normals)):
                if weight and name in target:
                    values[own] += weight * to_blender(read_floats(document, target[name], 3))[rows]
        if skin and "JOINTS_0" in primitive["attributes"]:
            joints = np.linalg.pinv(place.matrix) @ _joint_matrices(document, skin, world)
            blend = _blended(document, primitive["attributes"], joints)[rows]
            positions[own] = np.einsum("vij,vj->vi", blend[..., :3], positions[own]) + blend[..., 3]
            normals[own] = np.einsum("vij,vj->vi", blend[..., :3], normals[own])
    return replace(geometry, positions=positions, normals=unit(normals))


def _joint_matrices(document: Document, skin: Json, world: Mapping[int, Array]) -> Array:
    joints = np.array([world[joint] for joint in skin["joints"]])
    if "inverseBindMatrices" in skin:
        binds = read_floats(document, skin["inverseBindMatrices"], 16).reshape(-1, 4, 4)
        if len(binds) < len(joints):
            raise Malformed("a skin has fewer bind matrices than joints")
        joints = joints @ binds[: len(joints)].transpose(0, 2, 1)
    return matrix_to_blender(joints)


def _blended(document: Document, attributes: Json, joints: Array) -> Array:
    """The top three rows of each vertex's matrix."""
    total = np.zeros((1, 3, 4))
    for name in (name for name in attributes if name.startswith("JOINTS_")):
        shares = attributes.get(name.replace("JOINTS", "WEIGHTS"))
        numbers = read_floats(document, attributes[name], 4).astype(np.int64)
        if shares is None or numbers.max() >= len(joints):
            raise Malformed("a skinned mesh lacks weights, or names a joint that is not there")
        for joint, weight in zip(numbers.T, read_floats(document, shares, 4).T, strict=True):
            total = total + joints[joint, :3] * weight[:, None, None]
    return total
