"""Coarse cloth of two yarns, with slubs, a soft sheen, and seams on curved shapes."""

from shadeloom import *

CATEGORY = "Cloth and Leather"


@material
def woven_fabric(
    sh: Shader,
    s: Surface,
    warp: Color = param((0.045, 0.085, 0.17), description="The colour of the upright threads"),
    weft: Color = param((0.17, 0.23, 0.31), description="The colour of the level threads"),
    twill: Int = param(
        1, min=1, max=4, description="Threads that the warp floats over: 1 is plain"
    ),
    fuzz: Float = param(0.5, min=0, max=1, description="How much loose fibre catches the light"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.drift = Vec2(noise(sh.p, scale=5), noise(sh.p + 9, scale=5))
    sh.uv = sh.side.uv * scale * 32 + 0.7 * sh.drift
    sh.thread = patterns.weave(sh.uv, width=0.86, under=twill)

    # Yarn is twisted from fibres, and is thicker and paler in places.
    sh.along, sh.across = dot(sh.uv, sh.thread.direction), dot(sh.uv, sh.thread.direction.yx)
    sh.fibres = noise(Vec2(sh.along * 0.8, sh.across * 5 + sh.along * 2.5))
    sh.slub = noise(Vec2(sh.along * 0.13, Float(sh.thread.id.y) * 3.7) + Float(seed), detail=1)
    sh.sewn = smoothstep(-0.006, 0.02, sh.side.seam * scale)
    sh.lift = sh.thread.height * sh.sewn
    sh.yarn = select(sh.thread.id.x == 0, warp, weft) * mix(
        0.45, 1.7, smoothstep(0.25, 0.75, sh.slub)
    )
    return PBR(
        base_color=sh.yarn * mix(0.7, 1.3, sh.fibres) * mix(0.15, 1.1, sh.lift),
        roughness=0.9,
        specular=0.2,
        occlusion=mix(0.5, 1, sh.lift),
        sheen_color=sqrt(mix(warp, weft, 0.5)) * fuzz,
        sheen_roughness=0.5,
        height=(0.009 * sh.lift + 0.0015 * sh.fibres) / scale,
    )
