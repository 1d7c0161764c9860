"""`make test-window`: the zip in a real Blender window, under Xvfb. Screenshots go to out/window/.

The file's name keeps it out of `make test`. BLENDER names a Blender to use in place of Debian's.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.validator import assert_valid

ROOT = Path(__file__).parents[2]
WIDTH, HEIGHT = 1280, 900


@pytest.fixture
def display(tmp_path):
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{WIDTH}x{HEIGHT}x24"]
    command += ["-fbdir", tmp_path, "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[writer]) as server, open(reader) as numbers:
        os.close(writer)
        try:
            yield f":{int(numbers.readline())}"
        finally:
            server.terminate()


def run(*command, **variables):
    done = subprocess.run(
        list(map(str, command)),
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    print(done.stdout)
    assert done.returncode == 0
    return done.stdout


def keep_screenshots(folder):
    shutil.rmtree(kept := ROOT / "out" / "window", ignore_errors=True)
    kept.mkdir(parents=True)
    for file in folder.glob("*.npy"):
        Image.fromarray(np.load(file)).save(kept / f"{file.stem}.png")


def test_an_artists_session(display, tmp_path):
    own = os.environ.get("BLENDER")
    blender = [own] if own else [sys.executable, ROOT / "tools/real_blender.py", "blender"]
    (tmp_path / "user").mkdir()
    variables = {"BLENDER_USER_RESOURCES": str(tmp_path / "user"), "DISPLAY": display}
    variables |= {"WAYLAND_DISPLAY": "", "PYTHONPATH": "", "TMPDIR": str(tmp_path)}
    builder = ROOT / "tools/build_extension.py"
    run(sys.executable, builder, "--platform", "linux-x64", "--output", tmp_path)
    (archive,) = tmp_path.glob("*.zip")
    install = ["--command", "extension", "install-file", "-r", "user_default", "-e", archive]
    run(*blender, *install, **variables)
    window = ["--enable-event-simulate", "-noaudio", "--window-geometry", 0, 0, WIDTH, HEIGHT]
    script = ["--python", Path(__file__).with_name("artist.py"), "--", tmp_path]
    try:
        output = run(*blender, *window, *script, **variables)
    finally:
        keep_screenshots(tmp_path)
    assert json.loads((tmp_path / "done.json").read_text())["whole"]
    # Blender only prints what goes wrong in a panel or a timer.
    assert [line for line in output.splitlines() if "Traceback" in line or "rna_ui" in line] == []
    assert_valid(tmp_path / "model.glb")
