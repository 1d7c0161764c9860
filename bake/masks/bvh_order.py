"""The shape of a bounding volume hierarchy, as a key for each triangle: its path from the root.

Triangles are gathered into clusters along a Morton curve. The surface area heuristic, which is
slow and good, arranges the clusters; the curve, which is quick, arranges the inside of each.
"""

from __future__ import annotations

import numpy as np

from ...geometry.topology import Array

_CLUSTERS = 6000  # at least this many, and seldom more than twice as many
_PATH_BITS = 32
_SPREAD = (
    (32, 0x1F00000000FFFF),
    (16, 0x1F0000FF0000FF),
    (8, 0x100F00F00F00F00F),
    (4, 0x10C30C30C30C30C3),
    (2, 0x1249249249249249),
)


def sorted_keys(low: Array, high: Array) -> tuple[Array, Array]:
    """For boxes of shape (3, count): the order to put them in, and their keys in that order."""
    codes = _morton_codes(low, high)
    order = np.argsort(codes)
    codes = codes[order]
    starts = _cluster_starts(codes, len(codes) // _CLUSTERS)
    counts = np.diff(starts, append=len(codes))
    paths = _paths(
        np.minimum.reduceat(low.take(order, axis=1), starts, axis=1),
        np.maximum.reduceat(high.take(order, axis=1), starts, axis=1),
        counts,
    )
    shared_bits = 64 - _bit_length(codes[starts] ^ codes[starts + counts - 1])
    inner = codes << np.repeat(np.minimum(shared_bits, 63).astype(np.uint64), counts)
    keys = np.repeat(paths, counts) | inner >> np.uint64(_PATH_BITS)
    again = np.argsort(keys, kind="stable")
    return order[again], keys[again]


def split_points(keys: Array, starts: Array, stops: Array) -> Array:
    """Where each range of sorted keys changes its highest bit, or its middle if they are equal."""
    last = keys[stops - 1]
    differing = _bit_length(keys[starts] ^ last)
    shift = np.maximum(differing - 1, 0).astype(np.uint64)
    found = np.searchsorted(keys, last >> shift << shift)
    return np.asarray(np.where(differing > 0, found, (starts + stops) // 2))


def _bit_length(words: Array) -> Array:
    upper, lower = words >> np.uint64(32), words & np.uint64(2**32 - 1)
    upper_bits, lower_bits = (np.frexp(half.astype(np.float64))[1] for half in (upper, lower))
    return np.asarray(np.where(upper_bits > 0, upper_bits + 32, lower_bits))


def _morton_codes(low: Array, high: Array) -> Array:
    start = low.min(axis=1).astype(np.float64)
    scale = (2**21 - 1) / (float((high.max(axis=1) - start).max()) or 1.0)
    codes = np.zeros(low.shape[1], np.uint64)
    for axis in range(3):
        centres = (low[axis].astype(np.float64) + high[axis]) / 2
        cells = ((centres - start[axis]) * scale).astype(np.uint64)
        for shift, mask in _SPREAD:
            cells |= cells << np.uint64(shift)
            cells &= np.uint64(mask)
        codes |= cells << np.uint64(axis)
    return codes


def _cluster_starts(codes: Array, size: int) -> Array:
    if size < 2:
        return np.arange(len(codes))
    starts, stops, done = np.array([0]), np.array([len(codes)]), []
    while len(starts):
        large = stops - starts > size
        done.append(starts[~large])
        starts, stops = starts[large], stops[large]
        middles = split_points(codes, starts, stops)
        starts, stops = np.concatenate([starts, middles]), np.concatenate([middles, stops])
    return np.sort(np.concatenate(done))


def _paths(low: Array, high: Array, counts: Array) -> Array:
    """Splits every node of a level at once, at the cheapest place along any axis."""
    boxes = np.concatenate([-low, high]).astype(np.float64)
    centre = (boxes[3:].max(axis=1) - boxes[:3].max(axis=1)) / 2
    boxes -= np.concatenate([-centre, centre])[:, None]
    boxes /= 4 * (np.abs(boxes).max() or 1.0)
    orders = list(np.argsort(boxes[3:] - boxes[:3], axis=1, kind="stable"))
    paths = np.zeros(len(counts), np.uint64)
    for level in range(_PATH_BITS):
        orders = [order[np.argsort(paths[order], kind="stable")] for order in orders]
        firsts, sizes = np.unique(paths[orders[0]], return_index=True, return_counts=True)[1:]
        if sizes.max() == 1:
            break
        node = np.repeat(np.arange(len(firsts)), sizes)
        costs = np.array([_costs(boxes[:, order], counts[order], node, firsts) for order in orders])
        cheapest = costs.min(axis=0)
        is_best = cheapest == np.minimum.reduceat(cheapest, firsts)[node]
        cuts = np.maximum.reduceat(np.where(is_best, np.arange(len(node)), -1), firsts)
        axes, beyond = costs[:, cuts].argmin(axis=0)[node], np.arange(len(node)) > cuts[node]
        for axis, order in enumerate(orders):
            paths[order[beyond & (axes == axis)]] |= np.uint64(1 << 63 - level)
    return paths


def _costs(boxes: Array, counts: Array, node: Array, firsts: Array) -> Array:
    """Of cutting after each box. Adding the node's number restarts a running maximum there."""
    before = np.maximum.accumulate(boxes + node, axis=1) - node
    after = np.maximum.accumulate((boxes - node)[:, ::-1], axis=1)[:, ::-1] + node
    running = np.cumsum(counts)
    left = running - (running - counts)[firsts][node]
    right = np.add.reduceat(counts, firsts)[node] - left
    costs = _areas(before) * left + np.roll(_areas(after), -1) * right
    # Among equal boxes, the middle wins.
    costs = (costs + 1e-30) * (1 + 1e-3 * np.abs(left - right) / (left + right))
    return np.asarray(np.where(right > 0, costs, np.inf))


def _areas(boxes: Array) -> Array:
    x, y, z = np.maximum(boxes[:3] + boxes[3:], 0)
    return np.asarray(x * y + y * z + z * x)
