"""Reversed copies of the faces whose material has another look from behind.

glTF has one look for both sides of a face. A temporary modifier makes the copies, so that they
follow skins and shape keys, and are the same whenever the object is evaluated.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from ...nodes.material import Description, describe
from ...nodes.shader_tree import BACK, Sides
from .. import current
from ..journal import Journal
from ..node_trees.node_graph import read_graph
from ..node_trees.node_objects import all_nodes
from ..scene import evaluate
from ..scene.procedural import uses_nodes
from ..scene.solids import hides_back_faces
from ..scripting import assigned

_NAME = "Shadeloom backs"
_GAP = 1e-4  # of the object's size. Renderers that cull nothing must not find two faces as one.


def find_backs(objects: Iterable[Any]) -> dict[Hashable, Sequence[Hashable]]:
    """For each object that needs copies, their materials. Both by `session_uid`."""
    described = {each: _two_sided(each) for each in bpy.data.materials if each.users}
    two_sided = {material: found for material, found in described.items() if found}
    found: dict[Hashable, Sequence[Hashable]] = {}
    for obj in objects if two_sided else ():
        own = {slot.material for slot in obj.material_slots}
        may_gain = evaluate.may_gain_materials(obj)
        worn = [material for material in two_sided if may_gain or material in own]
        if worn and not may_gain and _is_closed(obj):
            worn = [material for material in worn if not two_sided[material].hides_back]
        if worn and obj.type != "META":
            found[obj.session_uid] = [material.session_uid for material in worn]
    return found


def add_backs(backs: Mapping[Hashable, Sequence[Hashable]], journal: Journal) -> None:
    """Give the objects what `find_backs` has found."""
    materials = {each.session_uid: each for each in bpy.data.materials} if backs else {}
    obj: Any
    for obj in bpy.data.objects if backs else ():
        if wanted := backs.get(obj.session_uid):
            worn = [material for uid, material in materials.items() if uid in wanted]
            tree = journal.own(bpy.data.node_groups.new(_NAME, "GeometryNodeTree"))
            _build(tree, obj, worn)
            shaping = [k for k, each in enumerate(obj.modifiers) if each.type != "ARMATURE"]
            journal.keep(obj.modifiers, "active")
            modifier = obj.modifiers.new(_NAME, "NODES")
            journal.callback(obj.modifiers.remove, modifier)
            modifier.node_group = tree
            obj.modifiers.move(obj.modifiers.find(modifier.name), max(shaping, default=-1) + 1)


def _two_sided(material: Any) -> Description | None:
    nodes = all_nodes(material.node_tree) if uses_nodes(material) else ()
    asking = (node for node in nodes if node.type == "NEW_GEOMETRY")
    if not any(node.outputs["Backfacing"].is_linked for node in asking):
        return None
    try:
        description = describe(read_graph(material), has_backs=True)
    except ShadeloomError:  # The bake tells of it.
        return None
    differs = description.sides is Sides.DIFFERENT and not assigned.source_of(material)
    return description if differs else None


def _is_closed(obj: Any) -> bool:
    shown = obj.evaluated_get(current.context().evaluated_depsgraph_get())
    return bool(obj.type == "MESH" and hides_back_faces(shown.data))


def _build(tree: Any, obj: Any, materials: Sequence[Any]) -> None:
    def node(kind: str, inputs: Mapping[str | int, Any], **settings: Any) -> Any:
        made = tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(made, name, value)
        for key, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, made.inputs[key])
            else:
                made.inputs[key].default_value = value
        return made.outputs[0] if made.outputs else None

    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    tests = [node("GeometryNodeMaterialSelection", {0: each}) for each in materials]
    for number, slot in enumerate(obj.material_slots):
        if slot.link == "OBJECT" and slot.material in materials:  # which the mesh knows nothing of
            index = node("GeometryNodeInputMaterialIndex", {})
            tests.append(node("ShaderNodeMath", {0: index, 1: number, 2: 0}, operation="COMPARE"))
    chosen = tests[0]
    for test in tests[1:]:
        chosen = node("FunctionNodeBooleanMath", {0: chosen, 1: test}, operation="OR")
    size = max(abs(number) for corner in obj.bound_box for number in corner)
    normal = node("GeometryNodeInputNormal", {})
    behind = node("ShaderNodeVectorMath", {0: normal, "Scale": -_GAP * size}, operation="SCALE")
    fronts = node("NodeGroupInput", {})
    backs = node("GeometryNodeSeparateGeometry", {0: fronts, 1: chosen}, domain="FACE")
    backs = node("GeometryNodeSetPosition", {0: backs, "Offset": behind})
    backs = node("GeometryNodeFlipFaces", {0: backs})
    marked: dict[str | int, Any] = {0: backs, "Name": BACK, "Value": 1.0}
    backs = node("GeometryNodeStoreNamedAttribute", marked, domain="FACE")
    both = node("GeometryNodeJoinGeometry", {0: backs})
    tree.links.new(fronts, both.node.inputs[0])
    node("NodeGroupOutput", {0: both})
