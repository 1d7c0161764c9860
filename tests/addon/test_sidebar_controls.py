"""Sources stored on materials, and the controls that their parameters get."""

import os
from pathlib import Path

import bpy
import pytest
from support.blender_exports import export
from support.blender_scenes import add, changes, select, snapshot, texels
from support.sidebar import (
    SCRIPT,
    bake,
    color_map,
    control,
    new_text,
    plane_with,
    red,
    reopen,
    source,
    values,
)
from support.versions import open_saved_by_4_5

from shadeloom.addon import presets, status
from shadeloom.addon.scripting import assigned, controls, trust
from shadeloom.addon.watching import stamps
from shadeloom.runtime.device import get_device

pytestmark = pytest.mark.usefixtures("addon")

EVERY_KIND = """from shadeloom import *

@struct
class Ball:
    center: Vec3
    radius: Float

@material
def kinds(sh, s: Surface, picture: Image, tint: Color = (1.0, 0.5, 1.0), place: Mat4 = Mat4(),
          count: Int = param(2, min=1, max=5), on: Bool = True, octaves: int = 3,
          offset: Vec2 = (0.0, 1.0), ball: Ball = Ball((0, 0, 0), 1)) -> PBR:
    sh.x = (place @ Vec4(0, 0, 0, 1)).x
    return PBR(base_color=Color(picture.sample(s.uv).x, sh.x * ball.radius, s.uv.x) * tint)
"""


def edit(text, old, new):
    text.from_string(text.as_string().replace(old, new))
    assigned.refresh(source())


def test_a_presets_parameters_become_controls_with_ranges_and_tooltips():
    plane_with("rusty_paint")
    parameters = assigned.load(source()).parameters
    assert list(values()) == [each.name for each in parameters]
    for each in parameters:
        ui = control(each.name).id_properties_ui("value").as_dict()
        assert ui.get("description", "") == each.description
        assert ui["default"] == pytest.approx(each.default)
        assert (ui["subtype"] == "COLOR") == (each.layout.name == "Color")
        if each.max is not None:
            assert (ui["min"], ui["max"]) == pytest.approx((each.min, each.max))


def test_each_preset_keeps_its_own_values():
    plane_with("rusty_paint", "scale=3")
    source().preset = next(name for name, *_ in presets.items("material") if name != "rusty_paint")
    assert values().get("scale") != 3
    source().preset = "rusty_paint"
    assert values()["scale"] == 3


def test_the_category_and_the_search_narrow_the_grid_and_change_no_source():
    def grid():
        return [name for name, *_ in presets.grid_items(source(), bpy.context)]

    plane_with("rusty_paint")
    manager = bpy.context.window_manager
    assert grid() == [name for name, *_ in presets.items("material")]
    try:
        manager.shadeloom_category = "Wood"
        assert {"oak", "pine", "rusty_paint"} <= set(grid()) and "brick" not in grid()
        manager.shadeloom_search = "Knots"
        assert grid() == ["pine", "rusty_paint"]
        assert source().preset_in_grid == source().preset_name == "rusty_paint"
        source().preset_in_grid = "pine"
        assert source().preset_name == "pine" and "knots" in values()
        source().preset = "brick"  # Scripts may choose what the grid hides.
        assert source().preset_in_grid == "brick"
    finally:
        manager.shadeloom_category, manager.shadeloom_search = presets.ALL, ""


def test_blender_reads_the_thumbnails():
    import bpy.utils.previews

    icons = bpy.utils.previews.new()
    path = presets.thumbnail_path(presets.files()["brick"][1])
    pixels = icons.load("brick", str(path), "IMAGE").image_pixels_float[:]
    bpy.utils.previews.remove(icons)
    assert sum(pixels[0::4]) > 1.5 * sum(pixels[2::4]) > 0 and pixels[3] == 0


def test_every_kind_of_parameter_reaches_the_bake():
    new_text(EVERY_KIND)
    image = bpy.data.images.new("Grey", 4, 4)
    image.pixels = [128 / 255, 0, 0, 1] * 16
    marker = bpy.data.objects.new("Marker", None)
    marker.matrix_world.translation.x = 2
    plane_with("text:tint.py")
    kinds = [each.kind for each in controls.in_use(source())]
    assert kinds == ["IMAGE", "NUMBERS", "OBJECT", *["NUMBERS"] * 4, "JSON"]
    with pytest.raises(RuntimeError, match="choose an image for 'picture'"):
        bake()
    given = 'picture=Grey; place=Marker; ball={"center": [0, 0, 0], "radius": 0.5}'
    bpy.ops.shadeloom.set_source(material="text:tint.py", values=given)
    assert (control("picture").image, control("place").object) == (image, marker)
    bake()
    assert tuple(texels(color_map())[4, 4, :2]) == (128, 188)
    bpy.ops.shadeloom.bake(material="text:tint.py", values=f"{given}; tint=1", size=32, samples=1)
    assert tuple(texels(color_map())[4, 4, :2]) == (128, 255)


def test_values_last_through_edits_of_the_script():
    text = new_text(SCRIPT.replace("s: Surface,", "s: Surface, other: Float = 1.0,"))
    plane_with("text:tint.py", "red=0.75")
    edit(text, "other: Float = 1.0", "other: Float = 2.0")
    assert values() == {"other": 2, "red": 0.75}  # one that was never set follows its default
    edit(text, "red: Float", "blue: Float")
    assert values() == {"other": 2, "blue": 0.5}
    edit(text, "def tint(", "def tint((")
    assert (
        values() == {"other": 2, "blue": 0.5} and assigned.problem_of(source()).location.line == 4
    )
    edit(text, "((", "(")
    edit(text, "blue: Float", "red: Float")
    assert values() == {"other": 2, "red": 0.75} and assigned.problem_of(source()) is None
    edit(text, "max=1", "max=0.6")
    edit(text, "other: Float = 2.0", "other: Vec2 = (1.0, 2.0)")
    assert values()["red"] == 0.6 and list(values()["other"]) == [1, 2]


def test_values_last_through_undo_and_reopening(tmp_path):
    new_text()
    plane_with("text:tint.py", "red=1")
    bpy.ops.ed.undo_push()
    bpy.ops.shadeloom.reset_values("EXEC_DEFAULT", True)
    assert values() == {"red": 0.5}
    bpy.ops.ed.undo()
    reopen(tmp_path / "scene.blend")
    bake()
    assert values() == {"red": 1} and red() == 255


def test_a_control_is_keyframed_and_driven_while_the_bake_is_shown():
    new_text()
    plane, scene = plane_with("text:tint.py"), bpy.context.scene
    for frame, value in ((1, 0.0), (11, 1.0)):
        control("red")["value"] = value
        control("red").keyframe_insert('["value"]', frame=frame)
    bake()
    for frame, expected in ((1, 0), (6, 188), (11, 255)):
        scene.frame_set(frame)
        bake()
        assert red() == expected
    source().id_data.animation_data_clear()
    variable = (driver := control("red").driver_add('["value"]').driver).variables.new()
    driver.type, variable.targets[0].id, variable.targets[0].data_path = "SUM", plane, "location.z"
    for plane.location.z, expected in ((0.5, 188), (7, 255)):
        bpy.context.view_layer.update()
        bake()
        assert red() == expected


def test_one_export_bakes_each_materials_own_source(tmp_path):
    new_text()
    first, second = plane_with("text:tint.py", "red=0.5"), plane_with("text:tint.py", "red=1")
    select(first, second)
    bpy.ops.object.join()
    before = snapshot()
    glb = export(tmp_path / "out.glb")
    maps = [each["pbrMetallicRoughness"]["baseColorTexture"] for each in glb["materials"]]
    assert sorted(glb.texels(info)[4, 4, 0] for info in maps) == [188, 255]
    assert not changes(before)


def test_a_wrong_source_changes_nothing():
    add("plane")
    before = snapshot()
    for options in ({"material": "nothing"}, {"material": "rusty_paint", "values": "wear=7"}):
        with pytest.raises(RuntimeError):
            bpy.ops.shadeloom.set_source(**options)
    assert not changes(before)


@pytest.mark.filterwarnings("ignore:.*does not support blend relative")
def test_the_users_presets_come_from_the_preferences_and_get_thumbnails(tmp_path):
    (tmp_path / "my.tint.py").write_text(SCRIPT)
    (tmp_path / "broken.py").write_text("def")
    preferences = bpy.context.preferences.addons["shadeloom"].preferences
    preferences.preset_folder = str(tmp_path)
    assert {"my.tint", "rusty_paint"} <= {item[0] for item in presets.items("material")}
    plane_with("my.tint")
    bake()
    assert red() == 188
    bpy.ops.shadeloom.refresh_presets()
    assert presets.thumbnail_path(tmp_path / "my.tint.py").read_bytes().startswith(b"\x89PNG")
    assert "broken" in status.last.warnings[0]
    preferences.preset_folder = "//"  # which would make presets of what lies beside any .blend
    with pytest.raises(RuntimeError, match="not installed"):
        bake()


def test_the_preferences_reach_the_device_and_the_report(capsys):
    preferences = bpy.context.preferences.addons["shadeloom"].preferences
    preferences.time_limit = 17
    bpy.ops.shadeloom.copy_diagnostics()
    report = capsys.readouterr().out
    assert get_device().time_limit == 17 and f"Adapter: {get_device().info}" in report
    assert bpy.app.version_string in report
    new_text()
    plane_with("text:tint.py")
    preferences.adapter, before = "no such card", os.environ.get("SHADELOOM_ADAPTER")
    with pytest.raises(RuntimeError, match="no such card"):
        bake()
    preferences.adapter, preferences.time_limit = "", 60
    bake()
    assert os.environ.get("SHADELOOM_ADAPTER") == before


def test_a_source_from_a_newer_version_is_refused():
    plane_with("rusty_paint")
    source().version = 2
    with pytest.raises(RuntimeError, match="newer Shadeloom"):
        bake()


def test_a_file_of_the_first_format_opens_and_bakes():
    """The file was saved once, by Blender 4.5, and must never be saved again."""
    open_saved_by_4_5(Path(__file__).with_name("format_1.blend"))
    scene, objects = bpy.context.scene, bpy.data.objects
    assert (scene.shadeloom.size, scene.shadeloom.kernel.preset_name) == (32, "displace")
    select(objects["Preset"])
    assert (source().preset, values()["wear"]) == ("rusty_paint", 0.25)
    select(objects["Scripted"])
    assert red() == 188 and not stamps.is_out_of_date(objects["Scripted"])
    scene.frame_set(11)
    assert stamps.is_out_of_date(objects["Scripted"])
    trust.allow(bpy.data.texts["tint.py"])
    bake()
    assert red() == 255
    bpy.ops.shadeloom.show(baked=False)
    assert objects["Scripted"].active_material.shadeloom.kind == "TEXT"
