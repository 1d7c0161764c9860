"""`shadeloom bake tile`."""

import json

import numpy as np
import pytest
from PIL import Image
from support.command import call
from support.tiles import seams_in

SCRIPT = """from shadeloom import *

TILE_FACING = "front"

@material
def courses(sh, s: Surface, fade: Float = 0) -> PBR:
    shade = 0.5 + 0.5 * sin(s.position.z * 20)
    return PBR(base_color=Color(shade, smoothstep(-1, 1, s.position.x * fade), s.world_normal.z))
"""


@pytest.fixture
def tile(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "courses.py").write_text(SCRIPT)
    start = "bake tile --material courses.py --size 64"
    return lambda line, **more: call(capfd, f"{start} {line}", **more)


def colors():
    return np.moveaxis(np.asarray(Image.open("out/courses_base_color.png"), float), 2, 0)


def test_the_size_and_the_facing_are_as_asked(tile, tmp_path):
    assert "warning" not in tile("-o out/ --tile-size 2x1").err
    assert json.loads((tmp_path / "out/courses.json").read_text())["size"] == [64, 32]
    red, _, blue, *_ = colors()
    assert not seams_in({"red": red}) and not blue.any()
    assert np.abs(np.fft.rfft(red[:, 0]))[1:].argmax() + 1 == 3  # waves, for 20 radians
    tile("-o out/ --tile-facing up")
    red, _, blue, *_ = colors()
    assert np.ptp(red) == 0 and blue.min() == 255


def test_a_seam_is_named_by_its_line_and_strict_writes_nothing(tile, tmp_path):
    said = tile("-o out/ --set fade=1 --strict", status=1).err
    assert "courses.py:8: it does not repeat, so there is a seam in the tile's base color" in said
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-o tile.glb", "name a folder"),
        ("-o out/ --atlas", "--atlas is for models"),
        ("-o out/ --tile-size wide", "is in metres"),
        ("-o out/ --tile-size 2x", "is in metres"),
        ("-o out/ --tile-size 0", "must be from"),
        ("-o out/ --tile-size nan", "must be from"),
    ],
)
def test_wrong_options_are_refused(tile, line, words):
    assert words in tile(line, status=2).err
