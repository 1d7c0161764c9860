"""Kernels that the runtime's tests share, and ways to put them to work."""

import numpy as np

from shadeloom import *
from shadeloom.edsl.program import Layout

FLOAT = Layout("Float", "f32")


@kernel(workgroup=64)
def add_scaled(sh, values: Buffer[Float], out: Output[Float], gain: Float = 2.0):
    out[thread_index()] = out[thread_index()] + values[thread_index()] * gain


@kernel(workgroup=64)
def spin(sh, out: Output[Float], turns: Int = 60_000):
    sh.x = var(Float(thread_index()))
    with sh.for_(turns):
        sh.x = sin(sh.x) + 1.0
    out[thread_index()] = sh.x


def start_long_work(device):
    """Queues one dispatch that takes minutes, and returns its output."""
    out = device.array(FLOAT, 1 << 21)
    turns = 60_000 if device.info.software else 2_000_000_000  # Mesa 22 cuts longer loops short.
    device.dispatch(spin.program(device.target), out.shape, {"turns": turns}, {"out": out})
    return out


def assert_works(device):
    arrays = {"values": device.upload(FLOAT, [1, 2, 3]), "out": device.array(FLOAT, 3)}
    device.dispatch(add_scaled.program(device.target), 3, arrays=arrays)
    np.testing.assert_array_equal(arrays["out"].read(), [2, 4, 6])
