"""What glTF cannot hold of a material that is exported without a bake."""

from __future__ import annotations

from typing import Any

from ...edsl.errors import ShadeloomError
from ...nodes.errors import NodeWarning
from ...nodes.material import describe
from ..node_trees.node_graph import read_graph
from ..scene.procedural import active_output, differs, is_procedural, source_of

# Without any of these, or a volume, there is nothing to tell, and the nodes need not be read.
_MAY_BE_LOST = {"Subsurface Weight": 0, "Diffuse Roughness": 0, "Specular Tint": (1, 1, 1, 1)}


def losses_of(material: Any) -> list[NodeWarning]:
    """The warnings that a bake of it would give for its shaders."""
    output = active_output(material)
    surface = output and source_of(output.inputs["Surface"])
    if not surface or surface.node.type != "BSDF_PRINCIPLED":
        return []
    inputs = surface.node.inputs
    others = (differs(inputs[name], x) for name, x in _MAY_BE_LOST.items() if name in inputs)
    if not (output.inputs["Volume"].is_linked or any(others)) or is_procedural(material):
        return []
    try:
        warnings = describe(read_graph(material)).warnings
    except ShadeloomError:  # Only Cycles can read one of its images.
        lost = [x for x, y in _MAY_BE_LOST.items() if x in inputs and differs(inputs[x], y)]
        lost += ["Volume"] * output.inputs["Volume"].is_linked
        message = f"glTF may not hold its {' or '.join(lost)}"
        return [NodeWarning(material.name, surface.node.name, message)]
    images = {node.name for node in material.node_tree.nodes if node.type == "TEX_IMAGE"}
    return [warning for warning in warnings if warning.node not in images]
