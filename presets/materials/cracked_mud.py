"""A dried lake bed, split into plates that curl up at their rims."""

from shadeloom import *

CATEGORY = "Ground"


@material
def cracked_mud(
    sh: Shader,
    s: Surface,
    color: Color = param((0.36, 0.24, 0.14), description="The colour of the dry crust"),
    drought: Float = param(0.55, min=0, max=1, description="How wide the cracks have opened"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.crumbs = noise(sh.p, scale=9, detail=4, roughness=0.68)
    sh.patches = noise(sh.p, scale=1.6, detail=1)
    sh.side = projection.box(s)
    sh.uv = sh.side.uv * scale + 0.07 * sh.crumbs + 0.2 * sh.patches
    sh.uv += hashes.to_vec2(IVec2(seed, sh.side.id)) * 20

    # The first cracks go deep. Later ones split each plate, and die out before they cross it.
    sh.plate = textures.voronoi(sh.uv, scale=3.5, randomness=0.9).color
    sh.inset = textures.voronoi_edge(sh.uv, scale=3.5, randomness=0.9)
    sh.inset = min(sh.inset, sh.side.seam * scale * 3.5 + 0.15 * (sh.crumbs - 0.5))
    sh.inset -= drought * 0.11 * sh.patches
    sh.top = smoothstep(-0.025, 0.02, sh.inset)
    sh.later = textures.voronoi_edge(sh.uv + sh.plate.rg * 9, scale=8)
    sh.split = smoothstep(0.04, 0.005, sh.later) * smoothstep(
        0.35, 0.65, sh.patches * 0.5 + sh.plate.b * 0.5
    )
    sh.split *= drought
    sh.curl = (1 - saturate(sh.inset / 0.4)) ** 2

    sh.crust = color * mix(0.65, 1.35, sh.crumbs) * mix(0.88, 1.12, sh.plate.r)
    sh.crust *= mix(Color(0.9, 0.86, 0.8), (1.15, 1.2, 1.28), sh.curl) * (1 - 0.9 * sh.split)
    sh.relief = sh.top * (0.018 + 0.02 * drought * sh.curl) + 0.012 * sh.crumbs - 0.005 * sh.split
    return PBR(
        base_color=mix(color * 0.13, sh.crust, sh.top),
        roughness=0.92,
        occlusion=mix(0.3, 1, sh.top),
        height=sh.relief / scale,
    )
