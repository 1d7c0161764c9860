"""The plain data between the three steps of a bake: gather, compute and apply.

Nothing here refers to Blender's data, so it stays valid through undo and on other threads.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...bake.job import Occluder, Settings
from ...bake.maps import Maps
from ...edsl.calls.material import Material
from ...edsl.errors import ShadeloomError
from ...geometry import uv_check
from ...geometry.mesh import Floats, Indices

FIRST_TILE = uv_check.FIRST_TILE
BAKE_UV = "Shadeloom"  # the name of the UV map that a bake makes
COLORS = "Shadeloom Color"  # and of the colour attribute


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    material: Material | None = None  # None for the objects' own node materials
    values: Mapping[str, Any] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    atlas: bool = False
    strict: bool = False
    density: float = 0.0  # texels for each scene unit; 0 takes the size from `settings`
    slot: int | None = None  # only this material slot
    for_export: bool = False  # whether the maps are for a glTF file, and not for the scene
    high_poly: tuple[str, ...] = ()  # the names of objects whose surface the others take on
    reach: float = 0.0  # how far from a surface those are looked for; 0 suits the object's size
    for_folder: bool = False  # whether they are for a folder, and so need no PNG files
    vertex_channel: str = ""  # a channel to bake to vertex colours, in place of any maps

    @property
    def takes_any_material(self) -> bool:
        """Whether materials that glTF could hold as they are get baked too."""
        return self.material is not None or bool(self.vertex_channel and not self.for_export)


@dataclass(eq=False)
class Group:
    """The faces of one mesh that get one baked material."""

    name: str
    slots: tuple[int, ...]
    faces: NDArray[np.bool_]
    double_sided: bool
    material: Material | None  # None where Cycles has baked the maps already
    values: Mapping[str, Any] = field(default_factory=dict)
    source: str = ""  # the name of the Blender material, if there is one
    # Textures repeat, so UVs in any one square are kept, and moved by this for the bake alone.
    shift: tuple[float, float] = (0.0, 0.0)
    face_tiles: Indices | None = None  # for each face of the mesh, if the UVs are a UDIM layout
    cycles_maps: dict[int, Maps] = field(default_factory=dict)  # by tile

    @property
    def tiles(self) -> list[int]:
        """The UDIM tiles in use."""
        if self.face_tiles is None:
            return [FIRST_TILE]
        return [int(tile) for tile in np.unique(self.face_tiles[self.faces])]

    def faces_in(self, tile: int) -> NDArray[np.bool_]:
        """The faces that lie in one of `tiles`."""
        return self.faces if self.face_tiles is None else self.faces & (self.face_tiles == tile)

    def origin(self, tile: int) -> Floats:
        """The UV of the lower left corner of one of `tiles`."""
        return np.asarray(uv_check.tile_origin(tile) + self.shift, np.float32)


@dataclass(eq=False)
class Surface:
    """One evaluated mesh, with a value of each kind at every face corner."""

    triangles: Indices
    corner_faces: Indices
    positions: Floats
    normals: Floats
    uv: Floats
    generated: Floats
    attributes: Mapping[str, Floats]
    matrix: NDArray[np.float64]
    bake_uv: Floats
    uv_map: str  # the name of bake_uv
    groups: list[Group]
    stretch: NDArray[np.float64] | None = None  # the uneven scale that an export applies
    high: Sequence[Surface] = ()  # the high-poly surfaces that this one takes on
    continues: Surface | None = None  # the one at another frame whose layout this one has

    def inside(self, faces: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which triangles belong to these faces."""
        return faces[self.corner_faces[self.triangles[:, 0]]]


@dataclass(frozen=True)
class Target:
    """An object, and what is baked for each of its pieces. Objects that are alike share these."""

    name: str
    session_uid: int
    surfaces: tuple[Surface | None, ...]


@dataclass(eq=False)
class Plan:
    """All that a bake needs from the scene."""

    request: Request
    targets: list[Target] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[Any] = field(default_factory=list)  # texts, or objects with a good str()
    frame: float = 0.0
    time: float = 0.0  # in seconds
    occluders: Sequence[Occluder] = ()  # read only if a material asks about other objects
    earlier: Result | None = None  # the bake of another frame, whose layout this one keeps

    @property
    def surfaces(self) -> list[Surface]:
        """Each surface once."""
        found = (surface for target in self.targets for surface in target.surfaces)
        return [surface for surface in dict.fromkeys(found) if surface]


@dataclass(eq=False)
class TextureSet:
    """The maps of one baked material, for each UDIM tile, and the PNG files of those it needs."""

    name: str
    double_sided: bool
    maps: dict[int, Maps]
    files: dict[int, dict[str, bytes]]
    alpha_mode: str  # as in glTF
    repeats: bool  # whether the UVs lie outside the unit square


@dataclass(eq=False)
class Result:
    """A finished bake, which has not touched the scene yet."""

    plan: Plan
    textures: dict[Group, TextureSet]
    bake_uv: dict[Surface, Floats]  # after packing an atlas
    warnings: list[Any]
    # For a bake to vertices: RGBA at each corner. The sets then have constants, and no images.
    colors: dict[Surface, Floats] = field(default_factory=dict)

    def has_new_uv(self, surface: Surface) -> bool:
        """Whether the surface's maps lie on UVs that its mesh did not come with."""
        return surface.uv_map == BAKE_UV or self.bake_uv[surface] is not surface.bake_uv

    def uv_map(self, surface: Surface) -> str:
        """The name of the UV map that the surface's maps lie on."""
        return BAKE_UV if self.has_new_uv(surface) else surface.uv_map

    @property
    def sets(self) -> dict[str, Maps]:
        """All maps by name. Those of a UDIM set end in a dot and the tile's number."""
        return {
            texture.name if list(texture.maps) == [FIRST_TILE] else f"{texture.name}.{tile}": maps
            for texture in self.textures.values()
            for tile, maps in texture.maps.items()
        }


def refuse_warnings(request: Request, warnings: Sequence[Any]) -> None:
    """Under `strict`, raise them."""
    if request.strict and warnings:
        raise ShadeloomError("\n".join(f"{warning} (refused: strict)" for warning in warnings))
