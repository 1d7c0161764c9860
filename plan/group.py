"""Which submeshes go on one set of maps.

An atlas takes only those that need the same features of glTF, so glass never joins walls. Without
an atlas or the Auto size, each material on each object has a set of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from .chart import has_tiles, own_fit
from .options import PlanOptions
from .plan import Route, Submesh, TextureSet
from .route import Findings, look_of

ATLAS = "Atlas"
_UNREMARKABLE = ("specular", "ior")  # features that are left out of a name


def group(
    routes: Mapping[Submesh, Route], options: PlanOptions, findings: Findings
) -> list[TextureSet]:
    """The sets, with their members alone. Their names need not differ yet."""

    def taking(route: Route) -> list[Submesh]:
        return [submesh for submesh in routes if routes[submesh] is route]

    kept = _by((s for s in taking(Route.MAPS) if _stays_together(s, options)), _earlier_maps)
    settled = {submesh for members in kept for submesh in members}
    baked = [submesh for submesh in taking(Route.MAPS) if submesh not in settled]
    joined = baked if options.atlas or options.is_auto else []
    if not options.atlas:  # An artist's UDIM tiles say how many texels they want.
        joined = [submesh for submesh in joined if not has_tiles(submesh)]
    in_atlas = set(joined)
    apart = _by((submesh for submesh in baked if submesh not in in_atlas), _object)
    constant = _by(taking(Route.FACTORS), lambda each: (look_of(each), each.material.double_sided))
    return [
        *_atlases(joined, options, findings),
        *(_as_before(members) for members in kept),
        *(_named(members, Route.MAPS) for alike in apart for members in _fitting(alike)),
        *(_named([submesh], Route.CYCLES) for submesh in taking(Route.CYCLES)),
        *(_named([submesh], Route.VERTICES) for submesh in taking(Route.VERTICES)),
        *(_named(members, Route.FACTORS) for members in constant),
    ]


def _stays_together(submesh: Submesh, options: PlanOptions) -> bool:
    """Whether it stays on one set with those that it was baked with before."""
    earlier = submesh.earlier
    if earlier is None:
        return False
    return earlier.keeps_layout if options.atlas else bool(options.is_auto and earlier.size)


def _earlier_maps(submesh: Submesh) -> Hashable:
    return submesh.earlier and submesh.earlier.maps


def _as_before(members: list[Submesh]) -> TextureSet:
    is_atlas = len({_object(each) for each in members}) > 1
    return TextureSet(
        ATLAS if is_atlas else members[0].label, Route.MAPS, members, is_atlas=is_atlas
    )


def _atlases(
    submeshes: Sequence[Submesh], options: PlanOptions, findings: Findings
) -> list[TextureSet]:
    differ = len({look_of(submesh) for submesh in submeshes}) > 1

    def features(submesh: Submesh) -> Hashable:
        finding = findings.of(submesh)[:2] if differ else None
        return finding, submesh.material.double_sided, submesh.material.maps_in_images

    sets = []
    for members in _by(submeshes, features):
        if len(members) == 1 and not options.atlas:
            sets.append(_named(members, Route.MAPS))
        else:
            found = findings.of(members[0]).features if differ else ()
            name = " ".join([ATLAS, *(word for word in found if word not in _UNREMARKABLE)])
            sets.append(TextureSet(name, Route.MAPS, members, is_atlas=True))
    if options.atlas and len(sets) == 1:
        sets[0].name = ATLAS
    return sets


def _fitting(submeshes: Sequence[Submesh]) -> list[list[Submesh]]:
    """Submeshes of one name share a set where their UVs let them, as do all that need new ones."""
    if len(submeshes) == 1 or not own_fit(submeshes).problems:
        return [list(submeshes)]
    groups: list[list[Submesh]] = []
    unsound = []
    for submesh in submeshes:
        if own_fit([submesh]).problems:
            unsound.append(submesh)
        elif groups and not own_fit([*groups[-1], submesh]).problems:
            groups[-1].append(submesh)
        else:
            groups.append([submesh])
    return [*groups, unsound] if unsound else groups


def _object(submesh: Submesh) -> Hashable:
    return submesh.users[0], submesh.label


def _named(members: list[Submesh], route: Route) -> TextureSet:
    return TextureSet(members[0].label, route, members)


def _by(submeshes: Iterable[Submesh], key: Callable[[Submesh], Hashable]) -> list[list[Submesh]]:
    groups: dict[Hashable, list[Submesh]] = {}
    for submesh in submeshes:
        groups.setdefault(key(submesh), []).append(submesh)
    return list(groups.values())
