"""A loop that never ends, or that a driver cuts short, is an error at its line."""

import inspect
import pickle

import numpy as np
import pytest

from shadeloom import *
from shadeloom.edsl.targets import loop_probes
from shadeloom.runtime.device import get_device
from shadeloom.runtime.loops import LongLoop, dispatch, watch_loops


@function
def busy(sh, rounds: Int) -> Int:
    sh.count = var(0)
    with sh.for_(rounds):  # inner
        sh.count += 1
    return sh.count


@kernel
def stepping(sh, out: Output[Int], stride: Float = 0.25, step: Int = 1, inner: Int = 3):
    sh.x, sh.count = var(0.0), var(0)
    with sh.while_(lambda: sh.x < 1):  # while
        sh.x += stride
        sh.count += busy(inner)
    with sh.for_(0, 5, step):  # for
        sh.count += 100
    with sh.if_(sh.count > 0):
        out[thread_index()] = sh.count
        sh.return_()


def line(mark):
    rows = inspect.getsource(inspect.getmodule(line)).splitlines()
    (number,) = (n for n, row in enumerate(rows, 1) if row.endswith(f"# {mark}"))
    return __file__, number


@pytest.fixture
def impatient(backend, monkeypatch):
    """Only Mesa 22 ends an endless loop by itself."""
    stepping.run(out=1, backend=backend)
    monkeypatch.setattr(get_device(backend), "time_limit", 10)
    return backend


@pytest.mark.parametrize(("mark", "values"), [("while", {"stride": 0}), ("for", {"step": 0})])
def test_a_step_of_zero_names_the_loop_and_the_next_run_is_right(impatient, mark, values):
    with pytest.raises(LongLoop, match="this loop never ends") as caught:
        stepping.run(out=10_000, backend=impatient, **values)
    assert caught.value.location == line(mark)
    assert stepping.run(out=2, backend=impatient).tolist() == [512, 512]


@pytest.mark.parametrize("rounds", [16_000, 16_380, 16_384, 70_000])
def test_a_long_loop_is_right_or_an_error(backend, rounds):
    try:
        counts = stepping.run(out=9, inner=rounds, backend=backend)
    except LongLoop as error:
        assert get_device(backend).info.software and rounds > 16_000
        assert error.location == line("inner")  # noqa: PT017
    else:
        assert (counts == 4 * rounds + 500).all()


def test_threads_that_diverge_are_right_or_an_error():
    @kernel(workgroup=8)
    def in_turn(sh, out: Output[Int]):
        with sh.for_(out.count) as turn:
            barrier()
            out[thread_index()] += busy(select(turn == thread_index(), 20_000, 0))

    try:
        assert (in_turn.run(out=8) == 20_000).all()
    except LongLoop as error:
        assert error.location == line("inner")  # noqa: PT017


@pytest.mark.parametrize(
    ("mark", "values"),
    [
        (None, {}),
        ("for", {"step": 0}),
        ("while", {"stride": 0, "inner": 400}),
        ("inner", {"inner": 2**31 - 1}),
    ],
)
def test_the_meter_blames_the_loop_that_used_the_fuel(runner, mark, values):
    device = get_device(runner)
    program = pickle.loads(pickle.dumps(stepping.program(device.target)))
    out, status = device.array(Int._layout, (70,)), device.upload(UInt._layout, [0, 2000])
    arrays = {"out": out, loop_probes.STATUS.name: status}
    device.dispatch(loop_probes.metered(program), 70, values, arrays)
    assert loop_probes.blamed(program, int(status.read()[0])) == (mark and line(mark))
    assert mark or (out.read() == 512).all()


def test_a_time_out_is_traced_to_its_loop(impatient):
    device = get_device(impatient)
    program = stepping.program(device.target)
    attempts = []

    def work():
        # Mesa 22 only hangs with very many threads and no canary, hence the second dispatch.
        is_first = not attempts
        attempts.append(device.pid)
        arrays = {"out": device.array(Int._layout, 1)}
        dispatch(device, program, 1, {"stride": 1 if is_first else 0}, arrays)
        device.time_limit = 0.3
        try:
            device.dispatch(program, 2**22, {"stride": 0}, arrays)
            device.wait()
        finally:
            device.time_limit = 60

    with pytest.raises(LongLoop, match=r"no progress for 0\.3 s") as caught:
        watch_loops(device, work)
    assert caught.value.location == line("while")
    assert len(set(attempts)) == 2


def test_a_kernel_without_loops_runs_as_it_is():
    @kernel
    def plain(sh, out: Output[Int]):
        out[thread_index()] = 7

    device = get_device()
    device.compile(plain.program())
    compiled = device.statistics.pipelines_compiled
    assert np.all(plain.run(out=3) == 7)
    assert device.statistics.pipelines_compiled == compiled
