"""Hair and points reach a glTF file as meshes that look as they do in Cycles."""

import bpy
import numpy as np
import pytest
from support.blender_scenes import add, geometry_nodes, node, node_material
from support.shape_scenes import (
    by_blender,
    by_shadeloom,
    flat,
    glowing,
    likeness,
    picture,
    show_only,
    told,
    wearing,
)
from support.validator import assert_valid
from support.versions import needs

from shadeloom.addon.scene import stand_ins

pytestmark = pytest.mark.usefixtures("addon")


def combined(tree, *channels):
    return node(tree, "CombineXYZ", dict(enumerate(channels)))[0]


def strand_colors(tree):
    """Red along each strand, green for each, and blue from where it grows."""
    info, place = node(tree, "HairInfo"), node(tree, "TexCoord")
    x = node(tree, "SeparateXYZ", {0: place["UV"]})[0]
    y = node(tree, "SeparateXYZ", {0: place["Generated"]})[1]
    blue = node(tree, "Math", {0: x, 1: y}, operation="MULTIPLY", use_clamp=True)[0]
    return combined(tree, info["Intercept"], info["Random"], blue)


def fur(material, count=6, children=3, radius=0.25):
    scalp = wearing(flat(0.2, 0.2, 0.2), add("plane", size=3, location=(0.3, 0, -0.5)))
    scalp.rotation_euler.z, scalp.scale = 0.4, (1.1, 1.1, 1.1)
    wearing(material, scalp)
    hair = scalp.modifiers.new("Fur", "PARTICLE_SYSTEM").particle_system.settings
    hair.type, hair.count, hair.hair_length, hair.material = "HAIR", count, 1.5, 2
    hair.child_type, hair.child_percent, hair.rendered_child_count = "SIMPLE", 1, children
    hair.child_radius, hair.radius_scale, hair.roughness_endpoint = 0.6, radius, 0.3
    bpy.context.scene.cycles_curves.shape = "THICK"
    return scalp


def particle_hair():
    fur(glowing("Hair", strand_colors))


def hidden_scalp():
    fur(flat(1, 0.5, 0)).show_instancer_for_render = False


def locks(material):
    curves = bpy.data.hair_curves.new("Locks")
    curves.add_curves([3, 5, 1, 4])
    row = np.repeat([0, 1, 2, 3], [3, 5, 1, 4])
    way = np.concatenate([np.linspace(0, 1, count) for count in (3, 5, 1, 4)])
    points = np.stack([row * 1.3 - 2 + np.sin(way * 5) / 3, way * 4 - 2, way], axis=1)
    curves.attributes["position"].data.foreach_set("vector", points.ravel())
    radius = curves.attributes.get("radius") or curves.attributes.new("radius", "FLOAT", "POINT")
    radius.data.foreach_set("value", np.sin(way * np.pi).round(3) * 0.3)
    roots = curves.attributes.new("surface_uv_coordinate", "FLOAT2", "CURVE")
    roots.data.foreach_set("vector", np.linspace(0, 1, 8))
    curves.attributes.new("dye", "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", np.stack([way, 1 - way, row / 3, way * 0 + 1], axis=1).ravel()
    )
    bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new("Locks", curves))
    bpy.context.scene.cycles_curves.shape = "THICK"
    return wearing(material, obj)


def curves_object():
    locks(glowing("Hair", strand_colors))


def curves_of_geometry_nodes():
    dyed = glowing("Dye", lambda tree: node(tree, "Attribute", attribute_name="dye")["Color"])
    turned = {"Rotation": (0, 0, 1), "Scale": (0.8, 0.8, 0.8)}
    geometry_nodes(locks(dyed), lambda t, g: node(t, "GeometryNodeTransform", {0: g} | turned)[0])


def points():
    def colors(tree):
        info = node(tree, "PointInfo")
        x = node(tree, "SeparateXYZ", {0: info["Position"]})[0]
        return combined(tree, info["Random"], info["Radius"], node(tree, "Clamp", {0: x})[0])

    def build(tree, geometry):
        cloud = node(tree, "GeometryNodeMeshToPoints", {0: geometry, "Radius": 0.5})[0]
        return node(tree, "GeometryNodeSetMaterial", {0: cloud, "Material": material})[0]

    material = glowing("Beads", colors)
    grid = add("grid", x_subdivisions=2, y_subdivisions=2, size=3, location=(0.4, 0, 0))
    geometry_nodes(grid, build)


def point_cloud_object():
    add("grid", x_subdivisions=2, y_subdivisions=2, size=3)
    needs((4, 5), "a way to make a point cloud")
    bpy.ops.object.convert(target="POINTCLOUD")
    cloud = wearing(flat(1, 0, 1), bpy.context.object).data
    radius = cloud.attributes.get("radius") or cloud.attributes.new("radius", "FLOAT", "POINT")
    radius.data.foreach_set("value", np.linspace(0.3, 0.7, 9))
    assert bpy.context.object.type == "POINTCLOUD"


@pytest.mark.parametrize(
    ("build", "write"),
    [
        (particle_hair, by_shadeloom),
        (particle_hair, by_blender),
        (hidden_scalp, by_shadeloom),
        (curves_object, by_shadeloom),
        (curves_of_geometry_nodes, by_shadeloom),
        (points, by_shadeloom),
        (point_cloud_object, by_shadeloom),
    ],
)
def test_the_file_looks_like_the_render(tmp_path, build, write):
    build()
    glb, figure = likeness(write, tmp_path / "hair.glb")
    assert figure > 28
    assert all(each.get("mode", 4) == 4 for each in glb.primitives())
    assert_valid(glb.path)


@pytest.mark.parametrize("count", [10, 300], ids=["sparse", "dense"])
def test_hair_over_the_budget_is_thinned_and_hides_as_much(tmp_path, monkeypatch, count):
    monkeypatch.setattr(stand_ins, "TRIANGLE_BUDGET", 1500)
    fur(flat(1, 0.5, 0), count, children=100, radius=0.004).show_instancer_for_render = False
    expected = picture()[..., 3].sum()
    glb = by_shadeloom(tmp_path / "fur.glb")
    (primitive,) = glb.primitives()
    assert 1000 < glb["accessors"][primitive["indices"]]["count"] / 3 <= 1500
    assert f"of {count * 100:,} strands" in told()
    show_only(glb.path)
    assert picture()[..., 3].sum() == pytest.approx(expected, rel=0.12)


def test_hair_shaders_give_their_colour(tmp_path):
    def color_of(inputs, **properties):
        material = node_material("Hair")
        tree = material.node_tree
        shader = node(tree, "BsdfHairPrincipled", inputs, **properties)[0]
        tree.links.new(shader, tree.nodes["Material Output"].inputs["Surface"])
        obj = locks(material)
        (written,) = by_shadeloom(tmp_path / "hair.glb")["materials"]
        bpy.data.objects.remove(obj)
        return written["pbrMetallicRoughness"]["baseColorFactor"][:3]

    dye, lightened = (0.6, 0.25, 0, 1), pytest.approx((0.75, 0.4, 0), abs=0.01)
    assert color_of({"Color": dye}, parametrization="COLOR") == lightened
    assert color_of({"Melanin": 0, "Tint": dye}, parametrization="MELANIN") == lightened
    red, green, blue = color_of({"Melanin": 0.3}, parametrization="MELANIN")
    assert 0.5 > red > green > blue
