"""What a person paints on a bake or changes in it stays, and every output shows it."""

import bpy
import numpy as np
import pytest
from PIL import Image
from support.background import bake_under_way
from support.baked_scenes import bake, face_colors, graded, paint, paint_face, set_red, wearing
from support.blender_exports import Glb, export
from support.blender_scenes import (
    baked_image,
    changes,
    feed,
    get_uv,
    node,
    select,
    set_uv,
    snapshot,
    texels,
)
from support.sidebar import reopen

from shadeloom.edsl.errors import ShadeloomError

pytestmark = pytest.mark.usefixtures("addon")
BLUE = [0, 0, 255]


@pytest.fixture
def plane():
    plane = wearing(graded("Source"))
    bake()
    return plane


def source():
    return bpy.data.materials["Source"]


def outputs(folder):
    """The base colour of each kind of file, bottom row first."""
    before = snapshot()
    bpy.ops.shadeloom.export_maps(directory=str(folder), size=32)
    yield np.asarray(Image.open(folder / "Plane_Source_base_color.png"))[::-1, :, :3]
    path = str(folder / "out.glb")
    bpy.ops.shadeloom.export_gltf(filepath=path)
    assert not changes(before)
    yield color_of(Glb(path))
    bpy.context.scene.shadeloom.bake_on_export = True
    bpy.ops.export_scene.gltf(filepath=path)
    yield color_of(Glb(path))


def color_of(glb):
    return glb.texels(glb["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"])[..., :3]


@pytest.mark.parametrize("how", ["unsaved", "saved", "unpacked"])
def test_painting_stays_while_the_rest_follows_the_source(plane, tmp_path, how):
    paint(baked_image(plane, "base_color"), (0, 0, 0.5, 0.25))
    if how != "unsaved":
        baked_image(plane, "base_color").pack()
        reopen(tmp_path / "scene.blend")
    if how == "unpacked":
        bpy.ops.file.unpack_all(method="WRITE_LOCAL")
    set_red(source(), 1)
    pictures = list(outputs(tmp_path))
    for size in (8, 64, 32):
        bake(size=size)
    pictures.append(texels(baked_image(bpy.context.object, "base_color"))[..., :3])
    for picture in pictures:
        assert picture.shape == (32, 32, 3) and (picture[:8, :16] == BLUE).all()
        assert (picture[8:, :, 0] == 255).all() and (picture[:8, 16:, 0] == 255).all()
    bake(discard_edits=True)
    assert not texels(baked_image(bpy.context.object, "base_color"))[..., 2].any()
    assert len(bpy.data.images) == 1


def test_painting_roughness_leaves_the_other_channels_of_its_map():
    material = graded("Source")
    nodes = material.node_tree.nodes
    feed(nodes["Principled BSDF"].inputs["Roughness"], nodes["Separate XYZ"].outputs[1])
    plane = wearing(material)
    bake()
    paint(baked_image(plane, "orm"), (0, 0, 0.5, 0.5), (0, 1, 1))
    bake()
    assert (texels(baked_image(plane, "orm"))[:16, :16, :3] == (255, 255, 0)).all()
    assert not plane.active_material.node_tree.nodes["Principled BSDF"].inputs["Metallic"].is_linked


@pytest.mark.parametrize("has_modifier", [False, True])
def test_painting_stays_on_its_face_through_new_layouts(has_modifier):
    other = wearing(graded("Other", 0.2), location=(0, 5, 0))
    cube = wearing(graded("Source"), "cube")
    array = has_modifier and cube.modifiers.new("Array", "ARRAY")
    if array:
        array.relative_offset_displace = 2, 0, 0
    bake(size=128)
    paint_face(cube, 2)
    select(cube, other)
    bake(size=128, atlas=True)
    if array:
        array.count = 3
    bake(size=256)
    blue = (face_colors(cube) == BLUE).all(axis=1)
    assert np.flatnonzero(blue).tolist() == [2] and len(blue) == (18 if array else 6)
    assert (face_colors(cube)[~blue, 0] == 188).all() and face_colors(other)[0, 2] == 0


def test_painting_on_udim_tiles_stays():
    cube = wearing(graded("Source"), "cube")
    set_uv(cube.data, get_uv(cube.data) + (np.arange(24) >= 12)[:, None] * (1, 0))
    bake()
    paint(baked_image(cube, "base_color"), (0, 0, 0.5, 0.5))
    set_red(source(), 1)
    bake()
    first = texels(baked_image(cube, "base_color"))[..., :3]
    assert (first[:16, :16] == BLUE).all() and (first[16:, :, 0] == 255).all()


def test_strokes_made_during_a_bake_stop_it(plane):
    task = bake_under_way([plane])
    paint(baked_image(plane, "base_color"), (0, 0, 1, 1))
    with pytest.raises(ShadeloomError, match="painted on during the bake"):
        any(iter(task.advance, True))
    assert (texels(baked_image(plane, "base_color"))[..., :3] == BLUE).all()


def invert(material):
    tree = material.node_tree
    inverted = node(tree, "Invert", {"Color": tree.nodes["base_color"].outputs[0]})[0]
    feed(tree.nodes["Principled BSDF"].inputs["Base Color"], inverted)


def test_nodes_name_and_culling_stay_and_reach_every_output(plane, tmp_path):
    material = plane.active_material
    invert(material)
    material.name, material.use_backface_culling = "Mine", True
    bsdf, own = (each.node_tree.nodes["Principled BSDF"].inputs for each in (material, source()))
    bsdf["Roughness"].default_value = 0.25
    set_red(source(), 0)
    own["Roughness"].default_value, own["Metallic"].default_value = 0.75, 1
    for picture in outputs(tmp_path):
        assert picture.shape == (32, 32, 3) and (picture[..., ::2] == 255).all()
        assert picture[0, 0, 1] > 250 and picture[0, -1, 1] < 40
    for glb in (Glb(tmp_path / "out.glb"), export(tmp_path / "small.glb", size=16, atlas=False)):
        written = glb.named("materials", "Mine")
        assert written["pbrMetallicRoughness"]["roughnessFactor"] == 0.25
        assert not written.get("doubleSided")
    bake()
    assert (plane.active_material, material.name) == (material, "Mine")
    assert material.use_backface_culling and bsdf["Base Color"].links[0].from_node.type == "INVERT"
    assert (bsdf["Roughness"].default_value, bsdf["Metallic"].default_value) == (0.25, 1)
    assert not texels(baked_image(plane, "base_color"))[..., 0].any()


def test_edited_nodes_reach_a_file_through_a_modifier(tmp_path):
    cube = wearing(graded("Source", 0), "cube")
    array = cube.modifiers.new("Array", "ARRAY")
    bake(size=64)
    invert(cube.active_material)
    array.count = 4
    before = snapshot()
    glb = export(tmp_path / "out.glb", size=64)
    assert not changes(before) and (color_of(glb)[..., ::2] == 255).all()
    assert sum(glb["accessors"][each["indices"]]["count"] for each in glb.primitives()) == 4 * 36


def test_a_map_that_only_a_persons_nodes_read_still_follows_the_source(plane):
    invert(plane.active_material)
    tree = source().node_tree
    tree.links.remove(tree.nodes["Combine Color"].inputs[1].links[0])
    set_red(source(), 1)
    bake()
    assert (texels(baked_image(plane, "base_color"))[..., :3] == (255, 0, 0)).all()


def test_vertex_colours_show_painting(plane):
    paint(baked_image(plane, "base_color"), (0, 0, 0.5, 0.5))
    bpy.ops.shadeloom.bake_vertex_colors(attribute="Out")
    blue = [corner.color[2] for corner in plane.data.color_attributes["Out"].data]
    assert blue == pytest.approx([1, 0, 0, 0], abs=0.01)


def test_a_persons_own_image_keeps_the_uvs_that_it_lies_on():
    cube = wearing(graded("Source"), "cube", calc_uvs=False)
    bake(size=64)
    uv = get_uv(cube.data, "Shadeloom")
    node(cube.active_material.node_tree, "TexImage", image=bpy.data.images.new("Dirt", 8, 8))
    bake(size=256)
    assert np.array_equal(get_uv(cube.data, "Shadeloom"), uv)


@pytest.mark.parametrize("has_modifier", [False, True])
def test_a_kept_bake_is_an_ordinary_material(tmp_path, has_modifier):
    cube = wearing(graded("Source"), "cube", calc_uvs=False)
    if has_modifier:
        cube.modifiers.new("Array", "ARRAY")
    bake(size=64)
    colors = face_colors(cube)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    bpy.ops.shadeloom.keep_bake()
    set_red(source(), 1)
    select(cube, copy)
    bake(size=128)
    assert (face_colors(cube)[:, 0] == 255).all() and np.array_equal(face_colors(copy), colors)
    select(copy)
    with pytest.raises(RuntimeError, match="no procedural material"):
        bake()
    picture = color_of(export(tmp_path / "out.glb", selected_only=True))
    assert len(picture) == 64 and (picture[..., 0] == 188).all()


@pytest.mark.parametrize("size", [32, 64])
def test_undoing_a_bake_keeps_unsaved_painting(plane, size):
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    paint(baked_image(plane, "base_color"), (0, 0, 0.5, 0.5))
    set_red(source(), 1)
    bake(size=size)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    image = texels(baked_image(bpy.context.object, "base_color"))[..., :3]
    assert (image[:16, :16] == BLUE).all() and (image[16:, :, 0] == 188).all()
