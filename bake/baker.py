"""The bake: rasterise, shade, fill the margins and read back, a band of rows at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..edsl.basic_types import Float, UInt
from ..edsl.errors import ShadeloomError
from ..runtime.device import Device, DeviceArray, get_device
from .constants import find_constants
from .coverage import Band, Coverage, bands, threads_for
from .coverage_cache import coverage_of
from .job import Part, Progress, Settings
from .maps import MAPS, Maps
from .passes import report
from .passes.encode import HEIGHT_MAP, MAP_PREFIX, UNBOUNDED, map_annotation, scale_parameter
from .passes.margin import fill
from .projection import Workshop
from .shading import maps_of, shadings_of
from .status import warnings_of


def bake(parts: Sequence[Part], settings: Settings, progress: Progress | None = None) -> Maps:
    """Bake the parts into one set of maps. Where their UVs overlap, the later triangle wins."""
    device = get_device(settings.backend)
    job = _Job(device, parts, settings, progress or (lambda _share, _stage: None))
    job.tell("Compiling")
    with device.watching(job.tell):
        job.compile()
        job.run()
        # Only now is it known what a channel that goes above 1 must be divided by.
        if scales := job.wanted_scales():
            job.run(scales)
    return job.result()


class _Job:
    def __init__(
        self, device: Device, parts: Sequence[Part], settings: Settings, progress: Progress
    ) -> None:
        self.device, self.parts, self.settings, self.progress = device, parts, settings, progress
        self.share, self.stage = 0.0, ""
        self.scales: dict[str, float] = {}

    def tell(self, stage: str = "") -> None:
        self.stage = stage or self.stage
        self.progress(min(self.share, 1.0), self.stage)

    def compile(self) -> None:
        self.shadings = shadings_of(Workshop(self.device, self.settings, self.tell), self.parts)
        if not self.shadings:
            raise ShadeloomError("there is nothing to bake")
        for shading in self.shadings:
            self.device.compile(shading.program)
        program, shape = self.shadings[0].program, (self.settings.height, self.settings.width)
        self.layouts = {
            name: program.binding(MAP_PREFIX + name).layout for name in sorted(maps_of(program))
        }
        self.images = {
            name: self.device.host_array(layout, shape) for name, layout in self.layouts.items()
        }

    def run(self, scales: dict[str, float] | None = None) -> None:
        self.scales = scales or {}
        while not self._attempt():
            pass

    def _attempt(self) -> bool:
        """False if a material turned out to want a mask that it was not given."""
        settings, self.share = self.settings, 0.0
        self.status = self.device.array(UInt._layout, report.STATUS_WORDS)
        self.probes: list[NDArray[np.float32]] = []
        empty: list[Band] = []
        filled = None
        for band in bands(self.device, settings.width, settings.height, settings.margin):
            self.tell("Rasterising")
            coverage = coverage_of(self.device, [part.mesh for part in self.parts], band)
            if coverage.is_empty:
                empty.append(band)
            else:
                maps = self._shade(coverage)
                if sum(shading.learn() for shading in self.shadings):
                    return False
                self._finish(coverage, maps)
                filled = band
            self.share = band.stop / settings.height
        if filled is None:
            raise ShadeloomError("no triangle lies in the UV square from 0 to 1: unwrap the mesh")
        for band in empty:
            for image in self.images.values():
                image[band.start : band.stop] = image[filled.start, 0]
        self.counters = self.status.read()
        self.warnings = warnings_of(self.counters, self.parts, self.device, "texels")
        return True

    def _shade(self, coverage: Coverage) -> dict[str, DeviceArray]:
        band, device = coverage.band, self.device
        maps = {
            MAP_PREFIX + n: device.array(layout, band.size[::-1])
            for n, layout in self.layouts.items()
        }
        probes = device.array(Float._layout, report.PROBE_COUNT * report.PROBE_WORDS)
        arrays = maps | {
            "bake:keys": coverage.keys,
            "bake:status": self.status,
            "bake:probes": probes,
        }
        values: dict[str, Any] = {scale_parameter(name): s for name, s in self.scales.items()}
        values["bake:size"], values["bake:chosen texel"] = band.size, coverage.covered_texel
        values["bake:probe shift"] = ((max(band.size) - 1) // report.PROBE_SIDE).bit_length()
        blocks = sum(coverage.blocks_of(chunk).shape[0] for chunk in coverage.chunks)

        def advance(done: int) -> None:
            self.share += done / blocks * (band.stop - band.start) / band.height
            self.tell()

        self.tell("Shading")
        for chunk in coverage.chunks:
            self.shadings[chunk.mesh_number].run(coverage, chunk, values | arrays, advance)
        written = probes.read().reshape(-1, report.PROBE_WORDS)
        self.probes.append(written[written[:, 0] == 1])
        return maps

    def _finish(self, coverage: Coverage, maps: dict[str, DeviceArray]) -> None:
        band, blocks = coverage.band, coverage.unfilled_blocks
        self.tell("Filling margins")
        listed = tuple(
            (MAP_PREFIX + n, map_annotation(n, self.settings.bits)) for n in self.layouts
        )
        coverage.run(
            fill,
            threads_for(blocks),
            blocks=blocks,
            keys=coverage.keys,
            size=band.size,
            maps=listed,
            **maps,
        )
        self.device.wait()
        self.tell("Reading back")
        for name, image in self.images.items():
            rows = band.start - band.bottom, band.stop - band.bottom
            maps[MAP_PREFIX + name].read(*rows, out=image[band.start : band.stop])

    def wanted_scales(self) -> dict[str, float]:
        peaks = dict(
            zip(
                UNBOUNDED, self.counters[report.FIRST_PEAK :].view(np.float32).tolist(), strict=True
            )
        )
        # A thickness is in scene units, so a small one needs the whole range too.
        return {
            name: peak for name, peak in peaks.items() if peak > (0 if name == "thickness" else 1)
        }

    def result(self) -> Maps:
        images = {name: self.images[name] for name in MAPS if name in self.images}
        constants, warnings = find_constants(images, np.concatenate(self.probes))
        warnings += self.warnings
        self.share = 1.0
        self.tell("Done")
        adapter = str(self.device.info)
        return Maps(
            images, constants, self.scales, adapter, tuple(warnings), self.images.get(HEIGHT_MAP)
        )
