"""Convert to Script: the script bakes what the nodes do, and no text from the file runs."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from support import blender_scenes as scenes
from support.blender_scenes import node, node_material
from support.node_materials import bake, group, shaded, wear
from support.versions import needs

from shadeloom import addon
from shadeloom.addon.node_trees import node_script
from shadeloom.addon.node_trees.node_material import from_blender
from shadeloom.addon.scene.blend_file import open_blend
from shadeloom.loading.resolve import load_material, load_text


def assert_same_maps(obj, path, size=48):
    ours, theirs = bake(obj, size)[0], bake(obj, size, load_material(str(path)))[0]
    for name in ours.images.keys() | theirs.images.keys():
        if ours.needs_texture(name) or theirs.needs_texture(name):
            assert np.abs(ours.images[name].astype(int) - theirs.images[name]).max() <= 1, name
    for name, value in ours.constants.items():
        assert theirs.constants[name] == pytest.approx(value, abs=1e-4), name


def converted(obj, folder):
    script, _ = node_script.convert(obj.active_material, obj)
    return node_script.save(script, folder / "converted.py")[0]


def rusty(label="Rust Mask", knob="Wear", name="Rusty", curves=12):
    def speckle(tree, given):
        return [node(tree, "TexNoise", {"Scale": given[0]})[0]]

    speckles = group(f"{name} speckle", speckle, {knob: "Float"}, {"mask": "Float"})
    speckles.interface.items_tree[knob].min_value = 0

    def build(tree):
        mask = node(tree, "Group", {0: 4}, node_tree=speckles, name=label, label=label)[0]
        colour = mask
        for index in range(curves):  # more tables than a program may bind buffers
            colour = node(tree, "RGBCurve", {1: colour})[0]
            colour.node.mapping.curves[index % 4].points.new(0.4, 0.42 + index / 200)
        bump = node(tree, "Bump", {"Height": mask, "Distance": 0.1})[0]
        paint = node(tree, "BsdfPrincipled", {"Base Color": colour, "Normal": bump})[0]
        metal = node(tree, "BsdfAnisotropic", {1: node(tree, "ValToRGB", {0: mask})[0]})[0]
        amount = node(tree, "Math", {0: 1, 1: 0}, operation="DIVIDE")[0]
        rough = node(tree, "Math", {0: amount, 1: mask})[0]
        return node(tree, "MixShader", {0: rough, 1: paint, 2: metal})[0]

    def displace(tree):
        return node(tree, "Displacement", {0: node(tree, "TexWave")[0], 2: 0.02})[0]

    return shaded(build, name, displace)


def test_a_script_bakes_the_same_maps_and_uses_the_artists_names(scene, tmp_path):
    plane = wear(rusty())
    plane.scale = (1, 2, 3)
    bpy.context.view_layer.update()
    path = converted(plane, tmp_path)
    assert "    rust_mask = rusty_speckle(s, wear)\n" in path.read_text()
    (wear_,) = load_material(str(path)).parameters
    assert (wear_.name, wear_.default, wear_.min) == ("wear", 4, 0)
    assert_same_maps(plane, path)
    imports = [each for each in ast.parse(path.read_text()).body if type(each) is ast.ImportFrom]
    assert [each.module for each in imports] == ["shadeloom", "shadeloom.nodes.library"]


def test_a_script_that_the_first_release_wrote_still_bakes_its_material(scene, tmp_path):
    needs((4, 4), "the Bump that the script was made from")
    kept = Path(__file__).parent / "converted/rusty.py.txt"  # out of the formatter's reach
    assert_same_maps(wear(rusty(curves=1)), shutil.copy(kept, tmp_path / "rusty.py"))


@pytest.mark.parametrize(
    "text",
    ['"""\nraise SystemExit\n#', "'); print('\\", "class", "s", "mix", "冬 ü\u2028\r", "1.001"],
)
def test_names_stay_text(scene, text):
    material = rusty(text, text, text)
    parts = material.node_tree.nodes
    window = node(material.node_tree, "TexCoord", name=text)["Window"]
    rough = node(material.node_tree, "Attribute", attribute_name=text)[0]
    scenes.feed(parts["Principled BSDF"].inputs["Roughness"], rough)
    scenes.feed(parts["Principled BSDF"].inputs["Metallic"], window)
    script, _ = node_script.convert(material)
    statements = {
        type(each) for each in ast.walk(ast.parse(script.text)) if isinstance(each, ast.stmt)
    }
    assert statements == {ast.Expr, ast.ImportFrom, ast.FunctionDef, ast.Assign, ast.Return}
    for traced in (load_text(script.text, "converted"), from_blender(material).material):
        assert traced.program().attributes == (text,)


def test_a_script_takes_its_images_along(scene, tmp_path):
    images = [bpy.data.images.new("file", 8, 4, float_buffer=each) for each in (False, True)]
    for image in images:
        image.pixels.foreach_set(np.random.default_rng(0).random(128, np.float32))

    def build(tree):
        colour, rough = (node(tree, "TexImage", image=each, projection="TUBE") for each in images)
        return {"Base Color": colour[0], "Alpha": colour[1], "Roughness": rough[0]}

    plane = wear(node_material("pictures", build))
    assert_same_maps(plane, converted(plane, tmp_path))


def test_the_operator_writes_a_text_or_a_file(scene, tmp_path):
    addon.register()
    try:
        with pytest.raises(RuntimeError, match="select an object"):
            bpy.ops.shadeloom.convert()
        wear(rusty())
        assert bpy.ops.shadeloom.convert() == {"FINISHED"}
        bpy.ops.shadeloom.convert(material="Rusty", filepath=str(tmp_path / "rusty.py"))
    finally:
        addon.remove_from_blender()
    assert bpy.data.texts["Rusty.py"].as_string() == (tmp_path / "rusty.py").read_text()


def test_the_command_writes_a_script_or_says_which_materials_there_are(scene, tmp_path):
    wear(rusty())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))

    def convert(name):
        command = ["-m", "shadeloom", "convert", "scene.blend", "--material", name, "-o", "out.py"]
        options = {"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 120}
        return subprocess.run([sys.executable, *command], check=False, **options)

    wrong = convert("Rust")
    assert (wrong.returncode, "Rusty" in wrong.stderr) == (1, True)
    assert not (tmp_path / "out.py").exists()
    assert convert("Rusty").returncode == 0
    assert load_material(str(tmp_path / "out.py")).name == "rusty"


def test_every_material_of_the_corpus_is_traced_and_converted(corpus):
    count = 0
    for path in sorted((corpus / "materials").glob("*.blend")):
        open_blend(path)
        for material in (each for each in bpy.data.materials if each.node_tree):
            from_blender(material)
            load_text(node_script.convert(material)[0].text, path.stem).program()
            count += 1
    assert count >= 18
