"""An image, tinted and repeated. Press Run, then choose the image in the sidebar."""

from shadeloom import *


@material
def tinted(
    sh: Shader,
    s: Surface,
    picture: Image[Vec4],
    tint: Color = param((1.0, 1.0, 1.0), description="Multiplies the image"),
    repeats: Float = param(1.0, min=0.01, max=100, description="Across the UV square"),
) -> PBR:
    sh.color = Color(picture.sample(s.uv * repeats).xyz)
    return PBR(base_color=sh.color * tint, roughness=0.6)
