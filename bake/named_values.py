"""A material's named value at points of a mesh, with the masks and attributes of a bake."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..edsl.types.basic_types import UInt
from ..edsl.watching import RECORDS, Name, Record, Watched
from ..geometry.topology import Array
from ..runtime.device import get_device
from ..runtime.layouts import host_dtype
from ..runtime.loops import watch_loops
from .job import Part, Progress, Settings
from .passes import report
from .passes.keys import BLOCK
from .raster.sheets import MOST_THREADS
from .shading.projection import BakeContext, Projector, chunks_of
from .vertices import shade_points


def values_at(
    part: Part,
    name: Name,
    sample_points: Mapping[str, Array],
    settings: Settings,
    progress: Progress | None = None,
) -> Array:
    """A `Record` for each point. Of the settings, only `backend`, `time` and `frame` count."""
    device, count = get_device(settings.backend), len(sample_points["number"])
    part = replace(part, material=Watched(part.material, name), high=())
    found, done = np.zeros(count, host_dtype(Record._layout)), 0

    def tell(stage: str = "Shading") -> None:
        if progress:
            progress(min(done / max(count, 1), 1.0), stage)

    def work() -> Array:
        nonlocal done
        done = 0
        with device.watching(tell):
            projector = Projector(BakeContext(device, replace(settings, samples=1), tell), part)
            chunks = [projector.arguments(chunk) for chunk in chunks_of(device, part.mesh)]
            status = device.array(UInt._layout, report.STATUS_WORDS)
            while done < count:
                tell()
                some = slice(done, done + min(projector.most_threads(), MOST_THREADS) - BLOCK**2)
                records = device.array(Record._layout, len(found[some]))
                points = {field: column[some] for field, column in sample_points.items()}
                shade_points(projector, chunks, points, {"bake:status": status, RECORDS: records})
                if not projector.learn():
                    found[some], done = records.read(), some.stop
        return found

    return watch_loops(device, work)
