"""Grids, images, atomics, workgroup memory and packed storage, through `kernel.run`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shadeloom import *

RANDOM = np.random.default_rng(0)


@kernel(workgroup=(4, 2, 2))
def places(sh, out: Output[IVec3], rebuilt: Output[Bool]):
    out[thread_index()] = thread_position()
    at = workgroup_position() * (4, 2, 2) + local_position()
    rebuilt[thread_index()] = all(at == thread_position()) & all(at < grid_size())


@pytest.mark.parametrize("size", [(7,), (5, 3), (5, 3, 3)])
def test_grids(size, runner):
    out, rebuilt = places.run(grid=size, backend=runner)
    assert_array_equal(out, np.indices((*size, 1, 1)[2::-1]).reshape(3, -1).T[:, ::-1])
    assert rebuilt.all()


def test_parameters_of_python_types_are_traced_in():
    @kernel
    def repeat(sh, out: Output[Float], step, times: int = 1, gain: Float = 1):
        pass

    @kernel
    def apply(sh, out: Output[Float], how: object, times: int = 1, gain: Float = 1):
        x = Float(thread_index())
        for _ in range(times):
            x = how(x)
        out[thread_index()] = x * gain

    assert apply.run(out=3, how=lambda x: x + 1, times=4, gain=2).tolist() == [8, 10, 12]
    assert apply.run(out=3, how=abs).tolist() == [0, 1, 2]
    with pytest.raises(TraceError, match="times must be int"):
        apply.run(out=3, how=abs, times=1.5)
    with pytest.raises(TraceError, match="how has a Python type"):
        apply.run(out=3)
    with pytest.raises(TraceError, match="needs a type"):
        repeat.run(out=3, step=1)


def test_parameters_of_every_shape(runner):
    @struct
    class Light:
        on: Bool
        color: Color

    @kernel
    def lit(sh, out: Output[Color], lights: Array[Light, 2], m: Mat3, n: UInt = 2**32 - 1):
        light = lights[thread_index()]
        out[thread_index()] = select(light.on, m @ light.color, Float(n >> 30))

    lights = [Light(True, (1, 2, 3)), {"on": False, "color": (0, 0, 0)}]
    got = lit.run(out=2, lights=lights, m=np.eye(3)[::-1], backend=runner)
    assert got.tolist() == [[3, 2, 1], [3, 3, 3]]


def test_buffers_out_of_range(runner):
    @kernel
    def shifted(sh, values: Buffer[Vec3], read: Output[Vec3], stored: Output[Int]):
        i = thread_index() - 2
        read[thread_index()] = values[i]
        stored[i] += i + 10

    values = np.arange(9.0).reshape(3, 3)
    read, stored = shifted.run(values=values, read=7, stored=[1, 1], backend=runner)
    assert_array_equal(read, values[[0, 0, 0, 1, 2, 2, 2]])
    assert stored.tolist() == [11, 12]


def sampled(texels, uv, filter, wrap):
    mode = {"repeat": "wrap", "clamp": "edge", "mirror": "symmetric", "clip": "constant"}[wrap]
    padded = np.pad(texels, ((16, 16), (16, 16), (0, 0)), mode)
    weights = []
    for axis in (0, 1):
        centers = np.arange(-16, texels.shape[1 - axis] + 16) + 0.5
        d = abs(uv[:, axis, None] * texels.shape[1 - axis] - centers)
        cubic = (np.maximum(2 - d, 0) ** 3 - 4 * np.maximum(1 - d, 0) ** 3) / 6
        weights.append({"nearest": d < 0.5, "linear": np.maximum(1 - d, 0), "cubic": cubic}[filter])
    return np.einsum("nx,ny,yxc->nc", *weights, padded)


@pytest.mark.parametrize("filter", ["nearest", "linear", "cubic"])
def test_sampling(filter, runner):
    wraps = "repeat", "clamp", "mirror", "clip"

    @kernel
    def sample(sh, image: Image[Vec2], uv: Buffer[Vec2], out: Output[Array[Vec2, 4]]):
        out[thread_index()] = [image.sample(uv[thread_index()], filter, wrap) for wrap in wraps]

    texels, uv = RANDOM.random((3, 5, 2)), RANDOM.uniform(-2, 3, (200, 2))
    got = sample.run(image=texels, uv=uv, out=200, backend=runner)
    for n, wrap in enumerate(wraps):
        assert_allclose(got[:, n], sampled(texels, uv, filter, wrap), atol=1e-5)


def test_image_outputs(runner):
    @kernel
    def flip(sh, image: Image, out: OutputImage[Unorm8[Color]]):
        x, y = thread_position().xy
        out[x + 1, image.height - 1 - y] = image[x, y].rgb

    texels = RANDOM.integers(0, 256, (9, 11, 4))
    got = flip.run(image=texels / 255, backend=runner)
    assert_array_equal(got[:, 1:], texels[::-1, :-1, :3])
    assert not got[:, 0].any()


def test_packed_storage(runner):
    @kernel
    def pack(
        sh,
        given: Buffer[Vec3],
        halves: Buffer[Half[Vec3]],
        half: Output[Half[Vec3]],
        short: Output[Unorm16[Vec3]],
        widened: Output[Vec3],
    ):
        i = thread_index()
        half[i] = short[i] = given[i]
        widened[i] = halves[i]

    given = (RANDOM.integers(-100, 1100, (50, 3)) / 1024 + 2**-12).astype("f4")
    half, short, widened = pack.run(given=given, halves=given, backend=runner)
    assert_array_equal(half, given.astype("f2"))
    assert_array_equal(widened, given.astype("f2"))
    assert_allclose(short, given.clip(0, 1).astype("f8") * 65535, atol=0.505, rtol=0)


def test_atomics(runner):
    @kernel
    def gather(sh, values: Buffer[Int], cells: Atomic[Int], tickets: Output[Int]):
        value = values[thread_index()]
        tickets[thread_index()] = cells.add(0, 1)
        for index, change in enumerate((cells.min, cells.max, cells.or_, cells.xor), 1):
            change(index, value)
        cells.and_(5, value | 0xF0)
        cells.exchange(6, 7)
        cells.add(100, 1)
        sh.seen = var(cells[7])
        with sh.while_(lambda: True):
            sh.found = cells.compare_exchange(7, sh.seen, sh.seen + value)
            with sh.if_(sh.found == sh.seen):
                sh.break_()
            sh.seen = sh.found

    values = RANDOM.integers(-1000, 1000, 300)
    cells, tickets = gather.run(
        values=values, cells=[0, 0, 0, 0, 0, -1, 0, 0], grid=300, backend=runner
    )
    bits = np.bitwise_or.reduce(values), np.bitwise_xor.reduce(values)
    assert cells.tolist() == [300, values.min(), values.max(), *bits, 0xF0, 7, values.sum()]
    assert sorted(tickets) == list(range(300))


def test_workgroup_memory_is_read_at_the_moment_of_reading(runner):
    @function
    def wait(sh):
        barrier()

    @kernel(workgroup=8)
    def mirror(sh, values: Buffer[Float], out: Output[Vec2]):
        sh.tile = shared(Array[Float, 8])
        here = local_position().x
        sh.tile[here] += values[thread_index()]
        wait()
        opposite = sh.tile[7 - here]
        wait()
        sh.tile[here] = -1
        barrier()
        out[thread_index()] = opposite, sh.tile[7 - here]

    out = mirror.run(values=np.arange(16.0), backend=runner)
    assert_array_equal(out[:, 0], np.arange(16).reshape(2, 8)[:, ::-1].ravel())
    assert (out[:, 1] == -1).all()
