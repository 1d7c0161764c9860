"""A digest of all that a material's nodes give a bake."""

from __future__ import annotations

from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from ..scripting.assigned import digest_of


def digest_of_nodes(material: Any, obj: Any) -> str:
    from ..node_trees.node_graph import read_graph

    try:
        graph = read_graph(material, obj)
    except ShadeloomError:
        return ""
    kinds: set[str] = set()
    tree = _of_tree(graph.tree, {}, kinds)
    about = graph.object.color, graph.object.index, graph.object.random, graph.index
    return digest_of(tree, graph.displacement_method, "ShaderNodeObjectInfo" in kinds and about)


def _of_tree(tree: Any, known: dict[str, str], kinds: set[str]) -> str:
    """A group is read once, however often it is used."""
    from ...nodes.graph import Curves, Picture, Ramp, Tree

    def plain(value: Any) -> Any:
        if isinstance(value, Tree):
            return known.get(value.name) or _of_tree(value, known, kinds)
        if isinstance(value, Ramp | Curves):  # whose numbers are slow to print
            return hash(value)
        if isinstance(value, Picture):
            image = bpy.data.images.get(value.name)
            # Not the whole path, which saving the .blend file elsewhere changes.
            file = bpy.path.basename(image.filepath) if image else ""
            return value.name, value.is_srgb, value.alpha_mode, file
        return value

    parts = []
    for name, node in sorted(tree.nodes.items()):
        kinds.add(node.kind)
        sockets = [
            each.link or each.value for each in (*node.inputs.values(), *node.outputs.values())
        ]
        parts.append(
            (name, node.kind, node.bypass, sockets, [*map(plain, node.properties.values())])
        )
    known[tree.name] = digest_of(parts)
    return known[tree.name]
