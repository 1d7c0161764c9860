"""Padded leather, stitched into diamonds, as on a car seat or a bag."""

from shadeloom import *

CATEGORY = "Cloth and Leather"


@material
def quilted_leather(
    sh: Shader,
    s: Surface,
    color: Color = param((0.16, 0.022, 0.018), description="The colour of the dye"),
    thread: Color = param((0.55, 0.42, 0.28), description="The colour of the stitches"),
    padding: Float = param(0.6, min=0, max=1, description="How plump the diamonds are"),
    gloss: Float = param(0.6, min=0, max=1, description="From matte to polished"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.uv = sh.side.uv * scale * (3.5, 2.5)
    sh.offset = patterns.squares(Vec2(sh.uv.x + sh.uv.y, sh.uv.y - sh.uv.x)).offset
    sh.to_seams = 0.5 - abs(sh.offset)
    sh.border = sh.side.seam * scale * 4.3
    sh.inset = min(*sh.to_seams, sh.border)
    sh.swell = 1 - (1 - 2 * sh.to_seams) ** 2.6
    sh.puff = (sh.swell.x * sh.swell.y) ** 0.75 * (1 - (1 - saturate(sh.border * 4)) ** 2)

    # A row of stitches runs to each side of a seam, and the leather puckers towards it.
    sh.along = select(sh.to_seams.x < sh.to_seams.y, sh.offset.y, sh.offset.x)
    sh.dash = smoothstep(0.42, 0.28, abs(fract(sh.along * 9) - 0.5))
    sh.stitch = sh.dash * smoothstep(0.018, 0.008, abs(min(sh.to_seams) - 0.05))
    sh.stitch *= smoothstep(0.04, 0.06, sh.border)
    sh.mottle = noise(sh.p, scale=4, detail=3, roughness=0.65)
    sh.pucker = sin(sh.along * 38 + sh.mottle * 25) * smoothstep(0.25, 0.03, sh.inset)
    sh.grain = noise(sh.p, scale=75, detail=1)

    sh.hide = (
        color * mix(0.55, 1.45, sh.mottle) * mix(0.8, 1.2, sh.grain) * mix(0.35, 1.15, sh.puff)
    )
    sh.relief = mix(0.008, 0.055, padding) * sh.puff + 0.0007 * sh.pucker + 0.0011 * sh.grain
    return PBR(
        base_color=mix(sh.hide, thread, sh.stitch),
        roughness=mix(mix(0.7, 0.2, gloss) + 0.2 * (sh.mottle - 0.5), 0.85, sh.stitch),
        occlusion=mix(0.5, 1, sh.puff),
        height=(sh.relief + 0.002 * sh.stitch) / scale,
    )
