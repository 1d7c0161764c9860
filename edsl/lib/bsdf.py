"""Blender's shader nodes. Mix and add them, and `flatten` the result to a `PBR`.

Normals and tangents are in world space.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..calls.intrinsics import exp, max, min, mix, normalize, saturate, sqrt
from ..types.basic_types import Color, Float, Vec3
from .dielectrics import coat_strength, reflectance
from .highlights import mirror_albedo, plain_ggx_color, scattered_share, stretched
from .lattice import NEWEST_BLENDER

DIFFUSE_BOUNCES_SINCE = (4, 3)  # before which a rough Diffuse reflects light only once


@dataclass(frozen=True, eq=False)
class Lobe:
    """One shader, with glTF's meaning for each field. None is glTF's default."""

    # A "diffuse" lobe has no highlight, a "mirror" nothing else, and "light" reflects nothing.
    role: Literal["surface", "diffuse", "mirror", "light", "clear"]
    base_color: Any = None
    alpha: Any = None
    metallic: Any = None
    roughness: Any = None
    normal: Any = None
    emission: Any = None
    ior: Any = None
    specular: Any = None
    specular_color: Any = None
    transmission: Any = None
    clearcoat: Any = None
    clearcoat_roughness: Any = None
    clearcoat_normal: Any = None
    sheen_color: Any = None
    sheen_roughness: Any = None
    anisotropy: Any = None
    anisotropy_turns: Any = None
    tangent: Any = None
    iridescence: Any = None
    iridescence_thickness: Any = None
    iridescence_ior: Any = None
    tint: Any = None  # of what a clear lobe lets through
    absorption: Any = None  # of a volume, for each unit of depth


class BSDF:
    """Weighted lobes. With none, it is black."""

    def __init__(self, *lobes: Lobe) -> None:
        self.weights: dict[Lobe, Any] = dict.fromkeys(lobes or [Lobe("light")], 1.0)
        self.is_sum = False  # whether its weights may add up to more than 1

    def __add__(self, other: BSDF) -> BSDF:
        """Blender's Add Shader."""
        return _joined([*self.weights.items(), *other.weights.items()], is_sum=True)


def _joined(weighted: Iterable[tuple[Lobe, Any]], is_sum: bool) -> BSDF:
    result = BSDF()
    result.weights, result.is_sum = {}, is_sum
    for lobe, weight in weighted:
        result.weights[lobe] = result.weights[lobe] + weight if lobe in result.weights else weight
    return result


def mix_shader(a: BSDF, b: BSDF, factor: Any) -> BSDF:
    """Blender's Mix Shader."""
    t = saturate(Float(factor))
    sides = ((a, 1 - t), (b, t))
    weighted = [(lobe, w * share) for side, share in sides for lobe, w in side.weights.items()]
    return _joined(weighted, a.is_sum or b.is_sum)


def _highlight(ior: Any, specular: Any, color: Any, ior_varies: bool) -> dict[str, Any]:
    """glTF has one index of refraction for a material, so one that varies becomes a colour."""
    if ior is not None:
        ior = max(Float(ior), 1e-5)
        ior = max(ior, 1 / ior)  # reflects as much, and glTF has none under 1
    if ior is not None and ior_varies:
        tint = Color(1) if color is None else color
        ior, color = None, tint * (reflectance(ior) / reflectance(1.5))
    return {"ior": ior, "specular": specular, "specular_color": color}


def _unit(value: Any) -> Any:
    return None if value is None else saturate(Float(value))


def _color(value: Any) -> Any:
    return None if value is None else max(Color(value), 0.0)


def _film(film: Any) -> dict[str, Any]:
    names = "iridescence", "iridescence_thickness", "iridescence_ior"
    return {} if film is None else dict(zip(names, map(Float, film), strict=True))


def principled_bsdf(
    *,
    base_color: Any,
    metallic: Any = 0.0,
    roughness: Any = 0.5,
    alpha: Any = 1.0,
    normal: Any = None,
    ior: Any = None,
    ior_varies: bool = False,
    specular_level: Any = None,
    specular_tint: Any = None,
    transmission: Any = None,
    coat: Any = None,
    coat_roughness: Any = 0.03,
    coat_normal: Any = None,
    coat_ior: Any = None,
    coat_tint: Any = None,
    sheen: Any = None,
    sheen_roughness: Any = 0.5,
    sheen_tint: Any = 1.0,
    emission: Any = None,
    emission_strength: Any = 1.0,
    anisotropy: Any = None,
    anisotropy_turns: Any = 0.0,
    tangent: Any = None,
    loses_light: bool = False,
    film: Any = None,
) -> BSDF:
    """Blender's Principled BSDF. What is left out, or None, needs no map.

    `loses_light` is for plain GGX. `film` is a thin film's weight, thickness and IOR.
    """
    color, shape = _color(base_color), {"roughness": _unit(roughness)}
    glow = None if emission is None else Color(emission) * emission_strength
    if loses_light:
        clarity = 0.0 if transmission is None else _unit(transmission)
        color = plain_ggx_color(color, _unit(roughness), _unit(metallic), clarity)
    if coat is not None and coat_tint is not None:
        # The way through the coat is longer than it is thick.
        passed = mix(Color(1), _color(coat_tint) ** 1.13, _unit(coat))
        color, glow = color * passed, None if glow is None else glow * passed
        specular_tint = passed if specular_tint is None else passed * Color(specular_tint)
    if coat is not None and coat_ior is not None:
        coat = Float(coat) * coat_strength(coat_ior)
    if anisotropy is not None:
        shape = stretched(_unit(roughness), sqrt(1 - 0.9 * _unit(anisotropy)))
    specular, tint = None, _color(specular_tint)
    if specular_level is not None:
        level = max(Float(specular_level), 0.0) * 2
        specular, tint = min(level, 1.0), (Color(1) if tint is None else tint) * max(level, 1.0)
    return BSDF(
        Lobe(
            "surface",
            base_color=color,
            alpha=_unit(alpha),
            metallic=_unit(metallic),
            normal=normal,
            emission=glow,
            transmission=_unit(transmission),
            clearcoat=_unit(coat),
            clearcoat_roughness=_unit(coat_roughness),
            clearcoat_normal=coat_normal,
            sheen_color=None if sheen is None else _color(Color(sheen_tint) * sheen),
            sheen_roughness=_unit(sheen_roughness),
            anisotropy_turns=anisotropy_turns,
            tangent=tangent,
            **shape,
            **_film(film),
            **_highlight(ior, specular, tint, ior_varies),
        )
    )


def diffuse_bsdf(
    color: Any,
    normal: Any = None,
    *,
    roughness: Any = None,
    blender: tuple[int, ...] = NEWEST_BLENDER,
) -> BSDF:
    """A matte surface. Its `roughness` only darkens it, as much as it does in Cycles on average."""
    albedo = _color(color)
    if roughness is not None:
        # Fujii's Oren-Nayar model: what leaves after one bounce, and the series of further ones.
        once = (1 + 0.07249 * _unit(roughness)) / (1 + 0.28779 * _unit(roughness))
        further = saturate(albedo) * (1 - once) if tuple(blender) >= DIFFUSE_BOUNCES_SINCE else 0
        albedo = albedo * once / (1 - further)
    return BSDF(Lobe("diffuse", albedo, normal=normal))


def translucent_bsdf(color: Any, normal: Any = None) -> BSDF:
    """A matte surface, whose light has been through it twice, as on a closed shape."""
    return diffuse_bsdf(_color(color) ** 2, normal)


def glossy_bsdf(
    color: Any,
    roughness: Any,
    normal: Any = None,
    *,
    metal: bool = False,
    loses_light: bool = False,
    anisotropy: Any = None,
    anisotropy_turns: Any = 0.0,
    tangent: Any = None,
    film: Any = None,
) -> BSDF:
    """Blender's Glossy BSDF. With `metal`, it stays a metal however little of it is mixed in.

    `loses_light` is for plain GGX, which darkens with roughness where Multiscatter GGX does not.
    """
    color, roughness = _color(color), _unit(roughness)
    if loses_light:
        color = plain_ggx_color(color, roughness, 1.0)
    lobe = Lobe("mirror", color, roughness=roughness, normal=normal, tangent=tangent, **_film(film))
    if anisotropy is not None:
        strength = Float(anisotropy)
        turns = anisotropy_turns + 0.25 * Float((strength < 0) == metal)
        aspect = sqrt(1 - 0.9 * _unit(strength)) if metal else 1 - min(abs(strength), 0.99)
        lobe = replace(lobe, anisotropy_turns=turns, **stretched(roughness, aspect))
    return BSDF(replace(lobe, role="surface", metallic=Float(1)) if metal else lobe)


def conductor_color(ior: Any, extinction: Any) -> Color:
    """What a metal of a complex index of refraction reflects head-on."""
    n, k = max(Vec3(ior), 0.0), max(Vec3(extinction), 0.0)
    return Color(((n - 1) ** 2 + k * k) / ((n + 1) ** 2 + k * k))


def glass_bsdf(color: Any, roughness: Any, ior: Any, normal: Any = None, **others: Any) -> BSDF:
    """Blender's Glass BSDF. `others` are the Principled's `ior_varies`, `loses_light` and `film`.

    It tints light on the way in and again on the way out, where glTF does so once.
    """
    return principled_bsdf(
        base_color=_color(color) ** 2,
        specular_tint=color,
        roughness=roughness,
        ior=ior,
        normal=normal,
        transmission=1.0,
        **others,
    )


def transparent_bsdf(color: Any = 1.0) -> BSDF:
    """A surface that lets through the mean of `color`, and is otherwise black."""
    c = Color(color)
    return BSDF(Lobe("clear", alpha=saturate(1 - (c.r + c.g + c.b) / 3), tint=saturate(c)))


def sheen_bsdf(color: Any, roughness: Any, normal: Any = None) -> BSDF:
    """Blender's Sheen BSDF."""
    sheen = {"sheen_color": _color(color), "sheen_roughness": _unit(roughness)}
    return BSDF(Lobe("light", normal=normal, **sheen))


def emission_bsdf(color: Any, strength: Any = 1.0) -> BSDF:
    """Blender's Emission."""
    return BSDF(Lobe("light", emission=Color(color) * strength))


def fog_bsdf(color: Any, density: Any, emission: Any = 0.0) -> BSDF:
    """A volume, as a matte skin that hides as much as one unit of its depth would."""
    alpha = 1 - exp(-max(Float(density), 0.0))
    return BSDF(Lobe("diffuse", _color(color), alpha=alpha, emission=Color(emission)))


def absorption_bsdf(coefficients: Any) -> BSDF:
    """A volume under a surface, by what it absorbs in each unit of depth."""
    return BSDF(Lobe("light", absorption=_color(coefficients)))


def dielectric(base: BSDF, gloss: BSDF, ior: Any = 1.5, *, ior_varies: bool = False) -> BSDF:
    """`gloss`, of Glossy BSDFs, over `base` by Fresnel's law.

    It becomes the highlight of the diffuse parts of `base`, and a clear coat on the others.
    """
    mirrors = gloss.weights.items()
    roughness = sum(lobe.roughness * weight for lobe, weight in mirrors)
    albedo = sum(mirror_albedo(lobe.base_color, lobe.roughness) * w for lobe, w in mirrors)
    color = albedo / (1 - scattered_share(roughness))  # So faint a highlight bounces only once.
    normal = next((lobe.normal for lobe in gloss.weights if lobe.normal is not None), None)

    def covered(lobe: Lobe) -> Lobe:
        if lobe.role in ("surface", "mirror"):
            coat = saturate(max(color.r, color.g, color.b) * coat_strength(ior))
            return replace(
                lobe, clearcoat=coat, clearcoat_roughness=roughness, clearcoat_normal=normal
            )
        if lobe.role == "clear":  # a pane of glass
            clarity = Color(1 - lobe.alpha) if lobe.tint is None else lobe.tint**2
            lobe = Lobe("surface", clarity, transmission=Float(1))
        return replace(
            lobe,
            role="surface",
            base_color=Color(0) if lobe.base_color is None else lobe.base_color,
            roughness=roughness,
            normal=_between(lobe.normal, normal),
            **_highlight(ior, None, color, ior_varies),
        )

    return _joined([(covered(lobe), weight) for lobe, weight in base.weights.items()], base.is_sum)


def _between(a: Any, b: Any) -> Any:
    if a is None or b is None or a is b:
        return b if a is None else a
    return normalize(mix(Vec3(a), Vec3(b), 0.5))
