"""A batch on a Dask cluster on the loopback interface, which loses a worker.

Dask runs only in other processes: bpy 4.5 hangs at exit beside its daemon threads.
"""

import importlib.util
import json
import socket
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
from batches import (
    batch,
    caught_at_gate,
    close_gate,
    has_ended,
    started,
    statuses,
    until,
    write_jobs,
)

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("distributed"), reason="needs the extra `cluster`"
)

LOOPBACK = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
SCHEDULER = "-m", "distributed.cli.dask_scheduler", *LOOPBACK, "--port=0"
WORKER = "-m", "distributed.cli.dask_worker", *LOOPBACK, "--nthreads=1", "--no-nanny"


def test_a_lost_workers_jobs_go_to_another(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    close_gate(tmp_path)
    good = 'material = "gated.py"', "sweep.set.tone = [0.1, 0.2, 0.3]"
    jobs, card = write_jobs(tmp_path, *good, "set.x = 1"), tmp_path / "scheduler.json"
    with ExitStack() as stack:
        stack.enter_context(started(*SCHEDULER, f"--scheduler-file={card}"))
        until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        workers = [stack.enter_context(started(*WORKER, address)) for _ in range(2)]
        command = "-m", "shadeloom", "batch", jobs, "--no-pictures", "--scheduler", address
        running = stack.enter_context(started(*command))
        child = caught_at_gate(tmp_path)
        lost, survivor = sorted(workers, key=lambda worker: worker.pid != child.ppid())
        assert lost.pid == child.ppid()
        lost.kill()
        assert running.wait(180) == 1
        assert statuses(tmp_path) == [*["baked"] * 4, "failed"]
        until(lambda: has_ended(child))
        assert not psutil.Process(survivor.pid).children()
    assert len({path.read_bytes() for path in (tmp_path / "baked").glob("*.glb")}) == 4
    write_jobs(tmp_path, *good)
    assert batch(tmp_path) == ["baked", *["unchanged"] * 3]  # The gate looks for a file.


def test_a_scheduler_that_is_not_there_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "0.2s")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        command = "-m", "shadeloom", "batch", write_jobs(tmp_path, ""), "--scheduler", address
        done = subprocess.run([sys.executable, *command], capture_output=True, check=False)
    assert done.returncode == 1
    assert f"cannot reach a Dask scheduler at '{address}'" in done.stderr.decode()
    assert not (tmp_path / "baked").exists()
