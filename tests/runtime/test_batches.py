"""No submission is long enough for Windows to reset the GPU, wherever a grid's cost lies."""

import math
import struct
from types import SimpleNamespace

import numpy as np
import pytest

from shadeloom.runtime.worker import player
from shadeloom.runtime.worker.player import Compiled, Player

RESET_SECONDS = 2.0
SIDE = 512  # workgroups of 8 x 8


class Timeline:
    """A backend on which each workgroup takes the time that `costs` gives it."""

    max_groups = (65535,) * 3
    batch_scale, has_watchdog = 1, True

    def __init__(self, costs):
        self.costs, self.visits = costs, np.zeros(costs.shape, int)
        self.now = self.queued = self.running = 0.0
        self.batches = []

    def dispatch(self, pipeline, uniforms, buffers, groups):
        first = np.array(struct.unpack_from("<3i", uniforms, 16)) // (8, 8, 1)
        box = tuple(slice(at, at + count) for at, count in zip(first, groups, strict=True))[::-1]
        assert self.visits[box].size == math.prod(groups)
        self.visits[box] += 1
        self.queued += self.costs[box].sum()

    def submit(self):
        self.finish()
        self.batches.append(self.queued)
        self.running, self.queued = self.queued, 0.0

    def finish(self):
        self.now, self.running = self.now + self.running, 0.0


def play(monkeypatch, costs, times=1):
    backend = Timeline(costs)
    monkeypatch.setattr(player, "time", SimpleNamespace(perf_counter=lambda: 1 + backend.now))
    step = ("dispatch", 0, bytes(32), [], costs.shape[::-1], "")
    pipelines = [Compiled(None, (8, 8, 1), divisible=True)]
    Player(backend, pipelines, [], lambda *_: None).play([("repeat", times, [step])], [])
    assert (backend.visits == times).all()
    return backend.batches


@pytest.mark.parametrize(
    "rows", [(0, 512), (20, 512), (256, 512), (0, 100), (300, 330), (500, 512)]
)
def test_costly_rows_among_cheap_ones(monkeypatch, rows):
    costs = np.full((1, SIDE, SIDE), 64e-10)
    costs[0, slice(*rows)] = 64 * 3e-6  # so a million of their threads take 3 s
    assert max(play(monkeypatch, costs)) < RESET_SECONDS


def test_cheap_work_goes_in_few_batches_of_a_bounded_size(monkeypatch):
    batches = play(monkeypatch, np.full((1, SIDE, SIDE), 64e-10), times=3)
    assert max(batches) <= 1.001 * 2**21 * 1e-10 and len(batches) <= 3 * 8 + 4


@pytest.mark.parametrize(
    "shape", [(1, 1, 70001), (1, 3, 1999), (5, 7, 300), (900, 1, 1), (1, 1, 1)]
)
def test_every_workgroup_runs_once(monkeypatch, shape):
    play(monkeypatch, np.random.default_rng(0).random(shape) * 1e-3, times=2)


def test_a_large_gpu_without_a_watchdog_gets_few_batches(monkeypatch):
    costs = np.full((1, SIDE, SIDE), 64e-10)
    small = len(play(monkeypatch, costs))
    monkeypatch.setattr(Timeline, "batch_scale", 16)
    monkeypatch.setattr(Timeline, "has_watchdog", False)
    assert len(play(monkeypatch, costs)) == 3 < small


@pytest.mark.parametrize("safe", [2**24, 2**22, 100_000])
def test_a_pass_of_known_cost_is_not_measured_and_keeps_to_its_bound(safe):
    backend = Timeline(np.full((1, SIDE, SIDE), 64.0))  # a second for each thread
    step = ("dispatch", 0, bytes(32), [], (SIDE, SIDE, 1), "", safe)
    Player(backend, [Compiled(None, (8, 8, 1), True)], [], lambda *_: None).play([step] * 2, [])
    assert (backend.visits == 2).all()
    assert max(backend.batches) <= safe + 64 and len(backend.batches) <= 2**25 // safe + 1
