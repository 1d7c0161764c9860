"""Layers as an artist adds them: their colours, their order, and what goes wrong."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from support import sidebar
from support.blender_scenes import add, baked_image, changes, node, node_material, select, snapshot
from support.blender_scenes import texels as texels_of
from support.layered import (
    BLUE,
    GREEN,
    RED,
    RUST,
    add_fill,
    baked,
    do,
    fill_image,
    grey_attribute,
    middle,
    red_plane,
    shown,
    stack,
)
from support.versions import open_saved_by_4_5

from shadeloom.addon import status
from shadeloom.addon.baking.read_materials import MaterialReader
from shadeloom.addon.baking.request import BakeRequest
from shadeloom.addon.scripting import trust
from shadeloom.addon.watching import stamps


@pytest.fixture
def plane(addon):
    return red_plane()


def names():
    return stack().layers.keys()


def test_a_script_through_an_attribute(plane, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rust.py").write_text(RUST)
    grey_attribute(plane, 0.25)
    assert bpy.ops.shadeloom.add_layer(material="rust.py", mask="attribute:Mask") == {"FINISHED"}
    assert middle() == [225, 0, 137] and not status.last.warnings
    plane.data.color_attributes["Mask"].name = "Other"
    assert middle() == RED and "has no attribute 'Mask'" in status.last.warnings[0]
    (tmp_path / "rust.py").unlink()
    with pytest.raises(RuntimeError, match=r'layer "Rust" of Red: there is no script .*rust\.py'):
        baked()
    assert stack().layers[0].controls["color"]["value"][:] == (0, 0, 1)


def test_each_edit_is_one_undo_step(plane):
    def step(name, **options):
        bpy.ops.ed.undo_push()
        assert getattr(bpy.ops.shadeloom, name)("EXEC_DEFAULT", True, **options) == {"FINISHED"}
        assert "UNDO" in getattr(bpy.ops.shadeloom, name).bl_options

    add_fill(name="Blue"), add_fill("0,1,0", name="Green")
    assert middle() == GREEN
    step("move_layer", direction="DOWN")
    assert names() == ["Green", "Blue"] and middle() == BLUE
    step("solo_layer", layer=0)
    assert middle() == GREEN
    step("solo_layer", layer=0)
    step("hide_layer", layer=1)
    assert middle() == GREEN
    step("duplicate_layer", layer=1)
    assert names() == ["Green", "Blue", "Blue_2"] and stack().layers[2].color[:] == (0, 0, 1)
    step("remove_layer", layer=0)
    bpy.ops.ed.undo_push()
    assert names() == ["Blue", "Blue_2"]
    while len(names()) == 2:
        bpy.ops.ed.undo()
    assert names() == ["Green", "Blue", "Blue_2"]


def test_keyframes_stay_with_their_layer(plane, addon):
    add_fill(name="A").keyframe_insert("opacity", frame=1)
    add_fill(name="B", mask="noise").opacity = 0.25
    stack().layers["B"].masks[0].amount = 0.125
    stack().layers["B"].keyframe_insert("opacity", frame=1)
    stack().layers["B"].masks[0].keyframe_insert("amount", frame=1)
    do("move_layer", direction="DOWN")
    addon.frame_set(2)
    assert [each.opacity for each in stack().layers] == [0.25, 1]
    do("remove_layer", layer=0)
    do("add_mask", mask="noise")
    addon.frame_set(3)
    assert (stack().layers[0].opacity, stack().layers[0].masks[0].amount) == (1, 0.5)


def test_numbers_and_names_never_compile(plane):
    def program():
        return MaterialReader(BakeRequest()).read(stack().id_data, plane).program

    do("add_layer", material="rusty_paint", mask="edge_wear")
    do("add_mask", mask="streaks", mode="ADD")
    add_fill(mask="dirt")
    first = program()
    for layer in stack().layers:
        layer.name += " renamed"
        for part in (layer, *layer.masks):
            for about in part.bl_rna.properties:
                if about.type == "FLOAT":
                    setattr(part, about.identifier, (0.3,) * 3 if about.is_array else 0.3)
        layer.masks[0].invert, layer.masks[0].seed = True, 3
    stack().layers[0].controls["rusty_paint.wear"]["value"] = 0.9
    assert program() is first
    stack().layers[0].mode = "MULTIPLY"
    assert program().source != first.source


def test_node_materials_keep_their_own_values_and_ramps(addon):
    def ramped(name, color):
        def build(tree):
            ramp = node(tree, "ValToRGB", {0: node(tree, "TexCoord")["UV"]})[0]
            for stop in ramp.node.color_ramp.elements:
                stop.color = *color, 1
            return {"Base Color": ramp, "Metallic": color[2], "IOR": 1.4 + color[2] / 5}

        return node_material(name, build)

    plane = red_plane()
    plane.data.materials[0], top = ramped("Under", (1, 0, 0)), ramped("Over", (0, 0, 1))
    grey_attribute(plane, [0, 1, 0, 1])
    do("add_layer", material="nodes:Over", mask="attribute:Mask", opacity=0.5)
    assert np.abs(baked()[16, 16] - [224, 0, 139]).max() <= 1 and not status.last.warnings
    assert abs(texels_of(baked_image(plane, "orm"))[16, 16, 2] - 255 * 16.5 / 64) <= 1
    top.node_tree.nodes["Principled BSDF"].inputs["Metallic"].default_value = 0
    assert stamps.is_out_of_date(plane)
    bpy.data.materials.remove(top)
    with pytest.raises(RuntimeError, match="the material 'Over' has been deleted"):
        baked()


def test_masks_of_a_group_and_of_nearness_combine_and_show_alone(plane, tmp_path):
    plane.vertex_groups.new(name="Other")
    plane.vertex_groups.new(name="Right").add([1, 3], 1, "REPLACE")
    plane.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    post = add("cube", size=0.5, location=(0, 1, 0))
    select(plane)
    layer = add_fill(mask="group:Right")
    do("add_mask", mask="near:Cube", values="softness=0; grunge=0; distance=0.5", mode="SUBTRACT")
    colors = baked()
    assert np.abs(colors[2, 7] - [227, 0, 133]).max() <= 1  # at 7.5 / 32
    assert colors[21, 16].tolist() == RED != colors[18, 16].tolist()  # from y = 0.25 on
    for edit in (
        lambda: plane.vertex_groups["Right"].add([0], 1, "REPLACE"),
        lambda: setattr(post.data.vertices[0].co, "x", -3),
        lambda: setattr(post.location, "x", 5),
    ):
        assert not stamps.is_out_of_date(plane)
        edit()
        post.data.update()
        bpy.context.view_layer.update()
        assert stamps.is_out_of_date(plane)
        baked()
    layer.masks[0].invert = True
    do("show_mask", mask=0)
    greys = baked()
    assert (np.ptp(greys, axis=2) == 0).all() and greys[31, 0, 0] > 240 > 15 > greys[0, 0, 0]
    do("export_maps", directory=str(tmp_path), size=32, samples=1)
    (file,) = tmp_path.glob("*base_color.png")
    exported = texels_of(bpy.data.images.load(str(file)))
    assert exported[..., 1].max() == 0 and exported[31, 0, 2] > 240


def test_a_decal_lies_under_its_empty_and_only_on_faces_turned_to_it(addon):
    cube = red_plane("cube")
    image = bpy.data.images.new("Logo", 16, 8, alpha=True)
    fill_image(image, (0, 1, 0, 0))
    fill_image(image, (0, 0, 1, 1), (0.5, 0, 1, 1))
    do("add_layer", material="decal:Logo")
    empty = stack().layers[0].object
    assert empty.parent == cube and empty.matrix_world.translation[:] == pytest.approx((0, 0, 1))
    empty.empty_display_size, empty.scale.z = 1, 9
    colors = baked(size=128, margin=0)
    # A quarter of one face of six, which take a sixteenth of the map each.
    assert (colors[..., 2] > 188).sum() == pytest.approx(128**2 / 64, rel=0.05)
    assert colors[..., 1].max() == 0  # The clear texels' green does not seep in.
    empty.location.x = 9
    bpy.context.view_layer.update()
    assert stamps.is_out_of_date(cube)


def test_live_follows_a_slider_and_ends_with_the_last_layer(plane):
    layer = add_fill()
    sidebar.settle()
    assert shown()[16, 16].tolist() == BLUE
    layer.opacity = 0.25
    sidebar.settle()
    assert shown()[16, 16].tolist() == [225, 0, 137]
    do("remove_layer")
    sidebar.settle()
    assert plane.active_material.name == "Red" and not status.last.error


def test_a_layers_script_waits_for_consent(plane, tmp_path):
    text = sidebar.new_text(f"{RUST}\nopen({str(tmp_path / 'ran')!r}, 'w').close()", "rust.py")
    do("add_layer", material="text:rust.py")
    sidebar.reopen(tmp_path / "theirs.blend")
    trust.forget_all()
    (tmp_path / "ran").unlink()
    bpy.data.texts["rust.py"].write("\n# so that it would run again")
    sidebar.settle()
    do("duplicate_layer")
    for name, options in (
        ("bake", {}),
        ("export_gltf", {"filepath": str(tmp_path / "a.glb")}),
        ("convert", {"filepath": str(tmp_path / "a.py")}),
        ("save_smart_material", {"name": "Theirs"}),
        ("use_source_in_cycles", {}),
    ):
        with pytest.raises(RuntimeError, match="has not been allowed"):
            do(name, **options)
    assert not (tmp_path / "ran").exists()
    do("allow")
    assert middle() == BLUE
    text = bpy.data.texts["rust.py"]
    text.from_string(RUST.replace("color, rough", "color.rbg, rough"))
    do("run_script", text="rust.py")
    assert stack().kind == "NODES" and shown()[16, 16].tolist() == GREEN


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"material": "rusty_pain"}, "Did you mean 'rusty_paint'"),
        ({"mask": "edgewear"}, "Did you mean 'edge_wear'"),
        ({"mask": "near:Nobody"}, "there is no object 'Nobody'"),
        ({"material": "decal:", "values": "roughness=2"}, "roughness"),
        ({"material": "oak", "values": "shine=1"}, "no parameter 'shine'"),
    ],
)
def test_a_wrong_layer_changes_nothing(addon, options, message):
    add("plane")
    before = snapshot()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.shadeloom.add_layer(**options)
    assert not changes(before)


def test_a_newer_stack_is_refused_and_kept(plane):
    add_fill()
    stack().layers_version += 1
    for name in ("bake", "remove_layer", "add_layer"):
        with pytest.raises(RuntimeError, match="newer Shadeloom"):
            do(name)
    assert len(stack().layers) == 1


def test_layers_of_version_1_open_whole(addon):
    open_saved_by_4_5(Path(__file__).with_name("format_1_layers.blend"))
    assert baked()[16, [4, 28]].tolist() == [GREEN, [225, 0, 137]]
    oak = stack().layers["Oak"]
    assert (oak.kind, oak.mode, oak.masks[0].kind) == ("PRESET", "OVERLAY", "EDGE_WEAR")
    assert not oak.visible and oak.controls["oak.gloss"]["value"] == 0.25
