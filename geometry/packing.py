"""Packs islands into a map of its final size, as large as they will fit."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..cache import cached, digest
from .arrangement import Arrangement, Sheet, Style, arrange, measure, stretched
from .mesh import Floats
from .outlines import FEW, Outlines, cut_largest, find_outlines, turned
from .unwrap import Islands

# Texels between islands. Each doubling keeps one more mip level from mixing them.
GAP, _GAP_FOR_FEW, WIDE_GAP = 3.0, 4.0, 8.0
_SPARSE = 16  # islands
_CHEAP = 0.02  # the share of a map that a wider gap may cost
_ROUNDING = 0.01  # texels that are added to a margin, for what 32-bit UVs lose
_MOST_ATTEMPTS = 24
_STYLES = (Style(0.6, 0.5), Style(2.0, 0.0), Style(0.2, 0.0), Style(0.6, 3.0))
_STYLED_ISLANDS = 600  # islands times styles, so that large atlases try fewer
_MANY = 120  # islands, beyond which the last hundredth of density is not worth more attempts
_WELL_USED = 0.66  # Below this share of the map, the largest islands are cut for another try...
_WORTH_SEAMS = 1.01  # ...which counts if it raises the density by this much.
_RECUTS = 5


class Packed(NamedTuple):
    """A layout."""

    uv: list[Floats]  # for each group: (triangles, 3, 2) in the unit square
    density: float  # texels for each unit of length, for a group whose scale is 1
    gap: float  # the texels between islands that were really kept

    @property
    def nbytes(self) -> int:
        return sum(uv.nbytes for uv in self.uv)


def pack(
    groups: Sequence[Islands],
    scales: Sequence[float],
    width: int,
    height: int,
    tick: Callable[[], None] = lambda: None,
) -> Packed:
    """Places for all islands, with each group's lengths multiplied by its scale.

    Islands that would pack badly are cut between their polygons. The gap is less than `GAP` only
    if the map cannot hold that many islands of one texel. `tick` may raise, to cancel.
    """
    if not groups:
        return Packed([], 0.0, WIDE_GAP)
    key = "pack", width, height, digest(np.array(scales, float)), *(g.key for g in groups)
    return cached(key, lambda: _pack(groups, scales, width, height, tick))


def _pack(
    groups: Sequence[Islands],
    scales: Sequence[float],
    width: int,
    height: int,
    tick: Callable[[], None],
) -> Packed:
    outlines = find_outlines(groups, scales, width, height, tick)
    gap, least = _spacing(outlines, width, height)
    sheet = Sheet(width, height, gap / 2 + _ROUNDING * least, least)
    found = _search(outlines, sheet, tick)
    if found is None:
        sheet = sheet._replace(margin=gap / 2)
        found = _in_grid(outlines, sheet)
    finer: Outlines | None = outlines
    for _ in range(_RECUTS if len(outlines.sizes) > FEW and gap >= GAP else 0):
        used = outlines.areas.sum() * found[0] ** 2 / (width * height)
        if used >= _WELL_USED or finer is None:
            break
        if gap > GAP and _SPARSE < len(outlines.sizes) <= _MANY:
            tight = sheet._replace(margin=sheet.margin - (gap - GAP) / 2)
            if better := _search(outlines, tight, tick, found[0]):
                gap, sheet, found = GAP, tight, better
                continue
        if (finer := cut_largest(finer)) is None:
            break
        if better := _search(finer, sheet, tick, found[0] * _WORTH_SEAMS):
            outlines, found = finer, better
    density, (stretch, boxes, turns, places, _) = found
    turn = np.array([1, 1j, -1, -1j])[turns]
    diagonal = boxes * turn
    shift = places - np.minimum(diagonal.real, 0) - 1j * np.minimum(diagonal.imag, 0)
    shift += sheet.margin * (1 + 1j) * turn
    labels = outlines.labels[:, None]
    texels = turned(stretched(outlines.flat, stretch[labels]), turn[labels]) + shift[labels]
    uv = np.stack([texels.real / width, texels.imag / height], axis=-1).clip(0, 1)
    stops = np.cumsum([len(group.labels) for group in groups])
    return Packed(np.split(uv.astype(np.float32), stops[:-1]), density, gap)


def _spacing(outlines: Outlines, width: int, height: int) -> tuple[float, float]:
    """The gap, and the least width of an island."""
    count, texels = len(outlines.sizes), width * height
    if (width // (GAP + 1)) * (height // (GAP + 1)) < count:
        # The smallest islands then get half of the map, so that large ones still have room.
        cell = min(math.sqrt(texels / 2 / count), width, height)
        while (width // cell) * (height // cell) < count:
            cell *= 0.9
        return (min(cell - 1, GAP), 1.0) if cell > 1 else (0.0, cell / 2)
    density = math.sqrt(texels / max(outlines.areas.sum(), 1e-200))
    border = np.abs(outlines.end - outlines.start).sum() * density + 4 * _GAP_FOR_FEW * count
    has_room = (width // (_GAP_FOR_FEW + 4)) * (height // (_GAP_FOR_FEW + 4)) >= count
    least = _GAP_FOR_FEW if count <= _SPARSE and has_room else GAP
    return float(np.clip(math.floor(GAP + 2 * _CHEAP * texels / border), least, WIDE_GAP)), 1.0


def _search(
    outlines: Outlines, sheet: Sheet, tick: Callable[[], None], at_least: float = 0.0
) -> tuple[float, Arrangement] | None:
    """The highest density at which an arrangement was found."""
    count = len(outlines.sizes)
    precision = 1.01 if count <= _MANY else 1.02
    styles = list(_STYLES[: max(_STYLED_ISLANDS // count, 1)])
    longest = np.maximum(outlines.sizes.real, outlines.sizes.imag).max()
    best, fits = None, 0.0
    fails = _density_for(outlines, sheet, 1.0)
    if at_least >= fails:
        return None
    density = at_least or (fails if count == 1 else _density_for(outlines, sheet, 0.82))
    for attempt in range(_MOST_ATTEMPTS):
        left_over = {}
        for style in styles:
            tick()
            arrangement = arrange(outlines, sheet, density, style, tick)
            left_over[style] = arrangement.left_over
            if not arrangement.left_over:
                best, fits = (density, arrangement), density
                styles.insert(0, styles.pop(styles.index(style)))
                break
        else:
            fails = density
            if count > _MANY:  # So many differ little by chance, so one trial tells the best style.
                styles = [min(styles, key=left_over.__getitem__)]
        if fails <= max(fits * precision, at_least):
            break
        if best is None:
            if density * longest <= sheet.least:  # No island can get any smaller.
                break
            density *= max(0.97 - arrangement.left_over / 2, 0.85) ** (1 + attempt**2 / 4)
        else:
            density = min((fits + fails) / 2, fits * 1.04)
    return best


def _density_for(outlines: Outlines, sheet: Sheet, share: float) -> float:
    """The density at which each island fits alone, and all with their margins fill this share."""
    width, height = np.maximum(outlines.sizes.real, 1e-100), np.maximum(outlines.sizes.imag, 1e-100)
    wide, high = (max(side - 2 * sheet.margin - 1e-3, 0) for side in (sheet.width, sheet.height))
    upright, lying = (
        np.minimum(wide / width, high / height),
        np.minimum(wide / height, high / width),
    )
    fits, fails = 0.0, float(np.maximum(upright, lying * outlines.may_turn).min())
    if not outlines.areas.sum() > 0:
        return 1.0
    hollow = np.maximum(width * height - outlines.areas, 0)
    density = fails
    for _ in range(20):
        boxes = measure(outlines, sheet, density)[1]
        needed = (boxes.real * boxes.imag - hollow * density**2).sum()
        if needed > share * sheet.width * sheet.height:
            fails = density
        elif (fits := density) == fails:
            break
        density = (fits + fails) / 2
    return density


def _in_grid(outlines: Outlines, sheet: Sheet) -> tuple[float, Arrangement]:
    """Every island in a cell of the least size, which `_spacing` has made sure of."""
    count, cell = len(outlines.sizes), sheet.least + 2 * sheet.margin
    longest = np.maximum(outlines.sizes.real, outlines.sizes.imag).max()
    density = float(sheet.least / longest) if longest > 0 else 1.0
    row, column = np.divmod(np.arange(count), int(sheet.width / cell + 1e-9))
    places = (column + 1j * row) * cell
    return density, Arrangement(*measure(outlines, sheet, density), np.zeros(count, int), places)
