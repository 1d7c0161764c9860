import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from bundle_subjects import VALUES, distances, sums

from shadeloom import *
from shadeloom.runtime.device import get_device
from shadeloom.runtime.embedding import Host
from shadeloom.runtime.errors import BadArgument, DeviceError


@pytest.fixture
def device(backend):
    return get_device(backend)


def test_frames_keep_outputs_and_values_and_count_up(exported, device):
    with Host(exported("sums"), device) as host:
        host.init({"values": VALUES}, {"width": 5})
        host.frame({"rounds": 1})
        first = host.arrays["picture"].read()
        host.frame()
        assert host.arrays["counts"].read().tolist() == [1 + 2, 0, 0]
        np.testing.assert_allclose(host.arrays["picture"].read(), first * 1.5, rtol=1e-6)
        host.arrays["values"].write(VALUES[::-1])
        host.frame()
        assert (host.arrays["running"].read() == np.cumsum(VALUES[::-1])).all()


def test_temporaries_start_each_frame_as_zeros_and_follow_their_parameter(device):
    @kernel
    def bump(sh, spare: Output[Int], out: Output[Int]):
        spare[0] += 1
        out[0] = spare[0] * 100 + spare.count

    @graph
    def counted(g, out: Output[Int], count: Int = 3):
        g.dispatch(bump, grid=1, spare=g.buffer(Int, count), out=out)

    with Host(counted, device) as host:
        host.init({"out": 1})
        for count in (3, 3, 7):
            host.frame({"count": count})
            assert host.arrays["out"].read().tolist() == [100 + count]


def test_what_is_borrowed_has_no_close_and_outlives_the_host(device):
    mine = device.upload(Int._layout, VALUES)
    with Host(sums, device) as host:
        host.init({"values": mine})
        host.frame()
        borrowed, owned = host.arrays["values"], host.arrays["running"]
        kept = owned.buffer
        assert not hasattr(borrowed, "close") and borrowed.buffer is mine
    assert (mine.read() == VALUES).all() and not kept.alive
    for use in (owned.read, borrowed.read, host.frame, host.init):
        with pytest.raises(DeviceError, match=r"released|disposed"):
            use()


def test_a_device_of_its_own_is_closed_last(backend):
    psutil = pytest.importorskip("psutil")
    before = set(psutil.Process().children())
    with Host(sums, backend) as host:
        host.init({"values": VALUES})
        (worker,) = set(psutil.Process().children()) - before
        host.arrays["counts"].close()
        with pytest.raises(DeviceError, match="counts has been released"):
            host.frame()
        host.shutdown()
        host.init({"values": VALUES})
        host.frame()
    assert not worker.is_running()


def test_a_swap_keeps_buffers_and_values_and_a_refused_one_changes_nothing(
    exported, device, tmp_path
):
    with Host(exported("sums"), device) as host:
        host.init({"values": VALUES}, {"rounds": 1})
        host.frame()
        counts = host.arrays["counts"].buffer
        with pytest.raises(BadArgument, match="needs an array for points"):
            host.swap(distances)
        with pytest.raises(ShadeloomError, match="cannot be loaded"):
            host.swap(shutil.copytree(exported("sums") / "wgsl", tmp_path / "half"))
        host.swap(exported("sums", "--set", "gain=0"))
        host.frame()
        assert host.arrays["counts"].buffer is counts and counts.read().tolist() == [3, 0, 0]
        expected = sums.run(values=VALUES).picture / 2 + sums.run(values=VALUES, gain=0).picture
        np.testing.assert_allclose(host.arrays["picture"].read(), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("arrays", "values", "message"),
    [
        ({"value": VALUES}, {}, "no array 'value'"),
        ({}, {}, "needs an array for values"),
        ({"values": VALUES / 2}, {}, "must be integers"),
        ({"values": VALUES, "running": 3}, {}, "arrays of one shape"),
        ({"values": VALUES}, {"gian": 1}, "no parameter 'gian'"),
        ({"values": VALUES}, {"gain": (1, 2)}, "must be one Float"),
    ],
)
def test_a_wrong_call_is_refused_before_any_gpu_work(arrays, values, message):
    with Host(sums, "cuda") as host, pytest.raises(BadArgument, match=message):
        host.init(arrays, values)


def test_a_wgpu_device_and_its_buffers_are_borrowed(exported):
    """In a process of its own, since a driver must not be loaded beside Blender."""
    script = Path(__file__).with_name("borrowing.py")
    command = [sys.executable, script, "wgpu", exported("sums")]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
    assert (done.returncode, done.stdout.strip()) == (0, "borrowed"), done.stderr
