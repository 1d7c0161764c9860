"""Bump, Normal Map and displacement."""

from __future__ import annotations

from typing import Any

from ...edsl.lib import normals
from ...edsl.types.basic_types import Vec3
from ..expression import Expr, Rise, call
from ..table import kind
from ..view import NodeView

_NARROW_SINCE = (4, 4)


def fixed_width(version: tuple[int, ...]) -> float:
    """In texels, across which Cycles bakes a slope that has no Filter Width of its own."""
    return 0.1 if version >= _NARROW_SINCE else 0.5


@kind("ShaderNodeBump", note="Filter Width is in texels, times 1.5 with several samples.")
def bump(node: NodeView, output: str) -> Expr:
    if not node["Height"].varies:
        return node.normal()
    return call(
        normals.bump,
        node.surface,
        Rise(
            node["Height"],
            node["Filter Width"] if "Filter Width" in node else fixed_width(node.version),
        ),
        strength=node["Strength"],
        distance=-node["Distance"] if node.properties["invert"] else node["Distance"],
        **node.given_normal(),
    )


@kind("ShaderNodeNormalMap")
def normal_map(node: NodeView, output: str) -> Expr:
    space = node.properties["space"]
    options: dict[str, Any] = {}
    green = -1 if node.properties.get("convention") == "DIRECTX" else 1
    if space.startswith("BLENDER_"):
        options["flip"] = (1, -green, -1)
    elif green < 0:
        options["flip"] = (1, -1, 1)
    if space != "TANGENT":
        options["space"] = space.removeprefix("BLENDER_").lower()
    elif node.properties["uv_map"]:
        options["uv_map"] = node.properties["uv_map"]
    if space.endswith("OBJECT"):
        options["to_object"] = node.world_to_object
    if node.walk.bumped is not None:
        options["normal"] = node.walk.bumped
    return call(normals.normal_map, node.surface, node["Color"], node["Strength"], **options)


@kind("ShaderNodeDisplacement")
def displacement(node: NodeView, output: str) -> Expr:
    options = {name.lower(): node[name] for name in ("Midlevel", "Scale")} | node.given_normal()
    if node.properties["space"] == "OBJECT":
        options["to_world"] = node.object_to_world
    return call(normals.displacement, node.surface, node["Height"], **options)


@kind("ShaderNodeVectorDisplacement", note="As bump, only its part along the normal shows.")
def vector_displacement(node: NodeView, output: str) -> Expr:
    offset = (call(Vec3, node["Vector"]) - node["Midlevel"]) * node["Scale"]
    if node.properties["space"] == "TANGENT":
        return call(normals.tangent_displacement, node.surface, offset)
    if node.properties["space"] == "OBJECT":
        return node.object_to_world.method("transform_direction", offset)
    return offset
