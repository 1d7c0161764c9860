"""A plan as a user sees it, before anything is baked."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..geometry.topology import uv_areas
from ..naming import counted, listed
from .plan import Plan, Probe, Route, TextureSet
from .route import Findings

_CYCLES_MAPS = ("base_color", "orm", "normal")  # which cannot be probed
_BYTES_A_TEXEL = 4 * 4 / 3  # of RGBA with its mip levels


def describe(plan: Plan, probe: Probe) -> dict[str, Any]:
    """As plain JSON. docs/command-line.md lists the fields."""
    findings = Findings(list(plan.set_of), probe)
    sets = [_of_set(each, findings) for each in plan.sets if each.has_maps]
    plain = {route: [s for s in plan.sets if s.route is route] for route in Route}
    shared = [each for each in plan.set_of if len(each.users) > 1 and plan.set_of[each].has_maps]
    worn = dict.fromkeys(material for each in plan.submeshes.values() for material in each)
    in_images = list(dict.fromkeys(each.name for each in worn if each.image_maps))
    return {
        "sets": sets,
        "shared": [[user.name for user in each.users] for each in shared],
        "images": in_images,
        "factors": [
            each for each in _materials(plan, plain[Route.FACTORS]) if each not in in_images
        ],
        "vertex_colors": _materials(plan, plain[Route.VERTICES]),
        "unchanged": list(plan.scene.plain_materials),
        "gpu_bytes": sum(each["gpu_bytes"] for each in sets),
    }


def summary(described: Mapping[str, Any]) -> str:
    """One line."""
    if not described["sets"]:
        return "No maps"
    memory = described["gpu_bytes"] / 2**20
    return f"{counted(len(described['sets']), 'set')} of maps, {memory:.3g} MiB of GPU memory"


def lines(described: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Pairs of a heading and what there is to say of it."""
    for each in described["sets"]:
        tiles = f" in {each['tiles']} tiles" * (each["tiles"] > 1)
        facts = [
            "{}x{}".format(*each["size"]) + tiles,
            " + ".join(each["maps"]) or "no channel varies",
            f"{each['uv']} UVs that fill {each['cover']:.0%}",
            *["baked by Cycles"] * each["cycles"],
        ]
        yield each["name"], f"{', '.join(facts)}; for {listed(each['materials'])}"
    for names in described["shared"]:
        yield "Shared", listed(names)
    titles = {
        "images": "In their images' space",
        "factors": "Factors",
        "vertex_colors": "Vertex colours",
        "unchanged": "Unchanged",
    }
    yield from ((title, listed(described[key])) for key, title in titles.items() if described[key])


def _of_set(texture: TextureSet, findings: Findings) -> dict[str, Any]:
    is_traced, members = texture.route is Route.MAPS, texture.members
    found = [findings.of(each) for each in members] if is_traced else []
    maps = list(dict.fromkeys(name for each in found for name in each.maps))
    if len({each.material.look for each in members}) > 1:  # Their factors differ too.
        maps = list(dict.fromkeys(["base_color", "orm", *maps]))
    maps = [name for name in maps if name not in members[0].material.maps_in_images]
    maps = maps if is_traced else list(_CYCLES_MAPS)
    is_new = any(chart.uv is not None for chart in texture.charts.values())
    tiles, (width, height) = len(texture.tiles), texture.size
    return {
        "name": texture.name,
        "size": [width, height],
        "tiles": tiles,
        "maps": maps,
        "features": list(dict.fromkeys(name for each in found for name in each.features)),
        "uv": "new" if is_new else "own",
        "cover": round(_cover(texture) / tiles, 3),
        "cycles": not is_traced,
        "materials": list(dict.fromkeys(each.material.name for each in members)),
        "objects": list(dict.fromkeys(user.name for each in members for user in each.users)),
        "gpu_bytes": round(width * height * tiles * len(maps) * _BYTES_A_TEXEL),
    }


def _cover(texture: TextureSet) -> float:
    uv = np.concatenate([chart.corners(member) for member, chart in texture.charts.items()])
    return float(np.abs(uv_areas(uv.reshape(-1, 2), np.arange(3 * len(uv)).reshape(-1, 3))).sum())


def _materials(plan: Plan, sets: list[TextureSet]) -> list[str]:
    members = {member for each in sets for member in each.members}
    worn = (pair for each in plan.submeshes.values() for pair in each.items())
    return list(dict.fromkeys(material.name for material, submesh in worn if submesh in members))
