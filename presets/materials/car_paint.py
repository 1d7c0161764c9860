"""Metallic car paint: tilted flakes in a coloured base, under a clear coat."""

from shadeloom import *

CATEGORY = "Paint"


@material
def car_paint(
    sh: Shader,
    s: Surface,
    color: Color = param((0.5, 0.008, 0.014), description="The colour of the base coat"),
    flakes: Float = param(0.5, min=0, max=1, description="How much the flakes sparkle"),
    orange_peel: Float = param(0.2, min=0, max=1, description="How much the clear coat ripples"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.flake = textures.voronoi(sh.p, scale=130).color

    # The coat has a normal of its own, so it stays smooth over the flakes.
    ripple = [noise(sh.p + shift, scale=22) - 0.5 for shift in (0, 7)]
    return PBR(
        base_color=color * (1 + flakes * (sh.flake.b**4 - 0.2)),
        metallic=0.85,
        roughness=0.36,
        normal=normalize(
            Vec3(0.45 * flakes * (sh.flake.r - 0.5), 0.45 * flakes * (sh.flake.g - 0.5), 1)
        ),
        clearcoat=1,
        clearcoat_roughness=0.03,
        clearcoat_normal=normalize(Vec3(0.12 * orange_peel * Vec2(*ripple), 1)),
    )
