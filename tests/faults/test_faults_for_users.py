"""Mishaps through the command and Blender's operators: a cause is told, and nothing is lost."""

import json
import os
import re
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, nullcontext

import numpy as np
import pytest
from mishaps import (
    ENDLESS,
    KILLED,
    SCRIPT,
    at_stage,
    kill,
    limited,
    linux_only,
    other_children,
    press_ctrl_c,
    read_only,
    with_memory,
)
from support.files import contents

from shadeloom.cli.main import main
from shadeloom.files.writing import write_file

MATERIAL = f"{SCRIPT}:stepping"
AT_THE_LOOP = rf"(?s)(?=.*never ends)(?=.*fault_shaders\.py\D+{ENDLESS}\b)"
NAN = "stepping gave NaN or infinity at 64 texels"


@contextmanager
def from_stage(stage, condition):
    with ExitStack() as stack, at_stage(stage, lambda: stack.enter_context(condition)):
        yield


def exhaust():
    np.empty(1 << 60, np.uint8)


def mishaps(device, folder):
    """For each, what brings it about, the bake's options, and what the user must read."""
    device.time_limit = 15
    found = {
        "loop": (nullcontext(), {"values": "stride=0"}, AT_THE_LOOP),
        "memory": (at_stage("Reading back", exhaust, times=2), {}, "enough memory"),
        "ctrl-c": (at_stage("Shading", press_ctrl_c), {}, "interrupted"),
    }
    if sys.platform == "linux":
        found |= {
            "large": (
                with_memory(2 << 30),
                {"size": 16384},
                "not enough memory for maps of 16384x16384",
            ),
            "full": (
                from_stage("Done", limited("FSIZE", 64)),
                {},
                "file is larger than|File too large",
            ),
            "read-only": (read_only(folder), {}, "read-only"),
        }
    return found | {"kill": (at_stage("Shading", lambda: kill(device)), {}, KILLED)}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """For outputs. Temporary files go into it too, so that one look finds all that is left."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path


def command(output, values="power=0", size=16, *more):
    options = ["--material", MATERIAL, "--set", values, "--size", str(size), "--samples", "1"]
    return main(["bake", "plane", "-o", str(output), *options, *more])


def test_the_command(victim, folder, capsys):
    children, outputs = other_children(victim), [folder / "a.gltf", folder]
    assert [command(output) for output in outputs] == [0, 0]
    before = contents(folder)
    for output in outputs:
        for name, (mishap, options, message) in mishaps(victim, folder).items():
            if name == "kill" and output != folder:  # once is enough, as it costs a new worker
                continue
            capsys.readouterr()
            with mishap:
                status = command(output, **{"values": "stride=0.5", **options})
            assert re.search(message, said := capsys.readouterr().err), (name, said)
            assert status == (130 if name == "ctrl-c" else 1) and contents(folder) == before, name
    assert [command(output) for output in outputs] == [0, 0]
    assert contents(folder) == before and other_children(victim) == children


def test_the_command_counts_nan(victim, folder, capsys):
    assert command(folder / "a.glb", "power=200", 16, "--report", str(folder / "r.json")) == 0
    assert NAN in capsys.readouterr().err
    assert NAN in json.loads((folder / "r.json").read_text())["warnings"][0]


def test_the_operators(victim, folder, addon, capsys):
    import bpy
    from support.blender_scenes import add, changes, snapshot

    from shadeloom.addon import status

    ops, given = bpy.ops.shadeloom, {"material": MATERIAL, "size": 16, "samples": 1}
    calls = {
        "bake": lambda **more: ops.bake(**given | more),
        "gltf": lambda **more: ops.export_gltf(filepath=str(folder / "a.glb"), **given | more),
        "maps": lambda **more: ops.export_maps(directory=str(folder), **given | more),
    }
    add("plane")
    assert all(call() == {"FINISHED"} for call in calls.values())
    scene, files = snapshot(), contents(folder)
    for way, call in calls.items():
        for name, (mishap, options, message) in mishaps(victim, folder).items():
            if name in (("full", "read-only") if way == "bake" else ("kill",)):
                continue
            expected = "KeyboardInterrupt" if name == "ctrl-c" else message
            with mishap, pytest.raises(RuntimeError, match=expected) as caught:
                call(**{"values": "stride=0.5", **options})
            assert name == "ctrl-c" or "Traceback" not in str(caught.value), (way, name)
            assert name == "ctrl-c" or status.last.error in str(caught.value)
            assert not changes(scene) and contents(folder) == files, (way, name)
    assert calls["maps"]() == {"FINISHED"} and contents(folder) == files
    calls["bake"](values="power=200")
    assert NAN in status.last.warnings[0]


def test_a_scene_kernel(victim, addon):
    import bpy
    from support.blender_scenes import add, changes, snapshot

    plane, victim.time_limit = add("plane"), 15
    before = snapshot()
    for values, message in [("stride=0", AT_THE_LOOP), ("power=200", "NaN or infinite in 4 of 4")]:
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.shadeloom.run_kernel(kernel=f"{SCRIPT}:lift", values=values)
        assert not changes(before) and not any(each.co.z for each in plane.data.vertices)
    bpy.ops.shadeloom.run_kernel(kernel=f"{SCRIPT}:lift")
    assert [each.co.z for each in plane.data.vertices] == [1] * 4


# The command, which stops when its first frame's files have been drafted.
PAUSING = """
import sys, time
from shadeloom.bake import baker
from shadeloom.cli.main import main
tell = baker._Job.tell
def pause(job, stage=""):
    if job.settings.frame == 2:
        print(job.device.pid, flush=True)
        time.sleep(60)
    tell(job, stage)
baker._Job.tell = pause
sys.exit(main(sys.argv[1:]))
"""


@linux_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_command_that_is_ended_while_it_writes(victim, tmp_path, name):
    assert command(tmp_path, "power=0", 16, "--frames", "1-2") == 0
    before, number = contents(tmp_path), getattr(signal, name)
    options = ["--material", MATERIAL, "--size", "8", "--samples", "1", "--frames", "1-2"]
    line = [sys.executable, "-P", "-c", PAUSING, "bake", "plane", "-o", tmp_path, *options]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as host:
        worker = os.pidfd_open(int(host.stdout.readline()))
        assert len(contents(tmp_path)) > len(before)
        host.send_signal(number)
    assert select.select([worker], [], [], 20)[0]
    os.close(worker)
    assert host.returncode == (-number if name == "SIGKILL" else 128 + number)
    if name == "SIGKILL":  # Nothing could clean up, so the next write does.
        assert contents(tmp_path).items() > before.items()
        write_file(tmp_path / min(before), before[min(before)])
    assert contents(tmp_path) == before
