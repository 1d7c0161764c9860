"""The sidebar's pictures of named values and of nodes' outputs."""

import bpy
import numpy as np
import pytest
from support.blender_scenes import add, changes, node, node_material, snapshot
from support.sidebar import SCRIPT, bake, new_text, plane_with, settle

from shadeloom.addon import named_values, shown_value
from shadeloom.addon.watching import watcher

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(named_values, "SIZE", 32)


def shown(name):
    assert bpy.ops.shadeloom.show_value(name=name) == {"FINISHED"}
    picture = shown_value.last.picture
    assert picture.covered.sum() > 20
    return picture.values[picture.covered]


def test_a_scripts_value_leaves_the_bake_and_the_scene_alone():
    new_text(SCRIPT.replace("    return", "    sh.twice = red * 2\n    return"))
    plane = plane_with("text:tint.py", "red=0.25")
    bake()
    before = snapshot()
    assert named_values.names(plane) == ["twice", "result/base_color"]
    assert (shown("twice") == 0.5).all()
    with pytest.raises(RuntimeError, match="Did you mean 'twice'"):
        bpy.ops.shadeloom.show_value(name="twise")
    settle()
    assert not changes(before)
    assert not watcher.is_out_of_date(plane)


def tripler():
    tree = bpy.data.node_groups.new("Tripler", "ShaderNodeTree")
    tree.interface.new_socket("In", in_out="INPUT", socket_type="NodeSocketFloat")
    given = tree.nodes.new("NodeGroupInput").outputs[0]
    inner = tree.nodes.new("ShaderNodeMath")
    inner.operation, inner.label, inner.inputs[1].default_value = "MULTIPLY", "Thrice", 3
    tree.links.new(given, inner.inputs[0])
    return tree


def test_any_node_shows_by_its_name_or_label_even_unlinked_and_in_a_group():
    cube = add("cube", location=(10, 0, 0))
    cube.active_material = material = node_material("Nodes")
    tree = material.node_tree
    apart = node(tree, "SeparateXYZ")[0].node
    apart.label = "Place"
    tree.links.new(node(tree, "NewGeometry")["Position"], apart.inputs[0])
    inside = tripler()
    for name, axis in (("A", "X"), ("B", "Z")):
        use = tree.nodes.new("ShaderNodeGroup")
        use.node_tree = inside
        use.name = name
        tree.links.new(apart.outputs[axis], use.inputs[0])
    before = snapshot()
    assert {"Place: Y", "A/Thrice", "B/Thrice"} <= set(named_values.names(cube))
    place = shown("Geometry")
    assert np.abs(place - (10, 0, 0)).max(axis=1) == pytest.approx(1, abs=1e-4)
    assert shown("separate xyz: z") == pytest.approx(place[:, 2:], abs=1e-5)
    assert shown("A/Math") == pytest.approx(3 * place[:, :1], abs=1e-4)
    assert shown_value.last.picture.name == "A/Thrice"
    for name, words in (("Thrice", "'A/Thrice', 'B/Thrice'"), ("Plaec", "Did you mean 'Place: ")):
        with pytest.raises(RuntimeError, match=words):
            bpy.ops.shadeloom.show_value(name=name)
    assert not changes(before)


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="shaders have no zones")
def test_a_node_inside_a_zone_is_refused():
    add("plane").active_material = material = node_material("Zone")
    tree = material.node_tree
    first, last = (tree.nodes.new(f"GeometryNodeRepeat{end}") for end in ("Input", "Output"))
    first.pair_with_output(last)
    tree.links.new(first.outputs["Iteration"], node(tree, "Math")[0].node.inputs[0])
    with pytest.raises(RuntimeError, match="inside a zone"):
        bpy.ops.shadeloom.show_value(name="Math")
