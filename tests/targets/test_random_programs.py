"""Random programs with nested control flow and mutation, against plain Python on every target."""

import contextlib
import functools

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, find, given, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample
from random_programs import Program
from random_scripts import judge
from support.differential import TARGETS, Case, run
from support.host_cuda import cuda_backend

from shadeloom import Int

COUNT = 200
PER_COMPILE = {"wgsl": 4, "cuda": 20, "osl": 10}  # compilers take longer than linear time
INPUTS = np.array([[0, 1, -5, 2**31 - 1, 12, 77], [0, 2, 3, -(2**31), -9, 1000]])
PROGRAMS = st.randoms(use_true_random=False).map(Program)
SETTINGS = settings(database=None, deadline=None, suppress_health_check=list(HealthCheck))


@functools.cache
def programs():
    """Gathered first, so that many share a compilation. Each comes with its right results."""
    found = {}

    # Hypothesis's own choices repeat themselves, which is good for shrinking but not for variety.
    @seed(0)
    @settings(SETTINGS, max_examples=COUNT + 10, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True).map(Program))
    def gather(program):
        found[program.text] = program

    gather()
    return [(program, program.plain(INPUTS)) for program in found.values()]


def results(target, chosen):
    cases = [Case(program.traced, (Int, Int), tuple(INPUTS)) for program in chosen]
    return run(target, cases, PER_COMPILE[target])


def smallest_failure(target):
    def fails(program):
        return (results(target, [program])[0] != program.plain(INPUTS)).any()

    with contextlib.suppress(NoSuchExample):
        return find(PROGRAMS, fails, settings=settings(SETTINGS, max_examples=50))
    return None


@pytest.mark.parametrize("target", TARGETS)
def test_a_random_program_means_what_python_means(target):
    chosen, expected = zip(*programs(), strict=True)
    for program, got, wanted in zip(chosen, results(target, chosen), expected, strict=True):
        assert (got == wanted).all(), f"{program}\n{got - wanted}\n{smallest_failure(target)}"


def test_a_script_with_python_state_means_what_python_means_or_is_refused():
    """A share of `make test-scripts`."""
    cuda_backend()
    counts, faults = judge(range(80))
    assert not faults, faults[0]
    assert counts["right"] > 40 and counts["PythonStateChanged"] > 10


def test_the_programs_are_many_and_varied():
    texts = [program.text for program, _ in programs()]
    assert len(texts) >= COUNT
    for word in ("elif_", "else_", "for_", "while_", "break_", "continue_", "return_", "bump"):
        assert sum(word in text for text in texts) > COUNT / 5, word
    assert sum(f"\n{'    ' * 4}" in text for text in texts) > COUNT / 3
