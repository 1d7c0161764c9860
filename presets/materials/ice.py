"""Melting ice, with feathered cracks, trapped bubbles, and frost on its edges."""

from shadeloom import *

CATEGORY = "Ground"


@material
def ice(
    sh: Shader,
    s: Surface,
    color: Color = param((0.3, 0.63, 0.86), description="The colour of deep ice"),
    cracks: Float = param(0.7, min=0, max=1, description="How white the cracks are"),
    frost: Float = param(0.4, min=0, max=1, description="How much of it is frosted"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.swell = noise(sh.p, scale=4, detail=1, roughness=0.4)
    sh.rime = noise(sh.p, scale=2.5, detail=5, roughness=0.72)
    sh.sugar = noise(sh.p, scale=70)

    # A crack is a sheet that slants down under one of its two sides, and fades as it sinks.
    sh.bent = sh.p + 0.06 * sh.rime
    sh.wall = textures.voronoi_edge(sh.bent, scale=2.1)
    shard = textures.voronoi(sh.bent, scale=2.1)
    sh.ribs = noise(normalize(sh.bent - shard.position) * 9 + Vec3(shard.color) * 9, detail=1)
    sh.sheet = exp(-sh.wall / (0.004 + 0.8 * shard.color.r**2 * sh.ribs**2))
    sh.hairline = smoothstep(0.006, 0, abs(sh.swell + 0.15 * sh.rime - 0.55)) * shard.color.g
    sh.broken = cracks * (sh.sheet * smoothstep(0.25, 0.6, sh.rime) + 0.6 * sh.hairline)
    sh.bubbles = 0.6 * smoothstep(0.74, 0.85, sh.sugar + 0.4 * (sh.swell - 0.55))

    sh.cold = sh.rime + 0.15 * smoothstep(2, 10, s.curvature) + 0.12 * (sh.sugar - 0.5)
    sh.frosted = smoothstep(0, 0.3, sh.cold - mix(0.72, 0.25, frost))
    sh.white = saturate(sh.broken + sh.bubbles + sh.frosted)
    return PBR(
        base_color=mix(
            color ** mix(1.5, 0.25, smoothstep(0.25, 0.7, sh.rime)), (0.86, 0.93, 0.97), sh.white
        ),
        roughness=mix(0.05, 0.55, sh.frosted**2),
        ior=1.31,
        specular_color=Color(3),  # The flaws below its surface throw light back too.
        transmission=0.65 * (1 - sh.white),
        thickness=0.5 / scale,
        height=(0.05 * sh.swell + 0.003 * sh.sugar * sh.frosted) / scale,
    )
