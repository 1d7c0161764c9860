"""Every place where a render shows a piece, and the values that its materials find there."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils.kdtree import KDTree

from ...geometry.topology import Array
from ...nodes.graph import INSTANCER_ATTRIBUTE
from ...plan.copies import Copies
from ..journal import Journal
from . import evaluate
from .evaluate import Piece
from .instance_values import InstanceValues, stored_attributes
from .visibility import is_unseen, reveal

PieceOf = tuple[Any, int]  # an object, and the number of one of its frozen pieces


class Wanted(NamedTuple):
    """A piece, and the names of the values that its materials ask for."""

    piece: Piece
    names: Collection[str]


class _Place(NamedTuple):
    instancer: Any  # None for the object itself, and for a particle
    matrix: Any
    values: list[Any]


def read_copies(wanted: Mapping[PieceOf, Wanted], shown: Sequence[Any]) -> dict[PieceOf, Copies]:
    """Those that the `shown` objects make. Render settings must be in use."""
    places: dict[PieceOf, list[_Place]] = {key: [] for key in wanted}
    with Journal() as journal:
        seen, values = {obj for obj in shown if not is_unseen(obj)}, InstanceValues()
        reveal([obj for obj in shown if any(evaluate.instanced_by(obj))], journal)
        show_all_particles(shown, journal)
        for key, instance in _instances(list(dict.fromkeys(obj for obj, _ in wanted))):
            top = (instance.parent if instance.is_instance else instance.object).original
            if key in wanted and top in seen:
                instancer = top if instance.is_instance and not instance.particle_system else None
                found = [values.of(instance, name) for name in wanted[key].names]
                places[key].append(_Place(instancer, instance.matrix_world.copy(), found))
        return {key: _copies(wanted[key], each) for key, each in places.items() if each}


def piece_numbers(objects: Sequence[Any]) -> dict[Any, dict[Any, int]]:
    """By the key of each surface, the objects that have it as a piece. Its own comes first."""
    counts, found = dict.fromkeys(objects, 0), dict[Any, dict[Any, int]]()
    for owner, evaluated, placement in evaluate.surfaces(objects):
        owners = found.setdefault(key := evaluate.surface_key(evaluated), {})
        if owner not in owners:
            new = {owner: counts[owner]}
            found[key] = new | owners if placement is None else owners | new
            counts[owner] += 1
    return found


def show_all_particles(objects: Sequence[Any], journal: Journal) -> None:
    """Make the viewport put as many copies on these objects' particles as a render does."""
    for settings in {each.settings for obj in objects for each in obj.particle_systems}:
        if settings.render_type not in ("OBJECT", "COLLECTION"):
            continue
        journal.set(settings, "display_method", "RENDER")
        journal.set(settings, "display_percentage", 100)
        if settings.child_type != "NONE":
            journal.set(settings, "child_percent", settings.rendered_child_count)
        if settings.render_type == "COLLECTION" and (collection := settings.instance_collection):
            for each in (*collection.children_recursive, *list(collection.all_objects)):
                journal.set(each, "hide_viewport", each.hide_render)


def nearest(points: Array, among: Array) -> list[int]:
    """For each point, the number of the nearest one `among` others."""
    tree = KDTree(len(among))
    for number, point in enumerate(among.tolist()):
        tree.insert(point, number)
    tree.balance()
    return [tree.find(point)[1] for point in points.tolist()]


def _instances(objects: Sequence[Any]) -> Iterator[tuple[PieceOf, Any]]:
    numbers, has_nodes = piece_numbers(objects), functools.cache(evaluate.has_geometry_nodes)
    instances: Any = bpy.context.evaluated_depsgraph_get().object_instances
    for instance in instances:
        if instance.object.type != "MESH":
            continue
        owners = numbers.get(evaluate.surface_key(instance.object), {})
        parent = instance.parent.original if instance.is_instance else None
        if parent in owners and not instance.particle_system:
            yield (parent, owners[parent]), instance
        elif owners and (instance.particle_system or not (parent and has_nodes(parent))):
            yield next(iter(owners.items())), instance


def _copies(wanted: Wanted, places: Sequence[_Place]) -> Copies:
    matrices = np.array([each.matrix for each in places], np.float64)
    columns = zip(*(each.values for each in places), strict=True)
    values = {name: np.array(x, np.float64) for name, x in zip(wanted.names, columns, strict=True)}
    prefix, mesh = INSTANCER_ATTRIBUTE, wanted.piece.mesh
    names = [name.removeprefix(prefix) for name in wanted.names if name.startswith(prefix)]
    by_instancer: dict[Any, list[int]] = {}
    for number, place in enumerate(places if names else ()):
        by_instancer.setdefault(place.instancer, []).append(number)
    for instancer, own in by_instancer.items():
        if instancer and any(
            map(evaluate.has_geometry_nodes, evaluate.with_instanced([instancer]))
        ):
            points, stored = stored_attributes(instancer, names, mesh.attributes.keys())
            firsts = (matrices[own] @ (*mesh.vertices[0].co, 1))[:, :3]
            rows = nearest(firsts, points) if stored else []
            for name, colors in stored.items():
                values[prefix + name][own] = colors[rows]
    return Copies(matrices, values)
