"""The one planner: share, route, group, chart, size and pack, in that order."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from ..edsl.errors import ShadeloomError
from ..geometry.packing import GAP, Packed
from ..geometry.topology import uv_areas
from ..naming import distinct_names, listed
from . import chart, detail, frames, pack, size
from .group import group
from .mesh_maps import sharing_warnings
from .options import PlanOptions
from .plan import Plan, Probe, Submesh, TextureSet
from .route import Findings, route_of
from .scene import Scene
from .share import pose_warnings, share
from .unwrapping import IslandsFor, unwrapping_ahead

_CRAMPED = 0.01  # of its maps


def make_plan(
    scene: Scene,
    options: PlanOptions,
    probe: Probe,
    first: Plan | None = None,
    tell: Callable[[str], None] = lambda _stage: None,
) -> Plan:
    """`first` is the plan of the first frame of a range. `tell` may raise, to cancel."""
    if unknown := options.weights.keys() - {each.name for each in scene.instances}:
        raise ShadeloomError(f"nothing named {min(unknown)!r} is baked, so it takes no weight")
    tell("Planning")
    worn = share(scene, options, frames.places_of(first.submeshes) if first else {})
    plan = Plan(scene, options, worn, [], [*scene.notes], [*scene.warnings, *pose_warnings(scene)])
    plan.warnings += sharing_warnings(scene, options.mesh_maps)
    kept = frames.kept_sets(first, frames.places_of(worn)) if first else []
    settled = {member for each in kept for member in each.members}
    every = dict.fromkeys(submesh for each in worn.values() for submesh in each.values())
    submeshes = [submesh for submesh in every if submesh not in settled]
    findings = Findings(submeshes, probe)
    with unwrapping_ahead(submeshes, options, lambda: tell("Unwrapping")) as islands_for:
        routes = {submesh: route_of(submesh, options, findings) for submesh in submeshes}
        sets = group(routes, options, findings)
        order = {submesh: number for number, submesh in enumerate(every)}
        plan.sets = sorted([*kept, *sets], key=lambda each: order[each.members[0]])
        for each, name in zip(plan.sets, distinct_names(s.name for s in plan.sets), strict=True):
            each.name = name
        _lay_out(plan, [each for each in sets if each.has_maps], first, findings, islands_for, tell)
    return plan


def _lay_out(
    plan: Plan,
    sets: Sequence[TextureSet],
    first: Plan | None,
    findings: Findings,
    islands_for: IslandsFor,
    tell: Callable[[str], None],
) -> None:
    options = plan.options
    sets = [each for each in sets if not chart.take_table(each)]
    for each in sets:
        chart.keep_uvs(each, options)
    _warn_of_cramped(plan, sets)
    moved = [each for each in sets if not each.charts]
    loose = [member for each in moved for member in each.members]
    sizes = {each: options.size or chart.kept_size(each, options) for each in sets}
    members = [member for each in sets if not sizes[each] for member in each.members]
    texels = size.auto_texels(members, options.atlas) if options.is_auto and members else {}
    texels = texels if options.atlas else detail.follow_detail(texels, findings.detail)
    islands, scales = islands_for(loose), _scales(loose, texels)
    earlier = {each.name: each.size for each in first.sets if each.has_maps} if first else {}

    def tick() -> None:
        tell("Packing")

    packed: Packed | None
    for each in sets:
        if options.density and each.name not in earlier and not each.charts:
            packed = pack.pack_for_density(each, islands, scales, options.density, tick)
        else:
            if options.density:
                each.size = earlier.get(each.name) or pack.kept_size_for_density(
                    each, options.density
                )
            else:
                each.size = sizes[each] or size.auto_size(each, texels, islands)
            packed = None if each.charts else pack.pack(each, islands, scales, tick)
        if packed and packed.gap < GAP:
            plan.notes.append(
                f"{each.name}: its islands are too many for {each.size[0]}x{each.size[1]} texels,"
                " and lie close enough to bleed into each other. Bake larger maps"
            )
    for each in sets if options.is_auto or (options.for_gltf and options.is_filtered) else ():
        _weigh_detail(plan, each, findings)
    _tell_of_new_uvs(plan, moved, is_later_frame=first is not None)


def _weigh_detail(plan: Plan, texture: TextureSet, findings: Findings) -> None:
    """Now that the size of each member's texels is known."""
    found = {}
    for member, own in texture.charts.items():
        uv = own.corners(member).reshape(-1, 2)
        cover = np.abs(uv_areas(uv, np.arange(len(uv)).reshape(-1, 3))).sum()
        if cover and (measured := findings.detail(member)):
            found[member] = measured, math.sqrt(member.area / cover / math.prod(texture.size))
    texture.grainy = {member for member, (each, at) in found.items() if each.has_grain(at)}
    texture.aliases = any(each.aliases(at) for each, at in found.values())
    lost = {}
    for member, (each, at) in found.items() if plan.options.is_auto else ():
        alone = 2 ** round(math.log2(max(math.sqrt(member.area) / at, 1)))
        if side := detail.size_to_hold(each, at, alone):
            lost[member] = side
    if lost:
        names, side = listed([each.users[0].name for each in lost]), max(lost.values())
        plan.notes.append(f"{names}: some detail is lost. A size of {side} would hold it")


def _scales(submeshes: Iterable[Submesh], texels: Mapping[Submesh, float]) -> dict[Submesh, float]:
    """Of their lengths, within a set."""
    return {
        each: math.sqrt(texels[each] / each.area if each in texels and each.area else each.weight)
        for each in submeshes
    }


def _warn_of_cramped(plan: Plan, sets: Iterable[TextureSet]) -> None:
    cramped = [
        each.name
        for each in sets
        if each.charts and (uv := each.members[0].mesh.uv) is not None
        if all(found.uv is None for found in each.charts.values())
        if 0 < chart.cover(uv, each.members) < _CRAMPED
    ]
    if cramped:
        plan.warnings.append(
            f"{listed(cramped)}: the UVs cover under {_CRAMPED:.0%} of the maps, so the bake is "
            "coarse. Enlarge the islands, or leave the size at Auto"
        )


def _tell_of_new_uvs(plan: Plan, moved: Sequence[TextureSet], is_later_frame: bool) -> None:
    by_cause: dict[str, list[str]] = {}
    for each in moved:
        for submesh in each.members:
            problems = () if each.is_atlas else chart.own_fit([submesh]).problems
            cause = (
                f"the UVs are {' and '.join(problems)}"
                if problems
                else "the islands are packed anew"
            )
            by_cause.setdefault(cause, []).extend(user.name for user in submesh.users)
    for cause, names in by_cause.items():
        if is_later_frame:
            plan.warnings.append(
                f"{listed(names)}: its faces change between frames, and so do the new UVs that the"
                " maps lie on. Give it sound UVs of its own"
            )
        else:
            name = plan.scene.new_uv_name
            plan.notes.append(f"{listed(names)}: {cause}, so the bake uses a new UV map, {name}")
