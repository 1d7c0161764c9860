"""Inputs that nodes work out from keyed values alone, such as a sine of the frame."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...edsl.errors import ShadeloomError
from ...geometry.topology import Array
from ...nodes.expression import Setting, in_order
from ...nodes.run import fold
from ...nodes.walk import Walk
from ..node_trees.node_graph import read_graph


def computed_rows(material: Any, socket: Any, keyed: Mapping[Any, Array]) -> Array | None:
    """The input's value for each row of the keyed sockets' values.

    None if it depends on none of them, varies over the surface, or needs the GPU.
    """
    try:
        walk = Walk(read_graph(material, roots=[socket.node]))
        nodes = walk.graph.tree.nodes
        value = walk.finish(
            lambda: walk.view(walk.root, nodes[socket.node.name])[socket.identifier]
        )
    except ShadeloomError:
        return None
    used = {each.name for each in in_order([value]) if isinstance(each, Setting)}
    given = {
        walk.root.address(nodes[each.node.name], "value" if each.is_output else each.identifier): x
        for each, x in keyed.items()
        if each.node.name in nodes
    }
    given = {name: rows for name, rows in given.items() if name in used}
    if not given or fold(value) is None:
        return None
    results = [
        fold(value, {name: np.squeeze(x).tolist() for name, x in zip(given, row, strict=True)})
        for row in zip(*given.values(), strict=True)
    ]
    return None if None in results else np.array(results, np.float64).reshape(len(results), -1)
