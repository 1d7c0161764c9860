"""What a user can say about a plan."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..edsl.errors import ShadeloomError


@dataclass(frozen=True)
class PlanOptions:
    """With neither a size nor a density, the size is Auto."""

    size: tuple[int, int] | None = None  # the width and height of every set of maps
    density: float = 0.0  # texels for each scene unit, in place of a size
    atlas: bool = False
    weights: Mapping[str, float] = field(default_factory=dict)  # by name, over the objects' own
    for_export: bool = False  # whether uneven scale may be moved into meshes
    for_gltf: bool = False  # whether the maps are only ever seen lit, in a viewer
    to_vertices: bool = False  # whether there will be no maps, and so no need of UVs

    def __post_init__(self) -> None:
        if not 0 <= self.density < math.inf:
            raise ShadeloomError(f"the texel density must be above 0, not {self.density}")
        for name, weight in self.weights.items():
            if not 0 < weight < math.inf:
                raise ShadeloomError(f"the weight of {name} must be above 0, not {weight:g}")

    @property
    def is_auto(self) -> bool:
        return self.size is None and not self.density
