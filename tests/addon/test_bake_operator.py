"""The Bake operator: what it writes, what it keeps, and how it fails."""

import bpy
import numpy as np
import pytest
from support.blender_exports import PROBES, bake, export
from support.blender_scenes import (
    add,
    baked_image,
    changes,
    get_uv,
    node,
    node_material,
    select,
    set_uv,
    snapshot,
    texels,
)
from support.sidebar import reopen

from shadeloom.addon import actions, status, tasks
from shadeloom.addon.baking.apply import apply
from shadeloom.addon.baking.compute import compute
from shadeloom.addon.baking.read import read_scene
from shadeloom.addon.baking.request import BakeRequest
from shadeloom.bake.job import Settings
from shadeloom.edsl.errors import Cancelled, ShadeloomError
from shadeloom.loading.resolve import load_material

pytestmark = pytest.mark.usefixtures("addon")


def blocks():
    kinds = ("images", "materials", "meshes", "objects", "node_groups")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


def paint_request():
    return BakeRequest(load_material(f"{PROBES}:paint"), settings=Settings(32, 32, samples=1))


def test_linear_half_is_188_through_three_rounds_of_bake_save_and_export(addon, tmp_path):
    addon.view_settings.view_transform = "AgX"
    add("plane")
    for _ in range(3):
        bake()
        reopen(tmp_path / "scene.blend")
        assert (texels(baked_image(bpy.context.object, "base_color"))[:24, :, :3] == 188).all()
        glb = export(tmp_path / "out.glb")
        pbr = glb["materials"][0]["pbrMetallicRoughness"]
        assert pbr["baseColorFactor"] == [1, 1, 1, 1]
        assert (glb.texels(pbr["baseColorTexture"])[:24, :, :3] == 188).all()


@pytest.mark.parametrize("metallic", [0, 1])
def test_base_colour_does_not_depend_on_metallic(metallic):
    plane = add("plane")
    bake(values=f"color=0.8,0.2,0.1; metallic={metallic}")
    assert np.abs(texels(baked_image(plane, "base_color"))[:24, :, :3] - (231, 124, 89)).max() <= 1
    socket = plane.active_material.node_tree.nodes["Principled BSDF"].inputs["Metallic"]
    assert not socket.is_linked and socket.default_value == metallic


@pytest.mark.parametrize("size", [64, 512])
def test_a_slope_gives_one_normal_at_any_size(size):
    plane = add("plane")
    bake(values="slope=0.5", size=size)
    image = baked_image(plane, "normal")
    assert image.colorspace_settings.is_data
    assert np.abs(texels(image)[1:-1, 1:-1, :3] - (70, 128, 242)).max() <= 1


def test_the_preset_bakes_and_names_its_adapter():
    cube = add("cube")
    assert bpy.ops.shadeloom.bake(material="rusty_paint", size=32) == {"FINISHED"}
    image = baked_image(cube, "base_color")
    assert image.packed_file and texels(image)[..., :3].std() > 5
    assert status.last.adapter and not status.last.notes
    assert cube.data.uv_layers.keys() == ["UVMap"]


def test_a_rebake_uses_its_own_datablocks_again():
    plane = add("plane")
    bake()
    before, material, image = blocks(), plane.active_material, baked_image(plane, "base_color")
    assert texels(image)[0, 0, 0] == 188
    bake(values="color=1,0,0", size=16)
    assert blocks() == before and plane.active_material == material
    assert texels(image).shape[:2] == (16, 16) and tuple(texels(image)[0, 0, :3]) == (255, 0, 0)


def test_a_rebake_with_a_modifier_leaves_nothing_behind():
    cube = add("cube")
    cube.modifiers.new("Array", "ARRAY")
    bake(values="slope=0.5")
    before = blocks()
    bake(values="slope=0.5")
    assert blocks() == before and cube.modifiers.keys() == ["Array", "Shadeloom Bake"]


def test_rebaking_a_duplicate_spares_the_first():
    first = add("plane")
    bake()
    bpy.ops.object.duplicate()
    bake(values="color=1,0,0")
    assert tuple(texels(baked_image(first, "base_color"))[0, 0, :3]) == (188, 188, 188)
    assert tuple(texels(baked_image(bpy.context.object, "base_color"))[0, 0, :3]) == (255, 0, 0)


def test_the_original_survives_saving_and_comes_back(tmp_path):
    cube = add("cube")
    cube.data.materials.append(node_material("Mine"))
    cube.modifiers.new("Mirror", "MIRROR")
    bake()
    bake()
    reopen(tmp_path / "scene.blend")
    reopen(tmp_path / "scene.blend")
    cube = bpy.context.object
    baked = cube.active_material
    bpy.ops.shadeloom.show(baked=False)
    assert cube.active_material.name == "Mine"
    assert not cube.modifiers["Shadeloom Bake"].show_render
    bpy.ops.shadeloom.show(baked=True)
    assert cube.active_material == baked and cube.modifiers["Shadeloom Bake"].show_render


def test_baking_one_of_two_objects_with_one_mesh_spares_the_other():
    first, mine = add("plane"), node_material("Mine")
    first.data.materials.append(mine)
    bpy.ops.object.duplicate(linked=True)
    second = bpy.context.object
    bake()
    assert first.active_material == mine and second.active_material != mine
    bpy.ops.shadeloom.show(baked=False)
    assert second.active_material == mine and second.material_slots[0].link == "DATA"


def test_baking_one_slot_leaves_the_other_slots_image():
    cube = add("cube")
    images = [bpy.data.images.new(name, 4, 4) for name in "AB"]
    for image in images:
        image.generated_color = (0, 0, 1, 1)
        material = node_material(
            image.name, lambda tree, i=image: {"Base Color": node(tree, "TexImage", image=i)[0]}
        )
        cube.data.materials.append(material)
    cube.data.polygons.foreach_set("material_index", [0, 0, 0, 1, 1, 1])
    bake("glow", slot=0)
    assert cube.material_slots[0].material.name != "A"
    assert cube.material_slots[1].material.name == "B"
    assert all((texels(image) == (0, 0, 255, 255)).all() and not image.is_dirty for image in images)
    first = baked_image(cube, "emission")
    bake("glow", slot=1, values="generated=0.5")
    assert baked_image(cube, "emission") == first and texels(first)[..., 1].max() == 255
    assert texels(baked_image(cube, "emission", 1))[..., 1].max() == 188
    bpy.ops.shadeloom.show(baked=False)
    assert [slot.material.name for slot in cube.material_slots] == ["A", "B"]


def test_uvs_in_another_square_are_kept_and_baked():
    plane = add("plane")
    set_uv(plane.data, get_uv(plane.data) + 1)
    bake("glow", values="generated=0; uv=0.5")
    image = texels(baked_image(plane, "emission"))
    assert plane.data.uv_layers.keys() == ["UVMap"]
    assert plane.active_material.node_tree.nodes["emission"].extension == "REPEAT"
    assert abs(image[0, 0, 0] - 189) <= 1 and abs(image[-1, -1, 1] - 254) <= 1


def test_one_atlas_fills_the_island_of_each_of_25_planes():
    planes = [add("plane", size=1, location=(x * 2 - 4, y * 2 - 4, 0)) for x, y in np.ndindex(5, 5)]
    bake("world", size=128, atlas=True, margin=0)
    assert len({plane.active_material for plane in planes}) == len(bpy.data.images) == 1
    image = texels(baked_image(planes[0], "base_color"))
    for plane in planes:
        uv = get_uv(plane.data, "Shadeloom") * 128
        (left, low), (right, high) = np.ceil(uv.min(0)).astype(int), uv.max(0).astype(int)
        island = ((image[low:high, left:right, :3] / 255 + 0.055) / 1.055) ** 2.4
        assert island.size > 300
        assert np.abs((island - 0.5) * 16 - plane.location).max() < 0.6


def test_density_chooses_the_size():
    plane = add("plane", size=4)
    bake(density=16)
    assert tuple(baked_image(plane, "base_color").size) == (64, 64)


def test_edits_are_baked_and_edit_mode_stays():
    plane = add("plane")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.transform.resize(value=(2, 2, 2))
    bake("glow", values="generated=0; position=1")
    assert plane.mode == "EDIT"
    red = texels(baked_image(plane, "emission"))[0, :, 0]
    assert red[0] < 40 and red[-1] > 250


def test_a_bake_is_one_undo_step():
    add("plane")
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    bpy.ops.shadeloom.bake("EXEC_DEFAULT", True, material="rusty_paint", size=32)
    assert bpy.data.images
    bpy.ops.ed.undo()
    assert not bpy.data.images and not bpy.data.objects["Plane"].material_slots
    bpy.ops.ed.redo()
    assert texels(baked_image(bpy.data.objects["Plane"], "base_color"))[..., :3].std() > 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"material": "rusty_pant"}, "no preset 'rusty_pant'"),
        ({"values": "colour=1"}, "no parameter 'colour'"),
        ({"size": 0}, "must be from 1 to"),
        ({"material": ""}, "no procedural material"),
        ({"slot": 3}, "Slot 3"),
    ],
)
def test_bad_options_give_a_message_and_change_nothing(options, message):
    add("plane")
    before = snapshot()
    with pytest.raises(RuntimeError, match=message):
        bake(**options)
    assert not changes(before) and status.last.error


def test_gathering_and_a_cancelled_bake_change_nothing():
    cube = add("cube")
    cube.modifiers.new("Mirror", "MIRROR")
    cube.modifiers.new("Subdivision", "SUBSURF")
    bake()
    before = snapshot()

    def cancel(share, stage):
        raise Cancelled("stop")

    with pytest.raises(Cancelled):
        tasks.finish(actions.bake_steps([cube], paint_request()), cancel)
    assert not changes(before)


def test_a_result_that_no_longer_fits_is_not_applied_at_all():
    plane, cube = add("plane"), add("cube")
    bake(values="color=1,0,0")
    array = cube.modifiers.new("Array", "ARRAY")
    result = compute(read_scene([plane, cube], paint_request()), paint_request())
    array.count = 3
    before = snapshot()
    with pytest.raises(ShadeloomError, match="edited during the bake"):
        apply(result, paint_request())
    assert not changes(before)
    bpy.data.objects.remove(cube)
    with pytest.raises(ShadeloomError, match="deleted during the bake"):
        apply(result, paint_request())


def test_a_bake_from_a_newer_version_is_refused():
    plane = add("plane")
    select(plane)
    plane.shadeloom.version = 99
    with pytest.raises(RuntimeError, match="newer Shadeloom"):
        bake()
