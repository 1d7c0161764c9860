"""Thick wool in stocking stitch, with stripes of a second yarn."""

from shadeloom import *

CATEGORY = "Cloth and Leather"


@material
def knitted_wool(
    sh: Shader,
    s: Surface,
    color: Color = param((0.42, 0.22, 0.055), description="The colour of the main yarn"),
    stripe_color: Color = param((0.62, 0.58, 0.5), description="The colour of the second yarn"),
    stripes: Float = param(0.25, min=0, max=1, description="The share of rows in the second yarn"),
    fuzz: Float = param(0.5, min=0, max=1, description="How much loose fibre catches the light"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.drift = noise(sh.p, scale=4)
    sh.uv = sh.side.uv * scale * (10, 16) + 0.35 * sh.drift

    # A stitch is a V of two slanting legs, whose feet tuck into the V below.
    sh.across = abs(fract(sh.uv.x) - 0.5) * 2
    sh.rows = (sh.uv.y - 1.25 * sh.across) / 8
    sh.row, sh.within = floor(fract(sh.rows) * 8), fract(fract(sh.rows) * 8)
    sh.leg = sqrt(1 - (2 * sh.within - 1) ** 2) * sin(pi * mix(0.04, 0.96, sh.across)) ** 0.6
    sh.lift = sh.leg * smoothstep(-0.01, 0.03, sh.side.seam * scale)

    sh.luck = hashes.pcg(IVec3(floor(sh.uv.x), floor(sh.rows) * 8 + sh.row, seed))
    sh.twist = Vec2(sh.within * 4.5 + sh.across * 2.5, sh.across * 1.2) + sh.luck.xy * 40
    sh.plies = noise(sh.twist, detail=2, roughness=0.7)
    sh.yarn = select(sh.row + 0.5 < stripes * 8, stripe_color, color)
    return PBR(
        base_color=sh.yarn
        * mix(0.55, 1.45, sh.plies)
        * mix(0.9, 1.1, sh.luck.z)
        * mix(0.2, 1.1, sh.lift),
        roughness=0.95,
        specular=0.1,
        occlusion=mix(0.45, 1, sh.lift),
        sheen_color=sqrt(sh.yarn) * fuzz * 0.7,
        sheen_roughness=0.6,
        height=(0.014 * sh.lift + 0.004 * sh.plies) / scale,
    )
