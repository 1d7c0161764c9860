"""The chain of ways to lay faces flat. What one gets wrong is left to the next."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .folded_faces import on_circles, unfold_faces
from .island_check import find_flaws, rescale_axes
from .patches import Charts, Patch, across, extremes, flat_areas
from .projection import project, project_faces
from .topology import Array, renumber, sums

Tick = Callable[[], None]

_MOST_SPLITS = 10


def own_islands(patch: Patch, uv: Array, may_turn: Array) -> Charts:
    """The sound islands of a mesh's own UVs. Those that may not turn also stay mirrored."""
    usable = np.bincount(patch.faces, ~across(np.logical_and, np.isfinite(uv)))[patch.faces] == 0
    result = Charts(np.zeros(uv.shape, complex), np.full(len(patch), -1))
    if not usable.any():
        return result
    patch, uv = patch.select(usable), uv[usable].astype(complex)
    # The halves of a mirrored mesh share their middle edges, and are wound opposite ways.
    winding = np.sign(np.bincount(patch.faces, flat_areas(uv)))[patch.faces]
    labels = patch.islands(patch.glued(Charts(uv, winding)))
    flat = rescale_axes(patch, Charts(np.where(winding[:, None] < 0, -uv.conj(), uv), labels))
    flaws = find_flaws(patch, Charts(flat, labels))
    sound = np.bincount(labels, flaws.faces | flaws.islands)[labels] == 0
    mirrored = (winding < 0) & ~may_turn[usable]
    result.flat[usable] = np.where(mirrored[:, None], -flat.conj(), flat)
    result.labels[usable] = np.where(sound, labels, -1)
    return result


def new_islands(patch: Patch, budget: int, tick: Tick) -> Charts:
    """Sound islands for all faces. xatlas gets at most `budget` triangles."""
    charts = Charts(np.zeros((len(patch), 3), complex), np.full(len(patch), -1))
    return _complete(patch, charts, tick)


def overlay(charts: Charts, chosen: Array, part: Charts) -> None:
    """Put the islands of some triangles in their place among those of all."""
    first = charts.labels.max() + 1
    charts.flat[chosen] = part.flat
    charts.labels[chosen] = np.where(part.labels < 0, -1, part.labels + first)


def _complete(patch: Patch, charts: Charts, tick: Tick) -> Charts:
    """Give islands to the faces that have none."""
    for flatten in (project, project_faces, unfold_faces):
        if (missing := charts.labels < 0).any():
            tick()
            rest = patch.select(missing)
            overlay(charts, missing, _sound_parts(rest, flatten(rest), tick))
    if (missing := charts.labels < 0).any():
        overlay(charts, missing, on_circles(patch.select(missing), tick))
    return Charts(charts.flat, renumber(charts.labels))


def _sound_parts(patch: Patch, charts: Charts, tick: Tick) -> Charts:
    """Islands without their bad faces, and halved until they have no flaws."""
    result = np.full(len(patch), -1)
    rows = np.arange(len(patch))
    flat, labels = charts
    for _ in range(_MOST_SPLITS):
        tick()
        flaws = find_flaws(patch, Charts(flat, labels))
        holed = np.bincount(labels, flaws.faces)[labels] > 0
        sound = ~holed & ~flaws.islands
        result[rows[sound]] = labels[sound] + result.max() + 1
        first, last = extremes(patch.faces, labels, labels.max() + 1)
        again = ~sound & ~flaws.faces & (first < last)[labels]
        if not again.any():
            break
        patch, rows, flat, labels = patch.select(again), rows[again], flat[again], labels[again]
        # The bad faces may be all that was wrong with an island.
        half = _upper_halves(patch, renumber(labels)) & ~holed[again]
        labels = patch.islands(patch.glued(Charts(flat, 2 * labels + half)))
    return Charts(charts.flat, result)


def _upper_halves(patch: Patch, labels: Array) -> Array:
    """The faces beyond their island's middle, along the axis on which it is most spread out."""
    centres = sums(across(np.add, patch.points), patch.faces) / np.bincount(patch.faces)[:, None]
    centres = centres[patch.faces]
    centres -= (sums(centres, labels) / np.bincount(labels)[:, None])[labels]
    axis = sums(centres**2, labels).argmax(axis=1)
    return np.asarray(centres[np.arange(len(labels)), axis[labels]] > 0)
