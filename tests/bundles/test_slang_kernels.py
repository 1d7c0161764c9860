"""Hand-written kernels in Slang, as source and as precompiled modules."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support.files import edit

from shadeloom import load_bundle
from shadeloom.cli.main import main
from shadeloom.loading.resolve import load
from shadeloom.runtime import slang
from shadeloom.runtime.errors import BadBundle, CompileError, LacksTarget

VALUES = np.arange(-500, 500)


@pytest.fixture
def folder(tmp_path):
    others = shutil.ignore_patterns("*.wgsl", "*.cu", "*.comp")
    return shutil.copytree(
        Path(__file__).with_name("handwritten"), tmp_path / "é -x", ignore=others
    )


def precompile(folder):
    for name in ("affine", "lines"):
        source, module = f"./{name}.slang", f"./{name}.slang-module"
        (folder / module).write_bytes(slang._run(folder / source, source, "-o", module))
    for name in ("affine", "lines"):
        (folder / f"{name}.slang").unlink()


def test_source_runs_with_its_imports_as_they_are_now(folder):
    assert (load(str(folder / "affine.slang")).run(values=VALUES) == VALUES * 3 + 1).all()
    edit(folder / "lines.slang", "+ offset", "- offset")
    affine = load(str(folder / "affine.json"))
    assert (affine.run(values=VALUES, line=(7, 2)) == VALUES * 7 - 2).all()
    with pytest.raises(LacksTarget, match="has code for wgsl, not cuda"):
        affine.program("cuda")


def test_a_precompiled_module_runs_without_any_source_and_a_damaged_one_is_told(folder):
    precompile(folder)
    module = folder / "affine.slang-module"
    assert (load_bundle(module).run(values=VALUES) == VALUES * 3 + 1).all()
    module.write_bytes(module.read_bytes()[:999])
    with pytest.raises(CompileError, match=r"affine\.slang-module is damaged, or was built by"):
        load_bundle(module)


def test_its_bundle_plays_without_the_compiler_whose_absence_is_told(folder, monkeypatch, capsys):
    export = ["export", str(folder / "affine.slang"), "-o", str(folder / "bundle")]
    assert main(export) == 0
    monkeypatch.setitem(sys.modules, "slangpy", None)
    assert (load_bundle(folder / "bundle").run(values=VALUES) == VALUES * 3 + 1).all()
    assert main(export) == 1
    assert 'pip install "shadeloom[slang]"' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("file", "old", "new", "error", "message"),
    [
        (
            "lines.slang",
            "x * slope",
            "x * slop",
            CompileError,
            r"identifier, in lines.slang, line 8",
        ),
        ("affine.slang", "import lines", "import gone", CompileError, "gone"),
        ("affine.json", '"affine"', '"draw"', CompileError, "entry point name 'draw'"),
        ("affine.json", "[64]", "[32]", BadBundle, r"workgroup is \(64, 1, 1\)"),
        ("affine.slang", "int out_count;", "float gap; int out_count;", BadBundle, "byte 32 of"),
    ],
)
def test_a_mistake_is_told_where_it_is(folder, file, old, new, error, message):
    edit(folder / file, old, new)
    with pytest.raises(error, match=message):
        load_bundle(folder / "affine.slang")
