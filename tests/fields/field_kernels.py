"""Kernels over fields, and numpy's answers."""

import itertools

import numpy as np

from shadeloom import *

SIZE = (37, 29, 21)
NEAR = [(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]


@kernel
def count(sh, cells: Buffer[IVec3], counts: OutputField[Int]):
    counts.add(cells[thread_index()], 1)


@kernel
def spread(sh, old: Field[Int], new: OutputField[Int]):
    sh.cell = old.active_cell()
    sh.value = old[sh.cell]
    with sh.if_(sh.value != 0):
        with sh.for_(len(NEAR)) as i:
            new.add(sh.cell + constant([IVec3(*each) for each in NEAR])[i], sh.value)


@kernel
def look(sh, cells: Buffer[IVec3], counts: Field[Int], found: Output[Int]):
    found[thread_index()] = counts[cells[thread_index()]]


@graph
def diffuse(g, cells: Buffer[IVec3], counts: OutputField[Int], steps: Int = 2, blocks: Int = 60):
    g.default_size(counts, SIZE, blocks=blocks, low=-1, high=(1, 2, 3))
    spare = g.like(counts)
    g.dispatch(count, cells=cells, counts=counts)
    with g.repeat(steps):
        g.clear(spare)
        g.dispatch(spread, old=counts, new=spare)
        g.swap(counts, spare)


@graph
def tally(g, cells: Buffer[IVec3], found: Output[Int], blocks: Int = 60):
    """Its field is cleared after use, and never reaches the caller."""
    counts = g.field(Int, SIZE, blocks)
    g.dispatch(count, cells=cells, counts=counts)
    g.dispatch(look, cells=cells, counts=counts, found=found)
    g.clear(counts)


def some_cells(number=3000, size=SIZE, seed=0):
    """In a few clumps, so that many threads want each block at once."""
    random = np.random.default_rng(seed)
    centers = random.integers(0, size, (5, 3))
    cells = centers[random.integers(0, 5, number)] + random.integers(-2, 3, (number, 3))
    return np.clip(cells, 0, np.subtract(size, 1))


def summed(cells, values=1, size=SIZE, dtype=np.int64):
    dense = np.zeros((*size[::-1], *np.shape(values)[1:]), dtype)
    np.add.at(dense, tuple(cells.T[::-1]), values)
    return dense


def spread_out(dense, steps=1):
    for _ in range(steps):
        padded = np.pad(dense, 1)
        dense = sum(np.roll(padded, shift, (0, 1, 2)) for shift in NEAR)[1:-1, 1:-1, 1:-1]
    return dense


def blocks_of(cells, sides=(8, 8, 8)):
    return len(np.unique(cells // sides, axis=0))


def sampled(dense, positions, filter, wrap):
    """For positions from 0 to 1."""
    size = np.array(dense.shape[::-1])
    at = positions.astype(np.float64) * size - 0.5
    corner = np.floor(at + 0.5 * (filter == "nearest")).astype(int)
    t = at - corner
    weights = {
        "nearest": {0: np.ones_like(t)},
        "linear": {0: 1 - t, 1: t},
        "cubic": {
            -1: (1 - t) ** 3 / 6,
            0: (3 * t**3 - 6 * t**2 + 4) / 6,
            1: (-3 * t**3 + 3 * t**2 + 3 * t + 1) / 6,
            2: t**3 / 6,
        },
    }[filter]
    total = 0
    for x, y, z in itertools.product(weights, repeat=3):
        cells = corner + np.array([x, y, z])
        held = cells % size if wrap == "repeat" else np.clip(cells, 0, size - 1)
        counted = (held == cells).all(axis=1) | (wrap != "clip")
        weight = weights[x][:, 0] * weights[y][:, 1] * weights[z][:, 2]
        total = total + dense[tuple(held.T[::-1])] * weight * counted
    return total
