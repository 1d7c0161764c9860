"""A finished bake, which has not been written anywhere yet."""

from __future__ import annotations

from collections.abc import Container, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..geometry.mesh import Floats
from ..geometry.topology import Array
from ..geometry.transforms import flat_axes, mirrors
from ..geometry.uv_check import FIRST_TILE
from ..naming import distinct_names
from ..plan.dependence import is_directed
from ..plan.earlier import Painting
from ..plan.image_maps import ImageMaps
from ..plan.plan import Plan, Submesh, TextureSet
from ..plan.scene import Instance, SceneMaterial
from ..plan.share import stretch_of
from .maps import MAPS, Maps


@dataclass(eq=False)
class BakedSet:
    """The maps of one set, for each UDIM tile. All tiles have the same constants."""

    planned: TextureSet
    maps: dict[int, Maps]
    alpha_mode: str  # as in glTF
    files: dict[int, dict[str, bytes]] = field(default_factory=dict)  # PNGs, once encoded
    painting: Painting = field(default_factory=dict)  # a person's, which the maps show
    in_images: Mapping[str, ImageMaps] = field(default_factory=dict)  # by the name of a map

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
    in_images: dict[ImageMaps, BakedSet] = field(default_factory=dict)
    _looks: dict[Hashable, BakedSet] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        return self.plan.notes

    def of(self, submesh: Submesh) -> BakedSet:
        return self.baked[self.plan.set_of[submesh]]

    def look_of(self, material: SceneMaterial, submesh: Submesh) -> BakedSet:
        """The submesh's set, with those maps in it that the material has in its images' space."""
        baked = self.of(submesh)
        if (key := (baked, *material.image_maps)) not in self._looks:
            for own in material.image_maps:
                baked = _with_maps(baked, own, self.in_images[own])
            self._looks[key] = baked
        return self._looks[key]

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


def _with_maps(baked: BakedSet, own: ImageMaps, taken: BakedSet) -> BakedSet:
    channels = {slot.channel for name in own.maps for slot in MAPS[name]}

    def joined(old: Mapping[str, Any], new: Mapping[str, Any], names: Container[str]) -> Any:
        kept = {name: value for name, value in old.items() if name not in names}
        return kept | {name: value for name, value in new.items() if name in names}

    new, maps = taken.first, {}
    for tile, old in baked.maps.items():
        maps[tile] = (
            new
            if own.has_all_constants
            else replace(
                old,
                images=joined(old.images, new.images, own.maps),
                constants=joined(old.constants, new.constants, channels),
                scales=joined(old.scales, new.scales, channels),
                emission_tint=(new if "emission" in channels else old).emission_tint,
            )
        )
    return replace(
        baked,
        maps=maps,
        alpha_mode=taken.alpha_mode if "alpha" in channels else baked.alpha_mode,
        files={
            tile: joined(x, taken.files[FIRST_TILE], own.maps) for tile, x in baked.files.items()
        },
        in_images={**baked.in_images, **dict.fromkeys(own.maps, own)},
    )


def _by_tile(named: list[tuple[str, BakedSet]]) -> dict[str, Maps]:
    return {
        name if list(baked.maps) == [FIRST_TILE] else f"{name}.{tile}": maps
        for name, (_, baked) in zip(distinct_names(name for name, _ in named), named, strict=True)
        for tile, maps in baked.maps.items()
    }
