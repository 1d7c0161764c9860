"""`make test-window`: the zip in a real Blender window, under Xvfb. Screenshots go to out/window/.

The file's name keeps it out of `make test`. BLENDER names a Blender to use in place of Debian's.
"""

import json
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.validator import assert_valid

ROOT = Path(__file__).parents[2]
WIDTH, HEIGHT = 1280, 900
ATTEMPTS = 3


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


def play(archive, folder, display):
    """Install the zip afresh, and go through artist.py. Gives Blender's output."""
    for old in set(folder.iterdir()) - {archive, folder / "Xvfb_screen0"}:
        shutil.rmtree(old) if old.is_dir() else old.unlink()
    own = os.environ.get("BLENDER")
    blender = [own] if own else [sys.executable, ROOT / "tools/real_blender.py", "blender"]
    (folder / "user").mkdir()
    variables = {"BLENDER_USER_RESOURCES": str(folder / "user"), "DISPLAY": display}
    variables |= {"WAYLAND_DISPLAY": "", "PYTHONPATH": "", "TMPDIR": str(folder)}
    install = ["--command", "extension", "install-file", "-r", "user_default", "-e", archive]
    run(*blender, *install, **variables)
    window = ["--enable-event-simulate", "-noaudio", "--window-geometry", 0, 0, WIDTH, HEIGHT]
    script = ["--python", Path(__file__).with_name("artist.py"), "--", folder]
    try:
        return run(*blender, *window, *script, **variables)
    finally:
        keep_screenshots(folder)


def test_an_artists_session(display, tmp_path):
    builder = ROOT / "tools/build_extension.py"
    run(sys.executable, builder, "--platform", "linux-x64", "--output", tmp_path)
    (archive,) = tmp_path.glob("*.zip")
    # Now and then a simulated click starts nothing. One attempt must pass whole; none may crash.
    for attempt in range(1, ATTEMPTS + 1):
        output = play(archive, tmp_path, display)
        result = json.loads((tmp_path / "done.json").read_text())
        if result["whole"]:
            break
        warnings.warn(f"attempt {attempt} stopped after {result['done'][-1:]}", stacklevel=1)
    assert result["whole"]
    # Blender only prints what goes wrong in a panel or a timer.
    assert [line for line in output.splitlines() if "Traceback" in line or "rna_ui" in line] == []
    assert_valid(tmp_path / "model.glb", tmp_path / "lit.glb")
    assert np.median(Image.open(tmp_path / "lit_light.png")) > 128  # under a white sky
