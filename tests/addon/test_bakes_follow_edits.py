"""A bake never hides an edit: on screen, in the mark, or in a file."""

import bpy
import numpy as np
import pytest
from support.baked_scenes import (
    bake,
    evaluated,
    face_colors,
    face_sources,
    graded,
    set_red,
    wearing,
)
from support.blender_exports import Glb, export
from support.blender_scenes import add, geometry_nodes, node, node_material, select
from support.sidebar import settle, small_bakes

from shadeloom.addon.watching import live, stamps, watcher

pytestmark = pytest.mark.usefixtures("addon")


def triangles(glb):
    return sum(glb["accessors"][each["indices"]]["count"] for each in glb.primitives()) // 3


def maps(glb):
    found = (each["pbrMetallicRoughness"]["baseColorTexture"] for each in glb["materials"])
    return [glb.texels(info) for info in found]


def test_modelling_on_under_a_mirror_shows_at_once_and_is_baked_again(monkeypatch):
    monkeypatch.setattr(live, "QUIET_SECONDS", 0.01)
    small_bakes()
    bpy.context.scene.shadeloom.size = 128
    cube = wearing(graded("Source"), "cube")
    cube.modifiers.new("Mirror", "MIRROR")
    bake()
    settle()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.subdivide()
    bpy.ops.transform.translate(value=(3, 0, 0))
    bpy.ops.object.mode_set(mode="OBJECT")
    mesh = evaluated(cube).data
    assert len(mesh.polygons) == 48 and max(each.co.x for each in mesh.vertices) == 4
    settle()
    assert not watcher.is_out_of_date(cube) and len(np.unique(face_colors(cube)[:, 1])) > 4


def test_the_viewport_shows_the_bake_at_its_own_level_of_subdivision():
    ball = wearing(graded("Source"), "ico_sphere", subdivisions=2, calc_uvs=False)
    modifier = ball.modifiers.new("Subdivision", "SUBSURF")
    modifier.levels, modifier.render_levels = 1, 2
    bake(size=256)
    for modifier.levels in (1, 2):
        mesh = evaluated(ball).data
        green = ((face_colors(ball)[:, 1] / 255 + 0.055) / 1.055) ** 2.4
        along = np.array([face.center.x for face in mesh.polygons])
        assert len(mesh.polygons) == 60 * 4**modifier.levels
        assert np.abs(green - np.polyval(np.polyfit(along, green, 1), along)).max() < 0.06
        assert np.ptp(green) > 0.7


def test_instances_of_geometry_nodes_stay_live():
    plane, material = add("plane"), graded("Source")

    def build(tree, geometry):
        cube = {"Geometry": node(tree, "GeometryNodeMeshCube")[0], "Material": material}
        inputs = {"Points": geometry, "Instance": node(tree, "GeometryNodeSetMaterial", cube)[0]}
        return node(tree, "GeometryNodeInstanceOnPoints", inputs)[0]

    def shown():
        found = bpy.context.evaluated_depsgraph_get().object_instances
        return [
            x.object.data.materials[x.object.data.polygons[0].material_index].name
            for x in found
            if x.is_instance
        ]

    geometry_nodes(plane, build)
    bake()
    assert not stamps.is_out_of_date(plane)
    plane.data.vertices.add(2)
    plane.data.update()
    assert shown() == ["Plane Source"] * 6
    plane.modifiers[0].node_group.nodes["Cube"].inputs["Vertices X"].default_value = 3
    assert shown() == ["Source"] * 6 and stamps.is_out_of_date(plane)


def test_a_file_has_the_present_geometry_values_and_options(tmp_path):
    cube = wearing(material := graded("Source"), "cube")
    array = cube.modifiers.new("Array", "ARRAY")
    other = wearing(graded("Other", 1), location=(0, 4, 0))
    select(cube, other)
    bake(size=64)
    array.count = 5
    set_red(material, 1)
    assert len(evaluated(cube).data.polygons) == 30
    glb = export(tmp_path / "out.glb", size=128, atlas=True)
    (picture,) = maps(glb)
    assert triangles(glb) == 62 and len(picture) == 128 and (picture[..., 0] == 255).all()
    bpy.ops.shadeloom.export_gltf(filepath=str(glb.path))
    assert [len(each) for each in maps(Glb(glb.path))] == [64, 64]  # Auto keeps a chosen size.


def test_a_bake_of_another_material_or_surface_is_made_again_for_a_file(tmp_path):
    high = wearing(graded("High", 1), size=3, location=(0, 0, 0.01))
    low = add("plane")
    select(low)
    bake(high_poly=high.name)
    set_red(high.active_material, 0)
    (picture,) = maps(export(tmp_path / "low.glb", selected_only=True, size=16))
    assert len(picture) == 16 and not picture[..., 0].any() and picture[..., 1].std() > 20
    bake(material="rusty_paint", values="paint=#00f; wear=0")
    low.modifiers.new("Array", "ARRAY")
    glb = export(tmp_path / "preset.glb", selected_only=True)
    assert triangles(glb) == 4 and np.median(maps(glb)[0][..., 2]) > 150


def test_the_mark_notices_pixels_poses_and_other_objects():
    image = bpy.data.images.new("Picture", 4, 4)

    def build(tree):
        shade = node(tree, "AmbientOcclusion", {0: node(tree, "TexImage", image=image)[0]})
        return {"Base Color": shade[0]}

    lid = add("plane", location=(0, 0, 0.5))
    plane = wearing(node_material("Source", build))
    plane.shape_key_add()
    key = plane.shape_key_add()
    key.value, key.data[0].co.z = 0, 1
    bpy.context.scene.shadeloom.live = False
    for change in (
        lambda: image.pixels.foreach_set([1] * 64),
        lambda: setattr(key, "value", 1),
        lambda: setattr(lid, "location", (1, 0, 0.5)),
    ):
        bake()
        settle()
        assert not watcher.is_out_of_date(plane)
        change()
        settle()
        assert watcher.is_out_of_date(plane)


@pytest.mark.parametrize("through_blender", [False, True])
def test_an_unkeyed_move_stays(addon, tmp_path, through_blender):
    cube = wearing(graded("Source"), "cube")
    for frame in (1, 9):
        cube.keyframe_insert("location", frame=frame)
        cube.keyframe_insert("delta_location", frame=frame)
    bpy.context.view_layer.update()
    cube.location.x, cube.delta_location.y = 3, 1
    small_bakes()
    addon.shadeloom.bake_on_export, path = True, str(tmp_path / "out.glb")
    (bpy.ops.export_scene.gltf if through_blender else bpy.ops.shadeloom.export_gltf)(filepath=path)
    bpy.context.view_layer.update()
    assert cube.matrix_world.translation[:] == (3, 1, 0) and cube.location.x == 3
    assert face_sources(cube) == ["Source"] * 6


def test_blenders_exporter_bakes_the_frame_that_the_scene_is_at(addon, tmp_path):
    wearing(material := graded("Source"))
    socket = material.node_tree.nodes["Combine Color"].inputs[0]
    for frame, socket.default_value in ((0, 0), (9, 1)):
        socket.keyframe_insert("default_value", frame=frame)
    addon.frame_set(9)
    small_bakes()
    addon.shadeloom.bake_on_export = True
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "out.glb"))
    assert (maps(Glb(tmp_path / "out.glb"))[0][..., 0] == 255).all() and addon.frame_current == 9
