"""`shadeloom bake FILE.blend` bakes what the sidebar stored, in a process without the add-on."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from support.versions import needs

BLEND = Path(__file__).with_name("format_1.blend")


def bake(output, *options):
    needs((4, 5), "the means to open a later file")
    command = [sys.executable, "-m", "shadeloom", "bake", BLEND, "-o", output, *options]
    command += ["--size", "32", "--samples", "1"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def test_a_stored_script_needs_the_flag_and_gets_its_keyframes(tmp_path):
    refused = bake(tmp_path / "refused.glb")
    assert refused.returncode == 1 and "--trust-scripts" in refused.stderr
    assert not list(tmp_path.iterdir())
    done = bake(tmp_path / "maps", "--trust-scripts", "--frame", "11")
    assert done.returncode == 0, done.stderr
    preset, scripted = sorted((tmp_path / "maps").glob("*base_color.png"))
    assert np.asarray(Image.open(scripted))[4, 4, 0] == 255  # the file's own bake has 188
    assert np.asarray(Image.open(preset))[..., 0].std() > 0
