"""What the comparison of modes cannot show: typed values, edits, placed objects and warnings."""

import dataclasses
import functools

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

import mathutils
from support import cycles, node_modes, nodes

from shadeloom.addon.node_trees.node_graph import read_graph
from shadeloom.nodes.errors import Untraceable
from shadeloom.nodes.material import describe
from shadeloom.nodes.run import Inputs
from shadeloom.nodes.table import all_kinds

pytestmark = pytest.mark.bpy

POINTS = np.random.default_rng(0).uniform(-2, 2, (32, 3))
KINDS = [
    kind
    for kind in node_modes.listed_kinds()
    if getattr(getattr(all_kinds().get(kind), "translate", None), "__module__", "").endswith(
        ("kinds.converters", "kinds.colors", "kinds.vectors")
    )
]


def assert_close(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key, expected in theirs.items():
        np.testing.assert_allclose(ours[key], expected, rtol=1e-4, atol=1e-4, err_msg=str(key))


def type_values(node, random):
    for socket in node.inputs:
        if socket.type in node_modes.NUMERIC:
            scale = {"Temperature": 8000, "Wavelength": 700, "Sides": 8}.get(socket.name, 1)
            socket.default_value = random.uniform(0.55, 1, np.shape(socket.default_value)) * scale


def lit_by(kind, output=None, **properties):
    """A material that emits one of a node's outputs, and the node."""
    material = cycles._empty_material()
    tree = material.node_tree
    node, end = tree.nodes.new(kind), tree.nodes.new("ShaderNodeOutputMaterial")
    for name, value in properties.items():
        setattr(node, name, value)
    lamp = tree.nodes.new("ShaderNodeEmission")
    tree.links.new(node.outputs[output or 0], lamp.inputs["Color"])
    tree.links.new(lamp.outputs[0], end.inputs["Surface"])
    return material, node


def test_typed_values_give_what_cycles_folds_them_to():
    def build(tree, _):
        random, outputs = np.random.default_rng(1), {}
        for kind in KINDS:
            if kind != "ShaderNodeLightFalloff":
                node = tree.nodes.new(kind)
                type_values(node, random)
                outputs |= {(kind, each.name): each for each in node.outputs if each.enabled}
        return outputs

    theirs = cycles.evaluate(build, {})
    assert len(theirs) > 30
    assert_close(nodes.evaluate(build, {}), theirs)


def test_editing_values_ramps_and_curves_keeps_the_structure(scene):
    for kind in KINDS:
        material, node = lit_by(kind, "Dot" if kind == "ShaderNodeNormal" else None)
        before = describe(read_graph(material)).result
        if hasattr(node, "color_ramp"):
            node.color_ramp.elements.new(0.3).color = (1, 0, 0, 1)
        elif hasattr(node, "mapping"):
            node.mapping.curves[0].points[0].location = (0.2, 0.1)
            node.mapping.curves[0].points.new(0.5, 0.9)
            node.mapping.update()
        else:
            type_values(node, np.random.default_rng(2))
        after = describe(read_graph(material)).result
        assert after.key == before.key, kind
        assert Inputs([after]).values() != Inputs([before]).values(), kind


@pytest.mark.parametrize("scale", [(0.5, 2, 1.5), (-0.5, 2, 1.5)])
def test_vector_transform_follows_the_object(scene, monkeypatch, scale):
    matrix = mathutils.Matrix.LocRotScale((1, -2, 3), mathutils.Euler((0.3, 1.1, -0.7)), scale)
    placed = bpy.data.objects.new("placed", None)
    placed.matrix_world = matrix
    monkeypatch.setattr(nodes, "read_graph", functools.partial(read_graph, obj=placed))
    kind = "ShaderNodeVectorTransform"
    modes = node_modes.modes(kind, node_modes.Recipe(keep=lambda m: "CAMERA" not in m.values()))
    case = functools.partial(node_modes.build, kind, modes), {"Vector": POINTS}
    (theirs,) = cycles.evaluate_many([case], matrix=matrix)
    assert not np.allclose(theirs["POINT OBJECT WORLD", "Vector"], POINTS)
    assert_close(nodes.evaluate(*case), theirs)


@pytest.mark.parametrize(
    ("kind", "output", "properties", "warns"),
    [
        ("ShaderNodeVectorTransform", "Vector", {}, False),
        ("ShaderNodeVectorTransform", "Vector", {"convert_to": "CAMERA"}, True),
        ("ShaderNodeVectorTransform", "Vector", {"convert_from": "CAMERA"}, True),
        ("ShaderNodeLightFalloff", "Quadratic", {}, False),
        ("ShaderNodeLightFalloff", "Linear", {}, True),
        ("ShaderNodeLightFalloff", "Constant", {}, True),
    ],
)
def test_stand_ins_are_named(scene, kind, output, properties, warns):
    material, node = lit_by(kind, output, **properties)
    named = [warning.node for warning in describe(read_graph(material)).warnings]
    assert named == [node.name] * warns


def test_light_falloff_is_its_strength_unless_smoothed(scene):
    def build(tree, sockets):
        node = tree.nodes.new("ShaderNodeLightFalloff")
        tree.links.new(sockets["x"], node.inputs["Strength"])
        return {"quadratic": node.outputs["Quadratic"]}

    inputs = {"x": POINTS[:, 0]}
    assert_close(nodes.evaluate(build, inputs), cycles.evaluate(build, inputs))
    material, node = lit_by("ShaderNodeLightFalloff")
    node.inputs["Smooth"].default_value = 0.5
    assert describe(read_graph(material)).warnings


def test_a_mode_of_a_later_blender_is_left_to_cycles(scene):
    material, node = lit_by("ShaderNodeMath")
    graph = read_graph(material)
    known = graph.tree.nodes[node.name]
    properties = {**known.properties, "operation": "CUBE_ROOT"}
    graph.tree.nodes[node.name] = dataclasses.replace(known, properties=properties)
    with pytest.raises(Untraceable, match="CUBE_ROOT"):
        describe(graph)
