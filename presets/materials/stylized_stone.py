"""A chunky castle wall with chiselled facets, and light and shade painted in."""

from shadeloom import *

CATEGORY = "Stylized"


@material
def stylized_stone(
    sh: Shader,
    s: Surface,
    color: Color = param((0.2, 0.215, 0.245), description="The colour of the blocks"),
    light_color: Color = param((0.68, 0.62, 0.5), description="The colour painted on upper edges"),
    shade_color: Color = param(
        (0.035, 0.032, 0.05), description="The colour of joints and undersides"
    ),
    chisel: Float = param(0.6, min=0, max=1, description="How roughly the blocks are cut"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.wobble = Vec2(noise(sh.p, scale=2.2), noise(sh.p + 7, scale=2.2)) - 0.5
    sh.block = patterns.bricks(sh.side.uv * scale * 3 + 0.4 * sh.wobble, size=(1.5, 1))
    sh.luck = hashes.pcg(IVec3(sh.block.id, seed * 6 + sh.side.id))

    # Each cell is one blow of the chisel: a flat facet, which also bites into the outline.
    sh.place = sh.block.offset * 2.1 + sh.luck.xy * 30
    blow = textures.voronoi(sh.place, scale=1)
    sh.facet = blow.distance**2
    sh.half = Vec2(0.73, 0.48) - 0.03 * sh.luck.yz
    sh.inset = -sdf.box(sh.block.offset, sh.half, rounding=0.16) - 0.09 * chisel * sh.facet
    sh.inset = min(sh.inset, sh.side.seam * scale * 3 - 0.02)
    sh.face = smoothstep(-0.01, 0.01, sh.inset)
    sh.bevel = saturate(sh.inset / 0.11)

    sh.upward = sh.block.offset.y * 2 - 0.35 * sh.block.offset.x
    sh.rim = smoothstep(0.125, 0.1, sh.inset)
    sh.paint = (
        color * mix(Color(0.8, 0.95, 1.1), (1.3, 1.08, 0.88), sh.luck.x) * mix(0.75, 1.2, sh.luck.z)
    )
    sh.paint *= (1 + 0.25 * sh.upward) * (1 + 0.6 * chisel * (blow.color.r - 0.5))
    sh.paint = mix(
        sh.paint, light_color, sh.rim * sh.bevel * mix(0.15, 0.8, smoothstep(-0.2, 0.7, sh.upward))
    )
    sh.paint = mix(sh.paint, shade_color, 0.6 * sh.rim * smoothstep(0, -0.7, sh.upward))
    return PBR(
        base_color=mix(shade_color, sh.paint, sh.face),
        roughness=0.8,
        specular=0.4,
        occlusion=mix(0.5, 1, sh.bevel),
        height=sh.bevel * (0.03 + 0.018 * chisel * (0.5 - sh.facet)) / scale,
    )
