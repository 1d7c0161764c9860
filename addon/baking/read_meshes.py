"""Frozen meshes as the planner takes them, with a vertex for each face corner."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...bake.result import BakeResult
from ...cache import digest
from ...edsl.errors import ShadeloomError
from ...geometry.mesh import Floats
from ...plan.scene import Instance, SceneMaterial, SceneMesh
from ..names import BAKE_UV, EDITED_UV, PAINT_UV
from ..scene import evaluate
from ..scene import mesh_arrays as arrays
from ..scene.attributes import read_attributes
from ..scene.evaluate import Piece
from ..stored import switch

_SAME_UV = 1e-6


class MeshReader:
    """Linked duplicates without modifiers get the same mesh."""

    def __init__(self, undeformed: Mapping[Any, Floats]) -> None:
        self._undeformed = undeformed
        self._known: dict[Hashable, SceneMesh] = {}
        self._by_shape: dict[bytes, SceneMesh] = {}

    def read(self, obj: Any, piece: Piece, materials: Iterable[SceneMaterial | None]) -> SceneMesh:
        """With the attributes that these materials read."""
        every = (
            each for material in materials if material for each in (material, material.displacement)
        )
        programs = (each.program for each in every if each and each.program)
        names = tuple(dict.fromkeys(name for program in programs for name in program.attributes))
        is_plain = obj.type == "MESH" and not evaluate.render_modifiers(obj)
        pinned = obj.active_shape_key_index if obj.show_only_shape_key else None
        key = (obj.data, pinned, names, len(piece.materials)) if is_plain else piece
        if key not in self._known:
            mesh = self._read(obj, piece, names)
            self._known[key] = mesh if is_plain else self._like_others(mesh)
        return self._known[key]

    def rest_positions(self, obj: Any, piece: Piece) -> Floats:
        """For each vertex, where Generated coordinates take it to be."""
        points = arrays.positions(piece.mesh)
        if not np.isfinite(points).all():
            raise ShadeloomError(f"{obj.name} has vertices at NaN or infinity: delete or move them")
        if piece.stand_in:  # whose texture space is the unit cube
            return piece.stand_in.generated.astype(np.float32)
        rest = self._undeformed.get(obj, points)
        return rest if len(rest) == len(points) and not piece.is_instanced else points

    def _like_others(self, mesh: SceneMesh) -> SceneMesh:
        """Bevel adds up UVs in any order, so that equal objects differ in their last bits."""
        first = self._by_shape.setdefault(digest(mesh.triangles, mesh.positions), mesh)
        if first is mesh or first.uv is None or mesh.uv is None:
            return mesh
        return replace(mesh, uv=first.uv) if np.abs(mesh.uv - first.uv).max() < _SAME_UV else mesh

    def _read(self, obj: Any, piece: Piece, attributes: Iterable[str]) -> SceneMesh:
        mesh, (centre, half) = piece.mesh, piece.texture_space
        vertices, triangles = arrays.corner_vertices(mesh), arrays.triangles(mesh)
        faces = arrays.corner_faces(mesh).take(triangles[:, 0])
        rest = self.rest_positions(obj, piece)
        generated = (rest - centre) / np.where(half == 0, np.inf, 2 * half) + 0.5
        own, earlier = source_uv_name(mesh), None
        if BAKE_UV in mesh.uv_layers:
            earlier = arrays.read_uv(mesh, BAKE_UV)
        tubes = piece.stand_in.tubes if piece.stand_in else None
        return SceneMesh(
            triangles=triangles,
            positions=arrays.positions(mesh).take(vertices, axis=0),
            normals=arrays.read(mesh.corner_normals, "vector", 3),
            generated=generated.astype(np.float32).take(vertices, axis=0),
            slots=arrays.face_slots(mesh, len(piece.materials)).take(faces),
            uv=arrays.read_uv(mesh, own) if own else None,
            faces=faces,
            attributes=read_attributes(mesh, attributes),
            spare_uv=None if earlier is None or _is_our_layout(obj, earlier) else earlier,
            table=(tubes.table, tubes.table_size) if tubes else None,
        )


def _is_our_layout(obj: Any, uv: Floats) -> bool:
    """Whether the bake's UV map is as a bake left it, and so may be laid out anew."""
    record = switch.record_of(obj)
    return bool(record and record.layout == digest(uv).hex())


def source_uv_name(mesh: Any) -> str:
    """The UV map that materials read by default; empty if the mesh has none of its own."""
    ours = BAKE_UV, EDITED_UV, PAINT_UV
    names = [layer.name for layer in mesh.uv_layers if layer.name not in ours]
    default = [layer.name for layer in mesh.uv_layers if layer.active_render]
    return next((name for name in default + names if name in names), "")


def at_corners(mesh: SceneMesh, uv: Floats) -> Floats:
    """UVs for each triangle's three corners, as one for each of Blender's face corners."""
    corners = np.zeros((len(mesh.positions), 2), np.float32)
    corners[mesh.triangles] = uv
    return corners


def corner_colors(result: BakeResult, instance: Instance) -> Floats:
    """From a bake to vertices. Faces that were not baked are white."""
    colors = np.ones((len(instance.mesh.positions), 4), np.float32)
    for submesh in result.plan.submeshes[instance].values():
        colors[submesh.triangles] = result.colors[submesh]
    return colors
