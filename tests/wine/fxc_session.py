"""FXC compiles every preset and pass. `make test-windows` runs this after the tests it records."""

import pickle

import pytest
from support import local_arrays
from wine.pass_recorder import FOLDER

from shadeloom.bake import baker
from shadeloom.bake.job import Part, Settings
from shadeloom.bake.shapes import SHAPES
from shadeloom.edsl.calls.material import Material
from shadeloom.loading.presets import preset_files
from shadeloom.loading.resolve import load
from shadeloom.runtime.device import Device
from shadeloom.runtime.errors import CompileError

PASSES = sorted(file.stem for file in FOLDER.glob("*.pickle") if file.stem not in preset_files())


@pytest.fixture(scope="module")
def direct3d():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHADELOOM_ADAPTER", "D3D12")
        device = Device()
        assert device.info.api == "D3D12"
        yield device
    device.close()


@pytest.mark.parametrize("name", preset_files())
def test_a_preset(direct3d, name):
    before, preset = direct3d.statistics.pipelines_compiled, load(name)
    if isinstance(preset, Material):
        parts = [Part(SHAPES["plane"](), preset)]
        baker._Job(direct3d, parts, Settings(16, 16), lambda *_: None).compile()
    else:
        direct3d.compile(preset.program("wgsl"))
    assert direct3d.statistics.pipelines_compiled > before


def test_the_passes_have_been_recorded():
    assert len(PASSES) > 20


@pytest.mark.parametrize("name", PASSES)
def test_a_pass(direct3d, name):
    direct3d.compile(pickle.loads((FOLDER / f"{name}.pickle").read_bytes()))


def test_local_arrays(direct3d):
    direct3d.compile(local_arrays.stacked.program(size=64))
    direct3d.compile(local_arrays.nested.program())
    direct3d.compile(local_arrays.many.program(count=3))
    with pytest.raises(CompileError, match="room for 4,096 array elements"):
        direct3d.compile(local_arrays.many.program(count=5))
