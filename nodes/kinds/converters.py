"""Math, Vector Math, Mix, Map Range and Clamp."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Mapping
from typing import Any

from ...edsl.calls import intrinsics as built_in
from ...edsl.lib import converters
from ...edsl.lib.blending import MODES
from ...edsl.types.basic_types import Float
from ..expression import Expr, call
from ..table import kind, unsupported
from ..view import NodeView

Operation = Callable[..., Expr]  # it is given as many of the node's inputs as it takes


def choose(node: NodeView, name: str, choices: Mapping[str, Any]) -> Any:
    """What a mode stands for. One that a later Blender adds sends the material to Cycles."""
    mode = node.properties[name]
    if mode not in choices:
        node.refuse(f"its {name.replace('_', ' ')} {mode} is not known")
    return choices[mode]


def lower_case(*modes: str) -> dict[str, str]:
    """The library's names for Blender's modes."""
    return {mode.upper(): mode for mode in modes}


def _unary(function: Any) -> Operation:
    return lambda a: call(function, a)


def _binary(function: Any) -> Operation:
    return lambda a, b: call(function, a, b)


def _ternary(function: Any) -> Operation:
    return lambda a, b, c: call(function, a, b, c)


_BY_COMPONENT: dict[str, Operation] = {
    "ADD": _binary(operator.add),
    "SUBTRACT": _binary(operator.sub),
    "MULTIPLY": _binary(operator.mul),
    "DIVIDE": _binary(operator.truediv),
    "MULTIPLY_ADD": lambda a, b, c: a * b + c,
    "POWER": _binary(built_in.pow),
    "ABSOLUTE": _unary(abs),
    "SIGN": _unary(built_in.sign),
    "MINIMUM": _binary(built_in.min),
    "MAXIMUM": _binary(built_in.max),
    "ROUND": _unary(converters.round_half_up),
    "FLOOR": _unary(built_in.floor),
    "CEIL": _unary(built_in.ceil),
    "MODULO": _binary(converters.fmod),
    "WRAP": lambda a, high, low: call(converters.wrap, a, low, high),
    "SNAP": _binary(converters.snap),
    "SINE": _unary(built_in.sin),
    "COSINE": _unary(built_in.cos),
    "TANGENT": _unary(built_in.tan),
}
_MATH: dict[str, Operation] = _BY_COMPONENT | {
    "LOGARITHM": _binary(converters.logarithm),
    "SQRT": _unary(built_in.sqrt),
    "INVERSE_SQRT": _unary(converters.inverse_sqrt),
    "EXPONENT": _unary(built_in.exp),
    "LESS_THAN": lambda a, b: call(Float, a < b),
    "GREATER_THAN": lambda a, b: call(Float, a > b),
    "COMPARE": _ternary(converters.compare),
    "SMOOTH_MIN": _ternary(converters.smooth_min),
    "SMOOTH_MAX": _ternary(converters.smooth_max),
    "TRUNC": _unary(built_in.trunc),
    "FRACT": _unary(built_in.fract),
    "FLOORED_MODULO": _binary(operator.mod),
    "PINGPONG": _binary(converters.ping_pong),
    "ARCSINE": _unary(built_in.asin),
    "ARCCOSINE": _unary(built_in.acos),
    "ARCTANGENT": _unary(built_in.atan),
    "ARCTAN2": _binary(built_in.atan2),
    "SINH": _unary(built_in.sinh),
    "COSH": _unary(built_in.cosh),
    "TANH": _unary(built_in.tanh),
    "RADIANS": _unary(built_in.radians),
    "DEGREES": _unary(built_in.degrees),
}
_VECTOR_MATH: dict[str, Operation] = _BY_COMPONENT | {
    "CROSS_PRODUCT": _binary(built_in.cross),
    "PROJECT": _binary(converters.project),
    "REFLECT": lambda a, b: call(built_in.reflect, a, call(built_in.normalize, b)),
    "REFRACT": lambda a, b, ior: call(built_in.refract, a, call(built_in.normalize, b), ior),
    "FACEFORWARD": _ternary(converters.face_forward),
    "DOT_PRODUCT": _binary(built_in.dot),
    "DISTANCE": _binary(built_in.distance),
    "LENGTH": _unary(built_in.length),
    "SCALE": _binary(operator.mul),
    "NORMALIZE": _unary(built_in.normalize),
    "FRACTION": _unary(built_in.fract),
}
_ROUNDED_MODULO_SINCE = (5, 0)
_SCALED = {"SCALE": ("Vector", "Scale"), "REFRACT": ("Vector", "Vector_001", "Scale")}


def _operate(node: NodeView, operations: Mapping[str, Operation], inputs: tuple[str, ...]) -> Expr:
    operation: Operation = choose(node, "operation", operations)
    return operation(
        *(node[name] for name in inputs[: len(inspect.signature(operation).parameters)])
    )


def _saturated(node: NodeView, switch: str, value: Expr) -> Expr:
    return call(built_in.saturate, value) if node.properties[switch] else value


@kind("ShaderNodeMath", note="Zero to a negative power is 0. Cycles 4 on a CPU gives infinity.")
def math(node: NodeView, output: str) -> Expr:
    result = _operate(node, _MATH, ("Value", "Value_001", "Value_002"))
    return _saturated(node, "use_clamp", result)


@kind("ShaderNodeVectorMath")
def vector_math(node: NodeView, output: str) -> Expr:
    if node.properties["operation"] == "MODULO" and node.version >= _ROUNDED_MODULO_SINCE:
        return call(converters.fmod, node["Vector"], node["Vector_001"], exact=False)
    inputs = _SCALED.get(node.properties["operation"], ("Vector", "Vector_001", "Vector_002"))
    return _operate(node, _VECTOR_MATH, inputs)


def _share(node: NodeView, identifier: str) -> Expr:
    """An input, kept from 0 to 1."""
    literal = node.literal(identifier)
    is_within = isinstance(literal, float) and 0 <= literal <= 1
    return node[identifier] if is_within else call(built_in.saturate, node[identifier])


def _blend(node: NodeView, base: Expr, layer: Expr, factor: Expr) -> Expr:
    mode = choose(node, "blend_type", lower_case(*MODES))
    if mode == "mix":
        return call(built_in.mix, base, layer, factor)
    return call(converters.blend, base, layer, mode, factor)


@kind("ShaderNodeMix")
def mix(node: NodeView, output: str) -> Expr:
    data = choose(node, "data_type", {"FLOAT": "Float", "VECTOR": "Vector", "RGBA": "Color"})
    by_component = data == "Vector" and node.properties["factor_mode"] == "NON_UNIFORM"
    name = "Factor_Vector" if by_component else "Factor_Float"
    factor = _share(node, name) if node.properties["clamp_factor"] else node[name]
    operands = node[f"A_{data}"], node[f"B_{data}"], factor
    if data != "Color":
        return call(built_in.mix, *operands)
    return _saturated(node, "clamp_result", _blend(node, *operands))


@kind("ShaderNodeMixRGB")
def mix_rgb(node: NodeView, output: str) -> Expr:
    result = _blend(node, node["Color1"], node["Color2"], _share(node, "Fac"))
    return _saturated(node, "use_clamp", result)


_RANGE_INPUTS = {
    "FLOAT": ("Value", "From Min", "From Max", "To Min", "To Max", "Steps"),
    "FLOAT_VECTOR": (
        "Vector",
        "From_Min_FLOAT3",
        "From_Max_FLOAT3",
        "To_Min_FLOAT3",
        "To_Max_FLOAT3",
        "Steps_FLOAT3",
    ),
}


@kind("ShaderNodeMapRange")
def map_range(node: NodeView, output: str) -> Expr:
    *inputs, steps = choose(node, "data_type", _RANGE_INPUTS)
    shapes = lower_case("linear", "stepped", "smoothstep", "smootherstep")
    shape = choose(node, "interpolation_type", shapes)
    options: dict[str, Any] = {} if shape == "linear" else {"interpolation": shape}
    if shape == "stepped":
        options["steps"] = node[steps]
    if not node.properties["clamp"]:
        options["clamp"] = False
    return call(converters.map_range, *(node[name] for name in inputs), **options)


@kind("ShaderNodeClamp")
def clamp(node: NodeView, output: str) -> Expr:
    choices = {"MINMAX": built_in.clamp, "RANGE": converters.clamp_between}
    return call(choose(node, "clamp_type", choices), node["Value"], node["Min"], node["Max"])


unsupported("ShaderNodeSqueeze", reason="Cycles has no Squeeze Value, and ignores its links")
