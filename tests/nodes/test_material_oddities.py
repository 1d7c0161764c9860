"""What artists' files hold besides tidy graphs."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from support import blender_scenes as scenes
from support.blender_scenes import feed, node, node_material
from support.node_materials import (
    bake,
    bake_in_cycles,
    errors_against_cycles,
    group,
    shaded,
    wear,
    worse_than,
)

from shadeloom.addon.node_trees.node_material import from_blender
from shadeloom.addon.scene.procedural import is_procedural
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.nodes.errors import Untraceable
from shadeloom.nodes.graph import MAX_NESTING, MAX_NODES

NUMBERS = {"x": "Float"}, {"y": "Float"}


def add(tree, a, b):
    return node(tree, "Math", {0: a, 1: b})[0]


def use(tree, inner, value, **properties):
    return node(tree, "Group", {0: value}, node_tree=inner, **properties)[0]


def nest(depth, uses):
    """Groups that each use the one before. The innermost adds 1 / 1024."""
    inner = group("0", lambda tree, given: [add(tree, given[0], 2**-10)], *NUMBERS)
    for level in range(1, depth):

        def build(tree, given, inner=inner):
            value = given[0]
            for _ in range(uses):
                value = use(tree, inner, value)
            return [value]

        inner = group(str(level), build, *NUMBERS)
    return node_material("nested", lambda tree: {"Roughness": use(tree, inner, 0.25)})


def test_open_inputs_of_a_group_leave_what_they_do_in_cycles(scene):
    def inside(tree, given):
        gradient = node(tree, "TexGradient", {0: given[0]})[0]
        height = node(tree, "TexGradient")[1]
        bump = node(tree, "Bump", {"Height": height, "Normal": given[0]})[0]
        noises = [node(tree, "TexNoise", {0: given[0], "Scale": each})[0] for each in (2, height)]
        return [gradient, bump, *noises]

    def build(tree):
        sockets, results = {}, {"ramp": "Color", "normal": "Vector", "a": "Float", "b": "Float"}
        for hidden in (False, True):
            inner = group("g", inside, {"v": "Vector"}, results)
            inner.interface.items_tree["v"].hide_value = hidden
            outputs = node(tree, "Group", {0: (0.6, 0, 0.8)}, node_tree=inner)
            sockets |= {f"{each.name} {hidden}": each for each in outputs}
        return sockets

    assert not worse_than(errors_against_cycles(scenes.add("plane"), build, 32), 2e-3)


def test_sockets_of_one_name_stay_apart(scene):
    def inside(tree, given):
        return [node(tree, "Math", {0: given[0], 1: given[1]}, operation="SUBTRACT")[0], given[1]]

    inner = group("twins", inside, {"a": "Float", "b": "Float"}, {"a": "Float", "b": "Float"})
    for item in inner.interface.items_tree:
        item.name = "Value"

    def build(tree):
        frame = tree.nodes.new("NodeFrame")
        outputs = node(tree, "Group", {0: 0.75, 1: 0.25}, node_tree=inner, parent=frame)
        return {"Roughness": outputs[0], "Metallic": outputs[1]}

    found = bake(wear(node_material("m", build)))[0].constants
    assert (found["roughness"], found["metallic"]) == (0.5, 0.25)


def test_a_group_from_a_lost_library_is_as_in_cycles_and_is_warned_of(scene, tmp_path):
    library = tmp_path / "library.blend"
    made = group("lost", lambda tree, given: [add(tree, given[0], 1)], *NUMBERS)
    bpy.data.libraries.write(str(library), {made})
    bpy.data.node_groups.remove(made)
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.node_groups = ["lost"]
    inner = wanted.node_groups[0]

    def glow(tree):
        total = node(tree, "Math", {0: 0.5, 1: 0.125})[0]
        feed(total.node.inputs[0], use(tree, inner, 0.25))
        return node(tree, "Emission", {0: total})[0]

    wear(shaded(glow))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    library.unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    plane = bpy.data.objects["Plane"]
    maps, (warning,) = bake(plane)
    assert "group is missing" in warning
    assert maps.constants["emission"] == pytest.approx(bake_in_cycles(plane, 4)[1, 1, :3])


def test_a_node_of_an_absent_add_on_is_ignored_and_is_warned_of(scene):
    class Foreign(bpy.types.Node):
        bl_idname = bl_label = "ForeignNode"

        def init(self, _):
            self.outputs.new("NodeSocketFloat", "Value")

    bpy.utils.register_class(Foreign)
    try:
        material = node_material(
            "m", lambda tree: {"Roughness": add(tree, node(tree, "ForeignNode")[0], 0.25)}
        )
    finally:
        bpy.utils.unregister_class(Foreign)
    maps, (warning,) = bake(wear(material))
    assert maps.constants["roughness"] == 0.75
    assert "does not have such a node" in warning


def test_links_in_a_loop_are_left_out(scene):
    def build(tree):
        first = add(tree, 0.125, 0.25)
        second = add(tree, first, 0.25)
        feed(first.node.inputs[0], second)
        return {"Roughness": second}

    maps, warnings = bake(wear(node_material("m", build)))
    assert maps.constants["roughness"] in (0.625, 0.75)
    assert any("link" in each for each in warnings)


@pytest.mark.parametrize("removed", ["Principled BSDF", "Material Output"])
def test_a_material_without_a_surface_is_black(scene, removed):
    material = node_material("empty")
    material.node_tree.nodes.remove(material.node_tree.nodes[removed])
    traced = from_blender(material)
    found = bake(wear(material), material=traced.material)[0].constants
    assert is_procedural(material)
    assert (found["base_color"], found["specular"]) == ((0, 0, 0), 0)
    assert "black, as in Cycles" in traced.warnings[0].message


def test_a_volume_alone_is_baked_as_a_skin(scene):
    material = node_material("cloud")
    tree = material.node_tree
    tree.nodes.remove(tree.nodes["Principled BSDF"])
    feed(tree.nodes["Material Output"].inputs["Volume"], node(tree, "VolumeScatter", {1: 2})[0])
    maps, (warning,) = bake(wear(material))
    assert maps.constants["alpha"] == pytest.approx(1 - np.exp(-2))
    assert "volume" in warning


@pytest.mark.skipif(bpy.app.version >= (5, 0), reason="materials always have nodes since 5.0")
def test_nodes_that_are_switched_off_are_not_baked(scene):
    material = scenes.coordinate_material()
    material.use_nodes = False
    assert not is_procedural(material)
    assert not is_procedural(bpy.data.materials.new("bare"))


def test_driven_and_animated_values_are_those_of_the_frame(scene):
    material = node_material("m", lambda tree: {"Roughness": add(tree, 0, 0)})
    driven, keyed = material.node_tree.nodes["Math"].inputs[:2]
    driven.driver_add("default_value").driver.expression = "frame / 16"
    for frame, keyed.default_value in ((1, 0), (4, 0.5), (9, 0)):
        keyed.keyframe_insert("default_value", frame=frame)
    plane = wear(material)
    scene.frame_set(4)
    assert bake(plane)[0].constants["roughness"] == 0.75


def test_a_warning_leads_to_its_node(scene):
    def culprit(tree, given):
        return [node(tree, "LightPath", name="Culprit", label="Ray")[0]]

    inner = group("Inner", culprit, *NUMBERS)
    outer = group("Outer", lambda tree, given: [use(tree, inner, 0, name="second")], *NUMBERS)
    material = node_material("Paint", lambda tree: {"Alpha": use(tree, outer, 0, name="first")})
    (warning,) = from_blender(material).warnings
    assert (warning.material, warning.node) == ("Paint", "Culprit")
    assert warning.groups == ("first", "second")
    assert str(warning).startswith('material "Paint", node "Inner > Culprit (Ray)": ')


def test_groups_may_be_nested_up_to_the_limit(scene):
    maps, _ = bake(wear(nest(MAX_NESTING, 1)))
    assert maps.constants["roughness"] == pytest.approx(0.25 + 2**-10, abs=1e-6)
    with pytest.raises(Untraceable, match=f"nested more than {MAX_NESTING}"):
        from_blender(nest(MAX_NESTING + 1, 1))


def test_a_material_of_too_many_nodes_goes_to_cycles_or_is_refused(scene):
    with pytest.raises(Untraceable, match=f"over {MAX_NODES:,} nodes"):
        from_blender(nest(12, 2))
    with pytest.raises(ShadeloomError, match="too large for Cycles"):
        bake(wear(nest(16, 2)))


def test_a_long_chain_of_shaders_needs_no_deep_stack(scene):
    def build(tree):
        shader = gloss = node(tree, "BsdfAnisotropic")[0]
        for _ in range(300):
            shader = node(tree, "MixShader", {1: gloss, 2: shader})[0]
        return shader

    assert bake(wear(shaded(build)))[0].constants["metallic"] == 1
