"""A wall of fired bricks in running bond, with raked mortar and a bloom of salt."""

from shadeloom import *

CATEGORY = "Masonry"


@material
def brick(
    sh: Shader,
    s: Surface,
    color: Color = param((0.26, 0.072, 0.04), description="The colour of the clay"),
    mortar_color: Color = param((0.36, 0.33, 0.28), description="The colour of the joints"),
    joint: Float = param(0.14, min=0, max=0.4, description="The joints' width, in courses"),
    age: Float = param(0.5, min=0, max=1, description="How chipped and stained the wall is"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.brick = patterns.bricks(sh.side.uv * scale * 7, size=(2.8, 1))
    sh.luck = hashes.pcg(IVec3(sh.brick.id, seed * 6 + sh.side.id))
    sh.lumps = noise(sh.p, scale=13, detail=3, roughness=0.65)
    sh.sand = noise(sh.p, scale=85)
    sh.patches = noise(sh.p, scale=1.8, detail=3, roughness=0.65)

    # Some bricks lay nearer to the fire than others.
    sh.fired = colors.ramp(
        sh.luck.x + 1.2 * (sh.lumps - 0.5),
        [(0, color * (0.3, 0.45, 0.75)), (0.45, color), (1, color * (1.35, 1.75, 1.8))],
    )
    sh.salt = smoothstep(0.52, 0.75, mix(sh.patches, sh.lumps, 0.35)) * age
    sh.inset = min(sh.brick.edge, sh.side.seam * scale * 7) - joint / 2
    sh.inset -= age * 0.7 * max(sh.lumps - 0.47, 0)
    sh.tone = mix(0.65, 1.35, sh.sand) * mix(1, 2 * sh.patches, age)
    sh.clay = PBR(
        base_color=mix(sh.fired, (0.55, 0.5, 0.45), sh.salt) * sh.tone,
        roughness=0.82,
        height=(0.018 * smoothstep(-0.07, 0.11, sh.inset) + 0.014 * sh.lumps) / scale,
    )
    sh.mortar = PBR(
        base_color=mortar_color * sh.tone,
        roughness=0.95,
        occlusion=0.55,
        height=(0.01 + 0.003 * sh.sand) / scale,
    )
    return sh.clay.layered(sh.mortar, softness=0.002 / scale)
