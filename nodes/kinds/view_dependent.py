"""Nodes that depend on the view, which a texture cannot. They are baked as seen head-on."""

from __future__ import annotations

from ...edsl.calls.intrinsics import dot, max
from ...edsl.lib import dielectrics, toon
from ...edsl.types.basic_types import Color, Float, Vec3
from ..expression import SURFACE, Expr, call
from ..shader_tree import BACK, NO, YES
from ..table import kind
from ..view import NodeView

_NOTE = "Seen head-on. Exact where it mixes a Glossy BSDF over another shader."
_HEAD_ON = "it depends on the view, and is baked as seen head-on"
_DISTANCE = 10.0


def _cosine(node: NodeView) -> Expr:
    if node.given_normal():
        return call(dot, SURFACE.field("world_normal"), node.normal())
    return call(Float, 1.0)


@kind("ShaderNodeFresnel", exact=False, note=_NOTE)
def fresnel(node: NodeView, output: str) -> Expr:
    return node.stand_in(call(dielectrics.fresnel, _cosine(node), node["IOR"]), _HEAD_ON)


@kind("ShaderNodeLayerWeight", exact=False, note=_NOTE)
def layer_weight(node: NodeView, output: str) -> Expr:
    if output == "Facing":
        return node.stand_in(call(dielectrics.facing, _cosine(node), node["Blend"]), _HEAD_ON)
    ior = 1.0 / call(max, 1.0 - node["Blend"], 1e-5)
    return node.stand_in(call(dielectrics.fresnel, _cosine(node), ior), _HEAD_ON)


@kind("ShaderNodeLightPath", exact=False, note="A camera ray of length 10.")
def light_path(node: NodeView, output: str) -> Expr:
    node.warn_into(node.walk.ray_warnings, "it depends on the ray, and is baked for a camera ray")
    return {"Is Camera Ray": YES, "Ray Length": call(Float, _DISTANCE)}.get(output, NO)


def backfacing(node: NodeView) -> Expr:
    """The Geometry node's output."""
    message = "Backfacing depends on the view, and is baked as seen from the front"
    node.warn_into(node.walk.side_warnings, message)
    side = node.walk.side
    return SURFACE.method("attribute", BACK, Float, 0.0) if side is None else side


@kind("ShaderNodeShaderToRGB", exact=False, note="Under one sun, with no shadows or highlights.")
def shader_to_rgb(node: NodeView, output: str) -> Expr:
    light: dict[str, Expr] = {}
    if sun := node.properties["sun"]:
        light["to_sun"] = node.setting("to sun", Vec3, sun.direction)
        light["sun"] = node.setting("sun", Color, sun.strength)
    source = f'the sun "{sun.name}"' if sun else "a sun from the upper front left"
    node.warn(f"glTF has no toon shading, so the light of {source} is baked in")
    lit = call(toon.shader_to_rgb, node["Shader"], node.shading_normal, **light)
    return lit.field("rgb" if output == "Color" else "a")


@kind("ShaderNodeCameraData", exact=False, note="The middle of the view, 10 units away.")
def camera_data(node: NodeView, output: str) -> Expr:
    node.warn("it depends on the view, and is baked for the middle of the view, 10 units away")
    return call(Vec3, 0.0, 0.0, 1.0) if output == "View Vector" else call(Float, _DISTANCE)
