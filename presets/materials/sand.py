"""Dry sand in wind ripples, with darker grains gathered in the troughs."""

from shadeloom import *

CATEGORY = "Ground"


@material
def sand(
    sh: Shader,
    s: Surface,
    color: Color = param((0.55, 0.39, 0.23), description="The colour of the sand"),
    ripples: Float = param(0.7, min=0, max=1, description="How high the ripples are"),
    damp: Float = param(0.0, min=0, max=1, description="How much of it is wet"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.drift = noise(sh.p, scale=1.4, detail=1)
    sh.grains = noise(sh.p, scale=85, detail=1, roughness=0.9)

    # Two trains of ripples take turns, so crests fork and end. Each rises slowly and falls fast.
    sh.along = sh.p.x * 1.5 + (sh.p.y + sh.p.z) * 6.5 + 3.2 * sh.drift
    sh.along += 0.7 * noise(sh.p, scale=5.5)
    sh.turn = smoothstep(0.42, 0.58, noise(sh.p + 5, scale=2.1))
    sh.phase = fract(Vec2(sh.along, sh.along + sh.p.x + 0.4))
    sh.crests = smoothstep(0, 0.72, sh.phase) * smoothstep(1.05, 0.62, sh.phase)
    sh.ripple = mix(sh.crests.x, sh.crests.y, sh.turn) * ripples

    sh.wet = smoothstep(0, 0.12, mix(0.1, 0.85, damp) - sh.drift - 0.1 * sh.ripple) * min(
        damp * 9, 1
    )
    sh.dark = smoothstep(0.66, 0.78, sh.grains + 0.08 * (0.5 - sh.ripple))
    sh.dry = color * mix(0.5, 1.45, sh.grains) * mix(0.85, 1.1, sh.ripple) * (1 - 0.5 * sh.dark)
    return PBR(
        base_color=sh.dry * mix(Color(1), (0.45, 0.4, 0.35), sh.wet),
        roughness=mix(0.92, 0.4, sh.wet),
        specular=mix(0.4, 1, sh.wet),
        height=(0.036 * sh.ripple + 0.05 * sh.drift + 0.0025 * sh.grains) / scale,
    )
