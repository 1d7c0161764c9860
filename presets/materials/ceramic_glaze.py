"""Crackled celadon, which pools in hollows and breaks to brown clay on edges."""

from shadeloom import *

CATEGORY = "Ceramic"


@material
def ceramic_glaze(
    sh: Shader,
    s: Surface,
    glaze: Color = param((0.19, 0.38, 0.33), description="The colour where the glaze is thick"),
    clay: Color = param((0.3, 0.15, 0.07), description="The colour of the body"),
    crackle: Float = param(0.7, min=0, max=1, description="How dark the cracks are"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.flow = noise(sh.p, scale=(3, 3, 1.2), detail=2)

    # Wide cracks open first, and a finer net follows between them.
    sh.bent = sh.p + 0.12 * sh.flow
    sh.wide = smoothstep(0.018, 0.002, textures.voronoi_edge(sh.bent, scale=4.2))
    sh.fine = smoothstep(0.05, 0, textures.voronoi_edge(sh.bent, scale=10))
    sh.cracks = max(sh.wide, 0.45 * sh.fine) * crackle
    sh.specks = smoothstep(0.8, 0.86, noise(sh.p, scale=55))

    # Light crosses the glaze twice, so its colour deepens as a power of its thickness.
    sh.pooled = smoothstep(0, -8, s.curvature)
    sh.thickness = mix(0.1, 1.9, sh.flow) + sh.pooled
    sh.broken = smoothstep(3, 12, s.curvature * 2 * sh.flow)
    sh.color = mix(glaze**sh.thickness, clay, max(sh.broken, sh.specks))
    return PBR(
        base_color=mix(sh.color, clay * 0.2, sh.cracks),
        roughness=0.06 + 0.25 * sh.broken,
        height=0.008 * sh.flow / scale,
    )
