"""The steps of docs/layers.md, by their buttons. Blender runs this."""

import os
import sys

import bpy
import numpy as np
from mathutils import Euler

sys.path.append(os.path.dirname(__file__))
import hands
from hands import area, choose, find, move, pause, press, send, until, window
from prop import add_crate
from stage import FOLDER, at_rest, browse, inner, perform, status, undo

sys.path.pop()
ROW = 20  # the height of a button
LAYERS = ["FILL", "PRESET", "TEXT", "FILE", "NODES_OF", "IMAGE", "DECAL", "PAINT"]
MASKS = ["EDGE_WEAR", "DIRT", "FACING_UP", "HEIGHT", "STREAKS", "NOISE"]


def crate():
    return bpy.data.objects["Crate"]


def stack():
    return inner("scripting.assigned").active_original(crate()).shadeloom


def layer():
    return stack().layers[stack().active_layer]


def colors():
    image = crate().active_material.node_tree.nodes["base_color"].image
    pixels = np.empty((*image.size, 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels[..., :3]


def settled():
    yield from at_rest()
    assert not status.last.error, status.last.error


def shade(kind):
    area().spaces.active.shading.type = kind


def shot(name):
    """Only for this is Material Preview on, which takes a software driver seconds for a frame."""
    yield from settled()
    yield from move(5, 5)
    shade("MATERIAL")
    for _ in range(2):
        yield from pause()
        yield from until(lambda: not bpy.app.is_job_running("SHADER_COMPILATION"), 400)
    yield from hands.shot(name)
    shade("SOLID")


def setting(owner, **values):
    """What typing into fields does."""
    for name, value in values.items():
        setattr(owner, name, value)
    owner.id_data.update_tag()
    with bpy.context.temp_override(window=window()):
        bpy.ops.ed.undo_push()
    yield from settled()


def add_layer(kind):
    count = len(stack().layers)
    if count:
        x, y = yield from find("shadeloom.remove_layer(", across=0.83, skip=230)
        y += ROW
    else:
        x, y = yield from find("shadeloom.export_gltf(", skip=100)
        y -= 3 * ROW
    yield from choose(x, y, LAYERS.index(kind))
    assert len(stack().layers) == count + 1
    shade("SOLID")
    yield from settled()


def add_mask(kind):
    x, y = yield from find("shadeloom.paint_mask(", across=0.25, skip=420)
    yield from choose(x + 130, y, MASKS.index(kind))
    assert layer().masks[-1].kind == kind
    yield from settled()


def a_plain_crate():
    with bpy.context.temp_override(window=window(), area=area(), region=hands.region("WINDOW")):
        bpy.data.batch_remove(list(bpy.data.objects))
        paint = bpy.data.materials["Material"]
        add_crate().data.materials.append(paint)
        paint.name, surface = "Crate", paint.node_tree.nodes["Principled BSDF"].inputs
        surface["Base Color"].default_value = 0.07, 0.13, 0.05, 1
        surface["Roughness"].default_value = 0.45
        space, scene = area().spaces.active, bpy.context.scene
        space.overlay.show_overlays = space.show_gizmo = False
        space.show_region_toolbar = False
        space.region_3d.view_distance, space.region_3d.view_location = 3.5, (0.36, 0.16, 0.6)
        space.region_3d.view_rotation = Euler((1.18, 0, 0.5)).to_quaternion()
        scene.eevee.taa_samples, scene.eevee.use_shadows = 2, False  # for a software driver
        scene.shadeloom.samples, scene.shadeloom.size, scene.shadeloom.preview_size = 1, 768, 768
        bpy.ops.ed.undo_push()
    for kind in ("DOPESHEET_EDITOR", "OUTLINER", "PROPERTIES"):
        with bpy.context.temp_override(window=window(), area=area(kind)):
            bpy.ops.screen.area_close()
        yield from pause()
    yield from hands.open_sidebar("VIEW_3D")
    yield from shot("plain")


def steel_on_the_edges():
    yield from add_layer("FILL")
    yield from undo()  # which passes over the step of the first live bake
    yield from until(lambda: not stack().layers and crate().active_material.name == "Crate")
    yield from send("Z", ctrl=True, shift=True)
    yield from until(lambda: stack().layers and crate().active_material.name != "Crate")
    yield from setting(layer(), name="Steel", color=(0.45,) * 3, metallic=1, roughness=0.35)
    yield from add_mask("EDGE_WEAR")
    yield from setting(layer().masks[0], amount=0.45, softness=0.03, grunge=0.7)
    yield from shot("edges")
    yield from press("shadeloom.show_mask(", across=0.7, skip=420)
    yield from shot("mask")
    assert np.ptp(colors(), axis=2).max() == 0
    yield from undo()
    assert not layer().view and np.ptp(colors(), axis=2).max() > 0.1


def dirt_in_the_hollows():
    yield from add_layer("FILL")
    yield from setting(layer(), name="Dirt", color=(0.04, 0.028, 0.018), roughness=0.9)
    yield from add_mask("DIRT")
    yield from setting(layer().masks[0], softness=0.7)
    x, y = yield from find("shadeloom.remove_mask(", across=0.83, skip=580)
    yield from choose(x, y + ROW, MASKS.index("STREAKS"))
    yield from setting(layer().masks[1], mode="ADD", opacity=0.5, amount=0.42)
    yield from shot("dirt")


def a_stencil():
    stripes = np.add.outer(np.arange(128), np.arange(512)) // 48 % 2
    image = bpy.data.images.new("Stripes", 512, 128, alpha=True)
    image.pixels.foreach_set(np.float32(stripes[..., None] * (0.9, 0.7, 0.1, 1)).ravel())
    image.pack()
    yield from add_layer("DECAL")
    empty = layer().object
    empty.location, empty.rotation_euler = (0, -0.6, 0.45), (np.pi / 2, 0, 0)
    empty.empty_display_size, before = 0.6, colors()
    yield from setting(layer(), image=image)
    assert np.abs(colors() - before).max() > 0.4
    yield from press("shadeloom.move_layer(direction='DOWN'", across=0.83, skip=300)
    assert stack().layers.keys() == ["Steel", "Decal", "Dirt"]
    yield from shot("decal")
    stack().active_layer = 2


def rust_where_it_is_painted():
    yield from add_layer("PRESET")
    yield from setting(layer(), preset="rusty_paint", name="Rust")
    layer().controls["rusty_paint.wear"]["value"] = 1.0
    yield from setting(layer())
    yield from press("shadeloom.paint_mask(", across=0.25, skip=700)
    assert area().spaces.active.shading.type == "MATERIAL"
    shade("SOLID")
    yield from settled()
    assert crate().mode == "TEXTURE_PAINT"
    hands.take_brush((1, 1, 1), 70)
    for points in ((-390, -30), (-330, -110), (-220, -150)), ((-30, 150), (110, 130)):
        before = colors()
        yield from hands.stroke(*points)
        yield from until(lambda old=before: colors().shape != old.shape or (colors() != old).any())
        yield from settled()
    painted = colors()
    yield from undo()
    yield from until(lambda: np.array_equal(colors(), before))
    yield from send("Z", ctrl=True, shift=True)
    yield from until(lambda: np.array_equal(colors(), painted))
    yield from shot("painting")
    yield from press("object.mode_set(", skip=300)
    assert crate().mode == "OBJECT"


def a_mark_by_hand():
    before = colors()
    yield from add_layer("PAINT")
    hands.take_brush((0.9, 0.9, 0.85), 7)
    for x in (90, 110, 130):
        yield from hands.stroke((x, -20), (x + 4, -90))
    yield from settled()
    yield from press("object.mode_set(", skip=300)
    yield from settled()
    assert np.abs(colors() - before).max() > 0.3


def exporting_and_keeping_it():
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "crate.blend"))
    assert layer().image.packed_file and stack().layers["Rust"].masks[0].image.packed_file
    yield from press("shadeloom.export_gltf(", skip=100)
    yield from browse("export", "crate.glb")
    yield from settled()
    assert (FOLDER / "crate.glb").exists()
    status.last.clear()  # which names a temporary folder
    yield from shot("done")
    x, y = yield from find("shadeloom.remove_layer(", across=0.83, skip=230)
    yield from choose(x, y - ROW, 1)
    yield from hands.shot("saving")
    yield from send("RET")
    yield from until(lambda: status.last.warnings, 400)  # of the painting that stays behind
    yield from at_rest()
    assert inner("presets").thumbnail_path(inner("presets").files()["crate"][1]).is_file()


def every_kind_of_layer_and_mask_draws():
    bpy.context.scene.shadeloom.live = False
    with bpy.context.temp_override(window=window()):
        bpy.ops.shadeloom.add_layer(mask="noise")
    for owner in (layer(), layer().masks[0]):
        for kind in owner.bl_rna.properties["kind"].enum_items.keys():  # noqa: SIM118
            owner.kind = kind
            hands.region().tag_redraw()
            yield from pause()
    with bpy.context.temp_override(window=window(), area=area(), region=hands.region()):
        bpy.ops.wm.call_panel(name="SHADELOOM_PT_layer_channels_view")
    yield from hands.shot("channels")
    yield from send("ESC")


perform(
    (
        *(a_plain_crate, steel_on_the_edges, dirt_in_the_hollows, a_stencil),
        *(rust_where_it_is_painted, a_mark_by_hand, exporting_and_keeping_it),
        every_kind_of_layer_and_mask_draws,
    )
)
