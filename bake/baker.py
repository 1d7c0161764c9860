"""The bake: rasterise, shade, fill the margins and read back, a band of rows at a time."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing, suppress

import numpy as np
from numpy.typing import NDArray

from .. import cache
from ..edsl.errors import ShadeloomError
from ..edsl.types.basic_types import Float, UInt
from ..files.png import Strip
from ..runtime import loops
from ..runtime.array import Rows, read_together
from ..runtime.device import Device, DeviceArray, get_device
from ..runtime.errors import OutOfMemory
from .compression import compress, compresses_on
from .job import Part, Progress, Settings
from .maps import MAPS, Maps
from .passes import report
from .passes.encode import (
    EMISSION_TINT,
    HAS_DIM_GLOW,
    HEIGHT_MAP,
    MAP_PREFIX,
    clear_map,
    map_annotation,
    scale_parameter,
)
from .passes.keys import BLOCK
from .passes.margin import fill
from .passes.variation import THREADS_A_ROW, find_variation
from .raster.canvas import canvas
from .raster.coverage import Band, Coverage, bands, columns_of, coverage_of, is_kept, threads_for
from .shading.constants import find_constants, has_dim_glow, scans_on, varying_in
from .shading.peaks import foresee_scales, holds, is_worth_scouting, peaks_in
from .shading.projection import BakeContext
from .shading.recording import Recording
from .shading.shadings import STAGE, ProjectedShading, Shading, maps_of, shadings_of
from .shading.status import warnings_of

_SHADING_SHARE = 0.95  # of a band's progress; the rest is for reading it back
_FILLING = "Filling margins"
_SAFE_TEXELS = 2**24  # that the slowest GPU copies or scans in all maps within half a second
_WHITE_HOT = 1024  # where emission is cut off beside a dim glow


def bake(parts: Sequence[Part], settings: Settings, progress: Progress | None = None) -> Maps:
    """Bake the parts into one set of maps. Where their UVs overlap, the later triangle wins."""
    return _finished(parts, settings, progress).result()


def bake_strips(
    parts: Sequence[Part], settings: Settings, progress: Progress, count: int
) -> list[Maps]:
    """The same, with the maps cut into strips of equal height. Each has its own constants.

    A strip must be a 16th of the height or more, and be covered all over.
    """
    job = _finished(parts, settings, progress)
    rows = settings.height // count
    return [job.result(slice(first, first + rows)) for first in range(0, settings.height, rows)]


def _finished(parts: Sequence[Part], settings: Settings, progress: Progress | None) -> _Job:
    device = get_device(settings.backend)

    def work() -> _Job:
        job = _Job(device, parts, settings, progress or (lambda _share, _stage: None))
        with device.watching(job.tell), closing(job):
            job.compile()
            job.run(job.foreseen_scales())
            # Only now is it known what a channel that goes above 1 must be divided by.
            if not holds(job.scales, scales := job.wanted_scales()) or job.has_dim_glow:
                job.run(scales)
        return job

    with suppress(OutOfMemory):
        return loops.watch_loops(device, work)
    cache.clear()  # What earlier bakes have kept may be all that is in the way.
    return loops.watch_loops(device, work)


class _Job:
    def __init__(
        self, device: Device, parts: Sequence[Part], settings: Settings, progress: Progress
    ) -> None:
        self.device, self.parts, self.settings, self.progress = device, parts, settings, progress
        self.share, self.stage = 0.0, ""
        self.scales: dict[str, float] = {}
        self.has_dim_glow, self.cut_off = False, list[str]()
        self.tint: tuple[float, ...] = (1.0, 1.0, 1.0)
        self.shadings: list[Shading | ProjectedShading] = []

    def tell(self, stage: str = "") -> None:
        self.stage = stage or self.stage
        self.progress(min(self.share, 1.0), self.stage)

    def close(self) -> None:
        """They refer back to the job, which would keep its maps until a garbage collection."""
        own = (each for each in self.shadings if isinstance(each, Shading))
        self.questions = [question for each in own for question in each.questions()]
        self.shadings = []

    def compile(self) -> None:
        self.tell("Tracing")
        self.shadings = shadings_of(BakeContext(self.device, self.settings, self.tell), self.parts)
        if not self.shadings:
            raise ShadeloomError("there is nothing to bake")
        self.layouts = {
            name: shading.program.binding(MAP_PREFIX + name).layout
            for shading in self.shadings
            for name in sorted(maps_of(shading.program))
        }
        shape = self.settings.height, self.settings.width
        self._require_room()
        self.tell("Compiling")
        for shading in self.shadings:
            loops.compile(self.device, shading.program)
        self.images = {
            name: self.device.host_array(layout, shape) for name, layout in self.layouts.items()
        }

    def _require_room(self) -> None:
        width, height, layouts = self.settings.width, self.settings.height, self.layouts.values()
        band = bands(self.device, width, height, self.settings.margin)[0]
        self.device.require_room(
            f"a bake of {len(layouts)} maps at {width}x{height}",
            [(layout, band.size) for layout in (UInt._layout, *layouts)],
            sum(layout.words for layout in layouts) * 4 * width * height,
        )

    def foreseen_scales(self) -> dict[str, float]:
        settings = self.settings
        band = bands(self.device, settings.width, settings.height, settings.margin)[0]
        meshes = [part.mesh for part in self.parts]
        if not is_kept(meshes, band) or not is_worth_scouting(self.shadings, settings):
            return {}
        self.tell("Rasterising")
        coverage = coverage_of(self.device, meshes, band)
        return {} if coverage.is_empty else foresee_scales(coverage, self.shadings)

    def run(self, scales: dict[str, float]) -> None:
        self.scales = scales
        while not self._attempt():
            pass

    def _attempt(self) -> bool:
        """False if a material turned out to want a mask that it was not given."""
        settings, self.share = self.settings, 0.0
        self.status = self.device.array(UInt._layout, report.STATUS_WORDS)
        self.varies = self.device.array(UInt._layout, 1)
        self.probes: list[NDArray[np.float32]] = []
        self.compressed: list[tuple[NDArray[np.uint8], Strip]] = []
        empty: list[Band] = []
        filled: list[int] = []  # their first rows
        for band in bands(self.device, settings.width, settings.height, settings.margin):
            self.tell("Rasterising")
            coverage = coverage_of(self.device, [part.mesh for part in self.parts], band)
            if coverage.is_empty:
                empty.append(band)
            elif self._fill(coverage):
                filled.append(band.start)
            else:
                return False
            self.share = band.stop / settings.height
            del coverage  # or it would be held beside the next band's
        if not filled:
            raise ShadeloomError("no triangle lies in the UV square from 0 to 1: unwrap the mesh")
        for band in empty:
            for image in self.images.values():
                image[band.start : band.stop] = image[filled[0], 0]
        self.varying = self._varying(filled)
        self.warnings = warnings_of(self.counters, self.parts, "texels")
        return True

    def _varying(self, first_rows: list[int]) -> int:
        if not scans_on(self.device):
            return varying_in(self.images)
        # The device has compared each band's texels with the first of them.
        firsts = {name: image[first_rows, :1] for name, image in self.images.items()}
        return int(self.varied[0]) | varying_in(firsts)

    def _fill(self, coverage: Coverage) -> bool:
        """A band of the images. False if a mask was lacking."""
        band = coverage.band
        layouts = {MAP_PREFIX + name: layout for name, layout in self.layouts.items()}
        with canvas(self.device, layouts, band.size[::-1]) as maps:
            probes = self.device.array(Float._layout, report.PROBE_COUNT * report.PROBE_WORDS)
            self._record(coverage, maps | {"bake:probes": probes}).play()
            if sum(shading.learn() for shading in self.shadings):
                return False
            self.tell("Reading back")
            rows = band.start - band.bottom, band.stop - band.bottom
            wanted = [Rows(probes), Rows(self.status), Rows(self.varies)] + [
                Rows(maps[MAP_PREFIX + name], *rows, image[band.start : band.stop])
                for name, image in self.images.items()
            ]
            written, self.counters, self.varied, *_ = read_together(wanted)
            written = written.reshape(-1, report.PROBE_WORDS)
            self.probes.append(report.placed(written, band.size, coverage.covered_texel))
            may_be_last = self.scales or not peaks_in(self.counters)
            if compresses_on(self.device, self.settings) and may_be_last:
                self.tell("Encoding")
                varying = int(self.varied[0])
                self.compressed += compress(self.device, band, maps, self.images, varying)
        return True

    def _record(self, coverage: Coverage, outputs: dict[str, DeviceArray]) -> Recording:
        """A band's graph: shade each chunk, fill the margins, and see which channels vary."""
        band, blocks = coverage.band, coverage.unfilled_blocks
        threads = sum(threads_for(coverage.blocks_of(chunk)) for chunk in coverage.chunks)

        def tell(done: float, stage: str) -> None:
            rows = _SHADING_SHARE * done / threads * (band.stop - band.start)
            self.share = (band.start + rows) / band.height
            self.tell(stage)

        given = {
            **outputs,
            **{scale_parameter(name): scale for name, scale in self.scales.items()},
            EMISSION_TINT: self.tint,
            HAS_DIM_GLOW: float(self.has_dim_glow),
            **coverage.arguments,
            "bake:status": self.status,
        }
        recording = Recording(self.device, tell)
        self.tell(STAGE)
        for name in self.layouts:
            if any(name not in maps_of(shading.program) for shading in self.shadings):
                own = {"width": band.width, "name": name, "bits": self.settings.bits}
                recording.add(clear_map, band.width * band.size[1], given | own, STAGE)
        for chunk in coverage.chunks:
            self.shadings[chunk.mesh_number].record(coverage, chunk, given, recording)
        maps = tuple((MAP_PREFIX + n, map_annotation(n, self.settings.bits)) for n in self.layouts)
        margins: dict[str, object] = {
            "blocks": blocks,
            "keys": coverage.keys,
            "seeds": coverage.seeds,
        }
        margins |= {"size": band.size, "maps": maps, **outputs}
        recording.add(fill, columns_of(blocks), margins, _FILLING, 0, _SAFE_TEXELS // BLOCK)
        if not scans_on(self.device):
            return recording
        scan = {
            "bottom": band.start - band.bottom,
            "varies": self.varies,
            "names": tuple(name for name in self.layouts if name in MAPS),
            "bits": self.settings.bits,
        }
        scanning = THREADS_A_ROW * (band.stop - band.start)
        safe = THREADS_A_ROW * (_SAFE_TEXELS // band.width)
        recording.add(find_variation, scanning, scan | outputs, _FILLING, 0, safe)
        return recording

    def wanted_scales(self) -> dict[str, float]:
        numbers = self.counters.view(np.float32)[report.FIRST_EMITTED :].tolist()
        scales = dict(peaks := peaks_in(self.counters))
        if "emission" in scales and all(part.keeps_glow for part in self.parts):
            self.has_dim_glow = has_dim_glow(np.concatenate(self.probes), scales["emission"])
        if self.has_dim_glow:  # Each component gets the whole range.
            emitted = np.clip(numbers, 1, _WHITE_HOT)
            self.tint = tuple((emitted / emitted.max()).tolist())
            scales["emission"] = float(emitted.max())
        if scales.get("emission", 0) < peaks.get("emission", 0):
            self.cut_off.append(
                f"emission reaches {peaks['emission']:.0f} and is cut off at {_WHITE_HOT}, as"
                " 8 bits cannot hold its dim parts beside more"
            )
        return scales

    def result(self, rows: slice | None = None) -> Maps:
        images = {name: self.images[name] for name in MAPS if name in self.images}
        probes, varying = np.concatenate(self.probes), self.varying
        if rows:
            images = {name: image[rows] for name, image in images.items()}
            probes = probes[(rows.start <= probes[:, 0]) & (probes[:, 0] < rows.stop)]
            varying = varying_in(images)
        constants, warnings = find_constants(images, probes, varying)
        warnings += self.warnings + self.cut_off
        self.share = 1.0
        self.tell("Done")
        adapter = str(self.device.info)
        height = self.images.get(HEIGHT_MAP)
        facts = self.scales, adapter, tuple(warnings), height, self.tint
        for image, _ in self.compressed:
            image.flags.writeable = False
        return Maps(
            images, constants, *facts, masks=tuple(self.questions), compressed=self.compressed
        )
