"""A kernel reads what its input holds now, also where a texture stands in for the buffer."""

import numpy as np
import pytest

from shadeloom import Buffer, Float, Int, IVec2, Output, Vec4, thread_position
from shadeloom.edsl.calls.kernel import KernelSource
from shadeloom.runtime.worker.mirrors import inputs_as_textures


@KernelSource
def gather(sh, values: Buffer[Vec4], pairs: Buffer[IVec2], sums: Output[Float]):
    i = thread_position().x
    sums[i] = values[pairs[i].x].w + values[pairs[i].y].x


@KernelSource
def following(sh, numbers: Buffer[Int], results: Output[Int]):
    results[thread_position().x] = numbers[thread_position().x] + 1


def step(device, numbers, results):
    arrays = {"numbers": numbers, "results": results}
    device.dispatch(following.program(device.target), results.shape[0], {}, arrays)


@pytest.mark.parametrize("count", [1, 3, 4095, 4096, 4097, 3 * 4096 + 5])
def test_every_element_is_read_at_any_length(device, count):
    random = np.random.default_rng(count)
    values = random.integers(-999, 999, (count, 4)).astype(np.float32)
    pairs = np.column_stack([random.permutation(count), np.arange(count)]).astype(np.int32)
    arrays = {
        "values": device.upload(Vec4._layout, values),
        "pairs": device.upload(IVec2._layout, pairs),
        "sums": device.array(Float._layout, count),
    }
    device.dispatch(gather.program(device.target), count, {}, arrays)
    np.testing.assert_array_equal(arrays["sums"].read(), values[pairs[:, 0], 3] + values[:, 0])


def test_an_input_follows_each_way_of_changing_it(device):
    a, b = device.upload(Int._layout, [1, 2, 3]), device.array(Int._layout, 3)
    for _ in range(3):
        step(device, a, b)
        step(device, b, a)
    assert a.read().tolist() == [7, 8, 9]
    a.write([-5, 0, 5])
    step(device, a, b)
    assert b.read().tolist() == [-4, 1, 6]
    a.clear()
    step(device, a, b)
    assert b.read().tolist() == [1, 1, 1]
    a.close()
    step(device, device.upload(Int._layout, [4, 4, 4]), b)
    assert b.read().tolist() == [5, 5, 5]


def test_only_inputs_that_are_just_indexed_become_textures():
    source = """\
@group(0) @binding(1) var<storage, read> plain: array<u32>;
@group(0) @binding(2) var<storage, read> measured: array<u32>;
@group(0) @binding(3) var<storage, read> pointed: array<vec2f>;
fn f() -> u32 { let p = &pointed[0]; return plain[plain[arrayLength(&measured)]]; }"""
    changed, widths = inputs_as_textures(source, [False] * 3)
    assert widths == {1: 1}
    assert changed.splitlines()[1:3] == source.splitlines()[1:3]
    assert "plain__fetch(i32(plain__fetch(i32(arrayLength(&measured)))));" in changed
