"""Measuring and printing."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable

REPEATS = 3


def seconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


class Stages:
    """A progress callback that adds up the time spent under each stage's name."""

    def __init__(self, first: str) -> None:
        self.spent: dict[str, float] = {}
        self._stage, self._since = first, time.perf_counter()

    def __call__(self, _share: float, stage: str) -> None:
        now = time.perf_counter()
        self.spent[self._stage] = self.spent.get(self._stage, 0) + now - self._since
        self._stage, self._since = stage, now

    def __str__(self) -> str:
        return ", ".join(f"{stage} {spent * 1e3:.1f} ms" for stage, spent in self.spent.items())


def show(label: str, figure: str) -> None:
    print(f"  {label:<52} {figure}", flush=True)
