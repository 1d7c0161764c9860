"""One material over another: what the sidebar's layers do, for scripts."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from ..calls.feeding import as_image
from ..calls.functions import function
from ..calls.intrinsics import all, max, mix, normalize, saturate, select, smoothstep
from ..calls.shader import Shader
from ..tracer.body import active
from ..types.basic_types import Bool, Color, Float, Vec3
from ..types.conversion import lift
from ..types.pbr import PBR
from ..types.surface import Surface
from .blending import MODES
from .lattice import check_choice, known
from .pictures import boxed, decal, mapped, painted
from .sdf import smooth_min

__all__ = ["as_image", "blend", "boxed", "combine", "decal", "fill", "levels", "mapped", "painted"]

BUMP_MODES = ("add", "cover", "height")
NUMBER_MODES = ("mix", "multiply", "add", "subtract", "lighten", "darken", "screen", "overlay")
USUAL_CHANNELS = ("color", "metallic", "roughness", "bump", "emission", "other")

_OWN_FIELDS = {
    "color": ("base_color",),
    "metallic": ("metallic",),
    "roughness": ("roughness",),
    "bump": ("height", "normal"),
    "emission": ("emission",),
    "alpha": ("alpha",),
}
# glTF holds one value of these for a whole material, so no mask can choose between two.
_UNIFORM_FIELDS = ("ior", "attenuation_color", "attenuation_distance", "iridescence_ior")
_NAMED = {"unlit", *(name for names in _OWN_FIELDS.values() for name in names)}
CHANNELS: Mapping[str, tuple[str, ...]] = _OWN_FIELDS | {
    "other": tuple(name for name in PBR._fields if name not in _NAMED)
}


@function
def mix_by_height(sh: Shader, base: PBR, top: PBR, mask: Float, softness: Float) -> PBR:
    sh.half, sh.mask = max(softness, 0) / 2, saturate(mask)
    sh.share = smoothstep(-sh.half, sh.half, top.height - base.height) * sh.mask
    # Mixing the heights by that share would dig a moat where they meet.
    sh.higher = -smooth_min(-base.height, -top.height, sh.half)
    sh.mixed = mix(base, top, sh.share)
    color = max(sh.mixed.base_color, 0)  # a GPU's mix can end just past black
    return sh.mixed._with({"base_color": color, "height": mix(base.height, sh.higher, sh.mask)})


def blend(
    below: PBR,
    layer: PBR,
    mask: Any = 1.0,
    *,
    mode: str = "mix",
    surface_mode: str = "mix",
    bump: str = "add",
    strength: Any = 1.0,
    level: Any = 0.0,
    softness: Any = 0.001,
    channels: Collection[str] = USUAL_CHANNELS,
) -> PBR:
    """`layer` over `below`, where `mask` is 1.

    `mode` is one of Blender's blend modes, for the colour. `surface_mode` is for metallic and
    roughness. The layer's bumps are multiplied by `strength` and raised by `level`. They "add" to
    those below, or "cover" them. By "height", the layer shows only where it is the higher, and
    fades in over `softness`. Unless `channels` has "alpha", the layer's alpha is part of its mask.
    """
    check_choice("blend", "mode", mode, MODES)
    check_choice("blend", "surface_mode", surface_mode, NUMBER_MODES)
    check_choice("blend", "bump", bump, BUMP_MODES)
    chosen = [channels] if isinstance(channels, str) else list(channels)
    for channel in chosen:
        check_choice("blend", "channel", channel, CHANNELS)
    # These can make something other than the default out of two defaults.
    changes = {"color": mode != "mix", "bump": known(lift(level, "level")) != 0}
    changes |= dict.fromkeys(("metallic", "roughness"), surface_mode != "mix")
    active().trace.channels.update(CHANNELS[name][0] for name in chosen if changes.get(name))
    how = mode, surface_mode, bump, tuple(name for name in CHANNELS if name in chosen)
    return blend_layer(below, layer, mask, strength, level, softness, how)


@function
def blend_layer(
    sh: Shader,
    below: PBR,
    layer: PBR,
    mask: Float,
    strength: Float,
    level: Float,
    softness: Float,
    how: tuple[str, str, str, tuple[str, ...]],
) -> PBR:
    mode, surface_mode, bump, channels = how
    sh.cover = saturate(mask if "alpha" in channels else mask * layer.alpha)
    sh.top = layer.height * strength + level
    if bump == "height":
        sh.half = max(softness, 0) / 2
        sh.share = sh.cover * smoothstep(-sh.half, sh.half, sh.top - below.height)
        height = mix(below.height, -smooth_min(-below.height, -sh.top, sh.half), sh.cover)
    else:
        sh.share = sh.cover
        height = below.height * (1 if bump == "add" else 1 - sh.share) + sh.top * sh.share
    modes = {"base_color": mode, "metallic": surface_mode, "roughness": surface_mode}
    fields = {}
    for name in (name for channel in channels for name in CHANNELS[channel]):
        under, over = getattr(below, name), getattr(layer, name)
        if name == "height":
            fields[name] = height
        elif name == "normal":
            kept = 1.0 if bump == "add" else 1 - sh.share
            fields[name] = added_slopes(under, kept, over, strength * sh.share)
        elif name in modes:
            fields[name] = max(MODES[modes[name]](under, over, sh.share), 0)
        elif name in _UNIFORM_FIELDS:
            fields[name] = select(all(under == PBR._defaults[name]), over, under)
        else:
            fields[name] = mix(under, over, sh.share)
    return below._with(fields)


@function
def added_slopes(sh: Shader, a: Vec3, of_a: Float, b: Vec3, of_b: Float) -> Vec3:
    """The normal of a sum of heights, whose slopes add up where their normals do not."""
    sh.slope = a.xy * (of_a / max(a.z, 0.01)) + b.xy * (of_b / max(b.z, 0.01))
    return Vec3(normalize(Vec3(sh.slope, 1)))


@function
def fill(
    s: Surface,
    color: Color = Color(0.8),
    metallic: Float = Float(0),
    roughness: Float = Float(0.5),
    emission: Color = Color(0),
) -> PBR:
    """A layer that is the same all over."""
    return PBR(base_color=color, metallic=metallic, roughness=roughness, emission=emission)


@function
def levels(
    sh: Shader,
    mask: Float,
    low: Float = Float(0),
    high: Float = Float(1),
    gamma: Float = Float(1),
    invert: Bool = Bool(False),
) -> Float:
    """A mask stretched so that `low` gives 0 and `high` gives 1. A greater `gamma` lightens it."""
    sh.stretched = select(high == low, Float(mask > low), saturate((mask - low) / (high - low)))
    sh.bent = select(gamma == 1, sh.stretched, sh.stretched ** (1 / max(gamma, 0.01)))
    return Float(select(invert, 1 - sh.bent, sh.bent))


@function
def combine(mask: Float, other: Float, mode: str = "multiply", opacity: Float = Float(1)) -> Float:
    """Two masks as one: by mix, multiply, add, subtract, lighten, darken, screen or overlay."""
    check_choice("combine", "mode", mode, NUMBER_MODES)
    return Float(saturate(MODES[mode](mask, other, opacity)))
