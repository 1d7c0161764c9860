"""What a user can say about a plan."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..edsl.errors import ShadeloomError

MESH_MAPS = ("ao", "curvature", "thickness", "id", "world_normal", "position", "light")
LIGHT_FORMS = ("unlit", "display", "lightmap")
MAX_LIGHT_SAMPLES = 1 << 16


@dataclass(frozen=True)
class MeshMapOptions:
    """The maps that come from a surface's shape and place, whatever its material."""

    names: tuple[str, ...] = ()  # of MESH_MAPS
    ao_distance: float = 0.0  # in scene units; 0 suits the objects' size
    light_as: str = "unlit"  # how a glTF file holds the light
    light_samples: int = 64  # of Cycles, for each texel

    def __post_init__(self) -> None:
        for name in self.names:
            if name not in MESH_MAPS:
                raise ShadeloomError(
                    f"there is no map {name!r}: choose from {', '.join(MESH_MAPS)}"
                )
        if not 0 <= self.ao_distance < math.inf:
            raise ShadeloomError(f"the AO distance must be above 0, not {self.ao_distance}")
        if self.light_as not in LIGHT_FORMS:
            raise ShadeloomError(f"light is one of {', '.join(LIGHT_FORMS)}, not {self.light_as!r}")
        if not 1 <= self.light_samples <= MAX_LIGHT_SAMPLES:
            raise ShadeloomError(
                f"light samples must be from 1 to {MAX_LIGHT_SAMPLES}, not {self.light_samples}"
            )
        object.__setattr__(self, "names", tuple(x for x in MESH_MAPS if x in self.names))

    def __bool__(self) -> bool:
        return bool(self.names)

    @property
    def is_unlit(self) -> bool:
        """Whether a glTF file's colours are to hold the light."""
        return "light" in self.names and self.light_as != "lightmap"


@dataclass(frozen=True)
class PlanOptions:
    """With neither a size nor a density, the size is Auto."""

    size: tuple[int, int] | None = None  # the width and height of every set of maps
    density: float = 0.0  # texels for each scene unit, in place of a size
    atlas: bool = False
    weights: Mapping[str, float] = field(default_factory=dict)  # by name, over the objects' own
    for_export: bool = False  # whether uneven scale may be moved into meshes
    for_gltf: bool = False  # whether the maps are only ever seen lit, in a viewer
    is_filtered: bool = True  # whether a texel takes several samples
    to_vertices: bool = False  # whether there will be no maps, and so no need of UVs
    mesh_maps: MeshMapOptions = field(default_factory=MeshMapOptions)  # for every set to have

    def __post_init__(self) -> None:
        if not 0 <= self.density < math.inf:
            raise ShadeloomError(f"the texel density must be above 0, not {self.density}")
        for name, weight in self.weights.items():
            if not 0 < weight < math.inf:
                raise ShadeloomError(f"the weight of {name} must be above 0, not {weight:g}")

    @property
    def is_auto(self) -> bool:
        return self.size is None and not self.density
