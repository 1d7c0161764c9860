"""The pieces of GLSL that the module splices into three.js's own shaders.

Its names begin with "slm", which neither three.js's nor the function's do.
"""

from __future__ import annotations

from collections.abc import Iterable

from ...edsl.live.interface import POSE, LiveFunction
from ..controls import CENTER, SIZE
from ..feed import FRAME, Feed, directions_read, glsl_pose
from ..live import Live

MASK_SAMPLER = "slmMasks"
OWN_UNIFORMS = {CENTER: "slmCenter", SIZE: "slmSize"}
# Each has a varying of this name and "In", and this value in the vertex shader. The material sticks
# to a skinned or morphed mesh, as a bake does.
_DIRECTIONS = {
    "position": ("slmPosition", "position"),
    "normal": ("slmNormal", "normal"),
    "world_position": ("slmWorldPosition", "(slmModel * vec4(transformed, 1.0)).xyz"),
    "tangent": ("slmTangent", "slmTurn * slmAlong"),
    "bitangent": ("slmBitangent", "slmTurn * cross(slmUp, slmAlong) * tangent.w"),
    "world_normal": ("slmWorldNormal", "slmTurn * slmUp"),
}
_MODEL = """\
mat4 slmModel = modelMatrix;
#ifdef USE_INSTANCING
slmModel *= instanceMatrix;
#endif
#ifdef USE_BATCHING
slmModel *= batchingMatrix;
#endif"""
_TURN = """\
mat3 slmTurn = transpose(inverse(mat3(slmModel)));
#ifdef STANDARD
vec3 slmUp = objectNormal;
#else
vec3 slmUp = normal;
#endif"""
_ALONG = """\
vec3 slmAlong = tangent.xyz;
#if defined(STANDARD) && defined(USE_SKINNING)
slmAlong = mat3(skinMatrix) * slmAlong;
#endif"""
_WITHOUT_TANGENTS = """\
vec3 slmAcrossX = dFdx(slmWorldPosition), slmAcrossY = dFdy(slmWorldPosition);
vec2 slmStepX = dFdx(slmUv0), slmStepY = dFdy(slmUv0);
if (dot(slmTangent, slmTangent) == 0.0) {
    // The geometry has no tangents, so they follow its UVs, or any way if it has none.
    float area = slmStepX.x * slmStepY.y - slmStepX.y * slmStepY.x;
    vec3 up = slmWorldNormal = normalize(slmWorldNormal);
    vec3 alongU = (slmAcrossX * slmStepY.y - slmAcrossY * slmStepX.y) * sign(area);
    vec3 alongV = (slmAcrossY * slmStepX.x - slmAcrossX * slmStepY.x) * sign(area);
    slmBitangent = normalize(cross(up, area == 0.0 ? slmAcrossX : alongU));
    slmTangent = cross(slmBitangent, up);
    slmBitangent *= dot(slmBitangent, alongV) < 0.0 ? -1.0 : 1.0;
}"""
_TO_VIEW = """\
mat3 slmToView = mat3(viewMatrix) * mat3(slmTangent, slmBitangent, slmWorldNormal);
#if defined(DOUBLE_SIDED)
slmToView *= faceDirection;
#elif defined(FLIP_SIDED)
slmToView *= -1.0;
#endif"""
_OCCLUSION = """\
reflectedLight.indirectDiffuse *= {0};
reflectedLight.indirectSpecular *= computeSpecularOcclusion(
    saturate(dot(geometryNormal, geometryViewDir)), {0}, material.roughness);"""
# A local of a uniform's name hides that from the rest of three.js's main().
_HIDDEN = {
    "ior": "float ior",
    "specular": "float specularIntensity",
    "specular_color": "vec3 specularColor",
    "clearcoat": "float clearcoat",
    "clearcoat_roughness": "float clearcoatRoughness",
    "sheen_color": "vec3 sheenColor",
    "sheen_roughness": "float sheenRoughness",
    "transmission": "float transmission",
    "thickness": "float thickness",
    "attenuation_color": "vec3 attenuationColor",
    "iridescence": "float iridescence",
    "iridescence_thickness": "float iridescenceThicknessMaximum",
    "iridescence_ior": "float iridescenceIOR",
}


def shader_chunks(live: Live, function: LiveFunction) -> dict[str, str]:
    """By the names that material.js knows them by."""
    read = directions_read(live, function.inputs)
    read |= {"world_position"} if "tangent" in read else set()
    directions = {name: pair for name, pair in _DIRECTIONS.items() if name in read}
    sets = live.uv_sets
    varyings = [f"varying vec3 {name}In;" for name, _ in directions.values()]
    varyings += [f"varying vec2 slmUv{k}In;" for k in sets]
    vertex = [_MODEL, *[_TURN] * ("world_normal" in read), *[_ALONG] * ("tangent" in read)]
    vertex += [f"{name}In = {value};" for name, value in directions.values()]
    vertex += [f"slmUv{k}In = {_attribute(k)};" for k in sets]
    if any(each.role == POSE for each in function.inputs):
        varyings.append("flat varying mat3x4 slmModelIn;")
        vertex.append("slmModelIn = mat3x4(transpose(slmModel));")
    declared = ["#ifndef USE_TANGENT\nattribute vec4 tangent;\n#endif"] * ("tangent" in read)
    for k in sets[1:]:
        declared.append(f"#ifndef USE_UV{k}\nattribute vec2 {_attribute(k)};\n#endif")
    uniforms = ["uniform float slmTime;", "uniform bool slmIsVDown;"]
    uniforms += [f"uniform vec3 {x};" for name, x in OWN_UNIFORMS.items() if name in live.controls]
    uniforms += [f"uniform sampler2D {MASK_SAMPLER};"] * bool(live.masks)
    chunks = {
        "vertexHead": [*declared, *varyings],
        "vertex": vertex,
        "fragmentHead": [*uniforms, *varyings, "", function.source],
        "surface": _surface(live, function, [name for name, _ in directions.values()], sets),
        **_results(live, function),
    }
    return {name: "".join(f"{line}\n" for line in lines) for name, lines in chunks.items()}


def _attribute(uv_set: int) -> str:
    """As GLTFLoader names it."""
    return f"uv{uv_set or ''}" if uv_set < 4 else f"texcoord_{uv_set}"


def _surface(
    live: Live, function: LiveFunction, names: list[str], sets: Iterable[int]
) -> list[str]:
    feed = Feed(
        live,
        {name: variable for name, (variable, _) in _DIRECTIONS.items()},
        "slmUv{}".format,
        "slmMasks{}".format,
        OWN_UNIFORMS.__getitem__,
        "slmTime",
        lambda is_inverse: glsl_pose("transpose(mat4(slmModelIn))", is_inverse),
    )
    lines = [f"vec3 {name} = {name}In;" for name in names]
    for k in sets:
        v = f"slmUv{k}In.y"
        v = f"1.0 - {v}" if k else f"slmIsVDown ? 1.0 - {v} : {v}"
        lines.append(f"vec2 slmUv{k} = vec2(slmUv{k}In.x, {v});")
    lines += [_WITHOUT_TANGENTS] * (_DIRECTIONS[FRAME[0]][0] in names)
    for row in range(live.masks.rows if live.masks else 0):
        found = feed.mask_lookup(row, lambda u, v: f"texture({MASK_SAMPLER}, vec2({u}, {v})).rgb")
        lines.append(f"vec3 slmMasks{row} = {found};")
    arguments = ",".join(f"\n    {each}" for each in feed.arguments(function.inputs))
    lines.append(f"{function.result} slm = {function.entry}({arguments});")
    alpha = f"slm.{function.fields['alpha']}" if "alpha" in live.channels else "1.0"
    return [*lines, f"diffuseColor *= vec4(slm.{function.fields['base_color']}, {alpha});"]


def _results(live: Live, function: LiveFunction) -> dict[str, list[str]]:
    of, has = {name: f"slm.{field}" for name, field in function.fields.items()}, live.channels
    lines = [f"roughnessFactor *= {of['roughness']};", f"metalnessFactor = {of['metallic']};"]
    lines.append(f"totalEmissiveRadiance += {of['emission']};")
    lines += [f"{declared} = {of[name]};" for name, declared in _HIDDEN.items()]
    distance = of["attenuation_distance"]
    lines.append(f"float attenuationDistance = {distance} > 0.0 ? {distance} : 1e30;")
    lines += [_TO_VIEW] * bool(has & {"normal", "clearcoat_normal", "anisotropy"})
    lines += [f"normal = normalize(slmToView * {of['normal']});"] * ("normal" in has)
    if {"clearcoat", "clearcoat_normal"} <= has:
        turned = f"clearcoatNormal = normalize(slmToView * {of['clearcoat_normal']});"
        lines += ["#ifdef USE_CLEARCOAT", turned, "#endif"]
    if "anisotropy" in has:
        lines.append(
            "mat3 slmAxes = mat3(normalize(slmToView[0]), normalize(slmToView[1]), normal);"
        )
        lines += ["#ifdef USE_ANISOTROPY", "tbn = slmAxes;", "#endif"]
        lines.append(f"vec2 anisotropyVector = {of['anisotropy_direction']} * {of['anisotropy']};")
    return {
        "channels": lines,
        "occlusion": [_OCCLUSION.format(of["occlusion"])] * ("occlusion" in has),
        "output": ["outgoingLight = diffuseColor.rgb;"] * live.is_unlit,
    }
