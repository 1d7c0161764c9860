"""Shader nodes, as the lobes of edsl/lib/bsdf.py."""

from __future__ import annotations

from typing import Any

from ...edsl.lib import bsdf, geometry
from ...edsl.types.basic_types import Color
from ..expression import SURFACE, Call, Expr, call, in_order
from ..table import kind
from ..view import NodeView

_WHITE, _BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)


def _differs(node: NodeView, identifier: str, default: Any) -> bool:
    return identifier in node and node.constant(identifier) != default


def _inputs(node: NodeView, **identifiers: str) -> dict[str, Any]:
    return {name: node[identifier] for name, identifier in identifiers.items()}


def _leave_out(node: NodeView, identifier: str, default: Any) -> None:
    if _differs(node, identifier, default):
        node.warn(f"{identifier} is left out, as the bake has no channel for it")


def _ior(ior: Expr) -> dict[str, Any]:
    return {"ior": ior, "ior_varies": True} if ior.varies else {"ior": ior}


def _anisotropy(node: NodeView, strength: str, turns: str) -> dict[str, Any]:
    if not _differs(node, strength, 0):
        return {}
    radial = call(geometry.radial_tangent, SURFACE, "z", node.world_to_object)
    tangent = node["Tangent"] if node.linked("Tangent") else radial
    return _inputs(node, anisotropy=strength, anisotropy_turns=turns) | {"tangent": tangent}


@kind(
    "ShaderNodeBsdfPrincipled",
    exact=False,
    note="Without subsurface, thin film, diffuse roughness, and the coat's tint and IOR.",
)
def principled(node: NodeView, output: str) -> Expr:
    given = _inputs(
        node, base_color="Base Color", metallic="Metallic", roughness="Roughness", alpha="Alpha"
    )
    given |= node.given_normal(own_only=True)
    if _differs(node, "IOR", 1.5):
        given |= _ior(node["IOR"])
    for name, identifier, default in (
        ("specular_level", "Specular IOR Level", 0.5),
        ("specular_tint", "Specular Tint", _WHITE),
        ("transmission", "Transmission Weight", 0),
    ):
        if _differs(node, identifier, default):
            given[name] = node[identifier]
    given |= _layers(node) | _anisotropy(node, "Anisotropic", "Anisotropic Rotation")
    if _differs(node, "Subsurface Weight", 0) and _differs(node, "Subsurface Scale", 0):
        node.warn("subsurface scattering is baked as diffuse")
    if "transmission" in given and node["IOR"].varies:
        node.warn("glTF has one IOR for a material, so light is refracted by 1.5")
    _leave_out(node, "Thin Film Thickness", 0)
    _leave_out(node, "Diffuse Roughness", 0)
    return call(bsdf.principled_bsdf, **given)


def _layers(node: NodeView) -> dict[str, Any]:
    given: dict[str, Any] = {}
    if _differs(node, "Coat Weight", 0):
        given |= _inputs(node, coat="Coat Weight", coat_roughness="Coat Roughness")
        if node.linked("Coat Normal"):
            given["coat_normal"] = node["Coat Normal"]
        _leave_out(node, "Coat IOR", 1.5)
        _leave_out(node, "Coat Tint", _WHITE)
    if _differs(node, "Sheen Weight", 0):
        given |= _inputs(
            node, sheen="Sheen Weight", sheen_roughness="Sheen Roughness", sheen_tint="Sheen Tint"
        )
    if _differs(node, "Emission Strength", 0) and _differs(node, "Emission Color", _BLACK):
        given |= _inputs(node, emission="Emission Color", emission_strength="Emission Strength")
    return given


_AS_DIFFUSE = {
    "ShaderNodeSubsurfaceScattering": "subsurface scattering",
    "ShaderNodeBsdfToon": "toon shading",
}


@kind("ShaderNodeBsdfDiffuse", exact=False, note="Its roughness only darkens it.")
def diffuse(node: NodeView, output: str) -> Expr:
    given = node.given_normal(own_only=True)
    if _differs(node, "Roughness", 0):
        node.warn("Roughness is baked as a darker colour, as glTF has no rough matte surface")
        given["roughness"] = node["Roughness"]
    return call(bsdf.diffuse_bsdf, node["Color"], **given)


@kind("ShaderNodeBsdfTranslucent", exact=False, note="As a Diffuse BSDF of its colour squared.")
def translucent(node: NodeView, output: str) -> Expr:
    node.warn("translucency is baked as diffuse")
    return call(bsdf.translucent_bsdf, node["Color"], **node.given_normal(own_only=True))


@kind(*_AS_DIFFUSE, exact=False, note="As a Diffuse BSDF.")
def like_diffuse(node: NodeView, output: str) -> Expr:
    node.warn(f"{_AS_DIFFUSE[node.data.kind]} is baked as diffuse")
    return call(bsdf.diffuse_bsdf, node["Color"], **node.given_normal(own_only=True))


@kind("ShaderNodeBsdfAnisotropic", note="A metal, or the highlight of what it is mixed with.")
def glossy(node: NodeView, output: str) -> Expr:
    given = node.given_normal(own_only=True) | _anisotropy(node, "Anisotropy", "Rotation")
    if node.properties["distribution"] == "GGX":
        given["loses_light"] = True
    return call(bsdf.glossy_bsdf, node["Color"], node["Roughness"], **given)


@kind("ShaderNodeBsdfMetallic", exact=False, note="Without the tint at grazing angles.")
def metallic(node: NodeView, output: str) -> Expr:
    if node.properties["fresnel_type"] == "F82":
        color = node["Base Color"]
        _leave_out(node, "Edge Tint", _WHITE)
    else:
        color = call(bsdf.conductor_color, node["IOR"], node["Extinction"])
        node.warn("the metal is baked with the colour that it has head-on")
    _leave_out(node, "Thin Film Thickness", 0)
    given = node.given_normal(own_only=True) | _anisotropy(node, "Anisotropy", "Rotation")
    return call(bsdf.glossy_bsdf, color, node["Roughness"], metal=True, **given)


@kind("ShaderNodeBsdfGlass", "ShaderNodeBsdfRefraction", exact=False, note="Full transmission.")
def glass(node: NodeView, output: str) -> Expr:
    if node.data.kind == "ShaderNodeBsdfRefraction":
        node.warn("refraction is baked as glass, which also reflects")
    if node["IOR"].varies:
        node.warn("glTF has one IOR for a material, so light is refracted by 1.5")
    _leave_out(node, "Thin Film Thickness", 0)
    given = _ior(node["IOR"]) | node.given_normal(own_only=True)
    return call(bsdf.glass_bsdf, node["Color"], node["Roughness"], **given)


@kind("ShaderNodeBsdfTransparent", exact=False, note="Alpha, which has no colour.")
def transparent(node: NodeView, output: str) -> Expr:
    color = node.constant("Color")
    if color is None or len(set(color)) > 1:
        node.warn("alpha has no colour, so only the mean of its Color counts")
    return call(bsdf.transparent_bsdf, node["Color"])


@kind("ShaderNodeHoldout", exact=False, note="Transparent.")
def holdout(node: NodeView, output: str) -> Expr:
    node.warn("a holdout is baked as transparent")
    return call(bsdf.transparent_bsdf)


@kind("ShaderNodeBsdfSheen")
def sheen(node: NodeView, output: str) -> Expr:
    given = node.given_normal(own_only=True)
    return call(bsdf.sheen_bsdf, node["Color"], node["Roughness"], **given)


@kind("ShaderNodeEmission", "ShaderNodeBackground")
def emission(node: NodeView, output: str) -> Expr:
    return call(bsdf.emission_bsdf, node["Color"], node["Strength"])


@kind(
    "ShaderNodeVolumePrincipled",
    "ShaderNodeVolumeScatter",
    "ShaderNodeVolumeAbsorption",
    exact=False,
    note="Without a surface shader, a skin that hides as much as one unit of depth would.",
)
def volume(node: NodeView, output: str) -> Expr:
    node.warn("a volume is baked as a skin on its surface")
    given: dict[str, Any] = {}
    if _differs(node, "Emission Strength", 0):
        given["emission"] = node["Emission Color"] * node["Emission Strength"]
    return call(bsdf.fog_bsdf, node["Color"], node["Density"], **given)


@kind("ShaderNodeVolumeCoefficients", exact=False, note="As the other volumes.")
def volume_coefficients(node: NodeView, output: str) -> Expr:
    node.warn("a volume is baked as a skin on its surface")
    scatter = node["Scatter Coefficients"]
    lost = scatter + node["Absorption Coefficients"]
    density = (lost[0] + lost[1] + lost[2]) / 3.0
    return call(bsdf.fog_bsdf, call(Color, scatter / lost), density, node["Emission Coefficients"])


@kind("ShaderNodeAddShader")
def add_shader(node: NodeView, output: str) -> Expr:
    total = node["Shader"] + node["Shader_001"]
    if any(_is_call(each, bsdf.transparent_bsdf) for each in in_order([total])):
        node.warn("glTF cannot add to a transparent surface, so the shaders are blended")
    return total


@kind("ShaderNodeMixShader", note="Fresnel or Layer Weight over a Glossy BSDF gives a dielectric.")
def mix_shader(node: NodeView, output: str) -> Expr:
    factor, base, top = node["Fac"], node["Shader"], node["Shader_001"]
    if _is_gloss(top):
        if _is_call(factor, bsdf.fresnel) and not _is_gloss(base):
            return call(bsdf.dielectric, base, top, **_ior(factor.parts[1]))
        if _is_call(factor, bsdf.facing) and not _is_gloss(base):
            node.warn("Facing depends on the view, and this mix is baked as a dielectric")
            return call(bsdf.dielectric, base, top)
    return call(bsdf.mix_shader, base, top, factor=factor)


def _is_call(expr: Expr, function: Any) -> bool:
    return isinstance(expr, Call) and expr.function is function


def _is_gloss(shader: Expr) -> bool:
    """Whether it is a Glossy BSDF, or a mix of nothing else."""
    pending, seen = [shader], set()
    while pending:
        shader = pending.pop()
        if _is_call(shader, bsdf.mix_shader):
            pending += shader.parts[:2] if shader.key not in seen else ()
            seen.add(shader.key)
        elif not _is_call(shader, bsdf.glossy_bsdf):
            return False
    return True
