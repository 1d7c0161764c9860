"""Every decision about a bake, as plain data."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..geometry.mesh import Floats, Indices
from ..geometry.topology import Array
from ..geometry.uv_check import FIRST_TILE, tile_origin
from ..naming import listed
from .detail import Detail
from .earlier import EarlierBake
from .options import PlanOptions
from .scene import Instance, Scene, SceneMaterial, SceneMesh


class Route(Enum):
    """How a material gets into the output."""

    FACTORS = "factors"
    MAPS = "maps"
    CYCLES = "cycles"  # maps too
    VERTICES = "vertices"


class Finding(NamedTuple):
    """What a material turned out to be, on a sample of its surfaces."""

    features: tuple[str, ...] = ()  # of glTF, each of which costs something wherever it is on
    limits: tuple[float, ...] = ()  # the values of which a set of maps can hold only one
    maps: tuple[str, ...] = ()  # those that it needs, if any


@dataclass(eq=False)
class Submesh:
    """The triangles of a mesh that have one material, for all instances that get equal texels."""

    instance: Instance  # the one that is baked
    material: SceneMaterial
    slots: tuple[int, ...]
    weight: float = 1.0
    stretch: Array | None = None  # the uneven scale that an export moves into the mesh
    users: list[Instance] = field(default_factory=list)

    @property
    def mesh(self) -> SceneMesh:
        return self.instance.mesh

    @property
    def label(self) -> str:
        return self.users[0].labels[self.slots[0]]

    @property
    def earlier(self) -> EarlierBake | None:
        return self.instance.earlier.get(self.slots[0])

    @cached_property
    def selection(self) -> Array:
        """Its triangles' numbers in the mesh."""
        return self.mesh.in_slots(self.slots)

    @cached_property
    def triangles(self) -> Indices:
        is_whole = len(self.selection) == len(self.mesh.triangles)
        return self.mesh.triangles if is_whole else self.mesh.triangles[self.selection]

    @cached_property
    def area(self) -> float:
        """In the world."""
        return float(self.instance.areas[self.selection].sum())


class Probe(Protocol):
    """Evaluates materials. Those of one call differ only in values, and the largest come first."""

    def __call__(self, looks: Sequence[Sequence[Submesh]]) -> list[Finding]:
        """Each material, on some of its submeshes."""

    def detail(self, submeshes: Sequence[Submesh]) -> list[Detail]: ...


@dataclass(frozen=True, eq=False)
class Chart:
    """Where a submesh lies in its maps."""

    uv: Floats | None = None  # (triangles, 3, 2); None for the mesh's own
    # Textures repeat, so UVs in any one square are kept, and moved by this for the bake alone.
    shift: tuple[float, float] = (0.0, 0.0)
    tiles: Indices | None = None  # for each triangle, if the UVs are a UDIM layout

    @property
    def tile_numbers(self) -> list[int]:
        return [FIRST_TILE] if self.tiles is None else np.unique(self.tiles).tolist()

    def corners(self, submesh: Submesh) -> Floats:
        """Its UVs as (triangles, 3, 2), whether they are new or not."""
        if self.uv is not None:
            return self.uv
        assert submesh.mesh.uv is not None
        return submesh.mesh.uv[submesh.triangles]

    def origin(self, tile: int) -> Floats:
        """The UV of a tile's lower left corner."""
        return np.asarray(tile_origin(tile) + self.shift, np.float32)


@dataclass(eq=False)
class TextureSet:
    """Submeshes that share their maps, or their factors."""

    name: str
    route: Route
    members: list[Submesh]
    # By member. Those of maps that have none are still to be packed.
    charts: dict[Submesh, Chart] = field(default_factory=dict)
    size: tuple[int, int] = (0, 0)
    is_atlas: bool = False  # whether it is named for itself, and not for an object
    grainy: Collection[Submesh] = ()  # the members with steep bumps within a texel
    aliases: bool = False  # whether the usual samples are too few for its detail

    @property
    def title(self) -> str:
        """For a warning, which must name the materials. The name of any other set has them."""
        materials = listed(each.material.name for each in self.members)
        return f"{self.name} ({materials})" if self.is_atlas else self.name

    @property
    def has_maps(self) -> bool:
        return self.route in (Route.MAPS, Route.CYCLES)

    @property
    def tiles(self) -> list[int]:
        found = {tile for chart in self.charts.values() for tile in chart.tile_numbers}
        return sorted(found) or [FIRST_TILE]

    @cached_property
    def repeats(self) -> bool:
        """Whether its UVs lie outside the unit square. Ask only once it has its charts."""
        return any(c.origin(tile).any() for c in self.charts.values() for tile in c.tile_numbers)


@dataclass(eq=False)
class Plan:
    """A scene, and what is to be done with it."""

    scene: Scene
    options: PlanOptions
    submeshes: Mapping[Instance, Mapping[SceneMaterial, Submesh]]
    sets: list[TextureSet] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was decided on the user's behalf
    warnings: list[Any] = field(default_factory=list)  # where the result may differ from the source

    @cached_property
    def set_of(self) -> dict[Submesh, TextureSet]:
        return {member: each for each in self.sets for member in each.members}

    @property
    def has_new_uv(self) -> bool:
        """Whether any maps lie on UVs that their meshes did not come with."""
        return any(chart.uv is not None for each in self.sets for chart in each.charts.values())

    def charts(self, instance: Instance) -> dict[Submesh, Chart]:
        """Of those of its submeshes that have maps."""
        owners = ((each, self.set_of[each]) for each in self.submeshes[instance].values())
        return {each: owner.charts[each] for each, owner in owners if owner.has_maps}

    def new_uv(self, instance: Instance, others: Floats | None = None) -> Floats | None:
        """The UV map to bake to, as (triangles, 3, 2), unless that is the mesh's own.

        Triangles without maps keep their place in `others`, or else in the mesh's own.
        """
        charts, mesh = self.charts(instance), instance.mesh
        if all(chart.uv is None for chart in charts.values()):
            return None
        own = (
            np.zeros((1, 2), np.float32)
            if mesh.uv is None
            else np.nan_to_num(mesh.uv, posinf=0, neginf=0)
        )
        uv = (own if others is None else others).take(mesh.triangles, axis=0, mode="clip")
        for submesh, chart in charts.items():
            uv[submesh.selection] = chart.corners(submesh)
        return uv
