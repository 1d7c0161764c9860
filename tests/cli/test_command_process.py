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
UNTIDY = """import atexit, threading
from shadeloom import *

log = open("log.txt", "w")
atexit.register(log.write, "atexit")
threading.Thread(target=lambda: (threading.main_thread().join(), log.write("thread, "))).start()

@material
def untidy(sh, s: Surface) -> PBR:
    return PBR(roughness=s.uv.x)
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


@pytest.mark.parametrize("line", ["--help", "--version", "presets", "bake --help", "batch"])
def test_what_computes_nothing_imports_no_large_library(tmp_path, line):
    log = run(line, tmp_path, PYTHONPROFILEIMPORTTIME="1").stderr
    imported = {row.rpartition("|")[2].strip() for row in log.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "wgpu", "bpy", "pygltflib", "PIL"}


@posix_only
def test_accents_work_in_an_ascii_locale(tmp_path):
    script = (
        "from shadeloom import *\n@material\ndef métal(sh, s: Surface, é: Float = 0.0) -> PBR:\n"
    )
    (tmp_path / "é.py").write_text(script + "    return PBR(roughness=é)", encoding="utf-8")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run("export é.py:métal --set é=0.5 --target wgsl -o é.zip", tmp_path, **locale)
    assert done.stdout.startswith("wrote é.zip"), done.stderr


def test_a_blend_bakes_without_a_word_from_blender(scene, tmp_path):
    import bpy

    bpy.ops.mesh.primitive_plane_add()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "Floor.blend"), compress=True, copy=True)
    (tmp_path / "untidy.py").write_text(UNTIDY)
    (temporary := tmp_path / "temporary").mkdir()
    line = "bake Floor.blend --material untidy.py --size 16 -o o.glb --report r.json"
    done = run(line, tmp_path, TMPDIR=str(temporary), PYTHONUNBUFFERED="")
    assert done.returncode == 0, done.stderr
    # The process ends without Blender's teardown, and must do all else that an exit does.
    assert (tmp_path / "log.txt").read_text() == "thread, atexit"
    assert list(temporary.iterdir()) == []
    assert done.stdout.startswith("wrote o.glb")
    assert len(done.stdout.splitlines()) == 1
    own = ("adapter: ", "note: ")
    assert [x for x in done.stderr.splitlines() if not x.startswith(own) and x[3:4] != "%"] == []
    assert len(json.loads((tmp_path / "r.json").read_text())["sets"]) == 1
    assert assert_valid(tmp_path / "o.glb")["info"]["hasTextures"]
