"""FXC compiles every preset and pass. `make test-windows` runs this after the tests it records."""

import ctypes
import math
import pickle

import pytest
from support import local_arrays
from support.drawing import Point, whole_screen
from wine.pass_recorder import FOLDER

from shadeloom import Float, Int, Vec2, Vec4, stages, var
from shadeloom.bake import baker
from shadeloom.bake.job import Part, Settings
from shadeloom.bake.shading import computed_inputs
from shadeloom.bake.shapes import SHAPES
from shadeloom.edsl.calls.material import Material
from shadeloom.loading.presets import preset_files
from shadeloom.loading.resolve import load
from shadeloom.runtime.device import Device

PASSES = sorted(file.stem for file in FOLDER.glob("*.pickle") if file.stem not in preset_files())


@pytest.fixture(scope="module")
def direct3d(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOCALAPPDATA", str(tmp_path_factory.mktemp("nothing_compiled")))
        patch.setenv("SHADELOOM_ADAPTER", "D3D12")
        device = Device()
        assert device.info.api == "D3D12"
        yield device
    device.close()


@pytest.mark.parametrize("name", preset_files())
def test_a_preset(direct3d, name, monkeypatch):
    def only_compile(run, arrays):
        for program in run.programs:
            direct3d.compile(program)

    before, preset = direct3d.statistics.pipelines_compiled, load(name)
    if isinstance(preset, Material):
        # Wine cannot run a material's kernels, so there is no field to trim.
        monkeypatch.setattr(direct3d, "play", only_compile)
        monkeypatch.setattr(computed_inputs, "_LARGE_FIELD", math.inf)
        parts = [Part(SHAPES["plane"](), preset)]
        baker._Job(direct3d, parts, Settings(16, 16), lambda *_: None).compile()
        assert direct3d.statistics.pipelines_compiled > before
    else:
        direct3d.compile(preset.program("wgsl"))


def test_the_passes_have_been_recorded():
    assert len(PASSES) > 20


@pytest.mark.parametrize("name", PASSES)
def test_a_pass(direct3d, name):
    direct3d.compile(pickle.loads((FOLDER / f"{name}.pickle").read_bytes()))


@pytest.mark.parametrize("name", local_arrays.AT_THE_LIMITS)
def test_what_is_within_the_limits(direct3d, name):
    direct3d.compile(local_arrays.AT_THE_LIMITS[name]())


@stages.fragment
def storing_in_structs(sh, point: Point, count: Int = 3) -> Vec4:
    sh.stack = var(local_arrays.Stack[Float, 8])
    sh.rows = var(local_arrays.Stack[local_arrays.Cell, 3])
    with sh.for_(count) as i:
        local_arrays.push(sh.stack, point.uv.x)
        sh.rows.items[i % 3].marks[i % 4] = Vec2(point.uv.y)
    return Vec4(sh.rows.items[count % 3].marks[count % 4], sh.stack.items[count % 8], 1)


def test_a_live_shader_that_stores_by_traced_indices_in_structs():
    pipeline = stages.emit(whole_screen, storing_in_structs, "hlsl")
    source, entry = pipeline.fragment.encode(), pipeline.fragment_entry.encode()
    size, code = ctypes.c_size_t(len(source)), ctypes.pointer(ctypes.c_void_p())
    fxc = ctypes.WinDLL("d3dcompiler_47").D3DCompile
    assert fxc(source, size, None, None, None, entry, b"ps_5_0", 0, 0, code, None) == 0


def test_a_new_worker_takes_what_fxc_compiled_and_mends_what_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("SHADELOOM_ADAPTER", "D3D12")
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))

    def after_compiling(size):
        """Each file's identity, which a new writing changes, and its content."""
        device = Device()
        device.compile(local_arrays.stacked.program(size=size))
        device.close()
        files = (tmp_path / "Shadeloom" / "fxc").iterdir()
        return {file: (file.stat().st_ino, file.read_bytes()) for file in files}

    first = after_compiling(8)
    assert first and after_compiling(8) == first
    second = after_compiling(9)
    assert len(second) == len(first) + 1
    for file, (_, content) in second.items():
        file.write_bytes(content[:-9] + b"\xff" * 9)
    mended = after_compiling(8)
    assert all(mended[file][1] == first[file][1] for file in first)
