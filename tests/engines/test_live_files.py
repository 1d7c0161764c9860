"""`shadeloom emit` for engines: its files, and what it refuses."""

import json
import re
import subprocess

import numpy as np
import pytest
from live_materials import HOSTILE, exported, subject_of
from PIL import Image
from support.command import call
from support.files import contents
from support.validator import assert_valid

from shadeloom.cli.emitting import split_blend
from shadeloom.engines.live import make_live
from shadeloom.engines.targets import TARGETS
from shadeloom.files.dds import encode_dds

SCRIPT = """from shadeloom import *
@material
def tinted(sh, s: Surface, photo: Image, gain: Float = param(0.5, min=0, max=1)) -> PBR:
    return PBR(base_color=photo.sample(s.uv).rgb * gain, sheen_color=Color(0.5))
@material
def wired(sh, s: Surface) -> PBR:
    return PBR(roughness=s.weights.x)
@material
def grown(sh, s: Surface) -> PBR:
    return PBR(roughness=computed(load_kernel("run_off")).sample(s.position * 2))
@material
def painted(sh, s: Surface) -> PBR:
    return PBR(roughness=s.attribute("paint"))
"""
TINTED = "emit m.py:tinted --set photo=photo.png --model plane -o out"
# What Godot's reference says that a spatial shader is given, and may set.
BUILT_INS = """#version 310 es
precision highp float;
const bool OUTPUT_IS_SRGB = false;
uniform float TIME; uniform mat4 MODEL_MATRIX, VIEW_MATRIX;
uniform vec2 UV, UV2; uniform vec3 VERTEX, TANGENT, BINORMAL;
uniform vec4 CUSTOM0, CUSTOM1, CUSTOM2;
vec3 NORMAL, ALBEDO, EMISSION; vec2 ANISOTROPY_FLOW;
float METALLIC, ROUGHNESS, SPECULAR, AO, CLEARCOAT, CLEARCOAT_ROUGHNESS, ANISOTROPY;
"""


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.py").write_text(SCRIPT)
    Image.fromarray(np.arange(48, dtype=np.uint8).reshape(4, 4, 3) * 5).save("photo.png")
    return tmp_path / "out"


def test_the_targets_of_a_material_share_a_folder(out, capfd):
    for target in [*TARGETS, "three"]:
        assert "again" not in call(capfd, f"{TINTED} --set gain=0.25 --target {target}").err
    assert not any("_2" in name for name in contents(out))
    assert {"tinted.html", "tinted.tres", "tinted.mtlx", "tinted.glb"} < contents(out).keys()
    assert np.array_equal(Image.open(out / "tinted_photo.png"), Image.open("photo.png"))
    assert "gain : hint_range(0.0, 1.0) = 0.25;" in (out / "tinted.gdshader").read_text()
    assert "export godot" in call(capfd, f"{TINTED} --target three --model cube").err


@pytest.mark.parametrize("name", ["tinted.js", "tinted_photo.png", "tinted.shadeloom.json"])
def test_an_edited_file_keeps_its_whole_set(out, capfd, name):
    call(capfd, f"{TINTED} --target three")
    (out / name).write_bytes(b"mine")
    before = contents(out)
    for _ in range(2):
        assert "Wrote tinted_2.js in place of" in call(capfd, f"{TINTED} --target three").err
    assert before.items() < contents(out).items()
    assert len(contents(out)) == 2 * len(before)
    assert '"./tinted_2_photo.png"' in (out / "tinted_2.js").read_text()


def test_another_script_of_the_same_name_replaces_nothing(out, capfd):
    call(capfd, f"{TINTED} --target godot")
    before = contents(out)
    (out.parent / "n.py").write_text(SCRIPT.replace("0.5", "0.75"))
    call(capfd, f"{TINTED.replace('m.py', 'n.py')} --target godot")
    assert before.items() < contents(out).items()


def test_what_a_material_no_longer_needs_is_removed(out, capfd):
    call(capfd, f"{TINTED} --target three")
    (out.parent / "m.py").write_text(SCRIPT.replace("photo.sample(s.uv).rgb", "Color(1)"))
    assert "tinted_photo.png" in call(capfd, f"{TINTED} --target three").err
    assert "tinted_photo.png" not in contents(out)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("emit m.py:wired --target three -o out", 1, "m.py:7: GLSL cannot express a point's place"),
        ("emit m.py:grown --target three -o out", 1, "m.py:10: GLSL cannot express this use of a"),
        ("emit m.py:painted --target godot -o out", 1, "lacks the attribute 'paint'"),
        (f"{TINTED} --target godot --strict", 1, "Godot's materials have no sheen"),
        ("emit m.py:tinted --target three -o out", 2, "--set photo="),
        ("emit oak --target three", 2, "add -o FOLDER"),
        ("emit oak --target three -o out.js", 2, "the output is a folder"),
        ("emit oak -o out", 2, "-o needs an engine"),
        ("emit a.blend:Wood --target osl", 2, "a .blend needs an engine"),
        ("emit a.blend:Wood --target three -o out", 1, "no file at a.blend"),
        ("emit oak --target three -o out --mask-size 8", 2, "from 32 to 2048"),
        ("emit oak --target three -o out --model a.obj", 2, "a .glb or a .gltf"),
        ("emit oak --target three -o out --set scale=-1", 2, "scale must be from"),
    ],
)
def test_a_refusal_writes_nothing(out, capfd, line, status, message):
    assert message in call(capfd, line, status=status).err
    assert not out.exists()


@pytest.mark.parametrize(
    ("spec", "parts"),
    [
        (r"C:\art\Props.BLEND:Old wood ", (r"C:\art\Props.BLEND", "Old wood ")),
        (r"C:\a.blend.d\b.blend:x:y.blend", (r"C:\a.blend.d\b.blend", "x:y.blend")),
        ("c:b.blend", ("c:b.blend", "")),
        (r"C:\a.blend\m.py:oak", None),
    ],
)
def test_a_blend_is_split_from_its_material(spec, parts):
    assert split_blend(spec) == parts


SWITCHED = """
@material
def fence(
    sh,
    s: Surface,
    is_open: Bool = False,
    gaps: Int = param(0, min=0, max=2**30),
    burn: Float = param(0, min=0, max=1),
    veil: Color = (1, 1, 1),
    gain: Float = param(1, min=0, max=float("inf")),
):
    return PBR(roughness=gain, alpha=ALPHA)
"""


@pytest.mark.parametrize(
    ("alpha", "mode"),
    [
        ("select(is_open, step(0.5, s.uv.x), 1.0)", "MASK"),
        ("step(Float(gaps), 10 * s.uv.x)", "MASK"),
        ("step(10 * burn - 9, s.uv.x)", "MASK"),
        ("veil.r", "BLEND"),
        ("1 + gain", "OPAQUE"),
    ],
)
def test_alpha_stays_wherever_a_control_can_open_holes(alpha, mode):
    assert make_live(subject_of(SWITCHED.replace("ALPHA", alpha), "plane")).alpha_mode == mode


def test_an_endless_range_is_left_out_of_json_which_cannot_hold_it(tmp_path):
    exported(subject_of(SWITCHED.replace("ALPHA", "1"), "plane"), "glsl", tmp_path)
    listed = json.loads((tmp_path / "fence.glsl.json").read_text(), parse_constant=pytest.fail)
    (gain,) = (each for each in listed["function"]["uniforms"] if each["label"] == "gain")
    assert gain["min"] == 0 and "max" not in gain


def test_godots_files(everything, tmp_path):
    """No Godot 4 can be installed here, so glslang reads its shader as the GLSL that it is like."""
    resource = exported(everything, "godot", tmp_path)
    assert_valid(resource.with_suffix(".glb"))
    shader, text = resource.with_suffix(".gdshader").read_text("utf-8"), resource.read_text("utf-8")
    plain = re.sub(
        r"^(shader_type|render_mode|group_uniforms) .*|^varying ", "", shader, flags=re.MULTILINE
    )
    plain = re.sub(r"^(uniform [\w ]+\w)( [:=] .*);", r"\1;", plain, flags=re.MULTILINE)
    source = f"{BUILT_INS}{plain}void main() {{ vertex(); fragment(); }}"
    command = "glslangValidator", "--stdin", "-S", "frag"
    done = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
    assert done.returncode == 0, done.stdout
    uniforms = re.findall(r"^uniform (?:highp )?\w+ (\w+)", shader, re.MULTILINE)
    assert sorted(re.findall(r"^shader_parameter/(\w+)", text, re.MULTILINE)) == sorted(uniforms)
    # Godot's own rules: its words are taken, no local hides a uniform, and a shift has one sign.
    assert uniforms[:5] == ["light_2", "distance_2", "rings", "position", "color"]
    assert all(len(re.findall(rf"\b(?:float|int|bool|vec\d) {x}\b", shader)) <= 1 for x in uniforms)
    assert ">> int(" in shader
    assert all((tmp_path / name).is_file() for name in re.findall(r'path="(.*?)"', text))
    assert json.loads(re.search(r"^resource_name = (.*)", text, re.MULTILINE)[1]) == HOSTILE


def test_pillow_reads_a_dds_file(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 5, 4), np.uint8)
    (tmp_path / "a.dds").write_bytes(data := encode_dds(pixels, has_mipmaps=True))
    assert np.array_equal(Image.open(tmp_path / "a.dds"), pixels[::-1])
    assert len(data) == 128 + 4 * (6 * 5 + 3 * 2 + 1)
    assert list(data[-4:]) == pytest.approx(pixels.mean(axis=(0, 1)), abs=8)
