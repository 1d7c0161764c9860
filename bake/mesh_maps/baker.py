"""Bakes the mesh maps of a plan's sets, on the sets' own UVs."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...edsl.calls.material import Material
from ...edsl.masks import reads_masks, reads_scene
from ...geometry.pairing import world_box
from ...geometry.topology import Array, uv_areas
from ...plan.mesh_maps import diagonal, id_colors, typical_size
from ...plan.plan import Plan, Submesh, TextureSet
from ...plan.scene import SceneMaterial
from ..baker import bake
from ..job import Part, Progress, Settings, share_of
from ..maps import Maps, MeshMap
from ..masks.bvh import build_bvh
from ..masks.geometry import in_world, outward
from ..parts import Parts
from . import shaders
from .joining import joined
from .light import LightBaker, Receiver, bake_light, light_map, triangles_in

Tiles = dict[int, MeshMap]
Wearing = Callable[[Submesh], tuple[Material, Mapping[str, Any]]]

_AO_REACH = 1 / 4  # of the typical object's diagonal
_CURVATURE_RADIUS, _LEAST_RADIUS = 1 / 100, 2  # of that diagonal, and in texels
_ONE_SAMPLE = ("ao", "thickness", "curvature", "id")  # They are smooth, or must not be blended.
_DARK = 1e-3  # of white
_WORK = {"ao": 8, "thickness": 3, "curvature": 2, "light": 40}  # against 1 for the others


class MeshMapBaker:
    """All sets get one distance for occlusion and one range for positions, so that they agree."""

    def __init__(self, plan: Plan, settings: Settings) -> None:
        self._plan, self._settings = plan, settings
        self._parts = Parts(plan, for_any_material=True)
        self.warnings: list[str] = []
        self._sets = [each for each in plan.sets if each.has_maps]

    def run(
        self, progress: Progress, light: LightBaker | None = None, normals: Wearing | None = None
    ) -> dict[TextureSet, dict[str, Tiles]]:
        """Light falls on the world normals that `normals` give, if they are not the mesh's."""
        names, done = self._plan.options.mesh_maps.names, 0.0
        found: dict[TextureSet, dict[str, Tiles]] = {each: {} for each in self._sets}
        for name in names if self._sets else ():
            share = _WORK.get(name, 1) / sum(_WORK.get(each, 1) for each in names)
            step, done = share_of(progress, done, share, f"{name}: "), done + share
            if name == "light":
                assert light is not None
                for texture, tiles in self._light(light, normals, step).items():
                    found[texture][name] = tiles
                continue
            for number, texture in enumerate(self._sets):
                part = share_of(step, number / len(self._sets), 1 / len(self._sets))
                found[texture][name] = self._shape_map(name, texture, part)
        return found

    def bake(
        self,
        texture: TextureSet,
        wearing: Wearing,
        progress: Progress,
        *,
        samples: int | None = None,
        from_high: bool = True,
    ) -> dict[int, Maps]:
        """A set with other materials on it, in 16 bits."""
        (width, height), samples = texture.size, samples or self._settings.samples
        sized = {"width": width, "height": height, "samples": samples, "bits": 16}
        settings, baked = replace(self._settings, height_map=False, **sized), {}  # type: ignore[arg-type]
        for number, tile in enumerate(texture.tiles):
            parts = []
            for member, chart in texture.charts.items():
                if tile in chart.tile_numbers:
                    shown = SceneMaterial(member.material.name, *wearing(member))
                    part = self._parts.in_tile(member, chart, tile, shown)
                    parts.append(part if from_high else replace(part, high=()))
            own = [each for each in parts if _sees_own_object(each)]
            parts = [*own, *joined([each for each in parts if not _sees_own_object(each)])]
            share = 1 / len(texture.tiles)
            baked[tile] = bake(parts, settings, share_of(progress, number * share, share))
        return baked

    def _shape_map(self, name: str, texture: TextureSet, progress: Progress) -> Tiles:
        wearing, facts = self._recipe(name, texture)
        baked = self.bake(texture, wearing, progress, samples=1 if name in _ONE_SAMPLE else None)
        width = 1 if name in ("ao", "curvature", "thickness") else 3
        texels = {tile: maps.images["orm"][..., :width].copy() for tile, maps in baked.items()}
        if name == "thickness":  # Only now is the deepest known.
            used = max(1, *(int(each.max()) for each in texels.values())) / 0xFFFF
            texels = {tile: np.rint(x / used).astype(np.uint16) for tile, x in texels.items()}
            facts = {"range": [0.0, facts["range"][1] * used]}
        return {tile: MeshMap(each, facts) for tile, each in texels.items()}

    def _recipe(self, name: str, texture: TextureSet) -> tuple[Wearing, dict[str, Any]]:
        """What gives a map, and what is said of it."""
        if name == "ao":
            reach = self._ao_distance

            def occluded(member: Submesh) -> tuple[Material, dict[str, Any]]:
                return shaders.ao, {"distance": reach, "only_local": member.instance.is_repeated}

            return occluded, {"distance": reach}
        if name == "curvature":
            radius = max(
                typical_size(texture.members) * _CURVATURE_RADIUS,
                _LEAST_RADIUS * _texel_size(texture),
            )
            facts = {"radius": radius, "range": [-1 / radius, 1 / radius]}
            return lambda _: (shaders.curvature, {"radius": radius}), facts
        if name == "thickness":
            depths = {each: diagonal(each.instance) for each in texture.members}
            top = max(depths.values()) or 1.0
            return lambda x: (shaders.thickness, {"distance": depths[x], "top": top}), {
                "range": [0.0, top]
            }
        if name == "id":
            colors = {key: "#" + bytes(x).hex() for key, x in id_colors(self._plan.scene).items()}
            return lambda _: (shaders.id_color, {}), {"colors": colors}
        if name == "world_normal":
            return lambda _: (shaders.world_normal, {}), {"range": [-1.0, 1.0]}
        low, high = self._bounds
        values = {"low": low, "extent": high - low}
        return lambda _: (shaders.position, values), {"range": [low.tolist(), high.tolist()]}

    @cached_property
    def _ao_distance(self) -> float:
        members = (member for each in self._sets for member in each.members)
        return self._plan.options.mesh_maps.ao_distance or _AO_REACH * typical_size(members)

    @cached_property
    def _bounds(self) -> Array:
        """Of all that is baked. A flat scene is given a depth, so that its range is one."""
        shown = (each for low in self._plan.scene.instances for each in (low, *low.high))
        low, high = world_box((each.mesh.positions, each.matrix) for each in shown)
        least = 1e-3 * ((high - low).max() or 1.0)
        return np.stack([low, np.maximum(high, low + least)])

    def _light(
        self, light: LightBaker, normals: Wearing | None, progress: Progress
    ) -> dict[TextureSet, Tiles]:
        receivers, quiet = {}, share_of(progress, 0, 0)
        points = np.concatenate(
            [
                in_world(each.mesh.positions, each.matrix)[
                    outward(each.mesh.triangles, each.matrix)
                ]
                for each in self._plan.scene.instances
            ]
        ).reshape(-1, 3)
        solids = {"tree": build_bvh(points, np.arange(len(points)).reshape(-1, 3))}
        for texture in self._sets:
            wearing = normals or (lambda _: (shaders.world_normal, {}))
            facing = self.bake(texture, wearing, quiet, from_high=not normals)
            buried = self.bake(
                texture, lambda _: (shaders.buried, solids), quiet, samples=1, from_high=False
            )
            is_bumpy = bool(normals) or any(each.instance.high for each in texture.members)
            for tile in texture.tiles:
                receivers[texture, tile] = Receiver(
                    *triangles_in(texture, tile),
                    normal_image=MeshMap(facing[tile].images["orm"][..., :3]).shares() * 2 - 1,
                    is_bumpy=is_bumpy,
                    buried=buried[tile].images["orm"][..., 0] > 0x7FFF,
                )
        lit = bake_light(light, list(receivers.values()), self._settings.margin, progress)
        found = dict(zip(receivers, lit, strict=True))
        if max(float(each.mean()) for each in lit) < _DARK:
            self.warnings.append(
                "Almost no light reaches the surfaces, so its bake is black: add a lamp or a world"
            )
        return {
            each: light_map({tile: found[each, tile] for tile in each.tiles}) for each in self._sets
        }


def _sees_own_object(part: Part) -> bool:
    program = part.material.program_for(part.values)
    return reads_masks(program) and not reads_scene(program)


def _texel_size(texture: TextureSet) -> float:
    """In the world, on average."""
    uv = np.concatenate([chart.corners(member) for member, chart in texture.charts.items()])
    cover = np.abs(uv_areas(uv.reshape(-1, 2), np.arange(3 * len(uv)).reshape(-1, 3))).sum()
    area = sum(member.area for member in texture.members)
    return math.sqrt(area / (cover * math.prod(texture.size))) if cover else 0.0


def with_mesh_maps(maps: Maps, found: Mapping[str, MeshMap]) -> Maps:
    """For a folder. Occlusion goes into the ORM map too, where engines look for it."""
    maps = replace(maps, mesh_maps=found)
    if "ao" not in found:
        return maps
    orm = maps.images["orm"].copy()
    orm[..., :1] = np.rint(orm[..., :1] * found["ao"].shares())
    constants = {name: value for name, value in maps.constants.items() if name != "occlusion"}
    return replace(maps, images={**maps.images, "orm": orm}, constants=constants)
