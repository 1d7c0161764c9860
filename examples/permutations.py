"""One shader in eight permutations. Python's `if` chooses, so what is off is never emitted."""

from itertools import product

from shadeloom import *

FEATURES = ("specular", "fog", "srgb")


@function
def highlight(normal: Vec3, light: Vec3) -> Float:
    return max(dot(normal, normalize(light + Vec3(0, 0, 1))), 0) ** 32


@function
def fogged(color: Color, depth: Float) -> Color:
    return mix((0.5, 0.6, 0.7), color, exp(-depth))


@kernel
def lit_ball(
    sh: Shader,
    picture: OutputImage[Color],
    paint: Color = Color(0.8, 0.2, 0.1),
    specular: bool = False,
    fog: bool = False,
    srgb: bool = False,
) -> None:
    light = normalize(Vec3(1, 2, 2))
    sh.p = (Vec2(thread_position().xy) + 0.5) / Vec2(picture.size) * 2 - 1
    with sh.if_(length(sh.p) >= 1):
        sh.return_()
    sh.normal = Vec3(sh.p, sqrt(1 - dot(sh.p, sh.p)))
    sh.color = paint * max(dot(sh.normal, light), 0)
    if specular:
        sh.color += highlight(sh.normal, light)
    if fog:
        sh.color = fogged(sh.color, 1 - sh.normal.z)
    picture[thread_position().xy] = colors.linear_to_srgb(sh.color) if srgb else sh.color


PERMUTATIONS = [dict(zip(FEATURES, on, strict=True)) for on in product((False, True), repeat=3)]

if __name__ == "__main__":
    for features in PERMUTATIONS:
        lines = lit_ball.program("wgsl", **features).source.count("\n")
        print(f"{features}: {lines} lines")
