"""Old bronze under verdigris, which runs down from the hollows and wears off the edges."""

from shadeloom import *

CATEGORY = "Metal"
TILE_FACING = "front"


@material
def patina(
    sh: Shader,
    s: Surface,
    metal: Color = param((0.66, 0.42, 0.22), description="The colour of the bare metal"),
    verdigris: Color = param((0.1, 0.31, 0.26), description="The colour of the crust"),
    age: Float = param(0.55, min=0, max=1, description="How much the crust covers"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.blotches = noise(sh.p, scale=1.8, detail=5, roughness=0.72)
    sh.runs = noise(sh.p, scale=(11, 11, 0.9), detail=2, roughness=0.6)
    sh.crumbs = noise(sh.p, scale=48, detail=1)

    # Damp lingers where the air does not reach, and hands rub what sticks out.
    sh.shelter = 0.4 * (1 - s.ambient_occlusion(0.3, 16, only_local=True))
    sh.shelter -= 0.16 * smoothstep(2, 10, s.curvature)
    sh.damp = 0.68 * sh.blotches + 0.24 * sh.runs + 0.08 * sh.crumbs - mix(0.75, 0.25, age)
    sh.tarnish = smoothstep(-0.13, 0, sh.damp + sh.shelter)
    sh.crust = smoothstep(-0.015, 0.04, sh.damp + sh.shelter)
    sh.chalk = smoothstep(0.02, 0.17, sh.damp + sh.shelter)
    sh.green = mix(verdigris * 0.6, sqrt(verdigris) * 0.85, sh.chalk) * mix(0.75, 1.25, sh.crumbs)
    return PBR(
        base_color=mix(mix(metal, metal * (0.3, 0.33, 0.45), sh.tarnish), sh.green, sh.crust),
        metallic=1 - sh.crust,
        roughness=mix(mix(0.28, 0.42, sh.tarnish), 0.9, sh.crust),
        height=0.003 * smoothstep(-0.02, 0.1, sh.damp) * sh.crumbs / scale,
    )
