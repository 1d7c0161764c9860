"""examples/viewer.py in a real window, with a real pointer, on a display of the test's own."""

import importlib.util
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

VIEWER = Path(__file__).parents[2] / "examples/viewer.py"
SIZE = 64
SCRIPT = """from shadeloom import *

@material
def sides(sh, s: Surface) -> PBR:
    glow = select(s.position.y < 0, Color({}), Color(0, 0, 1))
    return PBR(base_color=Color(0), emission=glow * 0.7)
"""
pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool") and importlib.util.find_spec("_tkinter")),
    reason="needs Xvfb, xdotool and tkinter",
)


@pytest.fixture
def display():
    command = f"Xvfb -displayfd 1 -nolisten tcp -screen 0 {SIZE * 2}x{SIZE * 2}x24".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def test_it_orbits_reloads_and_outlives_a_broken_edit(display, tmp_path):
    script, log = tmp_path / "sides.py", tmp_path / "log"
    script.write_text(SCRIPT.format("1, 0, 0"))
    options = {"env": os.environ | {"DISPLAY": display}}

    def shows(channel):
        middle = np.asarray(ImageGrab.grab(xdisplay=display))[SIZE // 2 + 5, SIZE // 2 - 5, :3]
        return (middle > 150).tolist() == [each == channel for each in "rgb"]

    def wait_until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert viewer.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)

    def xdotool(line):
        subprocess.run(["xdotool", *line.split()], check=True, **options)

    command = [sys.executable, VIEWER, script, "--size", str(SIZE)]
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, **options) as viewer:
        try:
            wait_until(lambda: shows("r"))
            script.write_text(SCRIPT.format("1, 0, oops"))
            wait_until(lambda: "oops" in log.read_text())
            assert shows("r") and "sides.py:5" in log.read_text()
            for _ in range(3):  # half a turn in all
                xdotool("mousemove 2 30 mousedown 1 mousemove 122 30 mouseup 1")
            wait_until(lambda: shows("b"))
            for _ in range(3):
                xdotool("mousemove 2 30 mousedown 1 mousemove 122 30 mouseup 1")
            script.write_text(SCRIPT.format("0, 1, 0"))
            wait_until(lambda: shows("g"))
            xdotool("mousemove 30 30 key Escape")
            assert viewer.wait(60) == 0
        finally:
            viewer.kill()
    assert "Traceback" not in log.read_text()
