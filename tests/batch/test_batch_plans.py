"""Which bakes a job list or a folder stands for. Nothing is baked here."""

import codecs
import os
import shlex
from pathlib import Path

import pytest
from batches import PAINT, write_jobs

from shadeloom.cli.batch import bake_options
from shadeloom.cli.main import main

VERSION_1 = Path(__file__).with_name("jobs_v1.toml").read_text(encoding="utf-8")


@pytest.fixture
def planned(tmp_path, capsys):
    """By output, the input and the flags that a dry run lists."""

    def plan(source, *options):
        assert main(["batch", str(source), "--dry-run", *options]) == 0, capsys.readouterr().err
        text = capsys.readouterr().out.replace(os.sep, "/")
        lines = text.replace(f"{tmp_path.as_posix()}/", "").splitlines()
        pairs = [line[10:].split("  ") for line in lines]
        return {name: " ".join(shlex.split(words)) for name, words in pairs}

    return plan


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    "saved",
    [
        VERSION_1.encode(),
        codecs.BOM_UTF8 + VERSION_1.replace("\n", "\r\n").encode(),
        VERSION_1.encode("utf-16"),
    ],
    ids=["plain", "notepad", "utf-16"],
)
def test_version_1_keeps_its_meaning(tmp_path, planned, saved):
    touch(tmp_path, "models/chair.glb", "models/notes.txt")
    (tmp_path / "JOBS.TOML").write_bytes(saved)
    rusty, usual = "--material=rusty_paint", "--set=paint=#c83 --set=seed=3 --size=2k"
    ball = f"sphere {rusty} --set=paint=0.8,0.5,0.2 --set=seed=3 --set=wear={{}} --size=64"
    assert planned(tmp_path / "JOBS.TOML") == {
        "chair.glb": f"models/chair.glb --atlas {rusty} {usual}",
        "Café & bar.glb": f"models/Café & bar.blend --atlas {rusty} {usual}",
        **{f"balls/sphere_{wear}_64.gltf": ball.format(wear) for wear in ("0.1", "0.2", "0.3")},
        "plane/": f"plane --frames=1-24 --height-map --material=woods.py:oak {usual}",
        "cube_frame-0009.glb": f"cube --frame=9 {rusty} {usual}",
        "cube_frame-0010.glb": f"cube --frame=10 {rusty} {usual}",
    }
    assert not (tmp_path / "baked").exists()


def test_a_folder_is_searched_but_not_for_outputs(tmp_path, planned):
    touch(tmp_path, "a.blend", "A.GLB", "a.blend1", "sub/a.blend", "._a.blend", ".git/b.blend")
    touch(tmp_path, "baked/b.glb", "older/a.glb", "older/.shadeloom/lock")
    assert list(planned(tmp_path)) == ["a.glb", "sub/a.glb"]
    found = planned(tmp_path, "--material", "rusty_paint", "--packing", "unity")
    assert list(found) == ["A_GLB/", "a_blend/", "sub/a/"]


def test_the_command_line_counts_for_more(tmp_path, planned, monkeypatch):
    jobs = write_jobs(tmp_path, "set = { a = 1, b = 2 }\nsweep.size = [1, 2]")
    monkeypatch.chdir(tmp_path.parent)
    options = "--size", "4", "--set", "a=5", "--material", f"{tmp_path.name}/mine.py:oak"
    assert planned(jobs, *options) == {
        "plane_size-4.glb": "plane --margin=0 --material=mine.py:oak --samples=1"
        " --set=a=5 --set=b=2 --size=4"
    }


def test_names_that_were_not_asked_for_give_way(tmp_path, planned):
    (tmp_path / "photo.py").write_text(PAINT.replace("tone: Float", "c: Image, tone: Float"))
    sweep = 'material = "photo.py"\nsweep.set.c = ["#fff", "#FFF", "../fff"]'
    jobs = write_jobs(tmp_path, "", "", 'output = "Plane.glb"', sweep)
    assert list(planned(jobs)) == [
        "plane_2.glb", "plane_3.glb", "Plane.glb",
        "plane_c-fff.glb", "plane_c-FFF_2.glb", "plane_c-fff_3.glb",
    ]  # fmt: skip


def test_every_option_of_bake_is_a_key():
    flags = {flag for each in bake_options.bake_parser()._actions for flag in each.option_strings}
    keys = {f"--{key}" for key in bake_options.options()}
    assert flags - keys == {"-h", "--help", "-o", "--output", "--report", "--dry-run"}


@pytest.mark.parametrize(
    ("jobs", "words"),
    [
        (['output = "a.glb"', 'output = "A.GLB"'], "job 2: the output A.GLB would collide"),
        (['output = "é.glb"', 'output = "e\u0301.glb"'], "would collide"),
        (['output = "a.glb"\nsweep.size = [1, 2]'], "would collide"),
        (['output = "a/"', 'output = "a/plane_baked.glb"'], "would collide"),
        (['output = "a/b.gltf"', 'output = "a"'], "would collide"),
        (['output = "a.gltf"', 'output = "a_b.gltf"'], "would collide"),
        (['output = "a_b.gltf"', 'output = "a.gltf"'], "would collide"),
        (['output = "./"'], "the batch itself"),
        (['output = "thumbnails/a.glb"'], "the batch itself"),
        (['output = "../a.glb"'], "outside the output folder"),
        (['output = "a.glb"', 'input = "baked/a.glb"\noutput = "b.glb"'], "replace the input"),
        (['output = "{wear}.glb"'], "{wear}, which the job does not set"),
        (['output = "{input.glb"'], "a field is written as"),
        (["trust-scripts = true"], "only the command line can"),
        (["sweep.trust_scripts = [true]"], "only the command line can"),
        (['"--trust-scripts" = true'], "there is no key"),
        (['input = "--trust-scripts"'], "no model, folder or shape"),
        (['input = "SPHERE"'], "Did you mean 'sphere'"),
        (['report = "elsewhere.json"'], "there is no key 'report'"),
        (["sise = 4"], "Did you mean 'size'"),
        (["sweep.wear = [1]"], "sweep.set.wear"),
        (["size = [1, 2]"], "sweep.size"),
        (["size = 4\nsweep.size = [1]"], "both a value and a sweep"),
        (['atlas = "false"'], "true or false"),
        (["samples = 1.5"], "invalid int value"),
        (['output = "a.glb"\nformat = "exr"'], "one of png, jpeg, webp, not exr"),
        (["sweep.frame = { from = 2, to = 1 }"], "must reach its end"),
        (["sweep.frame = { from = 0, to = 999 }\nsweep.margin = { from = 0, to = 999 }"], "most"),
        (['input = "*.blend"'], "has no .blend"),
        (['input = "models\\table.glb"'], "write paths with /"),
        (["input = \u201ccube\u201d"], "curly quotes"),
        ([], "it has no job"),
    ],
)
def test_a_wrong_list_is_refused_before_any_work(tmp_path, capsys, jobs, words):
    assert main(["batch", write_jobs(tmp_path, *jobs)]) == 2
    assert words in capsys.readouterr().err
    assert not (tmp_path / "baked").exists()


@pytest.mark.parametrize(("line", "words"), [("version = 2", "update"), ("", "version = 1")])
def test_other_versions_are_refused(tmp_path, capsys, line, words):
    (tmp_path / "jobs.toml").write_text(VERSION_1.replace("version = 1", line), encoding="utf-8")
    assert main(["batch", str(tmp_path / "jobs.toml")]) == 2
    assert words in capsys.readouterr().err
