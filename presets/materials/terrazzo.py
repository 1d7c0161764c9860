"""Chips of coloured marble, set in cement and ground smooth."""

from shadeloom import *

CATEGORY = "Stone"


@material
def terrazzo(
    sh: Shader,
    s: Surface,
    color: Color = param((0.68, 0.65, 0.59), description="The colour of the cement"),
    warm_chips: Color = param((0.52, 0.17, 0.08), description="One colour of the chips"),
    cool_chips: Color = param((0.04, 0.14, 0.13), description="Another"),
    chips: Float = param(0.6, min=0, max=1, description="How closely the chips lie"),
    polish: Float = param(0.8, min=0, max=1, description="From honed to a mirror"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.cloud = noise(sh.p, scale=22, detail=2, roughness=0.65)
    sh.color = var(color * mix(0.88, 1.12, sh.cloud))
    sh.stone = var(0.0)

    # A cell that has shrunk from its walls is a sharp chip. The large ones are laid last.
    sh.count = var(42.0)
    with sh.for_(3):
        sh.place = (sh.p + 0.012 * sh.cloud) * sh.count
        sh.luck = textures.voronoi(sh.place, scale=1).color
        sh.inset = (
            textures.voronoi_edge(sh.place, scale=1)
            - mix(0.42, 0.04, chips * sqrt(sh.luck.g))
            + 0.07
        )
        sh.chip = smoothstep(0, 0.0015 * sh.count, sh.inset) * min(chips * 9, 1)
        sh.kind = colors.ramp(
            sh.luck.r,
            [
                (0, warm_chips),
                (0.25, cool_chips),
                (0.45, sqrt(warm_chips) * 0.85),
                (0.65, (0.8, 0.79, 0.76)),
                (0.85, (0.22, 0.21, 0.2)),
            ],
            "constant",
        )
        sh.color = mix(sh.color, sh.kind * mix(0.7, 1.2, mix(sh.cloud, sh.luck.b, 0.4)), sh.chip)
        sh.stone = max(sh.stone, sh.chip)
        sh.count *= 0.38
    return PBR(base_color=sh.color, roughness=mix(0.55, 0.05, polish) + 0.1 * (1 - sh.stone))
