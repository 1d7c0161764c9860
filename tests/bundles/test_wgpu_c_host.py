"""The C host on wgpu-native, whose library and headers come with the wgpu wheel."""

import importlib.util
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from bundle_subjects import VALUES
from c_hosts import CASES, from_c, from_python, run

from shadeloom import FieldData, Int
from shadeloom.cli.main import main
from shadeloom.runtime.device import get_device
from shadeloom.runtime.embedding import Host

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
WGPU = Path(importlib.util.find_spec("wgpu").origin).with_name("resources")
FLAGS = "-std=c11 -Wall -Wextra -Werror -DSHADELOOM_WGPU -fsanitize=address,undefined".split()
FLAGS += ["-fno-sanitize-recover=all", f"-I{ROOT}/hosts", f"-I{ROOT}/examples/c", f"-I{WGPU}"]

pytestmark = pytest.mark.posix


@pytest.fixture(scope="module")
def machine(exported, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wgpu_native")
    run("gcc", *FLAGS, "-c", ROOT / "hosts/shadeloom.c", "-o", folder / "host.o")

    def build(source):
        library = next(WGPU.glob("libwgpu_native*"))
        run("gcc", *FLAGS, source, folder / "host.o", library, "-lm", "-o", folder / source.stem)
        return folder / source.stem

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASAN_OPTIONS", "detect_leaks=0:exitcode=9")
        example = build(ROOT / "examples/c/run_bundle.c")
        yield SimpleNamespace(device=get_device(), bundle=exported, example=example, build=build)


@pytest.mark.parametrize("name", CASES)
def test_c_gives_the_same_bytes_as_python(machine, tmp_path, name):
    expected, found = from_python(machine, name, "wgsl"), from_c(machine, name, "wgsl", tmp_path)
    for key, wanted in expected.items():
        np.testing.assert_array_equal(found[key], wanted, key)
    assert sum(len(np.unique(array)) > 3 for array in expected.values()) >= 2
    if name == "sums":
        assert (found["running"].view(np.int32) == np.cumsum(VALUES)).all()


def test_a_grid_past_one_dispatch_and_a_read_past_one_staging_buffer(machine, tmp_path):
    values = np.arange(64 * 65535 + 1001, dtype=np.int32)
    values.tofile(tmp_path / "old")
    steps = ["--set", "distance", 1, "--in", "old", len(values), 1, tmp_path / "old"]
    run(machine.example, machine.bundle("add_earlier"), *steps, "--out", "new", tmp_path / "new")
    assert (np.fromfile(tmp_path / "new", np.int32)[1:] == values[1:] + values[:-1]).all()


def test_more_dispatches_than_their_parameters_have_room_for_and_a_swap(machine, tmp_path):
    VALUES.tofile(tmp_path / "values")
    other = machine.bundle("sums", "--set", "rounds=1")
    steps = ["--in", "values", 100, 1, tmp_path / "values", "--frames", 1, "--swap", other]
    steps += ["--set", "rounds", 1500, "--frames", 1, "--out", "counts", tmp_path / "counts"]
    run(machine.example, machine.bundle("sums"), *steps)
    assert np.fromfile(tmp_path / "counts", np.int32).tolist() == [6 + 1500 * 3, 0, 0]


def test_a_released_bundle_and_a_kernel_in_slang_play(machine, tmp_path):
    with zipfile.ZipFile(HERE / "format_1/material.zip") as archive:
        archive.extractall(tmp_path / "old")
    steps = ["--size", "map:base_color", 16, 16, "--out", "map:base_color", tmp_path / "map"]
    run(machine.example, tmp_path / "old", *steps)
    with Host(tmp_path / "old", machine.device) as host:
        host.init({"map:base_color": (16, 16)})
        host.frame()
        expected = host.arrays["map:base_color"].read()
    assert (tmp_path / "map").read_bytes() == expected.tobytes() and expected.std() > 9
    kernel = str(HERE / "handwritten/affine.slang")
    assert main(["export", kernel, "-o", str(tmp_path / "s"), "--artifact", "spv"]) == 0
    VALUES.tofile(tmp_path / "values")
    steps = ["--in", "values", 100, 1, tmp_path / "values", "--out", "out", tmp_path / "out"]
    for form in ("wgsl", "spv"):
        run(machine.example, tmp_path / "s", "--artifact", form, "--trust", *steps)
        assert (np.fromfile(tmp_path / "out", np.int32) == VALUES * 3 + 1).all()
        (tmp_path / "out").unlink()


def test_fields_grow_and_run_out(machine, tmp_path):
    cells = np.random.default_rng(0).integers(0, 20, (2000, 3), np.int32)
    cells.tofile(tmp_path / "cells")
    steps = ["--in", "cells", 2000, 1, tmp_path / "cells", "--out", "counts", tmp_path / "counts"]
    run(machine.example, machine.bundle("census"), *steps)
    expected = np.zeros((64, 64, 64), int)
    np.add.at(expected, tuple(cells.T[::-1]), 3)
    found = FieldData(np.fromfile(tmp_path / "counts", np.uint32), Int)
    assert np.array_equal(found.to_array(), expected)
    told = run(
        machine.example, machine.bundle("census"), "--set", "blocks", 9, *steps, succeeds=False
    )
    assert "count_cells ran out of blocks: it needs at least 27, and has room for 9" in told


def test_its_own_device_and_every_wrong_loan(machine):
    told = run(machine.build(HERE / "wgpu_loans.c"), machine.bundle("sums"))
    answers = dict(each.strip().split(": ", 1) for each in told.split("\f") if ": " in each)
    assert answers["own device"] == "1 3 6 10"
    assert "values has 4294967296 bytes, and this device allows" in answers["huge"]
    for wrong in ("null", "short", "usage"):
        assert "values must be a buffer of 16 bytes" in answers[wrong]
    assert "destroyed" in answers["destroyed"]
    assert "running overlaps values" in answers["twice"]
    assert answers["good"] == answers["frame"] == answers["after"] == "done"


@pytest.mark.parametrize(
    ("steps", "change", "message"),
    [
        ("--artifact ptx", {}, "an artifact is spv, not ptx"),
        ("--artifact spv", {}, "needs options.trust"),
        ("--artifact spv --trust", {}, "damaged, or is not a .spv file"),
        ("", {'"wgsl": {': '"other": {'}, "has no code for WebGPU"),
        ("", {'"entry": "paint"': '"entry": "draw"'}, "draw"),
        ("", {'"uniform_bytes": 48': '"uniform_bytes": 32'}, "does not match its manifest"),
        ("", {'"writable": true': '"writable": false'}, "does not match its manifest"),
    ],
)
def test_c_refuses_a_wrong_call_or_bundle(machine, tmp_path, steps, change, message):
    manifest = shutil.copytree(machine.bundle("sums"), tmp_path / "bundle") / "manifest.json"
    for source in manifest.parent.glob("wgsl/*"):
        shutil.copy(source, source.with_suffix(".spv"))
    for old, new in change.items():
        assert old in manifest.read_text()
        manifest.write_text(manifest.read_text().replace(old, new))
    told = run(machine.example, manifest.parent, *steps.split(), succeeds=False)
    assert message in told, told
