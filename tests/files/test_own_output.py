"""An output replaces its own earlier files, and nothing that is read or is someone else's."""

import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image
from support.validator import assert_valid

from shadeloom.loading.script import forget_scripts

BAKE = "bake --size 16 --samples 1 --material m.py"
SCRIPT = """
from shadeloom import *

@material
def m(s: Surface, glow: bool = False, red: float = 1.0):
    color = Color(s.uv.x * red, s.uv.y, 0.0)
    return PBR(base_color=color, emission=color if glow else Color(0.0))
"""


@pytest.fixture
def bake(shadeloom):
    """In a folder with two models, whose one mesh has the same name."""
    Path("m.py").write_text(SCRIPT)
    shadeloom(f"{BAKE} plane -o chair.glb")
    shutil.copy("chair.glb", "table.glb")
    return lambda line, **options: shadeloom(f"{BAKE} {line}", **options).err


def contents(folder="maps"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def one_set(stem, ending="", suffix="png"):
    maps = (f"{stem}_{name}{ending}.{suffix}" for name in ("base_color", "orm", "normal"))
    return {f"{stem}{ending}.json", *maps}


def paint(path):
    Image.new("RGB", (2, 2), "blue").save(path)
    return Path(path).read_bytes()


def test_two_inputs_keep_their_names_also_when_the_project_moves(bake, monkeypatch):
    bake("chair.glb -o maps")
    chair = contents()
    assert "Wrote plane_2.json in place of plane.json" in bake("table.glb -o maps --set red=0.5")
    assert not any(b"table" in content for content in contents().values())
    monkeypatch.chdir(shutil.copytree(Path.cwd(), Path.cwd().with_name("moved")))
    bake("table.glb -o maps")
    assert contents().keys() == one_set("plane") | one_set("plane_2")
    assert contents().items() >= chair.items()
    for name in chair:
        os.remove(f"maps/{name}")
    bake("table.glb -o maps")
    assert contents().keys() == one_set("plane_2")


def test_leftovers_go_unless_the_run_fails(bake):
    bake("plane -o maps --set glow=1 --packing separate")
    before = contents()
    bake("plane -o maps --report maps/plane.json", status=1)
    bake("plane -o maps --set red=oops", status=2)
    assert contents() == before
    assert "Removed" in bake("plane -o maps --format jpeg")
    assert contents().keys() == one_set("plane", suffix="jpg")


def test_old_frames_go_but_other_pieces_of_a_sequence_stay(bake):
    for frames, left in [("1-3", [1, 2, 3]), ("1-2", [1, 2]), ("3-3", [1, 2, 3])]:
        bake(f"plane -o maps --frames {frames}")
        assert sorted({int(name.split(".")[1]) for name in contents()}) == left
    bake("plane -o maps")
    assert contents().keys() == one_set("plane")


def test_edited_files_are_the_users(bake):
    bake("plane -o maps --set glow=1")
    painted = {name: paint(f"maps/{name}") for name in ("plane_orm.png", "plane_emission.png")}
    for _ in range(2):
        bake("plane -o maps")
        assert contents().keys() == one_set("plane") | {"plane_orm_2.png", *painted}
    assert contents().items() >= painted.items()
    description = json.loads(Path("maps/plane.json").read_text())
    assert description["maps"]["orm"]["file"] == "plane_orm_2.png"
    Path("maps/plane.json").write_text(json.dumps(description | {"engine": "mine"}))
    before = contents()
    bake("plane -o maps")
    assert contents().items() > before.items()


def test_a_folder_without_records_keeps_its_names_and_what_was_painted(bake):
    bake("plane -o maps")
    description = json.loads(Path("maps/plane.json").read_text())
    del description["origin"]
    Path("maps/plane.json").write_text(json.dumps(description))
    painted = paint("maps/plane_orm.png")
    bake("plane -o maps")
    assert contents().keys() == one_set("plane") | {"plane_orm_2.png"}
    assert contents()["plane_orm.png"] == painted


def test_a_gltf_replaces_only_its_own_side_files(bake):
    Path("out").mkdir()
    Path("out/a.bin").write_bytes(b"mine")
    assert "a_2.bin in place of a.bin" in bake("plane -o out/a.gltf --set glow=1")
    bake("plane -o out/a.gltf")
    root = json.loads(Path("out/a.gltf").read_text())
    images = {image["uri"] for image in root["images"]}
    assert contents("out").keys() == {"a.gltf", "a.bin", "a_2.bin", *images}
    shutil.copy("out/a.gltf", "out/kept.gltf")
    before = contents("out")
    bake("cube -o out/a.gltf")
    assert {name for name in before if contents("out")[name] != before[name]} == {"a.gltf"}
    assert before["a.bin"] == b"mine"
    assert_valid(Path("out/a.gltf"))


def test_what_a_gltf_or_a_script_reads_is_never_replaced(bake, shadeloom):
    bake("plane -o a.gltf")
    bake("a.gltf -o .")
    root = json.loads(Path("a.gltf").read_text())
    root["images"][0]["uri"] = "plane_base_color.png"
    Path("a.gltf").write_text(json.dumps(root))
    Path("data.json").write_text("1")
    Path("m.py").write_text(f"{SCRIPT}\nopen('plane_orm.png').close()\nopen('data.json').close()")
    before = contents(".")
    bake("a.gltf -o . --set red=0.5")
    assert contents(".").keys() - before.keys() == {"plane_base_color_2.png", "plane_orm_2.png"}
    os.link("plane_base_color.png", "link.png")
    for line in (
        "preview a.gltf --size 16 -o link.png",
        "preview m.py --size 16 -o plane_orm.png",
        f"{BAKE} plane -o b.glb --report data.json",
    ):
        forget_scripts()  # as a new process has
        assert "the input needs it" in shadeloom(line, status=1).err
    for name in ("plane_base_color.png", "plane_orm.png", "data.json"):
        assert contents(".")[name] == before[name]


def test_a_bundle_spares_files_that_are_not_its_own(bake, shadeloom):
    shadeloom("export m.py -o b")
    edited = next(Path("b").rglob("*.cu"))
    edited.write_text("mine")
    shadeloom("export m.py -o b --target wgsl")
    assert "no part of the bundle" in shadeloom("export m.py -o b", status=1).err
    assert edited.read_text() == "mine"
