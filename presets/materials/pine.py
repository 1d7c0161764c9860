"""Planed pine, with wide rings that flow round its knots. The trunk runs along X."""

from shadeloom import *

CATEGORY = "Wood"


@material
def pine(
    sh: Shader,
    s: Surface,
    color: Color = param((0.68, 0.47, 0.23), description="The colour of the spring wood"),
    rings: Float = param(12.0, min=2, max=60, description="Growth rings in a unit"),
    knots: Float = param(0.6, min=0, max=1, description="How large the knots are"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    trunk = patterns.mirrored(s.position)
    sh.from_pith = (trunk.yz + trunk.x * Vec2(0.05, -0.1)) * scale + (0.2, 0.5)

    # A knot is a branch: a rod that leaves the pith, found by its direction and its place along X.
    sh.outward = normalize(sh.from_pith)
    sh.branch = textures.voronoi(Vec3(sh.p.x, sh.outward * 1.3), scale=1.5).distance
    sh.reach = sh.branch / (0.3 * knots + 0.001)
    sh.knot = smoothstep(1, 0.85, sh.reach)
    sh.swell = 0.3 * knots * smoothstep(0.65, 0, sh.branch) ** 2

    sh.fibres = noise(sh.p, scale=(2, 70, 70), detail=1)
    sh.sway = noise(sh.p, scale=(0.35, 1.5, 1.5), detail=2)
    sh.season = fract(
        (length(sh.from_pith) + 0.22 * sh.sway + sh.swell + 0.015 * sh.fibres) * rings
    )
    sh.late = smoothstep(0.35, 0.9, sh.season) ** 2 * smoothstep(1, 0.92, sh.season)
    sh.wood = mix(color, color * (0.62, 0.4, 0.24), saturate(sh.late + 2 * sh.swell))
    sh.core = color * Color(0.3, 0.15, 0.09) * (1 + 0.3 * sin(sh.reach * 22))
    return PBR(
        base_color=mix(sh.wood, sh.core, sh.knot) * mix(0.85, 1.15, sh.fibres),
        roughness=mix(0.62, 0.45, max(sh.late, sh.knot)),
        height=0.0005 * sh.fibres / scale,
    )
