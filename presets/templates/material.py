"""Two colours in cloudy patches. Press Run to see it on the active object."""

from shadeloom import *


@material
def patches(
    sh: Shader,
    s: Surface,
    # Each parameter becomes a control in the sidebar.
    low: Color = param((0.05, 0.15, 0.4), description="The colour of the hollows"),
    high: Color = param((0.9, 0.7, 0.4), description="The colour of the raised patches"),
    cover: Float = param(0.5, min=0, max=1, description="How much the patches cover"),
    scale: Float = param(3.0, min=0.01, max=100, description="Higher gives smaller patches"),
) -> PBR:
    sh.field = noise(s.position, scale=scale, detail=4)
    sh.mask = smoothstep(-0.02, 0.02, sh.field - mix(0.8, 0.2, cover))
    return PBR(
        base_color=mix(low, high, sh.mask),
        roughness=mix(0.2, 0.7, sh.mask),
        height=0.005 * sh.mask,
    )
