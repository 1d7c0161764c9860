"""Loose river pebbles of mixed stone, heaped on one another."""

from shadeloom import *

CATEGORY = "Ground"


@material
def gravel(
    sh: Shader,
    s: Surface,
    color: Color = param((0.3, 0.275, 0.24), description="The pebbles' mean colour"),
    variety: Float = param(0.6, min=0, max=1, description="How much their colours differ"),
    wet: Float = param(0.0, min=0, max=1, description="From dusty to just rained on"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.grit = noise(sh.p, scale=60, detail=2, roughness=0.7)
    sh.bend = noise(sh.p, scale=7)
    sh.top, sh.luck, sh.dome = var(0.006 * sh.grit), var(Color(0.3)), var(0.0)

    # Each layer is a scatter of domes, and a point shows whichever is the highest.
    with sh.for_(3) as layer:
        sh.count = 8.0 + 3.5 * Float(layer)
        sh.place = sh.p + Float(layer) * 3.7 + Vec3(0.07, -0.06, 0.05) * sh.bend
        pebble = textures.voronoi(sh.place * sh.count, scale=1, randomness=0.75)
        sh.reach = pebble.distance / mix(0.5, 0.66, pebble.color.b)
        sh.round = sqrt(1 - sh.reach**2)
        sh.level = (0.42 * sh.round + 0.22 * pebble.color.g) / sh.count
        with sh.if_((sh.reach < 1) & (sh.level > sh.top)):
            sh.top, sh.luck, sh.dome = sh.level, pebble.color, sh.round

    sh.kind = colors.ramp(
        sh.luck.r,
        [
            (0, (0.3, 0.33, 0.38)),
            (0.35, (0.9, 0.95, 1)),
            (0.7, (1.35, 0.95, 0.62)),
            (1, (2, 2, 1.95)),
        ],
    )
    sh.open = smoothstep(0, 0.045, sh.top) * mix(0.55, 1, sh.dome)
    sh.stone = color * mix(Color(1), sh.kind, variety) * mix(0.6, 1.4, sh.grit)
    return PBR(
        base_color=sh.stone * mix(0.15, 1.1, sh.open) * (1 - 0.5 * wet),
        roughness=mix(0.8, 0.18, wet * sh.dome),
        occlusion=mix(0.35, 1, sh.open),
        height=(sh.top + 0.0015 * sh.grit) / scale,
    )
