"""Live mode, the out-of-date mark, and work in the background. tests/window has the real events."""

import threading
import time
from functools import partial

import bpy
import pytest
from support.background import bake_under_way
from support.blender_exports import Glb
from support.blender_scenes import add, changes, node, node_material, select, snapshot, texels
from support.sidebar import (
    SCRIPT,
    bake,
    color_map,
    control,
    drag,
    new_text,
    plane_with,
    red,
    settle,
    small_bakes,
    source,
)

from shadeloom.addon import status, tasks
from shadeloom.addon.scripting import assigned
from shadeloom.addon.watching import live, watcher
from shadeloom.edsl.errors import Cancelled, ShadeloomError
from shadeloom.runtime.device import get_device


@pytest.fixture(autouse=True)
def _impatient(addon, monkeypatch):
    monkeypatch.setattr(live, "QUIET_SECONDS", 0.05)


@pytest.fixture
def plane(addon):
    new_text()
    plane = plane_with("text:tint.py")
    settle()
    return plane


def is_marked():
    settle()
    return watcher.is_out_of_date(bpy.context.object)


def test_a_drag_is_previewed_and_then_refined_in_the_same_datablocks(plane):
    image, nodes = (
        color_map(),
        [each.as_pointer() for each in plane.active_material.node_tree.nodes],
    )
    assert red() == 188 and image.size[0] == 32
    drag("red", 1.0)
    settle(until=lambda: red() == 255)
    assert image.size[0] == 16
    assert not is_marked() and image.size[0] == 32 and red() == 255
    assert nodes == [each.as_pointer() for each in plane.active_material.node_tree.nodes]


def test_stale_requests_are_dropped_and_the_worker_lives(plane):
    bakes, workers = status.last.serial, get_device().statistics.workers_started
    drag("red", 0.1)
    settle(until=lambda: live.task and live.is_refining)
    for step in range(21):
        drag("red", step / 20)
        watcher._look()  # all within one turn of the timer
    settle()
    assert red() == 255 and status.last.serial - bakes == 3
    assert get_device().statistics.workers_started == workers


def test_objects_that_share_the_material_follow(plane):
    other = add("cube")
    other.data.materials.append(assigned.active_original(plane))
    bake()
    select(plane)
    settle()
    drag("red", 1.0)
    settle()
    assert red(other) == 255


def test_a_changed_mesh_is_read_again(plane):
    bakes = status.last.serial
    plane.data.uv_layers[0].uv[0].vector = (0.5, 0.5)
    plane.data.update()
    assert not is_marked() and status.last.serial > bakes
    drag("red", 1.0)
    assert not is_marked() and red() == 255


def test_an_edited_node_is_live_only_while_the_bake_is_shown():
    def build(tree):
        return {
            "Base Color": node(tree, "CombineColor", {0: 0.5, 1: node(tree, "TexCoord")["UV"]})[0]
        }

    small_bakes()
    add("plane").data.materials.append(material := node_material("Nodes", build))
    socket = material.node_tree.nodes["Combine Color"].inputs[0]
    settle()
    assert not bpy.data.images
    bake()
    assert not is_marked()
    socket.default_value = 1
    assert not is_marked() and red() == 255
    bpy.ops.shadeloom.show(baked=False)
    socket.default_value = 0
    assert is_marked() and bpy.context.object.active_material == material


def test_without_live_mode_a_change_is_only_marked(plane):
    bpy.context.scene.shadeloom.live = False
    plane.location.x = 3
    assert not is_marked()  # this material does not read where it is
    for change, back in (
        (lambda: drag("red", 1.0), lambda: drag("red", 0.5)),
        (lambda: plane.modifiers.new("Array", "ARRAY"), plane.modifiers.clear),
        (plane.data.shade_smooth, plane.data.shade_flat),
        (lambda: setattr(plane, "scale", (2, 2, 2)), lambda: setattr(plane, "scale", (1, 1, 1))),
    ):
        change()
        assert is_marked() and red() == 188
        back()
        assert not is_marked()
    drag("red", 1.0)
    assert is_marked()
    bpy.context.scene.shadeloom.live = True
    assert not is_marked() and red() == 255


def test_an_edited_text_object_is_marked(plane):
    material = assigned.active_original(plane)
    bpy.ops.object.text_add()
    (words := bpy.context.object.data).materials.append(material)
    bake()
    assert not is_marked()
    bpy.context.scene.shadeloom.live = False
    words.body = "Other"
    assert is_marked()


def test_exports_hold_no_settings_and_no_stale_bake(plane, tmp_path):
    bpy.context.scene.shadeloom.live, bpy.context.scene.shadeloom.bake_on_export = False, True
    drag("red", 1.0)
    plain = node_material("Plain")
    plain.shadeloom.filepath, plain["mine"] = "private.py", 1
    add("cube").data.materials.append(plain)
    path = tmp_path / "out.glb"
    for export in (
        partial(bpy.ops.shadeloom.export_gltf, custom_properties=True),
        partial(bpy.ops.export_scene.gltf, export_extras=True),
    ):
        status.last.clear()
        export(filepath=str(path))
        pbr = Glb(path).named("materials", "Material")["pbrMetallicRoughness"]
        assert Glb(path).texels(pbr["baseColorTexture"])[4, 4, 0] == 255
        assert red(plane) == 188 and not status.last.warnings
        assert Glb(path).named("materials", "Plain")["extras"] == {"mine": 1}
        assert "'shadeloom':" not in str(Glb(path).json)


def test_keyframes_are_followed(plane):
    for frame, control("red")["value"] in ((11, 1.0), (1, 0.5)):
        control("red").keyframe_insert('["value"]', frame=frame)
    bpy.context.scene.frame_set(11)
    assert not is_marked() and red() == 255


def test_painting_stays_through_previews_and_full_bakes(plane):
    color_map().pixels[:4] = 0, 0, 1, 1
    for value, byte in ((1.0, 255), (0.5, 188)):
        drag("red", value)
        assert not is_marked() and red() == byte
        image = texels(color_map())
        assert image[0, 0].tolist() == [0, 0, 255, 255] and (image[..., 2] > 0).sum() == 1


def test_undo_brings_back_the_pixels_with_the_values(plane):
    bpy.ops.ed.undo_push()
    drag("red", 1.0)
    bpy.ops.ed.undo_push()
    settle()
    assert red() == 255
    bpy.ops.ed.undo()
    assert not is_marked() and red() == 188


def test_undoing_a_second_bake_shows_the_first(plane):
    bpy.context.scene.shadeloom.live = False
    bpy.ops.ed.undo_push()
    drag("red", 1.0)
    bake()
    bpy.ops.ed.undo_push()
    assert red() == 255
    bpy.ops.ed.undo()
    assert red() == 188


def test_saving_a_file_or_its_module_reloads_it_and_a_broken_edit_changes_nothing(tmp_path):
    script, module = tmp_path / "tint.py", tmp_path / "shades.py"
    script.write_text(
        SCRIPT.replace("param(0.5", "param(RED").replace("*\n", "*; from shades import RED\n")
    )
    module.write_text("RED = 0.5")
    plane_with(script)
    settle()
    assert red() == 188
    module.write_text("RED = 1.00")
    assert not is_marked() and red() == 255
    module.write_text("\nRED = nothing")
    assert is_marked() and red() == 255
    assert assigned.problem_of(source()).location == (str(module), 2)
    module.write_text("RED = 0")
    assert not is_marked() and red() == 0
    script.write_text(script.read_text().replace("s.uv.x", "s.vu.x"))
    assert is_marked() and red() == 0 and status.last.location == (str(script), 5)


def test_a_text_is_not_run_while_it_is_being_typed(plane, tmp_path):
    source().text.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n")
    assert is_marked() and not (tmp_path / "ran").exists()


def start_bake(plane):
    drag("red", 1.0)
    return bake_under_way([plane])


def wait_for(task):
    while not task.advance():
        time.sleep(0.005)


def test_a_cancelled_bake_changes_nothing(plane):
    task = start_bake(plane)
    before = snapshot()
    task.cancel()
    with pytest.raises(Cancelled):
        wait_for(task)
    tasks.stop_all()
    assert not changes(before) and "Shadeloom" not in [t.name for t in threading.enumerate()]


def test_deleting_the_object_in_mid_bake_is_an_error_and_no_more(plane):
    task = start_bake(plane)
    bpy.data.objects.remove(plane)
    with pytest.raises(ShadeloomError, match="deleted during the bake"):
        wait_for(task)


def test_opening_a_file_in_mid_preview_drops_it(plane):
    drag("red", 1.0)
    settle(until=lambda: live.task)
    bpy.ops.wm.read_homefile(use_empty=True)
    add("plane")
    settle()
    assert not bpy.data.images and not status.last.error
