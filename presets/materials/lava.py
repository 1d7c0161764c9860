"""Plates of black crust, adrift on glowing rock."""

from shadeloom import *

CATEGORY = "Ground"


@material
def lava(
    sh: Shader,
    s: Surface,
    heat: Float = param(0.5, min=0, max=1, description="How far the crust has melted"),
    glow: Float = param(2.5, min=0, max=50, description="How bright the hottest rock is"),
    crust: Color = param((0.045, 0.04, 0.038), description="The colour of cold rock"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.clinker = noise(sh.p, scale=7, detail=4, roughness=0.68)
    sh.current = noise(sh.p, scale=1.3, detail=1)
    sh.inset = textures.voronoi_edge(sh.p + 0.25 * sh.current + 0.13 * sh.clinker, scale=2.7)

    # The gaps open wide where a hot current runs beneath, and all but close elsewhere.
    sh.gap = 0.005 + 0.3 * heat * smoothstep(0.3, 0.8, sh.current)
    sh.plate = smoothstep(0, 0.09, sh.inset - 0.5 * sh.gap)
    sh.embers = smoothstep(0.45, 0.25, sh.clinker) * sh.gap * 2.5
    sh.hot = exp(-sh.inset / sh.gap) * mix(0.3, 1.6, sh.clinker) * min(0.5 + 6 * sh.gap, 1.15)
    sh.fire = colors.ramp(
        sh.hot + sh.embers,
        [
            (0.1, (0, 0, 0)),
            (0.35, (0.1, 0.002, 0)),
            (0.65, (0.4, 0.05, 0.001)),
            (1, (0.85, 0.4, 0.02)),
        ],
    )
    return PBR(
        base_color=crust * mix(0.3, 1.7, sh.clinker) * sh.plate,
        roughness=mix(0.9, 0.55, sh.clinker),
        specular=sh.plate,
        emission=sh.fire * glow,
        height=sh.plate * (0.012 + 0.075 * sh.clinker) / scale,
    )
