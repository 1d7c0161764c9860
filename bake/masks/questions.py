"""The distances at which a running material has asked for each kind of mask."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...edsl.masks import Mask
from ..passes.mask_lookup import BUCKET_SHIFT, MOST_DISTANCES, MOST_RUNGS


class Question(NamedTuple):
    """What a layer answers."""

    mask: Mask
    distance: float
    samples: int


@dataclass(frozen=True)
class Asked:
    """For one kind of mask: a few distances, or if there were too many, a ladder over them."""

    samples: int = 0
    distances: tuple[float, ...] = ()
    ladder: range = range(0)

    def with_more(self, cells: NDArray[np.float32]) -> Asked:
        """`cells` has a distance and a number of samples in each row."""
        samples = max(self.samples, int(cells[:, 1].max()))
        distances = sorted({*self.distances, *cells[:, 0].tolist()})
        if not self.ladder and len(distances) <= MOST_DISTANCES:
            return Asked(samples, tuple(distances))
        # Each stands for all in its bucket, of which only some were seen.
        buckets = np.array([distances[0], distances[-1]], np.float32).view(np.int32) >> BUCKET_SHIFT
        buckets[1] += 1
        low, high = 2 * np.log2((buckets << BUCKET_SHIFT).view(np.float32).astype(np.float64))
        rungs = [math.floor(low), math.ceil(high), *self.ladder]
        return Asked(samples, (), range(min(rungs), max(rungs) + 1)[-MOST_RUNGS:])

    def questions(self, mask: Mask) -> list[Question]:
        """One for each layer, in their order."""
        distances = self.distances or [2 ** (rung / 2) for rung in self.ladder]
        return [Question(mask, distance, self.samples) for distance in distances]

    def ready(self, first_layer: int) -> dict[str, Any]:
        """The `Ready` that tells the shading pass of these layers."""
        return {
            "first": first_layer,
            "samples": self.samples,
            "distances": [*self.distances, *[0.0] * (MOST_DISTANCES - len(self.distances))],
            "rungs": len(self.ladder),
            "lowest_rung": float(self.ladder.start),
        }
