"""Arrays cross to the device and back unchanged, by every route."""

import gc
import struct

import numpy as np
import pytest
from runtime_kernels import FLOAT

from shadeloom.edsl.program import Layout
from shadeloom.runtime.array import Rows, read_together
from shadeloom.runtime.errors import BadArgument, DeviceError
from shadeloom.runtime.layouts import host_dtype, same_storage, to_bytes

VEC3 = Layout("Vec3", "f32", (3,))
BOOL = Layout("Bool", "bool")
RGBA8 = Layout("Vec4", "unorm8", (4,))
BALL = Layout("Ball", fields=(("center", VEC3), ("solid", BOOL), ("id", Layout("Int", "i32"))))
LAYOUTS = [
    FLOAT,
    VEC3,
    BOOL,
    RGBA8,
    BALL,
    Layout("Mat3", "f32", (3, 3)),
    Layout("UInt", "u32"),
    Layout("Half", "f16"),
    Layout("Half3", "f16", (3,)),
    Layout("Byte3", "unorm8", (3,)),
    Layout("Short2", "unorm16", (2,)),
    Layout("Pile", fields=(("balls", Layout("Balls", "", (2,), BALL.fields)), ("mass", FLOAT))),
]


def sample(layout, shape, random):
    array = np.empty(shape + layout.shape, host_dtype(layout))
    for name, part in layout.fields:
        array[name] = sample(part, array.shape, random)
    if not layout.fields:
        array[...] = random.integers(0, 2 if layout.scalar == "bool" else 250, array.shape)
    return array


def assert_same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.name)
def test_every_layout_round_trips(device, layout):
    for shape in [(7,), (5, 3), (0,), (2, 0)]:
        data = sample(layout, shape, np.random.default_rng(1))
        array = device.upload(layout, data, len(shape))
        assert array.shape == shape
        assert_same(array.read(), data)
        assert_same(array.read(out=np.empty_like(data)), data)
        assert_same(array.read(len(data) // 2), data[len(data) // 2 :])
        array.clear()
        assert_same(array.read(), np.zeros_like(data))
        assert_same(device.array(layout, shape).read(), np.zeros_like(data))


def test_stored_bytes_follow_the_layout():
    ball = np.array([((1, 2, 3), True, -4)], host_dtype(BALL))
    assert to_bytes(BALL, ball).tobytes() == struct.pack("<3fIi", 1, 2, 3, 1, -4)
    padded = to_bytes(Layout("Byte3", "unorm8", (3,)), np.uint8([[1, 2, 3], [4, 5, 6]]))
    assert padded.tolist() == [1, 2, 3, 0, 4, 5, 6, 0]


def test_layouts_match_by_storage_and_not_by_name():
    assert same_storage(VEC3, Layout("Color", "f32", (3,)))
    assert same_storage(BALL, Layout("Sphere", fields=BALL.fields))
    assert not same_storage(VEC3, Layout("Vec3", "i32", (3,)))
    assert not same_storage(BALL, Layout("Ball", fields=BALL.fields[::-1]))


def test_an_array_larger_than_window_and_staging_arrives_by_every_route(device):
    data = np.random.default_rng(2).integers(0, 256, (2100, 4099, 4), np.uint8)
    array = device.upload(RGBA8, data, 2)
    assert_same(array.read(), data)
    assert_same(array.read(out=np.empty_like(data)), data)
    assert_same(array.read(3, 40, out=np.empty((37, 4099, 4), np.uint8, order="F")), data[3:40])
    shared = device.host_array(RGBA8, array.shape)
    shared[:] = 0
    array.read(5, 700, out=shared[10:705])
    assert_same(shared[10:705], data[5:700])
    assert not shared[:10].any() and not shared[705:].any()


def test_reads_of_every_size_and_destination_go_together(device):
    random = np.random.default_rng(0)
    data = [random.random(n, np.float32) for n in (3, 700_001, 0, 3_000_000, 1000, 1_500_000)]
    arrays = [device.upload(FLOAT, each) for each in data]
    own, shared = np.zeros(2_999_990, np.float32), device.host_array(FLOAT, 1_500_000)
    wanted = [Rows(each) for each in arrays]
    wanted[3], wanted[5] = Rows(arrays[3], 10, None, own), Rows(arrays[5], out=shared)
    data[3] = data[3][10:]
    results = read_together(wanted)
    assert results[3] is own and results[5] is shared
    for result, expected in zip(results, data, strict=True):
        assert_same(result, expected)


def test_a_result_is_never_overwritten_while_a_view_of_it_lives(device):
    views = [device.upload(FLOAT, np.full(1 << 18, n)).read()[::1000][2:] for n in range(40)]
    gc.collect()
    assert [set(view) for view in views] == [{n} for n in range(40)]


def test_the_memory_of_a_dropped_result_is_used_again(device):
    array = device.array(FLOAT, 1 << 19)
    first = array.read()
    first[:] = 5
    segment = first.base.base.obj
    del first
    second = array.read()
    assert second.base.base.obj is segment
    assert not second.any()


def test_bad_requests_are_refused_and_lose_nothing(device):
    array = device.upload(VEC3, np.ones((4, 3)))
    with pytest.raises(BadArgument, match="within 0 to 4, not 2 to 5"):
        array.read(2, 5)
    with pytest.raises(BadArgument, match=r"must be float32 of shape \(4, 3\), not float64"):
        array.read(out=np.empty((4, 3)))
    with pytest.raises(BadArgument, match="shape must be 1 to 2 integers"):
        device.array(FLOAT, (1, 2, 3))
    with pytest.raises(DeviceError, match=r"must be at most .* MiB on this adapter, not 100000 x"):
        device.array(FLOAT, (100_000, 100_000))
    assert array.read().sum() == 12
    array.close()
    array.close()
    assert not array.alive
    with pytest.raises(DeviceError, match="has been closed"):
        array.read()
