"""Very many instances of one mesh, which are one object in Blender and many nodes in the file.

Making, exporting and deleting objects takes a time that grows with their number squared.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mathutils import Matrix

from ...geometry.topology import Array
from ...gltf.schema import Json

LEAST_CROWD = 200  # instances


class Crowd(NamedTuple):
    """What one object stands for."""

    name: str
    placements: Sequence[Array]


def spread_crowds(root: Json, crowds: Mapping[str, Crowd]) -> None:
    """Each node of these names hands its mesh on to a child for each placement. Y must be up."""
    nodes = root.get("nodes", [])
    for node in [each for each in nodes if each.get("name") in crowds]:
        name, placements = crowds[node["name"]]
        node["name"] = f"{name}s"
        if (mesh := node.pop("mesh", None)) is not None:
            node["children"] = list(range(len(nodes), len(nodes) + len(placements)))
            nodes += [{"name": name, "mesh": mesh, **_transform(each)} for each in placements]


def _transform(placement: Array) -> Json:
    place, turn, scale = Matrix(placement.tolist()).decompose()
    turn.normalize()
    return {
        "translation": [place.x, place.z, -place.y],
        "rotation": [turn.x, turn.z, -turn.y, turn.w],
        "scale": [scale.x, scale.z, scale.y],
    }
