"""Procedural textures. Cycles applies a node's texture mapping, and ignores its colour mapping."""

from __future__ import annotations

from typing import Any

from ...edsl.calls.intrinsics import mix
from ...edsl.lib import textures
from ...edsl.lib.noise import FUSED_SINCE
from ...edsl.lib.regular import MAGIC_WRAPS_SCALED_SINCE
from ...edsl.lib.sockets import vector_to_float
from ...edsl.lib.voronoi import PCG_SINCE
from ...edsl.types.basic_types import Color, Float, Vec3, Vec4
from ..expression import Expr, call
from ..table import kind
from ..view import NodeView


def _inputs(node: NodeView, *identifiers: str) -> dict[str, Any]:
    """Inputs by the library's names for them."""
    return {each.lower().replace(" ", "_"): node[each] for each in identifiers}


def _unless_zero(node: NodeView, switch: str, *dependants: str) -> dict[str, Any]:
    """Inputs that add a loop, which is left out for as long as `switch` is set to zero."""
    return {} if node.constant(switch) == 0 else _inputs(node, switch, *dependants)


def _mode(node: NodeView, name: str) -> str:
    return str(node.properties[name]).lower()


def _point(node: NodeView, dimensions: str, *, generated: bool = True) -> Expr:
    if dimensions == "1D":
        return node["W"]
    vector = node.coordinates() if generated else node["Vector"]
    if dimensions == "4D":
        return call(Vec4, vector, node["W"])
    return vector.field("xy") if dimensions == "2D" else vector


def _value_or_grey(value: Expr, output: str) -> Expr:
    return call(Color, value) if output == "Color" else value


@kind("ShaderNodeTexNoise")
def noise(node: NodeView, output: str) -> Expr:
    fractal = _mode(node, "noise_type")
    named = _inputs(node, "Scale", "Detail", "Roughness", "Lacunarity")
    named |= _unless_zero(node, "Distortion")
    if "distortion" in named or node.used("Color"):
        named |= node.version_before(FUSED_SINCE)
    if fractal != "fbm":
        named["kind"] = fractal
    elif not node.properties["normalize"]:
        named["normalize"] = False
    if fractal in ("hybrid_multifractal", "ridged_multifractal"):
        named |= _inputs(node, "Offset", "Gain")
    elif fractal == "hetero_terrain":
        named |= _inputs(node, "Offset")
    result = call(textures.noise, _point(node, node.properties["noise_dimensions"]), **named)
    return result.field("color" if output == "Color" else "value")


@kind("ShaderNodeTexVoronoi", note="With the pattern of the running Blender: 5.0 changed it.")
def voronoi(node: NodeView, output: str) -> Expr:
    dimensions, feature = node.properties["voronoi_dimensions"], _mode(node, "feature")
    point = _point(node, dimensions)
    named = _inputs(node, "Scale", "Randomness") | node.version_before(PCG_SINCE)
    if feature == "n_sphere_radius":
        return call(textures.voronoi_radius, point, **named)
    named |= _unless_zero(node, "Detail", "Roughness", "Lacunarity")
    if node.properties["normalize"]:
        named["normalize"] = True
    if feature == "distance_to_edge":
        return call(textures.voronoi_edge, point, **named)
    site = call(textures.voronoi, point, **named, **_site_choice(node, dimensions, feature))
    if output in ("Distance", "Color"):
        return site.field(output.lower())
    position = site.field("position")
    if dimensions == "4D":
        return position.field("w" if output == "W" else "xyz")
    return call(Vec3, position, 0) if dimensions == "2D" else position


def _site_choice(node: NodeView, dimensions: str, feature: str) -> dict[str, Any]:
    metric = "euclidean" if dimensions == "1D" else _mode(node, "distance")
    named: dict[str, Any] = {} if feature == "f1" else {"feature": feature}
    if feature == "smooth_f1":
        named |= _inputs(node, "Smoothness")
    if metric != "euclidean":
        named["metric"] = metric
    return named | _inputs(node, "Exponent") if metric == "minkowski" else named


@kind("ShaderNodeTexWhiteNoise", note="Equal to Cycles only where the input is, to the last bit.")
def white_noise(node: NodeView, output: str) -> Expr:
    point = _point(node, node.properties["noise_dimensions"], generated=False)
    return call(textures.white_noise, point).field(output.lower())


@kind("ShaderNodeTexGabor")
def gabor(node: NodeView, output: str) -> Expr:
    dimensions = node.properties["gabor_type"]
    named = _inputs(node, "Scale", "Frequency", "Anisotropy")
    orientation = node[f"Orientation {dimensions}"]
    result = call(textures.gabor, _point(node, dimensions), **named, orientation=orientation)
    return result.field(output.lower())


@kind("ShaderNodeTexWave")
def wave(node: NodeView, output: str) -> Expr:
    shape = _mode(node, "wave_type")
    value = call(
        textures.wave,
        node.coordinates(),
        scale=node["Scale"],
        kind=shape,
        direction=_mode(node, f"{shape}_direction"),
        profile=_mode(node, "wave_profile"),
        phase=node["Phase Offset"],
        **_unless_zero(node, "Distortion", "Detail", "Detail Scale", "Detail Roughness"),
    )
    return _value_or_grey(value, output)


@kind("ShaderNodeTexBrick")
def brick(node: NodeView, output: str) -> Expr:
    bricks = call(
        textures.brick,
        node.coordinates(),
        **_inputs(node, "Scale", "Mortar Size", "Mortar Smooth", "Bias"),
        width=node["Brick Width"],
        height=node["Row Height"],
        offset=node.setting("offset", Float, node.properties["offset"]),
        offset_frequency=node.properties["offset_frequency"],
        squash=node.setting("squash", Float, node.properties["squash"]),
        squash_frequency=node.properties["squash_frequency"],
    )
    if output != "Color":
        return bricks.field("mortar")
    fired = call(mix, node["Color1"], node["Color2"], bricks.field("tint"))
    return call(mix, fired, node["Mortar"], bricks.field("mortar"))


@kind("ShaderNodeTexChecker")
def checker(node: NodeView, output: str) -> Expr:
    value = call(textures.checker, node.coordinates(), scale=node["Scale"])
    return call(mix, node["Color2"], node["Color1"], value) if output == "Color" else value


@kind("ShaderNodeTexGradient")
def gradient(node: NodeView, output: str) -> Expr:
    value = call(textures.gradient, node.coordinates(), _mode(node, "gradient_type"))
    return _value_or_grey(value, output)


@kind("ShaderNodeTexMagic")
def magic(node: NodeView, output: str) -> Expr:
    color = call(
        textures.magic,
        node.coordinates(),
        **_inputs(node, "Scale", "Distortion"),
        depth=node.properties["turbulence_depth"],
        **node.version_before(MAGIC_WRAPS_SCALED_SINCE),
    )
    return color if output == "Color" else call(vector_to_float, color)
