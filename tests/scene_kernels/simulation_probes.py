"""Kernels for the tests of simulations, points and particles."""

from shadeloom import *


@struct
class Body:
    position: Vec3
    speed: Vec3
    weight: Float


@struct
class Moved:
    position: Vec3
    speed: Vec3


@kernel
def fall(sh, old: Buffer[Body], new: Output[Moved], goal: Vec3):
    sh.body = old[thread_index()]
    sh.speed = sh.body.speed + (goal - sh.body.position) * sh.body.weight
    new[thread_index()] = Moved(sh.body.position + sh.speed, sh.speed)


@kernel
def brighten(sh, glow: Image[Float], new_glow: OutputImage[Float], by: Float = 0.1):
    new_glow[thread_position().xy] = glow[thread_position().xy] + by


@graph
def counted(g, glow: Image[Float], new_glow: OutputImage[Float]):
    g.dispatch(brighten, glow=glow, new_glow=new_glow, by=g.frame / 100)


@kernel
def gather(sh, points: Buffer[Vec3], total: Output[Vec3]):
    with sh.for_(points.count) as k:
        total[thread_index()] += points[k]


@kernel
def swell(
    sh,
    position: Buffer[Vec3],
    radius: Buffer[Float],
    new_position: Output[Vec3],
    new_radius: Output[Float],
):
    new_position[thread_index()] = position[thread_index()] * 2
    new_radius[thread_index()] = radius[thread_index()] + 1


@kernel
def root_height(
    sh, point_position: Buffer[Vec3], curve_start: Buffer[Int], curve_root: Output[Float]
):
    curve_root[thread_index()] = point_position[curve_start[thread_index()]].z
