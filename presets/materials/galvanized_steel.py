"""Hot-dipped steel, with a spangle of feathery zinc crystals and a white bloom."""

from shadeloom import *

CATEGORY = "Metal"


@material
def galvanized_steel(
    sh: Shader,
    s: Surface,
    color: Color = param((0.63, 0.66, 0.69), description="The colour of the zinc"),
    spangle: Float = param(0.7, min=0, max=1, description="How much the crystals differ"),
    oxide: Float = param(0.25, min=0, max=1, description="How much has gone white and dull"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.frost = noise(sh.p, scale=16, detail=2, roughness=0.6)
    crystal = textures.voronoi(sh.p + 0.05 * sh.frost, scale=8.5)

    # A crystal grows outwards, so what varies only with the direction from its heart is a feather.
    sh.ray = normalize(sh.p - crystal.position)
    sh.feather = noise(sh.ray * 3.5 + Vec3(crystal.color) * 20, detail=1, roughness=0.8)
    sh.facet = (crystal.color - 0.5 + 1.1 * (sh.feather - 0.5)) * spangle

    sh.damp = noise(sh.p, scale=2, detail=3, roughness=0.7) + 0.2 * sh.frost
    sh.damp += 0.15 * smoothstep(0, -8, s.curvature)
    sh.bloom = smoothstep(0, 0.25, sh.damp - mix(0.85, 0.35, oxide)) * min(4 * oxide, 1)
    return PBR(
        base_color=mix(color * (0.85 + 0.8 * sh.facet.r), (0.55, 0.56, 0.55), sh.bloom),
        metallic=1 - sh.bloom,
        roughness=mix(0.45 + 0.4 * sh.facet.g, 0.85, sh.bloom),
    )
