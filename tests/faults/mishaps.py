"""Ways to make things go wrong, and to see what was left."""

import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from shadeloom.bake import baker

SCRIPT = Path(__file__).with_name("fault_shaders.py")
ENDLESS = next(n for n, row in enumerate(SCRIPT.read_text().splitlines(), 1) if "# endless" in row)

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process controls")
# Windows does not tell a process that was killed from one that left.
KILLED = "ended with status 9" if os.name == "nt" else r"killed \(SIGKILL\), perhaps .* ran out"


def kill(device, number=9):
    worker = psutil.Process(device.pid)
    os.kill(worker.pid, number)
    if os.name == "nt":
        worker.wait()
    else:
        os.waitid(os.P_PID, worker.pid, os.WEXITED | os.WNOWAIT)


def press_ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def at_stage(stage, act, times=1):
    """Calls `act` when a bake reports that stage, whoever listens to its progress."""
    tell, acts = baker._Job.tell, [act] * times

    def hooked(job, now=""):
        if now == stage and acts:
            acts.pop()()
        tell(job, now)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baker._Job, "tell", hooked)
        yield
    assert not acts, f"no bake came to {stage}"


@contextmanager
def limited(name, value, pid=0):
    import resource

    kind = getattr(resource, f"RLIMIT_{name}")
    before = resource.prlimit(pid, kind)
    resource.prlimit(pid, kind, (value, before[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, kind, before)


def with_memory(more, pid=0):
    return limited("AS", psutil.Process(pid or None).memory_info().vms + more, pid)


@contextmanager
def read_only(folder):
    """Root may write anywhere, so this thread does without that right for a while."""
    import ctypes

    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0)
    rights, override = (ctypes.c_uint32 * 6)(), 1 << 1  # CAP_DAC_OVERRIDE
    assert libc.capget(header, rights) == 0
    fewer = (ctypes.c_uint32 * 6)(rights[0] & ~override, *rights[1:])
    folder.chmod(0o555)
    assert libc.capset(header, fewer) == 0
    try:
        yield
    finally:
        libc.capset(header, rights)
        folder.chmod(0o755)


def other_children(device):
    """All but the worker and, on Windows, its console."""
    children = psutil.Process().children(recursive=True)
    return {x.pid for x in children if device.pid not in (x.pid, x.ppid())}
