"""Running `shadeloom batch` on job lists in a scratch folder."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

from shadeloom.cli.main import main

HEAD = 'version = 1\n[defaults]\nsize = 8\nsamples = 1\nmargin = 0\ninput = "plane"\n'
PAINT = """
from shadeloom import *

@material
def paint(sh, s: Surface, tone: Float = 0.5) -> PBR:
    return PBR(base_color=Color(s.uv.x, s.uv.y, tone))
"""
# Stops at the gate while the file `closed` exists, after writing down which process it is.
GATED = f"""
import ctypes, os
if os.path.exists("closed"):
    with open("draft", "w") as file:
        file.write(str(os.getpid()))
    os.replace("draft", "waiting")
    # holding the GIL, as a hang inside Blender does
    ctypes.PyDLL("kernel32").Sleep(600_000) if os.name == "nt" else ctypes.PyDLL(None).sleep(600)
{PAINT}"""


def write_jobs(folder, *jobs):
    (folder / "paint.py").write_text(PAINT)
    text = HEAD + 'material = "paint.py"\n' + "".join(f"[[job]]\n{job}\n" for job in jobs)
    (folder / "jobs.toml").write_text(text, encoding="utf-8")
    return str(folder / "jobs.toml")


def report(folder):
    return json.loads((folder / "baked/report.json").read_bytes())


def statuses(folder):
    return [job["status"] for job in report(folder)["jobs"]]


def batch(folder, *options, status=0):
    """Each job's status after a run of the folder's job list."""
    assert main(["batch", str(folder / "jobs.toml"), "--no-pictures", *options]) == status
    return statuses(folder)


def until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def close_gate(folder):
    (folder / "gated.py").write_text(GATED)
    (folder / "waiting").unlink(missing_ok=True)
    (folder / "closed").touch()


def caught_at_gate(folder):
    """The process that runs the gated job. The next one to come finds the gate open."""
    until((folder / "waiting").exists)
    (folder / "closed").unlink()
    return psutil.Process(int((folder / "waiting").read_text()))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def started(*arguments):
    with subprocess.Popen([sys.executable, *arguments]) as process:
        try:
            yield process
        finally:
            process.kill()
