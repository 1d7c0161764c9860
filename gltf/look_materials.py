"""A file's own materials, as materials that can be baked."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..bake.maps import DEFAULTS, NORMALS
from ..bake.mesh_maps.facing import SIDE
from ..bake.mesh_maps.shaders import as_data
from ..edsl.calls.intrinsics import mix, normalize, step
from ..edsl.calls.material import Material
from ..edsl.calls.shader import Shader
from ..edsl.lib.geometry import uv_frame
from ..edsl.types.basic_types import Color, Float, Vec2, Vec3, Vec4
from ..edsl.types.pbr import PBR
from ..edsl.types.surface import Surface
from .looks import Style, read_look
from .model_looks import ModelLook

_LOST_WHEN_ROUGH = 0.6  # of a highlight, since facets hide each other
# For each material here, the channels whose textures it reads.
COLORS = ("base_color", "alpha", "emission", "metallic", "roughness", "specular", "specular_color")
OCCLUSION, NORMAL = ("occlusion",), ("normal",)


class Reading(NamedTuple):
    """What a shader that reads a Look is specialised to."""

    style: Style
    uv_sets: tuple[int, ...]
    has_color: bool
    channels: tuple[str, ...]  # those that are not at their defaults
    frames: tuple[tuple[str, str], ...]  # for each normal map, the UVs that it lies on

    def pbr(self, s: Surface) -> PBR:
        uvs = Vec4(*(s.attribute(f"TEXCOORD_{n}", Vec2, (0, 0)) for n in self.uv_sets))
        color = s.attribute("COLOR_0", Vec4, Vec4(1)) if self.has_color else Vec4(1)
        return read_look(uvs, color, self.style)

    def world_normal(self, s: Surface, pbr: PBR, channel: str) -> Vec3:
        uv_map = dict(self.frames).get(channel)
        if uv_map is None:
            return s.world_normal
        side, tilted = s.attribute(SIDE, Float, 1.0), getattr(pbr, channel)
        return Vec3(normalize(Vec3(tilted.xy * side, tilted.z) @ uv_frame(s, uv_map)))


def values_of(found: ModelLook, has_color: bool) -> dict[str, Any]:
    """For any material here. `has_color` is whether the primitive has vertex colours."""
    look, uv_sets = found
    style = look.style()
    differing = (n for n, x in look.factors.items() if not np.allclose(x, DEFAULTS[n]))
    channels = tuple(sorted({*differing, *look.textures, "base_color"}))
    frames = tuple(
        (name, f"TEXCOORD_{uv_sets[look.textures[name].uv_set]}")
        for name in NORMALS
        if name in look.textures
    )
    images = {f"image {number}": look.images[number] for number in style.images}
    reading = Reading(style, uv_sets, has_color, channels, frames)
    return {"reading": reading, "cutoff": look.cutoff, **look.values(), **images}


@Material
def as_in_file(sh: Shader, s: Surface, reading: Reading, cutoff: Float = Float(0.5)) -> PBR:
    """All of its look."""
    sh.pbr, features = reading.pbr(s), reading.style.features
    channels = {name: getattr(sh.pbr, name) for name in reading.channels if name != "alpha"}
    for name in channels.keys() & NORMALS:
        channels[name] = s.to_tangent(reading.world_normal(s, sh.pbr, name))
    if "OPAQUE" not in features:
        channels["alpha"] = step(cutoff, sh.pbr.alpha) if "MASK" in features else sh.pbr.alpha
    return PBR(**channels, **({"unlit": 1.0} if "unlit" in features else {}))


@Material
def reflected(sh: Shader, s: Surface, reading: Reading, cutoff: Float = Float(0.5)) -> PBR:
    """The share of even light that it gives back, highlights included, and what it emits."""
    sh.pbr = reading.pbr(s)
    sh.gloss = ((sh.pbr.ior - 1) / (sh.pbr.ior + 1)) ** 2 * sh.pbr.specular * sh.pbr.specular_color
    sh.gloss = sh.gloss * (1 - sh.pbr.metallic) * (1 - _LOST_WHEN_ROUGH * sh.pbr.roughness**2)
    sh.glossy = mix(sh.pbr.base_color, Color(1), sh.gloss)
    return PBR(base_color=sh.glossy, alpha=sh.pbr.alpha, emission=sh.pbr.emission)


@Material
def own_occlusion(s: Surface, reading: Reading, cutoff: Float = Float(0.5)) -> PBR:
    return PBR(occlusion=reading.pbr(s).occlusion)


@Material
def shading_normal(s: Surface, reading: Reading, cutoff: Float = Float(0.5)) -> PBR:
    """In the world, as a mesh map."""
    return as_data(reading.world_normal(s, reading.pbr(s), "normal") * 0.5 + 0.5)
