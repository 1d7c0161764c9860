"""Moulded plastic with a fine stipple, scratched, and rubbed pale on its edges."""

from shadeloom import *

CATEGORY = "Synthetic"


@material
def molded_plastic(
    sh: Shader,
    s: Surface,
    color: Color = param((0.015, 0.085, 0.3), description="The colour of the plastic"),
    stipple: Float = param(0.5, min=0, max=1, description="From a polished mould to a rough one"),
    wear: Float = param(0.5, min=0, max=1, description="How scratched and rubbed it is"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.grain = smoothstep(0.25, 0.75, noise(sh.p, scale=65))
    sh.handled = noise(sh.p, scale=2, detail=4, roughness=0.7)

    # A scratch is where a plane cuts the surface, near the site that the plane goes through.
    sh.scratch = var(0.0)
    with sh.for_(3) as layer:
        sh.place = (sh.p + 0.02 * sh.handled) * (2.5 + 2 * Float(layer)) + Float(layer) * 7.3
        cell = textures.voronoi(sh.place, scale=1)
        sh.off = abs(dot(sh.place - cell.position, normalize(Vec3(cell.color) - 0.5)))
        sh.width = (0.012 + 0.006 * Float(layer)) * smoothstep(0.75, 0.2, cell.distance)
        sh.line = smoothstep(1, 0.2, sh.off / (sh.width + 1e-4))
        sh.scratch = max(sh.scratch, sh.line * smoothstep(0.3, 0.65, sh.handled) * wear)

    # Plastic goes white where it has been strained.
    sh.rubbed = smoothstep(0.45, 0.85, sh.handled + 0.35 * smoothstep(2, 12, s.curvature)) * wear
    sh.pale = saturate(0.75 * sh.scratch + 0.45 * sh.rubbed * mix(0.5, 1, sh.grain))
    sh.dirt = smoothstep(0, -10, s.curvature) * wear
    return PBR(
        base_color=mix(color, mix(color, Color(0.7), 0.6), sh.pale) * (1 - 0.7 * sh.dirt),
        roughness=mix(0.12, 0.42, stipple) + 0.25 * wear * (sh.handled - 0.4) + 0.3 * sh.pale,
        height=(0.0009 * stipple * sh.grain * (1 - sh.rubbed) - 0.0008 * sh.scratch) / scale,
    )
