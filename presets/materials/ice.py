"""Melting ice, with cracks that reach inside it, trapped bubbles, and frost on its edges."""

from shadeloom import *


@material
def ice(
    sh: Shader,
    s: Surface,
    color: Color = param((0.42, 0.7, 0.88), description="The colour of deep ice"),
    cracks: Float = param(0.7, min=0, max=1, description="How white the cracks are"),
    frost: Float = param(0.4, min=0, max=1, description="How much of it is frosted"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.swell = noise(sh.p, scale=2.4, detail=1)
    sh.rime = noise(sh.p, scale=3, detail=5, roughness=0.75)
    sh.sugar = noise(sh.p, scale=75)

    # A crack is a sheet. It is sharp where it meets the surface, and fades as it goes down.
    sh.bent = sh.p + 0.12 * sh.rime
    sh.sheets = Float(0)
    for depth, blur in ((0, 0.014), (0.07, 0.11)):
        sh.wall = textures.voronoi_edge(sh.bent - depth * Vec3(0.6, 0.3, 0.7), scale=1.7)
        sh.sheets += smoothstep(blur, 0, sh.wall) * (1 - 8 * depth)
    sh.bubbles = smoothstep(0.74, 0.8, noise(sh.p, scale=32) + 0.5 * (sh.swell - 0.55))

    sh.cold = sh.rime + 0.2 * smoothstep(2, 10, s.curvature) + 0.15 * (sh.sugar - 0.5)
    sh.frosted = smoothstep(0, 0.22, sh.cold - mix(0.8, 0.25, frost))
    sh.white = saturate(sh.sheets * cracks * 2 * sh.rime + 0.5 * sh.bubbles + sh.frosted)
    return PBR(
        base_color=mix(color, (0.86, 0.92, 0.96), sh.white),
        roughness=mix(0.07, 0.6, sh.frosted),
        ior=1.31,
        transmission=0.75 * (1 - sh.white),
        thickness=0.5 / scale,
        height=(0.035 * sh.swell + 0.002 * sh.sugar * sh.frosted) / scale,
    )
