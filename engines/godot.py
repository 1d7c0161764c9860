"""Godot 4: a spatial shader with hinted uniforms, and a ShaderMaterial that has its images."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..edsl.live.interface import POSE, LiveFunction, Sampler
from ..edsl.targets.godot import Godot
from ..edsl.targets.raster import SCALAR_TYPES
from ..edsl.tracer.names import Names
from ..edsl.tracer.trace import Trace
from ..files.dds import encode_dds
from ..files.srgb import to_srgb
from ..naming import listed
from .controls import CENTER, SIZE, Control
from .feed import FRAME, Feed, directions_read, glsl_pose
from .live import Live
from .pictures import MASKS, Picture, PictureGLSL, labelled

_UV_SETS = ("UV", "UV2", *(f"CUSTOM{k}.{half}" for k in range(3) for half in ("xy", "zw")))
_MASK_SAMPLER = "slmMasks"
_DIRECTIONS = {
    "position": ("slmPosition", "VERTEX"),
    "normal": ("slmNormal", "NORMAL"),
    "world_position": ("slmWorldPosition", "(MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz"),
    "tangent": ("slmTangent", "slmTurn * TANGENT"),
    "bitangent": ("slmBitangent", "slmTurn * BINORMAL"),
    "world_normal": ("slmWorldNormal", "slmTurn * NORMAL"),
}
_LACKS = {
    "sheen_color": "sheen",
    "transmission": "transmission",
    "iridescence": "iridescence",
    "clearcoat_normal": "a normal for the coat",
    "specular_color": "a specular tint",
}
# Godot lets no name hide a uniform's, and those are all in lower case.
_COLORS = """\
// The Compatibility renderer has its colours in sRGB, and the others have them linear.
vec3 slmLinear(vec3 C, bool isSRGB) {
    vec3 Curved = pow((max(C, vec3(0.0)) + 0.055) / 1.055, vec3(2.4));
    return isSRGB ? mix(Curved, C / 12.92, step(C, vec3(0.04045))) : C;
}

vec3 slmShown(vec3 C, bool isSRGB) {
    vec3 Curved = 1.055 * pow(max(C, vec3(0.0)), vec3(1.0 / 2.4)) - 0.055;
    return isSRGB ? mix(Curved, C * 12.92, step(C, vec3(0.0031308))) : C;
}
"""
_RANGED = ("Float", "Int")


def files(live: Live, stem: str) -> dict[str, bytes]:
    live.require_uv_sets(len(_UV_SETS), "Godot")
    if lacking := [text for channel, text in _LACKS.items() if channel in live.channels]:
        live.warnings.append(f"{live.name}: Godot's materials have no {listed(lacking)}")
    keys = Names(Trace(Godot).target.is_reserved)
    names = {name: keys.claim(each.key) for name, each in live.controls.items()}

    class Dialect(Godot, PictureGLSL):
        def is_reserved(self, name: str) -> bool:  # No local may hide a uniform.
            return name in keys.used or super().is_reserved(name)

    # As arguments, since a colour must first be made linear.
    function = live.function(Dialect, as_arguments=True)
    read = {CENTER, SIZE, *(each.parameter for each in function.uniforms)}
    controls = {names[name]: each for name, each in live.controls.items() if name in read}
    endings, assets = _images(live, function)
    shader = [
        "// Written by Shadeloom. Its images are set in the .tres file beside it.",
        "shader_type spatial;",
        f"render_mode {', '.join(_modes(live))};\n",
        *(_uniform(name, each) for name, each in controls.items()),
        *_samplers(live, function),
        "",
        function.source,
        _COLORS,
        *_stages(live, function, names),
    ]
    texts = {".tres": _resource(live, stem, controls, endings), ".gdshader": "\n".join(shader)}
    return {ending: f"{text}\n".encode(errors="replace") for ending, text in texts.items()} | assets


def _modes(live: Live) -> list[str]:
    lighting = "unshaded" if live.is_unlit else "diffuse_lambert"
    return ["cull_disabled" if live.material.double_sided else "cull_back", lighting]


def _shown(control: Control) -> list[Any]:
    """Godot's colours are written in sRGB."""
    if control.is_color:
        return list(to_srgb(np.array(control.numbers)).round(6).tolist())
    return list(control.numbers)


def _uniform(name: str, control: Control) -> str:
    layout, count = control.layout, len(control.numbers)
    single = SCALAR_TYPES[layout.scalar]
    kind = single if count == 1 else f"{single[0].strip('f')}vec{count}"
    value = ", ".join(json.dumps(x) + "u" * (single == "uint") for x in _shown(control))
    hint = " : source_color" * control.is_color
    ends = [x for x in (control.min, control.max) if x is not None and abs(x) < 2**31]
    if layout.name in _RANGED and len(ends) == 2:
        hint = f" : hint_range({', '.join(repr(type(control.numbers[0])(x)) for x in ends)})"
    about = "".join(c if c.isprintable() and c not in "/\\" else " " for c in control.description)
    value = value if count == 1 else f"{kind}({value})"
    return f"/** {about} */\n" * bool(about) + f"uniform {kind} {name}{hint} = {value};"


def _hints(filter: str, wrap: str) -> str:
    smoothing = "filter_linear_mipmap" if filter == "linear" else "filter_nearest"
    return f"{smoothing}, repeat_{'enable' if wrap == 'repeat' else 'disable'}"


def _own_name(sampler: Sampler) -> str:
    """The function's argument has its `name`."""
    return f"slm{sampler.name.removeprefix('sl')}"


def _samplers(live: Live, function: LiveFunction) -> Iterator[str]:
    if live.masks or function.samplers:
        yield "\ngroup_uniforms images;"
    if live.masks:
        yield f"uniform sampler2D {_MASK_SAMPLER} : {_hints('linear', 'clamp')};"
    for each in function.samplers:
        yield f"uniform highp sampler2D {_own_name(each)} : {_hints(each.filter, each.wrap)};"


def _stages(live: Live, function: LiveFunction, names: Mapping[str, str]) -> list[str]:
    read = directions_read(live, function.inputs)
    varyings = {name: ("vec3", text) for key, (name, text) in _DIRECTIONS.items() if key in read}
    sets = live.uv_sets
    varyings |= {
        f"slmUv{k}": ("vec2", f"vec2({_UV_SETS[k]}.x, 1.0 - {_UV_SETS[k]}.y)") for k in sets
    }
    if any(each.role == POSE for each in function.inputs):
        # In fragment(), MODEL_MATRIX lacks the place of a MultiMesh's instance.
        varyings |= {f"slmRow{k}": ("flat vec4", f"transpose(MODEL_MATRIX)[{k}]") for k in range(3)}
    vertex = ["mat3 slmTurn = transpose(inverse(mat3(MODEL_MATRIX)));"] * ("world_normal" in read)
    vertex += [f"{name} = {text};" for name, (_, text) in varyings.items()]
    model = "transpose(mat4(slmRow0, slmRow1, slmRow2, vec4(0.0, 0.0, 0.0, 1.0)))"
    feed = Feed(
        live,
        {key: name for key, (name, _) in _DIRECTIONS.items()},
        "slmUv{}".format,
        "slmMasks{}".format,
        names.__getitem__,
        "TIME",
        lambda is_inverse: glsl_pose(model, is_inverse),
    )
    fragment = []
    for row in range(live.masks.rows if live.masks else 0):
        sample = f"texture({_MASK_SAMPLER}, vec2({{}}, 1.0 - {{}})).rgb".format
        fragment.append(f"vec3 slmMasks{row} = {feed.mask_lookup(row, sample)};")
    arguments = feed.arguments(function.inputs)
    for each in function.uniforms:
        name, is_color = names[each.parameter], live.controls[each.parameter].is_color
        arguments.append(f"slmLinear({name}, OUTPUT_IS_SRGB)" if is_color else name)
    listed = ",".join(f"\n        {x}" for x in [*arguments, *map(_own_name, function.samplers)])
    fragment.append(f"{function.result} slmResult = {function.entry}({listed});")
    return [
        *(f"varying {kind} {name};" for name, (kind, _) in varyings.items()),
        *("\nvoid vertex() {", *(f"    {line}" for line in vertex), "}"),
        *(
            "\nvoid fragment() {",
            *(f"    {x}" for x in [*fragment, *_outputs(live, function)]),
            "}",
        ),
    ]


def _outputs(live: Live, function: LiveFunction) -> Iterator[str]:
    """Godot turns each feature on if its output is written."""
    of, has = {name: f"slmResult.{x}" for name, x in function.fields.items()}, live.channels
    yield f"ALBEDO = slmShown({of['base_color']}, OUTPUT_IS_SRGB);"
    yield from [f"ALPHA = {of['alpha']};"] * ("alpha" in has)
    yield from ["ALPHA_SCISSOR_THRESHOLD = 0.5;"] * (live.alpha_mode == "MASK")
    if live.is_unlit:
        return
    yield from (f"METALLIC = {of['metallic']};", f"ROUGHNESS = {of['roughness']};")
    if has & {"ior", "specular", "specular_color"}:
        yield "// The reflectance head-on is 0.16 times the square of SPECULAR."
        strength = f"{of['specular']} * dot({of['specular_color']}, vec3(1.0 / 3.0))"
        ratio = f"abs({of['ior']} - 1.0) / ({of['ior']} + 1.0)"
        yield f"SPECULAR = min(2.5 * sqrt({strength}) * {ratio}, 1.0);"
    if "normal" in has:
        axes = [_DIRECTIONS[name][0] for name in FRAME]
        yield f"float slmSide = sign(dot(NORMAL, mat3(VIEW_MATRIX) * {axes[2]}));"
        turned = f"mat3(VIEW_MATRIX) * mat3({', '.join(axes)}) * {of['normal']}"
        yield f"NORMAL = slmSide * normalize({turned});"
    plain = {
        "emission": {"EMISSION": f"slmShown({of['emission']}, OUTPUT_IS_SRGB)"},
        "occlusion": {"AO": of["occlusion"]},
        "clearcoat": {
            "CLEARCOAT": of["clearcoat"],
            "CLEARCOAT_ROUGHNESS": of["clearcoat_roughness"],
        },
        "anisotropy": {
            "ANISOTROPY": of["anisotropy"],
            "ANISOTROPY_FLOW": of["anisotropy_direction"],
        },
    }
    yield from (f"{out} = {x};" for key in plain if key in has for out, x in plain[key].items())


def _images(live: Live, function: LiveFunction) -> tuple[dict[str, str], dict[str, bytes]]:
    """For each sampler its file's ending, and the files.

    Godot compresses a PNG file once it is used in 3D, which only an ordinary picture can bear.
    """
    endings, assets, pictures = {}, {}, labelled(function.samplers)
    for sampler in function.samplers:
        label, picture = pictures[sampler.name]
        ending = endings[_own_name(sampler)] = f"_{label}{'.png' if picture.is_bytes else '.dds'}"
        if ending not in assets:
            assets[ending] = _encoded(picture, has_mipmaps=not sampler.is_table)
    if live.masks:
        opaque = np.pad(live.masks.pixels, ((0, 0), (0, 0), (0, 1)), constant_values=255)
        endings[_MASK_SAMPLER] = f"_{MASKS}.dds"
        assets[f"_{MASKS}.dds"] = encode_dds(opaque, has_mipmaps=True)
    return endings, assets


def _encoded(picture: Picture, has_mipmaps: bool) -> bytes:
    if picture.is_bytes:
        return picture.png()
    is_half = picture.pixels.dtype == np.float16
    return encode_dds(picture.pixels if is_half else picture.floats(), has_mipmaps)


def _resource(
    live: Live, stem: str, controls: Mapping[str, Control], endings: Mapping[str, str]
) -> str:
    ids = {x: number for number, x in enumerate(dict.fromkeys([".gdshader", *endings.values()]), 1)}
    lines = [f'[gd_resource type="ShaderMaterial" load_steps={len(ids) + 1} format=3]', ""]
    for ending, number in ids.items():
        kind = "Shader" if number == 1 else "Texture2D"
        lines.append(f'[ext_resource type="{kind}" path="{stem}{ending}" id="{number}"]')
    lines += ["", "[resource]", f"resource_name = {json.dumps(live.name, ensure_ascii=False)}"]
    lines.append('shader = ExtResource("1")')
    values = {name: _variant(each) for name, each in controls.items()}
    values |= {name: f'ExtResource("{ids[ending]}")' for name, ending in endings.items()}
    return "\n".join([*lines, *(f"shader_parameter/{k} = {text}" for k, text in values.items())])


def _variant(control: Control) -> str:
    count, scalar = len(control.numbers), control.layout.scalar
    numbers = ", ".join(map(json.dumps, _shown(control)))
    if count == 1:
        return numbers
    if scalar == "bool":
        return str(sum(flag << bit for bit, flag in enumerate(control.numbers)))
    if control.is_color:
        return f"Color({numbers}, 1)"
    return f"Vector{count}{'i' * (scalar != 'f32')}({numbers})"
