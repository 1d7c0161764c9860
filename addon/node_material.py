"""A Blender material's nodes as a Material that the baker takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..edsl.errors import TraceError
from ..edsl.material import Material
from ..nodes.errors import NodeWarning, Untraceable
from ..nodes.material import describe, to_material
from ..nodes.run import TABLES, Inputs
from .node_graph import read_graph


@dataclass(frozen=True, eq=False)
class NodeMaterial:
    """What `bake.job.Part` needs, and what was approximated."""

    material: Material  # the same object as long as only values are edited
    values: Mapping[str, Any]
    warnings: tuple[NodeWarning, ...]


def from_blender(material: Any, obj: Any = None) -> NodeMaterial:
    """Trace a material as it is on an object. Raises Untraceable if only Cycles can evaluate it."""
    description = describe(read_graph(material, obj))
    inputs = Inputs([description.result])
    traced = to_material(description, inputs)
    try:
        traced.program()
    except TraceError as error:
        raise Untraceable(NodeWarning(material.name, "", error.message)) from error
    values = inputs.values()
    if TABLES in values:
        values[TABLES] = np.array(values[TABLES], np.float32)
    return NodeMaterial(traced, values, description.warnings)
