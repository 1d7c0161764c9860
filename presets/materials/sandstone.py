"""A desert cliff of level beds, the soft ones worn back between the hard."""

from shadeloom import *

CATEGORY = "Stone"
TILE_FACING = "front"


@material
def sandstone(
    sh: Shader,
    s: Surface,
    color: Color = param((0.45, 0.2, 0.085), description="The colour of the red beds"),
    pale_color: Color = param((0.6, 0.44, 0.27), description="The colour of the pale beds"),
    erosion: Float = param(0.6, min=0, max=1, description="How far the soft beds have worn back"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.sway = noise(sh.p, scale=1.1, detail=2)
    sh.crags = noise(sh.p, scale=(5, 5, 9), detail=4, roughness=0.62)
    sh.grains = noise(sh.p, scale=80)

    # The beds undulate, so that a level face cuts through them too.
    sh.depth = sh.p.z + 0.3 * sh.sway + 0.035 * sh.crags
    sh.beds = noise(Vec3(sh.p.xy * 0.25, sh.depth * 5.5), detail=1, roughness=0.6)
    sh.leaves = noise(Vec3(sh.p.xy * 0.9, sh.depth * 34), detail=1, roughness=0.7)
    sh.ledge = smoothstep(0.4, 0.5, sh.beds) + 0.5 * smoothstep(0.56, 0.62, sh.beds)

    # Upright joints part the hard beds into blocks.
    sh.joint = textures.voronoi_edge(sh.p + 0.09 * sh.crags, scale=(1.7, 1.7, 0.7))
    sh.gap = smoothstep(0.035, 0, sh.joint) * smoothstep(0.4, 0.6, sh.sway) * erosion

    sh.rock = mix(color, pale_color, smoothstep(0.38, 0.72, mix(sh.beds, sh.leaves, 0.4)))
    sh.tone = (
        mix(0.6, 1.4, sh.crags) * mix(0.82, 1.18, sh.grains) * mix(0.75, 1, saturate(sh.ledge))
    )
    sh.relief = erosion * (0.035 * sh.ledge + 0.016 * sh.leaves) + 0.04 * sh.crags - 0.025 * sh.gap
    return PBR(
        base_color=sh.rock * sh.tone * (1 - 0.7 * sh.gap),
        roughness=0.92,
        occlusion=1 - 0.5 * sh.gap,
        height=(sh.relief + 0.001 * sh.grains) / scale,
    )
