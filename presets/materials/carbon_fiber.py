"""A two-by-two twill of carbon tows under clear resin."""

from shadeloom import *

CATEGORY = "Synthetic"


@material
def carbon_fiber(
    sh: Shader,
    s: Surface,
    color: Color = param((0.075, 0.078, 0.085), description="The colour of the fibres' shine"),
    gloss: Float = param(0.95, min=0, max=1, description="From matte resin to a mirror"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.side = projection.box(s)
    sh.uv = sh.side.uv * scale * 15
    sh.tow = patterns.weave(sh.uv, width=1, over=2, under=2)
    sh.across = sh.tow.direction.yx
    sh.strand = Vec2(dot(sh.uv, sh.across) * 9, dot(sh.uv, sh.tow.direction) * 0.3)
    sh.fibres = noise(sh.strand + hashes.to_vec2(seed) * 50)

    # The pattern is all in the shine, which each tow spreads across its own fibres.
    sh.smear = sh.across.x * sh.side.u_axis + sh.across.y * sh.side.v_axis
    return PBR(
        base_color=color * mix(0.5, 1.5, sh.fibres) * mix(0.2, 1.2, sh.tow.height),
        metallic=1,
        roughness=0.3,
        anisotropy=0.8,
        anisotropy_direction=projection.heading(s, sh.smear),
        height=0.007 * sh.tow.height / scale,
        clearcoat=1,
        clearcoat_roughness=mix(0.5, 0.02, gloss),
    )
