"""A batch on a Dask cluster of this machine's own, which loses a worker."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
from batches import batch, caught_at_gate, close_gate, has_ended, started, until, write_jobs

from shadeloom.cli.main import main

distributed = pytest.importorskip("distributed")

WORKER = "--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard", "--memory-limit=0"


def test_a_lost_workers_jobs_go_to_another(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    close_gate(tmp_path)
    write_jobs(tmp_path, 'material = "gated.py"', "sweep.set.tone = [0.1, 0.2, 0.3]", "set.x = 1")
    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(1))
        cluster = distributed.LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
        )
        address = stack.enter_context(cluster).scheduler_address
        command = "-m", "distributed.cli.dask_worker", address, *WORKER
        workers = [
            stack.enter_context(started(*command, "--dashboard-address=127.0.0.1:0"))
            for _ in range(2)
        ]
        running = pool.submit(batch, tmp_path, "--scheduler", address, status=1)
        child = caught_at_gate(tmp_path)
        (lost,) = [worker for worker in workers if worker.pid == child.ppid()]
        lost.kill()
        assert running.result(180) == [*["baked"] * 4, "failed"]
        until(lambda: has_ended(child))
        (survivor,) = [worker for worker in workers if worker is not lost]
        assert not psutil.Process(survivor.pid).children()
    assert len({path.read_bytes() for path in (tmp_path / "baked").glob("*.glb")}) == 4
    write_jobs(tmp_path, 'material = "gated.py"', "sweep.set.tone = [0.1, 0.2, 0.3]")
    assert batch(tmp_path) == ["unchanged"] * 4


def test_a_scheduler_that_is_not_there_is_named(tmp_path, capsys):
    import dask

    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert main(["batch", write_jobs(tmp_path, ""), "--scheduler", address]) == 1
    assert f"cannot reach a Dask scheduler at '{address}'" in capsys.readouterr().err
    assert not (tmp_path / "baked").exists()
