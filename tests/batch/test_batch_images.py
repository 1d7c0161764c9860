"""Image files as parameters of the command and of job lists."""

import json
from pathlib import Path

import numpy as np
import pytest
from batches import batch, report, write_jobs
from PIL import Image
from support.command import call, texel

import shadeloom

TEMPLATE = Path(shadeloom.__file__).parent / "presets/templates/image_material.py"
JOB = f"material = '{TEMPLATE}'\n"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_template_bakes_a_photo_as_it_is(capfd):
    photo = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(photo).save("photo.png")
    line = "bake plane -o maps --size 8 --samples 1 --report r.json --material"
    call(capfd, line, TEMPLATE, "--set=picture=photo.png")
    assert (np.asarray(Image.open("maps/plane_base_color.png"))[..., :3] == photo).all()
    assert json.loads(Path("r.json").read_bytes())["values"] == {"picture": "photo.png"}
    line = "preview -o photo.png --size 8 --show color --set picture=photo.png"
    assert "the input needs it" in call(capfd, line, TEMPLATE, status=1).err
    assert (np.asarray(Image.open("photo.png")) == photo).all()


@pytest.mark.parametrize(
    ("assignment", "status", "words"),
    [
        ("tint=1", 2, "tinted needs an image: write --set picture="),
        ("pictur=a.png", 2, "Did you mean 'picture'"),
        ("picture=a.png", 1, "there is no image at a.png"),
        ("picture=text.png", 1, "text.png is not a PNG"),
        ("picture=cut.png", 1, "cannot read cut.png"),
    ],
)
def test_a_missing_or_bad_image_is_named(capfd, assignment, status, words):
    Path("text.png").write_text("words")
    Image.effect_noise((64, 64), 50).save("cut.png")
    Path("cut.png").write_bytes(Path("cut.png").read_bytes()[:200])
    assert words in call(capfd, f"preview --set {assignment}", TEMPLATE, status=status).err


def test_a_job_is_baked_again_when_its_image_changes(tmp_path, capfd):
    (folder := tmp_path / "list").mkdir()
    Image.new("RGB", (2, 2), (10, 20, 30)).save(folder / "a.png")
    jobs = write_jobs(folder, JOB + 'sweep.set.picture = ["a.png"]\noutput = "{picture}/"')
    assert batch(folder) == ["baked"], report(folder)
    assert texel(folder / "baked/a/plane_base_color.png") == [10, 20, 30]
    assert call(capfd, "batch --dry-run", jobs).out.startswith("unchanged")
    Image.new("RGB", (2, 2), (40, 20, 30)).save(folder / "a.png")
    assert call(capfd, "batch --dry-run", jobs).out.startswith("to bake")
    listed = call(capfd, "batch --dry-run --set picture=b.png", jobs)
    assert str(tmp_path / "b.png") in listed.out
    assert "there is no image at" in listed.err


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ("set.tonn = 1", "plane.glb: there is no parameter 'tonn'. Did you mean 'tone'?"),
        ('sweep.set.tone = [1, "loud"]', "tone must be a number"),
        (JOB, "needs an image"),
        (JOB + 'set.picture = "baked/m/a.png"\noutput = "m/"', "could replace the input"),
        (JOB + r'set.picture = "photos\new.png"', "write paths with /"),
    ],
)
def test_a_dry_run_refuses_what_a_material_would(tmp_path, capfd, job, words):
    assert words in call(capfd, "batch --dry-run", write_jobs(tmp_path, job), status=2).err
