"""Batches of 20 and of 200 jobs: their time should differ tenfold, and their memory not at all."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from timing import show

_JOBS = """version = 1
[[job]]
input = "sphere"
material = "rusty_paint"
size = 128
sweep.set.seed = {{ from = 1, to = {count} }}
"""


def _measure(jobs: Path) -> str:
    """Wall time, and the CPU time and peak resident memory of all the command's processes."""
    command = [sys.executable, "-m", "shadeloom", "batch", str(jobs), "--no-pictures"]
    started, peak, spent = time.perf_counter(), 0, dict[int, float]()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as batch:
        while batch.poll() is None:
            with suppress(psutil.NoSuchProcess):
                first = psutil.Process(batch.pid)
                family = [first, *first.children(recursive=True)]
                spent |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.05)
    if batch.returncode:
        raise RuntimeError(f"the batch failed: {command}")
    seconds = time.perf_counter() - started
    return f"{seconds:.1f} s, {sum(spent.values()):.1f} CPU s, {peak / 2**20:.0f} MiB"


def run() -> None:
    """One job comes first, to fill the driver's shader cache."""
    for count in (1, 20, 200):
        with tempfile.TemporaryDirectory() as folder:
            jobs = Path(folder, "jobs.toml")
            jobs.write_text(_JOBS.format(count=count))
            show(f"batch of {count}, maps of 128", _measure(jobs))
            show(f"batch of {count}, unchanged", _measure(jobs))
