import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
GALLERY = runpy.run_path(str(ROOT / "tools/gallery.py"))
NAMES = {preset.name for preset in GALLERY["built_in_materials"]()}
MEND = "run `python tools/gallery.py`"


def test_the_page_is_up_to_date():
    assert GALLERY["PAGE"].read_text(encoding="utf-8") == GALLERY["page"](), MEND


@pytest.mark.parametrize(("folder", "side"), [("THUMBNAILS", 128), ("PICTURES", 384)])
def test_each_preset_has_a_small_picture_of_its_own(folder, side):
    files = list(GALLERY[folder].iterdir())
    assert {file.stem for file in files} == NAMES, MEND
    assert len({file.read_bytes() for file in files}) == len(NAMES)
    for file in files:
        pixels = np.asarray(Image.open(file))
        assert pixels.shape == (side, side, 4)
        assert (pixels[0, 0, 3], pixels[side // 2, side // 2, 3]) == (0, 255)
        assert file.stat().st_size < 64_000


def test_each_kernel_that_is_shown_has_a_picture():
    files = GALLERY["KERNEL_PICTURES"].iterdir()
    assert {file.stem for file in files} == set(GALLERY["KERNELS"]), MEND


def test_the_strip_is_small_and_shows_presets():
    assert set(" ".join(GALLERY["IN_THE_STRIP"]).split()) <= NAMES
    assert GALLERY["STRIP"].stat().st_size < 200_000
