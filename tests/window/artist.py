"""An artist's session with the installed zip. Blender runs this, and window_session.py reads it."""

import os
import sys

import bpy
import numpy as np
from mathutils import Euler

sys.path.append(os.path.dirname(__file__))
import hands
from hands import area, click, find, move, pause, press, send, shot, until, viewport, window
from stage import FOLDER, PACKAGE, at_rest, browse, inner, perform, status, undo

sys.path.pop()
assigned, tasks, plan_preview = map(
    inner, ("scripting.assigned", "tasks", "exporting.plan_preview")
)


def model():
    return bpy.data.objects["Suzanne"]


def source():
    return assigned.active_original(model()).shadeloom


def wear():
    return source().controls["rusty_paint.wear"]["value"]


def color_map():
    return model().active_material.node_tree.nodes["base_color"].image


def files():
    return {image.name: image.packed_file.data for image in bpy.data.images if image.packed_file}


def close_report():
    yield from pause()
    yield from move(10, 10)
    yield from send("ESC")
    yield from pause()


def set_the_scene():
    with bpy.context.temp_override(window=window(), area=area(), region=hands.region("WINDOW")):
        bpy.data.batch_remove(list(bpy.data.objects))
        bpy.ops.mesh.primitive_monkey_add()
        bpy.ops.object.subdivision_set(level=2)
        bpy.ops.object.convert(target="MESH")
        bpy.ops.object.shade_smooth()
        model().data.materials.append(bpy.data.materials["Material"])
        space = area().spaces.active
        space.shading.color_type, space.overlay.show_overlays = "TEXTURE", False
        space.region_3d.view_distance = 4.5
        space.region_3d.view_rotation = Euler((1.4, 0, 0.4)).to_quaternion()
        bpy.context.scene.shadeloom.size, bpy.context.scene.shadeloom.preview_size = 512, 256
        bpy.context.scene.shadeloom.samples = 1
        bpy.ops.ed.undo_push()
    yield from hands.open_sidebar("VIEW_3D")
    yield from shot("0-nodes")


def picking_a_preset_shows_it():
    plain = viewport()
    yield from press(".kind", across=0.35)
    x, y = yield from find(".preset", skip=190)
    first = source().preset
    yield from click(x, y + 50)
    yield from shot("1-grid")
    yield from click(x - 250, y - 200)
    assert source().preset != first
    source().preset = "rusty_paint"
    with bpy.context.temp_override(window=window()):
        bpy.ops.ed.undo_push()
    yield from at_rest()
    assert source().kind == "PRESET" and color_map().size[0] == 512, status.last.error
    assert np.abs(viewport() - plain).mean() > 10
    yield from shot("2-preset")


def dragging_a_control_previews_and_then_refines():
    before, value, sizes = viewport(), wear(), set()
    index = source().controls.find("rusty_paint.wear")
    x, y = yield from find(f"controls[{index}]", skip=340)
    yield from send("LEFTMOUSE", "PRESS")
    for step in range(1, 9):
        yield from move(x + 6 * step, y)
        yield from pause(2)
    yield from until(lambda: sizes.add(color_map().size[0]) or 256 in sizes)
    yield from until(lambda: np.abs(viewport() - before).mean() > 5)  # with the button still held
    yield from send("LEFTMOUSE", "RELEASE")
    yield from at_rest()
    assert wear() > value + 0.1 and color_map().size[0] == 512
    yield from shot("3-dragged")
    yield from undo()
    assert wear() == value and np.abs(viewport() - before).mean() < 0.5


def esc_cancels_a_bake():
    bpy.context.scene.shadeloom.size = 8192
    before = files()
    yield from press("shadeloom.bake(", across=0.3, skip=215)
    yield from until(lambda: status.running.progress[1] == "Shading")
    yield from shot("4-baking")
    yield from send("ESC")
    assert not status.running
    yield from until(lambda: not tasks.is_busy())
    yield from at_rest()
    assert files() == before and not status.last.error


def a_bake_is_one_undo_step():
    bpy.context.scene.shadeloom.size = 128
    with bpy.context.temp_override(window=window()):
        bpy.ops.ed.undo_push()
    before = files(), viewport()
    yield from press("shadeloom.bake(", across=0.3, skip=215)
    yield from at_rest()
    assert color_map().size[0] == 128 and np.abs(viewport() - before[1]).mean() > 0.5
    yield from undo()
    assert files() == before[0] and np.abs(viewport() - before[1]).mean() < 0.5


def undoing_in_mid_bake_cancels_it():
    bpy.context.scene.shadeloom.size = 8192
    with bpy.context.temp_override(window=window()):
        bpy.ops.ed.undo_push()
    yield from press("shadeloom.bake(", across=0.3, skip=215)
    yield from until(lambda: status.running.progress[1] == "Shading")
    yield from undo()
    assert color_map().size[0] == 512 and not status.last.error


def painting_stays_while_a_control_changes_and_undo_keeps_it():
    def is_blue():
        pixels = np.array(color_map().pixels).reshape(-1, 4)
        return np.count_nonzero((pixels[:, 2] > 0.9) & (pixels[:, 0] < 0.1)) > 100

    bpy.context.scene.shadeloom.size = 512
    color_map().pixels[: 4 * 512 * 200] = (
        [0, 0, 1, 1] * 512 * 200
    )  # Debian's Blender has no brushes.
    with bpy.context.temp_override(window=window()):
        bpy.ops.ed.undo_push()
    before = files()
    source().controls["rusty_paint.wear"]["value"] = 0.9
    source().id_data.update_tag()
    yield from at_rest()
    yield from shot("4-painted")
    assert files() != before and is_blue() and not status.last.error
    yield from undo()
    assert is_blue()
    with bpy.context.temp_override(window=window()):
        bpy.ops.shadeloom.bake(size=512, samples=1, discard_edits=True)
    assert not is_blue()


def a_brush_paints_a_layers_mask_and_undo_takes_the_stroke_back():
    def blue():
        pixels = np.array(color_map().pixels).reshape(-1, 4)
        return np.count_nonzero((pixels[:, 2] > 0.9) & (pixels[:, 0] < 0.1))

    scene = bpy.context.scene
    engine, scene.render.engine = scene.render.engine, "BLENDER_WORKBENCH"  # which compiles nothing
    with bpy.context.temp_override(window=window()):
        bpy.ops.shadeloom.add_layer(values="color=0,0,1")
        bpy.ops.shadeloom.paint_mask("EXEC_DEFAULT", True, size=256)
    yield from at_rest()
    hands.take_brush((1, 1, 1), 40)
    assert not blue()
    yield from hands.stroke((-60, 40), (60, 40))
    yield from until(lambda: blue() > 100)
    yield from at_rest()
    yield from shot("4-layer")
    yield from undo()
    yield from until(lambda: not blue())
    with bpy.context.temp_override(window=window()):
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.ops.shadeloom.remove_layer()
    bpy.context.scene.render.engine = engine
    yield from at_rest()
    assert not status.last.error


def a_shared_material_says_so():
    (twin := model().copy()).location.x = 9
    bpy.context.scene.collection.objects.link(twin)
    shared = source().id_data
    yield from shot("4-shared")
    yield from press("shadeloom.make_single_user(", across=0.78)
    assert source().id_data != shared == assigned.active_original(twin)
    bpy.data.objects.remove(twin)
    yield from at_rest()


def exporting_bakes_in_the_background():
    yield from press("shadeloom.show(", across=0.2, skip=245)
    assert not model().shadeloom.shown
    yield from press("shadeloom.export_gltf(", skip=270)
    yield from browse("5-export", "model.glb", is_ready=lambda: plan_preview._preview.lines)
    yield from at_rest()
    assert (FOLDER / "model.glb").exists(), status.last.error


def light_bakes_in_a_second_blender_until_esc():
    settings = bpy.context.scene.shadeloom
    bpy.context.scene.world.node_tree.nodes["Background"].inputs[0].default_value = 1, 1, 1, 1
    settings.maps, settings.light_as, settings.size = {"light"}, "lightmap", 64
    for samples, is_finished in ((65536, False), (4, True)):
        settings.light_samples = samples
        with bpy.context.temp_override(window=window()):
            bpy.ops.shadeloom.export_gltf("INVOKE_DEFAULT")
        yield from browse("5-light", "lit.glb")
        if not is_finished:
            yield from until(lambda: list(FOLDER.glob("**/progress")))  # Cycles has started.
            yield from send("ESC")
            yield from until(lambda: not tasks.is_busy())
        yield from at_rest()
        assert (FOLDER / "lit_light.png").exists() == is_finished, status.last.error
        assert not list(FOLDER.glob("**/progress"))
    settings.maps, settings.size = set(), 512
    yield from at_rest()


def a_script_runs_and_its_error_takes_the_cursor():
    yield from press("shadeloom.new_script(", across=0.84, skip=190)
    yield from at_rest()
    assert source().text == area("TEXT_EDITOR").spaces.active.text
    yield from hands.open_sidebar("TEXT_EDITOR")
    text, before = source().text, files()
    line = next(n for n, each in enumerate(text.lines) if "return" in each.body)
    text.lines[line].body = text.lines[line].body.replace("return ", "return s.nothing + ")
    yield from press("shadeloom.run_script(", of="TEXT_EDITOR")
    yield from at_rest()
    yield from shot("6-script")
    assert text.current_line_index == line and "nothing" in status.last.error
    assert files() == before and model().shadeloom.shown
    yield from send("ESC")


def a_strangers_script_is_asked_about():
    text = bpy.data.texts.new("theirs.py")
    text.from_string(f"open({str(FOLDER / 'ran')!r}, 'w').close()")
    source().text = text
    status.last.clear()
    area("TEXT_EDITOR").ui_type = "ShaderNodeTree"
    yield from hands.open_sidebar("NODE_EDITOR")
    yield from shot("7-permission")
    assert not (FOLDER / "ran").exists()
    yield from press("shadeloom.allow(", across=0.7)
    assert (FOLDER / "ran").exists()


def a_warning_selects_its_node_which_is_edited_live():
    tree = source().id_data.node_tree
    surface = tree.nodes["Principled BSDF"].inputs
    checker, fresnel = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexChecker", "Fresnel"))
    checker.location, fresnel.location = (-200, 350), (-200, 130)
    tree.links.new(checker.outputs[0], surface["Base Color"])
    tree.links.new(fresnel.outputs[0], surface["Roughness"])
    source().kind = "NODES"
    yield from at_rest()
    x, y = yield from find("shadeloom.export_gltf(", skip=120)
    status.last.output = None
    yield from click(x, y - 28)  # the folded messages
    yield from press("shadeloom.show_node(", skip=120)
    assert area("NODE_EDITOR").spaces.active.edit_tree == tree and tree.nodes.active == fresnel
    before = viewport()
    checker.inputs["Color1"].default_value = (1, 0, 0, 1)
    yield from at_rest()
    yield from shot("8-nodes")
    assert np.abs(viewport() - before).mean() > 5


def the_other_outputs_run_in_the_background():
    scene, maps = bpy.context.scene, FOLDER / "maps"
    maps.mkdir()
    scene.shadeloom.live = False  # whose messages would move the buttons
    with bpy.context.temp_override(window=window()):
        bpy.ops.ed.undo_push()
    status.last.clear()
    area("NODE_EDITOR").ui_type = "TEXT_EDITOR"
    x, y = yield from find("shadeloom.export_gltf(", skip=120)
    for row in (0, 5, 4):  # to close Layers, and to open Kernel and Other Outputs
        yield from click(x, y - 36 - 25 * row)
    yield from shot("9-outputs")
    yield from press("shadeloom.export_maps(", skip=200)
    yield from browse("9-maps", answer="cancel")
    for size, files_left in ((8192, False), (64, True)):
        scene.shadeloom.size = size
        yield from press("shadeloom.export_maps(", skip=200)
        yield from browse("9-maps")
        if not files_left:
            yield from until(lambda: status.running and status.running.progress[1] == "Shading")
            yield from send("ESC")
            yield from until(lambda: not tasks.is_busy())
        yield from at_rest()
        assert any(maps.iterdir()) == files_left, status.last.error
    status.last.clear()  # to make room for the buttons
    yield from press("shadeloom.bake_vertex_colors(", skip=200)
    yield from at_rest()
    assert model().data.color_attributes, status.last.error
    yield from undo()
    assert not model().data.color_attributes
    status.last.clear()
    yield from press("shadeloom.convert(", skip=200)
    assert "checker" in area("TEXT_EDITOR").spaces.active.text.as_string()
    yield from shot("9-converted")
    yield from close_report()
    tree = source().id_data.node_tree
    (picture := tree.nodes.new("ShaderNodeTexImage")).image = bpy.data.images.new("Dots", 4, 4)
    tree.links.new(picture.outputs[0], tree.nodes["Principled BSDF"].inputs["Metallic"])
    status.last.clear()
    yield from press("shadeloom.convert(", skip=200)
    yield from browse("9-convert", "dots.py")
    assert (FOLDER / "dots.py").exists()
    yield from close_report()


def a_kernel_runs_with_the_panels_options():
    def options():
        return bpy.context.window_manager.operator_properties_last("shadeloom.run_kernel")

    status.last.clear()
    bpy.context.scene.shadeloom.kernel.preset, options().frames = "displace", "1-2"
    for kind in ("TEXT_EDITOR", "DOPESHEET_EDITOR"):  # to make room for the panel
        with bpy.context.temp_override(window=window(), area=area(kind)):
            bpy.ops.screen.area_close()
        yield from pause()
    x, y = yield from find("shadeloom.export_gltf(", skip=120)
    yield from click(x, y - 36 - 25 * 4)  # to close Other Outputs
    yield from press("shadeloom.run_kernel(", skip=400)
    yield from at_rest()
    yield from shot("9-kernel-run")
    assert len(model().data.shape_keys.key_blocks) == 3 and options().frames == "1-2"
    assert model().data.shape_keys.key_blocks[1].value == 1


def a_picked_value_shows_in_the_sidebar():
    shown = inner("shown_value")
    source().kind, source().preset = "PRESET", "rusty_paint"
    yield from at_rest()
    before, view = files(), hands.region("WINDOW")
    yield from move(view.x + 200, view.y + view.height - 80)
    with bpy.context.temp_override(window=window(), area=area(), region=view):
        bpy.ops.shadeloom.pick_value("INVOKE_DEFAULT")
    yield from shot("9-value-names")
    for letter in "dama":
        window().event_simulate(letter.upper(), "PRESS", unicode=letter)
        yield from send(letter.upper(), "RELEASE")
    yield from send("RET")
    yield from until(lambda: shown.last or status.last.error)
    yield from at_rest()
    assert shown.last.picture.name == "damage" and files() == before
    with bpy.context.temp_override(window=window(), area=area(), region=hands.region()):
        bpy.ops.wm.call_panel(name="SHADELOOM_PT_inspect_view")
    yield from shot("9-value")
    yield from send("ESC")


def every_panel_draws():
    source().kind, bpy.context.scene.shadeloom.kernel.preset = "PRESET", "distance_mask"
    with bpy.context.temp_override(window=window(), area=area()):
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=0.4)
    yield from pause()
    window().screen.areas[-1].ui_type = "PREFERENCES"
    bpy.context.preferences.active_section = "ADDONS"
    bpy.context.window_manager.addon_search = "Shadeloom"
    with bpy.context.temp_override(window=window(), area=area("PREFERENCES")):
        bpy.ops.preferences.addon_expand(module=PACKAGE)
    for name in ("settings", "meshmaps", "kernel"):
        with bpy.context.temp_override(window=window(), area=area(), region=hands.region()):
            bpy.ops.wm.call_panel(name=f"SHADELOOM_PT_{name}_view")
        yield from shot(f"9-{name}")
        yield from send("ESC")
    with bpy.context.temp_override(window=window(), area=area(), region=hands.region()):
        bpy.ops.shadeloom.save_values(name="Mine")
        bpy.ops.wm.call_panel(name="SHADELOOM_PT_value_sets")
    yield from shot("9-values")
    yield from send("ESC")
    with bpy.context.temp_override(window=window(), area=area(), region=hands.region()):
        bpy.ops.wm.call_menu(name="SHADELOOM_MT_from_preset")
    yield from shot("9-menu")
    yield from send("ESC")
    with bpy.context.temp_override(window=window(), area=area(), region=hands.region()):
        bpy.ops.wm.call_menu(name="SHADELOOM_MT_bake")
    yield from shot("9-bake-menu")
    yield from send("ESC")
    yield from at_rest()


def opening_a_file_in_mid_bake_is_safe():
    bpy.context.scene.shadeloom.size = 8192
    yield from press("shadeloom.bake(", across=0.3, skip=215)
    yield from until(lambda: status.running.progress[1] == "Shading")
    with bpy.context.temp_override(window=window()):
        bpy.ops.wm.read_homefile(use_empty=True)
    yield from at_rest()
    assert not files() and not status.last.error


def disabling_leaves_nothing():
    watcher = sys.modules[f"{PACKAGE}.addon.watching.watcher"]
    worker = sys.modules[f"{PACKAGE}.runtime.device"].get_device()
    assert bpy.app.timers.is_registered(watcher.tick) and worker.info
    with bpy.context.temp_override(window=window()):
        bpy.ops.preferences.addon_disable(module=PACKAGE)
    yield from pause()
    assert not bpy.app.timers.is_registered(watcher.tick) and worker.pid is None


SCENES = (
    set_the_scene,
    picking_a_preset_shows_it,
    dragging_a_control_previews_and_then_refines,
    esc_cancels_a_bake,
    a_bake_is_one_undo_step,
    undoing_in_mid_bake_cancels_it,
    painting_stays_while_a_control_changes_and_undo_keeps_it,
    a_brush_paints_a_layers_mask_and_undo_takes_the_stroke_back,
    a_shared_material_says_so,
    exporting_bakes_in_the_background,
    light_bakes_in_a_second_blender_until_esc,
    a_script_runs_and_its_error_takes_the_cursor,
    a_strangers_script_is_asked_about,
    a_warning_selects_its_node_which_is_edited_live,
    the_other_outputs_run_in_the_background,
    a_kernel_runs_with_the_panels_options,
    a_picked_value_shows_in_the_sidebar,
    every_panel_draws,
    opening_a_file_in_mid_bake_is_safe,
    disabling_leaves_nothing,
)


perform(SCENES)
