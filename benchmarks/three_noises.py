"""The benchmark's material as a script: noises of 7, 5 and 4 octaves."""

from shadeloom import *


@material
def three_noises(sh: Shader, s: Surface, depth: Float = param(0.005)) -> PBR:
    sh.patches = saturate((noise(s.position, scale=5, detail=6) - 0.4) / 0.2)
    return PBR(
        base_color=mix(Color(0.1, 0.05, 0.02), (0.8, 0.5, 0.3), sh.patches),
        roughness=noise(s.position, scale=11, detail=4),
        height=depth * noise(s.position, scale=23, detail=3),
    )
