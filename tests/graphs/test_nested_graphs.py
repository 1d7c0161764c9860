"""A graph as a step of another."""

import numpy as np
import pytest
from graph_examples import add_earlier

from shadeloom import *
from shadeloom.runtime.errors import BadArgument


@kernel
def add(sh, values: Buffer[Int], total: Output[Int], factor: Int = 1):
    total[thread_index()] += values[thread_index()] * factor


@graph
def sums(g, values: Buffer[Int], out: Output[Int], doubled: Output[Int], factor: Int = 1):
    spare, scaled = g.like(values), g.like(values)
    g.dispatch(add, values=values, total=scaled, factor=factor)
    g.copy(scaled, out)
    with g.repeat((values.count - 1).bit_length()) as level:
        g.dispatch(add_earlier, old=out, new=spare, distance=1 << level)
        g.swap(out, spare)
    g.dispatch(add, values=values, total=doubled, factor=2)


def test_counters_sizes_and_temporaries_stay_the_inner_graphs_own(backend):
    @graph
    def outer(g, values: Buffer[Int], total: Output[Int], rounds: Int = 3):
        some = g.like(values)
        with g.repeat(rounds) as number:
            g.dispatch(sums, values=values, out=some, factor=number + 1)
            g.dispatch(add, values=some, total=total)

    values = np.arange(11) ** 2
    assert (outer.run(values=values, backend=backend) == 6 * np.cumsum(values)).all()
    assert (
        outer.run(values=values[:5], rounds=2, backend=backend) == 3 * values[:5].cumsum()
    ).all()


def test_what_does_not_fit_is_refused():
    @graph
    def same(g, values: Output[Int]):
        g.dispatch(sums, values=values, out=values)

    @graph
    def floats(g, values: Buffer[Float], out: Output[Int]):
        g.dispatch(sums, values=values, out=out)

    @graph
    def fraction(g, values: Buffer[Int], out: Output[Int]):
        g.dispatch(sums, values=values, out=out, factor=values.count / 2)

    @graph
    def endless(g, out: Output[Int]):
        g.dispatch(endless, out=out)

    for each, message in (
        (same, "must be its own array"),
        (floats, "values of sums must be an array of Int"),
        (fraction, "factor of sums must be integers"),
        (endless, "a step of itself"),
    ):
        with pytest.raises(BadArgument, match=message):
            each.program()
