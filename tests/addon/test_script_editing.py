"""The Text Editor's operators, and the sidebar's other buttons."""

import gc

import bpy
import psutil
import pytest
from support.blender_scenes import add, coordinate_material, node, node_material, texels
from support.sidebar import SCRIPT, bake, new_text, plane_with, red, settle, small_bakes, source

from shadeloom.addon import editors, scripts, status
from shadeloom.addon.scripting import controls, sources
from shadeloom.runtime.device import get_device

pytestmark = pytest.mark.usefixtures("addon")


@pytest.mark.parametrize("template", scripts.TEMPLATES)
def test_a_template_is_allowed_and_traces(template):
    bpy.ops.shadeloom.new_script(template=template)
    assert sources.load(f"text:{template}.py").program().source


def test_a_copy_of_a_preset_takes_its_place_and_its_values():
    plane_with("rusty_paint", "wear=0.25")
    with bpy.context.temp_override(shadeloom_source=source()):
        bpy.ops.shadeloom.new_script(preset="rusty_paint")
    assert (source().kind, source().text.name) == ("TEXT", "rusty_paint.py")
    assert source().controls["wear"]["value"] == 0.25


def test_run_bakes_and_a_broken_edit_leaves_the_last_result():
    small_bakes()
    text = new_text()
    add("plane")
    bpy.ops.shadeloom.run_script(text="tint.py")
    assert red() == 188
    text.from_string(SCRIPT.replace("s.uv.x", "s.vu.x"))
    with pytest.raises(RuntimeError, match=r"tint\.py:5"):
        bpy.ops.shadeloom.run_script(text="tint.py")
    editors.move_cursor(*status.last.location)
    assert red() == 188 and text.current_line_index == 4


def test_generated_code_replaces_only_itself():
    new_text()
    own = new_text("mine", "tint.osl", allowed=False)
    for target, word in (("wgsl", "@compute"), ("osl", "shader"), ("cuda", "__global__")) * 2:
        bpy.ops.shadeloom.emit(source="text:tint.py", target=target)
        assert any(word in text.as_string() for text in bpy.data.texts)
    assert len(bpy.data.texts) == 5 and own.as_string() == "mine"


def test_generated_code_that_was_edited_stays():
    script = new_text()
    bpy.ops.shadeloom.emit(source="text:tint.py")
    edited = bpy.data.texts["tint.wgsl"]
    edited.write("// mine\n")
    content = edited.as_string()
    for name in ("first", "second"):
        script.from_string(SCRIPT.replace("    return", f"    sh.{name} = s.uv * 2\n    return"))
        bpy.ops.shadeloom.emit(source="text:tint.py")
    assert edited.as_string() == content and len(bpy.data.texts) == 3
    assert "second" in bpy.data.texts["tint.wgsl.001"].as_string()


def test_an_edited_osl_text_outlives_its_material(tmp_path):
    add("plane")
    for _ in range(2):
        bpy.ops.shadeloom.use_in_cycles(material="tiles")
    (text,) = bpy.data.texts
    text.write("// mine\n")
    bpy.ops.shadeloom.use_in_cycles(material="tiles")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert sorted("// mine" in each.as_string() for each in bpy.data.texts) == [False, True]


def test_kernels_run_with_the_sidebars_controls_and_pickers():
    plane, kernel = add("plane"), bpy.context.scene.shadeloom.kernel
    bpy.ops.shadeloom.new_script(template="mesh_kernel")
    bpy.ops.shadeloom.run_script(text="mesh_kernel.py")
    first = plane.data.vertices[0].co.z
    controls.assign(kernel, {"height": 0.2})
    bpy.ops.shadeloom.run_kernel()
    assert first and plane.data.vertices[0].co.z == pytest.approx(3 * first)
    bpy.ops.shadeloom.new_script(template="image_kernel")
    kernel.text = bpy.data.texts["image_kernel.py"]
    (image := bpy.data.images.new("Photo; 1", 2, 2)).pixels = [0.9, 0.1, 0.1, 1] * 4
    controls.assign(kernel, {"picture": image, "posterized": "Poster", "levels": 2})
    bpy.ops.shadeloom.run_kernel()
    assert tuple(texels(bpy.data.images["Poster"])[0, 0]) == (255, 0, 0, 255)


def test_use_in_cycles_keeps_the_source_and_is_not_baked_over():
    new_text()
    plane = plane_with("text:tint.py", "red=0.25")
    for value in (0.25, 0.75):
        controls.assign(source(), {"red": value})
        bpy.ops.shadeloom.use_source_in_cycles()
        settle()
        (script,) = (
            each for each in plane.active_material.node_tree.nodes if each.type == "SCRIPT"
        )
        assert script.inputs["red"].default_value == source().controls["red"]["value"] == value


def test_a_warning_selects_its_node_and_convert_reads_the_original():
    material = node_material("Rim", lambda tree: {"Roughness": node(tree, "Fresnel")[0]})
    add("plane").data.materials.append(material)
    bake()
    (warning,) = status.last.warnings
    bpy.ops.shadeloom.show_node(material=warning.material, node=warning.node)
    assert [each.type for each in material.node_tree.nodes if each.select] == ["FRESNEL"]
    bpy.ops.shadeloom.convert()
    assert list(bpy.data.texts.keys()) == ["Rim.py"]


def test_200_cycles_of_editing_and_baking_use_one_device_and_little_memory():
    def memory():
        gc.collect()
        return sum(psutil.Process(pid).memory_info().rss for pid in (None, device.pid))

    text, device = new_text(), get_device()
    plane_with("text:tint.py")
    for cycle in range(220):
        if cycle == 20:
            before, workers = memory(), device.statistics.workers_started
        # Every edit is loaded and traced, and each tenth is a new shader too.
        edited = SCRIPT.replace("0.0)", f"{cycle // 10 / 100})").replace("0.5", str(cycle % 2))
        text.from_string(f"{edited}# {cycle}\n")
        bpy.ops.shadeloom.run_script(text="tint.py")
        assert red() == 255 * (cycle % 2)
    assert device.statistics.workers_started == workers and memory() - before < 50e6
    assert (len(bpy.data.images), len(bpy.data.materials)) == (1, 2)


def test_a_kernel_takes_the_backend_of_the_preferences():
    add("plane")
    bpy.context.preferences.addons["shadeloom"].preferences.backend = "cuda"
    with pytest.raises(RuntimeError, match=r"CUDA|NVIDIA"):
        bpy.ops.shadeloom.run_kernel(kernel="displace")
    assert bpy.ops.shadeloom.run_kernel(kernel="displace", backend="wgpu") == {"FINISHED"}


def test_a_kernels_sequence_shows_without_a_change_of_frame():
    plane = add("plane")
    bpy.ops.shadeloom.run_kernel(kernel="displace", frames="1-2")
    assert [key.value for key in plane.data.shape_keys.key_blocks[1:]] == [1, 0]


def test_a_converted_script_runs_without_being_asked_about():
    add("plane").data.materials.append(coordinate_material())
    bpy.ops.shadeloom.convert()
    assert bpy.ops.shadeloom.emit(source="text:Generated.py") == {"FINISHED"}
