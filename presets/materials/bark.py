"""The furrowed bark of an old tree, with lichen on its ridges. The trunk runs along Z."""

from shadeloom import *

CATEGORY = "Wood"
TILE_FACING = "front"


@material
def bark(
    sh: Shader,
    s: Surface,
    color: Color = param((0.15, 0.1, 0.065), description="The colour of the ridges"),
    furrows: Float = param(0.6, min=0, max=1, description="How deep the furrows are"),
    lichen: Float = param(0.35, min=0, max=1, description="How much lichen there is"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.sway = noise(sh.p, scale=(4, 4, 2.2), detail=2, roughness=0.55)
    sh.fibres = noise(sh.p, scale=(42, 42, 9), detail=3, roughness=0.7)
    sh.flakes = noise(sh.p, scale=(9, 9, 17), detail=2, roughness=0.6)

    # The trunk outgrows its skin, which tears into long plates that interlace.
    sh.bent = sh.p + Vec3(0.17, -0.14, 0) * sh.sway + 0.045 * sh.fibres + 0.04 * sh.flakes
    sh.inset = textures.voronoi_edge(sh.bent, scale=(8, 8, 1.2))
    sh.slope = saturate(sh.inset / mix(0.08, 0.34, sh.sway)) * 3

    # Each year's bark is a sheet, so a plate's flank goes up in steps.
    sh.ridge = (floor(sh.slope) + smoothstep(0.15, 0.75, fract(sh.slope))) / 3
    sh.tear = smoothstep(0.03, 0, abs(sh.flakes - 0.45)) * smoothstep(0.4, 0.6, sh.sway)

    sh.wood = mix(color * (0.17, 0.12, 0.1), color * (1.2, 1.35, 1.55), sh.ridge**0.8)
    sh.wood *= (
        mix(0.45, 1.5, smoothstep(0.3, 0.7, sh.fibres))
        * mix(0.6, 1.4, sh.flakes)
        * (1 - 0.6 * sh.tear)
    )
    sh.damp = noise(sh.p + 3, scale=2.4, detail=3, roughness=0.75) + 0.1 * sh.ridge
    sh.crust = smoothstep(0, 0.07, sh.damp - mix(0.8, 0.3, lichen)) * sh.ridge
    sh.relief = mix(0.005, 0.03, furrows) * sh.ridge + 0.016 * sh.fibres + 0.016 * sh.flakes
    return PBR(
        base_color=mix(sh.wood, Color(0.24, 0.27, 0.17) * 2 * sh.fibres, 0.85 * sh.crust),
        roughness=0.92,
        specular=0.5,
        occlusion=mix(0.35, 1, sh.ridge),
        height=(sh.relief - 0.004 * sh.tear) / scale,
    )
