"""A material that cannot be traced is baked by Cycles."""

import bpy
import numpy as np
import pytest
from support.blender_exports import bake, export
from support.blender_scenes import add, changes, feed, node, node_material, snapshot
from support.node_materials import group, shaded
from support.versions import needs

from shadeloom.addon import status
from shadeloom.addon.node_trees import node_material as nodes_to_material
from shadeloom.files.png import encode_png
from shadeloom.runtime.device import Device

SHADER = """
shader ramp(point At = 0, output color Color = 0, output float Height = 0) {
    Color = At[1] < 0.8 ? color(0.8, 0.2, 0.1) : color(0);
    Height = 0.5 * At[0];
}
"""


@pytest.fixture
def scripted(addon):
    needs((4, 4), "OSL in its Python module")
    bpy.utils.expose_bundled_modules()
    addon.render.engine, addon.cycles.shading_system = "CYCLES", True
    text = bpy.data.texts.new("ramp.osl")
    text.write(SHADER)

    def build(tree):
        script = node(tree, "Script", script=text)
        feed(script[0].node.inputs["At"], node(tree, "NewGeometry")["Position"])
        bump = node(tree, "Bump", {"Height": script["Height"], "Distance": 1})[0]
        return {
            "Base Color": script["Color"],
            "Normal": bump,
            "Metallic": 1,
            "Roughness": 0.25,
            "Emission Color": script["Color"],
            "Emission Strength": 5,
        }

    material = node_material("Scripted", build)
    tree = material.node_tree
    shaders = {1: node(tree, "BsdfTransparent")[0], 2: tree.nodes["Principled BSDF"].outputs[0]}
    feed(tree.nodes["Material Output"].inputs[0], node(tree, "MixShader", {0: 0.6, **shaders})[0])
    add("plane").data.materials.append(material)


@pytest.mark.usefixtures("scripted")
def test_an_osl_script_is_baked_by_cycles_which_is_said(tmp_path):
    before = snapshot()
    glb = export(tmp_path / "out.glb")
    assert not changes(before)
    assert "Cycles bakes 'Scripted' instead, with no glTF" in str(status.last.warnings[0])
    assert status.last.warnings[0].node == "Script"
    material = glb.named("materials", "Scripted")
    pbr = material["pbrMetallicRoughness"]
    assert np.abs(glb.texels(pbr["baseColorTexture"])[:24] - (231, 124, 89, 153)).max() <= 1
    assert np.abs(glb.texels(material["normalTexture"])[1:-1, 1:-1, :3] - (70, 128, 242)).max() <= 1
    assert (pbr.get("metallicFactor", 1), pbr["roughnessFactor"]) == pytest.approx((1, 0.25))
    assert np.abs(glb.texels(material["emissiveTexture"])[0, 0, :3] - (255, 137, 99)).max() <= 1
    strength = material["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"]
    assert strength == pytest.approx(4)


@pytest.mark.usefixtures("scripted")
def test_strict_refuses_the_fall_back():
    before = snapshot()
    with pytest.raises(RuntimeError, match="strict"):
        bake("", strict=True)
    assert not changes(before)


def test_a_sequence_is_baked_at_its_frame_through_shared_groups(addon, tmp_path):
    for frame, red in ((1, 50), (2, 200)):
        texel = np.full((2, 2, 4), (red, 128, 0, 255), np.uint8)
        (tmp_path / f"frame_{frame}.png").write_bytes(encode_png(texel))
    image = bpy.data.images.load(str(tmp_path / "frame_1.png"))
    image.source = "SEQUENCE"
    # A colour that is linked to a shader's socket is light.
    glow = group("glow", lambda tree, given: [given[0]], {"in": "Color"}, {"out": "Shader"})

    def build(tree):
        color = node(tree, "TexImage", image=image)[0]
        color.node.image_user.frame_duration = 2
        uses = [node(tree, "Group", {0: color}, node_tree=glow)[0] for _ in range(2)]
        return node(tree, "MixShader", {1: uses[0], 2: uses[1]})[0]

    add("plane").data.materials.append(shaded(build, "Film"))
    addon.frame_set(2)
    before = snapshot()
    material = export(tmp_path / "out.glb").named("materials", "Film")
    assert not changes(before)
    assert material["emissiveFactor"] == pytest.approx((0.5776, 0.2159, 0), abs=1e-3)
    assert material["pbrMetallicRoughness"]["baseColorFactor"] == [0, 0, 0, 1]


@pytest.mark.parametrize(("count", "reason"), [(40, "reads 40 images"), (1, "takes 1 MiB")])
def test_images_that_the_adapter_cannot_take(addon, tmp_path, monkeypatch, count, reason):
    if count == 1:  # an image that is really too large would take a gigabyte
        monkeypatch.setattr(nodes_to_material, "_ANY_ADAPTER_BYTES", 1000)
        monkeypatch.setattr(Device, "max_buffer_bytes", 1 << 19)

    def build(tree):
        total = (0, 0, 0)
        for _ in range(count):
            image = bpy.data.images.new("Red", 512 // count, 512 // count, is_data=True)
            image.generated_color = (1, 0, 0, 1)
            inputs = {0: node(tree, "TexImage", image=image)[0], 1: (0.5 / count,) * 3, 2: total}
            total = node(tree, "VectorMath", inputs, operation="MULTIPLY_ADD")[0]
        return {"Base Color": total}

    add("plane").data.materials.append(node_material("Heavy", build))
    pbr = export(tmp_path / "out.glb").named("materials", "Heavy")["pbrMetallicRoughness"]
    assert reason in str(status.last.warnings[0]) and "Cycles" in str(status.last.warnings[0])
    assert pbr["baseColorFactor"] == pytest.approx((0.5, 0, 0, 1), abs=5e-3)


def test_nodes_without_an_output_are_black_as_in_cycles(addon, tmp_path):
    material = node_material("Loose")
    material.node_tree.nodes.remove(material.node_tree.nodes["Material Output"])
    add("plane").data.materials.append(material)
    pbr = export(tmp_path / "out.glb").named("materials", "Loose")["pbrMetallicRoughness"]
    assert pbr["baseColorFactor"] == [0, 0, 0, 1]
    assert "no Material Output" in str(status.last.warnings[0])
