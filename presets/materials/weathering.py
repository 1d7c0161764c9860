"""Pale stone on which rain has run down the mesh itself, and left dark streaks."""

from shadeloom import *

CATEGORY = "Stone"
TILE_FACING = "front"

run_off = load_kernel("run_off")


@material
def weathering(
    sh: Shader,
    s: Surface,
    color: Color = param((0.56, 0.52, 0.44), description="The colour of the clean stone"),
    stain_color: Color = param((0.03, 0.03, 0.026), description="The colour of the streaks"),
    amount: Float = param(0.6, min=0, max=1, description="How dark the streaks have grown"),
    reach: Float = param(0.5, min=0.02, max=2, description="The longest run, in object sizes"),
    wind: Float = param(0.35, min=0, max=2, description="Drives the rain under what overhangs"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    streaks = computed(run_off, reach=reach, wind=wind, seed=seed)
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.clouds = noise(sh.p, scale=2.5, detail=4, roughness=0.65)
    sh.grains = noise(sh.p, scale=70, detail=1)
    sh.runs = streaks.sample(s.world_position) * mix(0.6, 1.4, sh.grains)

    # What faces the sky keeps the dust that the streaks are made of.
    sh.dust = smoothstep(0.45, 1, s.world_normal.z) * smoothstep(0.3, 0.7, sh.clouds)
    sh.dark = saturate(1.8 * amount * (sh.runs + 0.25 * sh.dust))
    sh.stone = color * mix(0.75, 1.25, sh.clouds) * mix(0.88, 1.12, sh.grains)
    sh.fringe = mix(sh.stone, sh.stone * Color(0.58, 0.55, 0.46), saturate(2 * sh.dark))
    return PBR(
        base_color=mix(sh.fringe, stain_color, sh.dark),
        roughness=mix(0.9, 0.65, sh.dark),
        height=(0.004 * sh.clouds + 0.0007 * sh.grains) / scale,
    )
