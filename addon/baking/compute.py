"""The second step of a bake: from a plan to maps and PNG files. It needs no Blender.

It may run on any thread, and `progress` stops it by raising Cancelled.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...bake.baker import bake
from ...bake.density import sized_for
from ...bake.job import Part, Progress, Settings
from ...bake.maps import Maps
from ...bake.memory_check import require_room
from ...bake.sequence import share_of
from ...bake.vertex_colors import channel_colors, for_gltf
from ...bake.vertices import bake_vertices
from ...files.writing import distinct_names, system_errors
from ...geometry.atlas import pack_atlas
from ...geometry.mesh import Floats
from ...gltf.materials import alpha_mode
from ...loading.failures import script_errors
from .parts import Parts
from .plan import FIRST_TILE, Group, Plan, Result, Surface, TextureSet, refuse_warnings
from .texels import agree

_BAKING_SHARE = 0.8  # of a set's time; encoding takes the rest


class _Job(NamedTuple):
    """The groups that share a texture set, and for each tile the parts to bake."""

    name: str
    groups: list[Group]
    tiles: dict[int, list[Part]]
    repeats: bool = False


@system_errors()
def compute(plan: Plan, progress: Progress | None = None) -> Result:
    """Bake all that the plan asks for."""
    result = Result(plan, {}, {s: s.bake_uv for s in plan.surfaces}, list(plan.warnings))
    if plan.request.vertex_channel:
        return _paint(result, progress)
    jobs = _jobs(plan, result.bake_uv)
    names = distinct_names(job.name for job in jobs)
    every = [_settings(plan, name, job) for name, job in zip(names, jobs, strict=True)]
    require_room([each for job, each in zip(jobs, every, strict=True) for _ in job.tiles])
    done, total = 0, sum(len(job.tiles) for job in jobs)

    def report(share: float, stage: str) -> None:
        if progress:
            progress((done + share) / total, stage)

    for name, job, settings in zip(names, jobs, every, strict=True):
        maps = dict(job.groups[0].cycles_maps)
        for tile, parts in job.tiles.items():
            if parts:
                with script_errors():
                    maps[tile] = bake(parts, settings, lambda s, t: report(s * _BAKING_SHARE, t))
            result.warnings.extend(f"{name}: {warning}" for warning in maps[tile].warnings)
            done += 1
        refuse_warnings(plan.request, result.warnings)
        report(_BAKING_SHARE - 1, f"Encoding {name}")
        texture = _encode(name, job, maps, as_png=not plan.request.for_folder)
        result.textures.update(dict.fromkeys(job.groups, texture))
    return result


def _paint(result: Result, progress: Progress | None) -> Result:
    plan, request = result.plan, result.plan.request
    parts, members = Parts(plan), [(s, group) for s in plan.surfaces for group in s.groups]
    settings = replace(request.settings, frame=plan.frame, time=plan.time)
    for number, (surface, group) in enumerate(members):
        part, share = parts.of(surface, group, group.faces), 1 / len(members)
        with script_errors():
            values = bake_vertices(part, settings, share_of(progress, number * share, share))
        colors, maps, mode = for_gltf(values)
        if not request.for_export:
            colors = channel_colors(values, request.vertex_channel)
            maps = replace(maps, warnings=values.warnings)
        corners = result.colors.setdefault(surface, np.ones((len(surface.uv), 4), np.float32))
        corners[surface.triangles[surface.inside(group.faces)]] = colors[part.mesh.triangles]
        result.textures[group] = TextureSet(
            group.name, group.double_sided, {FIRST_TILE: maps}, {FIRST_TILE: {}}, mode, False
        )
        result.warnings.extend(f"{group.name}: {warning}" for warning in maps.warnings)
    refuse_warnings(request, result.warnings)
    return result


def _jobs(plan: Plan, bake_uv: dict[Surface, Floats]) -> list[_Job]:
    jobs, shared, parts = [], [], Parts(plan)
    for surface in plan.surfaces:
        for group in surface.groups:
            repeats = any(group.origin(tile).any() for tile in group.tiles)
            if group.material is None:
                jobs.append(_Job(group.name, [group], {tile: [] for tile in group.tiles}, repeats))
            elif plan.request.atlas:
                shared.append((surface, group, parts.of(surface, group, group.faces)))
            else:
                tiles = {
                    tile: [
                        _moved(parts.of(surface, group, group.faces_in(tile)), group.origin(tile))
                    ]
                    for tile in group.tiles
                }
                jobs.append(_Job(group.name, [group], tiles, repeats))
    return [_atlas(shared, plan.request.settings, bake_uv), *jobs] if shared else jobs


def _moved(part: Part, origin: Floats) -> Part:
    mesh = part.mesh
    return (
        replace(part, mesh=replace(mesh, bake_uv=mesh.bake_uv - origin)) if origin.any() else part
    )


def _atlas(
    members: list[tuple[Surface, Group, Part]], settings: Settings, bake_uv: dict[Surface, Floats]
) -> _Job:
    surfaces, groups, parts = map(list, zip(*members, strict=True))
    kept = {surface.continues for surface in surfaces}
    if None in kept or len(kept) < len(set(surfaces)):
        size = min(settings.width, settings.height)
        packed = pack_atlas([part.mesh for part in parts], [part.matrix for part in parts], size)
        parts = [replace(part, mesh=mesh) for part, mesh in zip(parts, packed, strict=True)]
        bake_uv |= {surface: surface.bake_uv.copy() for surface in set(surfaces)}
        for surface, group, mesh in zip(surfaces, groups, packed, strict=True):
            corners = surface.triangles[surface.inside(group.faces)]
            bake_uv[surface][corners] = mesh.bake_uv[mesh.triangles]
    return _Job("Atlas", groups, {FIRST_TILE: parts})


def _settings(plan: Plan, name: str, job: _Job) -> Settings:
    settings = replace(plan.request.settings, frame=plan.frame, time=plan.time)
    for texture in plan.earlier.textures.values() if plan.earlier and plan.request.density else ():
        if texture.name == name:
            height, width = next(iter(texture.maps.values())).images["base_color"].shape[:2]
            return replace(settings, width=width, height=height)
    parts = [part for parts in job.tiles.values() for part in parts]
    return sized_for(parts, settings, plan.request.density)


def _encode(name: str, job: _Job, tiles: dict[int, Maps], as_png: bool) -> TextureSet:
    if len(tiles) > 1:
        tiles = agree(tiles)
    files = {tile: maps.to_png() if as_png else {} for tile, maps in tiles.items()}
    mode = max(map(alpha_mode, tiles.values()), key=("OPAQUE", "MASK", "BLEND").index)
    double_sided = any(group.double_sided for group in job.groups)
    return TextureSet(name, double_sided, tiles, files, mode, job.repeats)
