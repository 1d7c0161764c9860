"""Scripts in other languages than English, through every command."""

import json
import os
import shutil
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.command import texel
from support.validator import assert_valid

from shadeloom import load_bundle
from shadeloom.edsl.tracer.names import identifier

SCRIPT = '''from shadeloom import *

@struct
class 球:
\t半径: Float
\t中心: Vec3

@function
def 模様(sh, 点: 球) -> Float:
\tsh.値 = 点.半径
\treturn sh.値

@material
def métal(sh, s: Surface, цвет: Color = (1, 1, 1), 色: Float = 0.0, 艶: Float = 0.0,
\t\t\u00b5: Float = 0.0) -> PBR:
\t"""Ends a comment */ and a "string" \\\\"""
\tsh.錆 = s.attribute('錆 "*/\\\\', Float, 0.0)
\treturn PBR(base_color=цвет, roughness=模様(球(色, s.position)) + sh.錆, metallic=艶 + \u00b5)

@material
def other(sh, s: Surface) -> PBR:
\treturn PBR()
'''
GRAPH = """from shadeloom import *

@kernel
def 倍(sh, 入: Buffer[Float], 出: Output[Float]):
    出[thread_index()] = 入[thread_index()] * 2

@kernel
def 加(sh, 入: Buffer[Float], 出: Output[Float]):
    出[thread_index()] = 入[thread_index()] + 1

@graph
def 図(g, 入: Buffer[Float], 出: Output[Float]):
    中 = g.like(入)
    g.dispatch(倍, 入=入, 出=中)
    g.dispatch(加, 入=中, 出=出)
"""
NAME = unicodedata.normalize("NFD", "métal")  # as macOS gives it
VALUES = "--set цвет=#c83 --set 色=0.2 --set 艶=0.5 --set \u00b5=0.1"


@pytest.fixture
def script(shadeloom):
    path = Path(f"{NAME}.PY")
    path.write_bytes(SCRIPT.replace("\n", "\r\n").encode("utf-8-sig"))
    return path


def assert_values(folder):
    assert texel(f"{folder}/plane_base_color.png") == pytest.approx([204, 136, 51], abs=1)
    assert texel(f"{folder}/plane_orm.png") == pytest.approx([255, 51, 153], abs=1)


def test_a_script_and_its_bundles_give_each_parameter_its_own_value(shadeloom, script):
    shadeloom(f"export {script} -o Bündel.ZIP")
    shadeloom(f"export {script}:{NAME} -o Bündel")
    for number, spec in enumerate([script, "Bündel.ZIP", "Bündel/manifest.json"]):
        shadeloom(f"bake plane --size 16 {VALUES} -o {number} --material {spec}")
        assert_values(number)
    for target in ("wgsl", "cuda", "osl"):
        assert "tsvet" in shadeloom(f"emit Bündel --target {target}").out


def test_its_cuda_compiles(shadeloom, script):
    pytest.importorskip("cuda.bindings")
    shadeloom(f"export {script} -o b --target cuda --artifact ptx")
    assert list(Path("b").rglob("*.ptx"))


def test_a_preset_is_found_however_its_accents_are_stored(shadeloom, script, monkeypatch):
    monkeypatch.setenv("SHADELOOM_PRESETS", ".")
    assert "tsvet" in shadeloom("emit métal").out


def test_a_gltf_finds_its_side_files_and_can_be_baked_again(shadeloom, script):
    output = Path("a b & c#1/é 100%.GLTF")
    shadeloom(f"bake plane --size 16 --material {script} --report r&é.JSON -o", output)
    assert_valid(output)
    assert all(map(Path.exists, map(Path, json.loads(Path("r&é.JSON").read_bytes())["files"])))
    shadeloom(f"bake --size 16 --material {script} {VALUES} -o maps", output)
    assert_values("maps")


def test_a_batch_takes_a_bundle_from_where_the_command_runs(shadeloom, script):
    shadeloom(f"export {script} -o bundle")
    Path("jobs").mkdir()
    Path("jobs/A.TOML").write_text('version = 1\n[[job]]\ninput = "plane"\nsize = "1Kx512"\n')
    listed = shadeloom("batch jobs/A.TOML --dry-run --material bundle").out
    assert f"--material={Path('bundle').absolute()}" in listed


@pytest.mark.bpy
@pytest.mark.parametrize(("word", "suffix"), [("JPG", "jpg"), ("webp", "webp"), ("EXR", "exr")])
def test_other_formats_need_no_extra_beside_bpy(shadeloom, script, word, suffix):
    shadeloom(f"bake plane --size 32x16 --material {script} {VALUES} -o é --format {word}")
    path = Path(f"é/plane_base_color.{suffix}")
    if suffix == "exr":
        import bpy

        pixels = np.reshape(bpy.data.images.load(str(path.absolute())).pixels, (16, 32, 4))
        assert pixels[4, 4, :3] == pytest.approx([0.6038, 0.2462, 0.0331], abs=1e-3)
    else:
        assert Image.open(path).size == (32, 16)
        assert texel(path) == pytest.approx([204, 136, 51], abs=3)


def test_osl_sockets_show_the_names_as_written_and_reach_cycles(shadeloom, script, scene):
    from support.blender_scenes import add, render

    from shadeloom.addon.osl import osl_material
    from shadeloom.edsl.errors import ShadeloomError
    from shadeloom.loading.resolve import load_material

    script.write_text(SCRIPT.replace("base_color=цвет", "base_color=0.0, emission=цвет"), "utf-8")
    if os.name == "nt" and not sys.flags.utf8_mode:
        with pytest.raises(ShadeloomError, match="set PYTHONUTF8=1"):
            osl_material.attach([add("plane")], load_material(str(script)), {})
        return
    attached = osl_material.attach([add("plane")], load_material(str(script)), {})
    (node,) = (each for each in attached.material.node_tree.nodes if each.type == "SCRIPT")
    assert [socket.name for socket in node.inputs][:4] == ["цвет", "色", "艶", "\u03bc"]
    node.inputs["цвет"].default_value = (0.25, 0.5, 0.75, 1)
    assert render(scene, 8)[4, 4, :3] == pytest.approx([0.25, 0.5, 0.75], abs=0.01)


def test_kernels_whose_names_lose_every_letter_stay_apart_in_a_bundle(shadeloom):
    Path("g.py").write_text(GRAPH, encoding="utf-8")
    shadeloom("export g.py -o b --target wgsl")
    assert np.asarray(load_bundle("b").run(入=np.float32([1, 2]))).tolist() == [3, 5]


def test_a_hand_written_kernel_in_upper_case(shadeloom):
    folder = Path(__file__).parents[1] / "bundles/handwritten"
    for suffix in ("wgsl", "json"):
        shutil.copy(folder / f"affine.{suffix}", f"AFFINE.{suffix.upper()}")
    for name in ("AFFINE.WGSL", "AFFINE.JSON"):
        assert shadeloom(f"emit {name}").out.strip() == (folder / "affine.wgsl").read_text().strip()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("größe", "grosse"),
        ("Łódź_høy", "Lodz_hoy"),
        ("Шум", "Shum"),
        ("θ", "theta"),
        ("*/\n", "value"),
    ],
)
def test_an_identifier_still_reads_like_its_name(name, expected):
    assert identifier(name) == expected
