"""A script of tiny shaders. A stride of 0 makes each loop for ever."""

from shadeloom import *


@function
def stairs(sh, end: Float, stride: Float) -> Float:
    sh.x = var(0.0)
    with sh.while_(lambda: sh.x < end):  # endless
        sh.x += stride
    return sh.x


@material
def stepping(sh, s: Surface, stride: Float = 0.25, power: Float = 0.0) -> PBR:
    return PBR(roughness=stairs(s.uv.x + 1, stride) / 4 * exp(select(s.uv.x > 0.75, power, 0.0)))


@material
def dusty(sh, s: Surface) -> PBR:
    return PBR(roughness=s.uv.x * s.ambient_occlusion(samples=2))


@kernel
def lift(sh, position: Output[Vec3], stride: Float = 0.25, power: Float = 0.0):
    position[thread_index()] += Vec3(0, 0, stairs(1.0, stride) * exp(power))


@graph
def lift_twice(g, position: Output[Vec3], stride: Float = 0.25):
    with g.repeat(2):
        g.dispatch(lift, position=position, stride=stride)
