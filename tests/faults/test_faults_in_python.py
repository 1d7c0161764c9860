"""A fault at any stage of any kind of work names its cause, and the next run is right."""

import gc
import os
import signal

import numpy as np
import psutil
import pytest
from fault_shaders import dusty, lift, lift_twice, stepping
from mishaps import ENDLESS, KILLED, SCRIPT, at_stage, kill, linux_only, other_children, with_memory

from shadeloom import *
from shadeloom.bake.baker import bake
from shadeloom.bake.job import Part, Settings
from shadeloom.bake.vertices import bake_vertices
from shadeloom.geometry.tangents import build_mesh
from shadeloom.preview.ball import baked_scene
from shadeloom.runtime.device import new_pace
from shadeloom.runtime.embedding import Host
from shadeloom.runtime.errors import DeviceError, OutOfMemory, WorkerKilled
from shadeloom.runtime.loops import LongLoop

pytestmark = pytest.mark.usefixtures("victim")

_UV = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
_UP = np.tile(np.float32([0, 0, 1]), (4, 1))
SQUARE = build_mesh(np.int32([(0, 1, 2), (0, 2, 3)]), np.pad(_UV, [(0, 0), (0, 1)]), _UP, _UV)[0]
SMALL = Settings(16, 16, 1)


def assert_right(maps):
    expected = np.tile((np.arange(16) + 0.5) / 16 * 255, (16, 1))
    np.testing.assert_allclose(maps.images["orm"][..., 1], expected, atol=1)


def test_a_worker_killed_at_each_stage(victim):
    """Each bake goes one stage further than the last, on whatever that left in the caches."""
    children, part = other_children(victim), Part(SQUARE, dusty)
    victim.close()
    victim.start()
    kind = DeviceError if os.name == "nt" else WorkerKilled
    with pytest.raises(kind), victim.watching(lambda: victim.pid and kill(victim)):
        victim.array(Float._layout, 1)
    for stage in ("Compiling", "Rasterising", "Shading", "Computing masks", "Reading back"):
        with pytest.raises(kind, match=rf"{KILLED}\Z"):
            with at_stage(stage, lambda: kill(victim)):
                bake([part], SMALL)
    assert_right(bake([part], SMALL))
    assert other_children(victim) == children


@linux_only
def test_a_crash_among_the_margins_blames_no_loop(victim, monkeypatch):
    """The worker names that stage only to one who waits, so it is ended as the graph is sent."""
    play, plays = victim.play, []

    def play_and_crash(run, arrays):
        if any("fill" in each.entry for each in run.programs) and not plays:
            plays.append(victim.pid)
            psutil.Process(victim.pid).suspend()
            play(run, arrays)
            kill(victim)
        else:
            play(run, arrays)

    bake([Part(SQUARE, stepping)], SMALL)
    monkeypatch.setattr(victim, "play", play_and_crash)
    with pytest.raises(WorkerKilled):
        bake([Part(SQUARE, stepping)], SMALL)
    with at_stage("Reading back", lambda: kill(victim, signal.SIGABRT)):
        with pytest.raises(DeviceError, match=r"\AThe GPU worker crashed \(SIGABRT\)"):
            bake([Part(SQUARE, stepping)], SMALL)


def _baked(stride):
    return bake([Part(SQUARE, stepping, {"stride": stride})], SMALL).images["orm"][0, 0, 1] / 255


def _at_vertices(stride):
    return bake_vertices(Part(SQUARE, stepping, {"stride": stride})).channels["roughness"].max()


def _for_a_preview(stride):
    return len(baked_scene(Part(SQUARE, stepping, {"stride": stride}), SMALL).triangles)


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (_baked, 1.25 / 4),
        (_at_vertices, 2 / 4),
        (_for_a_preview, 2),
        (lambda stride: lift.run(position=3, stride=stride)[2, 2], 1),
        (lambda stride: lift_twice.run(position=3, stride=stride)[2, 2], 2),
    ],
    ids=["bake", "vertices", "preview", "kernel", "graph"],
)
def test_an_endless_loop_is_named(victim, run, expected):
    victim.time_limit = 15  # Only Mesa 22 ends such a loop by itself.
    with pytest.raises(LongLoop, match="never ends") as caught:
        run(0.0)
    assert caught.value.location == (str(SCRIPT), ENDLESS)
    assert run(0.25) == pytest.approx(expected, abs=0.004)


def test_a_host_names_an_endless_loop_of_any_frame(victim):
    victim.time_limit = 15
    with Host(lift_twice, victim) as host:
        host.init({"position": 3})
        host.frame()
        host.frame({"stride": 0})
        with pytest.raises(LongLoop, match="never ends") as caught:
            host.arrays["position"].read()
        assert caught.value.location == (str(SCRIPT), ENDLESS)
        host.shutdown()
        host.init({"position": 3})
        host.frame()
        host.frame()
        assert host.arrays["position"].read()[:, 2].tolist() == [4, 4, 4]
        host.frame({"stride": 0})
        host.frame({"stride": 1})
        with pytest.raises(DeviceError, match=r"cut the loops of lift short|no progress"):
            host.wait()


def test_a_paced_dispatch_runs_each_thread_once_and_in_pieces(victim):
    """Unpaced, it would be one dispatch, with no progress to see until its end."""
    program, shares = lift.program(), set()
    position = victim.array(Vec3._layout, 1 << 18)
    reported = victim._open().worker._note

    def note(status, value):
        shares.add(victim.progress[0])
        reported(status, value)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(victim._open().worker, "_note", note)
        values = {"stride": 2.0 ** (-10 if victim.info.software else -20)}
        victim.dispatch(program, 1 << 18, values, {"position": position}, pace=new_pace())
        assert (position.read() == (0, 0, 1)).all()
    assert any(0 < share < 1 for share in shares)


@linux_only
def test_a_bake_too_large_for_the_host_is_refused_before_it_allocates(victim):
    assert_right(bake([Part(SQUARE, dusty)], SMALL))
    stages, compiled = set(), victim.statistics.pipelines_compiled
    huge = Settings(16384, 16384, 1, bits=16)
    with with_memory(2 << 30), pytest.raises(OutOfMemory, match=r"3 maps at 16384x16384: .* GiB"):
        bake([Part(SQUARE, dusty)], huge, lambda _, stage: stages.add(stage))
    assert stages == {"Tracing"} and victim.statistics.pipelines_compiled == compiled


def test_a_bake_that_runs_out_of_memory_drops_the_caches_and_tries_again(victim):
    def exhaust():
        np.empty(1 << 60, np.uint8)

    bake([Part(SQUARE, dusty)], SMALL)
    rasterised = victim.statistics.dispatches
    with at_stage("Reading back", exhaust):
        assert_right(bake([Part(SQUARE, dusty)], SMALL))
    assert victim.statistics.dispatches > rasterised


@linux_only
def test_a_full_device_is_an_error_and_the_next_bake_is_right(victim):
    if not victim.info.software:
        pytest.skip("only a software adapter's memory can be limited")
    part = Part(SQUARE, stepping)
    bake([part], SMALL)
    with with_memory(600 << 20, victim.pid):
        held = []
        with pytest.raises(OutOfMemory):
            held.extend(victim.array(Float._layout, 1 << 24) for _ in range(40))
        with pytest.raises(OutOfMemory, match="The GPU is out of memory for"):
            bake([part], Settings(4096, 4096, 1))
        held.clear()
        gc.collect()
    assert _baked(0.25) == pytest.approx(1.25 / 4, abs=0.004)
