"""The custom node's function, for MaterialX's generators of GLSL and of OSL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...edsl.live.interface import LiveFunction
from ...edsl.targets.live_osl import LiveOSL
from ...edsl.types.pbr import DIRECTIONS
from ..feed import FRAME, Feed, glsl_pose, glsl_vector
from ..live import Live
from ..pictures import PictureGLSL, PictureReader
from .ports import AXES, GEOMETRY, Ports

_OSL_FROM_SRGB = """\
Vec4 {name}(Vec4 texel) {
    vector stored = vector(texel.x, texel.y, texel.z);
    vector made = mix(stored / 12.92, pow((stored + 0.055) / 1.055, 2.4), step(0.04045, stored));
    return Vec4(made.x, made.y, made.z, texel.w);
}"""
_OSL_TO_Z_UP = "matrix(1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1)"


class _GLSL(PictureGLSL):
    top_row_first = True  # as MaterialX's own loaders have it


class _OSL(PictureReader, LiveOSL):
    from_srgb = _OSL_FROM_SRGB

    def texel(self, sampler: Sequence[str], at: str) -> str:
        return self.decoded(sampler, super().texel(sampler, at))

    def filtered(self, sampler: Sequence[str], uv: str, along_x: str, along_y: str) -> str:
        return self.decoded(sampler, super().filtered(sampler, uv, along_x, along_y))


def _glsl_pose(axes: Sequence[str], is_inverse: bool) -> str:
    columns = (f"vec4({axis}, {float(index == 3)})" for index, axis in enumerate(axes))
    return glsl_pose(f"mat4({', '.join(columns)})", is_inverse)


def _osl_pose(axes: Sequence[str], is_inverse: bool) -> str:
    rows = (f"{axis}.{letter}" for letter in "xyz" for axis in axes)
    matrix = f"matrix({', '.join(rows)}, 0, 0, 0, 1)"
    matrix = f"(1 / {matrix})" if is_inverse else matrix
    return f"{_OSL_TO_Z_UP} * {matrix} * transpose({_OSL_TO_Z_UP})"


def _osl_vector(*parts: str) -> str:
    return f"Vec4({', '.join(parts)})" if parts[3:] else f"vector({', '.join([*parts, '0'][:3])})"


@dataclass(frozen=True)
class Language:
    target: str  # MaterialX's
    ending: str
    dialect: Any
    types: dict[str, str]  # for MaterialX's, where they differ
    output: str
    vector: Callable[..., str]
    pose: Callable[[Sequence[str], bool], str]
    # How the function's argument is made of a port's value, by the port's type.
    conversions: dict[str, str]


_GLSL_TYPES = {"integer": "int", "boolean": "bool", "color3": "vec3", "filename": "sampler2D"}
_GLSL_TYPES |= {f"vector{size}": f"vec{size}" for size in (2, 3, 4)}
_OSL_TYPES = {"integer": "int", "boolean": "int", "color3": "color", "vector3": "vector"}
_OSL_TYPES |= {"filename": "textureresource"}
_OSL_CONVERSIONS = {
    "color3": "vector({0})",
    "vector2": "vector({0}.x, {0}.y, 0)",
    "vector4": "Vec4({0}.x, {0}.y, {0}.z, {0}.w)",
    "filename": "{0}.filename",
}
LANGUAGES = (
    Language("genglsl", "_node.glsl", _GLSL, _GLSL_TYPES, "out", glsl_vector, _glsl_pose, {}),
    Language(
        "genosl", "_node.osl", _OSL, _OSL_TYPES, "output", _osl_vector, _osl_pose, _OSL_CONVERSIONS
    ),
)


def implementation(
    live: Live, language: Language, function: LiveFunction, ports: Ports, name: str
) -> str:
    """Arguments go by their place, so each gets a name that is no word of the language."""
    given = {key: f"in_{port.name}" for key, port in ports.inputs.items()}

    def converted(key: Any) -> str:
        return language.conversions.get(ports.inputs[key].type, "{0}").format(given[key])

    feed = Feed(
        live,
        {key: given[key] for key in GEOMETRY if key in given},
        lambda k: f"uv_{k}",
        lambda row: given["masks", row],
        lambda control: given["control", control],
        given.get("time", ""),
        lambda is_inverse: language.pose([given[axis] for axis in AXES], is_inverse),
        language.vector,
    )
    flat = language.vector("0", "0").partition("(")[0]
    body = [f"{flat} uv_{key[1]} = {converted(key)};" for key in given if key[0] == "uv"]
    arguments = feed.arguments(function.inputs)
    for each in function.uniforms:
        value = converted(("control", each.parameter))
        arguments.append(f"uint({value})" if each.type == "uint" else value)
    arguments += [converted(("image", index)) for index in range(len(function.samplers))]
    listed = ",".join(f"\n        {each}" for each in arguments)
    body.append(f"{function.result} result = {function.entry}({listed});")
    for channel, port in ports.outputs.items():
        value = f"result.{function.fields[channel]}"
        if channel in DIRECTIONS:
            axes = FRAME[:2] if channel == "anisotropy_direction" else FRAME
            shares = (f"{given[axis]} * {value}.{x}" for axis, x in zip(axes, "xyz", strict=False))
            value = f"normalize({' + '.join(shares)})"
        body.append(f"{port.name} = {value};")
    declared = [
        f"{language.types.get(port.type, port.type)} {given[key]}"
        for key, port in ports.inputs.items()
    ]
    declared += [
        f"{language.output} {language.types.get(port.type, port.type)} {port.name}"
        for port in ports.outputs.values()
    ]
    lines = [f"void {name}(", ",\n".join(f"    {each}" for each in declared), ") {"]
    lines += [*(f"    {line}" for line in body), "}"]
    return "\n".join(["// Written by Shadeloom.", function.source, *lines, ""])
