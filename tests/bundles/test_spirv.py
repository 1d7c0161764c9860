"""`export --artifact spv`, judged by spirv-val, by `verify` and by numpy."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.command import call

from shadeloom import *


@kernel(workgroup=32)
def sample(sh, values: Buffer[Int], cells: Atomic[Int], groups: Output[Int]):
    """Its name is reserved in Slang. It uses atomics and workgroup memory."""
    sh.i = thread_index()
    sh.tile = shared(Array[Int, 32])
    sh.tile[sh.i % 32] = sh.tile[sh.i % 32] + values[sh.i]
    barrier()
    groups[sh.i] = sh.tile[(sh.i + 1) % 32]
    for place, name in enumerate(("add", "min", "max", "and_", "or_", "xor")):
        getattr(cells, name)(place, values[sh.i] - 3)
    with sh.if_(sh.i == 0):
        cells[6] = cells.exchange(7, 70) + 60


def export_and_check(capfd, spec, folder):
    call(capfd, "export --target wgsl --artifact spv -o", folder, spec)
    sources, modules = (sorted(folder.glob(f"wgsl/*.{kind}")) for kind in ("wgsl", "spv"))
    assert [each.stem for each in modules] == [each.stem for each in sources] != []
    for module in modules:
        subprocess.run(["spirv-val", "--target-env", "vulkan1.2", module], check=True)
    assert "bytes agree" in call(capfd, "verify --trust-scripts", folder).out
    return load_bundle(folder, artifact="spv", trust=True)


def test_atomics_and_workgroup_memory(capfd, tmp_path):
    values = np.random.default_rng(0).integers(-99, 99, 64)
    compiled = export_and_check(capfd, f"{__file__}:sample", tmp_path)
    cells, groups = compiled.run(values=values, cells=8, groups=64, grid=64)
    each = values - 3
    combined = [0, np.bitwise_or.reduce(each), np.bitwise_xor.reduce(each)]
    assert cells.tolist() == [each.sum(), each.min(), each.max(), *combined, 60, 70]
    assert (groups == np.roll(values.reshape(2, 32), -1, 1).ravel()).all()


def test_a_material_that_reads_everything(capfd, tmp_path):
    export_and_check(
        capfd, f"{Path(__file__).with_name('bundle_subjects.py')}:everything", tmp_path
    )


GRAPH = """
from shadeloom import *
affine = load_bundle({path!r})

@kernel
def negate(sh, values: Buffer[Int], out: Output[Int]):
    out[thread_index()] = -values[thread_index()]

@graph
def both(g, values: Buffer[Int], out: Output[Int]):
    between = g.like(values)
    g.dispatch(affine, values=values, out=between)
    g.dispatch(negate, values=between, out=out)
"""


def test_a_graph_of_a_traced_kernel_and_one_in_slang(capfd, tmp_path):
    path = str(Path(__file__).with_name("handwritten") / "affine.slang")
    (tmp_path / "both.py").write_text(GRAPH.format(path=path), encoding="utf-8")
    compiled = export_and_check(capfd, tmp_path / "both.py", tmp_path / "both")
    assert compiled.run(values=[0, 1, 2]).tolist() == [-1, -4, -7]


def test_what_wgpu_could_not_load_is_refused(capfd, tmp_path):
    told = call(capfd, "export point_density --artifact spv -o", tmp_path / "b", status=1).err
    assert "cannot load SPIR-V that uses compare_exchange" in told


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("blur", 'pip install "shadeloom[slang]"'),
        (Path(__file__).parent / "format_1/graph.zip", "only as WGSL, so its .spv needs naga"),
    ],
)
def test_a_missing_compiler_is_named(capfd, tmp_path, monkeypatch, spec, message):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "slangpy", None)
    assert message in call(capfd, "export --artifact spv -o", tmp_path / "b", spec, status=1).err
    assert not (tmp_path / "b").exists()
