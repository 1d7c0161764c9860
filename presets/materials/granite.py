"""Polished granite: crystals of feldspar, grey quartz and black mica."""

from shadeloom import *

CATEGORY = "Stone"


@material
def granite(
    sh: Shader,
    s: Surface,
    feldspar: Color = param((0.42, 0.26, 0.2), description="The colour of the large crystals"),
    mica: Float = param(0.3, min=0, max=1, description="How much of the stone is black"),
    polish: Float = param(0.85, min=0, max=1, description="From flamed to a mirror"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10

    # Noise frays the cells' straight borders. Each cell then draws lots for its mineral.
    sh.fray = noise(sh.p, scale=60, detail=1)
    sh.large = textures.voronoi(sh.p + 0.05 * sh.fray, scale=25).color
    sh.small = textures.voronoi(sh.p + 0.02 * sh.fray, scale=66).color
    sh.crystal = colors.ramp(
        sh.large.r,
        [(0, feldspar), (0.5, (0.48, 0.44, 0.41)), (0.72, (0.2, 0.195, 0.19))],
        "constant",
    )
    sh.is_mica = Float(mix(sh.small.r, sh.large.g, 0.45) < 0.1 + 0.75 * mica)
    sh.stone = sh.crystal * mix(0.75, 1.2, sh.large.b) * mix(0.8, 1.2, sh.small.g)
    return PBR(
        base_color=mix(sh.stone, Color(0.02, 0.02, 0.022) * (1 + 2 * sh.small.b), sh.is_mica),
        roughness=mix(0.8, 0.04, polish) + 0.1 * sh.is_mica,
        height=0.006 * (1 - polish) ** 2 * sh.fray / scale,
    )
