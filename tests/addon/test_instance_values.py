"""Instances that a material tells apart look in a glTF file as they do in Cycles."""

import bpy
import numpy as np
import pytest
from support.blender_scenes import add, geometry_nodes, node
from support.shape_scenes import by_blender, by_shadeloom, glowing, likeness, told, wearing
from support.validator import assert_valid

from shadeloom.plan.copies import kinds_of

pytestmark = pytest.mark.usefixtures("addon")


def instancers(name):
    return lambda tree: node(tree, "Attribute", attribute_type="INSTANCER", attribute_name=name)[0]


def by_random(tree):
    return node(
        tree, "TexWhiteNoise", {"W": node(tree, "ObjectInfo")["Random"]}, noise_dimensions="1D"
    )["Color"]


def times(tree, first, second):
    return node(tree, "VectorMath", {0: first, 1: second}, operation="MULTIPLY")[0]


def beads(color, side=2, nested=False):
    def build(tree, geometry):
        bead = node(tree, "GeometryNodeMeshCube", {"Size": (2.4 / side,) * 3})
        uv = {0: bead[0], "Name": "UVMap", "Value": bead[1]}
        bead = node(
            tree, "GeometryNodeStoreNamedAttribute", uv, data_type="FLOAT2", domain="CORNER"
        )[0]
        bead = node(tree, "GeometryNodeSetMaterial", {0: bead, "Material": glowing("Bead", color)})[
            0
        ]
        many = node(tree, "GeometryNodeInstanceOnPoints", {0: geometry, "Instance": bead})[0]
        random = node(tree, "FunctionNodeRandomValue", data_type="FLOAT_VECTOR")[0]
        given, kind = {0: many, "Name": "tint", "Value": random}, {"domain": "INSTANCE"}
        many = node(
            tree, "GeometryNodeStoreNamedAttribute", given, data_type="FLOAT_VECTOR", **kind
        )[0]
        return node(tree, "GeometryNodeGeometryToInstance", {0: many})[0] if nested else many

    grid = add("grid", x_subdivisions=side, y_subdivisions=side, size=3, rotation=(0, 0, 0.3))
    geometry_nodes(grid, build)


def stored_colours():
    beads(instancers("tint"), nested=True)


def tinted_pattern():
    beads(lambda tree: times(tree, by_random(tree), node(tree, "TexCoord")["Generated"]))


def tinted_image():
    image = bpy.data.images.new("Grid", 8, 8)
    image.pixels = np.random.default_rng(0).uniform(0.3, 1, 256).tolist()
    image.alpha_mode = "NONE"
    image.pack()

    def color(tree):
        uv = node(tree, "UVMap", uv_map="UVMap")[0]
        return times(tree, by_random(tree), node(tree, "TexImage", {0: uv}, image=image)[0])

    beads(color)


def other_patterns():
    def color(tree):
        given = {"Scale": 0.7, "Detail": 0, 0: node(tree, "NewGeometry")["Position"]}
        return node(tree, "TexNoise", given)["Color"]

    beads(color, side=1)


def crowd_of_a_gradient():
    def color(tree):
        given = {0: node(tree, "ObjectInfo")["Location"], 1: (0.2, 0.2, 0), 2: (0.5,) * 3}
        return node(tree, "VectorMath", given, operation="MULTIPLY_ADD")[0]

    beads(color, side=20)


def particles(color):
    icing = add("plane", size=4)
    icing.show_instancer_for_render = False
    settings = icing.modifiers.new("Sprinkles", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.particle_size = "HAIR", 12, 0.15
    settings.display_percentage, settings.render_type = 50, "OBJECT"
    settings.instance_object = wearing(glowing("Sprinkle", color), add("cube", size=1))


def random_particles():
    particles(by_random)


def particle_info():
    def color(tree):
        info = node(tree, "ParticleInfo")
        uv = node(tree, "TexCoord", from_instancer=True)["UV"]
        return node(tree, "CombineXYZ", {0: info["Random"], 1: info["Size"], 2: uv})[0]

    particles(color)


def collections_with_properties():
    kit = bpy.data.collections.new("Kit")
    crate = wearing(glowing("Crate", instancers("paint")), add("cube", size=1))
    crate.users_collection[0].objects.unlink(crate)
    kit.objects.link(crate)
    for number, paint in enumerate(np.eye(3).tolist()):
        bpy.ops.object.collection_instance_add(
            collection="Kit", location=(1.5 * number - 1.5, 0, 0)
        )
        bpy.context.object["paint"] = paint


@pytest.mark.parametrize(
    ("build", "write", "most_images"),
    [
        (stored_colours, by_shadeloom, 0),
        (tinted_pattern, by_shadeloom, 1),
        (tinted_image, by_shadeloom, 1),
        (other_patterns, by_shadeloom, 4),
        (other_patterns, by_blender, 4),
        (crowd_of_a_gradient, by_shadeloom, 0),
        (random_particles, by_blender, 0),
        (particle_info, by_shadeloom, 0),
        (collections_with_properties, by_shadeloom, 0),
    ],
)
def test_each_instance_keeps_its_look(tmp_path, build, write, most_images):
    build()
    written, figure = likeness(write, tmp_path / "copies.glb")
    assert figure > 35
    assert_valid(written.path)
    assert len(written.json.get("images", ())) <= most_images
    assert not any("Shadeloom" in each["name"] for each in written.json["nodes"])
    assert "share" not in told()


def test_many_patterns_become_a_few_with_a_note(tmp_path):
    def color(tree):
        given = {"W": times(tree, node(tree, "ObjectInfo")["Random"], (99,) * 3), "Detail": 0}
        return node(tree, "TexNoise", given, noise_dimensions="4D")["Color"]

    beads(color, side=4)
    written = by_shadeloom(tmp_path / "copies.glb")
    assert len(written.json["images"]) == 8
    assert sum("mesh" in each for each in written.json["nodes"]) == 25
    assert "25 instances that differ share 8 bakes" in told()


def test_equal_rows_are_one_kind_and_others_stay_apart():
    rows = np.random.default_rng(0).normal(size=(40, 3)) * (1e-3, 1, 1e4)
    typical, labels = kinds_of(inputs := rows[np.arange(500) % 40], 256)
    assert len(typical) == 40
    assert np.array_equal(inputs[typical][labels], inputs)
    assert len(kinds_of(inputs, 7)[0]) == 7
