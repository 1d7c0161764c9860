"""Which UVs are kept as they are, and islands for the rest. It cannot fail.

A set keeps its UVs only if all of it lies on one mesh. Otherwise its sound islands keep their
shapes, and are packed anew with those that had to be made.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..cache import cached
from ..geometry.mesh import Floats
from ..geometry.topology import Array, uv_areas
from ..geometry.transforms import proportions
from ..geometry.unwrap import Islands, Shape, unwrap
from ..geometry.uv_check import Fit, fit
from .dependence import follows_tangents
from .options import PlanOptions
from .plan import Chart, Submesh, TextureSet

_LEAST_AUTO_COVER = 0.25  # of its maps, below which Auto packs a mesh's own islands anew


def own_fit(submeshes: Sequence[Submesh], spare: bool = False) -> Fit:
    """How a mesh's own UVs, or its spare ones, hold some of its submeshes together."""
    mesh = submeshes[0].mesh

    def check() -> Fit:
        uv, triangles = mesh.spare_uv if spare else mesh.uv, _joined(submeshes)
        if uv is None or np.isnan(uv[triangles[:, 0]]).all():
            return fit(None, triangles, mesh.positions)
        is_finite = np.isfinite(uv.take(triangles, axis=0)).all()  # Other slots' need not be.
        return fit(
            np.nan_to_num(uv, posinf=0, neginf=0) if is_finite else uv, triangles, mesh.positions
        )

    return cached(("own fit", mesh.content, spare, *(each.slots for each in submeshes)), check)


def has_tiles(submesh: Submesh) -> bool:
    """Whether its own UVs are a UDIM layout."""
    uv = submesh.mesh.uv
    reaches_out = uv is not None and (uv.take(submesh.triangles, axis=0) > 1).any()
    return bool(reaches_out and own_fit([submesh]).tiles is not None)


def take_table(texture: TextureSet) -> bool:
    """Give a set its chart and its size, if its mesh came with both."""
    member = texture.members[0]
    if table := member.mesh.table:
        texture.charts[member], texture.size = Chart(table[0]), table[1]
    return bool(table)


def keep_uvs(texture: TextureSet, options: PlanOptions) -> None:
    """Give a set its charts, if UVs that its mesh has can hold it."""
    members = texture.members
    if _keep_earlier(texture):
        return
    if len({each.users[0] for each in members}) > 1 or (options.atlas and len(members) > 1):
        return
    mesh = members[0].mesh
    for uv, spare in ((mesh.uv, False), (mesh.spare_uv, True)):
        if uv is None or (found := own_fit(members, spare)).problems:
            continue
        is_free = options.is_auto and found.tiles is None and not kept_size(texture, options)
        if is_free and cover(uv, members) < _LEAST_AUTO_COVER:
            continue
        if options.atlas and found.tiles is not None:
            continue
        _give_charts(texture, [uv if spare else None] * len(members), found)
        return


def kept_size(texture: TextureSet, options: PlanOptions) -> tuple[int, int] | None:
    """That of the bake that its members lay on before, if Auto keeps it."""
    sizes = {each.earlier.size if each.earlier else None for each in texture.members}
    return sizes.pop() if options.is_auto and len(sizes) == 1 else None


def _keep_earlier(texture: TextureSet) -> bool:
    members, uvs = texture.members, []
    for earlier in (each.earlier for each in members):
        if earlier is None or earlier.uv is None or not earlier.keeps_layout:
            return False
        uvs.append(earlier.uv)
    pairs = list(zip(members, uvs, strict=True))
    corners = np.concatenate([uv[each.triangles] for each, uv in pairs]).reshape(-1, 2)
    points = np.concatenate([each.mesh.positions[each.triangles] for each in members])
    found = fit(corners, np.arange(len(corners)).reshape(-1, 3), points.reshape(-1, 3))
    if not found.problems:
        new = [None if np.array_equal(uv, each.mesh.uv) else uv for each, uv in pairs]  # type: ignore[arg-type]
        _give_charts(texture, new, found)
    return not found.problems


def _give_charts(texture: TextureSet, uvs: Sequence[Floats | None], found: Fit) -> None:
    """None stands for a mesh's own UVs."""
    ends = np.cumsum([len(each.selection) for each in texture.members])
    for each, uv, end in zip(texture.members, uvs, ends, strict=True):
        tiles = None if found.tiles is None else found.tiles[end - len(each.selection) : end]
        texture.charts[each] = Chart(None if uv is None else uv[each.triangles], found.shift, tiles)


def cover(uv: Floats, submeshes: Sequence[Submesh]) -> float:
    """The area of their triangles in a UV map of their mesh."""
    return float(np.abs(uv_areas(uv, _joined(submeshes))).sum())


def islands_for(submeshes: Sequence[Submesh], tick: Callable[[], None]) -> dict[Submesh, Islands]:
    """At the scale that each has in the world."""
    return dict(zip(submeshes, unwrap(list(map(_shape, submeshes)), tick), strict=True))


def _shape(submesh: Submesh) -> Shape:
    mesh, program = submesh.mesh, submesh.material.program
    scale = proportions(submesh.instance.matrix)
    # Rounded, so that turning or moving an object leaves its islands as they are.
    scale = (scale / scale.max()).round(4) * float(f"{scale.max():.4g}")
    return Shape(
        (mesh.positions @ scale).astype(np.float32),
        submesh.triangles,
        None if mesh.faces is None else mesh.faces[submesh.selection],
        mesh.uv,
        may_turn=program is None or not follows_tangents(program),
    )


def _joined(submeshes: Sequence[Submesh]) -> Array:
    return np.concatenate([each.triangles for each in submeshes])
