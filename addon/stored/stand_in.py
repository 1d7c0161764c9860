"""A modifier that gives faces their bake, where an object's own data cannot hold it.

After Mirror or Array, or on a text, the new UVs belong to faces that exist only once evaluated.
The geometry passes through as it is. Each mesh in it that still has the corners of a baked one gets
that one's UVs and materials, so an edit is never hidden.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

import bpy

from ...edsl.errors import ShadeloomError
from ..journal import Journal
from .corner_table import Corners, new_table, read_table

MODIFIER_NAME = "Shadeloom Bake"
_TABLE, _UV_NAME = "Corners", "UV Name"  # nodes of the inner group
_WIDTH, _HEIGHT = "Width", "Height"  # of the table
_SAME_PLACE = 1e-4


class MeshAssignment(NamedTuple):
    """What one mesh is to get."""

    piece: int
    corners: Corners
    has_uv: bool
    # By slot: the material that its faces must still have, if nodes can tell, and the baked one.
    materials: Mapping[int, tuple[Any, Any]]


def add_stand_in(
    obj: Any, assignments: Sequence[MeshAssignment], uv_map: str, journal: Journal, like: Any = None
) -> Any:
    """End the object's modifiers with one. Returns its node group.

    `like` is another's for the same UV map. Copying its nodes is far quicker than adding them.
    """
    modifier = obj.modifiers.new(MODIFIER_NAME, "NODES") if obj.type != "META" else None
    if modifier is None:
        raise ShadeloomError(f"{obj.name} cannot hold a UV map: convert it to a mesh, or export it")
    journal.callback(obj.modifiers.remove, modifier)
    modifier.node_group = new_group(assignments, uv_map, journal, like)
    modifier.show_in_editmode = modifier.show_expanded = False
    return modifier.node_group


def new_group(
    assignments: Sequence[MeshAssignment], uv_map: str, journal: Journal, like: Any = None
) -> Any:
    table, rows = new_table([(each.piece, each.corners) for each in assignments], journal)
    inner = journal.own(blocks_of(like)[1].copy()) if like else _mesh_group(uv_map, journal)
    for node in (each for each in inner.nodes if each.type == "IMAGE_TEXTURE"):
        node.inputs["Image"].default_value = table
    inner.nodes[_WIDTH].outputs[0].default_value = table.size[0]
    inner.nodes[_HEIGHT].outputs[0].default_value = table.size[1]
    return _modifier_group(assignments, rows, inner, journal)


def name_after(obj: Any, group: Any) -> None:
    """Name the modifier and its datablocks for the object."""
    for modifier in obj.modifiers:
        if modifier.type == "NODES" and modifier.node_group == group:
            modifier.name = MODIFIER_NAME
    # Blender's menus leave out a name that begins with a dot.
    for block, name in zip(blocks_of(group), ("{} bake", ".{} faces", ".{} corners"), strict=False):
        block.name = name.format(obj.name)


def blocks_of(group: Any) -> list[Any]:
    """The group and what it alone uses, each before those that it uses."""
    inner = next((node.node_tree for node in group.nodes if node.type == "GROUP"), None)
    node = inner and inner.nodes.get(_TABLE)
    table = node and node.inputs["Image"].default_value
    return [group, inner, table] if table else [group]


def baked_corners(group: Any) -> dict[int, Corners]:
    """By piece."""
    blocks = blocks_of(group)
    return read_table(blocks[2]) if len(blocks) > 1 else {}


def copy_for(group: Any, uv_map: str, materials: Mapping[Any, Any]) -> Any:
    """A group that writes another UV map, and sets other materials."""
    copy, inner = (block.copy() for block in blocks_of(group)[:2])
    inner.nodes[_UV_NAME].inputs["Name"].default_value = uv_map
    for node in copy.nodes:
        if node.type == "GROUP":
            node.node_tree = inner
        elif node.type in ("SET_MATERIAL", "MATERIAL_SELECTION"):
            socket = node.inputs["Material"]
            socket.default_value = materials.get(socket.default_value, socket.default_value)
    return copy


class _Group:
    def __init__(self, inputs: Mapping[str, str], outputs: Mapping[str, str], journal: Journal):
        self.tree = cast(Any, journal.own(bpy.data.node_groups.new("Bake", "GeometryNodeTree")))
        for side, sockets in (("INPUT", inputs), ("OUTPUT", outputs)):
            for name, kind in {"Geometry": "Geometry", **sockets}.items():
                self.tree.interface.new_socket(name, in_out=side, socket_type=f"NodeSocket{kind}")
        self.given = self.add("NodeGroupInput")

    def add(self, kind: str, inputs: Mapping[Any, Any] | None = None, **properties: Any) -> Any:
        node = self.tree.nodes.new(kind if "Node" in kind else f"GeometryNode{kind}")
        node.location = (200 * len(self.tree.nodes), 0)
        for name, value in properties.items():
            setattr(node, name, value)
        for name, value in (inputs or {}).items():
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[name])
            else:
                node.inputs[name].default_value = value
        return node.outputs

    def math(self, operation: str, *inputs: Any) -> Any:
        return self.add("ShaderNodeMath", dict(enumerate(inputs)), operation=operation)[0]

    def equal(self, one: Any, other: Any) -> Any:
        return self.math("COMPARE", one, other, 0.25)

    def total(self, value: Any) -> Any:
        return self.add("AccumulateField", {"Value": value}, domain="CORNER")["Total"]

    def join(self, parts: Sequence[Any]) -> Any:
        joined = self.add("JoinGeometry")[0]
        for part in parts:
            self.tree.links.new(part, joined.node.inputs[0])
        return joined


def _mesh_group(uv_map: str, journal: Journal) -> Any:
    """For one baked mesh. It gives each face's slot, or -1 on a mesh that is another."""
    numbers = dict.fromkeys(("Row", "Corners", "By Position", "Has UV"), "Float")
    group = _Group(numbers, {"Slot": "Float"}, journal)
    width, height = (group.add("ShaderNodeValue", name=name)[0] for name in (_WIDTH, _HEIGHT))
    given, index = group.given, group.add("InputIndex")[0]
    x = group.math("DIVIDE", group.math("ADD", group.math("MODULO", index, width), 0.5), width)
    row = group.math("ADD", group.math("FLOOR", group.math("DIVIDE", index, width)), given["Row"])

    def texel(row: Any) -> Any:
        y = group.math("DIVIDE", group.math("ADD", row, 0.5), height)
        at = group.add("ShaderNodeCombineXYZ", {0: x, 1: y})[0]
        return group.add("ImageTexture", {"Vector": at}, interpolation="Closest")

    color, slot = texel(row)
    color.node.name = _TABLE
    vertex = group.add("ShaderNodeSeparateXYZ", {0: color})[2]
    is_same = group.equal(vertex, group.add("VertexOfCorner")[0])
    rows = group.math("CEIL", group.math("DIVIDE", given["Corners"], width))
    places = {0: texel(group.math("ADD", row, rows))[0], 1: group.add("InputPosition")[0]}
    distance = group.add("ShaderNodeVectorMath", places, operation="DISTANCE")["Value"]
    has_moved = group.math("GREATER_THAN", distance, _SAME_PLACE)
    is_same = group.math(
        "SUBTRACT", is_same, group.math("MULTIPLY", has_moved, given["By Position"])
    )
    fits = group.math(
        "MULTIPLY", *(group.equal(group.total(each), given["Corners"]) for each in (is_same, 1.0))
    )
    selection = group.math("MULTIPLY", fits, given["Has UV"])
    inputs = {"Geometry": given[0], "Selection": selection, "Name": uv_map, "Value": color}
    stored = group.add("StoreNamedAttribute", inputs, data_type="FLOAT2", domain="CORNER")[0]
    stored.node.name = _UV_NAME
    slot = group.math("MULTIPLY_ADD", group.math("ADD", slot, 1), fits, -1)
    on_corners = group.add("FieldOnDomain", {0: slot}, domain="CORNER")[0]
    group.add("NodeGroupOutput", {0: stored, 1: on_corners})
    return group.tree


def _modifier_group(
    assignments: Sequence[MeshAssignment], rows: Sequence[int], inner: Any, journal: Journal
) -> Any:
    group = _Group({}, {}, journal)
    geometry, others = group.given[0], []
    if any(each.materials for each in assignments):  # which hair and points would get too
        parts = {each.name: each for each in group.add("SeparateComponents", {0: geometry})}
        geometry = group.join([parts.pop("Mesh"), parts.pop("Instances")])
        others = list(parts.values())
    counts = Counter(len(each.corners.uv) for each in assignments)
    for assignment, row in zip(assignments, rows, strict=True):
        count = len(assignment.corners.uv)
        inputs = {0: geometry, 1: row, 2: count, 3: counts[count] > 1, 4: assignment.has_uv}
        geometry, slots = group.add("Group", inputs, node_tree=inner)
        for slot, (source, baked) in assignment.materials.items():
            chosen = group.equal(slots, slot)
            if source:
                worn = group.add("MaterialSelection", {0: source})[0]
                chosen = group.math("MULTIPLY", chosen, worn)
            geometry = group.add("SetMaterial", {0: geometry, 1: chosen, 2: baked})[0]
    group.add("NodeGroupOutput", {0: group.join([geometry, *others]) if others else geometry})
    return group.tree
