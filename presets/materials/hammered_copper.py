"""Copper beaten into shallow dents, bright on the ridges and tarnished in the hollows."""

from shadeloom import *

CATEGORY = "Metal"


@material
def hammered_copper(
    sh: Shader,
    s: Surface,
    color: Color = param((0.93, 0.52, 0.35), description="The colour of the metal"),
    depth: Float = param(0.5, min=0, max=1, description="How deep the dents are"),
    tarnish: Float = param(0.4, min=0, max=1, description="How dark the hollows have gone"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.blotches = noise(sh.p, scale=3, detail=4, roughness=0.65)

    # The square of the distance to the nearest blow is a bowl, and bowls meet in ridges.
    sh.bowl = textures.voronoi(sh.p, scale=7.5, randomness=0.85).distance ** 2
    sh.sheltered = smoothstep(0, -8, s.curvature)
    sh.dull = saturate(tarnish * (sh.sheltered + 3 * sh.blotches - 0.6 - sh.bowl))
    return PBR(
        base_color=mix(color, color * (0.3, 0.22, 0.2), sh.dull),
        metallic=1,
        roughness=mix(0.2, 0.42, sh.dull),
        height=0.036 * depth * sh.bowl / scale,
    )
