"""From an object's frozen meshes to the surfaces of a plan, with their materials and UVs."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...bake.dependence import Dependence
from ...bake.stretch import uneven_scale
from ...edsl.calls.material import Material
from ...edsl.errors import ShadeloomError
from ...edsl.types.basic_types import Color, Float
from ...edsl.types.pbr import PBR
from ...edsl.types.surface import Surface as Point
from ...geometry.mesh import Floats
from ..node_trees.node_objects import tells_instances_apart
from ..scene import mesh_arrays as arrays
from ..scene.attributes import read_attributes
from ..scene.evaluate import Piece
from ..scene.procedural import is_procedural, uses_nodes
from ..scripting import assigned
from . import switch
from .cycles_bake import bake_with_cycles
from .likeness import dependence_of, likeness
from .plan import BAKE_UV, Group, Plan, Surface, refuse_warnings
from .uv_layout import keep_layout, lay_out, source_uv_name


@Material
def plain(
    _s: Point, color: Color = Color(0.8), metallic: Float = Float(0), roughness: Float = Float(0.5)
) -> PBR:
    """What an empty slot, or a material without nodes, looks like."""
    return PBR(base_color=color, metallic=metallic, roughness=roughness)


def trace_nodes(
    material: Any, obj: Any, backend: str
) -> tuple[Material | None, Mapping[str, Any], list[Any]]:
    """A node material as a Material, its values and its warnings; None if only Cycles can do it."""
    from ...nodes.errors import Untraceable
    from ..node_trees.node_material import from_blender

    if material is None:
        return plain, {}, []
    if assigned.source_of(material):
        return assigned.trace(material)
    if not uses_nodes(material):
        values = {name: getattr(material, name) for name in ("metallic", "roughness")}
        return plain, {"color": material.diffuse_color[:3], **values}, []
    try:
        traced = from_blender(material, obj, backend)
    except Untraceable as error:
        return None, {}, [error]
    return traced.material, traced.values, list(traced.warnings)


class Reader:
    """Reads pieces for one plan. Objects that are alike get the same surface."""

    def __init__(self, plan: Plan, undeformed: Mapping[Any, Floats], instanced: set[Any]) -> None:
        self.plan, self.request, self.undeformed = plan, plan.request, undeformed
        self.instanced = instanced
        self.twins: dict[Hashable, Surface] = {}
        targets = plan.earlier.plan.targets if plan.earlier else ()
        self.earlier = {
            (target.session_uid, number): surface
            for target in targets
            for number, surface in enumerate(target.surfaces)
        }

    def read(self, obj: Any, number: int, piece: Piece, high: Sequence[Surface]) -> Surface | None:
        """One piece of an object, if any of it needs a bake."""
        groups = self._groups(obj, piece, self.request.slot, all_traced=bool(high))
        if not groups:
            return None
        matrix = piece.matrices(obj)[0]
        if not abs(np.linalg.det(matrix)) > 0:
            matrix[:3, :3] = self._inflated(obj, matrix[:3, :3])
        is_instanced = len(piece.placements) > 1 or obj in self.instanced
        if is_instanced and dependence_of(groups) >= Dependence.POSITION:
            self.plan.warnings.append(
                f"{obj.name}: the material depends on where an instance is, but instances share"
                " one bake. Realize them to give each its own"
            )
        elif is_instanced and self._reads_object_info(piece, groups):
            self.plan.warnings.append(
                f"{obj.name}: Object Info gives each instance its own Random and Location, but"
                " instances share one bake. Make them real objects to give each its own"
            )
        earlier = self.earlier.get((obj.session_uid, number))
        key = object() if high else (earlier, likeness(obj, groups, matrix))
        if key not in self.twins:
            rest = self._rest_positions(obj, piece)
            self.twins[key] = surface = _surface(piece, rest, groups, matrix)
            surface.high = high
            if not self.request.vertex_channel:
                self._settle_uvs(obj, piece, surface, earlier)
                self._finish(obj, piece, rest, surface)
        return self.twins[key]

    def read_high(self, obj: Any, pieces: Sequence[Piece]) -> list[Surface]:
        """A high-poly object: a surface for each place of each piece."""
        found = []
        for piece in pieces:
            groups = self._groups(obj, piece, None, all_traced=True)
            surface = _surface(piece, self._rest_positions(obj, piece), groups, np.eye(4))
            found += [replace(surface, matrix=matrix) for matrix in piece.matrices(obj)]
        return found

    def _inflated(self, obj: Any, linear: Any) -> Any:
        """In place of a matrix that flattens space. One that leaves a plane keeps that plane."""
        if not np.isfinite(linear).all() or np.linalg.matrix_rank(linear) < 2:
            return np.eye(3)  # scaled to nothing, as an animation may start
        self.plan.warnings.append(
            f"{obj.name}: its scale is 0 on one axis, under which normal maps fail. Apply the scale"
        )
        turn, (first, second, _), axes = np.linalg.svd(linear)
        return turn * (first, second, second * np.linalg.det(turn @ axes)) @ axes

    def _reads_object_info(self, piece: Piece, groups: Sequence[Group]) -> bool:
        sources = (piece.materials[group.slots[0]] for group in groups if group.source)
        nodal = (own for own in sources if uses_nodes(own) and not assigned.source_of(own))
        return any(tells_instances_apart(own.node_tree) for own in nodal)

    def _groups(self, obj: Any, piece: Piece, only: int | None, all_traced: bool) -> list[Group]:
        request = self.request
        takes_any = all_traced or request.takes_any_material
        face_slots = arrays.face_slots(piece.mesh, len(piece.materials))
        by_material: dict[Any, list[int]] = {}
        for slot in np.flatnonzero(np.bincount(face_slots)).tolist():
            own = piece.materials[slot]
            if only in (None, slot) and (takes_any or is_procedural(own)):
                by_material.setdefault(None if request.material else own, []).append(slot)
        groups = []
        for own, members in by_material.items():
            material: Any = request.material
            values = request.values
            if material is None:
                material, values = self._trace(own, obj, all_traced or bool(request.vertex_channel))
            replaced = [piece.materials[slot] for slot in members]
            groups.append(
                Group(
                    name=f"{obj.name} {(own or material).name}",
                    slots=tuple(members),
                    faces=np.isin(face_slots, members),
                    double_sided=not all(item and item.use_backface_culling for item in replaced),
                    material=material,
                    values=values,
                    source=own.name_full if own else "",
                )
            )
        return groups

    def _trace(self, own: Any, obj: Any, must: bool) -> tuple[Any, Mapping[str, Any]]:
        material, values, warnings = trace_nodes(own, obj, self.request.settings.backend)
        if material is None:
            if must:
                raise ShadeloomError(
                    f"{warnings[0]}. Cycles can bake it, but not from a high-poly object or to"
                    " vertices: bake it to images first"
                )
            warnings = [warnings[0].warning]
        self.plan.warnings.extend(warnings)
        return material, values

    def _rest_positions(self, obj: Any, piece: Piece) -> Floats:
        points = arrays.positions(piece.mesh)
        if not np.isfinite(points).all():
            raise ShadeloomError(f"{obj.name} has vertices at NaN or infinity: delete or move them")
        rest = self.undeformed.get(obj, points)
        return rest if len(rest) == len(points) and not piece.is_instanced else points

    def _settle_uvs(
        self, obj: Any, piece: Piece, surface: Surface, earlier: Surface | None
    ) -> None:
        first = self.plan.earlier
        is_new = first and earlier and first.has_new_uv(earlier)
        if first and earlier and is_new and keep_layout(surface, earlier, first.bake_uv[earlier]):
            return
        # An atlas leaves its corner of the layout behind, which is too small to be used again.
        reuse = not switch.was_in_atlas(obj) or self.request.slot is not None
        size = min(self.request.settings.width, self.request.settings.height)
        problems = lay_out(piece.mesh, surface, size, reuse)
        if first and (problems or self.request.atlas):
            self.plan.warnings.append(
                f"{obj.name}: its faces change between frames, and so do the new UVs that the maps"
                " lie on. Give it sound UVs of its own"
            )
        elif problems:
            self.plan.notes.append(
                f"{obj.name}: the UVs are {' and '.join(problems)},"
                f" so the bake uses a new UV map, {BAKE_UV!r}"
            )

    def _finish(self, obj: Any, piece: Piece, rest: Floats, surface: Surface) -> None:
        untraced = [group for group in surface.groups if group.material is None]
        if self.request.for_export and not untraced and not piece.is_instanced:
            surface.stretch = uneven_scale(surface.matrix)
        for group in untraced:
            refuse_warnings(self.request, self.plan.warnings)
            bake_with_cycles(obj, piece, rest, surface, group, self.request)


def _surface(piece: Piece, rest: Floats, groups: list[Group], matrix: Any) -> Surface:
    mesh, (centre, half) = piece.mesh, piece.texture_space
    vertices = arrays.corner_vertices(mesh)
    generated = (rest - centre) / np.where(half == 0, np.inf, 2 * half) + 0.5
    uv_map = source_uv_name(mesh)
    uv = arrays.read_uv(mesh, uv_map) if uv_map else np.zeros((len(vertices), 2), np.float32)
    names = [name for g in groups if g.material for name in g.material.attributes(g.values)]
    return Surface(
        triangles=arrays.triangles(mesh),
        corner_faces=arrays.corner_faces(mesh),
        positions=arrays.positions(mesh).take(vertices, axis=0),
        normals=arrays.read(mesh.corner_normals, "vector", 3),
        uv=uv,
        generated=generated.astype(np.float32).take(vertices, axis=0),
        attributes=read_attributes(mesh, dict.fromkeys(names)),
        matrix=matrix,
        bake_uv=uv,
        uv_map=uv_map,
        groups=groups,
    )
