"""Kernels that show what they were given."""

from shadeloom import *


def copying(kind):
    @kernel
    def copy(sh, source: Buffer[kind], out: Output[kind]):
        out[thread_index()] = source[thread_index()]

    return copy


floats, ints, bools, pairs, vectors, tints, matrices = map(
    copying, (Float, Int, Bool, Vec2, Vec3, Color, Mat4)
)


@kernel
def neighbour_sums(sh, neighbors: Buffer[Int], neighbor_start: Buffer[Int], out: Output[IVec2]):
    sh.i = thread_index()
    with sh.for_(neighbor_start[sh.i], neighbor_start[sh.i + 1]) as k:
        out[sh.i] += IVec2(1, neighbors[k])


@kernel
def face_centres(
    sh,
    point_position: Buffer[Vec3],
    corner_point: Buffer[Int],
    face_start: Buffer[Int],
    face_size: Buffer[Int],
    face_centre: Output[Vec3],
    point_uses: Atomic[Int],
):
    sh.i = thread_index()
    with sh.for_(face_size[sh.i]) as k:
        sh.point = corner_point[face_start[sh.i] + k]
        face_centre[sh.i] += point_position[sh.point] / Float(face_size[sh.i])
        point_uses.add(sh.point, 1)


@struct
class Ball:
    position: Vec3
    radius: Float


@struct
class Found:
    gap: Float
    ball: Int


@kernel
def proximity(sh, position: Buffer[Vec3], balls: Buffer[Ball], found: Output[Found]):
    sh.best = var(Found(1e9, -1))
    with sh.for_(balls.count) as k:
        sh.gap = distance(position[thread_index()], balls[k].position) - balls[k].radius
        with sh.if_(sh.gap < sh.best.gap):
            sh.best = Found(sh.gap, k)
    found[thread_index()] = sh.best


@kernel
def snap(sh, position: Output[Vec3], target: Bvh, facing: Output[Vec3]):
    sh.hit = target.nearest(position[thread_index()])
    position[thread_index()], facing[thread_index()] = sh.hit.position, sh.hit.normal


@kernel
def thickness(sh, position: Buffer[Vec3], normal: Buffer[Vec3], mesh: Bvh, out: Output[Float]):
    sh.inwards = -normal[thread_index()]
    out[thread_index()] = mesh.cast(position[thread_index()] + sh.inwards / 8, sh.inwards).distance


@kernel
def lift(sh, position: Output[Vec3], influence: Buffer[Float], by: Float = 1.0, frame: Int = 0):
    position[thread_index()] += Vec3(0, 0, by * Float(frame) * influence[thread_index()])


@kernel
def clock(sh, out: Output[Vec2], time: Float, frame: Float):
    out[thread_index()] = Vec2(time, frame)


@kernel
def place(sh, out: Output[Vec3], point: Vec3, space: Mat4, matrix_world: Mat4):
    out[0], out[1] = point, (space @ Vec4(1, 0, 0, 1)).xyz
    out[2] = (matrix_world @ Vec4(1, 0, 0, 1)).xyz


@kernel
def everything(
    sh,
    position: Output[Vec3],
    value: Output[Float],
    weight: Output[Float],
    tint: Output[Color],
    picture: OutputImage[Float],
    last: Float = 1.0,
):
    sh.i = thread_index()
    position[sh.i] *= 2
    value[sh.i], weight[sh.i], tint[sh.i], picture[sh.i, 0] = last * last, 0.25, (1, 0, 0), 1


@kernel
def fill(
    sh, color: OutputImage[Color], data: OutputImage[Float], rate: Float = 0.5, frame: Int = 1
):
    color[thread_position().xy] = Color(rate * Float(frame))
    data[thread_position().xy] = 0.5


@kernel
def copy_image(sh, source: Image[Vec4], out: OutputImage[Vec4]):
    out[thread_position().xy] = source[thread_position().xy]


@graph
def half_size(g, source: Image[Vec4], out: OutputImage[Vec4]):
    g.default_size(out, source.size // 2)
    g.dispatch(copy_image, source=source, out=out)


@kernel
def paint(sh, uv: Buffer[Vec2], source: Image[Vec4], new_color: Output[Vec4]):
    new_color[thread_index()] = source.sample(uv[thread_index()], "nearest", "clamp")
