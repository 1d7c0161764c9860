"""What the operators do, each from start to end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ..bake.job import Progress, Settings
from ..edsl.errors import ShadeloomError
from . import evaluate, export, preferences, sources, switch
from .apply import apply, require_local
from .compute import compute
from .gather import gather
from .journal import Journal, object_mode
from .plan import Request, Result


def make_request(options: Any, material: str = "", values: str = "", slot: int = -1) -> Request:
    """A request from an operator's properties, or from the sidebar's, which have the same names."""
    if values.strip("; ") and not material:
        raise ShadeloomError("`values` are for a preset or a script: name one in `material`")
    preferences.configure_devices()
    source, given = sources.material(material, values) if material else (None, {})
    return Request(
        material=source,
        values=given,
        settings=Settings(
            options.size, options.size, options.samples, options.margin, options.backend
        ),
        atlas=options.atlas,
        strict=options.strict,
        density=options.density,
        slot=slot if slot >= 0 else None,
    )


def bake_objects(objects: Sequence[Any], request: Request, progress: Progress | None) -> Result:
    """Bake, and show the result on the objects."""
    surfaces = evaluate.with_instanced(objects)
    if not surfaces:
        raise ShadeloomError("Select a mesh, a curve or a text to bake")
    was_editing = bpy.context.mode != "OBJECT"
    with object_mode():
        plan = gather(objects, request)
        if not plan.targets:
            raise ShadeloomError(_why_nothing(request))
        baked = {target.session_uid for target in plan.targets}
        require_local([obj for obj in surfaces if obj.session_uid in baked])
        result = compute(plan, progress)
        apply(result)
        if was_editing and not bpy.app.background:
            # A step in Edit Mode holds the mesh alone, and would not hold the bake.
            bpy.ops.ed.undo_push(message="Bake")
    return result


def _why_nothing(request: Request) -> str:
    where = "The selection" if request.slot is None else f"Slot {request.slot} of the selection"
    if request.material is not None:
        return f"{where} has no faces to bake on"
    return f"{where} has no procedural material: glTF can hold it as it is"


def export_scene(
    path: Path, request: Request, selected_only: bool, progress: Progress | None
) -> Result:
    """Bake what needs it and export, without keeping the bake."""
    export.check_path(path)
    with object_mode():
        objects = export.rendered_objects(selected_only)
        if not objects:
            raise ShadeloomError("There is nothing to export: no object is selected and rendered")
        result = compute(gather(objects, replace(request, for_export=True)), progress)
        export.write_gltf(result, path, selected_only)
    return result


def show(objects: Sequence[Any], baked: bool) -> None:
    """Switch these objects to their bakes or to their originals."""
    found = [obj for obj in evaluate.with_instanced(objects) if switch.record_of(obj)]
    if not found:
        raise ShadeloomError("Nothing in the selection has been baked")
    with Journal() as journal:
        for obj in found:
            switch.show(obj, baked, journal)
        journal.pop_all()
