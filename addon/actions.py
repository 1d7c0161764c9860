"""What the operators do, each from start to end."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy

from ..bake.job import Settings
from ..bake.result import BakeResult
from ..edsl.errors import ShadeloomError
from ..edsl.tracer.feed import Feed
from ..files.writing import system_errors
from ..gltf.counts import counts_of
from ..plan.options import MeshMapOptions
from . import preferences, status, tasks
from .baking.apply import apply, require_local
from .baking.compute import compute
from .baking.read import find_objects, read_scene
from .baking.request import BakeRequest
from .exporting import export
from .exporting.scene_bake import SceneBaker
from .journal import Journal, object_mode
from .scene import evaluate
from .scene.visibility import rendered_objects
from .scripting import assigned, sources, trust
from .stored import links, switch
from .watching import stamps
from .watching.bake_pixels import keep_strokes


def make_request(
    options: Any, material: str = "", values: str = "", slot: int = -1, for_gltf: bool = False
) -> BakeRequest:
    """A request from an operator's properties, or from the sidebar's, which have the same names."""
    if values.strip("; ") and not material:
        raise ShadeloomError("`values` are for a preset or a script: name one in `material`")
    preferences.configure_devices()
    source, given = sources.material(material, values) if material else (None, {})
    high_poly, reach = _high_poly(getattr(options, "high_poly", None)), getattr(options, "reach", 0)
    size, backend = options.size, backend_of(options)
    return BakeRequest(
        material=source,
        values=given,
        settings=Settings(size, size, options.samples, options.margin, backend),
        atlas=options.atlas,
        strict=options.strict,
        density=options.density,
        auto_size=for_gltf and options.auto_size,
        custom_properties=getattr(options, "custom_properties", False),
        slot=slot if slot >= 0 else None,
        high_poly=high_poly,
        reach=reach,
        cage=_high_poly(getattr(options, "cage", None)) if high_poly else (),
        mesh_maps=_mesh_maps(options),
        recipe=links.Recipe(_lasting_spec(material), sources.lasting_values(values)),
        discards_edits=getattr(options, "discard_edits", False),
    )


def _mesh_maps(options: Any) -> MeshMapOptions:
    if not getattr(options, "maps", None):
        return MeshMapOptions()
    light = options.light_as, options.light_samples
    return MeshMapOptions(tuple(options.maps), options.ao_distance, *light)


def _lasting_spec(spec: str) -> str:
    """Whatever the working folder will be."""
    script, entry = sources.locate(spec) if spec else (None, None)
    if not isinstance(script, Path) or spec.startswith("//"):
        return spec
    return f"{script}:{entry}" if entry else str(script)


def backend_of(options: Any) -> str:
    """The one that an operator's caller chose, or else that of the preferences."""
    properties: Any = getattr(options, "properties", None)
    is_given = hasattr(properties, "backend") and properties.is_property_set("backend")
    return str(options.backend if is_given else preferences.get("backend"))


def _high_poly(given: Any) -> tuple[str, ...]:
    """From a collection, or from the names of objects and collections, between semicolons."""
    if not isinstance(given, str):
        objects = given.all_objects if given else ()
        return tuple(obj.name for obj in objects if obj.type in evaluate.SURFACE_TYPES)
    names: list[str] = []
    for name in [given] if given in bpy.data.objects else map(str.strip, given.split(";")):
        is_collection = name in bpy.data.collections and name not in bpy.data.objects
        names += _high_poly(bpy.data.collections[name]) if is_collection else filter(None, [name])
    return tuple(names)


def bake_steps(objects: Sequence[Any], request: BakeRequest) -> tasks.Steps[BakeResult]:
    """Bake, and show the result on the objects."""
    surfaces = evaluate.with_instanced(objects)
    if not surfaces:
        raise ShadeloomError("Select a mesh, a curve or a text to bake")
    early = None
    if bpy.context.mode == "OBJECT" and request.material is None:
        # Before the reading, so that an edit in between makes the bake count as outdated.
        uids = [[obj.session_uid for obj in each] for each in (objects, surfaces)]
        early = yield from _stamps_ahead(uids[1])
        objects, surfaces = (_objects(each) for each in uids)
        if not surfaces:
            raise ShadeloomError("The selection was deleted during the bake")
    with system_errors(), object_mode():
        _update_controls(surfaces if request.material is None else ())
        scene = read_scene(objects, request)
        if not scene.instances:
            raise ShadeloomError(_why_nothing(request))
        require_local(list(find_objects(scene)))
        taken = stamps.take(find_objects(scene), request, early)
    result: BakeResult = yield lambda progress: compute(scene, request, progress)
    was_editing = bpy.context.mode != "OBJECT"
    with system_errors(), object_mode():
        keep_strokes(find_objects(scene))
        apply(result, request)
        kernels = [each.source for each in _feeds(request.values)]
        for spec in (request.recipe.material, *kernels) if request.material else ():
            if isinstance(path := sources.locate(spec)[0], Path):
                trust.allow(path, remember=False)  # so that an export can bake it again
        stamps.write(taken)
        if was_editing and not bpy.app.background:
            # A step in Edit Mode holds the mesh alone, and would not hold the bake.
            bpy.ops.ed.undo_push(message="Bake")
    return result


def _stamps_ahead(uids: Sequence[int]) -> tasks.Steps[dict[int, stamps.Stamp]]:
    """The slow parts of each object's stamp, a few objects at a time."""
    found: dict[int, stamps.Stamp] = {}
    while waiting := _objects([uid for uid in uids if uid not in found]):
        found |= _first_stamps(waiting)
        del waiting
        yield tasks.pause
    return found


@system_errors()
def _first_stamps(objects: Sequence[Any]) -> dict[int, stamps.Stamp]:
    found, known = {}, dict[Any, str]()
    for obj in tasks.for_a_moment(objects):
        _update_controls([obj])
        found[obj.session_uid] = stamps.of_shape(obj) | stamps.of_materials(obj, known)
    return found


def _objects(uids: Sequence[int]) -> list[Any]:
    """Those that still exist, in this order."""
    found = stamps.by_uid(uids)
    return [found[uid] for uid in uids if uid in found]


def _feeds(values: Mapping[str, Any]) -> list[Feed]:
    own = [each for each in values.values() if isinstance(each, Feed)]
    return own + [inner for each in own for inner in _feeds(each.constants)]


def _update_controls(objects: Sequence[Any]) -> None:
    for obj in objects:
        for source in assigned.sources_on(obj):
            assigned.refresh(source)


def _why_nothing(request: BakeRequest) -> str:
    where = "The selection" if request.slot is None else f"Slot {request.slot} of the selection"
    if request.material is not None:
        return f"{where} has no faces to bake on"
    return f"{where} has no procedural material: glTF can hold it as it is"


def export_steps(path: Path, request: BakeRequest, selected_only: bool) -> tasks.Steps[BakeResult]:
    """Bake what needs it and export, without keeping the bake."""
    export.check_path(path)
    if not (chosen := _exported(selected_only)):
        raise ShadeloomError("There is nothing to export: no object is selected and rendered")
    baker = SceneBaker(request, selected_only)
    baked = yield lambda progress: baker.bake(None, progress)
    if _exported(selected_only) != chosen:
        raise ShadeloomError("The objects to export changed during the bake: export again")
    status.last.output = None
    files = yield lambda progress: baked.save(path, progress)
    counts = yield lambda _: counts_of(path)
    status.last.wrote(path, files, **counts)
    result: BakeResult = baked.result
    return result


def _exported(selected_only: bool) -> list[int]:
    return [obj.session_uid for obj in rendered_objects(selected_only)]


def show(objects: Sequence[Any], baked: bool) -> None:
    """Switch these objects to their bakes or to their originals."""
    found = [obj for obj in evaluate.with_instanced(objects) if switch.bakes_of(obj)]
    if not found:
        raise ShadeloomError("Nothing in the selection has been baked")
    with Journal() as journal:
        for obj in found:
            switch.note_slots(obj)
            switch.show(obj, baked, journal)
        journal.pop_all()
