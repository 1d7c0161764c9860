"""What shader nodes can ask about an object."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy

from ...nodes.graph import Row, SceneObject, Sun
from .. import current

_WORD = 0xFFFFFFFF


def scene_object(obj: Any) -> SceneObject:
    """An object as plain data. None stands for one at the origin."""
    if obj is None:
        return SceneObject()
    return SceneObject(
        name=obj.name,
        matrix=tuple(tuple(row) for row in obj.matrix_world),
        color=tuple(obj.color),
        index=obj.pass_index,
        random=_random(obj.name),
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


def _random(name: str) -> float:
    """Object Info's Random: Bob Jenkins' lookup3 of a hash of the name, and of 0."""
    key = 0
    for byte in name.encode():
        key = (key * 37 + byte) & _WORD
    seed = 0xDEADBEEF + 2 * 4 + 13
    words = [(seed + key) & _WORD, seed, seed]
    for turn, distance in enumerate((14, 11, 25, 16, 4, 14, 24)):
        changed, other = (turn + 2) % 3, words[(turn + 1) % 3]
        rotated = (other << distance | other >> (32 - distance)) & _WORD
        words[changed] = ((words[changed] ^ other) - rotated) & _WORD
    return words[2] / _WORD


def asks_object(tree: Any) -> bool:
    """Whether these nodes may give each object other values, besides its matrix."""
    return any(node.type in ("OBJECT_INFO", "ATTRIBUTE") for node in all_nodes(tree))


def tells_instances_apart(tree: Any) -> bool:
    """Whether these nodes ask Object Info for something that each instance has its own of."""
    asking = (node.outputs for node in all_nodes(tree) if node.type == "OBJECT_INFO")
    return any(each["Random"].is_linked or each["Location"].is_linked for each in asking)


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
    for owner in filter(None, owners):
        for path in (f'["{bpy.utils.escape_identifier(name)}"]', name):
            if numbers := _numbers(owner, path):
                if len(numbers) == 1:
                    return (*numbers * 3, 1.0)
                return (*numbers, *(0.0, 0.0, 0.0, 1.0)[len(numbers) :])
    return (0.0, 0.0, 0.0, 0.0)


def _numbers(owner: Any, path: str) -> Row:
    try:
        value = owner.path_resolve(path)
        items = [value] if isinstance(value, int | float) else value[:5]
    except (ValueError, TypeError, KeyError):
        return ()
    are_numbers = len(items) <= 4 and all(isinstance(item, int | float) for item in items)
    return tuple(map(float, items)) if are_numbers else ()
