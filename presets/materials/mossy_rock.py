"""Fractured rock with lichen, and cushions of moss on top and in its hollows."""

from shadeloom import *

CATEGORY = "Stone"


@material
def mossy_rock(
    sh: Shader,
    s: Surface,
    rock_color: Color = param((0.18, 0.172, 0.16), description="The colour of the stone"),
    moss_color: Color = param((0.07, 0.11, 0.025), description="The colour of the moss"),
    growth: Float = param(0.5, min=0, max=1, description="How much the moss covers"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.crags = noise(sh.p, scale=3, detail=5, roughness=0.66)
    sh.tufts = noise(sh.p, scale=42, detail=1, roughness=0.8)
    sh.clumps = noise(sh.p + 4, scale=4.5, detail=2)

    # Manhattan distance falls away in flat facets, as broken stone does.
    block = textures.voronoi(sh.p + 0.25 * sh.crags, scale=(1.8, 1.8, 3), metric="manhattan")

    sh.relief = 0.13 * sh.crags + 0.1 * (1.2 - block.distance)
    sh.lichen = smoothstep(0.66, 0.69, sh.clumps + 0.25 * (sh.tufts - 0.5))
    sh.stone = rock_color * mix(0.1, 1.9, sh.crags) * mix(0.75, 1.25, block.color.r)
    sh.stone *= mix(1.15, 0.4, smoothstep(0.6, 1.35, block.distance))
    sh.rock = PBR(
        base_color=mix(sh.stone * mix(0.7, 1.3, sh.tufts), (0.42, 0.44, 0.35), 0.7 * sh.lichen),
        roughness=0.8,
        height=sh.relief / scale,
    )

    # Moss is a second, gentler ground. It rises where it is damp, and shows where it is the higher.
    sh.damp = 0.016 * s.world_normal.z + mix(-0.075, 0.068, growth)
    sh.damp += 0.04 * (1 - s.ambient_occlusion(0.3, 16, only_local=True))
    sh.cushion = 0.5 * sh.relief + 0.08 * (1 - sh.clumps) + 0.015 * sh.tufts
    sh.tips = smoothstep(0.3, 0.7, mix(1 - sh.clumps, sh.tufts, 0.55))
    sh.moss = PBR(
        base_color=moss_color * mix(Color(0.25, 0.28, 0.3), (2.1, 1.7, 1.1), sh.tips),
        roughness=1,
        specular=0.2,
        height=(sh.cushion + sh.damp) / scale,
    )
    return sh.rock.layered(sh.moss, softness=0.006 / scale)
