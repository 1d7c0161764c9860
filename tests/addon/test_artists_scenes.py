"""Scenes that Blender's exporter alone, or a bake of the slots alone, would change silently."""

import bpy
import numpy as np
import pytest
from support import blender_scenes as scenes
from support.blender_exports import bake, export
from support.blender_scenes import add, changes, coordinate_material, node, node_material, snapshot
from support.node_materials import wear
from support.validator import assert_valid

from shadeloom.addon.baking.compute import describe_plan
from shadeloom.addon.baking.read import read_scene
from shadeloom.addon.baking.request import BakeRequest
from shadeloom.addon.scene.procedural import is_procedural

pytestmark = pytest.mark.usefixtures("addon")


def image(tree, is_data=False, vector=None):
    made = bpy.data.images.new("Photo", 4, 4, is_data=is_data)
    return node(tree, "TexImage", {0: vector} if vector else {}, image=made)


def mapped(tree, kind, scale):
    inputs = {0: node(tree, "TexCoord")["UV"], "Rotation": (0, 0, 1), "Scale": scale}
    return image(tree, vector=node(tree, "Mapping", inputs, vector_type=kind)[0])[0]


def normal_map(tree, is_data=True, **properties):
    return node(tree, "NormalMap", {"Color": image(tree, is_data)[0]}, **properties)[0]


def second_output(tree):
    node(tree, "OutputMaterial", {0: node(tree, "BsdfPrincipled")[0]}, target="CYCLES")
    return {}


def halved(tree, socket):
    return node(tree, "Math", {0: socket, 1: 0.5}, operation="MULTIPLY")[0]


def painted(name):
    return node_material(name, lambda t: {"Base Color": node(t, "VertexColor", layer_name=name)[0]})


def plan_of(*objects):
    request = BakeRequest(for_export=True)
    return describe_plan(read_scene(objects, request), request)[0]


def warnings_of(*objects):
    bpy.context.view_layer.update()
    return [str(each) for each in plan_of(*objects).warnings]


def instance_of(*objects):
    collection = bpy.data.collections.new("Asset")
    for obj in objects:
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    bpy.ops.object.collection_instance_add(collection=collection.name)
    return bpy.context.object


def test_what_the_exporter_would_misread_is_baked():
    misread = {
        "data as colour": lambda t: {"Base Color": image(t, True)[0]},
        "sRGB as number": lambda t: {"Roughness": image(t)[0]},
        "sRGB as normal": lambda t: {"Normal": normal_map(t, False)},
        "alpha as colour": lambda t: {"Base Color": image(t)[1]},
        "channel as colour": lambda t: {
            "Base Color": node(t, "SeparateColor", {0: image(t)[0]})[0]
        },
        "math as colour": lambda t: {"Base Color": halved(t, image(t)[0])},
        "painted alpha as colour": lambda t: {"Base Color": node(t, "VertexColor")[1]},
        "image as normal": lambda t: {"Normal": image(t, True)[0]},
        "normal as colour": lambda t: {"Base Color": normal_map(t)},
        "other tangents": lambda t: {"Normal": normal_map(t, uv_map="Detail")},
        "sheared": lambda t: {"Base Color": mapped(t, "TEXTURE", (2, 1, 1))},
        "normalized": lambda t: {"Base Color": mapped(t, "NORMAL", (1, 1, 1))},
        "strength": lambda t: {"Emission Strength": image(t, True)[0]},
        "faint sheen": lambda t: {"Sheen Weight": 0.2},
        "no image": lambda t: {"Base Color": node(t, "TexImage")[0]},
        "two outputs": second_output,
    }
    if hasattr(normal_map(node_material("Probe").node_tree).node, "convention"):
        misread["DirectX"] = lambda t: {"Normal": normal_map(t, convention="DIRECTX")}
    read = {
        "grey": lambda t: {"Roughness": halved(t, image(t, True)[0])},
        "cut out": lambda t: {"Alpha": image(t)[1]},
        "imported normals": lambda t: {"Normal": normal_map(t, uv_map="UVMap")},
        "turned": lambda t: {"Base Color": mapped(t, "TEXTURE", (2, 2, 1))},
        "stretched": lambda t: {"Base Color": mapped(t, "POINT", (2, 1, 1))},
        "full sheen": lambda t: {"Sheen Weight": 1},
    }
    every = (misread | read).items()
    assert {name for name, f in every if is_procedural(node_material(name, f))} == set(misread)


def test_a_material_that_a_boolean_brings_is_baked(addon):
    cutter = wear(coordinate_material(), add("cube", location=(1, -1, 1)))
    block = wear(node_material("Plain"), add("cube"))
    cutter.hide_render = True
    cut = block.modifiers.new("Cut", "BOOLEAN")
    cut.object, cut.material_mode = cutter, "TRANSFER"
    expected = scenes.render(addon, 24)
    scenes.select(block)
    bake("", size=64)
    cutter.active_material.node_tree.links.clear()  # which would show, if it were still in use
    assert np.abs(scenes.render(addon, 24) - expected).mean() < 0.005


def test_vertex_colours_tint_only_the_material_that_reads_them(tmp_path):
    cube = wear(coordinate_material(), add("cube"))
    cube.data.materials.append(painted("Paint"))
    cube.data.polygons[0].material_index = 1
    paint = cube.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    paint.data.foreach_set("color", [1, 0, 0, 1] * 8)
    glb = export(tmp_path / "cube.glb")
    baked, plain = glb["meshes"][0]["primitives"]
    assert "COLOR_0" not in baked["attributes"] or glb.attribute(baked, "COLOR_0").min() >= 1
    assert not glb.attribute(plain, "COLOR_0")[:, 1].any()
    assert_valid(glb.path)


def test_an_instanced_collection_is_exported_without_what_it_hides(tmp_path):
    shown, cutter, spare = (wear(coordinate_material(), add(k)) for k in ("plane", "cube", "cube"))
    cutter.hide_render = True
    asset, spares = instance_of(shown, cutter, spare), bpy.data.collections.new("Spares")
    asset.instance_collection.objects.unlink(spare)
    asset.instance_collection.children.link(spares)
    spares.objects.link(spare)
    spares.hide_render = True
    before = snapshot()
    glb = export(tmp_path / "asset.glb")
    assert [item["name"] for item in glb["nodes"] if "mesh" in item] == [shown.name]
    assert not changes(before)


def test_a_plane_that_is_scaled_flat_keeps_its_place():
    plane = wear(coordinate_material(), add("plane", rotation=(0.3, 0, 0.7)))
    plane.scale = (3, 2, 0)
    bpy.context.view_layer.update()
    (surface,) = read_scene([plane], BakeRequest()).instances
    expected = np.array(plane.matrix_world)
    np.testing.assert_allclose(surface.matrix[:, [0, 1, 3]], expected[:, [0, 1, 3]], atol=1e-6)
    assert np.linalg.det(surface.matrix) > 0
    assert "Apply the scale" in warnings_of(plane)[0]


def test_looks_that_the_file_cannot_have_are_warned_of():
    cube = wear(painted("Dirt"), add("cube"))
    cube.data.materials.append(painted("Dirt"))
    assert not warnings_of(cube)
    cube.data.materials.append(painted("Moss"))
    assert "2 colour attributes" in warnings_of(cube)[0]


def test_linked_duplicates_that_pin_different_shape_keys_get_their_own_bakes():
    first = wear(coordinate_material(), add("cube"))
    first.shape_key_add()
    key = first.shape_key_add()
    key.value = 0
    key.data[0].co.z -= 1
    second = first.copy()
    bpy.context.scene.collection.objects.link(second)
    bpy.context.view_layer.update()
    assert len(plan_of(first, second).sets) == 1
    second.show_only_shape_key, second.active_shape_key_index = True, 1
    bpy.context.view_layer.update()
    assert len(plan_of(first, second).sets) == 2
