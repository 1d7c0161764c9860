"""The pass that shades what the rays met, for one Look, and the pass that develops a picture."""

from __future__ import annotations

from typing import Any

from ..edsl.calls.bits import is_finite
from ..edsl.calls.functions import function
from ..edsl.calls.intrinsics import all, dot, max, min, mix, saturate, select
from ..edsl.calls.shader import Shader, var
from ..edsl.calls.threads import thread_index
from ..edsl.lib.brdf import Features, Lobes, lobes_of, reflected
from ..edsl.lib.color import linear_to_srgb
from ..edsl.lib.microfacets import schlick
from ..edsl.tracer.inputs import bind, uniform
from ..edsl.types.basic_types import Color, Float, IVec2, Vec3, Vec4
from ..edsl.types.buffers import Buffer, Output
from ..edsl.types.images import Image
from ..edsl.types.matrices import Mat3
from ..edsl.types.packing import Unorm8
from ..edsl.types.pbr import PBR
from ..gltf.looks import Style, read_look
from ..runtime.kernel import kernel
from .albedos import conserved
from .camera import View, pixel_of, ray_through
from .casting import ENVIRONMENT_RAYS, Seen, corners_of
from .lights import Lamp, light_from
from .studio import Environment, lit_by_environment, seen_through

BOUNCE = 0.6  # A hidden sky is replaced by the surface's own colour, this brightly lit.


@function
def lit(
    sh: Shader, lobes: Lobes, pbr: PBR, seen: Seen, point: Vec3, view: View, features: Features
) -> Color:
    sh.radiance = var(pbr.emission * (1 - lobes.coat))
    if "environment" in features:
        sh.open = Vec4(*(1 - Float(seen.blocked >> n & 1) for n in range(ENVIRONMENT_RAYS)))
        sh.sky = mix(BOUNCE * max(pbr.base_color), 1, sh.open.w * pbr.occlusion)
        environment, unshadowed = uniform("environment", Environment), Vec4(sh.open.xyz, sh.sky)
        sh.radiance += lit_by_environment(lobes, environment, unshadowed, view.sample, features)
    if "lamps" in features:
        lamps = bind("lamps", Buffer[Lamp])
        with sh.for_(lamps.count) as number:
            sh.light, _, sh.strength = light_from(lamps[number], point)
            sh.arrives = 1 - Float(seen.lamps_blocked >> number & 1)
            sh.radiance += reflected(lobes, sh.light, features) * sh.strength * sh.arrives
    return sh.radiance


@function
def transmitted(sh: Shader, lobes: Lobes, pbr: PBR) -> Color:
    """The share of the light from behind that gets through."""
    sh.enters = 1 - mix(lobes.dielectric.x, lobes.dielectric.y, schlick(lobes.view.z))
    sh.left = pbr.attenuation_color ** (pbr.thickness / pbr.attenuation_distance)
    sh.layers = (1 - pbr.metallic) * lobes.under_sheen * (1 - lobes.coat)
    return pbr.base_color * sh.left * (pbr.transmission * sh.enters * sh.layers)


def _alpha(pbr: Any, features: Features) -> Any:
    if "MASK" in features:
        return Float(pbr.alpha >= uniform("cutoff", Float))
    return saturate(pbr.alpha) if "BLEND" in features else Float(1)


@kernel
def shade(
    sh: Shader,
    view: View,
    run: IVec2,
    seen: Buffer[Seen],
    albedos: Image[Vec3],
    paths: Output[Vec4],
    sums: Output[Vec4],
    style: Style,
) -> None:
    """Adds to `sums` where a triangle of the `run` is seen, and moves the paths on past it."""
    features = style.features
    sh.seen = seen[thread_index()]
    with sh.if_((sh.seen.triangle < run.x) | (sh.seen.triangle >= run.y)):
        sh.return_()
    corners = corners_of(sh.seen.triangle, sh.seen.weights)
    for name in ("position", "tangent", "bitangent", "normal", "uvs", "color"):
        setattr(sh, name, sum(getattr(vertex, name) * share for vertex, share in corners))
    sh.pbr = read_look(sh.uvs, sh.color, style)
    sh.radiance, sh.passes = sh.pbr.base_color, Color(0)
    if "unlit" not in features:
        sh.frame = Mat3(sh.tangent, sh.bitangent, sh.normal) * sh.seen.side
        sh.to_eye = -ray_through(view, pixel_of(view, thread_index()))
        sh.lobes = conserved(lobes_of(sh.pbr, sh.frame, sh.to_eye, features), albedos, features)
        sh.radiance = lit(sh.lobes, sh.pbr, sh.seen, sh.position, view, features)
        if {"volume", "environment"} <= features:
            environment = uniform("environment", Environment)
            sh.behind = seen_through(sh.lobes, sh.pbr.ior, environment, view.sample)
            sh.radiance += transmitted(sh.lobes, sh.pbr) * sh.behind
        elif "transmission" in features and "volume" not in features:
            sh.passes = transmitted(sh.lobes, sh.pbr)
    sh.alpha = _alpha(sh.pbr, features)
    sh.before = select(view.layer == 0, 1.0, paths[thread_index()].xyz)
    sh.after = sh.before * mix(Vec3(1), Vec3(sh.passes), sh.alpha)
    sh.added = Vec4(
        sh.before * Vec3(sh.radiance) * sh.alpha, dot(sh.before - sh.after, Vec3(1 / 3))
    )
    sums[thread_index()] += select(all(is_finite(sh.added)), sh.added, 0.0)
    paths[thread_index()] = Vec4(sh.after, sh.seen.distance)


@function
def pbr_neutral(sh: Shader, color: Color) -> Color:
    """Khronos PBR Neutral: base colours come out as they went in, and highlights roll off."""
    start, desaturation = 0.76, 0.15
    sh.least = min(color)
    sh.lowered = color - select(sh.least < 0.08, sh.least - 6.25 * sh.least**2, 0.04)
    sh.peak = max(sh.lowered)
    sh.new_peak = 1 - (1 - start) ** 2 / (sh.peak + 1 - 2 * start)
    sh.paling = 1 - 1 / (desaturation * (sh.peak - sh.new_peak) + 1)
    sh.squeezed = mix(sh.lowered * sh.new_peak / sh.peak, Color(sh.new_peak), sh.paling)
    return select(sh.peak < start, sh.lowered, sh.squeezed)


@kernel
def develop(sh: Shader, linear: Buffer[Vec4], pixels: Output[Unorm8[Vec4]]) -> None:
    """From premultiplied light to a PNG's straight sRGB."""
    sh.light = linear[thread_index()]
    sh.shown = pbr_neutral(Color(max(sh.light.xyz, 0) / sh.light.w))
    pixels[thread_index()] = Vec4(Vec3(linear_to_srgb(sh.shown)), sh.light.w)
