"""The first step of a bake: read the scene into a plan. Main thread only; it changes nothing."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from ..bake.mesh import Floats
from ..edsl.errors import ShadeloomError
from ..edsl.material import Material
from ..loading.failures import script_errors
from . import evaluate, switch
from . import mesh_arrays as arrays
from .attributes import read_attributes
from .cycles_bake import bake_with_cycles
from .evaluate import Piece
from .journal import Journal
from .likeness import likeness, reads_world_position
from .plan import BAKE_UV, Group, Plan, Request, Surface, Target, refuse_warnings
from .procedural import is_procedural
from .stretch import uneven_scale
from .uv_layout import lay_out, source_uv_name


def gather(objects: Iterable[Any], request: Request) -> Plan:
    """A plan for these objects and all that they instance. Blender must be in Object Mode.

    Objects that show a bake are read as they were before it, except by an export, which keeps it.
    """
    plan = Plan(request)
    chosen = list(objects)
    objects = evaluate.with_instanced(chosen)
    instanced = {source for obj in chosen for source in evaluate.instanced_by(obj)}
    instanced |= set(objects) - set(chosen)
    with Journal() as journal, script_errors():
        if not request.for_export:
            for obj in objects:
                switch.show(obj, False, journal)
        objects = [obj for obj in objects if _may_need_bake(obj, request)]
        evaluate.use_render_settings(objects, journal)
        pieces = evaluate.freeze(objects, journal)
        reader = _Reader(plan, evaluate.undeformed_positions(objects), instanced)
        for obj in objects:
            surfaces = tuple(reader.read(obj, piece) for piece in pieces[obj])
            if any(surfaces):
                plan.targets.append(Target(obj.name, obj.session_uid, surfaces))
    plan.warnings = list({str(warning): warning for warning in plan.warnings}.values())
    refuse_warnings(request, plan.warnings)
    return plan


def trace_nodes(material: Any, obj: Any) -> tuple[Material | None, Mapping[str, Any], list[Any]]:
    """A node material as a Material, its values and its warnings; None if only Cycles can do it."""
    from ..nodes.errors import Untraceable
    from .node_material import from_blender

    try:
        traced = from_blender(material, obj)
    except Untraceable as error:
        return None, {}, [f"{error}. Cycles bakes {material.name!r} instead"]
    return traced.material, traced.values, list(traced.warnings)


def _may_need_bake(obj: Any, request: Request) -> bool:
    if request.material is not None or evaluate.has_geometry_nodes(obj):
        return True
    return any(is_procedural(slot.material) for slot in obj.material_slots)


class _Reader:
    def __init__(self, plan: Plan, undeformed: Mapping[Any, Floats], instanced: set[Any]) -> None:
        self.plan, self.request, self.undeformed = plan, plan.request, undeformed
        self.instanced = instanced
        self.twins: dict[Hashable, Surface] = {}

    def read(self, obj: Any, piece: Piece) -> Surface | None:
        groups = self.groups(obj, piece)
        if not groups:
            return None
        matrix = np.array(obj.matrix_world, np.float64) @ piece.placements[0]
        if not abs(np.linalg.det(matrix)) > 0:
            matrix[:3, :3] = np.eye(3)  # scaled to nothing, as an animation may start
        if len(piece.placements) > 1 or obj in self.instanced:
            self.check_instances(obj, groups)
        key = likeness(obj, groups, matrix)
        if key not in self.twins:
            self.twins[key] = self.surface(obj, piece, groups, matrix)
        return self.twins[key]

    def check_instances(self, obj: Any, groups: list[Group]) -> None:
        if reads_world_position(groups):
            self.plan.warnings.append(
                f"{obj.name}: the material depends on where an instance is, but instances share"
                " one bake. Realize them to give each its own"
            )

    def groups(self, obj: Any, piece: Piece) -> list[Group]:
        request = self.request
        face_slots = arrays.face_slots(piece.mesh, len(piece.materials))
        slots = [int(slot) for slot in np.flatnonzero(np.bincount(face_slots))]
        by_material: dict[Any, list[int]] = {}
        for slot in slots:
            if request.slot in (None, slot):
                own = piece.materials[slot]
                if request.material is not None or is_procedural(own):
                    by_material.setdefault(None if request.material else own, []).append(slot)
        groups = []
        for own, members in by_material.items():
            material: Any = request.material
            values = request.values
            name = own.name if material is None else material.name
            if own is not None:
                material, values, warnings = trace_nodes(own, obj)
                self.plan.warnings.extend(warnings)
            replaced = [piece.materials[slot] for slot in members]
            groups.append(
                Group(
                    name=f"{obj.name} {name}",
                    slots=tuple(members),
                    faces=np.isin(face_slots, members),
                    double_sided=not all(item and item.use_backface_culling for item in replaced),
                    material=material,
                    values=values,
                    source=own.name_full if own else "",
                )
            )
        return groups

    def surface(self, obj: Any, piece: Piece, groups: list[Group], matrix: Any) -> Surface:
        mesh, settings = piece.mesh, self.request.settings
        points, vertices = arrays.positions(mesh), arrays.corner_vertices(mesh)
        if not np.isfinite(points).all():
            raise ShadeloomError(f"{obj.name} has vertices at NaN or infinity: delete or move them")
        rest = self.undeformed.get(obj, points)
        rest = rest if len(rest) == len(points) and not piece.is_instanced else points
        centre, half = piece.texture_space
        generated = (rest - centre) / np.where(half == 0, np.inf, 2 * half) + 0.5
        uv_map = source_uv_name(mesh)
        uv = arrays.read_uv(mesh, uv_map) if uv_map else np.zeros((len(vertices), 2), np.float32)
        names = [n for g in groups if g.material for n in g.material.attributes(g.values)]
        surface = Surface(
            triangles=arrays.triangles(mesh),
            corner_faces=arrays.corner_faces(mesh),
            positions=points[vertices],
            normals=arrays.read(mesh.corner_normals, "vector", 3),
            uv=uv,
            generated=generated.astype(np.float32)[vertices],
            attributes=read_attributes(mesh, dict.fromkeys(names)),
            matrix=matrix,
            bake_uv=uv,
            uv_map=uv_map,
            groups=groups,
        )
        traced = all(group.material is not None for group in groups)
        if self.request.for_export and traced and not piece.is_instanced:
            surface.stretch = uneven_scale(matrix)
        # An atlas leaves its corner of the layout behind, which is too small to be used again.
        reuse = not switch.was_in_atlas(obj) or self.request.slot is not None
        if problems := lay_out(mesh, surface, min(settings.width, settings.height), reuse):
            self.plan.notes.append(
                f"{obj.name}: the UVs are {' and '.join(problems)},"
                f" so the bake uses a new UV map, {BAKE_UV!r}"
            )
        for group in groups:
            if group.material is None:
                refuse_warnings(self.request, self.plan.warnings)
                bake_with_cycles(obj, piece, rest, surface, group, self.request)
        return surface
