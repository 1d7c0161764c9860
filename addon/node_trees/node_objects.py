"""What shader nodes can ask about an object."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...nodes.graph import Row, SceneObject, Sun
from .. import current
from ..scene.object_values import first_property, random_of_name


def scene_object(obj: Any) -> SceneObject:
    """An object as plain data. None stands for one at the origin."""
    if obj is None:
        return SceneObject()
    return SceneObject(
        name=obj.name,
        matrix=tuple(tuple(row) for row in obj.matrix_world),
        color=tuple(obj.color),
        index=obj.pass_index,
        random=random_of_name(obj.name),
    )


def brightest_sun() -> Sun | None:
    """Among the scene's lamps that render."""
    lamps: Any = (obj for obj in current.context().scene.objects if obj.type == "LIGHT")
    suns = [obj for obj in lamps if obj.data.type == "SUN" and not obj.hide_render]
    sun = max(suns, key=lambda obj: obj.data.energy, default=None)
    if sun is None or sun.data.energy <= 0:
        return None
    strength = tuple(part * sun.data.energy for part in sun.data.color)
    return Sun(sun.name, tuple(sun.matrix_world.col[2].xyz), strength)


def asks_object(tree: Any) -> bool:
    """Whether these nodes may give each object other values, besides its matrix."""
    return any(node.type in ("OBJECT_INFO", "ATTRIBUTE") for node in all_nodes(tree))


def tells_instances_apart(tree: Any) -> bool:
    """Whether these nodes ask for something that each instance has its own of."""

    def asks(node: Any) -> bool:
        if node.type == "OBJECT_INFO":
            return bool(node.outputs["Random"].is_linked or node.outputs["Location"].is_linked)
        is_attribute = getattr(node, "attribute_type", "") == "INSTANCER"
        return (
            is_attribute or node.type == "PARTICLE_INFO" or getattr(node, "from_instancer", False)
        )

    return any(map(asks, all_nodes(tree)))


def all_nodes(tree: Any) -> Iterator[Any]:
    """With those of each group, once."""
    seen, waiting = set(), [tree]
    while waiting:
        tree = waiting.pop()
        if tree is not None and tree not in seen:
            seen.add(tree)
            yield from tree.nodes
            waiting += [getattr(node, "node_tree", None) for node in tree.nodes]


def is_flat_attribute(obj: Any, name: str) -> bool:
    """Whether the object's mesh has a UV map, or another attribute of two numbers, of that name."""
    attributes = getattr(obj and obj.data, "attributes", None)
    return getattr(attributes and attributes.get(name), "data_type", "") == "FLOAT2"


def object_property(obj: Any, attribute_type: str, name: str) -> Row:
    """What an Attribute node of another type than Geometry finds, as RGBA; zeros if nothing."""
    scene = current.context().scene
    if attribute_type == "VIEW_LAYER":
        owners = [current.context().view_layer, scene, scene.world]
    else:
        owners = [obj, obj.data] if obj else []
    return first_property(owners, name)
