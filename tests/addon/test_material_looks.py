"""Glass, films, mixed shaders and shadeless colours look in a file as they do in Cycles."""

import bpy
import numpy as np
import pytest
from support import blender_scenes as scenes
from support.blender_exports import bake, export
from support.blender_scenes import feed, node, node_material
from support.looks import (
    ROUTES,
    around,
    decibels,
    exported,
    extension,
    light,
    picture,
    put,
    warnings,
)
from support.node_materials import shaded
from support.validator import assert_valid

pytestmark = pytest.mark.usefixtures("addon")
PLACES = [(x, y) for y in (-2, 0, 2) for x in (-2, 0, 2)]


def principled(name, distribution="MULTI_GGX", **inputs):
    material = node_material(name, lambda _: {k.replace("_", " "): v for k, v in inputs.items()})
    material.node_tree.nodes["Principled BSDF"].distribution = distribution
    return material


def with_volume(material, kind="VolumeAbsorption"):
    volume = node(material.node_tree, kind, {"Color": (0.1, 0.7, 0.2, 1), "Density": 1.5})[0]
    feed(material.node_tree.nodes["Material Output"].inputs["Volume"], volume)
    return material


def glossy_over(tree, factor, roughness):
    gloss = node(tree, "BsdfAnisotropic", {1: roughness}, distribution="GGX")[0]
    base = node(tree, "BsdfDiffuse", {0: (0.05, 0.15, 0.2, 1)})[0]
    return node(tree, "MixShader", {0: factor, 1: base, 2: gloss})[0]


def dull(tree):
    image = picture("Dull", lambda u, v: [0.1 * u] * 3, data=True)
    level = node(tree, "TexImage", image=image)[0]
    return {"Base Color": (0.03, 0.02, 0.01, 1), "Roughness": 0.3, "Specular IOR Level": level}


def test_each_shader_is_as_bright_as_in_cycles(addon, tmp_path):
    white = (1, 1, 1, 1)
    least = {
        shaded(lambda t: node(t, "BsdfGlass", {0: (0.5, 0.8, 1, 1), 1: 0})[0], "Glass"): 40,
        with_volume(principled("Bottle", Base_Color=white, Transmission_Weight=1, Roughness=0)): 40,
        node_material("Specular image", dull): 38,
        shaded(lambda t: glossy_over(t, 0.5, 0.8), "Rough mix"): 32,
        shaded(lambda t: glossy_over(t, node(t, "LayerWeight", {0: 0.02})[1], 0.3), "Facing"): 32,
        principled("Plain GGX metal", "GGX", Metallic=1, Roughness=0.9): 32,
        principled("Plain GGX glass", "GGX", Transmission_Weight=1, Roughness=0.9): 30,
        principled("Tinted coat", Coat_Weight=1, Coat_Tint=(1, 0.3, 0.1, 1)): 32,
    }
    for material, place in zip(least, PLACES, strict=False):
        if material.name == "Glass":
            put("cube", material, *place, scale=(0.8, 0.8, 0.05), rotation=(0.3, 0, 0))
        else:
            put("uv_sphere", material, *place, radius=0.9)
    bent = put("plane", principled("Bent", Metallic=1, Roughness=0.2), *PLACES[-1], size=1.8)
    bent.data.vertices[0].co.z = 1
    least[bent.active_material] = 38
    light(addon, sun=1)
    source, before = scenes.render(addon, 36, samples=256), scenes.snapshot()
    glb = export(tmp_path / "out.glb")
    assert not scenes.changes(before)
    assert_valid(glb.path, allow_warnings=False)
    assert [each for each in warnings() if "Facing" not in each] == []
    volume = extension(glb.named("materials", "Bottle"), "volume")
    absorbed = -np.log(volume["attenuationColor"]) / volume["attenuationDistance"]
    assert absorbed == pytest.approx([1.35, 0.45, 1.2], rel=1e-3)
    assert volume["thicknessFactor"] == pytest.approx(4 / 3 * 0.9, rel=0.03)
    least = {material.name: figure for material, figure in least.items()}
    scenes.replace_with_import(addon, glb.path)
    result = scenes.render(addon, 36, samples=256)
    found = [decibels(around(source, *at), around(result, *at)) for at in PLACES]
    assert {name: x for name, x in zip(least, found, strict=True) if x < least[name]} == {}


def for_the_camera(tree, color):
    parts = node(tree, "LightPath")[0], node(tree, "BsdfTransparent")[0], color
    return node(tree, "MixShader", enumerate(parts))[0]


def toon(tree):
    ramp = node(
        tree, "ValToRGB", {0: node(tree, "ShaderToRGB", {0: node(tree, "BsdfDiffuse")[0]})[0]}
    )
    ramp[0].node.color_ramp.interpolation = "CONSTANT"
    dark, bright = ramp[0].node.color_ramp.elements
    dark.color, bright.color, bright.position = (0, 0, 1, 1), (1, 0, 0, 1), 0.3
    return ramp[0]


def swirl(tree):
    across = node(tree, "SeparateXYZ", {0: node(tree, "TexCoord")["UV"]})[0]
    thickness = node(tree, "Math", {0: across, 1: 600}, operation="MULTIPLY")[0]
    return {"Thin Film Thickness": thickness}


def with_occlusion():
    material = node_material("Wall", lambda t: {"Base Color": node(t, "TexCoord")["Generated"]})
    group = bpy.data.node_groups.new("glTF Material Output", "ShaderNodeTree")
    group.interface.new_socket("Occlusion", socket_type="NodeSocketFloat")
    tree, image = material.node_tree, picture("Shade", lambda u, v: [u, u, u], data=True)
    place = node(tree, "UVMap", uv_map="Lightmap")[0]
    shade = node(tree, "TexImage", {0: place}, image=image, extension="EXTEND")[0]
    node(tree, "Group", {0: node(tree, "SeparateColor", {0: shade})[0]}, node_tree=group)
    wall = put("plane", material)
    wall.data.uv_layers.new(name="Lightmap")
    scenes.set_uv(wall.data, scenes.get_uv(wall.data)[:, ::-1], "Lightmap")


@pytest.mark.parametrize("route", ROUTES)
def test_what_gltf_has_an_extension_for_reaches_the_file(tmp_path, route):
    art, red = picture("Art", lambda u, v: [u, v, 0]), (0.8, 0.1, 0.1, 1)
    for material in (
        shaded(lambda t: node(t, "TexImage", image=art)[0], "Picture"),
        shaded(lambda t: for_the_camera(t, node(t, "Emission", {0: red})[0]), "Flat"),
        shaded(lambda t: for_the_camera(t, node(t, "Emission", {0: red, 1: 5})[0]), "Lamp"),
        principled("Beetle", Thin_Film_Thickness=350, Thin_Film_IOR=2),
        node_material("Bubble", swirl),
        principled("Pane", Transmission_Weight=1),
    ):
        put("plane", material)
    put("cube", principled("Block", Transmission_Weight=1))
    put("cube", with_volume(principled("Bottle", Transmission_Weight=1)))
    put("cube", shaded(toon, "Toon"))
    with_occlusion()
    glb = exported(route, tmp_path / "out.glb")
    assert_valid(glb.path)
    found = {material["name"]: material for material in glb["materials"]}
    unlit = {x for x in found if "KHR_materials_unlit" in found[x].get("extensions", ())}
    assert unlit == {"Picture", "Flat", "Toon"}
    assert found["Flat"]["pbrMetallicRoughness"]["baseColorFactor"] == pytest.approx(red)
    shades = glb.texels(found["Toon"]["pbrMetallicRoughness"]["baseColorTexture"])
    assert {(255, 0, 0), (0, 0, 255)} <= set(map(tuple, shades[..., :3].reshape(-1, 3)))
    film = extension(found["Beetle"], "iridescence")
    assert (film["iridescenceIor"], film["iridescenceThicknessMaximum"]) == (2, 350)
    film = extension(found["Bubble"], "iridescence")
    assert film["iridescenceThicknessMaximum"] == pytest.approx(600, rel=0.03)
    assert film["iridescenceThicknessMinimum"] == 0 and "iridescenceThicknessTexture" in film
    assert "KHR_materials_volume" not in found["Pane"]["extensions"]
    assert extension(found["Block"], "volume") == {"thicknessFactor": 1.333}
    assert "attenuationColor" in extension(found["Bottle"], "volume")
    occlusion = glb.texels(found["Wall"]["occlusionTexture"])[..., 0]
    assert occlusion.min() < 25 and occlusion.max() > 230
    assert sorted(each.split('"')[1] for each in warnings()) == ["Lamp", "Toon"]


def test_a_toon_shade_follows_the_scenes_sun(addon, tmp_path):
    put("plane", shaded(toon, "Toon"))
    light(addon, sun=3)
    for angle, shade in ((0, (255, 0, 0)), (1.4, (0, 0, 255))):
        bpy.data.objects["Sun"].rotation_euler.x = angle
        glb = export(tmp_path / "out.glb")
        texels = glb["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"][:3]
        assert np.multiply(texels, 255) == pytest.approx(shade)


def test_a_bake_in_the_scene_renders_as_its_source(addon):
    def brushed(tree):
        strength = node(tree, "SeparateXYZ", {0: node(tree, "TexCoord")["Generated"]})[2]
        return {"Metallic": 1, "Roughness": 0.3, "Anisotropic": strength}

    materials = (
        node_material("Brushed", brushed),
        principled("Beetle", Base_Color=(0, 0, 0, 1), Thin_Film_Thickness=350, Thin_Film_IOR=2),
        shaded(lambda t: for_the_camera(t, node(t, "Emission", {0: (0.8, 0.1, 0.1, 1)})[0])),
    )
    for material, place in zip(materials, PLACES, strict=False):
        put("uv_sphere", material, *place, rotation=(1.2, 0, 0))
    light(addon, sun=1)
    source = scenes.render(addon, 36, samples=64)
    bake("", size=64)
    result = scenes.render(addon, 36, samples=64)
    assert min(decibels(around(source, *at), around(result, *at)) for at in PLACES[:3]) > 35


@pytest.mark.parametrize("route", ROUTES)
def test_an_unbaked_material_tells_what_it_loses(tmp_path, route):
    for material in (
        principled("Skin", Subsurface_Weight=1),
        with_volume(principled("Mist", Alpha=0.5), "VolumeScatter"),
        with_volume(principled("Opaque")),
        principled("Plain"),
    ):
        put("cube", material)
    assert not exported(route, tmp_path / "out.glb")["images"]
    skin, mist = sorted(warnings(), reverse=True)
    assert '"Skin"' in skin and "subsurface" in skin
    assert '"Mist"' in mist and "volume" in mist
