"""Cast concrete, with air holes, rain streaks, and grit where its edges have chipped."""

from shadeloom import *

CATEGORY = "Masonry"
TILE_FACING = "front"


@material
def concrete(
    sh: Shader,
    s: Surface,
    color: Color = param((0.32, 0.315, 0.3), description="The colour of the cement"),
    holes: Float = param(0.5, min=0, max=1, description="How many air holes there are"),
    age: Float = param(0.5, min=0, max=1, description="How stained and chipped it is"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.clouds = noise(sh.p, scale=2, detail=5, roughness=0.82)
    sh.sand = noise(sh.p, scale=45, detail=1, roughness=0.8)
    sh.streaks = noise(sh.p, scale=(7, 7, 0.6), detail=2, roughness=0.7)

    # A bubble sits at each site. Most are tiny, and they gather where the clouds are dark.
    bubble = textures.voronoi(sh.p, scale=19)
    sh.radius = (bubble.color.r**3 + 1.5 * (0.6 - sh.clouds)) * 0.7 * holes
    sh.hole = smoothstep(0, 0.08, sh.radius - bubble.distance + 0.55 * (sh.sand - 0.5))
    sh.chipped = smoothstep(0.63, 0.65, sh.clouds + age * (0.02 * s.curvature + 0.04))

    sh.cement = color * mix(0.6, 1.35, smoothstep(0.3, 0.7, sh.clouds)) * mix(0.65, 1.35, sh.sand)
    sh.grit = color * mix(0.5, 1.5, smoothstep(0.35, 0.65, sh.sand))
    sh.dirt = smoothstep(0.45, 0.75, sh.streaks) + smoothstep(0, -8, s.curvature)
    sh.stain = mix(Color(1), (0.4, 0.37, 0.32), saturate(sh.dirt * age))
    return PBR(
        base_color=mix(sh.cement, sh.grit, sh.chipped) * sh.stain * (1 - 0.55 * sh.hole),
        roughness=mix(0.7, 0.95, max(sh.sand, sh.chipped)),
        occlusion=1 - 0.5 * sh.hole,
        height=(mix(0.002, 0.005, sh.chipped) * sh.sand - 0.002 * sh.chipped - 0.004 * sh.hole)
        / scale,
    )
