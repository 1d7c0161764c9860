"""Sizes past which a file is refused from its JSON alone.

Views may overlap, and accessors and meshes may be used many times, so a small file can ask for
any amount of memory.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pygltflib

from ..edsl.errors import ShadeloomError
from .schema import Json

MAX_TRIANGLES = 1 << 26
MAX_PLACED = 1 << 25  # as many as a tree for rays holds
MAX_INSTANCES = 1 << 20
MAX_ATTRIBUTES = 256  # of one mesh
MAX_DEPTH = 100  # of the JSON, which is copied by recursion
MAX_REUSE = 64  # how many times over views, or accessors, may cover the data
_ALWAYS_ALLOWED = 1 << 16  # bytes or elements, however little data there is


def check_depth(root: Any) -> None:
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [
            item
            for holder in level
            if isinstance(holder, dict | list)
            for item in (holder.values() if isinstance(holder, dict) else holder)
        ]
    if level:
        raise ShadeloomError(f"its JSON nests more than {MAX_DEPTH} deep: flatten its extras")


def check_counts(root: Json, stored: int) -> None:
    """Refuse well-formed JSON that asks for too much. Its buffers hold `stored` bytes."""
    stored = max(stored, _ALWAYS_ALLOWED)
    accessors, nodes = root.get("accessors", ()), root.get("nodes", ())
    for index, accessor in enumerate(accessors):
        # Even one without data, as a sparse morph target is, matches one that has some.
        if accessor["count"] > stored:
            raise ShadeloomError(
                f"/accessors/{index} does not fit the file's data, with {accessor['count']:,} "
                "elements: export it again"
            )
    viewed = sum(view["byteLength"] for view in root.get("bufferViews", ()))
    accessed = sum(each["count"] for each in accessors if "bufferView" in each)
    if max(viewed, accessed) > MAX_REUSE * stored:
        raise ShadeloomError(
            f"its buffer views or accessors cover its data over {MAX_REUSE} times: merge them"
        )
    for index, mesh in enumerate(root.get("meshes", ())):
        names = {name for primitive in mesh["primitives"] for name in primitive["attributes"]}
        _at_most(len(names), MAX_ATTRIBUTES, f"attributes in /meshes/{index}")
    _at_most(sum(_mesh_triangles(root)), MAX_TRIANGLES, "triangles")
    copies = (_instances(accessors, node) for node in nodes if "mesh" in node)
    _at_most(sum(copies), MAX_INSTANCES, "instances")


def check_triangles(root: Json, meshes: Iterable[int], most: int = MAX_PLACED) -> None:
    """Refuse to unpack these meshes, each as often as it is listed, if that makes too many."""
    counts = _mesh_triangles(root)
    _at_most(sum(counts[mesh] for mesh in meshes), most, "triangles, counting each instance's")


def placed_triangles(root: Json) -> int:
    """Counting each instance's."""
    counts, accessors = _mesh_triangles(root), root.get("accessors", [])
    nodes = (node for node in root.get("nodes", ()) if "mesh" in node)
    return sum(counts[node["mesh"]] * _instances(accessors, node) for node in nodes)


def _mesh_triangles(root: Json) -> list[int]:
    accessors = root.get("accessors", [])
    return [
        sum(_triangles(accessors, primitive) for primitive in mesh["primitives"])
        for mesh in root.get("meshes", ())
    ]


def _triangles(accessors: list[Json], primitive: Json) -> int:
    source = primitive.get("indices", primitive["attributes"].get("POSITION"))
    corners: int = 0 if source is None else accessors[source]["count"]
    is_joined = primitive.get("mode") in (pygltflib.TRIANGLE_STRIP, pygltflib.TRIANGLE_FAN)
    return max(corners - 2, 0) if is_joined else corners // 3


def _instances(accessors: list[Json], node: Json) -> int:
    copies = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})
    return max((accessors[index]["count"] for index in copies.values()), default=1)


def _at_most(count: int, most: int, what: str) -> None:
    if count > most:
        raise ShadeloomError(f"it has {count:,} {what}, and {most:,} is the most: split it up")
