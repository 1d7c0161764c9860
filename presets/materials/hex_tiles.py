"""A mosaic of small porcelain hexagons, in shades between two colours."""

from shadeloom import *

CATEGORY = "Ceramic"


@material
def hex_tiles(
    sh: Shader,
    s: Surface,
    color: Color = param((0.74, 0.73, 0.69), description="The colour of the plain tiles"),
    accent_color: Color = param((0.05, 0.17, 0.14), description="The deepest tint"),
    grout_color: Color = param((0.4, 0.38, 0.33), description="The colour of the joints"),
    accents: Float = param(0.55, min=0, max=1, description="The share of tiles that are tinted"),
    gloss: Float = param(0.8, min=0, max=1, description="From matte to glazed"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.tile = patterns.hexagons(sh.side.uv * scale * 7)
    sh.luck = hashes.pcg(IVec3(sh.tile.id, seed * 6 + sh.side.id))
    sh.cloud = noise(sh.p + sh.luck * 5, scale=7, detail=3, roughness=0.6)
    sh.sand = noise(sh.p, scale=90)

    sh.inset = min(sh.tile.edge, sh.side.seam * scale * 7) - 0.028
    sh.inset = -sdf.intersection(-sh.inset, length(sh.tile.offset) - 0.535, smooth=0.04)
    sh.shoulder = 1 - saturate(sh.inset / 0.06)
    sh.tilt = 0.006 * dot(sh.tile.offset, sh.luck.yz - 0.5) * (1 - sh.shoulder)
    sh.glaze = mix(color, accent_color, Float(sh.luck.x < accents) * mix(0.45, 1, sqrt(sh.luck.z)))
    sh.face = PBR(
        base_color=sh.glaze * mix(0.86, 1.06, sh.luck.y) * mix(0.85, 1.15, sh.cloud),
        roughness=mix(0.6, 0.04, gloss) + 0.08 * sh.cloud,
        height=(0.004 * (1 - sh.shoulder**2) + sh.tilt) / scale,
    )
    sh.grout = PBR(
        base_color=grout_color * mix(0.6, 1.4, sh.sand),
        roughness=0.92,
        occlusion=0.75,
        height=0.0006 * sh.sand / scale,
    )
    return mix(sh.grout, sh.face, smoothstep(-0.005, 0.005, sh.inset))
