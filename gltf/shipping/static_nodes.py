"""Which meshes never move against each other, and so may be drawn together."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from ...geometry.topology import Array
from ..document import Document
from ..scene import local_matrices
from ..schema import Json
from ..tidy import drop_leaves
from .pointers import channels_of
from .primitives import has_volume

# The nearest ancestor that must stay a node of its own, or else the scenes that show the node.
Anchor = int | tuple[int, ...]
_OWN_PURPOSE = ("camera", "extensions", "extras", "skin", "weights")


class Static(NamedTuple):
    """A node whose mesh could as well hang from its anchor."""

    node: int
    mesh: int
    anchor: Anchor
    matrix: Array  # to the anchor's space


def is_named(document: Document, node: Json, patterns: Iterable[str]) -> bool:
    """Viewers call a node without a name after its mesh."""
    mesh = document.root["meshes"][node["mesh"]] if "mesh" in node else {}
    name = node.get("name") or mesh.get("name", "")
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def pinned_nodes(document: Document, keep: Sequence[str], animated: Collection[int]) -> set[int]:
    """Those that are animated, are bones, or hold something that a program may look for.

    `keep` has patterns of names, and `animated` the `id` of each item that a pointer names.
    """
    pinned = {channel["target"].get("node") for channel in channels_of(document.root)}
    for skin in document.all("skins"):
        pinned |= {*skin["joints"], skin.get("skeleton")}
    return {
        index
        for index, node in enumerate(document.all("nodes"))
        if index in pinned
        or id(node) in animated
        or any(key in node for key in _OWN_PURPOSE)
        or (keep and is_named(document, node, keep))
    }


def static_nodes(document: Document, pinned: Collection[int]) -> list[Static]:
    """In the file's order."""
    nodes, scenes_of = document.all("nodes"), dict[int, list[int]]()
    for number, scene in enumerate(document.all("scenes")):
        for top in scene.get("nodes", ()):
            scenes_of.setdefault(top, []).append(number)
    is_rigid = [_is_rigid(document, mesh) for mesh in document.all("meshes")]
    waiting: list[tuple[int, Anchor, Array]]
    waiting = [(top, tuple(scenes), np.eye(4)) for top, scenes in scenes_of.items()]
    found, local = {}, local_matrices(nodes)
    while waiting:
        index, anchor, above = waiting.pop()
        node = nodes[index]
        if index in pinned:
            anchor, matrix = index, np.eye(4)
        else:
            matrix = above @ local[index]
            if "mesh" in node and is_rigid[node["mesh"]]:
                found[index] = Static(index, node["mesh"], anchor, matrix)
        waiting += [(child, anchor, matrix) for child in node.get("children", ())]
    ordered = [found[index] for index in sorted(found)]
    linear = np.array([each.matrix for each in ordered]).reshape(-1, 4, 4)[:, :3, :3]
    is_invertible = np.abs(np.linalg.det(linear)) > 1e-6 * np.linalg.norm(linear, axis=1).prod(1)
    return list(itertools.compress(ordered, is_invertible))


def attach(document: Document, anchor: Anchor, node: Json) -> None:
    index = document.add("nodes", node)
    if isinstance(anchor, int):
        document.root["nodes"][anchor].setdefault("children", []).append(index)
    else:
        for scene in anchor:
            document.root["scenes"][scene]["nodes"].append(index)


def take_meshes(document: Document, taken: Iterable[Static], pinned: Collection[int]) -> None:
    """Drop these nodes, and the groups that held nothing else. One with other children stays."""
    nodes = document.all("nodes")
    parents = {child: k for k, node in enumerate(nodes) for child in node.get("children", ())}
    left = [len(node.get("children", ())) for node in nodes]
    waiting, gone = [each.node for each in taken], set[int]()
    for index in waiting:
        del nodes[index]["mesh"]
    while waiting:
        index = waiting.pop()
        if not (left[index] or index in gone or index in pinned or "mesh" in nodes[index]):
            gone.add(index)
            if index in parents:
                left[parents[index]] -= 1
                waiting.append(parents[index])
    drop_leaves(document.root, gone)


def _is_rigid(document: Document, mesh: Json) -> bool:
    """A volume's thickness is in its node's units."""
    return not any(key in mesh for key in ("extras", "extensions")) and not any(
        "targets" in primitive or has_volume(document, primitive)
        for primitive in mesh["primitives"]
    )
