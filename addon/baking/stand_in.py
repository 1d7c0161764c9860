"""A modifier that shows baked geometry, where an object's own data cannot hold the bake.

After Mirror or Array, or on a text, the new UVs belong to faces that exist only once evaluated.
The object's data stays as it is, and editable: switching the modifier off gives the original.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import bpy
import numpy as np

from ...edsl.errors import ShadeloomError
from ..journal import Journal
from ..scene.evaluate import Piece

MODIFIER_NAME = "Shadeloom Bake"


def add_stand_in(obj: Any, pieces: Sequence[Piece], journal: Journal) -> Any:
    """End the object's modifiers with one that gives these pieces. Returns its node group."""
    modifier = obj.modifiers.new(MODIFIER_NAME, "NODES") if obj.type != "META" else None
    if modifier is None:
        raise ShadeloomError(f"{obj.name} cannot hold a UV map: convert it to a mesh, or export it")
    journal.callback(obj.modifiers.remove, modifier)
    modifier.node_group = _Group(f"{obj.name} bake", journal).build(pieces)
    modifier.show_in_editmode = modifier.show_expanded = False
    return modifier.node_group


def name_after(obj: Any, group: Any) -> None:
    """Name the modifier and its datablocks for the object."""
    for modifier in obj.modifiers:
        if modifier.type == "NODES" and modifier.node_group == group:
            modifier.name = MODIFIER_NAME
    for block in (group, *holders(group), *(holder.data for holder in holders(group))):
        block.name = f"{obj.name} bake"


def holders(group: Any) -> list[Any]:
    """The objects, in no scene, whose meshes the group shows."""
    nodes = [node for node in group.nodes if node.bl_idname == "GeometryNodeObjectInfo"]
    found = (node.inputs["Object"].default_value for node in nodes)
    return [obj for obj in found if obj and not obj.users_collection]


class _Group:
    def __init__(self, name: str, journal: Journal) -> None:
        self.name, self.journal = name, journal
        self.tree = cast(Any, journal.own(bpy.data.node_groups.new(name, "GeometryNodeTree")))
        for side in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket(
                "Geometry", in_out=side, socket_type="NodeSocketGeometry"
            )

    def add(self, kind: str, inputs: dict[Any, Any] | None = None, **properties: Any) -> Any:
        node = self.tree.nodes.new(kind if kind.startswith("Node") else f"GeometryNode{kind}")
        node.location = (200 * len(self.tree.nodes), 0)
        for name, value in properties.items():
            setattr(node, name, value)
        for name, value in (inputs or {}).items():
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[name])
            else:
                node.inputs[name].default_value = value
        return node.outputs

    def build(self, pieces: Sequence[Piece]) -> Any:
        live = self.add("NodeGroupInput")[0]
        parts = [self.instances(p) if p.is_instanced else self.follow(p, live) for p in pieces]
        if len(parts) > 1:
            joined = self.add("JoinGeometry")[0]
            for part in parts:
                self.tree.links.new(part, joined.node.inputs[0])
            parts = [joined]
        self.add("NodeGroupOutput", {0: parts[0]})
        return self.tree

    def hold(self, mesh: Any) -> Any:
        holder = self.journal.own(bpy.data.objects.new(self.name, mesh))
        return self.add("ObjectInfo", {"Object": holder})["Geometry"]

    def follow(self, piece: Piece, live: Any) -> Any:
        """The piece, moved by armatures and shape keys while the vertices still correspond."""
        position, index = self.add("InputPosition")[0], self.add("InputIndex")[0]
        inputs = {"Geometry": live, "Value": position, "Index": index}
        moved = self.add("SampleIndex", inputs, data_type="FLOAT_VECTOR")[0]
        count = self.add("AttributeDomainSize", {"Geometry": live})["Point Count"]
        same = self.tree.nodes.new("ShaderNodeMath")
        same.operation, same.location = "COMPARE", (200 * len(self.tree.nodes), 0)
        same.inputs[1].default_value = len(piece.mesh.vertices)
        self.tree.links.new(count, same.inputs[0])
        mesh = self.hold(self.journal.own(piece.mesh.copy()))
        inputs = {"Geometry": mesh, "Selection": same.outputs[0], "Position": moved}
        return self.add("SetPosition", inputs)[0]

    def instances(self, piece: Piece) -> Any:
        points: Any = self.journal.own(bpy.data.meshes.new(self.name))
        points.vertices.add(len(piece.placements))
        columns = np.array(piece.placements, np.float32).transpose(0, 2, 1)
        stored = points.attributes.new("placement", "FLOAT4X4", "POINT")
        stored.data.foreach_set("value", columns.ravel())
        mesh = self.hold(self.journal.own(piece.mesh.copy()))
        spread = self.add("InstanceOnPoints", {"Points": self.hold(points), "Instance": mesh})[0]
        matrix = self.add("InputNamedAttribute", {"Name": "placement"}, data_type="FLOAT4X4")[0]
        return self.add("SetInstanceTransform", {"Instances": spread, "Transform": matrix})[0]
