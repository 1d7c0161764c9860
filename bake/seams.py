"""Measuring whether a tile repeats, before it is baked, and naming what keeps it from that."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..edsl.program import Program
from ..edsl.tiling.lattices import NO_DRIFT
from ..edsl.tiling.material import PLACES, RESULTS
from ..edsl.tiling.tile import RECORDED_THREADS, RECORDS, STRETCH, Role, Tile
from ..edsl.types.basic_types import Vec2, Vec4
from ..edsl.types.pbr import PBR
from ..geometry.topology import Array
from ..naming import listed
from ..runtime.device import Device
from .job import Part, Settings
from .shading.part_inputs import PartInputs
from .shading.recording import launch

_POINTS = 1024  # at the left edge, as many at the lower edge, and as many anywhere
_THREADS = _POINTS * 9
_BAND = 0.02  # of the tile, to each side of an edge: a mirror image would match on the edge itself
_NUDGE = 2.0**-13  # of the tile. A seam is a step larger than those over this distance.
_UNSEEN = 4e-3  # of a channel's range: a level of eight bits
_STRAYS = 3  # points, which rounding may have put on the other side of a sharp border
_UNSTEADY_SHARE = 0.1  # of the nudges. Fewer change a drift only where they cross a cell's border.
_MOST_NAMED = 4
_MOST_STRETCHES = 24


@dataclass(frozen=True)
class Seam:
    """Something that does not repeat."""

    subject: Any  # a node, a line, or None if nothing could be singled out
    message: str


@dataclass(frozen=True)
class _Measurement:
    channels: tuple[list[str], list[str]]  # that have a seam at the left edge, and at the lower
    records: Array  # by site, by point, for it, its twin and its neighbour: see RECORDS


class SeamCheck:
    """Shades points by the edges, their twins one tile further on, and their neighbours."""

    def __init__(
        self, device: Device, part: Part, settings: Settings, program: Program, tile: Tile
    ) -> None:
        self._device, self._program, self._sites = device, program, tile.sites
        self._arguments = PartInputs(device, part, program, settings, {}).arguments
        self._places = device.upload(Vec2._layout, _places().reshape(-1, 2))

    def run(self) -> tuple[tuple[float, float], list[Seam]]:
        """The stretch to bake with, and what does not repeat even so."""
        stretch = [1.0, 1.0]
        found = first = self._measure(stretch)
        for axis in range(2):
            for factor in self._stretches(first, axis) if first.channels[axis] else ():
                tried = self._measure([factor if i == axis else stretch[i] for i in range(2)])
                if not tried.channels[axis]:
                    stretch[axis], found = factor, tried
                    break
        return (stretch[0], stretch[1]), self._seams(found)

    def _measure(self, stretch: list[float]) -> _Measurement:
        results = self._device.array(PBR._layout, (_THREADS,))
        records = self._device.array(Vec4._layout, (max(len(self._sites), 1) * RECORDED_THREADS,))
        own = {PLACES: self._places, RESULTS: results, RECORDS: records, STRETCH: stretch}
        launch(self._device, self._program, _THREADS, self._arguments | own)
        shaded, channels = results.read(), (list[str](), list[str]())
        for name in PBR._fields:
            values = np.nan_to_num(shaded[name].astype(np.float64)).reshape(_POINTS, 3, 3, -1)
            steps = np.abs(values[:, :, 1:] - values[:, :, :1]).max(axis=-1)
            span = np.ptp(values) if name == "height" else max(np.abs(values).max(), 1)
            # Rounding alone changes a fine texture, but far less than a nudge usually does.
            least = np.maximum(steps[..., 1], steps[..., 1].mean()) + _UNSEEN * span
            for axis, count in enumerate((steps[..., 0] > least).sum(axis=0)[:2]):
                if count > _STRAYS:
                    channels[axis].append(name)
        return _Measurement(channels, records.read().reshape(-1, RECORDED_THREADS // 3, 3, 4))

    def _stretches(self, found: _Measurement, axis: int) -> list[float]:
        """Those that give a grid of the material's own a whole number of cells, the least first."""
        factors = set()
        for site, record in zip(self._sites, found.records, strict=False):
            visits = record[..., 2].sum()
            if site.role is Role.GRID and visits and (cells := record[..., axis].sum() / visits):
                counts = range(max(int(cells) - 1, 1), int(cells) + 3)
                factors |= {round(float(n / cells), 6) for n in counts if 0.5 <= n / cells <= 2}
        return sorted(factors, key=lambda factor: abs(np.log(factor)))[:_MOST_STRETCHES]

    def _seams(self, found: _Measurement) -> list[Seam]:
        culprits: dict[Role, dict[Any, None]] = {role: {} for role in Role}
        for site, record in zip(self._sites, found.records, strict=False):
            is_fitted = site.role in (Role.TEXTURE, Role.GRID)
            if _is_unsteady(record) if is_fitted else record[..., :2].max() > NO_DRIFT:
                culprits[Role.TEXTURE if is_fitted else site.role][site.subject] = None
        names = dict.fromkeys(name.replace("_", " ") for each in found.channels for name in each)
        seam = f"so there is a seam in the tile's {listed(list(names))}" if names else ""
        seams = [Seam(each, f"it does not repeat, {seam}") for each in culprits[Role.LOST] if names]
        if not seams:  # Otherwise these follow from those.
            reason = "the scale of its coordinates changes gradually, so the tile has breaks in it"
            seams = [Seam(each, reason) for each in culprits[Role.TEXTURE]]
        if names and not seams:
            reason = "it shows a coordinate" if culprits[Role.SHOWN] else "it does not repeat"
            seams = [Seam(None, f"{reason}, {seam}")]
        return seams[:_MOST_NAMED]


def _is_unsteady(record: Array) -> bool:
    here, beside = record[:, 0, :2], record[:, 2, :2]
    has_changed = np.abs(here - beside) > 1e-6 * np.maximum(here, 1)
    return bool(has_changed.any(axis=1).mean() > _UNSTEADY_SHARE)


def _places() -> Array:
    """UVs: by point and group, the point, its twin and its neighbour."""
    random = np.random.default_rng(0)
    points = random.random((_POINTS, 3, 2))
    for axis in range(2):
        across, along = points[:, axis, axis], points[:, axis, 1 - axis]
        across[:] = (2 * across - 1) * _BAND
        along[:] = (random.permutation(_POINTS) + along) / _POINTS
    points = np.round(points * 2**22) / 2**22  # so that adding 1 is exact
    twins = points + np.array([(1, 0), (0, 1), (0, 0)])
    return np.stack([points, twins, points + _NUDGE], axis=2)
