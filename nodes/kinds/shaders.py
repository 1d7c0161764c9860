"""Shader nodes, as the lobes of edsl/lib/bsdf.py."""

from __future__ import annotations

import operator
from typing import Any

from ...edsl.lib import bsdf, dielectrics, geometry
from ..expression import SURFACE, Expr, call, in_order
from ..shader_tree import is_call, leaves, settled
from ..table import kind
from ..view import NodeView

_WHITE, _BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)
_FILM_ON_METAL_SINCE = (5, 0)


def _inputs(node: NodeView, **identifiers: str) -> dict[str, Any]:
    return {name: node[identifier] for name, identifier in identifiers.items()}


def _leave_out(node: NodeView, identifier: str, default: Any) -> None:
    if node.differs(identifier, default):
        node.warn(f"{identifier} is left out, as glTF cannot hold it")


def _ior(ior: Expr) -> dict[str, Any]:
    return {"ior": ior, "ior_varies": True} if ior.varies else {"ior": ior}


def _anisotropy(node: NodeView, strength: str, turns: str) -> dict[str, Any]:
    if not node.differs(strength, 0):
        return {}
    radial = call(geometry.radial_tangent, SURFACE, "z", node.world_to_object)
    tangent = node["Tangent"] if node.linked("Tangent") else radial
    return _inputs(node, anisotropy=strength, anisotropy_turns=turns) | {"tangent": tangent}


def _film(node: NodeView, weight: Any = 1.0) -> dict[str, Any]:
    if not node.differs("Thin Film Thickness", 0):
        return {}
    return {"film": (weight, node["Thin Film Thickness"], node["Thin Film IOR"])}


def _loss(node: NodeView) -> dict[str, Any]:
    is_plain = node.properties.get("distribution") == "GGX" and node.differs("Roughness", 0)
    return {"loses_light": True} if is_plain else {}


@kind("ShaderNodeBsdfPrincipled", exact=False, note="Without subsurface and diffuse roughness.")
def principled(node: NodeView, output: str) -> Expr:
    given = _inputs(
        node, base_color="Base Color", metallic="Metallic", roughness="Roughness", alpha="Alpha"
    )
    given |= node.given_normal(own_only=True)
    if node.differs("IOR", 1.5):
        given |= _ior(node["IOR"])
    for name, identifier, default in (
        ("specular_level", "Specular IOR Level", 0.5),
        ("specular_tint", "Specular Tint", _WHITE),
        ("transmission", "Transmission Weight", 0),
    ):
        if node.differs(identifier, default):
            given[name] = node[identifier]
    given |= _layers(node) | _anisotropy(node, "Anisotropic", "Anisotropic Rotation")
    if node.differs("Subsurface Weight", 0) and node.differs("Subsurface Scale", 0):
        node.warn("glTF has no subsurface scattering, so it becomes diffuse")
    if "transmission" in given and node["IOR"].varies:
        node.warn("glTF has one IOR for a material, so light is refracted by 1.5")
    _leave_out(node, "Diffuse Roughness", 0)
    if node.constant("Metallic") == 1:  # On a metal it tints the edges.
        _leave_out(node, "Specular Tint", _WHITE)
    if "transmission" in given or node.differs("Metallic", 0):
        given |= _loss(node)
    given |= _film(node, 1.0 if node.version >= _FILM_ON_METAL_SINCE else 1.0 - node["Metallic"])
    return call(bsdf.principled_bsdf, **given)


def _layers(node: NodeView) -> dict[str, Any]:
    given: dict[str, Any] = {}
    if node.differs("Coat Weight", 0):
        given |= _inputs(node, coat="Coat Weight", coat_roughness="Coat Roughness")
        if node.linked("Coat Normal"):
            given["coat_normal"] = node["Coat Normal"]
        if node.differs("Coat Tint", _WHITE):
            given["coat_tint"] = node["Coat Tint"]
        if node.differs("Coat IOR", 1.5):
            given["coat_ior"] = node["Coat IOR"]
            if (node.constant("Coat IOR") or 2) > 1.5:
                node.warn("glTF's coat reflects no more than a full one with an IOR of 1.5")
    if node.differs("Sheen Weight", 0):
        given |= _inputs(
            node, sheen="Sheen Weight", sheen_roughness="Sheen Roughness", sheen_tint="Sheen Tint"
        )
    if node.differs("Emission Strength", 0) and node.differs("Emission Color", _BLACK):
        given |= _inputs(node, emission="Emission Color", emission_strength="Emission Strength")
    return given


_AS_DIFFUSE = {
    "ShaderNodeSubsurfaceScattering": "subsurface scattering",
    "ShaderNodeBsdfToon": "toon shading",
}


@kind("ShaderNodeBsdfDiffuse", exact=False, note="Its roughness only darkens it.")
def diffuse(node: NodeView, output: str) -> Expr:
    given = node.given_normal(own_only=True)
    if node.differs("Roughness", 0):
        node.warn("Roughness is baked as a darker colour, as glTF has no rough matte surface")
        given["roughness"] = node["Roughness"]
        given |= node.version_before(bsdf.DIFFUSE_BOUNCES_SINCE)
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
    return call(bsdf.glossy_bsdf, node["Color"], node["Roughness"], **given, **_loss(node))


@kind("ShaderNodeBsdfMetallic", exact=False, note="Without the tint at grazing angles.")
def metallic(node: NodeView, output: str) -> Expr:
    if node.properties["fresnel_type"] == "F82":
        color = node["Base Color"]
        _leave_out(node, "Edge Tint", _WHITE)
    else:
        color = call(bsdf.conductor_color, node["IOR"], node["Extinction"])
        node.warn("the metal is baked with the colour that it has head-on")
    given = node.given_normal(own_only=True) | _anisotropy(node, "Anisotropy", "Rotation")
    given |= _loss(node) | _film(node)
    return call(bsdf.glossy_bsdf, color, node["Roughness"], metal=True, **given)


@kind("ShaderNodeBsdfGlass", "ShaderNodeBsdfRefraction", exact=False, note="Full transmission.")
def glass(node: NodeView, output: str) -> Expr:
    if node.data.kind == "ShaderNodeBsdfRefraction":
        node.warn("refraction is baked as glass, which also reflects")
    if node["IOR"].varies:
        node.warn("glTF has one IOR for a material, so light is refracted by 1.5")
    given = _ior(node["IOR"]) | node.given_normal(own_only=True) | _loss(node) | _film(node)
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


@kind("ShaderNodeAddShader")
def add_shader(node: NodeView, output: str) -> Expr:
    total = node["Shader"] + node["Shader_001"]
    if any(is_call(each, bsdf.transparent_bsdf) for each in in_order([total])):
        node.warn("glTF cannot add to a transparent surface, so the shaders are blended")
    return total


@kind("ShaderNodeMixShader", note="Fresnel or Layer Weight over a Glossy BSDF gives a dielectric.")
def mix_shader(node: NodeView, output: str) -> Expr:
    factor = node["Fac"]
    if (known := settled(factor)) is not None and not 0 < known < 1:
        return node["Shader_001" if known >= 1 else "Shader"]
    base, top = node["Shader"], node["Shader_001"]
    is_layer = is_call(factor, dielectrics.fresnel) or is_call(factor, dielectrics.facing)
    if not (is_layer and _is_gloss(top)) or _is_gloss(base):
        return call(bsdf.mix_shader, base, top, factor=factor)
    ior = factor.parts[1]
    if is_call(factor, dielectrics.facing):
        node.warn("Facing depends on the view, and this mix is baked as a dielectric")
        ior = call(dielectrics.facing_ior, factor.parts[1])
    return call(bsdf.dielectric, base, top, **_ior(ior))


def _is_gloss(shader: Expr) -> bool:
    """Whether it is a Glossy BSDF, or a mix of nothing else."""
    is_sum = is_call(shader, operator.add)
    return not is_sum and all(leaf.function is bsdf.glossy_bsdf for leaf in leaves(shader))
