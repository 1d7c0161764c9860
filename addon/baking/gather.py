"""The first step of a bake: read the scene into a plan. Main thread only; it changes nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import bpy

from ...bake.dependence import Dependence
from ...edsl.errors import ShadeloomError
from ...geometry.pairing import pair, world_box
from ...loading.failures import script_errors
from ..journal import Journal
from ..scene import evaluate, timeline
from ..scene import mesh_arrays as arrays
from ..scene.evaluate import Piece
from ..scene.file_references import export_warnings
from ..scene.occluders import read_occluders
from ..scene.procedural import is_procedural
from . import switch
from .likeness import dependence_of
from .plan import Plan, Request, Result, Target, refuse_warnings
from .surfaces import Reader


def gather(objects: Iterable[Any], request: Request, earlier: Result | None = None) -> Plan:
    """A plan for these objects and all that they instance. Blender must be in Object Mode.

    Objects that show a bake are read as they were before it, except by an export, which keeps it.
    `earlier` is the bake of another frame, whose layout this one keeps.
    """
    plan = Plan(request, earlier=earlier)
    plan.frame, plan.time = timeline.now()
    highs = high_poly_objects(request)
    chosen = [obj for obj in objects if obj not in highs]
    objects = [obj for obj in evaluate.with_instanced(chosen) if obj not in highs]
    if request.for_export:
        plan.warnings += export_warnings(objects, with_materials=request.material is None)
    instanced = {source for obj in chosen for source in evaluate.instanced_by(obj)}
    instanced |= set(objects) - set(chosen)
    with Journal() as journal, script_errors():
        for obj in highs if request.for_export else (*objects, *highs):
            switch.show(obj, False, journal)
        objects = [obj for obj in objects if _may_need_bake(obj, request)]
        evaluate.use_render_settings([*objects, *highs], journal)
        if request.vertex_channel and not request.for_export:
            _keep_own_faces(objects, plan, journal)
        pieces = evaluate.freeze([*objects, *highs], journal)
        reader = Reader(plan, evaluate.undeformed_positions([*objects, *highs]), instanced)
        pairs = _pairs(plan, objects, highs, pieces) if highs else {}
        details = {obj: reader.read_high(obj, pieces[obj]) for obj in highs}
        for obj in objects:
            high = [each for source in pairs.get(obj, ()) for each in details[source]]
            surfaces = tuple(reader.read(obj, *each, high) for each in enumerate(pieces[obj]))
            if any(surfaces):
                plan.targets.append(Target(obj.name, obj.session_uid, surfaces))
        every = [*plan.surfaces, *(each for found in details.values() for each in found)]
        if dependence_of(group for each in every for group in each.groups) == Dependence.SCENE:
            # A low-poly object stands where its high-poly one does, and would hide half of it.
            plan.occluders = read_occluders(also=highs, without=pairs)
    plan.warnings = list({str(warning): warning for warning in plan.warnings}.values())
    refuse_warnings(request, plan.warnings)
    return plan


def high_poly_objects(request: Request) -> list[Any]:
    """The objects that the request names. They need not be shown, or even be in the scene."""
    if missing := [name for name in request.high_poly if name not in bpy.data.objects]:
        raise ShadeloomError(f"There is no object {missing[0]!r} to take as the high-poly one")
    return [bpy.data.objects[name] for name in dict.fromkeys(request.high_poly)]


def _may_need_bake(obj: Any, request: Request) -> bool:
    if request.takes_any_material or request.high_poly or evaluate.may_gain_materials(obj):
        return True
    return any(is_procedural(slot.material) for slot in obj.material_slots)


def _keep_own_faces(objects: Sequence[Any], plan: Plan, journal: Journal) -> None:
    """A colour attribute lies on the object's own mesh, before modifiers add to it."""
    for obj in objects:
        if obj.type != "MESH":
            raise ShadeloomError(f"{obj.name} cannot hold vertex colours: convert it to a mesh")
        reshaping = [m for m in evaluate.render_modifiers(obj) if m.type not in evaluate.DEFORMING]
        for modifier in reshaping:
            journal.set(modifier, "show_viewport", False)
        if reshaping:
            plan.notes.append(
                f"{obj.name}: the colours are those of its own vertices, without"
                f" {', '.join(modifier.name for modifier in reshaping)}"
            )


def _pairs(
    plan: Plan, lows: Sequence[Any], highs: Sequence[Any], pieces: Mapping[Any, list[Piece]]
) -> dict[Any, list[Any]]:
    def box(obj: Any) -> Any:
        placed = ((arrays.positions(p.mesh), p.matrices(obj)) for p in pieces[obj])
        return world_box((points, matrix) for points, matrices in placed for matrix in matrices)

    if empty := [obj.name for obj in highs if not pieces[obj]]:
        raise ShadeloomError(f"The high-poly {empty[0]} has no faces")
    names = pair(
        {obj: box(obj) for obj in lows if pieces[obj]},
        {obj.name: box(obj) for obj in highs},
        plan.request.reach,
        best_only=plan.request.for_export,
    )
    plan.notes += [f"{obj.name} takes the surface of {', '.join(x)}" for obj, x in names.items()]
    return {low: [obj for obj in highs if obj.name in found] for low, found in names.items()}
