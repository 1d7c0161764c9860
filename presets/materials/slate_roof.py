"""Courses of split slate with chipped edges, cut square or rounded like scales."""

from shadeloom import *

CATEGORY = "Roof"


@material
def slate_roof(
    sh: Shader,
    s: Surface,
    color: Color = param((0.085, 0.095, 0.115), description="The colour of the slate"),
    rounding: Float = param(0.25, min=0, max=1, description="From square ends to scales"),
    moss: Float = param(0.3, min=0, max=1, description="How much moss grows in the joints"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.uv = sh.side.uv * scale * (4, 5)
    sh.chips = noise(sh.p, scale=16, detail=3, roughness=0.65)

    # A slate covers the course below it, which shows wherever it has been cut short.
    sh.upper = patterns.bricks(sh.uv, size=(1, 1))
    sh.lower = patterns.bricks(sh.uv - (0, 1), size=(1, 1))
    sh.upper_luck = hashes.pcg(IVec3(sh.upper.id, seed * 6 + sh.side.id))
    sh.cut = sh.upper.offset - Vec2(0, 0.5 + 0.16 * sh.upper_luck.x)
    sh.cut += Vec2(0, sh.upper.offset.x * 0.14 * (sh.upper_luck.y - 0.5))
    sh.edge = -sdf.box(sh.cut, Vec2(0.49, 0.96), rounding=0.48 * rounding) - 0.11 * (sh.chips - 0.4)
    sh.is_upper = sh.edge > 0
    sh.luck = select(
        sh.is_upper, sh.upper_luck, hashes.pcg(IVec3(sh.lower.id, seed * 6 + sh.side.id))
    )
    sh.place = select(sh.is_upper, sh.upper.offset, sh.lower.offset + Vec2(0, 1))

    # Slate splits in thin leaves, which leave low steps on its face.
    sh.cleft = noise(sh.place * (1.6, 0.9) + sh.luck.xy * 40, detail=4, roughness=0.55) * 9
    sh.leaves = floor(sh.cleft) + smoothstep(0.75, 1, fract(sh.cleft))
    sh.bevel = select(sh.is_upper, smoothstep(0, 0.06, sh.edge), 0)
    sh.open = select(
        sh.is_upper, smoothstep(0.75, 0.3, sh.place.y), 0.6 * smoothstep(0.02, -0.22, sh.edge)
    )
    sh.open *= smoothstep(-0.005, 0.02, sh.side.seam * scale)

    sh.tint = mix(Color(0.92, 1.05, 1), (1.15, 0.97, 1.03), sh.luck.y) * mix(0.6, 1.5, sh.luck.z)
    sh.stone = color * sh.tint * mix(0.5, 1.5, mix(sh.cleft / 9, sh.chips, 0.4))
    sh.stone *= select(sh.is_upper, mix(1.9, 1, sh.bevel), 1) * mix(0.15, 1, sh.open)
    sh.damp = (
        noise(sh.p, scale=1.8, detail=1) + 0.5 * sh.chips + 0.25 * smoothstep(0.15, 0, abs(sh.edge))
    )
    sh.green = smoothstep(0, 0.08, sh.damp - mix(1.35, 0.7, moss))
    sh.relief = 0.012 * (0.5 - sh.place.y) * sh.bevel + 0.0009 * sh.leaves + 0.004 * sh.bevel
    return PBR(
        base_color=mix(sh.stone, Color(0.13, 0.17, 0.035) * sh.chips, sh.green),
        roughness=mix(mix(0.42, 0.62, sh.luck.x), 1, sh.green),
        occlusion=mix(0.35, 1, sh.open),
        height=(sh.relief + 0.008 * sh.green * sh.chips) / scale,
    )
