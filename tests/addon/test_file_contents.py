"""A glTF file has what a render shows, and nothing else."""

import bpy
import numpy as np
import pytest
from support.blender_exports import export
from support.blender_scenes import add, geometry_nodes, get_uv, node, node_material, select, set_uv
from support.shape_scenes import (
    by_blender,
    by_shadeloom,
    decibels,
    flat,
    glowing,
    gradient,
    likeness,
    picture,
    show_only,
    told,
    untouched,
    wearing,
)
from support.validator import assert_valid

from shadeloom.addon.scene.variants import forget_properties

pytestmark = pytest.mark.usefixtures("addon")
both_ways = pytest.mark.parametrize("write", [by_shadeloom, by_blender])


def move(obj, collection):
    obj.users_collection[0].objects.unlink(obj)
    collection.objects.link(obj)
    return obj


def new_layer(name):
    bpy.context.scene.collection.children.link(bpy.data.collections.new(name))
    return bpy.context.view_layer.layer_collection.children[name]


def background_scene():
    stage, far = bpy.data.scenes.new("Stage"), bpy.data.scenes.new("Far")
    move(wearing(gradient(), add("plane", size=4)), stage.collection)
    move(wearing(flat(0, 1, 0), add("cube", size=1, location=(2, 0, 1))), far.collection)
    move(add("cube", size=3), stage.collection).hide_render = True
    wearing(flat(1, 0, 0), add("cube", size=1))
    bpy.context.scene.background_set, stage.background_set = stage, far


def sprinkled():
    icing = wearing(flat(0.2, 0.2, 0.2), add("plane", size=4))
    settings = icing.modifiers.new("Sprinkles", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.particle_size = "HAIR", 12, 0.12
    settings.display_percentage = 50
    wearing(flat(0, 0, 1), add("cube", size=1, location=(0, 0, 1))).parent = icing
    return settings


def particles_of_an_excluded_collection():
    settings, kit = sprinkled(), new_layer("Kit")
    settings.render_type, settings.instance_collection = "COLLECTION", kit.collection
    move(wearing(gradient(), add("cube", size=1)), kit.collection)
    move(wearing(flat(1, 1, 0), add("cone", depth=1)), kit.collection)
    move(add("cube"), kit.collection).hide_render = True
    kit.exclude = True


def particles_of_a_hidden_text():
    settings = sprinkled()
    bpy.ops.object.text_add(radius=3)
    bpy.context.object.data.body, bpy.context.object.data.extrude = "x", 0.2
    settings.render_type, settings.instance_object = "OBJECT", bpy.context.object
    wearing(flat(1, 1, 0), bpy.context.object).hide_render = True


def copies_on_vertices():
    frame = add("plane", size=3)
    frame.instance_type, frame.show_instancer_for_render = "VERTS", False
    wearing(gradient(), add("cube", size=1)).parent = frame


def crowd():
    def build(tree, geometry):
        cone = node(tree, "GeometryNodeMeshCone", {"Vertices": 3, "Depth": 3})[0]
        cone = node(tree, "GeometryNodeSetMaterial", {0: cone, "Material": flat(1, 0, 0)})[0]
        posed = {"Rotation": (0.3, 0.9, 0.5), "Scale": (0.02, -0.04, 0.06)}
        return node(tree, "GeometryNodeInstanceOnPoints", {0: geometry, "Instance": cone} | posed)[
            0
        ]

    grid = add("grid", x_subdivisions=40, y_subdivisions=25, size=5, rotation=(0.2, 0, 0.4))
    geometry_nodes(grid, build)


def material_override():
    wearing(flat(1, 0, 0), add("cube", location=(-1.2, 0, 0)))
    add("cube", location=(1.2, 0, 0))
    bpy.context.view_layer.material_override = gradient()


@pytest.mark.parametrize(
    ("build", "write"),
    [
        (background_scene, by_shadeloom),
        (background_scene, by_blender),
        (particles_of_an_excluded_collection, by_shadeloom),
        (particles_of_an_excluded_collection, by_blender),
        (particles_of_a_hidden_text, by_shadeloom),
        (copies_on_vertices, by_shadeloom),
        (crowd, by_shadeloom),
        (material_override, by_shadeloom),
        (material_override, by_blender),
    ],
)
def test_the_file_looks_like_the_render(tmp_path, build, write):
    build()
    glb, figure = likeness(write, tmp_path / "scene.glb")
    assert figure > 40
    assert_valid(glb.path)


def test_a_selected_emitter_brings_its_particles(tmp_path):
    particles_of_an_excluded_collection()
    select(bpy.data.objects["Plane"])
    glb = export(tmp_path / "icing.glb", selected_only=True)
    assert sum("mesh" in each for each in glb["nodes"]) == 1 + 12


def test_blenders_exporter_leaves_modifiers_off_if_that_is_chosen(tmp_path):
    sprinkled().render_type = "PATH"
    bpy.data.objects["Plane"].modifiers.new("Smooth", "SUBSURF")
    glb = untouched(by_blender, tmp_path / "bare.glb", export_apply=False)
    (bare,) = glb["meshes"][glb.named("nodes", "Plane")["mesh"]]["primitives"]
    assert len(glb.attribute(bare, "POSITION")) == 4
    assert "mesh" in glb.named("nodes", "Plane Sprinkles")


def fog():
    material = node_material("Fog")
    tree = material.node_tree
    tree.nodes.remove(tree.nodes["Principled BSDF"])
    tree.links.new(node(tree, "VolumePrincipled")[0], tree.nodes["Material Output"].inputs[1])
    return material


@both_ways
def test_what_has_no_surface_for_the_camera_is_left_out(tmp_path, write):
    def named(name):
        add("cube").name = name
        return bpy.context.object

    named("Catcher").is_shadow_catcher = named("Holdout").is_holdout = True
    named("Unseen").visible_camera = False
    named("Child").parent = bpy.data.objects["Unseen"]
    for setting in ("holdout", "indirect_only"):
        move(named(setting), (layer := new_layer(setting)).collection)
        setattr(layer, setting, True)
    wearing(fog(), named("Mist"))
    jar = wearing(fog(), wearing(flat(1, 0, 0), named("Jar")))
    jar.data.polygons[0].material_index = 1
    bpy.ops.object.volume_add()
    glb = untouched(write, tmp_path / "scene.glb")
    assert {each["name"] for each in glb["nodes"] if "mesh" in each} == {"Child", "Jar"}
    (walls,) = glb["meshes"][glb.named("nodes", "Jar")["mesh"]]["primitives"]
    assert glb["accessors"][walls["indices"]]["count"] == 5 * 6
    assert all(f"{name}: glTF has no smoke" in told() for name in ("Mist", "Jar", "Volume"))
    assert_valid(glb.path)


@pytest.fixture
def exporter_preferences():
    preferences = bpy.context.preferences.addons["io_scene_gltf2"].preferences
    preferences.KHR_materials_variants_ui = True
    yield preferences
    if preferences.KHR_materials_variants_ui:
        preferences.KHR_materials_variants_ui = False
    forget_properties()


@both_ways
def test_each_material_variant_is_baked(addon, tmp_path, exporter_preferences, write):
    turned = glowing("Normal", lambda tree: node(tree, "TexCoord")["UV"])
    seat, leg = add("cube", location=(-1.2, 0, 0)), add("cube", location=(1.2, 0, 0))
    seat.modifiers.new("Bevel", "BEVEL")
    set_uv(seat.data, np.tile([(0, 0), (1, 0), (1, 1), (0, 1)], (6, 1)))  # which needs new UVs
    looks = {seat: [gradient(), turned, flat(0, 1, 0)], leg: [flat(1, 0, 0), gradient(), turned]}
    names, expected = ["Day", "Dusk", "Night"], {}
    for number, name in reversed(list(enumerate(names))):
        for obj, materials in looks.items():
            obj.data.materials.clear()
            entry = wearing(materials[number], obj).data.gltf2_variant_mesh_data.add()
            entry.material_slot_index, entry.material = 0, materials[number]
            entry.variants.add().variant.variant_idx = number
        expected[name] = picture()
    for number, name in enumerate(names):
        variant = addon.gltf2_KHR_materials_variants_variants.add()
        variant.variant_idx, variant.name = number, name
    if write is by_shadeloom:  # as in the command, which starts without the user's preferences
        exporter_preferences.KHR_materials_variants_ui = False
        forget_properties()
    glb = untouched(write, tmp_path / "variants.glb")
    assert exporter_preferences.KHR_materials_variants_ui == (write is by_blender)
    assert_valid(glb.path)
    variants = glb.json["extensions"]["KHR_materials_variants"]["variants"]
    assert sorted(each["name"] for each in variants) == names
    for number, variant in enumerate(variants):
        show_only(glb.with_variant(number, tmp_path / "chosen.glb"))
        assert decibels(expected[variant["name"]], picture()) > 35


@both_ways
def test_a_lightmap_stays_the_second_uv_set(tmp_path, write):
    wall = wearing(gradient(), add("cube"))
    wall.data.uv_layers.new(name="Lightmap")
    set_uv(wall.data, np.tile([(0, 0), (3, 0), (3, 3), (0, 3)], (6, 1)))
    glb = untouched(write, tmp_path / "wall.glb")
    (primitive,) = glb.primitives()
    written = glb.attribute(primitive, "TEXCOORD_1") * (1, -1) + (0, 1)
    assert {*map(tuple, written.round(4))} == {*map(tuple, get_uv(wall.data, "Lightmap").round(4))}
