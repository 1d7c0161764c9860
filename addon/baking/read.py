"""Blender's objects as a Scene. Main thread only; it changes nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from ...geometry.pairing import pair, world_box
from ...loading.failures import script_errors
from ...plan.cages import with_cages
from ...plan.dependence import Dependence, widest_dependence
from ...plan.scene import Instance, Scene, SceneMaterial
from ..journal import Journal
from ..names import BAKE_UV, MAP_MARK
from ..scene import drivers, evaluate, timeline
from ..scene import mesh_arrays as arrays
from ..scene.contents import Contents
from ..scene.evaluate import Piece
from ..scene.file_references import export_warnings
from ..scene.occluders import read_occluders
from ..scene.visibility import seen_surfaces
from ..stored import switch
from .backs import add_backs, find_backs
from .read_bakes import EarlierBakes
from .read_instances import InstanceReader, PieceKey
from .read_materials import MaterialReader
from .read_meshes import MeshReader
from .request import BakeRequest

# An object's instances, by the number of their pieces. A piece that needs no bake has none.
ByPiece = dict[int, Instance]


def read_scene(
    objects: Iterable[Any], request: BakeRequest, finished: Mapping[Any, Any] | None = None
) -> Scene:
    """These objects and all that they instance. Blender must be in Object Mode.

    Objects that show a bake are read as they were before it. See EarlierBakes for `finished`.
    """
    scene, materials = Scene(new_uv_name=repr(BAKE_UV)), MaterialReader(request)
    scene.frame, scene.time = timeline.now()
    highs = high_poly_objects(request)
    helpers = set(helper_objects(request))
    chosen = [obj for obj in objects if obj not in helpers]
    contents, surfaces = None, evaluate.with_instanced(chosen)
    if request.for_export and not request.only_bakes:
        scene.contents = contents = Contents(request.material is None, not request.for_folder)
        if contents.is_gltf:
            contents.tell_of_left_out(list(dict.fromkeys([*chosen, *surfaces])), scene.notes)
            surfaces = seen_surfaces(chosen)
    objects = [obj for obj in surfaces if obj not in helpers]
    repeated = {source for obj in chosen for source in evaluate.instanced_by(obj)}
    repeated |= set(objects) - set(chosen)
    with Journal() as journal, script_errors():
        earlier = EarlierBakes(objects, request, finished or {})
        recipes = {obj: each for obj in objects if (each := earlier.high_poly(obj)).high_poly}
        named, scene.strokes_read = highs, earlier.strokes
        pairs = {
            obj: [bpy.data.objects[n] for n in each.high_poly] for obj, each in recipes.items()
        }
        highs = list(dict.fromkeys([*highs, *(high for each in pairs.values() for high in each)]))
        names = request.cage if named else [x for each in recipes.values() for x in each.cage]
        cages = [bpy.data.objects[name] for name in dict.fromkeys(names)]
        show_originals([obj for obj in (*objects, *highs) if obj not in earlier.fixed], journal)
        for node in (node for each in earlier.finished for node in each.node_tree.nodes):
            if node.type == "TEX_IMAGE" and node.image and MAP_MARK in node.image:
                journal.set(node, "interpolation", "Closest")  # so that a texel stays itself
        if request.for_export:
            scene.warnings += export_warnings(objects, with_materials=request.material is None)
        else:
            scene.warnings += drivers.failure_warnings()
        own = dict.fromkeys(slot.material for obj in objects for slot in obj.material_slots)
        objects = [
            obj
            for obj in objects
            if earlier.has(obj)
            or _may_need_bake(obj, request, materials)
            or (contents and contents.may_change(obj))
        ]
        scene.backs = find_backs(objects) if request.is_for_gltf and not request.material else {}
        add_backs(scene.backs, journal)
        evaluate.use_render_settings([*objects, *highs, *cages], journal)
        if request.vertex_channel and not request.for_export:
            _keep_own_faces(objects, scene, journal)
        pieces = evaluate.freeze([*objects, *highs, *cages], journal)
        if contents:
            contents.read_hair(objects, scene.notes)
            contents.apply({obj: pieces[obj] for obj in objects}, journal)
            scene.warnings += contents.warnings
        meshes = MeshReader(evaluate.undeformed_positions([*objects, *highs]))
        reader = InstanceReader(request, materials, meshes, pieces, earlier)
        pairs |= _pairs(scene, request, objects, named, pieces) if named else {}
        details = {obj: reader.high(obj) for obj in highs}
        for obj in objects:
            high = [each for source in pairs.get(obj, ()) for each in details[source]]
            reach = recipes[obj].reach if obj in recipes and not named else request.reach
            scene.instances += reader.low(obj, high, reach, obj in repeated)
        shells = [each for obj in cages for each in reader.cage(obj)]
        scene.instances = with_cages(scene.instances, shells, must_fit=bool(named))
        scene.instances = reader.with_copies(scene.instances, chosen)
        every = [*scene.instances, *(each for found in details.values() for each in found)]
        worn = dict.fromkeys(material for each in every for material in each.slots_of)
        if widest_dependence(worn) == Dependence.SCENE or "ao" in request.options.mesh_maps.names:
            # A low-poly object stands where its high-poly one does, and would hide half of it.
            scene.occluders = read_occluders(also=highs, without=[*pairs, *cages])
        if not request.takes_any_material:
            scene.plain_materials = [m.name for m in own if m and not materials.needs_bake(m)]
    warnings = [*scene.warnings, *materials.warnings]
    scene.warnings = list({str(warning): warning for warning in warnings}.values())
    request.refuse(scene.warnings)
    return scene


def show_originals(objects: Iterable[Any], journal: Journal) -> None:
    """A bake is only a cache of its source."""
    for obj in objects:
        switch.show(obj, False, journal)


def with_present_values(scene: Scene, request: BakeRequest) -> Scene | None:
    """A scene whose meshes are unchanged, with its materials read again. None if more differs."""
    blocks, reader = (
        {each.session_uid: each for each in bpy.data.materials},
        MaterialReader(request),
    )
    instances = []
    for obj, found in find_objects(scene).items():
        for instance in found.values():
            new: dict[SceneMaterial | None, SceneMaterial] = {}
            for old in instance.slots_of:
                if not reader.needs_bake(block := blocks.get(old.origin)):  # type: ignore[call-overload]
                    return None
                with script_errors():
                    new[old] = reader.read(block, obj).twin()
                    if not _reads_the_same(old, new[old]):
                        return None
            instances.append(replace(instance, materials=[new.get(m) for m in instance.materials]))
    frame, time = timeline.now()
    return replace(scene, instances=instances, warnings=reader.warnings, frame=frame, time=time)


def _reads_the_same(old: SceneMaterial, new: SceneMaterial) -> bool:
    if not (old.program and new.program):
        return False
    sees_others = {widest_dependence([each]) == Dependence.SCENE for each in (old, new)}
    return old.program.attributes == new.program.attributes and len(sees_others) == 1


def find_objects(scene: Scene) -> dict[Any, ByPiece]:
    """The object of each instance. They may have been deleted since the scene was read."""
    by_uid = {obj.session_uid: obj for obj in bpy.data.objects}
    found: dict[Any, ByPiece] = {}
    for instance in scene.instances:
        key = key_of(instance)
        if key.session_uid not in by_uid:
            raise ShadeloomError(f"{instance.name} was deleted during the bake")
        found.setdefault(by_uid[key.session_uid], {}).setdefault(key.number, instance)
    return found


def key_of(instance: Instance) -> PieceKey:
    assert isinstance(instance.key, PieceKey)
    return instance.key


def still_fits(pieces: Sequence[Piece], instances: ByPiece) -> bool:
    """Whether these pieces have the face corners that were read."""
    return all(
        key_of(each).pieces == len(pieces)
        and len(each.mesh.positions) == len(pieces[number].mesh.loops)
        for number, each in instances.items()
    )


def high_poly_objects(request: BakeRequest) -> list[Any]:
    """The objects that the request names. They need not be shown, or even be in the scene."""
    if missing := [name for name in request.high_poly if name not in bpy.data.objects]:
        raise ShadeloomError(f"There is no object {missing[0]!r} to take as the high-poly one")
    return [bpy.data.objects[name] for name in dict.fromkeys(request.high_poly)]


def helper_objects(request: BakeRequest) -> list[Any]:
    """The high-poly objects and the cages, which an export leaves out."""
    if missing := [name for name in request.cage if name not in bpy.data.objects]:
        raise ShadeloomError(f"There is no object {missing[0]!r} to take as a cage")
    return [*high_poly_objects(request), *(bpy.data.objects[name] for name in request.cage)]


def _may_need_bake(obj: Any, request: BakeRequest, materials: MaterialReader) -> bool:
    if request.takes_any_material or request.high_poly or evaluate.may_gain_materials(obj):
        return True
    return any(materials.needs_bake(slot.material) for slot in obj.material_slots)


def _keep_own_faces(objects: Sequence[Any], scene: Scene, journal: Journal) -> None:
    """A colour attribute lies on the object's own mesh, before modifiers add to it."""
    for obj in objects:
        if obj.type != "MESH":
            raise ShadeloomError(f"{obj.name} cannot hold vertex colours: convert it to a mesh")
        reshaping = [m for m in evaluate.render_modifiers(obj) if m.type not in evaluate.DEFORMING]
        for modifier in reshaping:
            journal.set(modifier, "show_viewport", False)
        if reshaping:
            scene.notes.append(
                f"{obj.name}: the colours are those of its own vertices, without"
                f" {', '.join(modifier.name for modifier in reshaping)}"
            )


def _pairs(
    scene: Scene,
    request: BakeRequest,
    lows: Sequence[Any],
    highs: Sequence[Any],
    pieces: Mapping[Any, list[Piece]],
) -> dict[Any, list[Any]]:
    def box(obj: Any) -> Any:
        placed = ((arrays.positions(p.mesh), p.matrices(obj)) for p in pieces[obj])
        return world_box((points, matrix) for points, matrices in placed for matrix in matrices)

    if empty := [obj.name for obj in highs if not pieces[obj]]:
        raise ShadeloomError(f"The high-poly {empty[0]} has no faces")
    names = pair(
        {obj: box(obj) for obj in lows if pieces[obj]},
        {obj.name: box(obj) for obj in highs},
        request.reach,
        best_only=request.for_export,
    )
    scene.notes += [f"{obj.name} takes the surface of {', '.join(x)}" for obj, x in names.items()]
    return {low: [obj for obj in highs if obj.name in found] for low, found in names.items()}
