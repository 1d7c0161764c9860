"""Measuring and printing."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

REPEATS = 3


def seconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


class Cost(NamedTuple):
    """Of a process and its children."""

    seconds: float
    cpu: float
    peak: int  # in bytes


def cost_of(*arguments: object) -> Cost:
    """Runs Python with these, and samples it at 50 Hz. A first run leaves compiled modules."""
    import psutil  # which a machine for the engine alone may lack

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    quiet: Any = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    started, peak, cpu = time.perf_counter(), 0, dict[int, float]()
    process = psutil.Popen([sys.executable, *map(str, arguments)], env=environment, **quiet)
    while process.poll() is None:
        with suppress(psutil.Error):  # One of them has just ended.
            family = [process, *process.children(recursive=True)]
            cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return Cost(time.perf_counter() - started, sum(cpu.values()), peak)


class Stages:
    """A progress callback that adds up the time spent under each stage's name."""

    def __init__(self, first: str) -> None:
        self.spent: dict[str, float] = {}
        self._stage, self._since = first, time.perf_counter()

    def __call__(self, _share: float, stage: str) -> None:
        now, stage = time.perf_counter(), "Encoding" if stage.startswith("Encoding") else stage
        self.spent[self._stage] = self.spent.get(self._stage, 0) + now - self._since
        self._stage, self._since = stage, now

    def __str__(self) -> str:
        return ", ".join(f"{stage} {spent * 1e3:.1f} ms" for stage, spent in self.spent.items())


def unseen_number(near: float) -> float:
    """One that no run has used, so that no driver's cache holds a shader that has it."""
    return near + int.from_bytes(os.urandom(3)) / 2**24


def agreement(found: Any, expected: Any) -> str:
    """Raises unless the two outputs are the same picture."""
    share = np.isclose(found, expected, rtol=1e-4, atol=1e-4).mean()
    if share < 0.999 or not np.ptp(expected):
        raise RuntimeError(f"only {share:.2%} of the outputs agree")
    return f"{share:.3%} equal within 1e-4"


def show(label: str, figure: str) -> None:
    print(f"  {label:<52} {figure}", flush=True)
