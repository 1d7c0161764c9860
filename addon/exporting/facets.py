"""Flat faces whose corners are not in one plane.

A render shades each of their triangles by its own normal. The exporter gives them all the face's,
so that a shiny face catches other highlights.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bmesh
import bpy
import numpy as np

from ...geometry.topology import Array
from ..journal import Journal
from ..scene import mesh_arrays as arrays
from .staged import Staged, StagedMesh

_LEVEL = np.cos(np.radians(2))
# Splitting rewrites the whole mesh. One of this many triangles is worth that if all of it is bent,
# and one of a hundredth as many if a hundredth is.
_TRIANGLES_WORTH = 200_000


def split_bent_faces(objects: Iterable[Any], staged: Staged, journal: Journal) -> None:
    """In the staged meshes, and in copies of these objects' own."""
    for mesh in [each for each in bpy.data.meshes if each.name in staged.meshes]:
        _split(mesh, _bent_faces(mesh))
    users: dict[Any, list[Any]] = {}
    for obj in objects:
        if obj.type == "MESH" and obj.data.name not in staged.meshes:
            users.setdefault(obj.data, []).append(obj)
    for mesh, wearers in users.items():
        if len(faces := _bent_faces(mesh)):
            _split(copy := journal.own(mesh.copy()), faces)
            staged.add_mesh(copy, StagedMesh(mesh.name, None))
            for obj in wearers:
                journal.set(obj, "data", copy)


def _bent_faces(mesh: Any) -> Array:
    flags = mesh.attributes.get("sharp_face")
    if not flags or mesh.has_custom_normals or len(mesh.loops) == 3 * len(mesh.polygons):
        return np.zeros(0, np.int32)
    if not (is_flat := arrays.read(flags.data, "value", 1, bool)[:, 0]).any():
        return np.zeros(0, np.int32)
    corners = arrays.triangles(mesh)
    faces = arrays.corner_faces(mesh)[corners[:, 0]]
    a, b, c = arrays.positions(mesh)[arrays.corner_vertices(mesh)[corners.T]]
    own, shared = np.cross(b - a, c - a), arrays.read(mesh.polygon_normals, "vector", 3)[faces]
    areas = np.linalg.norm(own, axis=1)
    is_sliver = areas < 1e-3 * np.bincount(faces, areas)[faces]  # Its normal is rounding error.
    is_bent = (own * shared).sum(axis=1) < _LEVEL * areas
    is_bent &= is_flat[faces] & ~is_sliver
    is_worth_it = areas[is_bent].sum() * _TRIANGLES_WORTH >= areas.sum() * len(areas)
    return np.unique(faces[is_bent & is_worth_it])


def _split(mesh: Any, faces: Array) -> None:
    """Into the triangles that it is rendered with."""
    if not len(faces):
        return
    corners = arrays.triangles(mesh)
    starts = arrays.read(mesh.polygons, "loop_start", 1, np.int32)[:, 0]
    # Each triangle of a quad has both ends of its diagonal.
    uses = np.bincount(corners.ravel())[starts]
    geometry: Any = bmesh.new()
    geometry.from_mesh(mesh)
    every = list(geometry.faces)
    method: Any
    for method, chosen in (("FIXED", uses[faces] > 1), ("ALTERNATE", uses[faces] == 1)):
        bent = [every[index] for index in faces[chosen]]
        bmesh.ops.triangulate(geometry, faces=bent, quad_method=method, ngon_method="EAR_CLIP")
    geometry.to_mesh(mesh)
    geometry.free()
