"""Overlapping terracotta barrel tiles, sun-bleached and spotted with lichen."""

from shadeloom import *

CATEGORY = "Roof"


@material
def clay_roof(
    sh: Shader,
    s: Surface,
    color: Color = param((0.42, 0.125, 0.045), description="The colour of the clay"),
    variation: Float = param(0.6, min=0, max=1, description="How much the tiles differ"),
    age: Float = param(0.45, min=0, max=1, description="How stained they are"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.uv = sh.side.uv * scale * (4.5, 3)
    sh.stains = noise(sh.p, scale=5, detail=4, roughness=0.72)
    sh.grit = noise(sh.p, scale=45, detail=1, roughness=0.7)

    # Covers bridge the gaps between channels. Seen from above, the lip of each is an arc.
    sh.across = (fract(sh.uv.x) - 0.5) * 2
    sh.slip = 0.12 * hashes.to_float(IVec2(floor(sh.uv.x), seed))
    sh.course = sh.uv.y + sh.slip + 0.16 * sqrt(1 - sh.across**2)
    sh.up = fract(sh.course)
    sh.luck = hashes.pcg(IVec3(floor(sh.uv.x), floor(sh.course), seed * 6 + sh.side.id))
    sh.barrel = sqrt(1 - (sh.across / mix(0.86, 0.7, sh.up)) ** 2)
    sh.is_cover = smoothstep(0, 0.25, sh.barrel)
    sh.lip = smoothstep(0, 0.05, sh.up)
    sh.channel = fract(sh.uv.y + 0.5)

    sh.fired = colors.ramp(
        0.5 + variation * (sh.luck.x - 0.5) + 0.7 * (sh.stains - 0.5),
        [(0, color * (0.4, 0.45, 0.7)), (0.5, color), (1, color * (1.4, 2.4, 3.2))],
    )
    sh.open = mix(
        0.3 * mix(1, 0.4, sh.channel),
        mix(0.55, 1, sh.barrel) * smoothstep(1.06, 0.8, sh.up),
        sh.is_cover,
    )
    sh.open *= smoothstep(-0.01, 0.03, sh.side.seam * scale)
    sh.soot = smoothstep(0.5, 0.3, sh.stains) * age
    sh.lichen = smoothstep(0, 0.03, mix(sh.stains, sh.grit, 0.35) - mix(0.75, 0.5, age))
    sh.clay = mix(
        sh.fired * mix(0.75, 1.25, sh.grit) * (1 - 0.8 * sh.soot),
        (0.45, 0.43, 0.3),
        0.8 * sh.lichen,
    )
    sh.relief = 0.06 * sh.barrel + 0.022 * (1 - sh.up) * sh.lip * sh.is_cover
    return PBR(
        base_color=sh.clay * mix(0.08, 1, sh.open),
        roughness=mix(0.68, 0.92, saturate(sh.soot + sh.lichen)),
        occlusion=mix(0.3, 1, sh.open),
        height=(sh.relief + 0.004 * sh.stains + 0.001 * sh.grit) / scale,
    )
