"""Keeping a baked material's nodes up to date, around whatever a person has changed in it.

The material holds a record of each setting as a bake left it. One that differs from its record is
the person's, and no bake sets it again.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy

from ..names import MAP_MARK

OUTPUT, BSDF, UV = "Material Output", "Principled BSDF", "UV Map"
_SETTINGS = (
    "mute", "operation", "blend_type", "use_clamp", "uv_map", "space", "extension",
    "interpolation", "projection", "distribution",
)  # fmt: skip


class Output(NamedTuple):
    """A socket to link from."""

    node: str
    socket: int = 0


@dataclass
class Node:
    """What a bake wants. An input of None is to have no link, whatever its value."""

    kind: str
    location: tuple[float, float]
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str | int, Any] = field(default_factory=dict)


def with_nodes(material: Any) -> Any:
    """The material's node tree, which Blender 4 makes only on request."""
    if bpy.app.version < (5, 0) and not material.use_nodes:
        material.use_nodes = True
    return material.node_tree


def rewire(material: Any, nodes: Mapping[str, Node], settings: Mapping[str, Any]) -> None:
    """It touches only what differs, as each change makes the viewport compile the material."""
    record, tree = record_of(material), with_nodes(material)
    if not record["nodes"]:
        tree.nodes.clear()
    for name in [name for name in nodes if name not in record["nodes"]]:
        record["nodes"][name] = state_of(_add(tree, name, nodes[name]))
    for name in nodes.keys() & tree.nodes.keys():
        _update(tree.nodes[name], nodes[name], record["nodes"][name])
    _remove_unused(tree, record["nodes"], record["nodes"].keys() - nodes.keys())
    for name, value in settings.items():
        if not is_changed(material, name, record):
            if _setting(material, name) != value:
                setattr(material, name, value)
            record[name] = _setting(material, name)
    write_record(material, record)


def record_of(material: Any) -> dict[str, Any]:
    return dict(json.loads(material.shadeloom.bake.wiring or '{"nodes": {}}'))


def write_record(material: Any, record: Mapping[str, Any]) -> None:
    material.shadeloom.bake.wiring = json.dumps(record)


def is_changed(material: Any, setting: str, record: Mapping[str, Any] | None = None) -> bool:
    """Whether a person has set a property of the material itself, such as its name."""
    record = record or record_of(material)
    return setting in record and bool(record[setting] != _setting(material, setting))


def has_edited_nodes(material: Any) -> bool:
    """Whether it may look different from what its maps alone say."""
    tree = material.node_tree
    if tree.get_output_node("CYCLES") != tree.nodes.get(OUTPUT):
        return True
    for name, recorded in record_of(material)["nodes"].items():
        if name not in tree.nodes:
            return True
        now = state_of(tree.nodes[name])
        if any(now[key] != recorded[key] for key in now.keys() & recorded.keys()):
            return True
    return False


def is_personal(material: Any) -> bool:
    """Whether a person has changed anything in it but its images."""
    record = record_of(material)
    return (
        any(is_changed(material, name, record) for name in record.keys() - {"nodes"})
        or not record["nodes"].keys() >= set(material.node_tree.nodes.keys())
        or has_edited_nodes(material)
    )


def state_of(node: Any) -> dict[str, Any]:
    """As plain JSON."""
    state = {name: getattr(node, name) for name in _SETTINGS if hasattr(node, name)}
    if node.type == "TEX_IMAGE":
        state["image"] = node.image and node.image.get(MAP_MARK, "")
    links = {link.to_socket: link for link in node.id_data.links if link.to_node == node}
    for socket in node.inputs:
        link, value = links.get(socket), getattr(socket, "default_value", None)
        if link and not link.is_muted:
            value = {link.from_node.name: link.from_socket.identifier}
        state[input_key(socket)] = _plain(value)
    return state


def input_key(socket: Any) -> str:
    return f"<{socket.identifier}"


def _plain(value: Any) -> Any:
    return value if value is None or isinstance(value, str | int | float | dict) else list(value)


def _setting(material: Any, name: str) -> Any:
    if name != "name":
        return _plain(getattr(material, name))
    stem, _, number = material.name.rpartition(".")  # which Blender adds to tell copies apart
    return stem if stem and len(number) >= 3 and number.isdigit() else material.name


def _add(tree: Any, name: str, wanted: Node) -> Any:
    if name in tree.nodes:
        tree.nodes[name].name += " (added)"
    node = tree.nodes.new(f"ShaderNode{wanted.kind}")
    node.name, node.location, node.select = name, wanted.location, False
    for setting, value in wanted.settings.items():
        setattr(node, setting, value)
    if wanted.kind == "TexImage" and getattr(tree.nodes.active, "image", None) is None:
        tree.nodes.active = node  # which the viewport's solid mode shows, and a brush paints on
    return node


def _update(node: Any, wanted: Node, recorded: dict[str, Any]) -> None:
    before, ours = state_of(node), []
    for key, value in wanted.settings.items():
        if key in before and before[key] == recorded.get(key, before[key]):
            ours.append(key)
            if getattr(node, key) != value:
                setattr(node, key, value)
    for name, value in wanted.inputs.items():
        key = input_key(socket := node.inputs[name])
        if before[key] == recorded.get(key, before[key]):
            ours.append(key)
            _feed(socket, value, before[key])
    after = state_of(node)
    recorded |= {key: after[key] for key in ours}


def _feed(socket: Any, value: Any, state: Any) -> None:
    tree = socket.id_data
    if isinstance(value, Output):
        source = tree.nodes[value.node].outputs[value.socket] if value.node in tree.nodes else None
        if source and state != {value.node: source.identifier}:
            tree.links.new(source, socket)
        return
    if isinstance(state, dict):
        tree.links.remove(socket.links[0])
    if value is not None:
        value = (*value, 1.0) if socket.type == "RGBA" else value
        if not _is_close(_plain(socket.default_value), _plain(value)):
            socket.default_value = value


def _is_close(old: Any, new: Any) -> bool:
    """Sockets hold 32 bits."""
    pairs = zip(old, new, strict=True) if isinstance(old, list) else [(old, new)]
    return all(abs(a - b) <= 1e-7 * abs(b) for a, b in pairs)


def _remove_unused(tree: Any, recorded: dict[str, Any], names: set[str]) -> None:
    """Those stay that a person's links still read."""
    while unused := [
        name
        for name in names
        if name not in tree.nodes or not any(each.is_linked for each in tree.nodes[name].outputs)
    ]:
        for name in unused:
            if name in tree.nodes:
                tree.nodes.remove(tree.nodes[name])
            del recorded[name]
        names = names.difference(unused)
