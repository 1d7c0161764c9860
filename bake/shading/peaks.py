"""Foreseeing the scales of channels that exceed 1, so that a large bake is not shaded twice."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...edsl.types.basic_types import IVec2, UInt
from ..job import Settings
from ..passes import report
from ..passes.encode import UNBOUNDED
from ..raster.coverage import Coverage, threads_for
from .recording import Recording
from .shadings import ProjectedShading, Shading

_FEWEST_SAMPLES = 2**20  # A smaller bake is done again sooner than it is scouted.
_MOST_PARTS = 16
_STRIDE = 61  # Each of two scouts shades one block in so many.
_HEADROOM = 1.125  # above a peak that the scouts disagree on, for the texels that they missed
_ROUNDING = 1 + 4e-6


def peaks_in(counters: NDArray[np.uint32]) -> dict[str, float]:
    """Those that need a scale. A thickness is in scene units, so a small one does too."""
    peaks = zip(UNBOUNDED, counters.view(np.float32)[report.FIRST_PEAK :].tolist(), strict=False)
    return {name: peak for name, peak in peaks if peak > (0 if name == "thickness" else 1)}


def is_worth_scouting(shadings: Sequence[Shading | ProjectedShading], settings: Settings) -> bool:
    """Masks and projections would have to be computed for the scouts too."""
    return (
        settings.width * settings.height * settings.samples >= _FEWEST_SAMPLES
        and len(shadings) <= _MOST_PARTS
        and all(isinstance(each, Shading) and not each.reads_masks for each in shadings)
        and any(name in each.program.channels for each in shadings for name in UNBOUNDED)
    )


def foresee_scales(coverage: Coverage, shadings: Sequence[Any]) -> dict[str, float]:
    """From a few blocks, whose texels are not stored."""
    device, recording = coverage.device, Recording(coverage.device)
    statuses = [device.array(UInt._layout, report.STATUS_WORDS) for _ in range(2)]
    for chunk in coverage.chunks:
        shading, places = shadings[chunk.mesh_number], coverage.blocks_of(chunk).read()
        outputs = (each for each in shading.program.bindings if each.writable)
        nowhere = {each.name: device.array(each.layout, (1,) * each.dimensions) for each in outputs}
        arguments = coverage.arguments | shading.inputs.for_chunk(chunk) | nowhere
        for first, status in zip((0, _STRIDE // 2), statuses, strict=True):
            few = device.upload(IVec2._layout, places[first % max(len(places), 1) :: _STRIDE])
            own = {"bake:blocks": few, "bake:status": status}
            recording.add(shading.program, threads_for(few), arguments | own)
    recording.play()
    one, other = (peaks_in(status.read()) for status in statuses)
    scales = {}
    for name in (each for each in UNBOUNDED if each in one or each in other):
        low, high = sorted((one.get(name, 0.0), other.get(name, 0.0)))
        scales[name] = high if high <= low * _ROUNDING else high * _HEADROOM
    return scales


def holds(scales: Mapping[str, float], peaks: Mapping[str, float]) -> bool:
    """Whether maps that were stored at these scales have cut nothing off."""
    return all(peak <= scales.get(name, 0.0) * _ROUNDING for name, peak in peaks.items())
