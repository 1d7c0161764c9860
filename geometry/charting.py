"""The chain of ways to lay faces flat. What one gets wrong is left to the next.

Faces without sound UVs of their own are projected. Curved pieces that this breaks up are also
projected smoothed and given to xatlas, and keep the layout that has the least seam.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .folded_faces import on_circles, unfold_faces
from .island_check import bad_faces, find_flaws, rescale_axes
from .patches import NEXT, Charts, Patch, across, extremes, flat_areas
from .projection import project, project_faces, project_smoothed
from .stitching import stitch
from .topology import Array, renumber, sums, unit
from .xatlas_charts import MOST_TRIANGLES, xatlas_charts

Tick = Callable[[], None]

_MOST_SPLITS = 10
_ROUGH_STRETCH = 1.7  # A rough surface has this much on any plane, and halving would not help.
_FEW = 6  # islands of a piece, which xatlas is not asked to improve on
_CONFETTI, _CONFETTI_SIZE = 16, 400  # A piece is bumpy with more islands, of fewer triangles.
_SMOOTHING = (4, 24)  # rounds, for fine and for coarse bumps
_CALL_COST = 100  # what a call of xatlas takes, in triangles
_ISLAND_COST = 0.05  # an island as a length of seam, over the root of its piece's area


def own_islands(patch: Patch, uv: Array, may_turn: Array) -> Charts:
    """The sound islands of a mesh's own UVs. Those that may not turn also stay mirrored."""
    usable = np.bincount(patch.faces, ~across(np.logical_and, np.isfinite(uv)))[patch.faces] == 0
    result = no_charts(len(patch))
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
    pieces = patch.islands(patch.twins >= 0)
    curved, sizes = _is_curved(patch, pieces), np.bincount(pieces)
    charts = project(patch)
    for rounds in _SMOOTHING:
        tick()
        counts = _island_counts(charts, pieces)
        bumpy = curved & (counts > _CONFETTI) & (counts * _CONFETTI_SIZE > sizes)
        if (chosen := bumpy[pieces]).any():
            rest = patch.select(chosen)
            smoothed = _without_bad_faces(rest, project_smoothed(rest, rounds, tick))
            _take_better(rest, renumber(pieces[chosen]), smoothed, charts, chosen)
    charts = _complete(patch, charts, tick)
    counts = _island_counts(charts, pieces)
    wanted = np.flatnonzero(curved & (counts > _FEW) & (sizes <= MOST_TRIANGLES))
    wanted = wanted[np.argsort(-counts[wanted] / (sizes[wanted] + _CALL_COST), kind="stable")]
    wanted = wanted[np.cumsum(sizes[wanted] + _CALL_COST) <= budget]
    if (chosen := np.isin(pieces, wanted)).any():
        rest, pieces = patch.select(chosen), renumber(pieces[chosen])
        other = _complete(rest, _with_xatlas(rest, pieces, tick), tick)
        _take_better(rest, pieces, other, charts, chosen)
    return Charts(charts.flat, renumber(charts.labels))


def no_charts(count: int) -> Charts:
    """Charts in which no triangle has an island yet."""
    return Charts(np.zeros((count, 3), complex), np.full(count, -1))


def overlay(charts: Charts, chosen: Array, part: Charts) -> None:
    """Put the islands of some triangles in their place among those of all."""
    first = charts.labels.max() + 1
    charts.flat[chosen] = part.flat
    charts.labels[chosen] = np.where(part.labels < 0, -1, part.labels + first)


def _is_curved(patch: Patch, pieces: Array) -> Array:
    """For each piece, whether many of its edges are neither flat nor square."""
    normals = unit(patch.normals)
    cosines = np.abs(np.einsum("tx,tcx->tc", normals, normals[patch.twins // 3]))
    bent = (patch.twins >= 0) & (cosines > 0.05) & (cosines < 0.9995)
    return np.asarray(np.bincount(pieces, across(np.logical_or, bent)) > np.bincount(pieces) / 2)


def _island_counts(charts: Charts, pieces: Array) -> Array:
    piece_of = np.full(charts.labels.max() + 1, -1)
    piece_of[charts.labels] = pieces
    return np.bincount(piece_of[piece_of >= 0], minlength=pieces.max() + 1)


def _with_xatlas(patch: Patch, pieces: Array, tick: Tick) -> Charts:
    charts = no_charts(len(patch))
    for piece in range(pieces.max() + 1):
        tick()
        part = patch.select(pieces == piece)
        if (found := xatlas_charts(part)) is not None:
            # It stretches each island to whole texels.
            overlay(charts, pieces == piece, Charts(rescale_axes(part, found), found.labels))
    return charts


def _without_bad_faces(patch: Patch, charts: Charts) -> Charts:
    """Each bad face as an island, so that it counts against the layout."""
    labels = np.where(
        bad_faces(patch, charts), charts.labels.max() + 1 + patch.faces, charts.labels
    )
    return Charts(charts.flat, renumber(labels))


def _take_better(patch: Patch, pieces: Array, new: Charts, charts: Charts, chosen: Array) -> None:
    """Put a new layout of the chosen triangles in place, for the pieces where it has less seam."""
    old = Charts(charts.flat[chosen], charts.labels[chosen])
    lengths = np.linalg.norm(patch.points[:, NEXT] - patch.points, axis=2)
    for_each_island = _ISLAND_COST * np.sqrt(np.bincount(pieces, patch.areas))
    before, after = (
        np.bincount(pieces, across(np.add, lengths * ~patch.alike(option.labels)))
        + for_each_island * _island_counts(option, pieces)
        for option in (old, new)
    )
    if (better := (after < before)[pieces]).any():
        overlay(
            charts, np.flatnonzero(chosen)[better], Charts(new.flat[better], new.labels[better])
        )


def _complete(patch: Patch, charts: Charts, tick: Tick) -> Charts:
    """Mend a draft, and give islands to the faces that it leaves out or gets wrong."""
    if (drafted := charts.labels >= 0).any():
        draft = Charts(charts.flat[drafted], renumber(charts.labels[drafted]))
        overlay(charts, drafted, _sound_parts(patch.select(drafted), draft, tick))
    for flatten in (project, project_faces, unfold_faces):
        if (missing := charts.labels < 0).any():
            tick()
            rest = patch.select(missing)
            overlay(charts, missing, _sound_parts(rest, flatten(rest), tick))
    if (missing := charts.labels < 0).any():
        overlay(charts, missing, on_circles(patch.select(missing), tick))
    return stitch(patch, Charts(charts.flat, renumber(charts.labels)), tick)


def _sound_parts(patch: Patch, charts: Charts, tick: Tick) -> Charts:
    """Islands without their bad faces, and halved until they have no flaws."""
    result = np.full(len(patch), -1)
    rows = np.arange(len(patch))
    flat, labels = charts
    for _ in range(_MOST_SPLITS):
        tick()
        flaws = find_flaws(patch, Charts(flat, labels), _ROUGH_STRETCH)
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
