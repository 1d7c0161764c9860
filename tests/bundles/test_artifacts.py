"""Hand-written kernels, and code that is compiled ahead. What needs CUDA is in test_cuda_hosts."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support.files import edit

from shadeloom import *
from shadeloom.cli.main import main
from shadeloom.loading.resolve import load
from shadeloom.runtime import cuda
from shadeloom.runtime.bundles.writing import bundle_files
from shadeloom.runtime.device import get_device
from shadeloom.runtime.errors import BadArgument, BadBundle, CompileError, LacksTarget, NeedsTrust

VALUES = np.arange(-20_000, 20_000)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).with_name("handwritten"), tmp_path / "kernel")


def needs(tool):
    if not shutil.which(tool) and not (tool == "glslangValidator" and os.environ.get("CI")):
        pytest.skip(f"needs {tool}")


def build_spirv(folder, entry="affine"):
    needs("glslangValidator")
    command = ["glslangValidator", "-V", "affine.comp", "-o", "affine.spv", "-e", entry]
    subprocess.run(
        [*command, "--source-entrypoint", "main"], cwd=folder, check=True, capture_output=True
    )


def test_a_hand_written_kernel_runs_and_is_a_step_of_a_graph_that_exports(folder, backend):
    affine = load_bundle(folder / "affine.json")
    assert (affine.run(values=VALUES, backend=backend) == VALUES * 3 + 1).all()

    @graph
    def twice(g, values: Buffer[Int], out: Output[Int], offset: Int = 5):
        between = g.like(values)
        g.dispatch(affine, values=values, out=between)
        g.dispatch(affine, values=between, out=out, line=(-2, offset))

    for name, content in bundle_files(twice).items():
        (folder / "twice" / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / "twice" / name).write_bytes(content)
    for each in (twice, load_bundle(folder / "twice")):
        assert (each.run(values=VALUES, backend=backend) == VALUES * -6 + 3).all()


def test_arguments_are_checked_against_the_manifest(folder):
    affine = load_bundle(folder / "affine.wgsl")
    with pytest.raises(BadArgument, match="values must be integers"):
        affine.run(values=[0.5])
    with pytest.raises(LacksTarget, match="has code for wgsl, not cuda"):
        affine.run(values=[1], backend="cuda")
    device = get_device()
    arrays = {name: device.array(Int._layout, 128) for name in ("values", "out")}
    with pytest.raises(BadArgument, match="not divisible"):
        device.dispatch(affine.program(), 128, arrays=arrays, origin=64)
    with pytest.raises(BadArgument, match="not divisible"):
        device.dispatch(affine.program(), 1 << 30, arrays=arrays)


def test_spirv_runs_through_wgpu_with_consent_only(folder, capsys):
    build_spirv(folder)
    with pytest.raises(NeedsTrust, match="--trust-scripts"):
        load(str(folder / "affine.spv"))
    asked = []
    affine = load(str(folder / "affine.spv"), trust=lambda path: asked.append(path) or True)
    assert (affine.run(values=VALUES, line=(7, -2)) == VALUES * 7 - 2).all()
    assert asked == [folder / "affine.spv"]
    assert main(["verify", str(folder / "affine.json")]) == 1
    assert main(["verify", str(folder / "affine.json"), "--trust-scripts"]) == 0
    assert ".spv of main: 4,036 bytes agree" in capsys.readouterr().out


def test_an_artifact_added_to_a_bundle_is_verified_and_a_wrong_one_is_caught(folder, capsys):
    bundle, verify = folder / "bundle", ["verify", str(folder / "bundle"), "--trust-scripts"]
    assert main(["export", str(folder / "affine.wgsl"), "-o", str(bundle)]) == 0
    assert main(verify) == 1 and "has no artifact" in capsys.readouterr().err
    edit(folder / "affine.comp", "line.y;", "line.y + int(i == 1000);")
    build_spirv(folder)
    shutil.copy(folder / "affine.spv", bundle / "wgsl")
    assert main(verify) == 1
    assert "in 1 of the 4,036 bytes of out: element 1000 is" in capsys.readouterr().err
    with pytest.raises(NeedsTrust):
        load(f"{bundle}:spv")
    assert load(f"{bundle}:spv", trust=True).run(values=np.zeros(1001, int))[-2:].tolist() == [1, 2]


def test_a_kernel_that_writes_nothing_is_not_called_verified(folder, capsys):
    edit(folder / "affine.comp", "i < min", "i < -min")
    edit(folder / "affine.wgsl", "i < min", "i < -min")
    build_spirv(folder)
    assert main(["verify", str(folder / "affine.spv"), "--trust-scripts"]) == 1
    assert "wrote nothing" in capsys.readouterr().err


@pytest.mark.parametrize("extension", ["wgsl", "spv"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"affine"', '"main"', "no entry named main, only affine"),
        ("[64]", "[8, 8]", r"workgroup is \(64, 1, 1\)"),
        (', "writable": true', "", r"binding 2 \(out\) is writable, not read-only"),
        ('"values", "type": "Int"', '"values", "type": "Float"', "values holds i32, not Float"),
        (
            '"IVec2", "default": [3, 1]',
            '"Vec2"',
            r"byte 40 of its uniforms has i32, not f32 \(line\)",
        ),
        ('{"name": "values", "type": "Int"},', "", "binding 1 .out. is read-only"),
    ],
)
def test_a_manifest_is_checked_against_the_code(folder, extension, old, new, message):
    if extension == "spv":
        build_spirv(folder)
    edit(folder / "affine.json", old, new)
    with pytest.raises(BadBundle, match=message):
        load_bundle(folder / f"affine.{extension}", trust=True)


def test_a_mistake_in_hand_written_source_shows_its_line(folder):
    edit(folder / "affine.wgsl", "params.line.y", "nothing")
    with pytest.raises(CompileError, match=r"line 11: results\[i\]"):
        load_bundle(folder / "affine.wgsl").run(values=[1])


def build_cuda(folder, extension):
    if extension == "fatbin":
        needs("nvcc")
        command = "nvcc -fatbin -arch=sm_90 -Xfatbin=-compress=false affine.cu"
        subprocess.run(command.split(), cwd=folder, check=True)
    elif extension != "cu":
        program = type("Source", (), {"target": "cuda", "entry": "affine"})()
        program.source = (folder / "affine.cu").read_text()
        image = cuda.compile(program, "sm_90" if extension == "cubin" else "compute_90")
        (folder / f"affine.{extension}").write_bytes(image)
    return folder / f"affine.{extension}"


@pytest.mark.parametrize("extension", ["cu", "ptx", "cubin", "fatbin"])
def test_a_mangled_entry_is_told(folder, extension):
    edit(folder / "affine.cu", 'extern "C" ', "")
    with pytest.raises(
        BadBundle, match=r'affine is mangled, as _Z6affine.*: declare it extern "C"'
    ):
        load_bundle(build_cuda(folder, extension), trust=True)


@pytest.mark.parametrize("extension", ["ptx", "cubin", "fatbin", "spv"])
def test_an_artifact_that_is_cut_short_or_takes_other_arguments_is_refused(folder, extension):
    file = folder / f"affine.{extension}"
    build_spirv(folder) if extension == "spv" else build_cuda(folder, extension)
    whole = file.read_bytes()
    assert load_bundle(file, trust=True).name == "affine"
    for length in (0, 10, len(whole) // 8 * 4, len(whole) - 8):
        file.write_bytes(whole[:length])
        with pytest.raises(BadBundle, match="is damaged"):
            load_bundle(file, trust=True)
    file.write_bytes(whole)
    manifest = json.loads((folder / "affine.json").read_bytes())
    manifest["parameters"].append({"name": "more", "type": "Vec4"})
    (folder / "affine.json").write_text(json.dumps(manifest))
    with pytest.raises(BadBundle, match=r"have \[48, 8, 8\] bytes, not \[64, 8, 8\]|byte 48"):
        load_bundle(file, trust=True)
