"""Emitted WGSL in a browser's compiler, which refuses much that wgpu's lets through."""

import random
from pathlib import Path

import pytest
import test_operations as table
from random_programs import Program
from support.differential import Case, as_kernel

from shadeloom import *
from shadeloom.edsl.targets.loop_probes import has_loops, with_canary
from shadeloom.edsl.tracer.limits import MAX_NESTING
from shadeloom.loading.presets import BUILT_IN
from shadeloom.loading.resolve import load_material
from shadeloom.runtime.bundles.loading import load_bundle

pytest.importorskip("playwright")

# Built-ins, attributes, enumerants and members, which a user's name may or may not hide.
NAMES = """arrayLength atomicSub main compute group binding builtin workgroup_size old_value
    global_invocation_id mat3x3f texture_2d step normalize f16 enable rounds params_given _ __x"""


@pytest.fixture(scope="module")
def errors():
    from support.tint import tint

    def in_programs(*programs):
        guarded = [with_canary(program) for program in programs if has_loops(program)]
        return in_sources({f"{p.entry} {k}": p.source for k, p in enumerate([*programs, *guarded])})

    with tint() as in_sources:
        yield in_programs


def program_of(fill):
    @kernel
    def tried(sh, n: Int, given: Buffer[Int], out: Output[Int]):
        fill(sh, n, given, out)

    return tried.program("wgsl")


def test_every_preset_and_a_linked_bundle(errors):
    materials = [load_material(path.stem) for path in BUILT_IN.glob("materials/*.py")]
    materials.append(load_bundle(Path(__file__).parents[1] / "bundles/format_1/material.zip"))
    assert len(materials) > 20
    assert errors(*(each.program("wgsl") for each in materials)) == []


def test_every_operation_and_random_programs(errors):
    modes = table.traced, table.partly_literal, table.named
    cases = [case for mode in modes for _, _, case, _ in table.trials(mode)]
    cases += [Case(Program(random.Random(seed)).traced, (Int, Int)) for seed in range(20)]
    batches = (cases[start : start + 60] for start in range(0, len(cases), 60))
    assert errors(*(as_kernel(batch).program("wgsl") for batch in batches)) == []


def test_literals_make_no_constant_expression_that_is_an_error(errors):
    def fill(sh, n, given, out):
        out[0] = n // 0 + n % 0 + (n << 32) + (n >> -1) + Int(-(2**31)) // n + given[2**31 - 1]
        out[1] = (IVec2(n) // IVec2(0, 1)).x + Int(UInt(4_000_000_000) >> UInt(n))
        out[2] = Int(select(n > 0, 3.4028234e38, 1e-45) * 2) + (select(n > 0, 1, 2) << 31)
        out[3] = Int(smoothstep(1.0, 1.0, Float(n)) + clamp(Float(n), 2.0, 1.0) / 0.0)
        out[4] = Int(any(BVec2(n < 1, n > 2))) + IVec2(n << 1, n >> 1).y

    assert errors(program_of(fill)) == []


def test_a_name_may_be_any_of_wgsls_own(errors):
    programs = []
    for name in NAMES.split():

        def called(x: Int) -> Int:
            return x + 1

        def entry(sh, n: Int, out: Output[Int]):
            with sh.for_(n) as i:
                out[i] = i

        called.__name__ = entry.__name__ = name
        callee = function(called)

        def fill(sh, n, given, out, callee=callee):
            with sh.for_(n) as i:
                out[i] = callee(i)

        programs += [kernel(entry).program("wgsl"), program_of(fill)]
    assert errors(*programs) == []


@pytest.mark.parametrize(
    ("rounds", "is_accepted"),
    [
        (lambda sh, n, given: n + given[0] + given.count + grid_size().x, True),
        (lambda sh, n, given: workgroup_position().x, False),
        (lambda sh, n, given: sh.tile[0], False),
    ],
)
def test_what_may_count_a_loop_around_a_barrier(errors, rounds, is_accepted):
    def fill(sh, n, given, out):
        sh.tile = shared(Array[Int, 64])
        with sh.for_(rounds(sh, n, given)) as i:
            sh.tile[local_position().x] += i
            barrier()
        out[thread_index()] = sh.tile[0]

    found = errors(program_of(fill))
    assert all("uniform control flow" in error for error in found)
    assert (not found) == is_accepted


def test_blocks_nest_as_deep_as_the_language_allows(errors):
    def fill(sh, n, given, out, depth=MAX_NESTING):
        if depth:
            with sh.if_(n > depth):
                fill(sh, n, given, out, depth - 1)
        else:
            out[0] = n

    assert errors(program_of(fill)) == []
