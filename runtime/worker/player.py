"""Playing a graph's commands on a backend, in batches that each end well within any watchdog.

A command is one of these. Numbers stand for places in the lists of pipelines and buffers.

    ("dispatch", pipeline, uniform block, buffers, workgroups, label[, safe threads])
    ("clear", buffer)    ("copy", source, destination)    ("swap", first, second)
    ("repeat", count, commands)
"""

from __future__ import annotations

import math
import struct
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from .backend import BATCH_DISPATCHES, Backend, Triple

Commands = Sequence[tuple[Any, ...]]

ORIGIN = struct.Struct("<3i")
ORIGIN_AT = 16
_BATCH_SECONDS = 0.15
_FIRST_THREADS = 1 << 14  # of a pipeline whose speed is not known yet
_LEAST_THREADS = 1 << 11
_MOST_GROWTH = 32
_MOST_THREADS = 1 << 21  # in a batch, however cheap those before it were
_STRIPS = 8  # A grid that takes several batches gives each a share of this many places.


class Compiled(NamedTuple):
    """A backend's pipeline."""

    handle: Any
    group: Triple
    divisible: bool  # whether it heeds the origin, and so can run in parts


class Player:
    """One run. Speeds are measured anew in each, as a parameter can change them at will.

    `report` gets the share of all threads that has been started, and the step's label. `allowed`,
    from an earlier Player of the same pipelines, goes on with the speeds that it measured.
    """

    def __init__(
        self,
        backend: Backend,
        pipelines: Sequence[Compiled],
        buffers: Sequence[Any],
        report: Callable[[float, str], None],
        allowed: list[float] | None = None,
    ) -> None:
        self._backend, self._pipelines, self._report = backend, pipelines, report
        self._buffers = list(buffers)
        first, self._most = (backend.batch_scale * n for n in (_FIRST_THREADS, _MOST_THREADS))
        self.allowed = allowed or [float(first)] * len(pipelines)  # threads in a batch
        self._threads: Counter[int] = Counter()  # in this batch, by pipeline
        self._unmeasured: Counter[int] = Counter()  # the same, of a batch that may still run
        self._load, self._queued, self._started = 0.0, 0, 0.0
        self._done, self._total, self._label = 0, 1, ""
        self._labels: set[str] = set()

    def play(self, commands: Commands, outputs: Sequence[int]) -> None:
        """Submits all, and leaves each output's contents in the buffer that it began with."""
        homes = list(self._buffers)
        self._total = max(1, self._work(commands))
        self._play(commands)
        for place in outputs:
            if self._buffers[place] is not homes[place]:
                self._backend.copy(self._buffers[place], homes[place])
                self._count()
        if self._queued:
            self._backend.submit()

    def _work(self, commands: Commands) -> int:
        total = 0
        for verb, *operands in commands:
            if verb == "repeat":
                total += operands[0] * self._work(operands[1])
            elif verb == "dispatch":
                total += math.prod(operands[3]) * math.prod(self._pipelines[operands[0]].group)
        return total

    def _play(self, commands: Commands) -> None:
        buffers = self._buffers
        for verb, *operands in commands:
            if verb == "dispatch":
                self._dispatch(*operands)
            elif verb == "repeat":
                for _ in range(operands[0]):
                    self._play(operands[1])
            elif verb == "swap":
                first, second = operands
                buffers[first], buffers[second] = buffers[second], buffers[first]
            else:
                move = self._backend.clear if verb == "clear" else self._backend.copy
                move(*(buffers[place] for place in operands))
                self._count()

    def _dispatch(
        self,
        number: int,
        uniforms: bytes,
        places: list[int],
        groups: Triple,
        label: str,
        safe_threads: int = 0,
    ) -> None:
        handle, group, divisible = self._pipelines[number]
        buffers, block = [self._buffers[place] for place in places], bytearray(uniforms)
        if label != self._label:
            if label not in self._labels and self._queued:  # so that the new one tells the truth
                self._backend.submit()
                self._backend.finish()
                self._begin_batch()
            self._labels.add(label)
            self._label = label
            self._report(self._done / self._total, label)
        if safe_threads:
            self._dispatch_unmeasured(number, block, buffers, groups, safe_threads)
            return
        group_threads = math.prod(group)
        fits = math.prod(groups) * group_threads <= min(self.allowed[number], self._most)
        is_spread = divisible and self._backend.has_watchdog and not fits
        strips = _strips(groups, _STRIPS if is_spread else 1)
        shares = len(strips)
        while strips:
            done, end = strips.popleft()
            room = min(
                (1 - self._load) * self.allowed[number],
                self._most - self._threads.total(),
                min(self.allowed[number], self._most) / shares,
            )
            group_budget = min(math.ceil(room / group_threads), end - done)
            first, part = next_part(groups, done, group_budget, self._backend.max_groups)
            if not divisible:
                part = groups
            ORIGIN.pack_into(block, ORIGIN_AT, *map(int.__mul__, first, group))
            self._started = self._started or time.perf_counter()
            self._backend.dispatch(handle, bytes(block), buffers, part)
            if done + math.prod(part) < end:
                strips.append((done + math.prod(part), end))
            threads = math.prod(part) * group_threads
            self._done += threads
            self._threads[number] += threads
            self._load += threads / self.allowed[number]
            self._count()

    def _dispatch_unmeasured(
        self, number: int, block: bytearray, buffers: list[Any], groups: Triple, safe_threads: int
    ) -> None:
        """A pass of known cost, of which that many threads fill a batch."""
        handle, group, _ = self._pipelines[number]
        weight = math.prod(group) * _MOST_THREADS / safe_threads  # of a workgroup
        done = 0
        while done < math.prod(groups):
            room = math.ceil((self._most - self._threads.total()) / weight)
            first, part = next_part(groups, done, room, self._backend.max_groups)
            ORIGIN.pack_into(block, ORIGIN_AT, *map(int.__mul__, first, group))
            self._started = self._started or time.perf_counter()
            self._backend.dispatch(handle, bytes(block), buffers, part)
            done += math.prod(part)
            self._done += math.prod(part) * math.prod(group)
            self._threads[number] += math.ceil(math.prod(part) * weight)
            self._count()

    def _count(self) -> None:
        self._queued += 1
        has_room = self._queued < BATCH_DISPATCHES and self._threads.total() < self._most
        if self._load < 1 and has_room:
            return
        before = time.perf_counter()
        self._backend.submit()
        if (waited := time.perf_counter() - before) > 2 * _BATCH_SECONDS:
            for number, threads in self._unmeasured.items():
                fewer = max(threads * _BATCH_SECONDS / waited, _LEAST_THREADS)
                self.allowed[number] = min(self.allowed[number], fewer)
        self._unmeasured = self._threads.copy()
        if self._load >= 1:
            self._backend.finish()
            self._unmeasured.clear()
            self._learn(_BATCH_SECONDS / max(time.perf_counter() - self._started, 1e-6))
        self._begin_batch()
        self._report(self._done / self._total, self._label)

    def _begin_batch(self) -> None:
        self._threads.clear()
        self._load, self._queued, self._started = 0.0, 0, 0.0

    def _learn(self, factor: float) -> None:
        """Any one pipeline may have taken all of the batch's time, so each is assumed to have."""
        for number, threads in self._threads.items():
            if factor < 0.5:
                self.allowed[number] = max(self.allowed[number] * factor, _LEAST_THREADS)
            else:
                proven = threads * min(factor, _MOST_GROWTH)
                self.allowed[number] = max(self.allowed[number], proven)


def _strips(groups: Triple, count: int) -> deque[tuple[int, int]]:
    """Even ranges of workgroups, in whole rows if there are enough.

    Taken in turn, they make each batch a sample of the whole grid, so that cheap rows do not pass
    for the speed of costly ones.
    """
    unit = groups[0] if groups[1] * groups[2] >= count else 1
    edges = [math.prod(groups) // max(unit, 1) * at // count * unit for at in range(count + 1)]
    return deque((start, end) for start, end in pairwise(edges) if start < end)


def next_part(groups: Triple, done: int, group_budget: int, most: Triple) -> tuple[Triple, Triple]:
    """The first workgroup and the size of the next box within the budget, x fastest."""
    across, up, deep = groups
    x, y, z = done % across, done // across % up, done // (across * up)
    if x or group_budget < across or across > most[0]:
        return (x, y, z), (min(group_budget, across - x, most[0]), 1, 1)
    if y or group_budget < across * up or up > most[1]:
        return (x, y, z), (across, min(group_budget // across, up - y, most[1]), 1)
    return (x, y, z), (across, up, min(group_budget // (across * up), deep - z, most[2]))
