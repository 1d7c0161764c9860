"""The zip in a real Blender window, under Xvfb. BLENDER names one to use in place of Debian's."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]


@contextmanager
def display(folder, width, height):
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{width}x{height}x24"]
    command += ["-fbdir", folder, "-nolisten", "tcp", "-nocursor"]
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
        timeout=1500,
        check=False,
    )
    print(done.stdout)
    assert done.returncode == 0
    return done.stdout


def keep_screenshots(folder, kept):
    shutil.rmtree(kept, ignore_errors=True)
    kept.mkdir(parents=True)
    for file in folder.glob("*.npy"):
        Image.fromarray(np.load(file)).save(kept / f"{file.stem}.png")


def perform(archive, folder, display, name, size):
    """Install the zip, and go through a script. Gives Blender's output."""
    own = os.environ.get("BLENDER")
    blender = [own] if own else [sys.executable, ROOT / "tools/real_blender.py", "blender"]
    (folder / "user").mkdir()
    variables = {"BLENDER_USER_RESOURCES": str(folder / "user"), "DISPLAY": display}
    variables |= {"WAYLAND_DISPLAY": "", "PYTHONPATH": "", "TMPDIR": str(folder)}
    install = ["--command", "extension", "install-file", "-r", "user_default", "-e", archive]
    run(*blender, *install, **variables)
    window = ["--enable-event-simulate", "-noaudio", "--window-geometry", 0, 0, *size]
    script = ["--python", Path(__file__).with_name(f"{name}.py"), "--", folder]
    try:
        return run(*blender, *window, *script, **variables)
    finally:
        keep_screenshots(folder, ROOT / "out" / "window" / name)


def play(name, folder, size):
    """A script of this folder, to its end. Its screenshots go to out/window/NAME/."""
    builder = ROOT / "tools/build_extension.py"
    run(sys.executable, builder, "--platform", "linux-x64", "--output", folder)
    (archive,) = folder.glob("*.zip")
    with display(folder, *size) as number:
        output = perform(archive, folder, number, name, size)
    assert json.loads((folder / "done.json").read_text())["whole"]
    # Blender only prints what goes wrong in a panel or a timer.
    assert [line for line in output.splitlines() if "Traceback" in line or "rna_ui" in line] == []
