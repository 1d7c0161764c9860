"""The geometry of objects as a render sees it, frozen into temporary meshes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...geometry.tubes import Tubes
from .. import current
from ..journal import Journal

SURFACE_TYPES = frozenset({"MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD"})

# For each kind of modifier, its viewport setting and the render setting that replaces it.
_RENDER_SETTINGS = {
    "SUBSURF": ("levels", "render_levels"),
    "MULTIRES": ("levels", "render_levels"),
    "SCREW": ("steps", "render_steps"),
    "OCEAN": ("viewport_resolution", "resolution"),
}

# Modifiers that only move vertices. Generated coordinates come from the stack without them.
DEFORMING = frozenset(
    {
        "ARMATURE", "CAST", "CLOTH", "COLLISION", "CORRECTIVE_SMOOTH", "CURVE", "DISPLACE", "HOOK",
        "LAPLACIANDEFORM", "LAPLACIANSMOOTH", "LATTICE", "MESH_CACHE", "MESH_DEFORM",
        "PARTICLE_SYSTEM", "SHRINKWRAP", "SIMPLE_DEFORM", "SMOOTH", "SOFT_BODY", "SURFACE",
        "SURFACE_DEFORM", "WARP", "WAVE",
    }
)  # fmt: skip
_SIMULATED = {"CLOTH", "SOFT_BODY"}


@dataclass(frozen=True, eq=False)
class StandIn:
    """A mesh for hair or points, as plain data that lasts from the reading to the writing."""

    label: str
    tubes: Tubes
    material: int  # its session_uid, or 0
    placements: list[NDArray[Any]]
    generated: NDArray[Any]  # for each vertex
    attributes: dict[str, NDArray[Any]]  # for each ring
    default_uv: str
    default_color: str


@dataclass(eq=False)
class Piece:
    """One mesh of an object: its own, or one that its geometry nodes instance."""

    mesh: Any  # temporary, and free to be changed
    materials: list[Any]  # one for each slot, and at least one; None for an empty slot
    texture_space: tuple[Any, Any]  # centre and half size
    placements: list[NDArray[np.float64]] = field(default_factory=list)  # relative to the object
    is_stretched: bool = False  # by an export, which its placement then makes up for
    is_own: bool = False  # whether it is a mesh object's own mesh
    number: int = -1  # among those that were frozen of its object
    variant: int | None = None  # the material variant for which it is a copy of the object's own
    stand_in: StandIn | None = None  # if it stands for hair or points

    def matrices(self, obj: Any) -> list[NDArray[np.float64]]:
        """For each placement, the way into the world."""
        return [np.array(obj.matrix_world, np.float64) @ local for local in self.placements]

    @property
    def is_instanced(self) -> bool:
        """Whether it is anything but a single mesh in the object's own space."""
        return len(self.placements) > 1 or not np.allclose(self.placements[0], np.eye(4), atol=1e-5)


def render_modifiers(obj: Any) -> list[Any]:
    """The modifiers that a render applies."""
    return [modifier for modifier in obj.modifiers if modifier.show_render]


def has_geometry_nodes(obj: Any) -> bool:
    """Whether the object's geometry may hold instances and materials that its data lacks."""
    return any(modifier.type == "NODES" for modifier in render_modifiers(obj))


def may_gain_materials(obj: Any) -> bool:
    """Whether modifiers may give faces a material that is in none of the object's slots."""
    cuts = (modifier for modifier in render_modifiers(obj) if modifier.type == "BOOLEAN")
    return has_geometry_nodes(obj) or any(cut.material_mode == "TRANSFER" for cut in cuts)


def with_instanced(objects: Iterable[Any]) -> list[Any]:
    """The objects that have surfaces, among these and all that they instance."""
    found: dict[Any, None] = {}
    waiting = list(objects)[::-1]
    while waiting:
        obj = waiting.pop()
        if obj not in found:
            found[obj] = None
            waiting.extend(source for source in instanced_by(obj) if not source.hide_render)
            # Particles show a single object even if it is hidden itself.
            kinds = (system.settings for system in obj.particle_systems)
            waiting += filter(None, (k.instance_object for k in kinds if k.render_type == "OBJECT"))
    return [obj for obj in found if obj.type in SURFACE_TYPES]


def instanced_by(obj: Any) -> Iterator[Any]:
    """The objects of which this one makes copies, other than through geometry nodes."""
    if obj.instance_type == "COLLECTION" and obj.instance_collection:
        yield from obj.instance_collection.all_objects
    yield from scattered_by(obj)


def scattered_by(obj: Any) -> Iterator[Any]:
    """The objects that this one puts on its particles, vertices or faces."""
    if obj.instance_type in {"VERTS", "FACES"}:
        yield from obj.children
    for system in obj.particle_systems:
        settings = system.settings
        if settings.render_type == "OBJECT" and settings.instance_object:
            yield settings.instance_object
        elif settings.render_type == "COLLECTION" and settings.instance_collection:
            yield from settings.instance_collection.all_objects


def use_render_settings(objects: Sequence[Any], journal: Journal) -> None:
    """Make the viewport evaluate these objects, and what they depend on, as a render would."""
    scene: Any = current.context().scene
    for obj in {*objects, *scene.objects}:
        _object_as_rendered(obj, journal)
    if scene.render.use_simplify:
        journal.set(scene.render, "simplify_subdivision", scene.render.simplify_subdivision_render)
        children = scene.render.simplify_child_particles_render
        journal.set(scene.render, "simplify_child_particles", children)
    for group in bpy.data.node_groups:
        if group.type == "GEOMETRY":
            for node in group.nodes:
                if node.bl_idname == "GeometryNodeIsViewport":
                    journal.set(node, "mute", True)  # which makes it give False
    for obj in objects:
        journal.set(obj, "hide_viewport", False)
    current.context().view_layer.update()
    evaluated = {item.original for item in bpy.context.evaluated_depsgraph_get().objects}
    for obj in objects:
        if obj not in evaluated and scene.collection not in obj.users_collection:
            journal.link(obj, scene.collection)


def _object_as_rendered(obj: Any, journal: Journal) -> None:
    for modifier in obj.modifiers:
        journal.set(modifier, "show_viewport", modifier.show_render)
        if names := _RENDER_SETTINGS.get(modifier.type):
            journal.set(modifier, names[0], getattr(modifier, names[1]))
    if obj.type == "META":
        journal.set(obj.data, "resolution", obj.data.render_resolution)
    elif obj.type in {"CURVE", "SURFACE", "FONT"}:
        for axis in "uv":
            if resolution := getattr(obj.data, f"render_resolution_{axis}"):
                # Setting the curve's resolution overwrites that of each spline.
                for spline in obj.data.splines:
                    name = f"resolution_{axis}"
                    journal.callback(setattr, spline, name, getattr(spline, name))
                    setattr(spline, name, resolution)
                journal.set(obj.data, f"resolution_{axis}", resolution)


def freeze(objects: Sequence[Any], journal: Journal) -> dict[Any, list[Piece]]:
    """The pieces of each object that have faces, in an order that is the same every time."""
    pieces: dict[Any, dict[Any, Piece]] = {obj: {} for obj in objects}
    for owner, source, local in surfaces(objects):
        if (key := surface_key(source)) not in pieces[owner]:
            piece = _freeze_mesh(source, journal)
            piece.number, piece.is_own = len(pieces[owner]), local is None
            pieces[owner][key] = piece
        pieces[owner][key].placements.append(np.eye(4) if local is None else local)
    return {obj: list(found.values()) for obj, found in pieces.items()}


def surfaces(objects: Sequence[Any]) -> Iterator[tuple[Any, Any, NDArray[np.float64] | None]]:
    """Each mesh with faces: its owner, its evaluated object, and its placement if it is instanced.

    An evaluated object lasts only until the next is asked for.
    """
    depsgraph = bpy.context.evaluated_depsgraph_get()
    for obj in dict.fromkeys(objects):
        evaluated = obj.evaluated_get(depsgraph)
        if obj.type == "MESH" and len(evaluated.data.polygons):
            yield obj, evaluated, None
    for owner, instance in own_instances(objects, ("MESH",)):
        if len(instance.object.data.polygons):
            yield owner, instance.object, placement(instance)


def surface_key(evaluated: Any) -> tuple[int, Any]:
    """Equal for the instances of one mesh, until the scene is evaluated again."""
    return evaluated.data.as_pointer(), evaluated.original


def own_instances(objects: Iterable[Any], kinds: Collection[str]) -> Iterator[tuple[Any, Any]]:
    """The instances of these types that are an object's own geometry, each with that object."""
    # The surface of a curve or a text also comes as an instance.
    has_nodes = {obj: has_geometry_nodes(obj) for obj in objects}
    instancers = {obj for obj in has_nodes if obj.type != "MESH" or has_nodes[obj]}
    instances: Any = bpy.context.evaluated_depsgraph_get().object_instances if instancers else ()
    for instance in instances:
        owner = instance.parent.original if instance.is_instance else None
        if owner not in instancers or instance.object.type not in kinds or instance.particle_system:
            continue
        if has_nodes[owner] or instance.object.original == owner:
            yield owner, instance


def placement(instance: Any) -> NDArray[np.float64]:
    """Relative to its instancer."""
    local = instance.parent.matrix_world.inverted_safe() @ instance.matrix_world
    return np.array(local, np.float64)


def _freeze_mesh(evaluated: Any, journal: Journal) -> Piece:
    space = np.array(evaluated.data.texspace_location), np.array(evaluated.data.texspace_size)
    materials = [slot.material and slot.material.original for slot in evaluated.material_slots]
    mesh = journal.own(bpy.data.meshes.new_from_object(evaluated))
    return Piece(mesh, materials or [None], space)


def shape_keys(obj: Any) -> list[Any]:
    """The shape keys of a mesh object, the basis first."""
    keys = obj.data.shape_keys if obj.type == "MESH" else None
    return list(keys.key_blocks) if keys else []


def pin_shape_key(obj: Any, index: int, journal: Journal) -> None:
    """Show one shape key alone, at full strength."""
    if keys := shape_keys(obj):
        journal.set(obj, "show_only_shape_key", True)
        journal.set(obj, "active_shape_key_index", index)
        journal.set(keys[index], "mute", False)


def undeformed_positions(objects: Sequence[Any]) -> dict[Any, NDArray[np.float32]]:
    """For the mesh objects that something deforms, where their vertices would be without it."""
    with Journal() as journal:
        stills = {}
        for obj in objects:
            kinds = {modifier.type for modifier in render_modifiers(obj)} & DEFORMING
            if obj.type == "MESH" and (kinds or shape_keys(obj)):
                stills[obj] = still = obj
                if kinds & _SIMULATED:  # Switching one off would throw its cache away.
                    stills[obj] = still = journal.own(obj.copy())
                    for modifier in [m for m in still.modifiers if m.type in DEFORMING]:
                        still.modifiers.remove(modifier)
                    journal.link(still, current.context().scene.collection)
                pin_shape_key(still, 0, journal)
                for modifier in render_modifiers(still):
                    if modifier.type in DEFORMING:
                        journal.set(modifier, "show_viewport", False)
        return {obj: evaluated_positions(still) for obj, still in stills.items()}


def evaluated_positions(obj: Any) -> NDArray[np.float32]:
    """The vertices of a mesh object after its modifiers."""
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    positions = np.empty((len(mesh.vertices), 3), np.float32)
    if len(positions):
        mesh.attributes["position"].data.foreach_get("vector", positions.ravel())
    return positions
