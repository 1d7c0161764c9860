"""A chunk's blocks, in runs of rows small enough to hold several values for each texel."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...edsl.types.basic_types import IVec2
from ...runtime.device import Device, DeviceArray
from ..passes.keys import BLOCK
from ..passes.sample_points import SamplePoint, texel_sample_points
from ..shading.recording import launch
from .coverage import threads_for

MOST_THREADS = 2**19


@dataclass(frozen=True)
class Sheet:
    """Blocks with a thread for each texel. After its own come a row of each neighbour's."""

    places: NDArray[np.int32]  # (blocks, 2)
    blocks: DeviceArray  # the same
    own: int  # threads
    first: int  # the number of its first block in the chunk

    @property
    def threads(self) -> int:
        return threads_for(self.blocks)


def sheets_of(device: Device, blocks: DeviceArray, most_threads: int) -> Iterator[Sheet]:
    """For blocks that are listed row by row."""
    places = blocks.read()
    rows, most = places[:, 1], min(most_threads, MOST_THREADS) // BLOCK**2
    start = 0
    while start < len(places):
        first = int(np.searchsorted(rows, rows[start] - 1))
        stop = len(places)
        if first + most < stop:
            stop = int(np.searchsorted(rows, max(rows[first + most] - 1, rows[start] + 1)))
        end = np.searchsorted(rows, rows[stop - 1] + 2)
        some = np.concatenate([places[start:stop], places[first:start], places[stop:end]])
        listed = blocks if stop - start == len(places) else device.upload(IVec2._layout, some)
        yield Sheet(some, listed, (stop - start) * BLOCK**2, start)
        start = stop


def sample_points_on(
    device: Device, sheet: Sheet, arguments: Mapping[str, Any], within: Any = (0, 0)
) -> DeviceArray:
    """The SamplePoint of each texel, given the arguments of a shading pass."""
    sample_points = device.array(SamplePoint._layout, sheet.threads)
    own = {"bake:blocks": sheet.blocks, "within": within, "sample_points": sample_points}
    launch(device, texel_sample_points, sheet.threads, {**arguments, **own})
    return sample_points
