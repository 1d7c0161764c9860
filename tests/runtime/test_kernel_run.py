"""`Kernel.run` takes and gives numpy arrays, and checks everything first."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from runtime_kernels import add_scaled

from shadeloom import *
from shadeloom.runtime import device as devices
from shadeloom.runtime.errors import BadArgument


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, [2, 4, 6]),
        ({"gain": np.float64(-1)}, [-1, -2, -3]),
        ({"grid": 2}, [2, 4]),
        ({"out": 2}, [2, 4]),
        ({"out": (2,)}, [2, 4]),
        ({"out": 4, "grid": (1,)}, [2, 0, 0, 0]),
        ({"out": [10, 20]}, [12, 24]),
        ({"values": []}, []),
    ],
)
def test_outputs_and_the_grid_have_defaults(backend, arguments, expected):
    out = add_scaled.run(backend=backend, **{"values": [1, 2, 3], **arguments})
    assert_array_equal(out, np.float32(expected), strict=True)


def test_an_array_given_as_input_and_output_is_not_modified(backend):
    data = np.float32([1, 2, 3])
    assert add_scaled.run(values=data, out=data, backend=backend).tolist() == [3, 6, 9]
    assert data.tolist() == [1, 2, 3]


@struct
class Ball:
    center: Vec3
    radius: Float
    solid: Bool


@kernel
def move(
    sh, balls: Buffer[Ball], moved: Output[Ball], large: Output[Bool], by: Ball, times: Int = 1
):
    sh.ball = balls[thread_index()]
    sh.center = sh.ball.center + by.center * Float(times)
    moved[thread_index()] = Ball(center=sh.center, radius=sh.ball.radius, solid=by.solid)
    large[thread_index()] = (sh.ball.radius > by.radius) & sh.ball.solid


STEP = {"center": (1, 0, -1), "radius": 1.5, "solid": True}


@pytest.mark.parametrize("form", ["literals", "columns"])
def test_structs_go_in_and_several_outputs_come_back_by_name(backend, form):
    balls, by = {"center": [(1, 2, 3)] * 3, "radius": [1, 2, 3], "solid": [1, 1, 0]}, STEP
    if form == "literals":
        balls = [Ball(center=Vec3(1, 2, 3), radius=r, solid=r < 3) for r in (1.0, 2.0, 3.0)]
        by = Ball(**STEP)
    result = move.run(balls=balls, by=by, times=-2, backend=backend)
    assert result._fields == ("moved", "large")
    assert_array_equal(result.large, np.array([False, True, False]), strict=True)
    assert result.moved["center"].tolist() == [[-1, 2, 5]] * 3
    assert result.moved["radius"].tolist() == [1, 2, 3]
    again = move.run(balls=result.moved, by=STEP, backend=backend)
    assert again.large.tolist() == [False, True, True]


@kernel
def swap_channels(sh, image: Image[Unorm8[Vec3]], out: OutputImage[Half[Vec3]]):
    sh.at = thread_position().xy
    out[sh.at] = image[sh.at].zyx


def test_images_are_height_by_width_and_packed_ones_take_floats_or_their_own_dtype(backend):
    image = np.random.default_rng(3).integers(0, 256, (5, 11, 3), np.uint8)
    expected = (image[..., ::-1] / 255).astype(np.float16)
    for arguments, part in [
        ({"image": image}, expected),
        ({"image": image / 255, "out": (2, 9)}, expected[:2, :9]),
        ({"image": image, "grid": (3, 4)}, expected[:4, :3]),
    ]:
        assert_array_equal(swap_channels.run(backend=backend, **arguments), part, strict=True)


@kernel
def every_kind(
    sh, out: Output[Float], flag: Bool, big: UInt, turn: Mat3, tint: Color, row: int = 0
):
    for index, value in enumerate([*turn[row], *tint, select(flag, 1.0, 0.0), Float(big >> 28)]):
        out[index] = value


def test_parameters_of_every_kind_arrive_and_python_ones_are_traced_in(backend):
    values = {"flag": True, "big": 2**32 - 1, "tint": Color(0.25, 0.5, 2)}
    values["turn"] = np.arange(9).reshape(3, 3)
    out = every_kind.run(grid=1, out=8, row=1, backend=backend, **values)
    assert out.tolist() == [3, 4, 5, 0.25, 0.5, 2, 1, 15]


@kernel
def ambiguous(sh, out: Output[Float], grid: Float = 8.0):
    out[thread_index()] = grid


@pytest.mark.parametrize(
    ("which", "arguments", "message"),
    [
        (add_scaled, {}, "add_scaled needs an array for values"),
        (add_scaled, {"valeus": [1]}, "has no argument 'valeus': it has values, out, gain"),
        (add_scaled, {"values": [[1]]}, "values must be of shape (n,), not of shape (1, 1)"),
        (add_scaled, {"values": [1], "out": (2, 2)}, "out must be an array or a count, not (2, 2)"),
        (add_scaled, {"values": [1], "out": -1}, "out must be from 0 to"),
        (add_scaled, {"values": [1], "gain": "2"}, "gain must be Float numbers, not str"),
        (add_scaled, {"values": [1], "grid": (1, 1, 1, 1)}, "grid must be 1 to 3 integers"),
        (ambiguous, {"grid": 4}, "run() has its own grid: rename that of ambiguous"),
        (swap_channels, {"image": [], "out": 4}, "out must be an array or (height, width), not 4"),
        (move, {"balls": []}, "by has no default, so it needs a value"),
        (move, {"balls": [], "by": STEP, "times": 1.5}, "times must be integers, not float64"),
    ],
)
def test_a_bad_argument_is_refused_before_a_device_starts(monkeypatch, which, arguments, message):
    monkeypatch.setattr(devices, "_devices", {})
    with pytest.raises(BadArgument, match=re.escape(message)):
        which.run(**arguments)
    assert devices.get_device().statistics.workers_started == 0
