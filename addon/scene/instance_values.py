"""What shader nodes can ask of one instance, by the names that nodes/ gives those values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

import bpy
import numpy as np

from ...geometry.topology import Array
from ...nodes.graph import INSTANCER_ATTRIBUTE, OBJECT_ATTRIBUTE
from .. import current
from ..journal import Journal
from . import mesh_arrays as arrays
from .object_values import first_property, random_of_name, random_of_number, unit_of

_FOUND, _OUTERMOST = "shadeloom found ", "shadeloom outermost "


def _random(instance: Any) -> float:
    if instance.is_instance:
        return unit_of(instance.random_id)
    return random_of_name(instance.object.name)


def _of_particle(read: Callable[[Any, int], Any], otherwise: Any = 0.0) -> Callable[[Any], Any]:
    def value(instance: Any) -> Any:
        system, index = instance.particle_system, instance.persistent_id[0]
        has_one = system and index < len(system.particles)  # Children have none.
        return read(system.particles[index], index) if has_one else otherwise

    return value


_ZERO = 0.0, 0.0, 0.0
_READERS: Mapping[str, Callable[[Any], Any]] = {
    "object location": lambda each: each.matrix_world.translation[:],
    "object color": lambda each: each.object.color[:3],
    "object alpha": lambda each: each.object.color[3],
    "object index": lambda each: each.object.pass_index,
    "object random": _random,
    "instancer generated": lambda each: [(x - 1) / 2 * each.is_instance for x in each.orco],
    "instancer uv": lambda each: (*each.uv, 0.0),
    "particle index": _of_particle(lambda _, index: index),
    "particle random": _of_particle(lambda _, index: random_of_number(index), random_of_number(0)),
    "particle age": _of_particle(
        lambda each, _: current.context().scene.frame_current - each.birth_time
    ),
    "particle lifetime": _of_particle(lambda each, _: each.lifetime),
    "particle size": _of_particle(lambda each, _: each.size),
    "particle location": _of_particle(lambda each, _: each.location[:], _ZERO),
    "particle velocity": _of_particle(lambda each, _: each.velocity[:], _ZERO),
    "particle angular velocity": _of_particle(lambda each, _: each.angular_velocity[:], _ZERO),
}


class InstanceValues:
    """Of the items of a dependency graph's `object_instances`."""

    def __init__(self) -> None:
        self._properties: dict[tuple[Any, ...], Any] = {}

    def of(self, instance: Any, name: str) -> Any:
        """An attribute that geometry nodes have stored is not among them."""
        if name in _READERS:
            return _READERS[name](instance)
        obj, system = instance.object.original, instance.particle_system
        owners = [obj, obj.data]
        if name.startswith(INSTANCER_ATTRIBUTE) and instance.is_instance:
            owners[:0] = system and system.settings.original, instance.parent.original
        if (key := (name, *owners)) not in self._properties:
            own = name.removeprefix(INSTANCER_ATTRIBUTE).removeprefix(OBJECT_ATTRIBUTE)
            self._properties[key] = first_property(owners, own)
        return self._properties[key]


def stored_attributes(
    instancer: Any, names: Collection[str], on_meshes: Collection[str]
) -> tuple[Array, dict[str, Array]]:
    """Where each instance has its first vertex, and as RGBA those attributes that any has.

    Scripts cannot read them in every version, but they pass to a mesh's points when it is realized.
    An attribute of the mesh would hide one of its name, so `on_meshes` are put aside first.
    """
    with Journal() as journal:
        tree = journal.own(bpy.data.node_groups.new("Shadeloom", "GeometryNodeTree"))
        _realize_first_vertices(tree, instancer, names, on_meshes)
        reader: Any = journal.own(
            bpy.data.objects.new("Shadeloom", journal.own(bpy.data.meshes.new("Shadeloom")))
        )
        reader.modifiers.new("Shadeloom", "NODES").node_group = tree
        journal.link(reader, current.context().scene.collection)
        mesh = reader.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        found = {
            name: arrays.read(mesh.attributes[f"{_FOUND}{number}"].data, "color", 4)
            for number, name in enumerate(names)
            if name in mesh.attributes and len(mesh.vertices)
        }
        return arrays.positions(mesh) if found else np.zeros((0, 3)), found


def _realize_first_vertices(
    tree: Any, instancer: Any, names: Collection[str], on_meshes: Collection[str]
) -> None:
    def add(kind: str, inputs: Mapping[Any, Any], **properties: str) -> Any:
        node = tree.nodes.new(kind)
        for name, value in properties.items():
            setattr(node, name, value)
        for key, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, node.inputs[key])
            else:
                node.inputs[key].default_value = value
        return node

    def copied(geometry: Any, old: str, new: str, domain: str) -> Any:
        value = add("GeometryNodeInputNamedAttribute", {"Name": old}, data_type="FLOAT_COLOR")
        given = {0: geometry, "Name": new, "Value": value.outputs[0]}
        kind = {"data_type": "FLOAT_COLOR", "domain": domain}
        return add("GeometryNodeStoreNamedAttribute", given, **kind).outputs[0]

    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    info = add("GeometryNodeObjectInfo", {"Object": instancer}, transform_space="RELATIVE")
    others = add("GeometryNodeInputIndex", {}).outputs[0]
    geometry = add("GeometryNodeDeleteGeometry", {0: info.outputs["Geometry"], 1: others}).outputs[
        0
    ]
    for number, name in enumerate(names):
        if name in on_meshes:
            geometry = copied(geometry, name, f"{_OUTERMOST}{number}", "INSTANCE")
    geometry = add("GeometryNodeRealizeInstances", {0: geometry}).outputs[0]
    for number, name in enumerate(names):
        source = f"{_OUTERMOST}{number}" if name in on_meshes else name
        geometry = copied(geometry, source, f"{_FOUND}{number}", "POINT")
    add("NodeGroupOutput", {0: geometry})
