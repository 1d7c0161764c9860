"""Lacquered walnut, with a flowing figure and dark streaks. The trunk runs along X."""

from shadeloom import *

CATEGORY = "Wood"


@material
def walnut(
    sh: Shader,
    s: Surface,
    color: Color = param((0.17, 0.075, 0.032), description="The colour of the heartwood"),
    figure: Float = param(0.5, min=0, max=1, description="From straight grain to burl"),
    lacquer: Float = param(0.8, min=0, max=1, description="From oiled to a full gloss"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    trunk = patterns.mirrored(s.position)
    sh.from_pith = (trunk.yz + trunk.x * Vec2(-0.08, 0.15)) * scale + (-0.3, 0.6)
    sh.swirl = noise(sh.p, scale=(0.7, 1.5, 1.5), detail=3, roughness=0.45)
    sh.radius = length(sh.from_pith) + mix(0.1, 1.1, figure) * sh.swirl

    # Noise of the radius alone gives bands of every width, and all of them follow the rings.
    sh.bands = noise(Vec2(sh.radius * 6, sh.p.x * 0.3), detail=4, roughness=0.7)
    sh.lines = smoothstep(0.4, 0.9, fract(sh.radius * 26)) * smoothstep(
        1, 0.9, fract(sh.radius * 26)
    )
    sh.fibres = noise(sh.p, scale=(5, 110, 110), detail=1)
    sh.wood = colors.ramp(
        sh.bands, [(0.3, color * (0.25, 0.25, 0.3)), (0.5, color), (0.72, color * (1.7, 2, 2.1))]
    )
    return PBR(
        base_color=sh.wood * (1 - 0.4 * sh.lines) * mix(0.5, 1.5, sh.fibres),
        roughness=mix(0.6, 0.4, sh.fibres),
        specular=1 - 0.8 * lacquer,  # Under lacquer, wood has hardly a highlight of its own.
        clearcoat=lacquer,
        clearcoat_roughness=0.12,
    )
