"""Reduces an image to a few levels. Press Run, then choose the image in the Kernel panel."""

from shadeloom import *


@kernel
def posterize(
    sh: Shader,
    picture: Image[Vec4],
    posterized: OutputImage[Vec4],
    levels: Int = param(4, min=2, max=256, description="For each channel"),
) -> None:
    sh.at = thread_position().xy
    sh.steps = Float(levels - 1)
    sh.texel = picture[sh.at]
    posterized[sh.at] = Vec4(floor(sh.texel.xyz * sh.steps + 0.5) / sh.steps, sh.texel.w)
