"""Stainless steel, brushed in level lines, or spun in circles where it faces up."""

from shadeloom import *

CATEGORY = "Metal"


@material
def brushed_steel(
    sh: Shader,
    s: Surface,
    color: Color = param((0.62, 0.62, 0.63), description="The colour of the metal"),
    roughness: Float = param(
        0.26, min=0.05, max=0.7, description="How blurred reflections are along the lines"
    ),
    brushing: Float = param(0.7, min=0, max=1, description="How deep the lines are"),
    spun: Bool = param(False, description="Brush flat tops in circles"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale
    sh.on_top = select(spun, normalize(Vec3(sh.p.xy, 0)), Vec3(0, 1, 0))
    sh.crosswise = select(abs(s.normal.z) > 0.98, sh.on_top, Vec3(0, 0, 1))

    # Noise that changes fast in one direction only is drawn out into lines.
    sh.across = dot(sh.p, sh.crosswise) + hashes.to_float(seed) * 10
    sh.lines = noise(Vec3(sh.p.xy * 1.2, sh.across * 45), detail=3, roughness=0.9) - 0.5

    # Grooves smear a highlight across themselves, except on edges, which handling has polished.
    sh.polished = smoothstep(4, 10, s.curvature)
    sh.depth = brushing * (1 - sh.polished)
    return PBR(
        base_color=color * (1 + 0.9 * sh.lines * sh.depth),
        metallic=1,
        roughness=roughness * (1 + sh.lines * sh.depth - 0.4 * sh.polished),
        anisotropy=0.75 * sh.depth,
        anisotropy_direction=projection.heading(s, sh.crosswise),
    )
