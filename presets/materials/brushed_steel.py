"""Stainless steel, brushed round the Z axis: level on walls, and in circles on top."""

from shadeloom import *


@material
def brushed_steel(
    sh: Shader,
    s: Surface,
    color: Color = param((0.62, 0.62, 0.63), description="The colour of the metal"),
    roughness: Float = param(
        0.26, min=0.05, max=0.7, description="How blurred reflections are along the lines"
    ),
    brushing: Float = param(0.7, min=0, max=1, description="How deep the lines are"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    # Noise that ignores the angle round the axis is drawn out into lines.
    sh.p = s.position * scale
    sh.is_top = abs(s.normal.z) > 0.75
    sh.across = select(sh.is_top, length(sh.p.xy), sh.p.z) + hashes.to_float(seed) * 10
    sh.lines = noise(Vec3(sh.p.xy * 1.2, sh.across * 45), detail=3, roughness=0.9) - 0.5

    # Grooves smear a highlight across themselves.
    sh.smear = select(sh.is_top, Vec3(sh.p.xy, 0), Vec3(0, 0, 1))
    sh.polished = smoothstep(4, 10, s.curvature)
    sh.depth = brushing * (1 - sh.polished)
    return PBR(
        base_color=color * (1 + 0.9 * sh.lines * sh.depth),
        metallic=1,
        roughness=roughness * (1 + sh.lines * sh.depth - 0.4 * sh.polished),
        anisotropy=0.75 * sh.depth,
        anisotropy_direction=projection.heading(s, sh.smear),
    )
