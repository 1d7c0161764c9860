"""Polished marble, with branching veins that run through the stone."""

from shadeloom import *

CATEGORY = "Stone"


@material
def marble(
    sh: Shader,
    s: Surface,
    color: Color = param((0.78, 0.77, 0.75), description="The colour of the stone"),
    vein_color: Color = param((0.13, 0.135, 0.155), description="The colour of the veins"),
    veins: Float = param(0.5, min=0, max=1, description="How bold the veins are"),
    polish: Float = param(0.9, min=0, max=1, description="From honed to a mirror"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10

    # Veins are healed cracks: the walls of long, slanting cells, bent by turbulence.
    sh.bend = noise(sh.p, scale=0.9, detail=6, roughness=0.56) - 0.5
    sh.slant = dot(sh.p, (0.6, 0.35, 0.72))
    sh.bent = sh.p + Vec3(0.6, 0.35, 0.72) * (2.2 * sh.slant + 2.6 * sh.bend)
    sh.wall = textures.voronoi_edge(sh.bent, scale=0.5)
    sh.cloud = noise(sh.bent + 5, scale=0.8, detail=5, roughness=0.66)

    # They swell and fade along their way, and stain the stone beside them.
    sh.strength = smoothstep(0.35, 0.65, sh.cloud)
    sh.vein = exp(-sh.wall / (0.003 + 0.04 * veins * sh.strength)) * mix(0.2, 0.85, sh.strength)
    sh.stain = exp(-sh.wall * 7) * sh.strength * 0.45 + smoothstep(0.35, 0.75, sh.cloud) * 0.4
    sh.hairline = smoothstep(0.012, 0, abs(sh.cloud - 0.45)) * smoothstep(-0.1, 0.15, sh.bend)
    sh.mineral = saturate(sh.vein + (sh.stain + 0.7 * sh.hairline) * min(veins * 1.5, 1))
    return PBR(
        base_color=mix(color, vein_color, sh.mineral),
        roughness=mix(0.55, 0.04, polish) + 0.08 * sh.vein,
    )
