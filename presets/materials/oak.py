"""Oiled oak, with open pores along its growth rings. The trunk runs along X."""

from shadeloom import *

CATEGORY = "Wood"


@material
def oak(
    sh: Shader,
    s: Surface,
    color: Color = param((0.47, 0.28, 0.12), description="The colour between the rings"),
    rings: Float = param(15.0, min=2, max=60, description="Growth rings in a unit"),
    gloss: Float = param(0.45, min=0, max=1, description="From raw to polished"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10

    # Rings are cylinders round a pith that leans, so a flat cut shows arches.
    trunk = patterns.mirrored(s.position)
    sh.from_pith = (trunk.yz + trunk.x * Vec2(0.03, 0.13)) * scale + (0.15, -0.45)
    sh.sway = noise(sh.p, scale=(0.4, 1.7, 1.7), detail=3)
    sh.streaks = noise(sh.p, scale=(1.2, 38, 38), detail=2, roughness=0.6)
    sh.radius = length(sh.from_pith) + 0.25 * sh.sway + 0.03 * sh.streaks
    sh.year = sh.radius * rings + 2.5 * noise(sh.radius * rings * 0.3)

    # Each year begins with a band of wide pores, which a cut opens into short dashes.
    sh.spring = smoothstep(0, 0.08, fract(sh.year)) * smoothstep(0.6, 0.1, fract(sh.year))
    sh.pores = smoothstep(0.62, 0.8, noise(sh.p, scale=(9, 130, 130)) + 0.22 * sh.spring)
    sh.tone = mix(0.6, 1.4, sh.streaks) * mix(0.6, 1.4, sh.sway)
    sh.wood = mix(color, color * (0.58, 0.48, 0.4), 0.75 * sh.spring) * sh.tone
    return PBR(
        base_color=mix(sh.wood, color * (0.3, 0.23, 0.18), 0.7 * sh.pores),
        roughness=mix(0.75, 0.2, gloss) + 0.2 * sh.pores,
        height=-0.0005 * sh.pores / scale,
    )
