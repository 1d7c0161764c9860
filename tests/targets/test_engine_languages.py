"""GLSL, HLSL and Slang against numpy and plain Python. `make test-languages` runs all of it."""

import numpy as np
import pytest
import test_operations as operations
import test_random_programs as random_programs
from support.differential import Case, run
from support.drawing import IS_THOROUGH, RUNNABLE, thorough

from shadeloom import *

# wgpu refuses a module with a constant NaN, to which the other two compilers fold a guarded 0 / 0.
MODES = [
    *((each, operations.partly_literal) for each in ("glsl", "hlsl", "slang")),
    ("glsl", operations.named),
]


@struct
class Shelf:
    rows: Array[Array[Int, 2], 3]
    flag: Bool


TABLE = constant([Shelf([[1, 2], [3, 4], [5, 6]], True), Shelf([[7, 8], [9, 0], [0, 0]], False)])


@function
def doubled(sh, items: Array[Int, 2], count: InOut[Int]) -> Array[Int, 2]:
    count.value += 1
    return Array(2 * items[0], 2 * items[1])


def nested(sh, at):
    """Its names are the languages' own."""
    sh.sample, sh.half, sh.gl_Position = var(Shelf), var(0), var(TABLE[at % 2])
    sh.sample.rows[at] = doubled(sh.gl_Position.rows[at], sh.half)
    sh.shelves = var(Array[Shelf, 2]())
    sh.shelves[at % 2].rows[at][1 - at % 2] = 3
    doubled(sh.sample.rows[0], sh.shelves[at % 2].rows[at][1 - at % 2])
    sh.sample.rows[at][at % 2] += sh.shelves[at % 2].rows[at][1 - at % 2] - 4
    sh.texture = sh.PI = sh.float3 = sh.gl = sh.context = sh.lerp = sh.mix = Float(sh.half)
    return sh.sample.rows, sh.gl_Position.flag, mix(sh.texture, sh.PI + sh.context, sh.lerp)


NESTED = Case(nested, (Int,), (np.arange(3),))
NESTED_GIVES = [[2, 4, 0, 0, 0, 0, 1, 2], [0, 0, 18, 0, 0, 0, 0, 2], [0, 0, 0, 0, 10, 12, 1, 2]]


@pytest.mark.parametrize("target", RUNNABLE)
def test_operations_arrays_and_reserved_names(target):
    every = operations.trials(operations.traced)
    chosen = [
        each for each in every if IS_THOROUGH or each[1] == min(each[0].sizes[1:] or [each[1]])
    ]
    *results, arrays = run(target, [*(case for _, _, case, _ in chosen), NESTED])
    pairs = zip(chosen, results, strict=True)
    wrong = [line for trial, result in pairs for line in operations.mismatches(*trial, result)]
    assert not wrong, "\n".join(wrong)
    assert {each[0].name for each in chosen} == {each[0].name for each in every}
    assert arrays.tolist() == NESTED_GIVES


@thorough
@pytest.mark.parametrize(("target", "mode"), MODES, ids=lambda x: getattr(x, "__name__", x))
def test_operations_on_constants(target, mode):
    operations.check(target, mode)


@thorough
@pytest.mark.parametrize("target", RUNNABLE)
def test_a_random_program_means_what_python_means(target):
    chosen, expected = zip(*random_programs.programs(), strict=True)
    cases = [Case(each.traced, (Int, Int), tuple(random_programs.INPUTS)) for each in chosen]
    for program, got, wanted in zip(chosen, run(target, cases, 4), expected, strict=True):
        assert (got == wanted).all(), f"{program}\n{got - wanted}"
