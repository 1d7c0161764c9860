"""A script gives what its plain Python does, or is refused at its line with the mend."""

import functools

import pytest
import scripts_refused
from scripts_accepted import GROUPS
from support import twofold
from support.language import evaluate

from shadeloom import *

REFUSED = [(mend, short) for mend, some in scripts_refused.SCRIPTS.items() for short in some]


@pytest.mark.parametrize(("mend", "short"), REFUSED, ids=[short for _, short in REFUSED])
def test_is_refused_at_its_line(mend, short):
    text = twofold.script(short)
    with pytest.raises(TraceError) as caught:
        twofold.as_kernel([text]).program()
    assert mend in caught.value.message
    assert caught.value.location == (twofold.FILE, twofold.marked_line(text))


@functools.cache
def results_of(group):
    return twofold.traced_results([twofold.script(short) for short in GROUPS[group]])


@pytest.mark.parametrize(("group", "short"), [(g, short) for g in GROUPS for short in GROUPS[g]])
def test_means_what_python_means(group, short):
    expected = twofold.plain_results(twofold.script(short))
    assert results_of(group)[GROUPS[group].index(short)] == expected


GAIN = 1.0
SETTINGS = {"offsets": [0.0]}


@function
def gained(x: Float) -> Float:
    return x * GAIN + SETTINGS["offsets"][0]


def test_a_program_is_kept_until_what_it_read_changes(monkeypatch):
    tracings = []

    @kernel
    def scaled(sh, out: Output[Float]):
        tracings.append(1)
        out[0] = gained(2.0)

    @graph
    def twice(g, out: Output[Float]):
        g.dispatch(scaled, out=out)

    assert scaled.program() is scaled.program() and len(tracings) == 1
    assert twice.run(out=1).tolist() == [2]
    monkeypatch.setitem(globals(), "GAIN", 3.0)
    assert twice.run(out=1).tolist() == scaled.run(out=1).tolist() == [6]
    monkeypatch.setitem(SETTINGS, "offsets", [1.0])
    assert twice.run(out=1).tolist() == scaled.run(out=1).tolist() == [7]
    assert len(tracings) == 3


def test_a_program_follows_the_inside_of_a_fixed_argument():
    class Look:
        def __init__(self):
            self.tints = [1.0]

    @kernel
    def tinted(sh, out: Output[Float], look: Look):
        out[0] = look.tints[0]

    look = Look()
    first = tinted.program(look=look)
    assert tinted.program(look=look) is first
    look.tints[0] = 2.0
    assert tinted.program(look=look).source != first.source


def test_shaders_that_draw_random_numbers_keep_their_programs():
    import random

    def shade(sh, out: Output[Float]):
        out[0] = random.random()

    kernels = kernel(shade), kernel(shade)
    assert [each.program() for each in kernels] == [each.program() for each in kernels]


def test_a_method_of_a_struct_follows_a_closure():
    @struct
    class Ray:
        reach: Float

        def scaled(self):
            return self.reach * gain[0]

    @function
    def through(ray: Ray) -> Float:
        return ray.scaled()

    def shade(sh, x):
        gain[0] = 1.0
        first = through(Ray(x))
        gain[0] = 5.0
        return first + through(Ray(x))

    gain = [0.0]
    assert evaluate(shade, (Float, [2])).tolist() == [12]


def test_equal_tracings_share_one_function_and_deep_recursion_stays_quick():
    calls = []

    @function
    def counted(x: Float) -> Float:
        calls.append(x)
        return x * 2

    @function
    def halves(x: Float, depth: int) -> Float:
        import math  # which hides from the cache what the function reads

        return halves(x, depth - 1) + halves(x, depth - 1) if depth else x * math.e

    @kernel
    def both(sh, out: Output[Float], x: Float):
        out[0] = counted(x) + counted(x) + halves(x, 17)

    source = both.program().source
    assert len(calls) == 2
    assert source.count("fn counted") == 1 and source.count("fn halves") == 18


@pytest.mark.parametrize("backwards", [False, True])
def test_a_swap_may_be_given_one_element_twice(backwards):
    @function
    def spread(sh, p: InOut[Int], q: InOut[Int]):
        with sh.if_(p.value >= q.value):
            if backwards:
                q.value, p.value = p.value + 10, q.value
            else:
                p.value, q.value = q.value, p.value + 10

    def shade(sh, i):
        sh.cells = var(Array([2, 1]))
        spread(sh.cells[0], sh.cells[i])
        return sh.cells

    assert evaluate(shade, (Int, [0, 1])).tolist() == [[2 if backwards else 12, 1], [1, 12]]


GRAPH = """\
import numpy as np
@kernel
def add(sh, old: Buffer[Float], new: Output[Float], by: Vec2 = (1, 0)):
    new[thread_index()] = old[thread_index()] + by.x
@graph
def steps(g, x: Buffer[Float], out: Output[Float], on: Bool = False, n: Int = 2):
    spare = g.like(out)
    step = lambda by=1: (g.dispatch(add, old=out, new=spare, by=(by, 0)), g.swap(out, spare))
"""


def graph_of(short):
    text = GRAPH + "\n".join("    " + row for row in twofold.spelled_out(short))
    return twofold.defined(text)["steps"], text


@pytest.mark.parametrize(
    ("mend", "short"),
    [
        ("g.swap", "p, q = out, spare / with g.repeat(n): #! / >g.copy(p, q) / >p, q = q, p"),
        ("g.swap", "p = [out, spare] / with g.repeat(n): #! / >g.copy(*p) / >p.reverse()"),
        ("counter", "by = 8 / with g.repeat(n): #! / >step(by) / >by /= 2"),
        ("counter", "by = n / with g.repeat(3) as i: #! / >step(by) / >by = by + i"),
        ("counter", "each = iter([1, 2]) / with g.repeat(n): #! / >step(next(each))"),
        ("g.copy", "source = x / with g.if_(on): #! / >source = spare / g.copy(source, out)"),
        ("g.copy", "done = {} / with g.if_(on): #! / >done[0] = 1 / step(len(done))"),
        ("g.if_", "with g.if_(on): #! / >return / step()"),
        ("g.if_", "for k in range(3): / >step() / >with g.if_(n == k): #! / >>break"),
        ("`with`", "g.repeat(n) #! / step()"),
        ("g.repeat", "step({2: 5}.get(n, 1)) #!"),
        ("as a condition", "step(5 if on is True else 1) #!"),
        ("an except hides", "try: / >step(5 if on else 1) #! / except Exception: / >step()"),
    ],
)
def test_a_graph_is_refused_at_its_line(mend, short):
    steps, text = graph_of(short)
    with pytest.raises(ShadeloomError) as caught:
        steps.program()
    assert mend in caught.value.message
    assert caught.value.location == (twofold.FILE, twofold.marked_line(text))


@pytest.mark.parametrize(
    ("expected", "short"),
    [
        (12, "with g.repeat(n) as i: / >by = 8 / >by /= 2**i / >step(by)"),
        (6, "for k in (1, 2): / >with g.repeat(n): / >>by = k / >>step(by)"),
        (3, "memo = {} / with g.if_(on): / >step(memo.setdefault(0, 3)) / step(memo.get(0, 3))"),
        (1, "by = [1, 0] / g.dispatch(add, old=x, new=out, by=by) / by[0] = 5"),
    ],
)
def test_a_graph_means_what_python_means(expected, short):
    assert graph_of(short)[0].run(x=[0.0]).tolist() == [expected]
