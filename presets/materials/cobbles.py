"""Rounded cobblestones, polished by feet and bedded in mossy earth."""

from shadeloom import *

CATEGORY = "Ground"


@material
def cobbles(
    sh: Shader,
    s: Surface,
    color: Color = param((0.23, 0.215, 0.195), description="The stones' mean colour"),
    earth: Float = param(
        0.3, min=0, max=1, description="How high the earth lies between the stones"
    ),
    moss: Float = param(0.4, min=0, max=1, description="How green the joints are"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.lumps = noise(sh.p, scale=7, detail=4, roughness=0.72)
    sh.grit = noise(sh.p, scale=70, detail=1)
    sh.uv = sh.side.uv * scale * 4 + hashes.to_vec2(IVec2(seed, sh.side.id)) * 20

    # A cell with its corners cut off by a disc is a stone.
    cell = textures.voronoi(sh.uv, scale=1, randomness=0.8)
    sh.edge = min(textures.voronoi_edge(sh.uv, scale=1, randomness=0.8), sh.side.seam * scale * 4)
    sh.inset = -sdf.intersection(-sh.edge, cell.distance - 0.68, smooth=0.3)
    sh.dome = 1 - (1 - saturate(sh.inset / 0.3)) ** 3

    sh.tint = mix(Color(0.85, 0.95, 1.1), (1.25, 1.02, 0.8), cell.color.g)
    sh.tone = mix(0.55, 1.45, cell.color.r) * mix(0.2, 1.8, sh.lumps) * mix(0.55, 1.45, sh.grit)
    sh.stone = PBR(
        base_color=color * sh.tint * sh.tone * mix(0.4, 1, sh.dome),
        roughness=mix(0.95, 0.5, sh.dome * smoothstep(0.3, 0.6, sh.lumps)),
        occlusion=mix(0.4, 1, sh.dome),
        height=(0.035 * sh.dome + 0.022 * sh.lumps) / scale,
    )
    sh.green = smoothstep(0, 0.12, noise(sh.p, scale=2.5, detail=1) - mix(0.75, 0.2, moss))
    sh.soil = PBR(
        base_color=mix(Color(0.065, 0.055, 0.042), (0.055, 0.075, 0.025), sh.green) * 2 * sh.grit,
        roughness=1,
        occlusion=0.6,
        height=(0.06 * earth + 0.006 * sh.grit) / scale,
    )
    return sh.stone.layered(sh.soil, softness=0.004 / scale)
