"""The islands' places. It is the last step, so that the gaps are right at the final size."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

import numpy as np

from ..edsl.errors import ShadeloomError
from ..geometry import packing
from ..geometry.unwrap import Islands
from ..geometry.uv_check import MAX_SIZE, size_for_density
from .plan import Chart, Submesh, TextureSet

_BEST_COVER = 0.95  # that a packing may reach, from which the search for a size starts


def pack(
    texture: TextureSet,
    islands: Mapping[Submesh, Islands],
    scales: Mapping[Submesh, float],
    tick: Callable[[], None],
) -> packing.Packed:
    """Give a set its charts, at its size. `scales` multiply the members' lengths."""
    members = texture.members
    packed = packing.pack(
        [islands[each] for each in members], [scales[each] for each in members], *texture.size, tick
    )
    texture.charts = {each: Chart(uv) for each, uv in zip(members, packed.uv, strict=True)}
    return packed


def pack_for_density(
    texture: TextureSet,
    islands: Mapping[Submesh, Islands],
    scales: Mapping[Submesh, float],
    density: float,
    tick: Callable[[], None],
) -> packing.Packed:
    """At the least power of two that leaves so many texels for each scene unit, gaps included."""
    area = sum(each.area * scales[each] ** 2 for each in texture.members)
    wanted = density * math.sqrt(area / _BEST_COVER)
    side = 1 << math.ceil(math.log2(max(wanted, 1)))
    while side <= MAX_SIZE:
        texture.size = side, side
        packed = pack(texture, islands, scales, tick)
        if not area or (packed.density >= density and packed.gap >= packing.GAP):
            return packed
        side *= 2
    raise ShadeloomError(
        f"{density:g} texels a unit need maps over {max(wanted, MAX_SIZE):.0f} wide, and the limit"
        f" is {MAX_SIZE}: lower the density"
    )


def kept_size_for_density(texture: TextureSet, density: float) -> tuple[int, int]:
    """For a set that has its charts. The fullest of its tiles decides."""
    sides = [1]
    for member, chart in texture.charts.items():
        mesh, wanted = member.mesh, density * math.sqrt(member.weight)
        points = mesh.positions[member.triangles].reshape(-1, 3)
        apart = np.arange(len(points)).reshape(-1, 3)
        for tile in chart.tile_numbers if member.area else ():
            some = apart if chart.tiles is None else apart[chart.tiles == tile]
            uv = chart.corners(member).reshape(-1, 2)
            sides.append(size_for_density(uv, some, points, wanted, member.instance.matrix))
    return max(sides), max(sides)
