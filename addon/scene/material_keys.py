"""The values of materials that change over time, and holding them still for an export."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...edsl.errors import ShadeloomError
from ...geometry.topology import Array
from ...gltf.material_animation import MaterialAnimation, texture_transforms
from ...nodes.errors import NodeWarning
from ..journal import Journal
from ..layers import stored as layers
from ..node_trees.node_graph import read_graph
from ..node_trees.node_objects import all_nodes
from ..scripting import assigned
from . import fcurves, timeline
from .computed_factors import computed_rows
from .keyed_inputs import Role, moves_images, roles_of, values_of
from .procedural import active_output, source_of, uses_nodes

_MOST_FRAMES = 4000
_VALUE = ".default_value"
# Each keyed Mapping node is scaled by this much more than the last. Its textures then have a
# transform in the file, and one by which they can be told from all others.
_MARK = 1e-4
_UP_TO_ONE = frozenset({"alpha", "metallic", "roughness", "transmission", "clearcoat"})
_STILL = "it is animated, but glTF animates only factors and the place of images, so it stays still"


@dataclass
class Keyed:
    """What a material does over time."""

    animation: MaterialAnimation
    warnings: list[NodeWarning] = field(default_factory=list)


def hold_keyed(journal: Journal) -> dict[Any, Keyed]:
    """Hold each keyed factor at its highest, so that its texture is baked and written.

    The file's factor is then scaled to the value of each frame. The result is by material.
    """
    # Layers take the nodes of these as they are at the current frame.
    lent = {each for material in bpy.data.materials for each in layers.node_materials(material)}
    worn = (each for each in bpy.data.materials if each.users and each not in lent)
    trees = {each: _animated_trees(each) for each in worn}
    trees = {material: found for material, found in trees.items() if found}
    if not trees:
        return {}
    every = list(dict.fromkeys(tree for found in trees.values() for tree in found))
    frames = _frames(every)
    samples = _sample(trees, frames)
    if not any(samples.values()):
        return {}
    timeline.keep_unkeyed(journal)  # Muting a curve plays its action again.
    render: Any = bpy.context.scene.render  # type: ignore[union-attr]
    times = frames * render.fps_base / render.fps
    return {
        material: _hold(material, {tree: samples[tree] for tree in found}, times, journal)
        for material, found in trees.items()
        if any(samples[tree] for tree in found)
    }


def _animated_trees(material: Any) -> list[Any]:
    if not uses_nodes(material) or assigned.is_more_than_nodes(material):
        return []
    groups = (node.node_tree for node in all_nodes(material.node_tree) if node.type == "GROUP")
    trees = dict.fromkeys([material.node_tree, *filter(None, groups)])
    return [tree for tree in trees if any(_curves(tree))]


def _curves(tree: Any) -> Iterator[Any]:
    if animation := tree.animation_data:
        strips = (strip for track in animation.nla_tracks for strip in track.strips)
        for owner in (animation, *strips):
            yield from fcurves.curves(owner)
        yield from animation.drivers


def _frames(trees: Sequence[Any]) -> Array:
    """The scene's, and those of keys after its end."""
    scene: Any = bpy.context.scene
    actions = filter(None, (tree.animation_data.action for tree in trees))
    last = max([scene.frame_end, *(math.ceil(action.frame_range[1]) for action in actions)])
    count = min(last - scene.frame_start + 1, _MOST_FRAMES)
    return np.linspace(scene.frame_start, last, count).round()


def _sample(trees: dict[Any, list[Any]], frames: Array) -> dict[Any, dict[str, Array]]:
    """For each tree, the values that change: by data path, a row for each frame.

    They play in a scene of their own, which holds nothing else to evaluate.
    """
    every = dict.fromkeys(tree for found in trees.values() for tree in found)
    owners = {tree: tree for tree in every} | {each.node_tree: each for each in trees}
    rows: dict[Any, dict[str, list[Any]]] = {
        tree: {c.data_path: [] for c in _curves(tree) if _is_number(tree, c.data_path)}
        for tree in every
    }
    with Journal() as journal:
        mesh: Any = journal.own(bpy.data.meshes.new("Shadeloom scratch"))
        for material in trees:
            mesh.materials.append(material)
        scene: Any = journal.own(bpy.data.scenes.new(mesh.name))
        scene.collection.objects.link(journal.own(bpy.data.objects.new(mesh.name, mesh)))
        for frame in frames:
            scene.frame_set(int(frame))
            for tree, paths in rows.items():
                played = owners[tree].evaluated_get(scene.view_layers[0].depsgraph)
                played = played if owners[tree] == tree else played.node_tree
                for path, values in paths.items():
                    values.append(_numbers(played.path_resolve(path)))
    found = {tree: {path: np.array(x) for path, x in paths.items()} for tree, paths in rows.items()}
    return {
        tree: {path: values for path, values in paths.items() if np.ptp(values, axis=0).any()}
        for tree, paths in found.items()
    }


def _numbers(value: Any) -> Array:
    return np.nan_to_num(np.array(value, np.float64).ravel()[:3])


def _is_number(tree: Any, path: str) -> bool:
    try:
        _numbers(tree.path_resolve(path))
    except (ValueError, TypeError):  # An action may hold curves for other trees.
        return False
    return path.startswith("nodes[")


def _hold(
    material: Any, samples: dict[Any, dict[str, Array]], times: Array, journal: Journal
) -> Keyed:
    tree, keyed = material.node_tree, Keyed(MaterialAnimation(times))
    paths = samples.get(tree, {})
    sockets = {p: tree.path_resolve(p.removesuffix(_VALUE)) for p in paths if p.endswith(_VALUE)}
    # The first row is the present, which may differ from its frame by an edit without a key.
    values = {x: np.vstack([_numbers(x.default_value), paths[p]]) for p, x in sockets.items()}
    with Journal() as trial:  # An emission that is off now is one all the same.
        for socket, rows in values.items():
            if socket.name.startswith("Emission"):
                _set(socket, rows.max(axis=0), trial)
        output = active_output(material)
        roles = roles_of(output) if output else {}
    roles |= values_of(roles)
    moving = [socket for socket in values if moves_images(socket)]
    held = {path for path, socket in sockets.items() if socket in roles or socket in moving}
    for curve in _curves(tree):
        if curve.data_path in held:
            journal.set(curve, "mute", True)
    for socket in roles:
        source = None if socket.is_output else source_of(socket)
        is_computed = source and not (source in roles and source in values)
        if is_computed and (found := computed_rows(material, socket, values)) is not None:
            values[socket] = found
            journal.set(socket.links[0], "is_muted", True)
        elif source:  # A link hides the input's own keys.
            values.pop(socket, None)
    for socket in filter(roles.__contains__, values):
        _hold_factor(socket, values[socket], roles[socket], keyed.animation, journal)
    for number, node in enumerate(dict.fromkeys(socket.node for socket in moving), 1):
        _hold_mapping(node, values, 1 + number * _MARK, keyed.animation, journal)
    keyed.warnings += _left_still(material, samples | {tree: paths.keys() - held})
    return keyed


def _left_still(material: Any, paths: Mapping[Any, Iterable[str]]) -> Iterator[NodeWarning]:
    """For the nodes with these keyed paths that still lead to the output."""
    try:
        pending = [read_graph(material).tree] if any(paths.values()) else []
    except ShadeloomError:
        return
    used = {}
    while pending:
        tree = pending.pop()
        used[tree.name] = tree.nodes
        groups = (node.properties.get("node_tree") for node in tree.nodes.values())
        pending += [group for group in groups if group and group.name not in used]
    for owner, changing in paths.items():
        group = "" if owner == material.node_tree else owner.name_full
        for path in sorted(changing):
            node = owner.path_resolve(path[: path.index('"].') + 2])
            if node.name in used.get(group, ()):
                yield NodeWarning(material.name, node.name, _STILL, tree=group, label=node.label)


def _hold_factor(
    socket: Any, values: Array, roles: list[Role], animation: MaterialAnimation, journal: Journal
) -> None:
    is_inverted = all(role.is_inverted for role in roles)
    is_share = socket.node.type != "MATH" and all(role.channel in _UP_TO_ONE for role in roles)
    values = (1 - values if is_inverted else values).clip(0, 1 if is_share else None)
    peak = values.max(axis=0)
    _set(socket, 1 - peak if is_inverted else peak, journal)
    shares = np.divide(values, peak, out=np.ones_like(values), where=peak > 0)
    for role in roles:
        scale = shares**role.power
        if role.is_inverted != is_inverted:
            scale = 1 - values.clip(0, 1)
        animation.scales[role.channel] = animation.scales.get(role.channel, 1) * scale


def _hold_mapping(
    node: Any, keyed: dict[Any, Array], mark: float, animation: MaterialAnimation, journal: Journal
) -> None:
    def over_time(socket: Any) -> Array:
        still = np.tile(_numbers(socket.default_value), (len(animation.times) + 1, 1))
        return keyed.get(socket, still)

    location, rotation, scale = map(over_time, node.inputs[1:])
    transforms = texture_transforms(node.vector_type, location, rotation, scale)
    _set(node.inputs["Scale"], scale[0] * mark, journal)
    marked = texture_transforms(node.vector_type, location[:1], rotation[:1], scale[:1] * mark)
    animation.mappings[node.name] = np.vstack([marked, transforms])


def _set(socket: Any, value: Array, journal: Journal) -> None:
    journal.keep(socket, "default_value")
    if len(value) == 1:
        socket.default_value = float(value[0])
    else:
        socket.default_value[:3] = value.tolist()
