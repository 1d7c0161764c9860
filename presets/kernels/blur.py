"""Blurs an image with a Gaussian, along its rows and then along its columns."""

from typing import Any

from shadeloom import *


@kernel
def blur_along(
    sh: Shader,
    old: Image[Vec4],
    new: OutputImage[Vec4],
    axis: IVec2,
    radius: Float,
    tiling: Bool,
    transparent: Bool,
) -> None:
    sh.at, sh.reach = thread_position().xy, Int(ceil(radius))
    sh.total, sh.color_weight, sh.weight = var(Vec4), var(0.0), var(0.0)
    with sh.for_(-sh.reach, sh.reach + 1) as k:
        sh.there = sh.at + axis * k
        sh.texel = old[select(tiling, sh.there % old.size, sh.there)]
        sh.bell = exp(-4.5 * (Float(k) / radius) ** 2)  # the radius is three deviations
        sh.seen = sh.bell * select(transparent, sh.texel.a, 1.0)
        sh.total += Vec4(sh.texel.rgb * sh.seen, sh.texel.a * sh.bell)
        sh.color_weight += sh.seen
        sh.weight += sh.bell
    new[sh.at] = Vec4(sh.total.rgb / sh.color_weight, sh.total.a / sh.weight)


@graph
def blur(
    g: Any,
    image: Image[Vec4],
    blurred: OutputImage[Vec4],
    radius: Float = param(8.0, min=0, max=1000, description="In pixels"),
    tiling: Bool = param(False, description="Wrap round at the edges"),
    transparent: Bool = param(True, description="Alpha is transparency: hidden colour stays out"),
) -> None:
    rows = g.like(image)
    options = {"radius": radius, "tiling": tiling, "transparent": transparent}
    g.dispatch(blur_along, old=image, new=rows, axis=(1, 0), **options)
    g.dispatch(blur_along, old=rows, new=blurred, axis=(0, 1), **options)
