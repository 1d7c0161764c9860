"""Machine enamel, scratched, chipped to the steel on its edges, and grimy in its corners."""

from shadeloom import *

CATEGORY = "Paint"


@material
def worn_paint(
    sh: Shader,
    s: Surface,
    paint: Color = param((0.65, 0.33, 0.02), description="The paint's colour"),
    wear: Float = param(0.5, min=0, max=1, description="How much of the paint is gone"),
    grime: Float = param(0.5, min=0, max=1, description="How dirty the hollows are"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.chips = noise(sh.p, scale=5, detail=5, roughness=0.72)
    sh.patches = noise(sh.p + 3, scale=1.7, detail=3, roughness=0.6)
    sh.strokes = noise(Vec3(sh.p.x + sh.p.z, sh.p.y - sh.p.z, sh.p.z - sh.p.x), scale=(1.5, 3, 42))

    # Edges are knocked first. Noise breaks the band along them into chips.
    sh.knocks = 0.18 * smoothstep(1.5, 9, s.curvature) + 0.45 * (sh.patches - 0.5)
    sh.damage = max(sh.chips, 0.8 * sh.strokes) + sh.knocks - mix(0.88, 0.36, wear)
    sh.primed, sh.bare = smoothstep(0, 0.008, sh.damage), smoothstep(0.025, 0.033, sh.damage)
    sh.enamel = PBR(base_color=paint, roughness=mix(0.15, 0.55, sh.patches), height=0.0012 / scale)
    sh.primer = PBR(base_color=(0.08, 0.035, 0.025), roughness=0.75)
    sh.steel = PBR(base_color=Color(0.42, 0.42, 0.44), metallic=1, roughness=0.7 * sh.chips)
    sh.clean = mix(mix(sh.enamel, sh.primer, sh.primed), sh.steel, sh.bare)

    sh.sheltered = 1 - s.ambient_occlusion(0.3, 16, only_local=True)
    sh.dirt = saturate(
        grime * (5 * sh.sheltered * sh.chips + smoothstep(0.2, 0.45, sh.patches * sh.chips))
    )
    sh.grease = PBR(base_color=(0.04, 0.03, 0.02), roughness=0.8, height=sh.clean.height)
    return mix(sh.clean, sh.grease, sh.dirt)
