"""Colour, vector and converter nodes."""

from __future__ import annotations

from ...edsl.intrinsics import saturate
from ..expression import Expr, call
from ..table import kind
from ..view import NodeView


@kind("ShaderNodeMath")
def math(node: NodeView, output: str) -> Expr:
    if node.properties["operation"] != "ADD":
        node.refuse(f"the operation {node.properties['operation']} is not known")
    result = node["Value"] + node["Value_001"]
    return call(saturate, result) if node.properties["use_clamp"] else result
