"""What only shows in a process of its own: signals, terminals and native code's output."""

import json
import os
import signal
import subprocess
import sys

import pytest
from support.validator import assert_valid

COMMAND = (sys.executable, "-m", "shadeloom")
SLOW = """import time
from shadeloom import *

@material
def slow(sh, s: Surface) -> PBR:
    time.sleep(60)
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses signals and pseudo-terminals")


def run(line, folder, **environment):
    command, env = [*COMMAND, *line.split()], {**os.environ, **environment}
    return subprocess.run(
        command, cwd=folder, env=env, capture_output=True, text=True, timeout=120, check=False
    )


@posix_only
@pytest.mark.parametrize("terminal", [False, True])
def test_long_work_shows_progress_and_ctrl_c_ends_it_cleanly(tmp_path, terminal):
    (tmp_path / "slow.py").write_text(SLOW)
    reader, writer = os.openpty() if terminal else os.pipe()
    process = subprocess.Popen(
        [*COMMAND, "bake", "plane", "--material", "slow.py", "-o", "new/out.glb"],
        cwd=tmp_path,
        stderr=writer,
        start_new_session=True,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    )
    os.close(writer)
    with process, open(reader, "rb", buffering=0) as stream:
        said = stream.read(4096)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(30) == 130
        rest = stream.read(65536)
    assert b"0%" in said
    assert said.startswith(b"\r") == terminal
    assert rest.rstrip().endswith(b"interrupted")
    assert b"Traceback" not in rest
    assert [path.name for path in tmp_path.iterdir()] == ["slow.py"]


@pytest.mark.skipif(sys.platform != "linux", reason="hides Vulkan's drivers")
def test_without_an_adapter_one_message_says_what_to_install(tmp_path):
    hidden = dict.fromkeys(("VK_ICD_FILENAMES", "VK_DRIVER_FILES"), str(tmp_path / "none.json"))
    done = run("bake plane --material rusty_paint -o out.glb", tmp_path, **hidden)
    (message,) = (line for line in done.stderr.splitlines() if "%" not in line)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "mesa-vulkan-drivers" in message
    assert run("doctor", tmp_path, **hidden).returncode == 1


def test_a_blend_bakes_without_a_word_from_blender(scene, tmp_path):
    import bpy

    bpy.ops.mesh.primitive_plane_add()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "Floor.blend"), compress=True, copy=True)
    done = run(
        "bake Floor.blend --material rusty_paint --size 16 -o o.glb --report r.json", tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("wrote o.glb")
    assert len(done.stdout.splitlines()) == 1
    own = ("adapter: ", "note: ")
    assert [x for x in done.stderr.splitlines() if not x.startswith(own) and x[3:4] != "%"] == []
    assert len(json.loads((tmp_path / "r.json").read_text())["sets"]) == 1
    assert assert_valid(tmp_path / "o.glb")["info"]["hasTextures"]
