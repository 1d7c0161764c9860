"""A material as glTF has it, factors times textures, and the shader code that reads one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..bake.maps import DEFAULTS, MAPS, NORMALS, Maps, Slot
from ..edsl.calls.functions import function
from ..edsl.calls.intrinsics import clamp, dot, floor, fract, mix, normalize, select
from ..edsl.calls.shader import Shader
from ..edsl.lib.brdf import OPTIONAL_LOBES
from ..edsl.lib.color import srgb_to_linear
from ..edsl.tracer.inputs import bind, uniform
from ..edsl.types.basic_types import Bool, BVec2, Color, Float, Vec2, Vec3, Vec4
from ..edsl.types.images import Image
from ..edsl.types.packing import Unorm8
from ..edsl.types.pbr import PBR
from ..edsl.types.structs import Struct
from ..geometry.topology import Array

SLOTS: Mapping[str, Slot] = {slot.channel: slot for slots in MAPS.values() for slot in slots}
# What a texture is multiplied by if nothing else is said.
UNIT_FACTORS: Mapping[str, Any] = {name: np.ones_like(DEFAULTS[name]) for name in SLOTS} | {
    "anisotropy_direction": (1.0, 0.0)
}


@dataclass(frozen=True)
class Texture:
    """One way of laying one of a Look's images on a mesh."""

    image: int
    uv_set: int = 0  # the first or the second of the two that a Vertex has
    rows: tuple[tuple[float, ...], ...] = ((1, 0, 0), (0, 1, 0))  # of a transform of the UVs
    wrap: tuple[str, str] = ("clamp", "clamp")  # or "repeat" or "mirror"
    nearest: bool = False

    def sampler(self) -> dict[str, Any]:
        """The fields of its Sampler."""
        return {
            "second_set": self.uv_set == 1,
            "to_u": self.rows[0],
            "to_v": self.rows[1],
            "repeats": [mode == "repeat" for mode in self.wrap],
            "mirrors": [mode == "mirror" for mode in self.wrap],
            "nearest": self.nearest,
        }


class Style(NamedTuple):
    """What a shader is specialised to. Looks that differ only in numbers and pixels share one."""

    images: tuple[int, ...]  # for each distinct Texture
    textured: tuple[tuple[str, int], ...]  # channels, each with its place in `images`
    features: frozenset[str]


@dataclass(frozen=True, eq=False)
class Look:
    """Each channel is its factor, times its texture if it has one."""

    factors: Mapping[str, Any]
    textures: Mapping[str, Texture] = field(default_factory=dict)
    images: tuple[Array, ...] = ()  # (height, width, 4) of uint8, bottom row first
    alpha_mode: str = "OPAQUE"
    cutoff: float = 0.5
    unlit: bool = False

    def has(self, channel: str) -> bool:
        return bool(np.any(self.factors.get(channel, DEFAULTS[channel])))

    @property
    def is_see_through(self) -> bool:
        return self.alpha_mode != "OPAQUE" or (
            self.has("transmission") and not self.has("thickness")
        )

    def style(self) -> Style:
        used = self._distinct()
        features = {*filter(self.has, (*OPTIONAL_LOBES, "transmission")), self.alpha_mode}
        if self.has("transmission") and self.has("thickness"):
            features.add("volume")
        return Style(
            tuple(texture.image for texture in used),
            tuple((name, used.index(self.textures[name])) for name in sorted(self.textures)),
            frozenset(features | ({"unlit"} if self.unlit else set())),
        )

    def values(self) -> dict[str, Any]:
        """The parameters that `read_look` declares."""
        samplers = {f"sampler {n}": each.sampler() for n, each in enumerate(self._distinct())}
        return {"factors": {"height": 0.0, **DEFAULTS, **self.factors}, **samplers}

    def _distinct(self) -> list[Texture]:
        return list(dict.fromkeys(self.textures[name] for name in sorted(self.textures)))


def look_of_maps(maps: Maps) -> Look:
    """What a bake would be in a glTF file."""
    # Reading a constant channel from its map costs nothing, and lets more looks share a shader.
    names = [name for name in maps.images if maps.needs_texture(name)]
    textures = {slot.channel: Texture(n) for n, name in enumerate(names) for slot in MAPS[name]}
    factors = dict(maps.constants)
    for channel in list(textures):
        if channel in factors and channel not in ("occlusion", "roughness", "metallic"):
            del textures[channel]
        else:
            factors[channel] = np.multiply(UNIT_FACTORS[channel], maps.scales.get(channel, 1.0))
    images = tuple(maps.images[name] for name in names)
    return Look(factors, textures, images, maps.alpha_mode, unlit="unlit" in maps.features)


class Sampler(Struct):
    """A Texture on the device."""

    __slots__ = ()
    second_set: Bool
    to_u: Vec3
    to_v: Vec3
    repeats: BVec2
    mirrors: BVec2
    nearest: Bool


@function
def texel_at(sh: Shader, image: Image[Any], how: Sampler, uvs: Vec4) -> Vec4:
    sh.given, sh.size = Vec3(select(how.second_set, uvs.zw, uvs.xy), 1), Vec2(image.size)
    sh.uv = Vec2(dot(how.to_u, sh.given), dot(how.to_v, sh.given))
    sh.uv = select(how.mirrors, 1 - abs(1 - 2 * fract(sh.uv / 2)), sh.uv)
    sh.uv = select(how.repeats, sh.uv, clamp(sh.uv, 0.5 / sh.size, 1 - 0.5 / sh.size))
    sh.uv = select(how.nearest, (floor(sh.uv * sh.size) + 0.5) / sh.size, sh.uv)
    return Vec4(image.sample(sh.uv))


def _applied(slot: Slot, texel: Any, factor: Any) -> Any:
    value = getattr(texel, "xyzw"[slot.first : slot.first + slot.width])
    if slot.channel in NORMALS:
        return normalize((value * 2 - 1) * factor)
    if slot.channel == "anisotropy_direction":  # The factor turns it.
        x, y = value * 2 - 1
        return x * factor + y * Vec2(-factor.y, factor.x)
    if slot.channel == "occlusion":  # The factor is its strength.
        return mix(1.0, value, factor)
    return (srgb_to_linear(Color(value)) if slot.encoding == "srgb" else Float(value)) * factor


@function
def read_look(sh: Shader, uvs: Vec4, vertex_color: Vec4, style: Style) -> PBR:
    sh.factors = uniform("factors", PBR)
    texels = [
        texel_at(bind(f"image {image}", Image[Unorm8[Vec4]]), uniform(f"sampler {n}", Sampler), uvs)
        for n, image in enumerate(style.images)
    ]
    channels = {
        name: _applied(SLOTS[name], texels[n], getattr(sh.factors, name))
        for name, n in style.textured
    }
    for name, tint in (("base_color", Color(vertex_color.xyz)), ("alpha", vertex_color.w)):
        channels[name] = channels.get(name, getattr(sh.factors, name)) * tint
    look: PBR = sh.factors.replace(**channels)
    return look
