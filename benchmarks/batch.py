"""Batches of 20 and of 200 jobs: their time should differ tenfold, and their memory not at all."""

from __future__ import annotations

import tempfile
from pathlib import Path

from timing import cost_of, show

_JOBS = """version = 1
[[job]]
input = "sphere"
material = "rusty_paint"
size = 128
sweep.set.seed = {{ from = 1, to = {count} }}
"""


def _measure(jobs: Path) -> str:
    """Wall time, and the CPU time and peak resident memory of all the command's processes."""
    cost = cost_of("-m", "shadeloom", "batch", jobs, "--no-pictures")
    return f"{cost.seconds:.1f} s, {cost.cpu:.1f} CPU s, {cost.peak / 2**20:.0f} MiB"


def run() -> None:
    """One job comes first, to fill the driver's shader cache."""
    for count in (1, 20, 200):
        with tempfile.TemporaryDirectory() as folder:
            jobs = Path(folder, "jobs.toml")
            jobs.write_text(_JOBS.format(count=count))
            show(f"batch of {count}, maps of 128", _measure(jobs))
            show(f"batch of {count}, unchanged", _measure(jobs))
