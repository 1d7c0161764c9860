"""What a bake that is in the scene passes on to the next one of the same surface."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..cache import digest
from ..geometry.mesh import Floats


@dataclass(frozen=True, eq=False)
class Strokes:
    """What a person has painted on one image. Both are (height, width, 4), bottom row first."""

    texels: NDArray[np.uint8]
    mask: NDArray[np.bool_]

    @property
    def size(self) -> tuple[int, int]:
        return self.mask.shape[1], self.mask.shape[0]


Painting = Mapping[tuple[str, int], Strokes]  # by a map's name and its UDIM tile


@dataclass(frozen=True, eq=False)
class EarlierBake:
    """For the triangles of one slot."""

    maps: Hashable  # equal for surfaces that lay on the same maps
    size: tuple[int, int] | None = None  # which Auto keeps
    uv: Floats | None = None  # for each vertex, where it lay on them; NaN for new ones
    painting: Painting = field(default_factory=dict)
    is_tiled: bool = False
    keeps_layout: bool = False  # whether `uv` should hold the next maps too

    @cached_property
    def key(self) -> Hashable:
        """Equal where the next bakes of equal surfaces are equal too."""
        return self.size, None if self.uv is None else (self.maps, digest(self.uv))
