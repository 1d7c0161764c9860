"""Later frames of a range lie on the first one's UVs, and have its sizes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from .plan import Chart, Plan, Route, Submesh, TextureSet
from .scene import Instance, SceneMaterial
from .share import Places


def places_of(submeshes: Mapping[Instance, Mapping[SceneMaterial, Submesh]]) -> Places:
    """Each submesh by where it is used, which is the same at every frame."""
    return {
        (user.key, each.slots): each for user, worn in submeshes.items() for each in worn.values()
    }


def kept_sets(first: Plan, now: Places) -> list[TextureSet]:
    """Those of the first frame's sets on new UVs whose members all still have their faces."""
    kept = []
    for old in first.sets:
        if not any(chart.uv is not None for chart in old.charts.values()):
            continue
        heirs = [{now.get((user.key, each.slots)) for user in each.users} for each in old.members]
        members = [heir for found in heirs for heir in found if heir]
        if len(members) == len(heirs) == sum(map(len, heirs)):
            pairs = list(zip(old.members, members, strict=True))
            if all(_continues(before, after, old.route) for before, after in pairs):
                charts = {
                    after: _carried(old.charts[before], before, after) for before, after in pairs
                }
                kept.append(replace(old, members=members, charts=charts))
    return kept


def _continues(before: Submesh, after: Submesh, route: Route) -> bool:
    old, new = before.mesh, after.mesh
    return (
        (after.material.shader is None) == (route is Route.CYCLES)
        and len(old.positions) == len(new.positions)
        and np.array_equal(old.slots, new.slots)
        and np.array_equal(old.faces, new.faces)  # type: ignore[arg-type]
    )


def _carried(chart: Chart, before: Submesh, after: Submesh) -> Chart:
    """Blender may cut a polygon along another diagonal as it bends."""
    if chart.uv is None or np.array_equal(before.triangles, after.triangles):
        return chart
    at_corners = np.zeros((len(before.mesh.positions), 2), np.float32)
    at_corners[before.triangles] = chart.uv
    return Chart(at_corners[after.triangles], chart.shift, chart.tiles)
