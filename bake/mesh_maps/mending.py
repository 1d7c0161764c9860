"""Mending a lightmap on the CPU: buried texels, margins and seams."""

from __future__ import annotations

from functools import reduce

import numpy as np

from ...geometry.patches import NEXT
from ...geometry.topology import Array, ranges, shared_edges, sums, weld

_DARKER = 0.8  # than its open neighbours, for a buried texel to be replaced
_MENDED = 4  # texels into a buried place, which is more than filtering looks
_RINGING = 2  # texels
_NEIGHBOURS = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y]
_SMOOTH = np.cos(np.radians(3))  # between the normals on the two sides of an edge
_STITCHING_ROUNDS = 24
_SEAM_SAMPLES = 2  # for each texel of its length


def grow(image: Array, known: Array, steps: int) -> Array:
    """Extend what is known by so many texels. All beyond gets its mean."""
    grown, reached = _grown(image, known, np.ones_like(known), steps)
    grown[~reached] = image[known].mean(axis=0) if known.any() else 0
    return grown


def without_buried(light: Array, covered: Array, buried: Array) -> Array:
    """Where a floor runs under a wall it is black, and would show as a dark line beside it."""
    mended = _grown(light, covered & ~buried & light.any(axis=2), buried, _MENDED)[0]
    return np.where((light.sum(axis=2) < _DARKER * mended.sum(axis=2))[..., None], mended, light)


def _grown(image: Array, known: Array, free: Array, steps: int) -> tuple[Array, Array]:
    """Each step gives the `free` texels beside known ones their mean."""
    width = image.shape[1] + 2
    values = np.pad(image, ((1, 1), (1, 1), (0, 0))).reshape(-1, image.shape[2])
    have, waiting = np.pad(known, 1).ravel(), np.pad(free & ~known, 1).ravel()
    offsets = np.array([y * width + x for y, x in _NEIGHBOURS])
    weights = np.array([0.25 if x and y else 1.0 for y, x in _NEIGHBOURS], np.float32)
    front = np.flatnonzero(waiting & np.logical_or.reduce([np.roll(have, k) for k in offsets]))
    for _ in range(steps):
        around = front[:, None] + offsets
        shares = have[around] * weights
        values[front] = np.einsum("tn,tnc->tc", shares, values[around]) / shares.sum(1)[:, None]
        have[front], waiting[front] = True, False
        front = np.unique(around[waiting[around]])
    return values.reshape(-1, width, image.shape[2])[1:-1, 1:-1], have.reshape(-1, width)[
        1:-1, 1:-1
    ]


def without_ringing(denoised: Array, noisy: Array) -> Array:
    """A denoiser overshoots beside a sharp shadow, so each texel stays among its neighbours."""

    def around(extreme: np.ufunc) -> Array:
        found = noisy
        for _ in range(2):
            padded = np.pad(found, ((_RINGING, _RINGING), (0, 0), (0, 0)), "edge")
            rows = (padded[k : k + len(found)] for k in range(2 * _RINGING + 1))
            found = reduce(extreme, rows).swapaxes(0, 1)
        return found

    return np.asarray(denoised.clip(around(np.minimum), around(np.maximum)))


def stitch(image: Array, corners: Array, normals: Array, uv: Array) -> Array:
    """Make bilinear filtering give the same on both sides of each seam in a smooth surface."""
    size = np.array(image.shape[1::-1])
    forth, back = shared_edges(weld(corners.reshape(-1, 3)).reshape(-1, 3))
    start, end = uv.reshape(-1, 2) * size, uv[:, NEXT].reshape(-1, 2) * size
    first, last = normals.reshape(-1, 3), normals[:, NEXT].reshape(-1, 3)
    agreement = np.minimum((first[forth] * last[back]).sum(1), (last[forth] * first[back]).sum(1))
    apart = np.abs(start[forth] - end[back]) + np.abs(end[forth] - start[back])
    is_seam = (agreement > _SMOOTH) & (apart.max(axis=1) > 0.01)
    forth, back = forth[is_seam], back[is_seam]
    if not len(forth):
        return image
    lengths = np.linalg.norm(end - start, axis=1)
    counts = np.ceil(_SEAM_SAMPLES * np.maximum(lengths[forth], lengths[back])).astype(int)
    along = ((ranges(np.zeros_like(counts), counts) + 0.5) / counts.repeat(counts))[:, None]
    forth, back = forth.repeat(counts), back.repeat(counts)
    here = _taps(start[forth] * (1 - along) + end[forth] * along, size)
    there = _taps(end[back] * (1 - along) + start[back] * along, size)
    texels, taps = np.unique(np.hstack([here[0], there[0]]), return_inverse=True)
    taps, weights = taps.reshape(-1, 8), np.hstack([here[1], -there[1]])
    flat = image.reshape(-1, image.shape[2]).copy()
    values = flat[texels].astype(np.float64)
    # Jacobi steps towards the least change that closes the seams. Barely touched texels move less.
    load = 2 * np.bincount(taps.ravel(), np.abs(weights).ravel())[:, None] + 0.1
    for _ in range(_STITCHING_ROUNDS):
        gaps = np.einsum("st,stc->sc", weights, values[taps])
        pulls = (weights[..., None] * gaps[:, None]).reshape(-1, values.shape[1])
        values -= 1.8 * sums(pulls, taps.ravel()) / load
    flat[texels] = values
    return flat.reshape(image.shape)


def _taps(points: Array, size: Array) -> tuple[Array, Array]:
    """The four texels that each point is filtered from, and their weights."""
    low = np.floor(points - 0.5)
    steps = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
    weights = (1 - np.abs((points - 0.5 - low)[:, None] - steps)).prod(axis=2)
    at = np.clip(low[:, None].astype(np.int64) + steps, 0, size - 1)
    return at[..., 1] * size[0] + at[..., 0], weights


def smoothed(light: Array, normals: Array) -> Array:
    """For want of a denoiser: two rounds of a blur that stops at creases and at shadows' edges."""
    height, width = light.shape[:2]
    for spacing in (1, 2):
        room = (spacing, spacing), (spacing, spacing), (0, 0)
        lights, directions = np.pad(light, room, "edge"), np.pad(normals, room, "edge")
        total, weights = light.copy(), np.ones_like(light[..., :1])
        for y, x in (np.array(_NEIGHBOURS) + 1) * spacing:
            other, turned = (each[y : y + height, x : x + width] for each in (lights, directions))
            step = np.abs(other - light).sum(axis=2) / ((other + light).sum(axis=2) + 1e-9)
            unlike = np.square(step * 3 * spacing) + 16 * np.square(turned - normals).sum(axis=2)
            total += other * np.exp(-unlike)[..., None]
            weights += np.exp(-unlike)[..., None]
        light = total / weights
    return light
