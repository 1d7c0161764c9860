"""Weighted lobes as one set of PBR values. docs/node-materials.md gives the rules."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..calls.intrinsics import (
    cos,
    dot,
    exp,
    max,
    min,
    mix,
    normalize,
    saturate,
    select,
    sin,
    smoothstep,
    tau,
)
from ..tracer.body import active
from ..types.basic_types import Color, Float, Vec2, Vec3
from ..types.pbr import PBR
from ..types.surface import Surface
from .bsdf import BSDF, Lobe
from .dielectrics import reflectance
from .geometry import radial_tangent
from .highlights import mirror_albedo, mirror_color

Shares = Mapping[Lobe, Any]

_TRACE = 1e-9  # a weight that counts only where all others are 0, so that maps have no holes
_METAL_FROM, _METAL_TO = 0.3, 0.9  # a mirror's share of the reflection, over which it turns metal
# What a volume absorbs over its attenuation distance. Blender reads the colour as 1 less this,
# and glTF as e to the minus this: the two agree where it is small.
_OPTICAL_DEPTH = 0.02


def flatten(
    s: Surface,
    shader: BSDF,
    normal: Any = None,
    *,
    volume: BSDF | None = None,
    unlit: bool = False,
    **given: Any,
) -> PBR:
    """The PBR values that look most like `shader`. `normal` is for lobes that have none.

    With `unlit`, what it emits is its colour. `given` are channels that no shader has.
    """
    channels, shares = _coverage(shader)
    if unlit:
        color = saturate(Color(_total(_having(shares, "emission"), "emission")))
        return PBR(**channels, base_color=color, roughness=1.0, unlit=1.0)
    channels |= given | ({} if volume is None else _attenuation(volume))
    reflecting = _only(shares, lambda lobe: lobe.base_color is not None)
    channels |= _reflection(reflecting)
    channels["base_color"] = saturate(channels["base_color"])
    if reflecting and len(reflecting) < len(_only(shares, lambda lobe: lobe.role != "clear")):
        # Where a lobe that reflects nothing takes over, the highlight goes too.
        lit = saturate(Float(sum(reflecting.values())))
        channels["specular"] = channels.get("specular", 1.0) * lit
    if glowing := _having(shares, "emission"):
        channels["emission"] = max(_total(glowing, "emission"), 0.0)
    if fuzzy := _having(shares, "sheen_color"):
        channels["sheen_color"] = _total(fuzzy, "sheen_color")
        channels["sheen_roughness"] = _mean(fuzzy, "sheen_roughness")
    channels |= _normal(s, reflecting or shares, "normal", normal)
    if coated := _having(shares, "clearcoat"):
        channels["clearcoat"] = saturate(_total(coated, "clearcoat"))
        coats = {lobe: share * lobe.clearcoat for lobe, share in coated.items()}
        channels["clearcoat_roughness"] = _mean(coats, "clearcoat_roughness")
        channels |= _normal(s, coats, "clearcoat_normal", normal)
    if brushed := _having(reflecting, "anisotropy"):
        shiny = _only(reflecting, lambda lobe: lobe.role != "diffuse")
        channels["anisotropy"] = _mean(shiny, "anisotropy", 0.0)
        direction = _mean(brushed, lambda lobe: _brushing(s, lobe))
        channels["anisotropy_direction"] = normalize(direction)
    if filmed := _having(reflecting, "iridescence"):
        channels["iridescence"] = _mean(reflecting, "iridescence", 0.0)
        channels["iridescence_thickness"] = _mean(filmed, "iridescence_thickness")
        channels["iridescence_ior"] = next(iter(filmed)).iridescence_ior
    return PBR(**channels)


def _attenuation(volume: BSDF) -> dict[str, Any]:
    absorbed = Color(_total(_having(volume.weights, "absorption"), "absorption"))
    most = _kept(_brightest(absorbed), "absorbed")
    distance = _kept(select(most > 0, _OPTICAL_DEPTH / most, 0.0), "distance")
    return {"attenuation_color": exp(-absorbed * distance), "attenuation_distance": distance}


def _kept(value: Any, name: str) -> Any:
    """A value that is worked out once, however often it is used."""
    return value if isinstance(value, float) else active().settle(value, name)


def _only(shares: Shares, wanted: Callable[[Lobe], bool]) -> Shares:
    return {lobe: share for lobe, share in shares.items() if wanted(lobe)}


def _having(shares: Shares, field: str) -> Shares:
    return _only(shares, lambda lobe: getattr(lobe, field) is not None)


def _get(lobe: Lobe, field: Any, default: Any = None) -> Any:
    value = field(lobe) if callable(field) else getattr(lobe, field)
    return default if value is None else value


def _total(shares: Shares, field: Any, default: Any = None) -> Any:
    return sum((_get(lobe, field, default) * share for lobe, share in shares.items()), 0.0)


def _mean(shares: Shares, field: Any, default: Any = None) -> Any:
    if len(shares) == 1:
        return _get(next(iter(shares)), field, default)
    # As differences from the first, so that equal values give that very value, and need no map.
    weights = {lobe: _kept(share + _TRACE, "weight") for lobe, share in shares.items()}
    first, *rest = (_get(lobe, field, default) for lobe in weights)
    others = zip(rest, list(weights.values())[1:], strict=True)
    return first + sum((value - first) * weight for value, weight in others) / sum(weights.values())


def _coverage(shader: BSDF) -> tuple[dict[str, Any], Shares]:
    """Alpha, and each lobe's share of what is left to see."""
    weights = {lobe: _kept(weight, "weight") for lobe, weight in shader.weights.items()}
    if not (veiled := _having(weights, "alpha")):
        return {}, weights
    clear = _kept(_total(veiled, lambda lobe: 1 - lobe.alpha), "clear")
    if len(weights) == 1 and not shader.is_sum:
        return {"alpha": next(iter(weights)).alpha}, dict.fromkeys(weights, 1.0)
    covers = {
        lobe: _kept(weight * _get(lobe, "alpha", 1.0) + _TRACE * (lobe.role != "clear"), "cover")
        for lobe, weight in weights.items()
    }
    covered = _kept(Float(sum(covers.values())), "covered")
    alpha = 1 - clear
    if shader.is_sum:  # light may be added to a clear surface, where glTF has nothing to hold it
        covered = alpha = _kept(max(alpha, covered / (covered + clear)), "alpha")
    shares = {lobe: _kept(cover / covered, "share") for lobe, cover in covers.items()}
    return {"alpha": saturate(alpha)}, shares


def _brightest(color: Any) -> Any:
    return max(color.r, color.g, color.b)


def _shine(lobe: Lobe) -> Any:
    """The share of light that a lobe's highlight reflects head-on."""
    if lobe.role == "mirror":
        return _brightest(lobe.base_color)
    plain = reflectance(_get(lobe, "ior", 1.5)) * _get(lobe, "specular", 1.0)
    plain *= _brightest(_get(lobe, "specular_color", Color(1)))
    return mix(plain, _brightest(lobe.base_color), _get(lobe, "metallic", 0.0))


def _reflection(shares: Shares) -> dict[str, Any]:
    if not shares:
        return {"base_color": Color(0), "roughness": 1.0, "specular": 0.0}
    shiny = _only(shares, lambda lobe: lobe.role != "diffuse")
    mirrors = _only(shares, lambda lobe: lobe.role == "mirror")
    if mirrors and len(shiny) > 1:  # a little of a mirror outshines a dielectric's highlight
        shiny = {lobe: share * _shine(lobe) for lobe, share in shiny.items()}
    channels = {"roughness": _mean(shiny, "roughness") if shiny else 1.0}
    solid = _only(shares, lambda lobe: lobe.role != "mirror")
    if not solid:
        return channels | {"base_color": _total(mirrors, "base_color"), "metallic": 1.0}
    plain = {
        lobe: _kept(share * (1 - _get(lobe, "metallic", 0.0)), "dielectric")
        for lobe, share in solid.items()
    }
    channels["base_color"] = _total(solid, "base_color")
    channels["metallic"] = _mean(solid, "metallic", 0.0)
    if _having(solid, "transmission"):
        channels["transmission"] = _mean(plain, "transmission", 0.0)
    channels |= _highlight(plain)
    if mirrors:
        channels |= _with_mirrors(channels, _kept(Float(sum(solid.values())), "solid"), mirrors)
    return channels


def _highlight(shares: Shares) -> dict[str, Any]:
    """The dielectrics' highlights, under the one index of refraction that glTF allows."""
    lobes = sorted(shares, key=lambda lobe: (lobe.transmission is None, lobe.role == "diffuse"))
    ior = lobes[0].ior
    channels = {} if ior is None else {"ior": ior}

    def strength(lobe: Lobe) -> Any:
        return 0.0 if lobe.role == "diffuse" else _get(lobe, "specular", 1.0)

    def color(lobe: Lobe) -> Any:
        tint = _get(lobe, "specular_color", Color(1))
        if lobe.ior is ior:
            return tint
        own, common = reflectance(_get(lobe, "ior", 1.5)), reflectance(1.5 if ior is None else ior)
        return tint * select(Float(own) == common, 1.0, Float(own) / common)

    if any(lobe.role == "diffuse" or lobe.specular is not None for lobe in lobes):
        channels["specular"] = _mean(shares, strength)
    shiny = {lobe: shares[lobe] * strength(lobe) for lobe in lobes if lobe.role != "diffuse"}
    if any(lobe.specular_color is not None or lobe.ior is not ior for lobe in shiny):
        channels["specular_color"] = _mean(shiny, color)
    return channels


def _with_mirrors(channels: Mapping[str, Any], whole: Any, mirrors: Shares) -> dict[str, Any]:
    """A mirror that reflects most of the light is a metal. A faint one is a highlight."""
    gloss = _kept(_total(mirrors, "base_color"), "gloss")
    share = _kept(Float(sum(mirrors.values())), "glossy")
    plain = _kept(whole * (1 - channels["metallic"]), "dielectric")
    bright = _brightest(gloss) + _TRACE
    as_metal = _kept(smoothstep(_METAL_FROM, _METAL_TO, bright / (bright + plain)), "as_metal")
    room = _kept(plain + share * (1 - as_metal), "room")
    # Highlights, as multiples of what the index of refraction gives.
    albedo = _total(mirrors, lambda lobe: mirror_albedo(lobe.base_color, lobe.roughness))
    albedo = _kept(albedo * (1 - as_metal), "albedo")
    extra = mirror_color(albedo / room, channels["roughness"])
    extra = extra / reflectance(channels.get("ior", 1.5))
    extra = _kept(extra, "highlight")
    own = _kept(channels.get("specular", 1.0) * plain / room, "specular")
    specular = _kept(min(own + _brightest(extra), 1.0), "specular")
    color = (channels.get("specular_color", Color(1)) * own + extra) / specular
    # glTF dims the base by what the highlight reflects, which the mix has done already.
    left = max(1 - _brightest(albedo), 0.1)
    return {
        "base_color": (channels["base_color"] + gloss * as_metal) / left,
        "metallic": 1 - room / (whole + share),
        "specular": specular,
        "specular_color": select(specular > 0, color, Color(1)),
    }


def _normal(s: Surface, shares: Shares, field: str, default: Any) -> dict[str, Any]:
    normals = [_get(lobe, field, default) for lobe in shares]
    if all(each is None for each in normals):
        return {}
    default = s.world_normal if default is None else default

    def own(lobe: Lobe) -> Any:
        if (given := getattr(lobe, field)) is None:
            return default
        unit = _kept(normalize(Vec3(given)), "normal")
        return select(dot(unit, unit) > 0, unit, default)  # as Cycles does with one of no length

    is_one = all(each is normals[0] for each in normals)
    return {field: s.to_tangent(own(next(iter(shares))) if is_one else _mean(shares, own))}


def _brushing(s: Surface, lobe: Lobe) -> Any:
    tangent = radial_tangent(s) if lobe.tangent is None else Vec3(lobe.tangent)
    along, angle = _kept(normalize(s.to_tangent(tangent).xy), "along"), lobe.anisotropy_turns * tau
    return along * cos(angle) + Vec2(-along.y, along.x) * sin(angle)
