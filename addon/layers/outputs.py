"""A stack as a material for a bake, as one for Cycles, and as a script."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ... import language
from ...edsl.calls.material import Material
from ...edsl.errors import ShadeloomError
from ...layers.printing import to_python
from ...layers.stack import MATERIAL, NODES, Source, Stack
from ...layers.tracing import to_material
from ...loading.resolve import load_text
from ...nodes.errors import NodeWarning
from ...nodes.material import describe
from ...nodes.script import Script, to_script
from ..node_trees import node_script
from ..node_trees.node_graph import read_graph
from ..node_trees.node_material import MAX_IMAGES
from . import read, stored


def for_bake(stack: Stack, material: Any, as_viewed: bool) -> tuple[Material, dict[str, Any]]:
    shown = stored.viewed(material) if as_viewed else None
    shader, values = to_material(
        stack, material.name, shows_mask=bool(shown and shown.view == stored.MASK)
    )
    if (count := sum(getattr(each, "ndim", 0) > 1 for each in values.values())) > MAX_IMAGES:
        raise ShadeloomError(
            f"The layers of {material.name} read {count} images, and a bake takes {MAX_IMAGES}:"
            " hide or remove some"
        )
    return shader, values


def as_one_material(material: Any, obj: Any) -> tuple[Material, Mapping[str, Any]]:
    """For generated code. Its nodes' tables are a part of that, since OSL has no buffers."""

    def nodes(of: Any, prefix: str) -> Source:
        script = to_script(describe(read_graph(of, obj), for_script=True), vars(language))
        if script.pictures:
            raise ShadeloomError(f"{of.name} has images: use Convert to Script, or bake it")
        shader = load_text(script.text, f"{prefix}nodes of {material.name}.py")
        assert isinstance(shader, Material)
        return Source(MATERIAL, shader)

    return to_material(read.StackReader(nodes).stack(material), material.name)


def for_cycles(material: Any, obj: Any) -> tuple[Material, Mapping[str, Any]]:
    shader, values = as_one_material(material, obj)
    has_arrays = any(isinstance(value, np.ndarray) for value in values.values())
    if (
        has_arrays
        or shader.program_for(values).computed
        or stored.masks_of_kind(material, "VERTEX_GROUP")
    ):
        raise ShadeloomError(
            f"The layers of {material.name} read images, painting, a kernel, a vertex group or"
            " another mesh, which OSL cannot: render their bake instead"
        )
    return shader, values


def convert(material: Any, obj: Any = None) -> tuple[Script, tuple[NodeWarning, ...]]:
    """Convert to Script: a material's layers if it has any, and otherwise its nodes."""
    if not stored.has_layers(material):
        return node_script.convert(material, obj)
    stack = read.with_graphs(material, node_script.wearer(material, obj))
    graphs = (each.graph for each in stack.sources() if each.kind == NODES and each.graph)
    warnings = tuple(w for graph in graphs for w in describe(graph, for_script=True).warnings)
    return to_python(stack, material.name, vars(language)), warnings
