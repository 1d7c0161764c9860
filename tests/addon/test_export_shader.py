"""Export Shader, and `shadeloom emit FILE.blend:MATERIAL`."""

import re

import bpy
import pytest
from support import blender_scenes as scenes
from support.blender_exports import Glb
from support.blender_scenes import node
from support.command import call
from support.node_materials import shaded, wear

pytestmark = pytest.mark.usefixtures("addon")


def tinted(name="Old: wood"):
    def build(tree):
        gloss = node(tree, "ShaderNodeValue")[0]
        gloss.node.label, gloss.default_value = "Gloss *", 0.25
        pattern = node(tree, "ShaderNodeTexChecker")[0]
        return node(tree, "BsdfPrincipled", {"Base Color": pattern, "Roughness": gloss})[0]

    return shaded(build, name)


def uniforms(file):
    return dict(re.findall(r"^uniform \w+ (\w+).* = (.*);", file.read_text(), re.MULTILINE))


def test_the_active_material_goes_with_the_selected_objects_that_wear_it(tmp_path):
    material = tinted()
    unselected, other, cube = (wear(material, scenes.add("cube")) for _ in range(3))
    cube.data.materials.append(tinted("other"))
    cube.data.polygons[0].material_index = 1
    unselected.select_set(False), other.select_set(True), cube.select_set(True)
    bpy.context.view_layer.objects.active = cube
    before = len(bpy.data.meshes), len(bpy.data.materials)
    assert bpy.ops.shadeloom.export_shader(directory=str(tmp_path), target="godot") == {"FINISHED"}
    assert (len(bpy.data.meshes), len(bpy.data.materials)) == before
    assert uniforms(tmp_path / "Old_wood.gdshader") == {
        "gloss": "0.25",
        "texture_center": "vec3(0.0, 0.0, 0.0)",
        "texture_size": "vec3(1.0, 1.0, 1.0)",
    }
    model = Glb(tmp_path / "Old_wood.glb")
    worn = {x["name"]: [each.get("material") for each in x["primitives"]] for x in model["meshes"]}
    assert worn == {cube.name: [0, None], other.name: [0]}


def test_a_baked_object_gives_its_source_and_displacement_becomes_bump(tmp_path):
    def rise(tree):
        return node(tree, "Displacement", {"Height": node(tree, "TexGradient")[1]})[0]

    material = shaded(lambda tree: node(tree, "BsdfDiffuse")[0], "Dented", rise)
    material.displacement_method = "DISPLACEMENT"
    plane = wear(material)
    bpy.ops.shadeloom.bake(size=16, samples=1)
    assert plane.active_material != material
    bpy.ops.shadeloom.export_shader(directory=str(tmp_path), target="godot")
    assert "NORMAL = " in (tmp_path / "Dented.gdshader").read_text()
    assert [each["name"] for each in Glb(tmp_path / "Dented.glb")["meshes"]] == [plane.name]


def test_a_layers_numbers_stay_adjustable(tmp_path):
    material = wear(tinted()).active_material
    bpy.ops.shadeloom.add_layer()
    material.shadeloom.layers[0].name, material.shadeloom.layers[0].opacity = "Dust", 0.5
    bpy.ops.shadeloom.export_shader(directory=str(tmp_path), target="godot")
    found = uniforms(tmp_path / "Old_wood.gdshader")
    assert (found["gloss"], found["dust_opacity"]) == ("0.25", "0.5") and "dust_color" in found


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("ShaderNodeWireframe", "cannot express a point's place"),
        ("ShaderNodeTexSky", "Only Cycles"),
    ],
)
def test_what_cannot_run_live_is_refused_at_its_node(tmp_path, kind, message):
    def build(tree):
        (output := node(tree, kind)[0]).node.name = "Culprit"
        return node(tree, "ShaderNodeBsdfDiffuse", {"Color": output})[0]

    wear(shaded(build))
    with pytest.raises(RuntimeError, match=f'node "Culprit".*{message}'):
        bpy.ops.shadeloom.export_shader(directory=str(tmp_path / "out"))
    assert not (tmp_path / "out").exists()


def test_the_command_reads_a_blend_and_asks_before_its_scripts(tmp_path, capfd):
    wear(tinted())
    text, scripted = bpy.data.texts.new("m.py"), wear(tinted("Scripted")).active_material
    marker = tmp_path / "ran"
    text.write(f"from shadeloom import *\nopen({str(marker)!r}, 'w').close()\n")
    text.write("@material\ndef m(s: Surface) -> PBR:\n    return PBR(roughness=s.uv.x)\n")
    scripted.shadeloom.kind, scripted.shadeloom.text = "TEXT", text
    bpy.ops.wm.save_as_mainfile(filepath=str(file := tmp_path / "a.blend"))
    marker.unlink(missing_ok=True)
    line, out = "emit --target godot -o", tmp_path / "out"
    assert "'Old: wood', 'Scripted'" in call(capfd, line, out, file, status=2).err
    assert "--trust-scripts" in call(capfd, line, out, f"{file}:Scripted", status=1).err
    call(capfd, line, out, f"{file}:Old: wood", "--set", "Gloss *=0.75")
    assert uniforms(out / "Old_wood.gdshader")["gloss"] == "0.75" and not marker.exists()
    call(capfd, line, out, f"{file}:Scripted", "--trust-scripts")
    assert marker.exists() and (out / "Scripted.gdshader").exists()
