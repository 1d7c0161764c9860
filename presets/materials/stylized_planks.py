"""Wide, warm boards with a few bold lines of grain, in a hand-painted manner."""

from shadeloom import *

CATEGORY = "Stylized"


@material
def stylized_planks(
    sh: Shader,
    s: Surface,
    color: Color = param((0.3, 0.125, 0.048), description="The colour of the wood"),
    light_color: Color = param((0.8, 0.5, 0.18), description="The colour painted on upper edges"),
    shade_color: Color = param((0.045, 0.012, 0.012), description="The colour of gaps and grooves"),
    grain: Float = param(0.7, min=0, max=1, description="How bold the grain is"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.uv = sh.side.uv * scale * 3 + Vec2(0, 0.22 * noise(sh.p, scale=1.5))
    sh.slide = hashes.to_float(IVec2(floor(sh.uv.y), seed)) * 6
    sh.board = patterns.bricks(sh.uv + Vec2(sh.slide, 0), size=(6, 1), shift=0)
    sh.luck = hashes.pcg(IVec3(sh.board.id, seed * 6 + sh.side.id))

    # The grain is the contour lines of a smooth field, so it flows round knots of its own.
    sh.cut = sh.board.offset + sh.luck.xy * 30
    sh.field = sh.cut.y * 2.6 + 4.2 * noise(sh.cut, scale=(0.38, 1.1))
    sh.pressure = smoothstep(0.35, 0.65, noise(sh.cut + 9, scale=(0.7, 2)))
    sh.ring = fract(sh.field)
    sh.groove = smoothstep(0.03, -0.03, abs(sh.ring - 0.5) - 0.13 * sh.pressure + 0.03) * grain
    sh.glint = smoothstep(0.1, 0.03, abs(sh.ring - 0.3)) * sh.pressure * grain

    sh.nick = smoothstep(0.68, 0.85, noise(sh.cut, scale=(3.5, 0.8)))
    sh.inset = -sdf.box(sh.board.offset, (2.98, 0.475), rounding=0.08) - 0.07 * sh.nick
    sh.inset = min(sh.inset, sh.side.seam * scale * 3 - 0.02)
    sh.bevel = saturate(sh.inset / 0.07)
    sh.rim = smoothstep(0.085, 0.06, sh.inset) * smoothstep(-0.3, 0.4, sh.board.offset.y)
    sh.to_nail = length(abs(sh.board.offset) - Vec2(2.72, 0.2))
    sh.nail = smoothstep(0.085, 0.07, sh.to_nail)

    sh.paint = color * mix(0.7, 1.3, sh.luck.z) * (1 + 0.6 * sh.board.offset.y)
    sh.paint *= 1 + 0.22 * grain * sin(sh.field * pi)
    sh.paint = mix(sh.paint, light_color, max(0.7 * sh.rim, 0.4 * sh.glint))
    sh.ends = smoothstep(2.1, 3, abs(sh.board.offset.x)) * 0.45 + smoothstep(0.13, 0.08, sh.to_nail)
    sh.paint = mix(sh.paint, shade_color, saturate(max(0.85 * sh.groove, 0.7 * sh.ends)))
    sh.paint = mix(sh.paint, (0.22, 0.24, 0.3), sh.nail)
    sh.relief = (
        0.016 * sh.bevel - 0.005 * sh.groove * sh.bevel + 0.008 * smoothstep(0.09, 0.02, sh.to_nail)
    )
    return PBR(
        base_color=mix(shade_color, sh.paint, smoothstep(-0.01, 0.01, sh.inset)),
        roughness=0.72,
        specular=0.4,
        occlusion=mix(0.5, 1, sh.bevel),
        height=sh.relief / scale,
    )
