"""Joining static meshes, so that each material is drawn once."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from ...geometry.topology import Array, unit
from ..accessors import add_indices, add_vectors, read_floats
from ..document import Document
from ..schema import Json
from .instancing import is_cheap_to_copy
from .primitives import is_blended, triangles_of, vertex_count
from .static_nodes import Anchor, Static, attach, static_nodes, take_meshes

_JOINABLE = ("POSITION", "NORMAL", "TANGENT", "TEXCOORD_", "COLOR_")
_FARTHEST = 2**10  # in sizes of a mesh. Farther from the origin, floats would blur its vertices.


def merge_static(document: Document, pinned: Collection[int]) -> int:
    """Join the meshes under one anchor that share a material. Returns how many nodes were joined.

    Blended meshes stay apart, for viewers to sort, and so do large ones that several nodes show.
    """
    uses = Counter(node.get("mesh") for node in document.all("nodes"))
    meshes = document.all("meshes")
    joinable = {
        mesh
        for mesh in range(len(meshes))
        if is_cheap_to_copy(document, mesh, uses[mesh])
        and all(_is_joinable(document, each) for each in meshes[mesh]["primitives"])
    }
    groups: dict[Anchor, list[Static]] = {}
    for each in static_nodes(document, pinned):
        if each.mesh in joinable and _stays_sharp(document, each):
            groups.setdefault(each.anchor, []).append(each)
    taken: list[Static] = []
    for anchor, members in groups.items():
        kinds = [{_kind(x) for x in meshes[each.mesh]["primitives"]} for each in members]
        counts = Counter(kind for own in kinds for kind in own)
        sharing = [
            x for x, own in zip(members, kinds, strict=True) if any(counts[k] > 1 for k in own)
        ]
        if sharing:
            attach(document, anchor, {"name": "Merged", "mesh": _add_mesh(document, sharing)})
            taken += sharing
    take_meshes(document, taken, pinned)
    return len(taken)


def _is_joinable(document: Document, primitive: Json) -> bool:
    """An attribute of the artist's own may mean anything, in the object's space."""
    return (
        "extras" not in primitive
        and len(triangles_of(document, primitive)) > 0
        and not is_blended(document, primitive)
        and all(name.startswith(_JOINABLE) for name in primitive["attributes"])
    )


def _stays_sharp(document: Document, member: Static) -> bool:
    primitives = document.root["meshes"][member.mesh]["primitives"]
    points = np.vstack([read_floats(document, x["attributes"]["POSITION"], 3) for x in primitives])
    size = np.linalg.norm(member.matrix[:3, :3] * np.ptp(points, axis=0))
    return bool(np.abs(member.matrix[:3, 3]).max() <= _FARTHEST * size)


def _kind(primitive: Json) -> str:
    """Equal for primitives that can be one."""
    look = [primitive.get(key) for key in ("material", "extensions")]
    return json.dumps([look, sorted(primitive["attributes"])], sort_keys=True)


def _add_mesh(document: Document, members: Sequence[Static]) -> int:
    pieces: dict[str, list[tuple[Json, Array]]] = {}
    for member in members:
        for primitive in document.root["meshes"][member.mesh]["primitives"]:
            pieces.setdefault(_kind(primitive), []).append((primitive, member.matrix))
    primitives = [_joined(document, alike) for alike in pieces.values()]
    return document.add("meshes", {"name": "Merged", "primitives": primitives})


def _joined(document: Document, pieces: Sequence[tuple[Json, Array]]) -> Json:
    first, triangles, start = pieces[0][0], [], 0
    for primitive, matrix in pieces:
        corners = [0, 2, 1] if np.linalg.det(matrix) < 0 else [0, 1, 2]
        triangles.append(triangles_of(document, primitive)[:, corners] + start)
        start += vertex_count(document, primitive)
    attributes = {}
    for name in first["attributes"]:
        parts = [_moved(read_floats(document, x["attributes"][name]), name, m) for x, m in pieces]
        width = max(part.shape[1] for part in parts)  # Colours come with and without alpha.
        parts = [np.pad(x, ((0, 0), (0, width - x.shape[1])), constant_values=1) for x in parts]
        attributes[name] = add_vectors(document, np.vstack(parts), bounded=name == "POSITION")
    look = {key: first[key] for key in ("material", "extensions") if key in first}
    joined = {"attributes": attributes, "indices": add_indices(document, np.vstack(triangles))}
    return joined | dict(json.loads(json.dumps(look)))


def _moved(rows: Array, name: str, matrix: Array) -> Array:
    linear = matrix[:3, :3]
    if name == "POSITION":
        return np.asarray(rows @ linear.T + matrix[:3, 3])
    if name == "NORMAL":
        return unit(rows @ np.linalg.inv(linear))
    if name == "TANGENT":
        signs = rows[:, 3:] * np.sign(np.linalg.det(linear))
        return np.hstack([unit(rows[:, :3] @ linear.T, (1, 0, 0)), signs])
    return rows
