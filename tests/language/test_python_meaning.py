"""Programs that eager emission could get wrong, each beside what it means in plain Python."""

import copy
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.language import evaluate, source_of

from shadeloom import *

INPUTS = np.arange(-4, 9)
CASES = []


def means(expected):
    def register(shade):
        CASES.append(pytest.param(shade, expected, id=shade.__name__))

    return register


@function
def bump(sh, n: InOut[Int]) -> Int:
    n.value += 1
    return n.value


@function
def triple(n: Int) -> Int:
    return n * 3


@means(lambda n: (2 * n, 7, 1, n))
def reads_are_of_their_moment(sh, n):
    sh.x, sh.a, sh.b = var(n), var(n), var(1)
    old = sh.x * 2
    sh.x = 7
    sh.a, sh.b = sh.b, sh.a
    return old, sh.x, sh.a, sh.b


@means(lambda n: (3 * (n + 1), n + 3 * (n + 1), n + 1))
def a_read_before_a_loop_stays_in_every_round(sh, n):
    sh.x, sh.total = var(n), var(0)
    before = sh.x + 1
    with sh.for_(3):
        sh.total += before
        sh.x += before
    return sh.total, sh.x, before


@means(lambda n: (n * 100 + (n + 1) * 10 + n + 1, n + 1))
def calls_come_in_pythons_order(sh, n):
    sh.x = var(n)
    return sh.x * 100 + bump(sh.x) * 10 + sh.x, sh.x


@means(lambda n: (3 * n, 0, 3 * n + 3, 1, 6 * n))
def a_result_outlives_the_variable_it_went_to(sh, n):
    first = triple(n)
    sh.x = var(first)
    sh.x = 0
    second = triple(n + 1)
    sh.y = var(5)
    sh.y = second
    sh.y = 1
    third = triple(n)
    sh.z = third
    sh.z = sh.z + third
    return first, sh.x, second, sh.y, sh.z


@means(lambda n: (1, n) if n < 0 else (2, n + 1) if n < 2 else (3 + (n > 4), n + 1 + (n > 4)))
def conditions_of_elif_run_only_when_reached(sh, n):
    sh.x, sh.taken = var(n), var(0)
    with sh.if_(n < 0):
        sh.taken = 1
    with sh.elif_(bump(sh.x) < 3):
        sh.taken = 2
    with sh.elif_(sh.x < 6):
        sh.taken = 3
    with sh.elif_(bump(sh.x) < 0):
        sh.taken = 5
    with sh.else_():
        sh.taken = 4
    return sh.taken, sh.x


@means(lambda n: (1 if n < 0 else 2 if n > 3 else 3, (-9 if n < 0 else n) + 1))
def conditions_made_beforehand_keep_their_value(sh, n):
    sh.x, sh.taken = var(n), var(3)
    late = sh.x > 3
    with sh.if_(n < 0):
        sh.x, sh.taken = -9, 1
    with sh.elif_(late):
        sh.taken = 2
    after = sh.x + 1
    sh.x = 100
    return sh.taken, after


@means(lambda n: (sum(range(n)), sum(range(5, -5, n)) if n else 0, sum(range(n, 0, -2))))
def for_counts_like_range(sh, n):
    sh.stop, sh.a, sh.b, sh.c = var(n), var(0), var(0), var(0)
    with sh.for_(sh.stop) as i:
        sh.stop -= 1
        sh.a += i
    with sh.for_(5, -5, n) as i:
        sh.b += i
    with sh.for_(n, 0, -2) as i:
        sh.c += i
    return sh.a, sh.b, sh.c


@means(lambda n: (sum(k for k in range(n + 1, 6) if k % 2 == 0), max(n + 1, 6)))
def while_evaluates_its_condition_after_continue(sh, n):
    sh.x, sh.total = var(n), var(0)
    with sh.while_(lambda: bump(sh.x) < 6):
        with sh.if_(sh.x % 2 == 1):
            sh.continue_()
        sh.total += sh.x
    return sh.total, sh.x


@means(lambda n: (max(n, 3), int(n > 0)))
def every_path_may_return_inside_blocks(sh, n):
    @function
    def endless(sh, n: Int) -> Int:
        sh.n = var(n)
        with sh.while_(lambda: True):
            with sh.if_(sh.n >= 3):
                sh.return_(sh.n)
            sh.n += 1

    @function
    def both(sh, n: Int) -> Int:
        with sh.if_(n > 0):
            sh.return_(1)
        with sh.else_():
            sh.return_(0)

    return endless(n), both(n)


@means(lambda n: (n, 9, n, 9, 2, 5))
def values_taken_from_a_variable_do_not_follow_it(sh, n):
    sh.v = var(IVec2(n, 1))
    sh.cells = var(Array[IVec2, 2]((0, 0), (2, 2)))
    old = sh.v
    sh.v.x = 9
    sh.v.yx = sh.v.xy.yx
    sh.cells[sh.cells[0].x].xy = 1, 5
    sh.w = var(IVec2(n, 9))
    sh.w.xy = sh.w.yx
    return old.x, sh.v.x, sh.w.y, sh.w.x, sh.cells[1].y, sh.cells[0].y


@means(lambda n: (0, 1, 7))
def an_in_out_part_goes_back_where_it_came_from(sh, n):
    @function
    def advance(sh, item: InOut[Int], index: InOut[Int]):
        item.value, index.value = 7, 1

    sh.items, sh.i = var(Array[Int, 2]), var(0)
    advance(sh.items[sh.i], sh.i)
    return sh.items[1], sh.i, sh.items[0]


@means(lambda n: (6 * n, 6 * n, 6 * n))
def specialisations_follow_what_python_values_hold(sh, n):
    class Settings:
        factor = 0

    @function
    def closed(x: Int):
        return x * factor

    @function
    def told(x: Int, settings: Settings):
        return x * settings.factor

    @function
    def listed(x: Int, factors: list):
        return x * factors[-1]

    settings, factors, results = Settings(), [], []
    for factor in (1, 2, 3):
        settings.factor = factor
        factors.append(factor)
        results.append((closed(n), told(n, settings), listed(n, factors)))
    return tuple(sum(column) for column in zip(*results, strict=True))


@means(lambda n: (3 * n + 3 + 2 * 3 * (2 + 4), 2 * n))
def python_names_may_be_used_again_for_scratch(sh, n):
    d = n * 3
    sh.total = var(d)
    with sh.for_(3) as i:
        d = i
        sh.total += 0 * d
    d = n + 1
    sh.total += d - n - 1
    with sh.for_(3) as i:
        d = i + 0
        sh.total += d
    for size in (2, 4):
        with sh.for_(3):
            weight = size
            weight *= 2
            sh.total += weight
    return sh.total, 2 * n


@means(lambda n: (max(n, 0) ** 2, 3))
def helpers_may_open_blocks(sh, n):
    @contextmanager
    def square(size):
        with sh.for_(size), sh.for_(size):
            yield

    def counted():
        with sh.for_(3) as i:
            yield i

    sh.area, sh.total = var(0), var(0)
    with square(n):
        sh.area += 1
    for i in counted():
        sh.total += i
    return sh.area, sh.total


@pytest.mark.parametrize(("shade", "expected"), CASES)
def test_means_what_python_means(shade, expected, backend):
    results = evaluate(shade, (Int, INPUTS), backend=backend)
    assert_array_equal(np.stack(results, axis=1), [expected(int(n)) for n in INPUTS])


@pytest.mark.parametrize("duplicate", [Vec3, copy.copy, copy.deepcopy, lambda v: +v])
def test_a_copy_is_no_way_to_store_to_the_original(duplicate):
    def shade(sh, v):
        sh.v = var(v)
        duplicate(sh.v).x = 1

    with pytest.raises(TraceError, match="is a value"):
        source_of(shade, Vec3)


def test_a_buffer_is_read_at_the_moment_of_reading():
    @kernel
    def swap(sh, out: Output[Int]):
        out[0], out[1] = out[1], out[0]

    assert swap.run(out=[1, 2], grid=1).tolist() == [2, 1]


@pytest.mark.parametrize("first", [True, False])
def test_a_kernel_may_end_in_either_arm_of_a_python_branch(first):
    @kernel
    def either(sh, out: Output[Int]):
        i = thread_index()
        if first:
            with sh.if_(i == 0):
                out[i] = 1
        else:
            with sh.if_(i == 1):
                out[i] = 1

    assert either.run(out=2).tolist() == [first, not first]


def test_squaring_twenty_times_stays_small():
    def shade(sh, x):
        for _ in range(20):
            x = x * x
        return x

    assert len(source_of(shade, Float)) < 5000
    assert evaluate(shade, (Float, [-1, 0.5])).tolist() == [1, 0]


@pytest.mark.parametrize(
    "link",
    [
        lambda v: v * v + 1,
        lambda v: Vec3(v.y, v.z, v.x) / v.x,
        lambda v: select(v > 0, v, -v) ** 5,
        lambda v: Vec3(v[Int(v.x)]),
    ],
)
def test_long_chains_emit_linearly(link):
    def size(links):
        def shade(sh, v):
            for _ in range(links):
                v = link(v)
            return v

        return len(source_of(shade, Vec3))

    assert size(400) < 4.5 * size(100)
