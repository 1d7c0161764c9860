"""A worn road, with bare chippings, a net of cracks, and puddles if it has rained."""

from shadeloom import *

CATEGORY = "Ground"


@material
def asphalt(
    sh: Shader,
    s: Surface,
    color: Color = param((0.05, 0.05, 0.052), description="The colour of the tar"),
    age: Float = param(0.55, min=0, max=1, description="How bleached and cracked it is"),
    rain: Float = param(0.0, min=0, max=1, description="How much of it is under water"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.patches = noise(sh.p, scale=1.3, detail=4, roughness=0.62)
    sh.fray = noise(sh.p, scale=12, detail=3, roughness=0.65)
    chip = textures.voronoi(sh.p, scale=62)
    sh.chip = smoothstep(0.62, 0.35, chip.distance)

    # Traffic rubs the tar off the chippings. The road breaks up where it is weakest.
    sh.bare = sh.chip * chip.color.r**2 * mix(0.3, 1, age)
    sh.weak = smoothstep(0, 0.2, sh.patches - mix(0.8, 0.05, age)) * age
    sh.wall = textures.voronoi_edge(sh.p + 0.13 * sh.fray + 0.3 * sh.patches, scale=1.9)
    sh.crack = smoothstep(1, 0.3, (sh.wall + 0.004) / (0.085 * sh.weak * sh.fray + 0.001))

    sh.tar = (
        color * mix(0.5, 1.5, sh.fray) * (1 + 2.2 * age * smoothstep(0.3, 0.7, sh.patches) ** 2)
    )
    sh.stone = mix(Color(0.26, 0.27, 0.28), (0.34, 0.3, 0.25), chip.color.g)
    sh.relief = 0.0035 * sh.chip + 0.005 * sh.fray - 0.008 * sh.crack
    sh.flood = smoothstep(0, 0.06, mix(0.1, 0.65, rain) - sh.patches - 8 * sh.relief + 0.03)
    sh.flood *= min(rain * 9, 1)
    return PBR(
        base_color=mix(sh.tar, sh.stone, sh.bare) * (1 - 0.88 * sh.crack) * (1 - 0.45 * rain),
        roughness=mix(mix(0.88, 0.7, sh.bare) - 0.35 * rain, 0.03, sh.flood),
        occlusion=1 - 0.6 * sh.crack,
        height=mix(sh.relief, 0.003, sh.flood) / scale,
    )
