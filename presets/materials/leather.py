"""Pebbled leather with creases, rubbed pale on its edges and dark in its folds."""

from shadeloom import *

CATEGORY = "Cloth and Leather"


@material
def leather(
    sh: Shader,
    s: Surface,
    color: Color = param((0.14, 0.048, 0.022), description="The colour of the dye"),
    grain: Float = param(0.6, min=0, max=1, description="How deep the pebbling is"),
    wear: Float = param(0.5, min=0, max=1, description="How creased and rubbed it is"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.mottle = noise(sh.p, scale=2.5, detail=4, roughness=0.65)
    sh.pebble = 1 - textures.voronoi(sh.p + 0.05 * sh.mottle, scale=30).distance ** 2

    # A noise crosses its middle value along thin, wandering lines.
    sh.folds = noise(sh.p + 0.15 * sh.mottle, scale=(2.5, 2.5, 7), detail=1)
    sh.crease = smoothstep(0.025, 0, abs(sh.folds - 0.5)) * smoothstep(0.4, 0.6, sh.mottle) * wear

    sh.exposed = saturate(s.curvature / 10) + 2 * sh.mottle - 1
    sh.rubbed = smoothstep(0.1, 1, sh.exposed) * wear * sh.pebble
    sh.hide = color * mix(0.5, 1.5, sh.mottle) * mix(0.4, 1.2, sh.pebble) * (1 - 0.6 * sh.crease)
    sh.hide *= 1 - wear * smoothstep(0, -8, s.curvature)
    return PBR(
        base_color=mix(sh.hide, color * 1.6 + (0.12, 0.08, 0.04), sh.rubbed),
        roughness=mix(0.58, 0.36, sh.pebble) + 0.3 * sh.rubbed,
        height=(0.0055 * grain * sh.pebble - 0.003 * sh.crease) / scale,
    )
