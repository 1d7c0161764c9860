"""Chipped paint over steel, with rust creeping out from under it."""

from shadeloom import *

CATEGORY = "Paint"


@material
def rusty_paint(
    sh: Shader,
    s: Surface,
    paint: Color = param((0.04, 0.2, 0.3), description="The paint's colour"),
    wear: Float = param(0.45, min=0, max=1, description="How much of the paint is gone"),
    gloss: Float = param(0.6, min=0, max=1, description="How glossy the paint still is"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + fract(Float(seed) * Vec3(0.819, 0.671, 0.5497)) * 20

    # One field decides every layer, so that they nest: paint, a stain, a rim of steel, then rust.
    sh.damage = noise(sh.p, scale=2.2, detail=7, roughness=0.68) - mix(0.72, 0.3, wear)
    sh.grain = noise(sh.p, scale=45, detail=2, roughness=0.6)
    sh.patches = noise(sh.p + 7, scale=7, detail=3, roughness=0.6)
    sh.bare = smoothstep(0, 0.008, sh.damage)
    sh.stain = smoothstep(-0.08, 0.01, sh.damage) * sh.patches
    sh.rusted = smoothstep(0, 0.025, sh.damage + (0.56 - sh.patches) * 0.25)

    sh.rust = mix(
        Color(0.05, 0.018, 0.01),
        (0.34, 0.1, 0.025),
        smoothstep(0.35, 0.7, mix(sh.patches, sh.grain, 0.45)),
    )
    sh.coat = mix(paint * mix(0.85, 1.15, sh.patches), (0.22, 0.09, 0.03), sh.stain)
    sh.metal = mix(Color(0.5, 0.5, 0.52), sh.rust, sh.rusted)
    return PBR(
        base_color=mix(sh.coat, sh.metal, sh.bare),
        metallic=sh.bare * (1 - sh.rusted),
        roughness=mix(mix(0.75, 0.2, gloss) + 0.3 * sh.stain, mix(0.4, 0.88, sh.rusted), sh.bare),
        height=mix(0.0012 + 0.002 * sh.stain, 0.0025 * sh.grain * sh.rusted - 0.001, sh.bare)
        / scale,
    )
