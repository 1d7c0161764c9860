"""Particle hair, Curves objects and point clouds, read as Cycles renders them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import bpy
import numpy as np

from ...files.srgb import to_linear
from ...geometry.strands import Strands
from ...geometry.topology import Array, ranges
from ...geometry.transforms import transform_points
from ..journal import Journal
from ..node_trees.node_objects import all_nodes
from ..scripting import assigned
from . import evaluate
from . import mesh_arrays as arrays
from .procedural import uses_nodes

_KINDS = ("CURVES", "POINTCLOUD")
_DEFAULT_RADIUS = {"CURVES": 0.005, "POINTCLOUD": 0.01}
_MOST_PARTICLE_STRANDS = 400_000  # that are read, which takes a call for each point
_NAMING = ("attribute_name", "layer_name", "uv_map")  # properties of nodes
_READING_UV = {"TEX_IMAGE", "UVMAP", "TANGENT", "NORMAL_MAP"}
_OF_A_MESH = {"position", "material_index"}
_POLY = 1  # a value of the attribute "curve_type"


@dataclass(eq=False)
class Hair:
    """The strands or points of an object that have one material."""

    label: str
    strands: Strands
    material: Any
    numbers: Array  # of each strand in its source, from which Random comes
    texture_space: tuple[Array, Array] | None  # of an emitter: centre and half size
    placements: list[Array]  # relative to the object
    by_point: dict[str, Array] = field(default_factory=dict)  # attributes
    by_strand: dict[str, Array] = field(default_factory=dict)
    default_uv: str = ""
    default_color: str = ""


def hair_systems(obj: Any) -> list[Any]:
    """The modifiers of the particle systems that render as strands."""
    emitters = (m for m in evaluate.render_modifiers(obj) if m.type == "PARTICLE_SYSTEM")
    pairs = ((each, each.particle_system.settings) for each in emitters)
    return [each for each, kind in pairs if (kind.type, kind.render_type) == ("HAIR", "PATH")]


def may_have_hair(obj: Any) -> bool:
    """Or points."""
    return obj.type in _KINDS or evaluate.has_geometry_nodes(obj) or bool(hair_systems(obj))


def read_hair(objects: Sequence[Any], override: Any) -> dict[Any, list[Hair]]:
    """Render settings must be in use. `override` replaces every material."""
    found: dict[Any, list[Hair]] = {obj: [] for obj in objects if may_have_hair(obj)}
    if not found:
        return {}
    systems = [(obj, each) for obj in found for each in hair_systems(obj)]
    most = max(_MOST_PARTICLE_STRANDS // max(len(systems), 1), 1)
    with Journal() as journal:
        for _, modifier in systems:
            _show_as_rendered(modifier.particle_system.settings, most, journal)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        for obj, modifier in systems:
            found[obj] += _particle_hair(
                obj.evaluated_get(depsgraph), modifier.name, override, most
            )
    depsgraph = bpy.context.evaluated_depsgraph_get()
    for obj in found:
        if obj.type in _KINDS:
            found[obj] += _geometry(obj.evaluated_get(depsgraph), override, [np.eye(4)])
    placements: dict[Any, list[Array]] = {}
    for owner, instance in evaluate.own_instances(found, _KINDS):
        source = instance.object
        if (key := (owner, source.data.as_pointer(), source.original)) not in placements:
            found[owner] += _geometry(source, override, placements.setdefault(key, []))
        placements[key].append(evaluate.placement(instance))
    return {obj: each for obj, each in found.items() if each}


def _show_as_rendered(settings: Any, most: int, journal: Journal) -> None:
    """Children that would be thinned out are not even grown."""
    children = min(settings.rendered_child_count, math.ceil(most / max(settings.count, 1)))
    journal.set(settings, "child_percent", children)
    journal.set(settings, "display_step", settings.render_step)
    journal.set(settings, "display_method", "RENDER")
    journal.set(settings, "display_percentage", 100)


def _particle_hair(emitter: Any, name: str, override: Any, most: int) -> Iterator[Hair]:
    modifier = emitter.modifiers[name]
    system = modifier.particle_system
    settings, parents, children = (
        system.settings,
        len(system.particles),
        len(system.child_particles),
    )
    has_children = settings.child_type != "NONE" and children > 0
    first, count = (parents, children) if has_children else (0, parents)
    if not parents:
        return
    numbers = np.sort(np.random.default_rng(0).permutation(count)[:most])
    stands_for = count / len(numbers)
    if has_children:
        stands_for *= settings.rendered_child_count / settings.child_percent
    points, is_grown = _paths(emitter, system, (first + numbers).tolist())
    if not is_grown.any():
        return
    points, numbers = points[is_grown], numbers[is_grown]
    counts = np.full(len(points), points.shape[1])
    shape = Strands(points.reshape(-1, 3), np.zeros(0), counts)
    radii = _particle_radii(settings, shape.intercepts).reshape(len(points), -1)
    radii[:, -1] *= not settings.use_close_tip
    material, mesh = override or _material(emitter, settings.material - 1), emitter.data
    uv = next((each.name for each in mesh.uv_layers if each.active_render), "")
    color = mesh.attributes.default_color_name
    asked = _reader(material, uv, color)
    yield Hair(
        label=system.name,
        strands=Strands(shape.points, radii.ravel(), counts, stands_for),
        material=material,
        numbers=numbers,
        texture_space=(np.array(mesh.texspace_location), np.array(mesh.texspace_size)),
        placements=[np.eye(4)],
        by_strand=_at_roots(mesh, modifier, (first + numbers).tolist(), asked),
        default_uv=uv,
        default_color=color,
    )


def _paths(emitter: Any, system: Any, numbers: list[int]) -> tuple[Array, Array]:
    """In the emitter's space, as (strands, points, 3), and which strands exist."""
    settings, co_hair = system.settings, system.co_hair
    steps = range(
        2**settings.render_step + 1 + settings.kink_extra_steps * (settings.kink == "SPIRAL")
    )
    asked = (co_hair(emitter, particle_no=k, step=step)[:] for k in numbers for step in steps)
    world = np.fromiter(chain.from_iterable(asked), np.float64).reshape(-1, len(steps), 3)
    for step in steps[1:]:  # Past the end of a strand that was cut short, Blender gives zeros.
        is_past = ~world[:, step].any(axis=1)
        world[is_past, step] = world[is_past, step - 1]
    is_grown = np.isfinite(world).all(axis=(1, 2)) & (world != world[:, :1]).any(axis=(1, 2))
    inverse = np.array(emitter.matrix_world.inverted_safe())
    return transform_points(world, inverse), is_grown


def _particle_radii(settings: Any, intercepts: Array) -> Array:
    shape = min(settings.shape, 0.999)
    taper = (1 - intercepts).clip(0) ** (1 + shape if shape < 0 else 1 / (1 - shape))
    diameters = settings.tip_radius + (settings.root_radius - settings.tip_radius) * taper
    return np.asarray(diameters * settings.radius_scale / 2)


def _at_roots(
    mesh: Any, modifier: Any, numbers: list[int], asked: Callable[[str], bool]
) -> dict[str, Array]:
    """The emitter's UV maps and byte colours, which are all that its hair is given."""
    system, found = modifier.particle_system, {}
    particles = list(system.particles)
    roots = [(particles[k if k < len(particles) else 0], k) for k in numbers]
    uv, color = system.uv_on_emitter, system.mcol_on_emitter
    for index, layer in enumerate(mesh.uv_layers):
        if asked(layer.name):
            rows = [uv(modifier, particle=each, particle_no=k, uv_no=index)[:] for each, k in roots]
            found[layer.name] = np.array(rows)
    for index, layer in enumerate(mesh.vertex_colors):
        if asked(layer.name):
            rows = [color(modifier, each, particle_no=k, vcol_no=index)[:] for each, k in roots]
            found[layer.name] = np.pad(
                to_linear(np.array(rows)), ((0, 0), (0, 1)), constant_values=1
            )
    return found


def _geometry(evaluated: Any, override: Any, placements: list[Array]) -> Iterator[Hair]:
    """Those of evaluated curves or points. All are given the one list of placements."""
    data, is_cloud = evaluated.data, evaluated.type == "POINTCLOUD"
    if not len(data.points):
        return
    tables: dict[str, dict[str, Array]] = {"POINT": {}, "CURVE": {}}
    for each in data.attributes:
        if each.data_type in arrays.ATTRIBUTE_TYPES and not each.name.startswith("."):
            values = arrays.read(each.data, *arrays.ATTRIBUTE_TYPES[each.data_type])
            tables[each.domain][each.name] = values.astype(np.float32)
    by_point, by_curve = tables["POINT"], tables["CURVE"]
    points = by_point["position"].astype(np.float64)
    radii = by_point.get("radius", np.full((len(points), 1), _DEFAULT_RADIUS[evaluated.type]))[:, 0]
    if is_cloud:
        offsets = np.arange(len(points) + 1)
    else:
        offsets = arrays.read(data.curve_offset_data, "value", 1, np.int32)[:, 0]
    starts, counts = offsets[:-1], np.diff(offsets)
    is_sound = np.logical_and.reduceat(np.isfinite(points).all(axis=1) & np.isfinite(radii), starts)
    is_seen = is_sound & (np.maximum.reduceat(radii, starts) > 0) & (is_cloud | (counts > 1))
    slots = (by_point if is_cloud else by_curve).get("material_index", np.zeros((len(starts), 1)))
    is_poly = "curve_type" in by_curve and bool((by_curve["curve_type"] == _POLY).all())
    uv = next((name for name, values in by_curve.items() if values.shape[1] == 2), "")
    for slot in np.unique(slots[is_seen]):
        numbers = np.flatnonzero(is_seen & (slots[:, 0] == slot))
        chosen = ranges(starts[numbers], counts[numbers])
        material = override or _material(evaluated, int(slot))
        asked = _reader(material, uv, "")
        yield Hair(
            label="points" if is_cloud else "hair",
            strands=Strands(
                points[chosen],
                radii[chosen].clip(0),
                None if is_cloud else counts[numbers],
                is_straight=is_poly and bpy.app.version >= (5, 0),
            ),
            material=material,
            numbers=numbers,
            texture_space=None,
            placements=placements,
            by_point={name: values[chosen] for name, values in by_point.items() if asked(name)},
            by_strand={name: values[numbers] for name, values in by_curve.items() if asked(name)},
            default_uv=uv,
        )


def _reader(material: Any, uv: str, color: str) -> Callable[[str], bool]:
    """Tells whether a material may read an attribute, since the file gets all that are kept."""
    if assigned.is_more_than_nodes(material):
        return lambda name: name not in _OF_A_MESH
    nodes = list(all_nodes(material.node_tree)) if uses_nodes(material) else []
    names = {getattr(node, each) for node in nodes for each in _NAMING if hasattr(node, each)}
    coordinates = (node.outputs["UV"] for node in nodes if node.type == "TEX_COORD")
    has_reader = any(node.type in _READING_UV for node in nodes)
    if has_reader or "uv" in names or any(each.is_linked for each in coordinates):
        names.add(uv)
    return lambda name: (
        name not in _OF_A_MESH and (name in names or (name == color and "" in names))
    )


def _material(evaluated: Any, slot: int) -> Any:
    slots = evaluated.material_slots
    material = slots[min(max(slot, 0), len(slots) - 1)].material if slots else None
    return material and material.original
