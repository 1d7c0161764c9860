"""Reading a material's nodes into plain data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from ...edsl.tracer.lru import LruCache
from ...nodes.errors import NodeWarning, Untraceable
from ...nodes.graph import (
    MAX_NESTING,
    Curves,
    Graph,
    Link,
    Node,
    Ramp,
    Socket,
    TextureMapping,
    Tree,
)
from .. import current
from ..scene.procedural import active_output, gltf_output, uses_nodes
from .node_images import picture
from .node_objects import brightest_sun, is_flat_attribute, object_property, scene_object

_TABLE_STEPS = 256  # Cycles samples ramps and curves at this many steps, and both ends
_PLAIN = ("BOOLEAN", "INT", "FLOAT", "STRING", "ENUM")
_GROUP = "ShaderNodeGroup"
_ramps: LruCache[Ramp] = LruCache(256)  # by their stops


def read_graph(material: Any, obj: Any = None, roots: Iterable[Any] | None = None) -> Graph:
    """The nodes that lead to the output that Cycles uses, or else to the `roots`."""
    tree, scene = material.node_tree, current.context().scene
    if not uses_nodes(material):
        raise Untraceable(NodeWarning(material.name, "", "it has no nodes"))
    colors = getattr(bpy.data, "colorspace", None)
    output, settings = active_output(material), None if roots else gltf_output(material)
    roots = roots or [output, settings]
    return Graph(
        name=material.name,
        tree=_Reader(material.name, obj).tree("", tree, output, roots),
        version=tuple(bpy.app.version),
        object=scene_object(obj),
        index=material.pass_index,
        displacement_method=material.displacement_method,
        working_space=getattr(colors, "working_space", Graph.working_space),
        occlusion_distance=scene.world.light_settings.distance if scene.world else 10.0,
        gltf_output=settings and settings.name,
    )


def read_group(material: Any, obj: Any, tree: Any, roots: Iterable[Any]) -> Tree:
    """The nodes of one of a material's groups that lead to the `roots`."""
    return _Reader(material.name, obj).tree(tree.name_full, tree, None, roots)


class _Reader:
    def __init__(self, material: str, obj: Any) -> None:
        self._material, self._object = material, obj
        self._groups: dict[str, Tree | None] = {}
        self._depth = 0
        self._common = {each.identifier for each in bpy.types.ShaderNode.bl_rna.properties}

    def tree(self, name: str, tree: Any, output: Any, roots: Iterable[Any] | None = None) -> Tree:
        # A socket's own `links` searches the whole tree each time.
        links: dict[Any, list[Any]] = {}
        for link in tree.links:
            if link.is_valid and not link.is_muted and link.from_socket.enabled:
                links.setdefault(link.to_socket, []).append(link)
        partners = {n.paired_output: n for n in tree.nodes if getattr(n, "paired_output", None)}
        nodes: dict[str, Node] = {}
        pending = [node for node in roots or [output] if node]
        while pending:
            node = pending.pop()
            if node.name not in nodes:
                nodes[node.name] = self._node(node, links, partners.get(node))
                live = (socket for socket in node.inputs if socket.enabled)
                pending += [link.from_node for socket in live for link in links.get(socket, ())]
                pending += filter(None, [partners.get(node)])
        last = output.name if output and output.name in nodes else None
        invalid = (link for link in tree.links if not (link.is_valid or link.is_muted))
        return Tree(name, nodes, last, tuple(link.to_node.name for link in invalid))

    def _group(self, tree: Any) -> Tree | None:
        if tree is None or tree.is_missing:
            return None
        if tree.name_full not in self._groups:
            self._groups[tree.name_full] = None  # what a group that holds itself finds
            outputs = [node for node in tree.nodes if node.bl_idname == "NodeGroupOutput"]
            active = max(outputs, key=lambda node: node.is_active_output, default=None)
            self._depth += 1
            if self._depth > MAX_NESTING:
                reason = f"its groups are nested more than {MAX_NESTING} deep"
                raise Untraceable(NodeWarning(self._material, "", reason))
            self._groups[tree.name_full] = self.tree(tree.name_full, tree, active)
            self._depth -= 1
        return self._groups[tree.name_full]

    def _node(self, node: Any, links: dict[Any, list[Any]], partner: Any) -> Node:
        kind = _GROUP if isinstance(node, bpy.types.ShaderNodeCustomGroup) else node.bl_idname
        properties = self._properties(node)
        if partner:
            properties["paired_input"] = partner.name
        limits = _limits(node.node_tree) if kind == _GROUP and node.node_tree else {}
        inputs = {}
        for socket in node.inputs:
            into = links.get(socket, []) if socket.enabled else []
            into = sorted(into, key=lambda link: -link.multi_input_sort_id)
            sources = [Link(link.from_node.name, link.from_socket.identifier) for link in into]
            for index, source in enumerate(sources or [None]):
                name = f"{socket.identifier} {index}" if index else socket.identifier
                inputs[name] = _socket(socket, source, limits.get(name))
        bypass = None
        if node.mute:
            passed = node.internal_links
            bypass = {link.to_socket.identifier: link.from_socket.identifier for link in passed}
        outputs = {socket.identifier: _socket(socket) for socket in node.outputs}
        return Node(kind, node.name, node.label, properties, inputs, outputs, bypass)

    def _properties(self, node: Any) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for each in node.bl_rna.properties:
            name = each.identifier
            if name in self._common:
                continue
            value = getattr(node, name)
            if each.type in _PLAIN:
                found[name] = tuple(value) if getattr(each, "is_array", False) else value
            elif name == "node_tree":
                found[name] = self._group(value)
            elif name == "enum_items":
                found[name] = tuple(item.name for item in value)
            elif each.type == "POINTER":
                found[name] = _compound(value)
        if node.bl_idname == "ShaderNodeAttribute" and node.attribute_type != "GEOMETRY":
            found["value"] = object_property(self._object, node.attribute_type, node.attribute_name)
        elif node.bl_idname == "ShaderNodeAttribute":
            found["is_flat"] = is_flat_attribute(self._object, node.attribute_name)
        elif node.bl_idname == "ShaderNodeShaderToRGB":
            found["sun"] = brightest_sun()
        return found


def _limits(tree: Any) -> dict[str, tuple[float, float]]:
    items = (item for item in tree.interface.items_tree if hasattr(item, "min_value"))
    return {item.identifier: (item.min_value, item.max_value) for item in items}


def _socket(socket: Any, link: Link | None = None, limits: Any = None) -> Socket:
    value = getattr(socket, "default_value", None)
    if socket.type in ("VECTOR", "RGBA") and value is not None:
        value = (*value, 0.0)[:3]
    elif not isinstance(value, bool | int | float | str):
        value = None
    return Socket(socket.name, socket.type, value, link, limits, socket.hide_value)


def _compound(value: Any) -> Any:
    if isinstance(value, bpy.types.ColorRamp):
        stops = ((each.position, *each.color) for each in value.elements)
        key = value.color_mode, value.interpolation, value.hue_interpolation, *stops
        return _ramps.get(key, lambda: _ramp(value))
    if isinstance(value, bpy.types.CurveMapping):
        return _curves(value)
    if isinstance(value, bpy.types.TexMapping):
        vectors = (each[:] for each in (value.translation, value.rotation, value.scale))
        axes = value.mapping_x, value.mapping_y, value.mapping_z
        return TextureMapping(value.vector_type, next(vectors), next(vectors), next(vectors), axes)
    if isinstance(value, bpy.types.Image):
        return picture(value)
    return scene_object(value) if isinstance(value, bpy.types.Object) else None


def _ramp(ramp: Any) -> Ramp:
    rows = tuple(tuple(ramp.evaluate(i / _TABLE_STEPS)) for i in range(_TABLE_STEPS + 1))
    return Ramp(rows, ramp.interpolation != "CONSTANT")


def _curves(mapping: Any) -> Curves:
    mapping.initialize()
    curves = list(mapping.curves)
    low = min(curve.points[0].location.x for curve in curves)
    high = max(curve.points[-1].location.x for curve in curves)
    rows = []
    for step in range(_TABLE_STEPS + 1):
        x = low + step / _TABLE_STEPS * (high - low)
        if len(curves) == 4:
            x = mapping.evaluate(curves[3], x)
        rows.append((*(mapping.evaluate(curve, x) for curve in curves[:3]), 0.0, 0.0, 0.0)[:4])
    return Curves(tuple(rows), low, high, mapping.extend == "EXTRAPOLATED")
