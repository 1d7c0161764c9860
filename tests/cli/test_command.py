"""The command, called in this process so that all tests share one worker."""

import ctypes.util
import json
import pkgutil
import re
import sys
from functools import partial
from pathlib import Path

import pytest
from PIL import Image
from pygltflib import GLTF2
from support import scene_probes
from support.command import call, texel
from support.validator import assert_valid

from shadeloom.bake.job import Settings
from shadeloom.cli import commands
from shadeloom.cli.main import main

SCRIPT = """from shadeloom import *

@material
def ramp(sh, s: Surface, tint: Color = (1, 1, 1), rise: Float = param(0, min=0, max=1)) -> PBR:
    print("tracing")
    return PBR(base_color=tint, roughness=s.uv.x, height=s.position.y * rise)
"""
BAKE = "bake plane --material ramp.py --size 16"


@pytest.fixture
def shadeloom(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("ramp.py").write_text(SCRIPT)
    return partial(call, capfd)


def files():
    return sorted(path.name for path in Path().iterdir())


def test_bakes_valid_gltf_and_reports_it(shadeloom):
    output = Path("bois & m\u00e9tal/Ball.GLB")
    said = shadeloom(f"{BAKE} --set tint=#c83 --report r.json -o", str(output))
    shadeloom(f"{BAKE} -o loose.gltf")
    assert_valid(output, "loose.gltf")
    factor = GLTF2.load_binary(output).materials[0].pbrMetallicRoughness.baseColorFactor
    assert factor == pytest.approx([0.6038, 0.2462, 0.0331, 1], abs=1e-3)
    report = json.loads(Path("r.json").read_text())
    assert (report["version"], report["status"], report["files"]) == (1, "ok", [str(output)])
    assert report["sets"] == {"plane": {"size": [16, 16], "textures": ["orm"]}}
    assert f"adapter: {report['adapter']}\n" in said.err
    assert report["software"] == ("software" in report["adapter"])


def test_bakes_a_folder_as_the_options_say(shadeloom):
    shadeloom(f"{BAKE} -o a --set tint=#cc8833 --set rise=0.5 --size 32x16 --height-map")
    shadeloom(f"{BAKE} -o b.v2/ --set rise=0.5 --packing unreal")
    assert Image.open("a/plane_height.png").size == (32, 16)
    assert texel("a/plane_base_color.png") == pytest.approx([204, 136, 51], abs=1)
    assert texel("a/plane_normal.png") == pytest.approx([128, 70, 242], abs=1)
    assert texel("b.v2/plane_normal.png") == pytest.approx([128, 185, 242], abs=1)


def test_density_frames_and_vertex_colours(shadeloom):
    line = f"bake plane --samples 1 --material {scene_probes.__file__}:clock"
    said = shadeloom(f"{line} --density 7 --frames=-2-6:8 -o a --report r.json")
    assert "2 frames of 1 set of 16x16 maps" in said.out
    assert json.loads(Path("r.json").read_text())["frames"] == [-2, 6]
    assert texel("a/plane_orm.0006.png") == pytest.approx([0, 153, 255 * 6 / 24], abs=1)
    assert Path("a/plane_orm.-002.png").exists()
    assert "vertex colours" in shadeloom(f"{line} --vertex-colors --frame 3 -o a.glb").out
    model = GLTF2.load_binary("a.glb")
    assert model.meshes[0].primitives[0].attributes.COLOR_0 is not None
    assert model.materials[0].pbrMetallicRoughness.roughnessFactor == pytest.approx(0.3)


def test_maps_on_new_uvs_come_with_the_model_that_has_them(shadeloom):
    shadeloom(f"{BAKE} -o plane.glb")
    model = GLTF2.load_binary("plane.glb")
    model.meshes[0].primitives[0].attributes.TEXCOORD_0 = None
    model.meshes[0].primitives[0].material = None
    model.save_binary("bare.glb")
    assert "new UVs" in shadeloom("bake bare.glb --material ramp.py --size 32 -o .").err
    assert_valid("bare_baked.glb")


def test_strict_turns_a_warning_into_a_failure(shadeloom):
    Path("ramp.py").write_text(SCRIPT.replace("s.uv.x", "exp(s.uv.x * 1000.0)"))
    assert "warning: " in shadeloom(f"{BAKE} -o lax.glb").err
    assert "warning: " in shadeloom(f"{BAKE} -o strict.glb --strict", status=1).err
    assert files() == ["lax.glb", "ramp.py"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "COMMAND"),
        ("bake plane", 2, "--output"),
        ("bake plane -o x.glb", 2, "--material"),
        ("bake spere -o x.glb", 2, "Did you mean 'sphere'"),
        ("bake a.fbx -o x.glb", 2, ".blend, .glb or .gltf"),
        ("bake a.blend -o x.glb --set a=1", 2, "none is named"),
        (f"{BAKE} -o x.glb --density 9", 2, "--size and --density do not go together"),
        (f"{BAKE} -o x.glb --frames 1-3", 2, "needs a folder"),
        (f"{BAKE} -o x --frames 3-1", 2, "FIRST-LAST"),
        (f"{BAKE} -o x --frames 1-3:0", 2, "FIRST-LAST"),
        (f"{BAKE} -o x --frames 1-99999999", 2, "frames end at"),
        (f"{BAKE} -o x --frames 1-3 --frame 0", 2, "do not go together"),
        (f"{BAKE} -o x --reach 1", 2, "none is named"),
        (f"{BAKE} -o x --high-poly a --reach nan", 2, "above 0"),
        (f"{BAKE} -o x --high-poly a", 1, "no node or mesh 'a'"),
        ("bake plane --material ramp.py -o x --vertex-colors", 2, "needs a .glb"),
        ("bake plane --material ramp.py -o x --density 1e6", 1, "lower the density"),
        (f"{BAKE} -o x.png", 2, "not a .png file"),
        (f"{BAKE} -o x.glb --size big", 2, "2048x1024"),
        (f"{BAKE} -o x.glb --size 99999", 2, "16384"),
        (f"{BAKE} -o x.glb --samples 0", 2, "samples must be from 1"),
        (f"{BAKE} -o x.glb --format exr", 2, "png, jpeg, webp, not exr"),
        (f"{BAKE} -o x --packing source", 2, "unity"),
        (f"{BAKE} -o x.glb --set rise=2", 2, "from 0 to 1"),
        (f"{BAKE} -o x.glb --set tnit=1", 2, "Did you mean 'tint'"),
        (f"{BAKE} -o x.glb --report ramp.py", 2, ".json"),
        ("bake gone.glb --material ramp.py -o x.glb", 1, "no file at gone.glb"),
        ("bake plane --material gone.py -o ramp.py/x.glb", 1, "cannot write"),
        ("bak", 2, "Did you mean 'bake'"),
        (f"{BAKE} -o x.glb --sample 1", 2, "has no option --sample. Did you mean '--samples'"),
        (f"{BAKE} -o my ball.glb", 2, "put quotes around spaces"),
        ("export ramp.py -o x.glb", 2, "not a .glb file"),
        ("export ramp.py --output=", 2, "a path is empty"),
        ("convert a.glb --material M -o m.py", 2, "in a .blend file"),
        ("convert a.blend --material M -o m.py", 1, "no file at a.blend"),
        ("preview a.blend", 2, "bake it to a .glb"),
        ("emit gone.zip", 1, "no file at gone.zip"),
        ("bake plane --material= -o x.glb", 1, "the name is empty"),
        ("emit rusty_pant", 1, "Did you mean 'rusty_paint'"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(shadeloom, line, status, message):
    (said,) = shadeloom(line, status=status).err.splitlines()
    assert message in said
    assert files() == ["ramp.py"]


def test_the_report_never_stands_for_a_sets_description(shadeloom):
    assert "another name" in shadeloom(f"{BAKE} -o a --report a/Plane.json", status=1).err
    shadeloom(f"{BAKE} -o a --report a/report.json")


def test_the_input_is_never_replaced(shadeloom):
    Path("a.glb").write_bytes(b"precious")
    shadeloom("bake a.glb --material ramp.py -o ./a.glb", status=2)
    assert Path("a.glb").read_bytes() == b"precious"


@pytest.mark.parametrize("mistake", ["s.uv.x +", "roughnes", "s.uv.q", "1 if s.uv.x > 0 else 0"])
def test_a_bad_script_is_named_with_its_line_and_the_old_output_stays(shadeloom, mistake):
    Path("ramp.py").write_text(SCRIPT.replace("s.uv.x", mistake))
    Path("old.glb").write_bytes(b"old")
    assert "ramp.py:6: " in shadeloom(f"{BAKE} -o old.glb --report r.json", status=1).err
    assert Path("old.glb").read_bytes() == b"old"
    report = json.loads(Path("r.json").read_text())
    assert report["status"] == "failed"
    assert "ramp.py:6: " in report["error"]


@pytest.mark.parametrize(
    ("target", "mark"), [("wgsl", "@compute"), ("osl", "shader "), ("cuda", "__global__")]
)
def test_emit_prints_only_source(shadeloom, target, mark):
    said = shadeloom(f"emit ramp.py --target {target}")
    assert mark in said.out
    assert "tracing" not in said.out
    assert "tracing" in said.err


def test_presets(shadeloom):
    listed = json.loads(shadeloom("presets --json").out)
    assert ("rusty_paint", "material") in [(each["name"], each["kind"]) for each in listed]
    assert len(shadeloom("presets").out.splitlines()) == len(listed)


def test_presets_are_found_by_words_and_by_category(shadeloom):
    def names(options):
        return {each["name"] for each in json.loads(shadeloom(f"presets --json {options}").out)}

    assert {"oak", "pine"} <= names("--category wood") and "brick" not in names("--category wood")
    assert names("KNOTS --category Wood") == {"pine"}
    assert "rusty_paint" in names("paint rust") and "car_paint" not in names("paint rust")
    assert names("nothing-is-called-so") == set()


def test_doctor_bakes_on_the_adapter(shadeloom):
    assert "wgpu backend   works on " in shadeloom("doctor").out


def help_of(capsys, *command):
    with pytest.raises(SystemExit) as stop:
        main([*command, "--help"])
    assert stop.value.code == 0
    return " ".join(capsys.readouterr().out.split())


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text)) - {"--help", "--output", "--verbose"}


def test_the_help_gives_the_true_defaults(capsys):
    text = help_of(capsys, "bake")
    assert f"(default: auto; for a folder, {Settings.width})" in text
    for default in (Settings.samples, Settings.margin):
        assert f"(default: {default})" in text


def test_the_manual_has_every_command_and_option_and_no_others(capsys):
    manual = (Path(__file__).parents[2] / "docs/command-line.md").read_text(encoding="utf-8")
    parts = re.split(r"^## (.+)\n", manual, flags=re.MULTILINE)
    sections = {k: v for k, v in zip(parts[1::2], parts[2::2], strict=True) if k.islower()}
    assert set(sections) == {each.name for each in pkgutil.iter_modules(commands.__path__)}
    known = {name: flags_in(help_of(capsys, name).partition("options:")[0]) for name in sections}
    known["batch"] -= known["bake"] - {"--dry-run"}  # which means something else to a batch
    for name, text in sections.items():
        assert flags_in(text) == known[name], name


def test_words_may_be_in_either_case_and_verbose_may_come_first(shadeloom):
    shadeloom(f"--verbose {BAKE} -o a --format PNG --packing Unreal --normals OpenGL")
    described = json.loads(Path("a/plane.json").read_text())
    assert (described["packing"], described["normals"]) == ("unreal", "opengl")
    assert "__global__" in shadeloom("emit ramp.py --target CUDA").out


def test_emit_says_that_a_uniform_is_not_in_the_source(shadeloom):
    assert (
        "warning: the source is the same for any rise" in shadeloom("emit ramp.py --set rise=1").err
    )


def test_a_missing_extra_is_a_failure_and_no_wrong_usage(shadeloom, monkeypatch):
    for name in ("OpenImageIO", "bpy"):
        monkeypatch.setitem(sys.modules, name, None)
    shadeloom(f"{BAKE} -o a --format exr")
    assert next(Path("a").glob("*.exr"))
    Path("a.blend").touch()
    for line in ("bake a.blend -o a.glb", "convert a.blend --material M -o m.py"):
        assert "extra `blender`" in shadeloom(line, status=1).err


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="this machine has CUDA")
@pytest.mark.parametrize("line", [f"{BAKE} -o a.glb", "preview ramp.py --size 16", "doctor"])
def test_cuda_without_a_gpu_is_an_error(shadeloom, line):
    assert "needs an NVIDIA GPU" in shadeloom(f"{line} --backend cuda", status=1).err
    assert files() == ["ramp.py"]


def test_a_real_model_keeps_its_hierarchy_and_animation(shadeloom, corpus):
    source = corpus / "models/CesiumMilkTruck.glb"
    shadeloom("bake --material rusty_paint --size 64 --samples 1 -o truck.glb", str(source))
    assert_valid("truck.glb")
    before, after = GLTF2.load_binary(source), GLTF2.load_binary("truck.glb")
    assert [node.children for node in after.nodes] == [node.children for node in before.nodes]
    assert after.animations[0].channels == before.animations[0].channels
