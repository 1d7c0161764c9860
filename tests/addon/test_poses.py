"""The pose on screen is the pose in the file, with skins and shape keys where they can hold it."""

import bpy
import pytest
from support.blender_scenes import add
from support.shape_scenes import (
    by_blender,
    by_shadeloom,
    decibels,
    flat,
    gradient,
    likeness,
    picture,
    told,
    untouched,
    wearing,
)
from support.validator import assert_valid

pytestmark = pytest.mark.usefixtures("addon")


def limb(material, angle=0.8):
    """A bar beside the middle, whose upper end follows a bone."""
    bar = wearing(material, add("cube"))
    for vertex in bar.data.vertices:
        vertex.co = vertex.co.x / 2 + 1, vertex.co.y / 2, vertex.co.z * 2
    bar.vertex_groups.new(name="Bone").add([1, 3, 5, 7], 1, "REPLACE")
    bpy.ops.object.armature_add()
    bar.parent = bar.modifiers.new("Armature", "ARMATURE").object = bpy.context.object
    bone = bar.parent.pose.bones[0]
    bone.rotation_mode, bone.rotation_euler.z = "XYZ", angle
    return bar


def swing(bar):
    bone = bar.parent.pose.bones[0]
    for frame, angle in ((1, 0), (5, -0.6)):
        bone.rotation_euler.z = angle
        bone.keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_set(5)


def posed_statue():
    limb(gradient())


def hidden_rig():
    limb(flat(1, 0, 0)).parent.hide_render = True


def smoothed_after_posing():
    limb(flat(1, 0, 0), 1.5).modifiers.new("Smooth", "SUBSURF")


def animated_and_mirrored_first():
    bar = limb(flat(1, 0, 0))
    bar.modifiers.new("Mirror", "MIRROR")
    bar.modifiers.move(1, 0)
    swing(bar)


@pytest.mark.parametrize(
    "build", [posed_statue, hidden_rig, smoothed_after_posing, animated_and_mirrored_first]
)
def test_a_pose_is_kept_with_its_skin(tmp_path, build):
    build()
    glb, figure = likeness(by_shadeloom, tmp_path / "pose.glb")
    assert figure > 35 and len(glb["skins"]) == 1
    assert_valid(glb.path)


def test_a_pose_that_is_mirrored_afterwards_is_frozen(tmp_path):
    limb(flat(1, 0, 0)).modifiers.new("Mirror", "MIRROR")
    _, figure = likeness(by_shadeloom, tmp_path / "pose.glb")
    assert figure > 35 and "exported as posed" in told()


@pytest.mark.parametrize("write", [by_shadeloom, by_blender])
def test_an_animation_that_is_mirrored_afterwards_still_plays(addon, tmp_path, write):
    bar = limb(gradient())
    bar.modifiers.new("Mirror", "MIRROR")
    swing(bar)
    addon.frame_set(3)
    earlier = picture()
    addon.frame_set(5)
    glb, figure = likeness(write, tmp_path / "pose.glb")
    addon.frame_set(3)
    assert figure > 35 and decibels(earlier, picture()) > 35
    assert len(glb["animations"]) == 1
    assert_valid(glb.path)


def test_blenders_exporter_keeps_the_rest_position_if_that_is_chosen(tmp_path):
    limb(flat(1, 0, 0)).modifiers.new("Mirror", "MIRROR")
    glb = untouched(by_blender, tmp_path / "rest.glb", export_rest_position_armature=True)
    assert len(glb["skins"]) == 1 and "rotation" not in glb.named("nodes", "Bone")


def keyed(material):
    """A box with one key that widens it, and another on top of that which lifts it."""
    box = wearing(material, add("cube"))
    box.shape_key_add(name="Basis")
    wide, tall = box.shape_key_add(name="Wide"), box.shape_key_add(name="Tall")
    for first, second in zip(wide.data, tall.data, strict=True):
        first.co.x *= 2.5
        second.co = first.co.x, first.co.y, first.co.z * 2
    box.vertex_groups.new(name="Right").add([4, 5, 6, 7], 0.8, "REPLACE")
    wide.vertex_group, tall.relative_key, wide.value, tall.value = "Right", wide, 1, 0.7
    return box


@pytest.mark.parametrize(
    ("material", "is_smoothed", "is_pinned", "write"),
    [
        (gradient, False, False, by_shadeloom),
        (gradient, True, False, by_blender),
        (lambda: flat(1, 0, 0), False, False, by_shadeloom),
        (lambda: flat(1, 0, 0), True, True, by_shadeloom),
    ],
    ids=["masked", "under a modifier", "not baked", "pinned"],
)
def test_shape_keys_honour_their_settings(tmp_path, material, is_smoothed, is_pinned, write):
    box = keyed(material())
    if is_smoothed:
        box.modifiers.new("Smooth", "SUBSURF")
    box.active_shape_key_index, box.show_only_shape_key = 2, is_pinned
    glb, figure = likeness(write, tmp_path / "keys.glb")
    assert figure > 40
    assert glb["meshes"][0]["extras"]["targetNames"] == ["Wide", "Tall"]


def test_absolute_shape_keys_keep_their_shape(tmp_path):
    keys = keyed(flat(1, 0, 0)).data.shape_keys
    keys.use_relative, keys.eval_time = False, 14
    _, figure = likeness(by_shadeloom, tmp_path / "keys.glb")
    assert figure > 40 and "absolute shape keys" in told()
