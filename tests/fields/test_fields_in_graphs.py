"""Fields in graphs, bundles and hosts."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from field_kernels import (
    SIZE,
    blocks_of,
    count,
    diffuse,
    look,
    sampled,
    some_cells,
    spread,
    spread_out,
    summed,
    tally,
)

from shadeloom import *
from shadeloom.cli.main import main
from shadeloom.runtime.bundles.writing import bundle_files
from shadeloom.runtime.device import get_device
from shadeloom.runtime.embedding import Host
from shadeloom.runtime.errors import BadArgument, BadBundle, OutOfBlocks
from shadeloom.runtime.fields.trials import check_equal

CELLS = some_cells()
DENSE = summed(CELLS)
FEW = blocks_of(CELLS) - 1


def bundled(thing, folder):
    for path, content in bundle_files(thing).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return load_bundle(folder)


@pytest.mark.parametrize("steps", [0, 3])
def test_a_graph_clears_and_swaps_fields(backend, steps):
    field = diffuse.run(cells=CELLS, steps=steps, blocks=50, backend=backend)
    assert np.array_equal(field.to_array(), spread_out(DENSE, steps))
    assert (field.blocks, field.low, field.high) == (50, (-1, -1, -1), (1, 2, 3))


def test_a_given_field_takes_the_place_of_the_default(backend):
    field = diffuse.run(cells=CELLS, counts=EmptyField(64, 70), steps=1, backend=backend)
    assert (field.size, field.blocks) == ((64, 64, 64), 70)
    assert np.array_equal(field.to_array(), spread_out(summed(CELLS, size=(64, 64, 64))))


def test_a_temporary_that_runs_out_is_an_error_even_if_it_is_cleared(backend):
    found = tally.run(cells=CELLS, blocks=FEW + 1, backend=backend)
    assert np.array_equal(found, DENSE[tuple(CELLS.T[::-1])])
    with pytest.raises(OutOfBlocks, match=f"counts of count ran out .* least {FEW + 1},"):
        tally.run(cells=CELLS, blocks=FEW, backend=backend)


def test_fields_follow_an_input_in_another_type(backend):
    @kernel
    def widen(sh, old: Field[UIntBits[7]], new: OutputField[Int]):
        sh.cell = old.active_cell()
        new[sh.cell] = Int(old[sh.cell])

    @graph
    def widened(g, small: Field[UIntBits[7]], large: OutputField[Int]):
        spare = g.like(small, Int)
        g.dispatch(widen, old=small, new=spare)
        g.dispatch(spread, old=spare, new=large)

    small = FieldData.from_array(DENSE, UIntBits[7], blocks=45, high=9)
    large = widened.run(small=small, backend=backend)
    assert np.array_equal(large.to_array(), spread_out(DENSE))
    assert large.blocks >= 45 and large.high == (9, 9, 9)


def test_a_field_is_not_taken_for_another_type():
    @graph
    def mixed(g, cells: Buffer[IVec3], found: Output[Int]):
        g.dispatch(count, cells=cells, counts=g.field(UInt, 8))

    with pytest.raises(BadArgument, match=r"Field\[Int\].*not of Field\[UInt\]"):
        mixed.program()


def test_bundles_of_kernels_and_graphs_keep_their_fields(backend, tmp_path):
    stored = FieldData.from_array(DENSE, Int)

    @graph
    def remembered(g, cells: Buffer[IVec3], found: Output[Int]):
        g.dispatch(look, cells=cells, counts=stored, found=found)

    found = bundled(remembered, tmp_path / "a").run(cells=CELLS, backend=backend)
    assert np.array_equal(found, DENSE[tuple(CELLS.T[::-1])])
    field = bundled(diffuse, tmp_path / "b").run(cells=CELLS, backend=backend)
    assert np.array_equal(field.to_array(), spread_out(DENSE, 2))
    field = bundled(spread, tmp_path / "c").run(old=stored, backend=backend)
    assert np.array_equal(field.to_array(), spread_out(DENSE))
    with pytest.raises(OutOfBlocks, match="counts of count"):
        bundled(tally, tmp_path / "d").run(cells=CELLS, blocks=FEW, backend=backend)


def test_a_bundled_material_holds_one_field_and_takes_another(backend, tmp_path):
    stored = FieldData.from_array(DENSE / 64, UFixedPoint[10, 1.0])

    @material
    def stained(sh, s: Surface, counts: Field[UIntBits[8]]) -> PBR:
        return PBR(roughness=stored.sample(s.position), metallic=counts.sample(s.position))

    points = (CELLS[:200] + np.random.default_rng(0).random((200, 3))) / SIZE
    counts = FieldData.from_array(DENSE, UIntBits[8])
    loaded = bundled(stained, tmp_path)
    found = evaluate_shader(loaded, {"position": points}, counts=counts, backend=backend)
    expected = sampled(DENSE, points, "linear", "clip")
    assert np.allclose([64 * found["roughness"], found["metallic"]], expected, atol=1e-3)


def check_host(device):
    with Host(count, device) as host:
        host.init({"cells": CELLS, "counts": EmptyField(SIZE, FEW + 1)})
        host.frame()
        host.frame()
        assert np.array_equal(host.arrays["counts"].read().to_array(), 2 * DENSE)
        host.arrays["cells"].write(some_cells(seed=5))
        with pytest.raises(OutOfBlocks, match="ran out"):
            host.frame()


def test_a_host_keeps_a_field_from_frame_to_frame(backend):
    check_host(get_device(backend))


def test_so_does_one_on_a_borrowed_device():
    """In a process of its own, so that this one loads no driver."""
    script = (
        "from shadeloom.runtime.worker.wgpu_adapter import find_adapters\n"
        "from test_fields_in_graphs import check_host\n"
        "check_host(find_adapters()[0].request_device_sync())"
    )
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=True)


@pytest.mark.cuda
@pytest.mark.parametrize("name", ["diffuse", "spread"])
def test_an_artifact_is_verified_cell_by_cell(name, tmp_path, capsys):
    script, bundle = Path(__file__).with_name("field_kernels.py"), str(tmp_path / "bundle")
    assert main(["export", f"{script}:{name}", "-o", bundle, "--artifact", "ptx"]) == 0
    assert main(["verify", bundle, "--trust-scripts"]) == 0
    assert "bytes agree" in capsys.readouterr().out


def test_verifying_heeds_the_cells_and_not_their_slots():
    plan, layout = spread.program(), spread.program().binding("new").layout
    made = count.run(cells=CELLS, counts=EmptyField(SIZE, 30))
    assert check_equal(plan.entry, "new", layout, made.words, made.with_room(40).words)
    other = FieldData.from_array(2 * DENSE, Int)
    with pytest.raises(BadBundle, match="cells of the field new"):
        check_equal(plan.entry, "new", layout, made.words, other.words)


def test_a_graphs_annotations_in_quotes_see_local_names():
    counted = OutputField[Int]

    @graph
    def local(g, cells: Buffer[IVec3], counts: "counted"):
        g.dispatch(count, cells=cells, counts=counts)

    assert local.program().binding("counts").layout.is_field
