"""Dispatch runs each thread once, in order, with the right values, and compiles once."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from runtime_kernels import FLOAT, add_scaled, assert_works

from shadeloom import *
from shadeloom.edsl.program import Layout
from shadeloom.runtime import context
from shadeloom.runtime.errors import BadArgument, CompileError
from shadeloom.runtime.grid import region, split


@pytest.fixture
def program(device):
    return add_scaled.program(device.target)


def ones_and_zeros(device, count):
    return {"values": device.upload(FLOAT, np.ones(count)), "out": device.array(FLOAT, count)}


def test_queued_dispatches_keep_their_own_values_and_order(device, program):
    arrays = ones_and_zeros(device, 70)
    device.compile(program)
    compiled = device.statistics.pipelines_compiled
    for gain in range(500):
        if gain == 100:
            arrays["out"].clear()
        device.dispatch(program, 70, {"gain": gain}, arrays)
    arrays["values"].close()
    assert set(arrays["out"].read()) == {sum(range(100, 500))}
    assert device.statistics.pipelines_compiled == compiled


def test_a_part_of_the_grid_runs_alone(device, program):
    arrays = ones_and_zeros(device, 300)
    device.dispatch(program, 300, {"gain": 1}, arrays, origin=64, extent=128)
    device.dispatch(program, 290, {"gain": 5}, arrays, origin=256, extent=64)
    device.dispatch(program, 0, {"gain": 9}, arrays)
    expected = np.repeat([0, 1, 0, 5, 0], [64, 128, 64, 34, 10])
    np.testing.assert_array_equal(arrays["out"].read(), expected)


def test_a_grid_past_the_limit_on_workgroups_runs_each_thread_once(device, program):
    count = 65_535 * 64 + 70
    values = np.arange(count, dtype=np.float32)
    arrays = {"values": device.upload(FLOAT, values), "out": device.array(FLOAT, count)}
    device.dispatch(program, count, arrays=arrays)
    np.testing.assert_array_equal(arrays["out"].read(), 2 * values)


def test_pieces_cover_a_region_once_on_every_axis():
    grid, group = (23, 17, 9), (4, 2, 1)
    runs = np.zeros(grid, int)
    for first, groups in split(region(grid, group, (4, 2, 1), (100, 10)), group, (2, 3, 5)):
        assert np.all(np.array(groups) <= (2, 3, 5))
        runs[tuple(map(slice, first, np.multiply(groups, group) + first))] += 1
    assert (runs[4:, 2:12, 1:] == 1).all() and runs.sum() == 19 * 10 * 8


def test_threads_can_share_a_device(device, program):
    def work(gain):
        arrays = ones_and_zeros(device, 100)
        for _ in range(20):
            device.dispatch(program, 100, {"gain": gain}, arrays)
        return set(arrays["out"].read())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(12))) == [{20 * gain} for gain in range(12)]


def test_programs_that_share_a_pipeline_keep_their_own_tables(device, program):
    device.compile(program)
    compiled = device.statistics.pipelines_compiled
    for table in ([1, 2, 3], [4, 5, 6]):
        bindings = tuple(
            replace(binding, data=np.float32(table).tobytes())
            if binding.name == "values"
            else binding
            for binding in program.bindings
        )
        out = device.array(FLOAT, 3)
        device.dispatch(replace(program, bindings=bindings), 3, {"gain": 1}, {"out": out})
        assert out.read().tolist() == table
    assert device.statistics.pipelines_compiled == compiled


def test_the_least_recently_used_pipeline_is_dropped(victim, monkeypatch):
    monkeypatch.setattr(context, "PIPELINE_CACHE_SIZE", 2)
    victim.close()
    program = add_scaled.program(victim.target)
    arrays, compiled = ones_and_zeros(victim, 3), []
    for variant in "abacab":
        before = victim.statistics.pipelines_compiled
        victim.dispatch(replace(program, source=f"{program.source}\n//{variant}"), 3, arrays=arrays)
        compiled.append(victim.statistics.pipelines_compiled - before)
    assert compiled == [1, 1, 0, 1, 0, 1]
    assert set(arrays["out"].read()) == {12}


def test_bad_arguments_are_refused_before_anything_runs(device, program):
    good = ones_and_zeros(device, 128)
    integers = device.array(Layout("Int", "i32"), 128)
    for change, message in [
        ({"values": {"gian": 1}}, "has no parameter 'gian': it has gain"),
        ({"values": {"gain": (1, 2)}}, "gain must be one Float, not of shape (2,)"),
        ({"values": {"gain": 1e39}}, "gain must be within"),
        ({"arrays": {"out": good["out"]}}, "needs an array for values"),
        ({"arrays": {**good, "more": integers}}, "has no array 'more'"),
        ({"arrays": {**good, "values": integers}}, "of Float (f32), not of Int (i32)"),
        ({"arrays": {**good, "values": np.ones(3)}}, "must be a DeviceArray, not ndarray"),
        ({"arrays": {**good, "values": device.array(FLOAT, (2, 2))}}, "(count,), not (2, 2)"),
        ({"arrays": {**good, "values": good["out"]}}, "out is written, so it must be its own"),
        ({"grid": 1.5}, "grid must be 1 to 3 integers, not 1.5"),
        ({"grid": -1}, "grid must be from 0 to"),
        ({"origin": 3}, "origin must be a multiple of the workgroup"),
        ({"extent": 3}, "extent must be a multiple of the workgroup"),
        ({"program": replace(program, target="osl")}, f"must be {device.target}, not osl"),
    ]:
        with pytest.raises(BadArgument, match=re.escape(message)):
            device.dispatch(**{"program": program, "grid": 128, "arrays": good, **change})
    assert not good["out"].read().any()


@kernel
def marked(sh, out: Output[Float]):
    sh.index = thread_index()
    out[sh.index] = sin(Float(sh.index)) * 12345.0


@pytest.mark.parametrize("damage", ["undefined_name", "* )", "sqrt(true, 1)"])
def test_a_compilers_error_points_at_the_python_line(device, damage):
    program = marked.program(device.target)
    broken = replace(program, source=re.sub(r"12345\.0f?", damage, program.source))
    generation = device.generation
    with pytest.raises(CompileError, match=re.escape(damage)) as caught:
        device.compile(broken)
    with open(__file__, encoding="utf-8") as file:
        assert "* 12345.0" in file.readlines()[caught.value.location.line - 1]
    assert caught.value.location.file == __file__
    assert_works(device)
    assert device.generation == generation


def test_programs_that_compile_side_by_side_keep_their_own_code_and_errors(victim, monkeypatch):
    monkeypatch.setattr(context, "PIPELINE_CACHE_SIZE", 6)  # so that some are dropped unused
    victim.close()
    program, out = marked.program(victim.target), victim.array(FLOAT, 2)
    gains = [f"{gain}.0" for gain in range(1, 9)]
    variants = {
        gain: replace(program, source=re.sub(r"12345\.0", gain, program.source))
        for gain in [*gains, "undefined_name"]
    }
    generation = victim.generation
    for each in variants.values():
        victim.compile_ahead(each)
    for gain in gains[::-1]:
        victim.dispatch(variants[gain], 2, arrays={"out": out})
        assert out.read()[1] == pytest.approx(np.sin(1) * float(gain), rel=1e-4)
        victim.compile_ahead(variants["undefined_name"])
        with pytest.raises(CompileError, match="undefined_name"):
            victim.compile(variants["undefined_name"])
    assert victim.generation == generation
