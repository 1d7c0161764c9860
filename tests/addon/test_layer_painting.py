"""Painted masks and paint layers, which stay on their faces whatever happens to the bake."""

import bpy
import numpy as np
import pytest
from support import sidebar
from support.baked_scenes import bake, face_colors, wearing
from support.blender_exports import export
from support.blender_scenes import get_uv, select, set_uv
from support.layered import BLUE, GREEN, RED, add_fill, do, fill_image, red_plane, shown, stack
from support.validator import assert_valid

from shadeloom.addon import status
from shadeloom.addon.names import PAINT_UV
from shadeloom.addon.watching import stamps

pytestmark = pytest.mark.usefixtures("addon")


def canvas():
    return bpy.context.scene.tool_settings.image_paint.canvas


def stroke(obj, face, color):
    """Over the middle of a face, on the image and the UV map that Blender's brush would use."""
    uv = get_uv(obj.data, obj.data.uv_layers.active.name)[obj.data.polygons[face].loop_indices]
    centre, half = uv.mean(axis=0), np.ptp(uv, axis=0) * 0.3
    fill_image(canvas(), color, (*(centre - half), *(centre + half)))


def done():
    bpy.ops.object.mode_set(mode="OBJECT")


def faces(obj):
    return face_colors(obj).tolist()


@pytest.mark.parametrize("uvs", ["none", "overlapping"])
def test_a_painted_mask_survives_sizes_atlases_and_saving(uvs, tmp_path):
    cube = red_plane("cube", calc_uvs=uvs != "none")
    if uvs == "overlapping":
        set_uv(cube.data, [(0, 0), (1, 0), (1, 1), (0, 1)] * 6)
    add_fill()
    do("paint_mask", size=128)
    assert cube.mode == "TEXTURE_PAINT" and canvas() == stack().layers[0].masks[0].image
    stroke(cube, 2, (1, 1, 1, 1))
    sidebar.settle()
    wanted = [BLUE if face == 2 else RED for face in range(6)]
    assert faces(cube) == wanted and cube.mode == "TEXTURE_PAINT", status.last.error
    stroke(cube, 4, (1, 1, 1, 1))
    sidebar.settle()
    wanted[4] = BLUE
    assert faces(cube) == wanted
    done()
    sidebar.settle()
    assert canvas() is None and (uvs == "none" or cube.data.uv_layers.active.name == "UVMap")
    other = wearing(stack().id_data, "cube", location=(3, 0, 0))
    select(cube, other)
    bake(size=96, atlas=True)
    assert faces(cube) == wanted and faces(other) == [RED] * 6
    sidebar.reopen(tmp_path / "painted.blend")
    cube = bpy.data.objects["Cube"]
    assert not stamps.is_out_of_date(cube)
    select(cube)
    bake(size=64)
    assert faces(cube) == wanted
    glb = export(tmp_path / "cube.glb", selected_only=True)
    assert_valid(glb.path)
    uv_sets = [name for name in glb.primitives()[0]["attributes"] if "TEXCOORD" in name]
    assert len(uv_sets) == (1 if uvs == "none" else 2)  # the bake's, and the mesh's own


def test_paint_adds_to_a_generator_and_takes_from_it():
    red_plane()
    add_fill(mask="facing_up").masks[0].grunge = 0
    do("paint_mask", size=16)
    fill_image(canvas(), (0, 0, 0, 1), (0, 0, 0.5, 1))
    sidebar.settle()
    assert shown()[16, [4, 28]].tolist() == [RED, BLUE]


def test_objects_that_share_a_material_have_places_of_their_own_until_one_is_parted():
    first = red_plane("cube")
    second = wearing(stack().id_data, "cube", location=(3, 0, 0))
    do("add_paint_layer", size=128)
    stroke(second, 0, (0, 1, 0, 1))
    done()
    select(second, first)
    bake(size=64)
    assert (shown(first) == RED).all() and faces(second) == [GREEN] + [RED] * 5
    late = wearing(stack().id_data, "cube", location=(6, 0, 0))
    with pytest.raises(RuntimeError, match="laid out for Cube"):
        do("paint_layer")
    assert PAINT_UV not in late.data.uv_layers
    select(second)
    do("make_single_user")
    do("duplicate_layer")
    images = [layer.image for obj in (first, second) for layer in stack(obj).layers]
    assert len(set(images)) == 3
    do("hide_layer", layer=0)
    bake(size=64)
    assert faces(second) == [GREEN] + [RED] * 5


def test_undo_after_saving_loses_no_stroke_and_appending_brings_all(tmp_path):
    red_plane()
    do("add_paint_layer", size=16)
    done()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    fill_image(stack().layers[0].image, (0, 1, 0, 1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "first.blend"))
    stack().layers[0].opacity = 0.5
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "second.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "second.blend")) as (_, wanted):
        wanted.objects = ["Plane"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    select(wanted.objects[0])
    bake()
    assert shown()[16, 16].tolist() == GREEN
