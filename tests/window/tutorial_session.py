"""`make tutorial`: the steps of docs/layers.md in a window, which renews its pictures."""

import re

from PIL import Image
from support.validator import assert_valid
from windows import ROOT, play

SHOWN = 130, 80, 1280, 1000  # the model and the sidebar


def test_the_tutorial(tmp_path):
    play("tutorial", tmp_path, (1280, 1200))
    assert_valid(tmp_path / "crate.glb")
    page = (ROOT / "docs/layers.md").read_text(encoding="utf-8")
    for name in re.findall(r"images/layers/(\w+)\.webp", page):
        with Image.open(ROOT / f"out/window/tutorial/{name}.png") as picture:
            picture.crop(SHOWN).save(ROOT / f"docs/images/layers/{name}.webp", quality=85)
