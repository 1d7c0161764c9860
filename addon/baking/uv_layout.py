"""Choosing the UV map to bake to: the mesh's own where it is sound, or else a new one."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np

from ...cache import cached, digest
from ...edsl.errors import ShadeloomError
from ...geometry.mesh import Floats, Indices
from ...geometry.topology import uv_areas
from ...geometry.uv_check import fit, uv_problems
from ..journal import Journal, alone
from ..scene import mesh_arrays as arrays
from .plan import BAKE_UV, Group, Surface

_GAPS = (6, 3)  # texels between islands; fewer where the gaps would crowd the islands out
_FAIR_COVER = 0.3
_ANGLE_LIMITS = (66, 35, 10)  # a lower limit makes more islands, which fold over less


def source_uv_name(mesh: Any) -> str:
    """The UV map that materials read by default; empty if the mesh has none of its own."""
    names = [layer.name for layer in mesh.uv_layers if layer.name != BAKE_UV]
    default = [layer.name for layer in mesh.uv_layers if layer.active_render]
    return next((name for name in default + names if name in names), "")


def lay_out(mesh: Any, surface: Surface, size: int, reuse: bool) -> list[str]:
    """Settle the surface's `bake_uv`, and say what was wrong with its own UVs, if anything.

    With `reuse`, the map that an earlier bake made is kept while it is sound.
    """
    own = surface.uv if surface.uv_map else None
    problems = {group: _fit(surface, group, own) for group in surface.groups}
    if not any(problems.values()):
        return []
    earlier = arrays.read_uv(mesh, BAKE_UV) if reuse and BAKE_UV in mesh.uv_layers else None
    surface.bake_uv = (surface.uv if earlier is None else earlier).copy()
    surface.uv_map = BAKE_UV
    for group, found in problems.items():
        corners = group.faces[surface.corner_faces]
        if not found:
            surface.bake_uv[corners] = surface.uv[corners]
        elif earlier is None or _fit(surface, group, earlier):
            surface.bake_uv[corners] = _unwrap(mesh, surface, group, size)
    return list(dict.fromkeys(problem for found in problems.values() for problem in found))


def keep_layout(surface: Surface, earlier: Surface, uv: Floats) -> bool:
    """Take over the new UVs of the same surface at another frame, if it has the same faces."""
    pairs = list(zip(surface.groups, earlier.groups, strict=False))
    same = len(surface.groups) == len(earlier.groups) and all(
        np.array_equal(group.faces, old.faces) for group, old in pairs
    )
    if not same or not np.array_equal(surface.corner_faces, earlier.corner_faces):
        return False
    surface.bake_uv, surface.uv_map, surface.continues = uv, BAKE_UV, earlier
    for group, old in pairs:
        group.shift, group.face_tiles = old.shift, old.face_tiles
    return True


def _fit(surface: Surface, group: Group, uv: Floats | None) -> tuple[str, ...]:
    """What keeps these UVs from holding the group. If nothing does, notes where the group lies."""
    triangles = surface.triangles[surface.inside(group.faces)]
    problems, group.shift, tiles = fit(uv, triangles, surface.positions)
    if tiles is not None:
        group.face_tiles = np.zeros(len(group.faces), np.int32)
        group.face_tiles[surface.corner_faces[triangles[:, 0]]] = tiles
    return problems


def _unwrap(mesh: Any, surface: Surface, group: Group, size: int) -> Floats:
    """Smart UV Project of the group's faces alone, for each of their corners."""
    corners = group.faces[surface.corner_faces]
    shape = _bare_shape(mesh, surface, group)

    def unwrap() -> Floats:
        triangles = (np.cumsum(corners) - 1)[surface.triangles[surface.inside(group.faces)]]
        with Journal() as journal:
            part = journal.own(_new_mesh(*shape))
            with alone(journal.own(bpy.data.objects.new("Shadeloom unwrap", part))):
                for angle in _ANGLE_LIMITS:
                    uv = _roomy_layout(part, triangles, angle, size)
                    if not (problems := uv_problems(uv, triangles, surface.positions[corners])):
                        return uv
        raise ShadeloomError(
            f"{group.name}: Blender's unwrapper left the UVs {' and '.join(problems)}."
            " Remove doubled or collapsed faces, or unwrap the mesh by hand"
        )

    return cached((digest(*shape), size), unwrap)


def _roomy_layout(mesh: Any, triangles: Indices, angle: float, size: int) -> Floats:
    for gap in _GAPS:
        _project(angle, gap / max(size, 128))
        uv = arrays.read_uv(mesh, BAKE_UV)
        if np.abs(uv_areas(uv, triangles)).sum() > _FAIR_COVER:
            break
    return uv


def _project(angle: float, gap: float) -> None:
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.uv.smart_project(
            angle_limit=math.radians(angle),
            margin_method="FRACTION",
            island_margin=gap / 2,
            correct_aspect=False,
        )
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")


def _bare_shape(mesh: Any, surface: Surface, group: Group) -> tuple[Any, Any, Any]:
    """Points, corners and sizes of the group's faces, with their proportions in the world."""
    corners = group.faces[surface.corner_faces]
    used, vertices = np.unique(arrays.corner_vertices(mesh)[corners], return_inverse=True)
    points = arrays.positions(mesh)[used] * np.linalg.norm(surface.matrix[:3, :3], axis=0)
    points -= points.min(axis=0)
    points /= max(points.max(), 1e-30)  # the unwrapper takes tiny faces for collapsed ones
    return points, vertices, np.bincount(surface.corner_faces)[group.faces]


def _new_mesh(points: Any, vertices: Any, sizes: Any) -> Any:
    copy: Any = bpy.data.meshes.new("Shadeloom unwrap")
    copy.vertices.add(len(points))
    copy.loops.add(len(vertices))
    copy.polygons.add(len(sizes))
    copy.vertices.foreach_set("co", (100 * points).astype(np.float32).ravel())
    copy.loops.foreach_set("vertex_index", vertices.astype(np.int32))
    copy.polygons.foreach_set("loop_start", (np.cumsum(sizes) - sizes).astype(np.int32))
    copy.update(calc_edges=True)
    copy.uv_layers.new(name=BAKE_UV)
    return copy
