"""A finished bake, which has not been written anywhere yet."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..geometry.mesh import Floats
from ..geometry.topology import Array
from ..geometry.transforms import flat_axes, mirrors
from ..geometry.uv_check import FIRST_TILE
from ..naming import distinct_names
from ..plan.dependence import is_directed
from ..plan.earlier import Painting
from ..plan.plan import Plan, Submesh, TextureSet
from ..plan.scene import Instance
from ..plan.share import stretch_of
from .maps import Maps


@dataclass(eq=False)
class BakedSet:
    """The maps of one set, for each UDIM tile. All tiles have the same constants."""

    planned: TextureSet
    maps: dict[int, Maps]
    alpha_mode: str  # as in glTF
    files: dict[int, dict[str, bytes]] = field(default_factory=dict)  # PNGs, once encoded
    painting: Painting = field(default_factory=dict)  # a person's, which the maps show

    @property
    def name(self) -> str:
        return self.planned.name

    @property
    def first(self) -> Maps:
        return next(iter(self.maps.values()))


@dataclass(eq=False)
class BakeResult:
    """What a plan gave."""

    plan: Plan
    warnings: list[Any]
    baked: dict[TextureSet, BakedSet] = field(default_factory=dict)
    # For a bake to vertices: RGBA, as (triangles, 3, 4). The sets then have only constants.
    colors: dict[Submesh, Floats] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        return self.plan.notes

    def of(self, submesh: Submesh) -> BakedSet:
        return self.baked[self.plan.set_of[submesh]]

    @property
    def sets(self) -> dict[str, Maps]:
        """The maps that are not flat colours, by name. A UDIM set's end in their tiles' numbers."""
        return _by_tile(
            [(each.name, each) for each in self.baked.values() if each.planned.has_maps]
        )

    @property
    def folder_sets(self) -> dict[str, Maps]:
        """All maps, under the name of each mesh that has them, however the plan shares them."""
        named: dict[Any, tuple[str, BakedSet]] = {}
        for instance, worn in self.plan.submeshes.items():
            for submesh in worn.values():
                baked = self.of(submesh)
                if baked.planned.is_atlas:
                    named.setdefault(baked, (baked.name, baked))
                elif baked.first.images:
                    label = instance.labels[submesh.slots[0]]
                    named.setdefault((instance.mesh, baked), (label, baked))
        return _by_tile(list(named.values()))

    def applied_scale(self, instance: Instance) -> Array | None:
        """The scale that an export must move into an instance's mesh, for its maps to be right.

        A mirror goes there too, as a negative scale on all axes, since some viewers turn the
        bitangent the wrong way under one.
        """
        directed = (
            self.of(submesh).planned.has_maps
            and any(m.is_directed for m in self.of(submesh).maps.values())
            for material, submesh in self.plan.submeshes[instance].items()
            if instance.high or material.program is None or is_directed(material.program)
        )
        if not instance.may_stretch or flat_axes(instance.placed) > 1 or not any(directed):
            return None
        stretch = stretch_of(instance, self.plan.options)
        if mirrors(instance.matrix):
            return -np.ones(3) if stretch is None else -stretch
        return stretch


def _by_tile(named: list[tuple[str, BakedSet]]) -> dict[str, Maps]:
    return {
        name if list(baked.maps) == [FIRST_TILE] else f"{name}.{tile}": maps
        for name, (_, baked) in zip(distinct_names(name for name, _ in named), named, strict=True)
        for tile, maps in baked.maps.items()
    }
