"""Colour nodes, ramps and curves."""

from __future__ import annotations

from ...edsl.calls.intrinsics import max as larger
from ...edsl.lib import converters
from ...edsl.lib.curves import slim_curve
from ...edsl.types.basic_types import Color, Float
from ..conversions import white_of
from ..expression import Expr, call
from ..graph import Curves, Ramp
from ..slim_tables import slim_rows
from ..table import kind
from ..view import NodeView
from .converters import choose, lower_case

_OLD_MODELS = {"RGB": "rgb", "HSV": "hsv"}  # by the end of the node's type
_TABLE = "Read from the same table of 257 rows as in Cycles."


@kind("ShaderNodeValToRGB", note=_TABLE)
def color_ramp(node: NodeView, output: str) -> Expr:
    ramp: Ramp = node.properties["color_ramp"]
    read = converters.ramp_alpha if output == "Alpha" else converters.color_ramp
    options = {} if ramp.interpolate else {"interpolate": False}
    return call(read, node["Fac"], node.table(ramp.rows), **options)


@kind("ShaderNodeRGBCurve", "ShaderNodeVectorCurve", "ShaderNodeFloatCurve", note=_TABLE)
def curves(node: NodeView, output: str) -> Expr:
    mapping: Curves = node.properties["mapping"]
    factor, value = node.data.inputs
    columns = list(zip(*mapping.rows, strict=True))[: 1 if output == "Value" else 3]
    return call(
        converters.curve if node.walk.for_script else slim_curve,
        node[value],
        node.table(mapping.rows if node.walk.for_script else slim_rows(columns)),
        low=node.setting("low", Float, mapping.low),
        high=node.setting("high", Float, mapping.high),
        factor=node[factor],
        **({} if mapping.extrapolate else {"extrapolate": False}),
    )


@kind("ShaderNodeHueSaturation")
def hue_saturation(node: NodeView, output: str) -> Expr:
    changes = {name.lower(): node[name] for name in ("Hue", "Saturation", "Value")}
    return call(converters.hue_saturation, node["Color"], **changes, factor=node["Fac"])


@kind("ShaderNodeInvert")
def invert(node: NodeView, output: str) -> Expr:
    return call(converters.invert, node["Color"], node["Fac"])


@kind("ShaderNodeGamma")
def gamma(node: NodeView, output: str) -> Expr:
    return call(converters.gamma, node["Color"], node["Gamma"])


@kind("ShaderNodeBrightContrast")
def bright_contrast(node: NodeView, output: str) -> Expr:
    return call(converters.bright_contrast, node["Color"], node["Bright"], node["Contrast"])


@kind("ShaderNodeRGBToBW")
def rgb_to_bw(node: NodeView, output: str) -> Expr:
    return call(converters.rgb_to_bw, node["Color"], **white_of(node.version))


@kind("ShaderNodeBlackbody")
def blackbody(node: NodeView, output: str) -> Expr:
    # Blender works out a plain temperature itself, with the white of the versions before 5.0.
    kelvin = node["Temperature"]
    white = {"blender": (4, 5)} if kelvin.folds else white_of(node.version)
    return call(converters.blackbody, kelvin, **white)


@kind("ShaderNodeWavelength")
def wavelength(node: NodeView, output: str) -> Expr:
    return call(converters.wavelength, node["Wavelength"], **white_of(node.version))


def _model(node: NodeView) -> str:
    old = _OLD_MODELS.get(node.data.kind[-3:])
    return old or str(choose(node, "mode", lower_case("rgb", "hsv", "hsl")))


@kind("ShaderNodeSeparateColor", "ShaderNodeSeparateRGB", "ShaderNodeSeparateHSV")
def separate_color(node: NodeView, output: str) -> Expr:
    (source,), channel = node.data.inputs, list(node.data.outputs).index(output)
    if (model := _model(node)) == "rgb":
        return node[source].field("rgb"[channel])
    return call(converters.separate_color, node[source], model).field("xyz"[channel])


@kind("ShaderNodeCombineColor", "ShaderNodeCombineRGB", "ShaderNodeCombineHSV")
def combine_color(node: NodeView, output: str) -> Expr:
    channels = [node[name] for name in node.data.inputs]
    if (model := _model(node)) == "rgb":
        return call(Color, *channels)
    return call(converters.combine_color, *channels, model)


@kind(
    "ShaderNodeLightFalloff",
    exact=False,
    note="As seen from a distance of 1. Quadratic without Smooth is exact.",
)
def light_falloff(node: NodeView, output: str) -> Expr:
    if output != "Quadratic" or node.constant("Smooth") != 0:
        node.warn("it depends on the length of the ray, which is taken to be 1")
    return node["Strength"] / (1.0 + call(larger, node["Smooth"], 0.0))
