"""Particle hair, Curves objects and point clouds, read as Cycles renders them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...files.srgb import to_linear
from ...geometry.strands import Strands
from ...geometry.topology import Array, ranges
from ..journal import Journal
from . import evaluate
from . import mesh_arrays as arrays

_KINDS = ("CURVES", "POINTCLOUD")
_DEFAULT_RADIUS = {"CURVES": 0.005, "POINTCLOUD": 0.01}
_POLY = 1  # a value of the attribute "curve_type"


@dataclass(eq=False)
class Hair:
    """The strands or points of an object that have one material."""

    label: str
    strands: Strands
    material: Any
    numbers: Array  # of each strand in its source, from which Random comes
    texture_space: tuple[Array, Array]  # centre and half size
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


def read_hair(objects: Sequence[Any], most_strands: int) -> dict[Any, list[Hair]]:
    """Render settings must be in use. Particle systems are read up to `most_strands` in all."""
    found: dict[Any, list[Hair]] = {obj: [] for obj in objects if may_have_hair(obj)}
    if not found:
        return {}
    systems = [(obj, each) for obj in found for each in hair_systems(obj)]
    most = max(most_strands // max(len(systems), 1), 1)
    with Journal() as journal:
        for _, modifier in systems:
            _show_as_rendered(modifier.particle_system.settings, most, journal)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        for obj, modifier in systems:
            found[obj] += _particle_hair(obj.evaluated_get(depsgraph), modifier.name, most)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    for obj in found:
        if obj.type in _KINDS:
            found[obj] += _geometry(obj.evaluated_get(depsgraph), [np.eye(4)])
    placements: dict[Any, list[Array]] = {}
    for owner, instance in evaluate.own_instances(found, _KINDS):
        source = instance.object
        if (key := (owner, source.data.as_pointer(), source.original)) not in placements:
            found[owner] += _geometry(source, placements.setdefault(key, []))
        placements[key].append(evaluate.placement(instance))
    return {obj: each for obj, each in found.items() if each}


def _show_as_rendered(settings: Any, most: int, journal: Journal) -> None:
    """Children that would be thinned out are not even grown."""
    children = min(settings.rendered_child_count, math.ceil(most / max(settings.count, 1)))
    journal.set(settings, "child_percent", children)
    journal.set(settings, "display_step", settings.render_step)
    journal.set(settings, "display_method", "RENDER")
    journal.set(settings, "display_percentage", 100)


def _particle_hair(emitter: Any, name: str, most: int) -> Iterator[Hair]:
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
    material, mesh = _material(emitter, settings.material - 1), emitter.data
    yield Hair(
        label=system.name,
        strands=Strands(shape.points, radii.ravel(), counts, stands_for),
        material=material,
        numbers=numbers,
        texture_space=(np.array(mesh.texspace_location), np.array(mesh.texspace_size)),
        placements=[np.eye(4)],
        by_strand=_at_roots(mesh, modifier, (first + numbers).tolist()),
        default_uv=next((each.name for each in mesh.uv_layers if each.active_render), ""),
        default_color=mesh.attributes.default_color_name,
    )


def _paths(emitter: Any, system: Any, numbers: list[int]) -> tuple[Array, Array]:
    """In the emitter's space, as (strands, points, 3), and which strands exist."""
    settings, co_hair = system.settings, system.co_hair
    steps = range(
        2**settings.render_step + 1 + settings.kink_extra_steps * (settings.kink == "SPIRAL")
    )
    world = np.array(
        [[co_hair(emitter, particle_no=k, step=step)[:] for step in steps] for k in numbers]
    )
    for step in steps[1:]:  # Past the end of a strand that was cut short, Blender gives zeros.
        is_past = ~world[:, step].any(axis=1)
        world[is_past, step] = world[is_past, step - 1]
    is_grown = np.isfinite(world).all(axis=(1, 2)) & (world != world[:, :1]).any(axis=(1, 2))
    inverse = np.array(emitter.matrix_world.inverted_safe())
    return world @ inverse[:3, :3].T + inverse[:3, 3], is_grown


def _particle_radii(settings: Any, intercepts: Array) -> Array:
    shape = min(settings.shape, 0.999)
    taper = (1 - intercepts).clip(0) ** (1 + shape if shape < 0 else 1 / (1 - shape))
    diameters = settings.tip_radius + (settings.root_radius - settings.tip_radius) * taper
    return np.asarray(diameters * settings.radius_scale / 2)


def _at_roots(mesh: Any, modifier: Any, numbers: list[int]) -> dict[str, Array]:
    """The emitter's UV maps and byte colours, which are all that its hair is given."""
    system, found = modifier.particle_system, {}
    particles = list(system.particles)
    roots = [(particles[k if k < len(particles) else 0], k) for k in numbers]
    for index, layer in enumerate(mesh.uv_layers):
        uv = system.uv_on_emitter
        found[layer.name] = np.array(
            [uv(modifier, particle=each, particle_no=k, uv_no=index)[:] for each, k in roots]
        )
    for index, layer in enumerate(mesh.vertex_colors):
        color = system.mcol_on_emitter
        stored = np.array(
            [color(modifier, each, particle_no=k, vcol_no=index)[:] for each, k in roots]
        )
        found[layer.name] = to_linear(stored)
    return found


def _geometry(evaluated: Any, placements: list[Array]) -> Iterator[Hair]:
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
    for slot in np.unique(slots[is_seen]):
        numbers = np.flatnonzero(is_seen & (slots[:, 0] == slot))
        chosen = ranges(starts[numbers], counts[numbers])
        yield Hair(
            label="points" if is_cloud else "hair",
            strands=Strands(
                points[chosen],
                radii[chosen].clip(0),
                None if is_cloud else counts[numbers],
                is_straight=is_poly and bpy.app.version >= (5, 0),
            ),
            material=_material(evaluated, int(slot)),
            numbers=numbers,
            texture_space=(np.full(3, 0.5), np.full(3, 0.5)),  # Generated is the position itself
            placements=placements,
            by_point={name: values[chosen] for name, values in by_point.items()},
            by_strand={name: values[numbers] for name, values in by_curve.items()},
            default_uv=next((name for name, x in by_curve.items() if x.shape[1] == 2), ""),
        )


def _material(evaluated: Any, slot: int) -> Any:
    slots = evaluated.material_slots
    material = slots[min(max(slot, 0), len(slots) - 1)].material if slots else None
    return material and material.original
