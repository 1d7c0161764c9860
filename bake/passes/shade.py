"""The fused pass: evaluates a material at each covered texel, and writes every map."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...edsl.calls.bits import is_finite
from ...edsl.calls.functions import function
from ...edsl.calls.intrinsics import all, length, max, min, select, sqrt
from ...edsl.calls.kernel import trace_kernel
from ...edsl.calls.material import Material
from ...edsl.calls.shader import Shader, var
from ...edsl.derivatives import surfaces
from ...edsl.lib.lattice import counting
from ...edsl.lib.normals import with_height_in_normal
from ...edsl.masks import supply_masks
from ...edsl.program import Program
from ...edsl.tracer.body import Body, active
from ...edsl.tracer.inputs import bind, uniform
from ...edsl.types.basic_types import Float, Int, IVec2, UInt, Vec2
from ...edsl.types.buffers import Buffer
from ...edsl.types.pbr import PBR, in_range
from ...edsl.types.structs import Struct
from ...edsl.types.surface import Surface
from ..maps import DEFAULTS, NORMALS
from .encode import HAS_DIM_GLOW, HEIGHT_MAP, MAP_PREFIX, map_annotation, store_maps
from .interpolate import Placement, Triangle, even_step, surface_at, weights_near
from .keys import BLOCK, index_of, is_covered, is_inside
from .margin import listed_texel
from .mask_lookup import from_layers
from .report import probe, report

# Within an island, a sample may lie this many triangles beyond its texel's own.
_INNER_SLACK = 2.0
_GLARE = 1.0  # the emission at which a sample beside a dim glow counts for half
_MOST_GLARE = 20.0  # so that all glaring samples count alike


class Sums(Struct, fields=PBR._fields):
    """Every channel, added up over a texel's samples."""

    __slots__ = ()


@dataclass(frozen=True)
class Variant:
    """The settings that change the pass's source."""

    filtered: bool
    bits: int
    height_map: bool


def shading_program(
    material: Material, fixed: Mapping[str, Any], target: str, variant: Variant
) -> Program:
    """The pass for a material, traced once."""

    def fill(body: Body) -> None:
        if variant.filtered:
            surfaces.allow_fading(body)
        _shade(Shader(body), material, fixed, variant)

    def fill_for_derivatives(body: Body) -> None:
        surfaces.expect_derivatives(body)
        fill(body)

    def trace() -> Program:
        name, workgroup = f"bake_{material.name}", (BLOCK**2, 1, 1)
        program = trace_kernel(name, target, workgroup, fill)
        if surfaces.READ not in program.reads:
            return program
        return trace_kernel(name, target, workgroup, fill_for_derivatives)

    return material.cached((target, variant), fixed, trace)


def _sample(
    sh: Shader, point: Any, slack: Any, material: Material, fixed: Mapping[str, Any]
) -> dict[str, Any]:
    placement, step = uniform("bake:placement", Placement), uniform("bake:step", Float)
    at = sh.triangle, sh.index, weights_near(sh.triangle, point, slack), placement
    s = surface_at(*at, step)
    if surfaces.READ in active().trace.reads:
        # A Surface has one size for its texel, which must be as many steps along each axis.
        s = surface_at(*at, even_step(sh.triangle, s))
    return channels_at(sh, s, material, fixed)


def channels_at(
    sh: Shader, s: Surface, material: Material, fixed: Mapping[str, Any]
) -> dict[str, Any]:
    """The channels that the material sets, each in its range."""
    supply_masks(from_layers)
    sh.pbr = with_height_in_normal(s, material, dict(fixed), in_loop=True)
    channels = {}
    for name in PBR._fields:
        if name in active().trace.channels:
            value = getattr(sh.pbr, name)
            sh.finite = all(is_finite(value))
            sh.all_finite &= sh.finite
            setattr(sh, name, select(sh.finite, in_range(name, value), PBR._defaults[name]))
            channels[name] = getattr(sh, name)
    return channels


def slack_of(sh: Shader) -> Any:
    """For `weights_near`. At an island's edge, samples stay on the texel's triangle."""
    size, keys = uniform("bake:size", IVec2), bind("bake:keys", Buffer[UInt])
    neighbours = (keys[max(sh.at + offset, 0)] for offset in (0, -1, 1, -size.x, size.x))
    is_inner = all(map(is_inside, neighbours)) & all((sh.texel > 0) & (sh.texel < size - 1))
    return select(is_inner, _INNER_SLACK, 0.0)


def _filtered(sh: Shader, material: Material, fixed: Mapping[str, Any]) -> dict[str, Any]:
    """The mean over the texel."""
    sh.slack = slack_of(sh)
    offsets = bind("bake:offsets", Buffer[Vec2])
    sh.total = var(Sums)
    sh.glow_weights = var(0.0)
    for sample in counting(sh, "sample", 0, offsets.count - 1):
        channels = _sample(sh, Vec2(sh.texel) + 0.5 + offsets[sample], sh.slack, material, fixed)
        if "emission" in channels:
            # After Karis: one glaring sample must not turn a texel of a dim glow white.
            sh.glare = min(max(channels["emission"]) / _GLARE, _MOST_GLARE)
            sh.weight = 1 / (1 + sh.glare * uniform(HAS_DIM_GLOW, Float, 0.0))
            sh.glow_weights += sh.weight
            channels["emission"] *= sh.weight
        for name in channels:
            setattr(sh.total, name, getattr(sh.total, name) + channels[name])
    sh.share = 1 / Float(offsets.count)
    means = {name: getattr(sh.total, name) * sh.share for name in channels}
    if "emission" in means:
        means["emission"] = sh.total.emission / sh.glow_weights
    return filtered_means(means, True)


def filtered_means(means: dict[str, Any], roughens: bool) -> dict[str, Any]:
    """A texel's channels, from the means of its samples."""
    for normal, roughness in zip(NORMALS, ("roughness", "clearcoat_roughness"), strict=True):
        if roughens and normal in means and (normal == "normal" or "clearcoat" in means):
            means[roughness] = roughened(
                means.get(roughness, DEFAULTS[roughness]), length(means[normal])
            )
    if roughens and "normal" in means:
        # A matte surface takes in light by its mean normal, whose length a normal map cannot hold.
        matte = (1 - means.get("metallic", 0.0)) * (1 - means.get("transmission", 0.0))
        lost = (1 - length(means["normal"])) * matte * uniform("bake:dims grain", Float, 0.0)
        color = means.get("base_color", PBR._defaults["base_color"])
        means["base_color"] = color * (1 - lost)
    return {name: in_range(name, mean) for name, mean in means.items()}


@function
def roughened(sh: Shader, roughness: Float, mean_normal_length: Float) -> Float:
    """Toksvig's rule: normals that disagree within a texel widen its highlight."""
    sh.variance = max(1 - mean_normal_length - 1e-5, 0) / max(mean_normal_length, 1e-3)
    return select(sh.variance > 0, sqrt(sqrt(roughness**4 + 2 * sh.variance)), roughness)


def find_triangle(sh: Shader) -> None:
    """Name this thread's texel, index and triangle, or return if it is not in this chunk."""
    size, keys = uniform("bake:size", IVec2), bind("bake:keys", Buffer[UInt])
    triangles = bind("bake:triangles", Buffer[Triangle])
    sh.texel = listed_texel(bind("bake:blocks", Buffer[IVec2]))
    sh.at = sh.texel.y * size.x + sh.texel.x
    sh.key = keys[sh.at]
    sh.index = index_of(sh.key) - uniform("bake:first triangle", Int)
    is_ours = is_covered(sh.key) & (sh.index >= 0) & (sh.index < triangles.count)
    with sh.if_(~(is_ours & all(sh.texel < size))):
        sh.return_()
    sh.triangle = triangles[sh.index]


def _shade(sh: Shader, material: Material, fixed: Mapping[str, Any], variant: Variant) -> None:
    find_triangle(sh)
    sh.all_finite = var(True)
    if variant.filtered:
        channels = _filtered(sh, material, fixed)
    else:
        channels = _sample(sh, Vec2(sh.texel) + 0.5, 0.0, material, fixed)
    write_texel(sh, channels, variant)


def write_texel(sh: Shader, channels: Mapping[str, Any], variant: Variant) -> None:
    store_maps(sh.texel, channels, variant.bits)
    if variant.height_map:
        image = bind(MAP_PREFIX + HEIGHT_MAP, map_annotation(HEIGHT_MAP, variant.bits))
        image[sh.texel] = channels.get("height", 0.0)
    probe(sh, sh.texel, channels)
    report(sh, sh.all_finite, channels)
