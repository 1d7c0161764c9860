"""Five kernels as a user would write them. by_hand/ has each in WGSL and in CUDA."""

# A length in a type, as in Array[Float, 256], is beyond a type checker.
# mypy: disable-error-code="misc"

from typing import Any

from shadeloom import *

GROUP, ROWS = 256, 16


def point() -> Any:
    uv = Vec2(thread_position().xy) / Float(grid_size().x)
    return Vec3(uv, 0.37 + 0.1 * uv.x)


@kernel
def fractal(sh: Shader, out: OutputImage[Float]) -> None:
    out[thread_position().xy] = noise(point(), scale=5, detail=6)


@kernel
def voronoi(sh: Shader, out: OutputImage[Float]) -> None:
    out[thread_position().xy] = textures.voronoi(point(), scale=40).distance


@kernel
def blur(sh: Shader, image: Image[Vec4], out: OutputImage[Vec4]) -> None:
    sh.total = var(Vec4)
    with sh.for_(-16, 17) as tap:
        sh.total += image[thread_position().xy + IVec2(tap, 0)] * exp(Float(tap * tap) * -0.015625)
    out[thread_position().xy] = sh.total * 0.0708


@kernel(workgroup=GROUP)
def reduction(sh: Shader, values: Buffer[Vec4], out: Output[Float]) -> None:
    sh.tile = shared(Array[Float, GROUP])
    sh.lane, sh.total = local_position().x, var(Vec4)
    with sh.for_(ROWS) as row:
        sh.total += values[(workgroup_position().x * ROWS + row) * GROUP + sh.lane]
    sh.tile[sh.lane] = sum(sh.total)
    for power in reversed(range(GROUP.bit_length() - 1)):
        barrier()
        with sh.if_(sh.lane < 2**power):
            sh.tile[sh.lane] += sh.tile[sh.lane + 2**power]
    with sh.if_(sh.lane == 0):
        out[workgroup_position().x] = sh.tile[0]


@kernel
def rays(sh: Shader, tree: Bvh, out: OutputImage[Float]) -> None:
    sh.uv = point().xy - 0.5001
    out[thread_position().xy] = tree.cast((0.1, -3, 0.2), Vec3(sh.uv.x, 1, sh.uv.y), 10).distance
