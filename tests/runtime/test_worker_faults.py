"""Whatever happens to a worker, the message names the cause and the next use is right."""

import os
import select
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from runtime_kernels import FLOAT, assert_works, spin, start_long_work

from shadeloom.edsl.errors import Cancelled
from shadeloom.runtime.device import Device, get_device
from shadeloom.runtime.errors import BadArgument, DeviceError, NoDevice

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process controls")


@linux_only
def test_a_crash_is_named_and_only_the_devices_arrays_are_lost(victim):
    kept = victim.upload(FLOAT, np.arange(1 << 19)).read()
    generation, out = victim.generation, start_long_work(victim)
    Path(f"/proc/{victim.pid}/fd/2").write_text("the driver's last words\n")
    os.kill(victim.pid, signal.SIGABRT)
    with pytest.raises(DeviceError, match=r"(?s)crashed \(SIGABRT\).*the driver's last words"):
        victim.wait()
    assert not out.alive and victim.generation != generation
    assert_works(victim)
    for use in (
        out.read,
        out.clear,
        lambda: victim.dispatch(spin.program(victim.target), 1, arrays={"out": out}),
    ):
        with pytest.raises(DeviceError, match=r"(?s)SIGABRT.*lost with the worker"):
            use()
    np.testing.assert_array_equal(kept, np.arange(1 << 19))


@linux_only
def test_a_worker_killed_while_idle_is_replaced_without_an_error(victim):
    array = victim.array(FLOAT, 1)
    os.kill(pid := victim.pid, signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert_works(victim)
    with pytest.raises(DeviceError, match=r"killed \(SIGKILL\), perhaps because memory ran out"):
        array.read()


def test_work_without_progress_is_stopped(victim):
    out = start_long_work(victim)
    victim.time_limit = 0.2
    with pytest.raises(DeviceError, match=r"no progress for 0\.2 s: look for a loop"):
        out.read()
    assert victim.pid is None


def test_another_thread_can_cancel_a_wait(victim):
    idle = victim.array(FLOAT, 1)
    victim.cancel()
    assert idle.alive
    out = start_long_work(victim)
    waiting = threading.Event()
    canceller = threading.Thread(target=lambda: waiting.wait(30) and victim.cancel())
    canceller.start()
    with pytest.raises(Cancelled), victim.watching(waiting.set):
        out.read()
    canceller.join()


def test_an_interrupted_wait_ends_the_work(victim):
    out = start_long_work(victim)
    with pytest.raises(KeyboardInterrupt):
        with victim.watching(lambda: signal.raise_signal(signal.SIGINT)):
            out.read()
    assert victim.pid is None and not out.alive
    assert_works(victim)


@linux_only
def test_memory_that_runs_out_is_an_error_and_dropped_arrays_give_it_back(victim):
    import resource

    assert_works(victim)
    if not victim.info.software:
        pytest.skip("only a software adapter's memory can be limited")
    pages = int(Path(f"/proc/{victim.pid}/statm").read_text().split()[0])
    limit = pages * resource.getpagesize() + (700 << 20)
    resource.prlimit(victim.pid, resource.RLIMIT_AS, (limit, limit))
    generation, held = victim.generation, []
    with pytest.raises(DeviceError, match=r"out of memory for 33554432 of Float \(128 MiB\)"):
        held.extend(victim.array(FLOAT, 1 << 25) for _ in range(20))
    held.clear()
    for _ in range(20):
        victim.array(FLOAT, 1 << 25)
    assert_works(victim)
    assert victim.generation == generation


def test_an_array_of_another_device_is_refused(victim, device):
    arrays = {"out": victim.array(FLOAT, 1)}
    with pytest.raises(BadArgument, match="belongs to another device"):
        device.dispatch(spin.program(device.target), 1, arrays=arrays)


@linux_only
def test_without_an_adapter_one_line_says_what_to_install(monkeypatch, tmp_path):
    for name in ("VK_DRIVER_FILES", "VK_ICD_FILENAMES"):
        monkeypatch.setenv(name, str(tmp_path / "absent.json"))
    device = Device()
    device.start()
    with pytest.raises(NoDevice, match=r"\ANo GPU adapter was found: install .*mesa-vulkan.*\Z"):
        device.array(FLOAT, 1)
    assert device.pid is None


def test_an_adapter_that_was_asked_for_is_never_replaced(monkeypatch):
    name = get_device().info.name
    monkeypatch.setenv("SHADELOOM_ADAPTER", "abacus")
    with pytest.raises(NoDevice, match=r"SHADELOOM_ADAPTER must be .*, not 'abacus'") as caught:
        Device().array(FLOAT, 1)
    assert name in str(caught.value)


def test_an_unknown_backend_is_refused():
    with pytest.raises(BadArgument, match="backend must be wgpu or cuda, not 'metal'"):
        get_device("metal")


def start_host(script, **options):
    path = os.pathsep.join([str(Path(__file__).parent), *filter(None, sys.path)])
    return subprocess.Popen(
        [sys.executable, "-P", "-W", "error", "-c", script],
        env={**os.environ, "PYTHONPATH": path},
        stdout=subprocess.PIPE,
        text=True,
        **options,
    )


KILLED_HOST = """
from runtime_kernels import FLOAT, start_long_work
from shadeloom.runtime.device import get_device
get_device().upload(FLOAT, [1]).read()
out = start_long_work(get_device())
with get_device().watching(lambda: print(get_device().pid, flush=True)):
    out.read()
"""


@linux_only
def test_a_busy_worker_ends_when_its_host_is_killed():
    with start_host(KILLED_HOST) as host:
        pid = int(host.stdout.readline())
        worker = os.pidfd_open(pid)
        mapped = Path(f"/proc/{pid}/maps").read_text().splitlines()
        host.kill()
    assert select.select([worker], [], [], 20)[0]
    os.close(worker)
    shared = [line for line in mapped if "shadeloom" in line and " rw-s " in line]
    assert shared and all(line.endswith("(deleted)") for line in shared)


TIDY_HOST = """
import os, sys, threading
from runtime_kernels import FLOAT, assert_works
from shadeloom.runtime.device import get_device
device = get_device()
assert device.pid is None
sys.path.insert(0, os.getcwd())  # as for a user's script, which lies beside a queue.py
array = device.upload(FLOAT, [7])
if hasattr(os, "fork"):
    import warnings
    warnings.filterwarnings("ignore", ".*multi-threaded")
    if not os.fork():
        sys.exit(device.pid is not None or array.alive)
    assert os.wait()[1] == 0
assert array.read() == 7
assert "wgpu" not in sys.modules and threading.active_count() == 1
print("done")
"""


def test_the_host_loads_no_driver_survives_a_fork_and_exits_in_silence(tmp_path):
    (tmp_path / "queue.py").write_text("raise SystemExit('the worker ran a module of the user')")
    with start_host(TIDY_HOST, cwd=tmp_path, stderr=subprocess.PIPE) as host:
        assert host.communicate(timeout=120) == ("done\n", "")
    assert host.returncode == 0
