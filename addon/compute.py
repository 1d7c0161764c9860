"""The second step of a bake: from a plan to maps and PNG files. It needs no Blender.

It may run on any thread, and `progress` stops it by raising Cancelled.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from ..bake.atlas import pack_atlas
from ..bake.baker import bake
from ..bake.files import distinct_names
from ..bake.job import Part, Progress, Settings
from ..bake.maps import Maps
from ..bake.mesh import Floats, Mesh
from ..bake.png import encode_map
from ..bake.tangents import build_mesh
from ..bake.uv_check import size_for_density
from ..edsl.errors import ShadeloomError
from ..gltf.bake import MAX_TEXELS
from ..gltf.materials import alpha_mode
from ..loading.failures import script_errors
from . import stretch
from .plan import FIRST_TILE, Group, Plan, Request, Result, Surface, TextureSet, refuse_warnings
from .texels import agree

_BAKING_SHARE = 0.8  # of a set's time; encoding takes the rest


class _Job(NamedTuple):
    """The groups that share a texture set, and for each tile the parts to bake."""

    name: str
    groups: list[Group]
    tiles: dict[int, list[Part]]
    repeats: bool = False


def compute(plan: Plan, progress: Progress | None = None) -> Result:
    """Bake all that the plan asks for."""
    result = Result(plan, {}, {s: s.bake_uv for s in plan.surfaces}, list(plan.warnings))
    jobs = _jobs(plan, result.bake_uv)
    _require_room(jobs, plan.request)
    names = distinct_names(job.name for job in jobs)
    done, total = 0, sum(len(job.tiles) for job in jobs)

    def report(share: float, stage: str) -> None:
        if progress:
            progress((done + share) / total, stage)

    for name, job in zip(names, jobs, strict=True):
        maps = dict(job.groups[0].cycles_maps)
        settings = _settings(plan.request, job)
        for tile, parts in job.tiles.items():
            if parts:
                with script_errors():
                    maps[tile] = bake(parts, settings, lambda s, t: report(s * _BAKING_SHARE, t))
            result.warnings.extend(f"{name}: {warning}" for warning in maps[tile].warnings)
            done += 1
        refuse_warnings(plan.request, result.warnings)
        report(_BAKING_SHARE - 1, f"Encoding {name}")
        texture = _encode(name, job, maps)
        result.textures.update(dict.fromkeys(job.groups, texture))
    return result


def _require_room(jobs: list[_Job], request: Request) -> None:
    texels = count = 0
    for job in jobs:
        settings = _settings(request, job)
        count += len(job.tiles)
        texels += len(job.tiles) * settings.width * settings.height
    if texels > MAX_TEXELS:
        raise ShadeloomError(
            f"This needs {count} sets of maps, too many at this size: use one atlas or smaller maps"
        )


def _jobs(plan: Plan, bake_uv: dict[Surface, Floats]) -> list[_Job]:
    jobs, shared = [], []
    for surface in plan.surfaces:
        mesh = _mesh(surface)
        for group in surface.groups:
            repeats = any(group.origin(tile).any() for tile in group.tiles)
            if group.material is None:
                jobs.append(_Job(group.name, [group], {tile: [] for tile in group.tiles}, repeats))
            elif plan.request.atlas:
                shared.append((surface, group, mesh.select(_inside(surface, group.faces))))
            else:
                tiles = {tile: [_tile_part(surface, group, mesh, tile)] for tile in group.tiles}
                jobs.append(_Job(group.name, [group], tiles, repeats))
    return [_atlas(shared, plan.request.settings, bake_uv), *jobs] if shared else jobs


def _mesh(surface: Surface) -> Mesh:
    positions: Any = surface.positions
    normals: Any = surface.normals
    if surface.stretch is not None:
        positions, normals = positions * surface.stretch, normals / surface.stretch
    coordinates = surface.bake_uv, surface.uv, surface.generated
    return build_mesh(surface.triangles, positions, normals, *coordinates, surface.attributes)[0]


def _matrix(surface: Surface) -> Any:
    return surface.matrix if surface.stretch is None else surface.matrix / (*surface.stretch, 1)


def _inside(surface: Surface, faces: Any) -> Any:
    return faces[surface.corner_faces[surface.triangles[:, 0]]]


def _part(surface: Surface, group: Group, mesh: Mesh) -> Part:
    assert group.material is not None
    if surface.stretch is None:
        return Part(mesh, group.material, group.values, surface.matrix)
    values = {**group.values, stretch.PARAMETER: surface.stretch}
    return Part(mesh, stretch.Unstretched(group.material), values, _matrix(surface))


def _tile_part(surface: Surface, group: Group, mesh: Mesh, tile: int) -> Part:
    mesh = mesh.select(_inside(surface, group.faces_in(tile)))
    if (origin := group.origin(tile)).any():
        mesh = replace(mesh, bake_uv=mesh.bake_uv - origin)
    return _part(surface, group, mesh)


def _atlas(
    members: list[tuple[Surface, Group, Mesh]], settings: Settings, bake_uv: dict[Surface, Floats]
) -> _Job:
    packed = pack_atlas(
        [mesh for _, _, mesh in members],
        [_matrix(surface) for surface, _, _ in members],
        min(settings.width, settings.height),
    )
    parts = []
    for (surface, group, _), mesh in zip(members, packed, strict=True):
        bake_uv[surface] = uv = bake_uv[surface].copy()
        uv[surface.triangles[_inside(surface, group.faces)]] = mesh.bake_uv[mesh.triangles]
        parts.append(_part(surface, group, mesh))
    return _Job("Atlas", [group for _, group, _ in members], {FIRST_TILE: parts})


def _settings(request: Request, job: _Job) -> Settings:
    if not request.density:
        return request.settings
    sizes = (
        size_for_density(
            part.mesh.bake_uv,
            part.mesh.triangles,
            part.mesh.positions,
            request.density,
            part.matrix,
        )
        for parts in job.tiles.values()
        for part in parts
    )
    size = max(sizes, default=request.settings.width)
    return replace(request.settings, width=size, height=size)


def _encode(name: str, job: _Job, tiles: dict[int, Maps]) -> TextureSet:
    if len(tiles) > 1:
        tiles = agree(tiles)
    files = {
        tile: {key: encode_map(maps, key) for key in _textured(maps)}
        for tile, maps in tiles.items()
    }
    mode = max(map(alpha_mode, tiles.values()), key=("OPAQUE", "MASK", "BLEND").index)
    double_sided = any(group.double_sided for group in job.groups)
    return TextureSet(name, double_sided, tiles, files, mode, job.repeats)


def _textured(maps: Maps) -> list[str]:
    # glTF has no factor for occlusion, so even a constant one needs its texture.
    occluded = maps.constants.get("occlusion") != 1
    return [key for key in maps.images if maps.needs_texture(key) or (key == "orm" and occluded)]
