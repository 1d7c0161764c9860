import math
import threading

import numpy as np
import pytest
from graph_examples import add_earlier, average, scan, scanned, smooth, smoothed
from hypothesis import given, settings
from hypothesis import strategies as st

from shadeloom import *
from shadeloom.edsl.errors import Cancelled
from shadeloom.loading.resolve import load_text
from shadeloom.runtime.device import Device, get_device
from shadeloom.runtime.errors import BadArgument
from shadeloom.runtime.graphs.formulas import Facts
from shadeloom.runtime.graphs.numbers import Number
from shadeloom.runtime.graphs.recorder import Recorder
from shadeloom.runtime.loops import LongLoop
from shadeloom.runtime.worker.player import next_part

IMAGE = np.random.default_rng(1).random((37, 53), np.float32)


@pytest.mark.parametrize("passes", [0, 1, 2, 101])
def test_ping_pong_ends_in_the_output(backend, passes):
    result = smooth.run(image=IMAGE, passes=passes, gain=1.01, backend=backend)
    np.testing.assert_allclose(result, smoothed(IMAGE, passes, 1.01), rtol=1e-5)


def test_a_grid_that_is_cut_into_parts_is_covered_once(backend):
    values = np.random.default_rng(2).integers(-9, 9, 200_003)
    result = scan.run(values=values, every=3, backend=backend)
    sums, some = scanned(values, 3)
    assert (result.sums == sums).all() and (result.some == some).all()


@pytest.mark.parametrize(("count", "every"), [(0, 4), (1, 1), (9, 1), (65, 4)])
def test_sizes_counters_and_conditions_follow_the_inputs(backend, count, every):
    values = np.arange(count)
    result = scan.run(values=values, every=every, backend=backend)
    assert [each.tolist() for each in result] == [each.tolist() for each in scanned(values, every)]


def test_a_graph_is_one_message_and_a_new_count_compiles_nothing(backend):
    statistics = get_device(backend).statistics
    smooth.run(image=IMAGE, backend=backend)
    before = statistics.graphs, statistics.dispatches, statistics.pipelines_compiled
    smooth.run(image=IMAGE, passes=70, backend=backend)
    after = statistics.graphs, statistics.dispatches, statistics.pipelines_compiled
    assert np.subtract(after, before).tolist() == [1, 0, 0]


def test_it_describes_itself_as_a_kernel_does():
    assert (smooth.name, [p.name for p in smooth.parameters]) == ("smooth", ["passes", "gain"])
    described = [
        (b.name, b.layout.name, b.dimensions, b.writable) for b in smooth.program().bindings
    ]
    assert described == [("image", "Float", 2, False), ("out", "Float", 2, True)]


def test_a_graph_without_inputs_takes_a_shape_or_a_grid(backend):
    @struct
    class Ramp:
        start: Vec2
        slope: Float

    @kernel
    def fill(sh, out: OutputImage[Vec2], ramp: Ramp, power: int):
        out[thread_position().xy] = ramp.start + Vec2(thread_position().xy) * ramp.slope**power

    @graph
    def ramps(g, out: OutputImage[Vec2], ramp: Ramp = Ramp((1, 2), 3), power: int = 1):
        g.dispatch(fill, out=out, ramp={"start": -ramp.start, "slope": ramp.slope}, power=power)

    assert ramps.run(out=(2, 3), backend=backend)[1, 2].tolist() == [5, 1]
    assert ramps.run(grid=(3, 2), power=2, backend=backend)[1, 2].tolist() == [17, 7]
    with pytest.raises(BadArgument, match="needs an array or a size for out"):
        ramps.run()


@kernel
def spin(sh, out: Output[Float], rounds: Int):
    sh.x = var(Float(thread_index()))
    with sh.for_(rounds):
        sh.x = sin(sh.x) + 1
    out[thread_index()] = sh.x


def test_programs_and_device_arrays_make_a_graph_at_run_time(backend):
    device = get_device(backend)
    program = average.program(device.target)
    first = device.upload(Float._layout, IMAGE, 2)
    second = device.array(Float._layout, IMAGE.shape)
    g = Recorder("twice", device.target)
    g.dispatch(program, old=first, new=second)
    g.stage("Back")
    g.dispatch(program, old=second, new=first)
    device.submit(g.plan(), arrays=g.device_arrays)
    np.testing.assert_allclose(first.read(), smoothed(IMAGE, 2), rtol=1e-6)
    assert device.progress == (1, "Back")


def test_a_long_dispatch_shows_progress_and_can_be_cancelled(backend):
    device, shares = Device(backend), []
    g = Recorder("long", device.target)
    with g.repeat(1 if backend == "wgpu" and device.info.software else 100_000):
        g.dispatch(spin, out=device.array(Float._layout, 1 << 24), rounds=500)

    def check():
        shares.append(device.progress[0])
        if len(set(shares)) > 2:
            threading.Thread(target=device.cancel).start()

    try:
        device.submit(g.plan(), arrays=g.device_arrays)
        with pytest.raises(Cancelled), device.watching(check):
            device.wait()
    finally:
        device.close()
    assert shares == sorted(shares) and 0 < shares[-1] < 1


def test_a_loop_that_a_software_driver_cuts_short_is_named():
    @graph
    def spinning(g, out: Output[Float], rounds: Int):
        with g.repeat(2):
            g.dispatch(spin, out=out, rounds=rounds)

    assert spinning.run(out=3, rounds=99).tolist() == pytest.approx([1.9345632] * 3)
    try:
        assert spinning.run(out=3, rounds=70_000).tolist() == pytest.approx([1.9345632] * 3)
        assert not get_device().info.software or "Mesa 22" not in get_device().info.driver
    except LongLoop as error:
        assert error.location.line == spin.signature.origin.line + 3  # noqa: PT017


@given(st.tuples(*[st.integers(1, 6)] * 3), st.tuples(*[st.integers(1, 7)] * 3), st.randoms())
@settings(max_examples=60, deadline=None, database=None)
def test_parts_tile_the_grid_within_the_limits(groups, most, random):
    covered, done = np.zeros(groups, int), 0
    while done < covered.size:
        room = random.randint(1, 80)
        first, part = next_part(groups, done, room, most)
        assert math.prod(part) <= room and np.less_equal(part, most).all()
        covered[tuple(slice(a, a + b) for a, b in zip(first, part, strict=True))] += 1
        done += math.prod(part)
    assert (covered == 1).all() and done == covered.size


@pytest.mark.parametrize(
    "text",
    "a+b 2-a a*b a/b 7/b a//b 7//b a%b -7%b b**2 2**abs(b) a<<2 a>>1 1<<abs(b) 99>>abs(b) -a "
    "math.ceil(a/b) math.floor(a/b) a.bit_length() a<b a<=b a>b a>=b a==b a!=b "
    "(a<b)&(b>0) (a<b)|(b>0)".split(),
)
def test_arithmetic_means_what_it_does_in_python(text):
    unknown = {name: Number(("parameter", name, 0), int) for name in "ab"}
    number = eval(text, {"math": math, **unknown})
    for a, b in [(7, 2), (-7, 2), (8, -3), (3, 3), (0, 5)]:
        expected = eval(text, {"math": math, "a": a, "b": b})
        assert Facts({"a": [a], "b": [b]}).evaluate(number.formula) == expected
        assert number.kind is type(expected)


def use_counter_late(g, a, b, n):
    with g.repeat(n) as i:
        pass
    g.dispatch(add_earlier, old=a, new=b, distance=i)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda g, a, b, n: range(n), "known only when the graph runs"),
        (lambda g, a, b, n: g.dispatch(add_earlier, old=a, new=b), "distance .* needs a value"),
        (lambda g, a, b, n: g.dispatch(add_earlier, old=a, distance=n), "needs an array for new"),
        (lambda g, a, b, n: g.dispatch(add_earlier, old=a, new=b, far=n), "no argument 'far'"),
        (lambda g, a, b, n: g.dispatch(add_earlier, old=b, new=a, distance=n), "is an input"),
        (lambda g, a, b, n: g.dispatch(add_earlier, old=b, new=b, distance=n), "its own array"),
        (lambda g, a, b, n: g.dispatch(add_earlier, old=a, new=b, distance=n / 2), "integers"),
        (lambda g, a, b, n: g.dispatch(average, old=a, new=b), "array of Float"),
        (lambda g, a, b, n: g.dispatch(print), "must be a kernel"),
        (lambda g, a, b, n: g.swap(b, g.like(b, Float)), "arrays of one type"),
        (lambda g, a, b, n: g.image(Float, n), r"\(width, height\)"),
        (lambda g, a, b, n: g.buffer(Float, g.frame), "cannot follow from a counter"),
        (lambda g, a, b, n: g.default_size(b, b.count * 2), "not from b"),
        (use_counter_late, "after its block"),
    ],
)
def test_a_mistake_is_named_at_its_line(body, message):
    @graph
    def wrong(g, a: Buffer[Int], b: Output[Int], n: Int = 1):
        body(g, a, b, n)

    with pytest.raises(ShadeloomError, match=message) as caught:
        wrong.program()
    assert caught.value.location.file == __file__
    assert 0 <= caught.value.location.line - body.__code__.co_firstlineno <= 3


def test_two_outputs_cannot_be_swapped():
    @graph
    def wrong(g, a: Output[Int], b: Output[Int]):
        between = g.like(a)
        g.swap(a, between)
        g.swap(between, b)

    with pytest.raises(BadArgument, match="a and b cannot be swapped"):
        wrong.program()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": IMAGE, "passes": -1}, "count must be from 0"),
        ({"image": IMAGE, "passes": 1.5}, "must be integers"),
        ({"image": IMAGE, "out": (2, 2)}, "arrays of one shape"),
        ({"image": IMAGE, "pases": 1}, "no argument 'pases'"),
        ({}, "needs an array for image"),
    ],
)
def test_bad_arguments_are_refused_before_the_device_starts(arguments, message):
    with pytest.raises(BadArgument, match=message):
        smooth.run(backend="cuda", **arguments)


def test_a_script_stands_for_its_graph_and_not_for_the_steps():
    script = """from shadeloom import *
@kernel
def one(sh, out: Output[Int]):
    out[0] += 1
@graph
def two(g, out: Output[Int]):
    g.dispatch(one, out=out)
"""
    assert load_text(script, "both").name == "two"
