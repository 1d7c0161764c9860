"""Up to each limit a shader is right, and past it the shader is refused while tracing."""

import numpy as np
import pytest
from support.language import evaluate, source_of

from shadeloom import *
from shadeloom.edsl.errors import TooLarge
from shadeloom.edsl.tracer import body
from shadeloom.edsl.tracer.limits import MAX_NESTING


def nested(sh, i, count, level=0):
    if level < count:
        with sh.if_((i >= level) & (i < count)):
            sh.found = level + 1
            nested(sh, i, count, level + 1)


def elifs(sh, i, count):
    for level in range(count):
        with (sh.elif_ if level else sh.if_)(i <= level):
            sh.found = level + 1


@function
def first_at_least(sh, i: Int, count: int) -> Int:
    for level in range(count):
        with sh.if_(i <= level):
            sh.return_(level + 1)
    return 0


def returns(sh, i, count):
    sh.found = first_at_least(i, count)


def skip_from(sh, i, count, level):
    if level < count - 1:
        with sh.if_(i <= level):
            sh.found = level + 1
            sh.continue_()
        skip_from(sh, i, count, level + 1)


def continues(sh, i, count):
    with sh.for_(Int(i >= 0)):
        skip_from(sh, i, count, 0)
        sh.found = select(i < count, count, 0)


def through_calls(sh, i, count, level=0):
    if level < count // 2:
        with sh.if_(i >= -level):
            through_calls(sh, i, count, level + 1)
    else:
        sh.found = first_at_least(i - level, count - level) + level
        sh.found = select(i < level, i + 1, select(i < count, sh.found, 0))


@pytest.mark.parametrize("deep", [nested, elifs, returns, continues, through_calls])
def test_nesting(deep):
    """Mesa gives wrong numbers, and no error, from 80 levels of any of these."""

    def to_depth(count):
        def shade(sh, i):
            sh.found = var(0)
            deep(sh, i, count)
            return sh.found

        return shade

    inputs = np.arange(MAX_NESTING + 2)
    found = evaluate(to_depth(MAX_NESTING), (Int, inputs))
    assert (found == np.where(inputs < MAX_NESTING, inputs + 1, 0)).all()
    with pytest.raises(TooLarge, match="nest more than 62 deep") as caught:
        source_of(to_depth(MAX_NESTING + 1), Int)
    assert caught.value.location.file == __file__


@pytest.mark.parametrize("name", ["variable", "constant"])
def test_a_python_loop_that_never_ends_is_refused(name, monkeypatch):
    def shade(sh, x):
        sh.variable = var(x)
        while True:
            setattr(sh, name, x + 1)

    monkeypatch.setattr(body, "MAX_STATEMENTS", 1000)
    with pytest.raises(TooLarge, match="more than 1,000 statements"):
        source_of(shade, Float)


def test_a_huge_element_of_a_buffer_is_refused():
    with pytest.raises(TooLarge, match="an element of in0"):
        source_of(lambda sh, row: row[0], Array[Float, 50_000])
