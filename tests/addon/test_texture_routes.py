"""Each channel takes its best route into glTF: as its image, in that image's space, or baked."""

import bpy
import numpy as np
import pytest
from PIL import Image
from support.blender_scenes import add, feed, get_uv, node, node_material, set_uv
from support.colors import from_srgb
from support.judging import decibels, exported
from support.versions import needs

from shadeloom.addon import actions, status
from shadeloom.addon.exporting.scene_bake import SceneBaker

pytestmark = pytest.mark.usefixtures("addon")


def picture(folder, name="tiles.png", is_data=False, paint=None, size=16):
    y, x = np.mgrid[:size, :size]
    colors = paint(x, y) if paint else (40 + 200 * ((x // 4 + y // 2) % 2), 15 * x, 15 * y)
    Image.fromarray(np.dstack(np.broadcast_arrays(*colors)).astype(np.uint8)).save(folder / name)
    image = bpy.data.images.load(str(folder / name))
    if is_data:
        image.colorspace_settings.is_data = True
    return image


def floor(build, repeats=1):
    plane = add("plane", size=6)
    plane.data.materials.append(node_material("Floor", build))
    set_uv(plane.data, get_uv(plane.data) * repeats)
    return plane


def mapped(tree, output, **inputs):
    return node(tree, "Mapping", {0: node(tree, "TexCoord")[output], **inputs})[0]


def color_of(glb):
    return glb["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]


@pytest.mark.parametrize("through_blender", [False, True])
def test_images_pass_through_beside_a_baked_channel(tmp_path, through_blender):
    def tilted(x, y):
        way = np.dstack([np.sin(x * np.pi / 8) / 2, np.cos(y * np.pi / 4) / 3, 1 + 0 * x])
        return np.moveaxis(
            np.rint(way / np.linalg.norm(way, axis=2)[..., None] * 127.5 + 127.5), 2, 0
        )

    def build(tree):
        place = mapped(tree, "UV", Location=(0.2, 0.1, 0), Rotation=(0, 0, 0.3), Scale=(2, -1.5, 1))
        bumps = node(tree, "TexImage", image=picture(tmp_path, "bumps.png", True, tilted))[0]
        return {
            "Base Color": node(tree, "TexImage", {0: place}, image=picture(tmp_path, "a.jpg"))[0],
            "Normal": node(tree, "NormalMap", {"Color": bumps})[0],
            "Roughness": node(tree, "TexNoise", {"Scale": 1, "Detail": 0})[0],
        }

    floor(build, repeats=3)
    glb = exported(tmp_path / "out.glb", through_blender, size=32)
    assert glb.png(color_of(glb)) == (tmp_path / "a.jpg").read_bytes()
    assert glb.png(glb["materials"][0]["normalTexture"]) == (tmp_path / "bumps.png").read_bytes()
    assert len(glb["images"]) == 3 and decibels(glb) > 38


@pytest.mark.parametrize("output", ["UV", "Object"])
def test_adjusted_pixel_art_stays_sharp_and_small(tmp_path, output):
    def build(tree):
        place = mapped(tree, output, Scale=(0.7, 0.7, 1))
        settings = {"image": picture(tmp_path), "interpolation": "Closest", "extension": "MIRROR"}
        color = node(tree, "TexImage", {0: place}, **settings)[0]
        return {"Base Color": node(tree, "HueSaturation", {"Hue": 0.3, "Color": color})[0]}

    floor(build, repeats=5)
    glb = exported(tmp_path / "out.glb")
    assert len(glb["images"]) == 1 and glb.texels(color_of(glb)).shape[:2] == (16, 16)
    assert decibels(glb) > 38


def test_an_image_in_a_group_cuts_out_cards_that_share_it(tmp_path):
    leaf = picture(
        tmp_path, paint=lambda x, y: (30, 200, 9 * x, 255 * (abs(x - 8) + abs(y - 8) < 7))
    )
    group = bpy.data.node_groups.new("Leaf", "ShaderNodeTree")
    for name, kind in (("Color", "Color"), ("Alpha", "Float")):
        group.interface.new_socket(name, in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
    node(group, "NodeGroupOutput", enumerate(node(group, "TexImage", image=leaf)))
    material = node_material("Leaf")
    tree, (color, alpha) = material.node_tree, node(material.node_tree, "Group", node_tree=group)
    shaders = node(tree, "BsdfTransparent")[0], node(tree, "BsdfDiffuse", {0: color})[0]
    feed(
        tree.nodes["Material Output"].inputs[0],
        node(tree, "MixShader", enumerate((alpha, *shaders)))[0],
    )
    for x in range(3):
        add("plane", location=(2 * x - 2, 0, x / 9), size=2 + x).data.materials.append(material)
    glb = exported(tmp_path / "out.glb", size=8)
    (written,), texels = glb["materials"], glb.texels(color_of(glb))
    assert written["alphaMode"] == "MASK" and len(glb["images"]) == 1 and len(texels) == 16
    assert np.abs(texels[..., 1] - 200).max() <= 1  # Clear texels too, or the edges would be dark.


def test_a_channel_that_reads_more_than_images_is_baked_as_finely_as_they_need(tmp_path):
    def build(tree):
        inputs = {0: 0.5, 6: node(tree, "TexImage", image=picture(tmp_path))[0]}
        inputs[7] = node(tree, "TexCoord")["Generated"]
        return {"Base Color": node(tree, "Mix", inputs, data_type="RGBA")[2]}

    floor(build, repeats=100)
    request = actions.make_request(bpy.context.scene.shadeloom, for_gltf=True)
    _, described = SceneBaker(request, selected_only=False).plan(None)
    assert not described["images"] and described["sets"][0]["size"][0] > 1024


def test_auto_spends_no_texels_on_a_smooth_material(tmp_path):
    floor(lambda tree: {"Base Color": node(tree, "TexCoord")["Generated"]})
    glb = exported(tmp_path / "out.glb")
    assert len(glb.texels(color_of(glb))) == 512 and decibels(glb) > 45


def test_udim_tiles_are_traced(tmp_path):
    for tile, blue in ((1001, 0), (1012, 255)):
        Image.new("RGB", (8, 8), (200, 90, blue)).save(tmp_path / f"skin.{tile}.png")
    image = bpy.data.images.load(str(tmp_path / "skin.1001.png"))
    image.source = "TILED"
    image.reload()

    def build(tree):
        color = node(tree, "Gamma", {0: node(tree, "TexImage", image=image)[0], 1: 1.3})[0]
        return {"Base Color": color, "Coat Weight": 1}

    floor(build)
    other = add("plane", location=(0, 0, 1))
    other.data.materials.append(bpy.data.materials["Floor"])
    set_uv(other.data, get_uv(other.data) + 1)
    glb = exported(tmp_path / "out.glb", size=16)
    assert not status.last.warnings and "KHR_materials_clearcoat" in glb["extensionsUsed"]
    assert decibels(glb) > 38


def test_a_dim_glow_survives_beside_bright_cracks(tmp_path):
    def build(tree):
        x = node(tree, "SeparateXYZ", {0: node(tree, "TexCoord")["UV"]})[0]
        hot = node(tree, "Math", {0: x, 1: 0.875}, operation="GREATER_THAN")[0]
        strength = node(tree, "Math", {0: hot, 1: 500, 2: x}, operation="MULTIPLY_ADD")[0]
        return {"Emission Color": (1, 0.25, 0.03, 1), "Emission Strength": strength}

    floor(build)
    glb = exported(tmp_path / "out.glb", size=128)
    (material,) = glb["materials"]
    strength = material["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"]
    codes = glb.texels(material["emissiveTexture"])[..., :3] / 255
    linear = from_srgb(codes)
    columns = linear.mean(axis=0) * material["emissiveFactor"] * strength / (1, 0.25, 0.03)
    x = (np.arange(128)[:, None] + 0.5) / 128
    assert np.abs(columns - x)[:112].max() < 0.01 and np.abs(columns[112:] / 501 - 1).max() < 0.02


def test_bumps_within_a_texel_dim_it_and_roughen_it(tmp_path):
    def build(tree):
        inputs = {0: node(tree, "TexCoord")["Object"], "Scale": 60, "Detail": 0}
        bump = {"Distance": 0.01, "Height": node(tree, "TexNoise", inputs)[0]}
        return {"Normal": node(tree, "Bump", bump)[0], "Roughness": 0.1, "Base Color": (0.5,) * 4}

    needs((4, 4), "a Bump that is finer than a pixel")
    floor(build)
    pbr = (glb := exported(tmp_path / "out.glb", size=256))["materials"][0]["pbrMetallicRoughness"]
    assert glb.texels(pbr["metallicRoughnessTexture"])[..., 1].mean() > 100
    assert 170 < glb.texels(pbr["baseColorTexture"])[..., 0].mean() < 187
