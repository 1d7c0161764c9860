"""Nodes for hair and points. An export gives the meshes that stand for those these attributes."""

from __future__ import annotations

from ...edsl.lib import bsdf, hair
from ...edsl.types.basic_types import Float, Vec3
from ..expression import SURFACE, Expr, call
from ..table import kind
from ..view import NodeView

_AS_SURFACE = "light does not pass through glTF's strands, so the hair is baked as a surface"
_CURVES_INFO = {
    "Is Strand": "is_strand",
    "Intercept": "intercept",
    "Length": "strand_length",
    "Thickness": "strand_thickness",
    "Random": "strand_random",
}


def _number(name: str) -> Expr:
    return SURFACE.method("attribute", f"shadeloom:{name}", Float, 0.0)


@kind("ShaderNodeHairInfo", note="Tangent Normal is the normal of the tube or ribbon.")
def curves_info(node: NodeView, output: str) -> Expr:
    if output == "Tangent Normal":
        return SURFACE.field("world_normal") * _number("is_strand")
    return _number(_CURVES_INFO[output])


@kind("ShaderNodePointInfo")
def point_info(node: NodeView, output: str) -> Expr:
    if output == "Position":
        return SURFACE.method("attribute", "shadeloom:point_position", Vec3, (0.0, 0.0, 0.0))
    return _number(f"point_{output.lower()}")


@kind("ShaderNodeBsdfHair", exact=False, note="As a Diffuse BSDF.")
def hair_bsdf(node: NodeView, output: str) -> Expr:
    node.warn(_AS_SURFACE)
    return call(bsdf.diffuse_bsdf, node["Color"])


@kind(
    "ShaderNodeBsdfHairPrincipled",
    exact=False,
    note="A surface, a little lighter than the hair, for the shadows that it casts.",
)
def principled_hair(node: NodeView, output: str) -> Expr:
    node.warn(_AS_SURFACE)
    way, spread = node.properties["parametrization"], node["Radial Roughness"]
    if way == "COLOR":
        color = node["Color"]
    elif way == "ABSORPTION":
        color = call(hair.absorption_color, node["Absorption Coefficient"], spread)
    else:
        melanin, redness = node["Melanin"], node["Melanin Redness"]
        strength: Expr | float = 1.0
        if node.constant("Random Color") != 0:
            random = node["Random"] if node.linked("Random") else _number("strand_random")
            strength = (random * 2.0 - 1.0) * node["Random Color"] + 1.0
        color = call(hair.melanin_color, melanin, redness, node["Tint"], spread, strength)
    return call(
        bsdf.principled_bsdf, base_color=call(hair.strand_color, color), roughness=node["Roughness"]
    )
