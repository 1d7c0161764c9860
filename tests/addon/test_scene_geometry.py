"""Any geometry, baked and exported, looks in Cycles as it did before."""

import bpy
import numpy as np
import pytest
from support import blender_scenes as scenes
from support.blender_exports import bake, export
from support.blender_scenes import add, changes, geometry_nodes, node, render, snapshot

from shadeloom.addon import status

pytestmark = pytest.mark.usefixtures("addon")


def mirrored():
    obj = add("monkey")
    obj.modifiers.new("Mirror", "MIRROR").use_axis = (False, False, True)
    subdivision = obj.modifiers.new("Subdivision", "SUBSURF")
    subdivision.levels, subdivision.render_levels = 0, 1
    obj.scale = (-2, 1, 1.5)
    return obj


def deformed():
    obj = add("cylinder", vertices=8, depth=3, end_fill_type="TRIFAN")
    obj.shape_key_add()
    key = obj.shape_key_add()
    key.data[0].co.x += 2
    key.value = 1
    obj.modifiers.new("Array", "ARRAY").show_viewport = False
    obj.modifiers.new("Twist", "SIMPLE_DEFORM")
    return obj


def without_uvs():
    obj = add("ico_sphere", radius=2, calc_uvs=False)
    obj.data.use_auto_texspace = False
    obj.data.texspace_size, obj.data.texspace_location = (3, 4, 5), (0.5, 0, 0)
    return obj


def text():
    bpy.ops.object.text_add(location=(-2, -1, 0), radius=5)
    bpy.context.object.data.body, bpy.context.object.data.extrude = "lo", 0.2
    return bpy.context.object


def curve():
    bpy.ops.curve.primitive_bezier_circle_add(radius=2)
    data = bpy.context.object.data
    data.bevel_depth, data.resolution_u, data.render_resolution_u = 0.6, 1, 4
    return bpy.context.object


def collection_instances():
    obj, hidden = add("cube"), bpy.data.collections.new("Parts")
    bpy.context.scene.collection.objects.unlink(obj)
    bpy.context.scene.collection.children.link(hidden)
    hidden.objects.link(obj)
    bpy.context.view_layer.layer_collection.children["Parts"].exclude = True
    for x in (-1.5, 1.5):
        bpy.ops.object.collection_instance_add(collection="Parts", location=(x, 1, 0))
    return obj


def node_instances():
    obj = add("plane", size=3)

    def build(tree, geometry):
        radius = node(tree, "Math", {0: 0.8, 1: node(tree, "GeometryNodeIsViewport")[0]})[0]
        cone = node(tree, "GeometryNodeMeshCone", {"Vertices": 5, "Radius Bottom": radius})[0]
        painted = {"Geometry": cone, "Material": bpy.data.materials["Source"]}
        inputs = {"Points": geometry, "Instance": node(tree, "GeometryNodeSetMaterial", painted)[0]}
        spread = node(tree, "GeometryNodeInstanceOnPoints", {**inputs, "Rotation": (0.5, 0, 0)})
        joined = node(tree, "GeometryNodeJoinGeometry", {0: spread[0]})[0]
        tree.links.new(geometry, joined.node.inputs[0])
        return joined

    geometry_nodes(obj, build)
    return obj


def overlapping_uvs():
    obj = add("grid", size=4)
    scenes.set_uv(obj.data, np.abs(scenes.get_uv(obj.data) * 2 - 1))
    return obj


def two_tiles():
    obj = add("cube", size=3)
    uv = scenes.get_uv(obj.data)
    uv[12:, 0] += 1
    scenes.set_uv(obj.data, uv)
    return obj


def emitting(output, scale):
    def build(tree):
        scaled = {0: node(tree, "TexCoord")[output], "Scale": scale}
        return {
            "Base Color": (0, 0, 0, 1),
            "Specular IOR Level": 0,
            "Emission Color": node(tree, "VectorMath", scaled, operation="SCALE")[0],
            "Emission Strength": 1,
        }

    return scenes.node_material("Source", build)


def assert_alike(picture, expected):
    solid = expected[..., 3] == 1
    assert solid.mean() > 0.1 and expected[solid][:, :3].std(axis=0).max() > 0.05
    error = np.abs(picture - expected.clip(0)).max(axis=2)
    assert (error > 0.03).mean() < 0.003


CASES = [mirrored, deformed, without_uvs, text, curve, collection_instances, node_instances]


@pytest.mark.parametrize(
    ("build", "output"),
    [*((build, "Generated") for build in CASES), (overlapping_uvs, "UV"), (two_tiles, "UV")],
)
def test_the_export_and_the_bake_look_like_the_source(addon, tmp_path, build, output):
    material = emitting(output, 0.5)
    obj = build()
    obj.data.materials.append(material)
    options = {"size": 256, "values": f"generated=0; {output.lower()}=0.5"}
    expected, before = render(addon), snapshot()

    export(tmp_path / "out.glb", "glow", **options)
    assert not changes(before)

    bake("glow", **options)
    scenes.node(material.node_tree, "OutputMaterial", is_active_output=True)  # now it is black
    assert_alike(render(addon), expected)

    export(tmp_path / "shown.glb", size=256)
    for name in ("out.glb", "shown.glb"):
        scenes.replace_with_import(addon, tmp_path / name)
        assert_alike(render(addon), expected)


def test_unsound_uvs_get_a_new_map_and_a_note():
    obj = overlapping_uvs()
    uv = scenes.get_uv(obj.data)
    bake()
    assert status.last.notes == [
        "Grid: the UVs are overlapping, so the bake uses a new UV map, 'Shadeloom'"
    ]
    assert [layer.active_render for layer in obj.data.uv_layers] == [True, False]
    assert np.array_equal(scenes.get_uv(obj.data), uv) and not obj.modifiers


def test_a_udim_layout_gives_tiled_images_that_survive_saving(tmp_path):
    two_tiles()
    bake("glow")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    image = scenes.baked_image(bpy.context.object, "emission")
    assert [(tile.number, *tile.size) for tile in image.tiles] == [(1001, 32, 32), (1002, 32, 32)]
    assert len(image.packed_files) == 2 and bpy.context.object.data.uv_layers.keys() == ["UVMap"]


def test_a_linked_object_exports_but_cannot_keep_a_bake(addon, tmp_path):
    cube = add("cube")
    cube.modifiers.new("Mirror", "MIRROR")
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {cube})
    bpy.data.objects.remove(cube)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, loaded):
        loaded.objects = ["Cube"]
    addon.collection.objects.link(loaded.objects[0])
    scenes.select(loaded.objects[0])
    before = snapshot()
    with pytest.raises(RuntimeError, match="linked from another file"):
        bake()
    glb = export(tmp_path / "out.glb", "paint")
    assert "baseColorTexture" in glb["materials"][0]["pbrMetallicRoughness"]
    assert not changes(before)

    local = bpy.data.objects.new("Local", loaded.objects[0].data)
    addon.collection.objects.link(local)
    scenes.select(local)
    bake()
    shown = local.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert shown.materials[0].name == "Local paint" and not local.data.materials
