"""Hand-made glazed tiles, each set at its own slight tilt in pale grout."""

from shadeloom import *

CATEGORY = "Ceramic"


@material
def tiles(
    sh: Shader,
    s: Surface,
    color: Color = param((0.015, 0.19, 0.25), description="The colour of the glaze"),
    grout_color: Color = param((0.62, 0.6, 0.55), description="The colour of the joints"),
    joint: Float = param(0.05, min=0, max=0.3, description="The joints' width, in tiles"),
    variation: Float = param(0.6, min=0, max=1, description="How much the tiles differ"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.tile = patterns.squares(sh.side.uv * scale * 4)
    sh.luck = (hashes.pcg(IVec3(sh.tile.id, seed * 6 + sh.side.id)) - 0.5) * variation
    sh.inset = -sdf.box(sh.tile.offset, 0.5 - joint / 2, rounding=0.05)
    sh.inset = min(sh.inset, sh.side.seam * scale * 4 - joint / 2)
    sh.ripple = noise(sh.p + sh.luck * 5, scale=9, detail=1, roughness=0.3)
    sh.sand = noise(sh.p, scale=90)

    # Glaze runs thin on a tile's shoulder, where the pale clay shows through.
    sh.shoulder = 1 - saturate(sh.inset / 0.07)
    sh.glaze = colors.adjust(
        color, hue=0.07 * sh.luck.x, value=exp(1.7 * sh.luck.z + sh.ripple - 0.5)
    )
    sh.tilt = 0.03 * dot(sh.tile.offset, sh.luck.xy) * (1 - sh.shoulder)
    sh.is_tile = smoothstep(-0.004, 0.004, sh.inset)
    sh.face = PBR(
        base_color=mix(sh.glaze, sqrt(sh.glaze), 0.5 * sh.shoulder**2),
        roughness=0.07,
        height=(0.006 * (1 - sh.shoulder**2) + 0.004 * sh.ripple * (1 - sh.shoulder) + sh.tilt)
        / scale,
    )
    sh.grout = PBR(
        base_color=grout_color * mix(0.7, 1.2, sh.sand),
        roughness=0.9,
        occlusion=0.8,
        height=0.0008 * sh.sand / scale,
    )
    return mix(sh.grout, sh.face, sh.is_tile)
