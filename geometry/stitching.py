"""Joins small islands along seams that match, such as the sides of a box or of a pipe."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .island_check import find_flaws
from .patches import NEXT, Charts, Patch, best_of, extremes, total
from .topology import Array, components, renumber, weld

_ROUNDS = 5
_MOST_TRIANGLES = 1000  # Larger islands lose little to their gaps, and take long to verify.
_MISMATCH = 0.15  # how far the ends of a seam's edge may move, as a share of its length
_LEAST_SEAM = 0.12  # of the smaller island's outline
_MOST_GROWTH = 1.15  # of the box around both, over the two boxes


def stitch(patch: Patch, charts: Charts, tick: Callable[[], None]) -> Charts:
    """Fewer islands, as sound as those given."""
    small = np.bincount(charts.labels)[charts.labels] <= _MOST_TRIANGLES
    if not small.any():
        return charts
    patch, part = patch.select(small), Charts(charts.flat[small], renumber(charts.labels[small]))
    refused = np.zeros((len(patch), 3), bool)
    for _ in range(_ROUNDS):
        tick()
        seams = (patch.twins >= 0) & ~patch.alike(part.labels) & ~refused
        if not seams.any() or not _join_pairs(patch, part, np.flatnonzero(seams), refused):
            break
    flat, labels = charts.flat.copy(), charts.labels.copy()
    flat[small], labels[small] = part.flat, part.labels + labels.max() + 1
    return Charts(flat, renumber(labels))


def _join_pairs(patch: Patch, charts: Charts, seams: Array, refused: Array) -> bool:
    """Move islands onto their best neighbour, in place. False if no seam was worth a try."""
    flat, labels = charts
    count = labels.max() + 1
    ends = flat[:, NEXT]
    outline = np.bincount(labels, (np.abs(ends - flat) * ~patch.alike(labels)).sum(axis=1))
    rank = np.argsort(np.argsort(outline, kind="stable"))
    twins = patch.twins.take(seams)
    moves = rank[labels[seams // 3]] < rank[labels[twins // 3]]
    seams, twins = seams[moves], twins[moves]
    vertices = np.stack([patch.welded.take(seams), patch.welded[:, NEXT].take(seams)])
    pair, mover, host = _runs(labels[seams // 3], labels[twins // 3], vertices)
    source = np.stack([flat.take(seams), ends.take(seams)])
    target = np.stack([ends.take(twins), flat.take(twins)])
    turn, shift, fits = _rigid_fits(source, target, pair)
    length = np.bincount(pair, np.abs(source[1] - source[0]))
    tried = _matching(
        mover, host, length * (fits & (length >= _LEAST_SEAM * outline[mover])), count
    )
    if not tried.any():
        return False
    on_seam = tried[pair]
    refused.flat[seams[on_seam]] = refused.flat[twins[on_seam]] = True
    pair_of = np.full(count, -1, np.int64)  # On Windows, numpy 1 would give 32 bits.
    pair_of[mover[tried]] = pair_of[host[tried]] = np.flatnonzero(tried)
    chosen = pair_of[labels] >= 0
    both, pairs = patch.select(chosen), pair_of[labels[chosen]]
    moving = labels[chosen] == mover[pairs]
    joined = flat[chosen]
    joined[moving] = joined[moving] * turn[pairs[moving], None] + shift[pairs[moving], None]
    _snap(joined, pairs[:, None] << 32 | both.welded, pair << 32 | vertices, target)
    edge = target[1] - target[0]
    direction = np.exp(-1j * np.angle(edge[best_of(np.abs(edge), pair, len(host))]))
    trial = Charts(joined, renumber(pairs))
    flaws = find_flaws(both, trial)
    good = np.bincount(pairs, flaws.faces | flaws.islands)[pairs] == 0
    good &= _is_compact(joined * direction[pairs, None], trial.labels, moving)[trial.labels]
    rows = np.flatnonzero(chosen)[good]
    flat[rows], labels[rows] = joined[good], host[pairs[good]]
    return True


def _runs(left: Array, right: Array, vertices: Array) -> tuple[Array, Array, Array]:
    """Each edge's run of seam, and each run's two islands. Two halves of a pipe have two runs."""
    sides = np.tile(np.stack([left, right], axis=1), (2, 1)).astype(np.int32)
    start, end = weld(sides, vertices.reshape(-1, 1)).reshape(2, -1)
    _, first, run = np.unique(components(vertices.size, start, end)[start], True, True)
    return run, left[first], right[first]


def _rigid_fits(source: Array, target: Array, pair: Array) -> tuple[Array, Array, Array]:
    """For each pair of islands, the turn and shift that close its seam, and whether they do."""
    count = 2 * np.bincount(pair)
    here, there = (total(points.sum(axis=0), pair) / count for points in (source, target))
    agreement = ((target - there[pair]) * (source - here[pair]).conj()).sum(axis=0)
    turn = np.exp(1j * np.angle(total(agreement, pair)))
    shift = there - here * turn
    error = np.abs(source * turn[pair] + shift[pair] - target).max(axis=0)
    return turn, shift, np.bincount(pair, error > _MISMATCH * np.abs(source[1] - source[0])) == 0


def _matching(mover: Array, host: Array, scores: Array, count: int) -> Array:
    """Pairs with a score, no two of which share an island. High scores go first."""
    # Ties are scattered, or a row of equal islands would give one pair at a time.
    scores = scores * (1 + 1e-3 * (np.arange(len(scores)) * 0.618034 % 1))
    islands, numbers = np.append(mover, host), np.arange(len(scores))
    chosen = np.zeros(len(scores), bool)
    for _ in range(3):
        best = best_of(np.tile(scores, 2), islands, count) % len(scores)
        chosen |= (best[mover] == numbers) & (best[host] == numbers) & (scores > 0)
        taken = np.bincount(islands, np.tile(chosen, 2), count) > 0
        scores = scores * ~(taken[mover] | taken[host])
    return chosen


def _snap(flat: Array, keys: Array, seam_keys: Array, targets: Array) -> None:
    """Move each corner whose key is on a seam to its target."""
    known, first = np.unique(seam_keys.ravel(), return_index=True)
    found = np.searchsorted(known, keys).clip(max=len(known) - 1)
    on_seam = known[found] == keys
    flat[on_seam] = targets.take(first[found[on_seam]])


def _is_compact(flat: Array, pairs: Array, moving: Array) -> Array:
    halves = (2 * pairs + moving).repeat(3)
    apart, together = np.ones((1, 2)), np.ones(1)
    for values in (flat.real, flat.imag):
        low, high = (
            x.reshape(-1, 2) for x in extremes(values.ravel(), halves, halves.max() // 2 * 2 + 2)
        )
        apart, together = apart * (high - low), together * (high.max(axis=1) - low.min(axis=1))
    return np.asarray(together <= _MOST_GROWTH * apart.sum(axis=1))
