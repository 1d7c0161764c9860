"""Keyed and driven values of materials play in the file, through KHR_animation_pointer."""

import base64

import bpy
import numpy as np
import pytest
from support import blender_scenes as scenes
from support.blender_exports import Glb, export
from support.blender_scenes import node, node_material
from support.looks import ROUTES, around, decibels, exported, light, picture, put, warnings
from support.node_materials import shaded
from support.validator import assert_valid

pytestmark = pytest.mark.usefixtures("addon")
BSDF = "Principled BSDF"
STRENGTH = "extensions/KHR_materials_emissive_strength/emissiveStrength"
COLOR = "pbrMetallicRoughness/baseColorFactor"


def key(socket, first, last):
    for frame, value in ((1, first), (10, last)):
        socket.default_value = value
        socket.keyframe_insert("default_value", frame=frame)


def beacon(tree):
    key(tree.nodes[BSDF].inputs["Emission Strength"], 0, 5)
    color = node(tree, "TexCoord")["Generated"]
    return {"Base Color": color, "Emission Color": color}


def belt(tree):
    place = node(tree, "Mapping", {0: node(tree, "TexCoord")["UV"]})[0]
    place.node.inputs["Location"].driver_add("default_value", 0).driver.expression = "frame / 20"
    key(place.node.inputs["Scale"], (1, 1, 1), (2, 0.5, 1))
    key(tree.nodes[BSDF].inputs["Roughness"], 0.2, 0.8)
    stripes = picture("Stripes", lambda u, v: [u, v, 0.5])
    return {"Base Color": node(tree, "TexImage", {0: place}, image=stripes)[0]}


def worn_belt(tree):
    """The same on a material that needs a bake."""
    return belt(tree) | {"Metallic": node(tree, "TexCoord")["Generated"]}


def ghost(tree):
    color = node(tree, "RGB")[0]
    key(color, (1, 0, 0, 1), (0, 0.5, 0.5, 1))
    parts = {1: node(tree, "BsdfDiffuse", {0: color})[0], 2: node(tree, "BsdfTransparent")[0]}
    mixed = node(tree, "MixShader", parts)[0]
    key(mixed.node.inputs[0], 0, 0.75)
    return mixed


def build(scene):
    put("plane", node_material("Beacon", beacon), -2)
    put("plane", node_material("Belt", belt))
    put("plane", shaded(ghost, "Ghost"), 2)
    put("plane", node_material("Worn belt", worn_belt), 0, 2.5)
    scene.frame_end = 10
    scene.frame_set(1)


def tracks_of(glb):
    """By material and property: the times and the values."""

    def floats(index):
        view = glb["bufferViews"][glb["accessors"][index]["bufferView"]]
        if uri := glb["buffers"][view["buffer"]].get("uri"):
            return np.frombuffer(base64.b64decode(uri.partition(",")[2]), "<f4")
        return glb.floats(index).ravel()

    found, animation = {}, glb.named("animations", "Materials")
    for channel in animation["channels"]:
        pointer = channel["target"]["extensions"]["KHR_animation_pointer"]["pointer"]
        number, path = pointer.split("/", 3)[2:]
        times, values = (
            floats(animation["samplers"][channel["sampler"]][x]) for x in ("input", "output")
        )
        found[glb["materials"][int(number)]["name"], path] = times, values.reshape(len(times), -1)
    return found


@pytest.mark.parametrize("route", ROUTES)
def test_factors_and_mappings_are_animated(addon, tmp_path, route):
    build(addon)
    addon.shadeloom.size, addon.shadeloom.samples, addon.shadeloom.bake_on_export = 32, 1, True
    bpy.data.materials["Belt"].node_tree.nodes[BSDF].inputs["Roughness"].default_value = 0.3
    before = scenes.snapshot()
    glb = exported(route, tmp_path / "out.glb")
    assert not scenes.changes(before) and not warnings()
    assert_valid(glb.path)
    tracks = tracks_of(glb)
    transform = "pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform"
    belts = "pbrMetallicRoughness/roughnessFactor", f"{transform}/offset", f"{transform}/scale"
    assert set(tracks) == {
        ("Beacon", STRENGTH),
        ("Ghost", COLOR),
        *((name, path) for name in ("Belt", "Worn belt") for path in belts),
    }
    times, strengths = tracks["Beacon", STRENGTH]
    assert times[[0, -1]] == pytest.approx([1 / 24, 10 / 24])
    assert strengths[[0, -1], 0] == pytest.approx([0, 5], rel=0.02)
    assert tracks["Ghost", COLOR][1][[0, -1]].ravel() == pytest.approx(
        [1, 0, 0, 1, 0, 0.5, 0.5, 0.25]
    )
    assert glb.named("materials", "Ghost")["alphaMode"] == "BLEND"
    unkeyed = glb.named("materials", "Belt")["pbrMetallicRoughness"]["roughnessFactor"]
    assert unkeyed == pytest.approx(0.3)


@pytest.mark.parametrize("kind", ["POINT", "TEXTURE", "VECTOR"])
def test_a_turning_image_ends_where_blenders_exporter_puts_it(addon, tmp_path, kind):
    def turning(tree):
        inputs = {0: node(tree, "TexCoord")["UV"], "Scale": (2, 2, 1)}
        place = node(tree, "Mapping", inputs, vector_type=kind)[0]
        place.node.inputs[1].default_value = 0.3, 0.1, 0
        key(place.node.inputs["Rotation"], (0, 0, 0), (0, 0, 1))
        image = picture("Dial", lambda u, v: [u, v, 0])
        return {"Base Color": node(tree, "TexImage", {0: place}, image=image)[0]}

    put("plane", node_material("Dial", turning))
    addon.frame_set(10)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "still.glb"), export_current_frame=True)
    texture = Glb(tmp_path / "still.glb")["materials"][0]["pbrMetallicRoughness"][
        "baseColorTexture"
    ]
    addon.frame_set(1)
    tracks = tracks_of(export(tmp_path / "out.glb"))
    assert len(tracks) == 2
    for (_, path), (_, values) in tracks.items():
        expected = texture["extensions"]["KHR_texture_transform"][path.rpartition("/")[2]]
        assert values[-1] == pytest.approx(expected, abs=1e-5)


def test_a_later_frame_looks_as_in_cycles_even_on_one_atlas(addon, tmp_path):
    build(addon)
    light(addon)
    glb = export(tmp_path / "out.glb", atlas=True)
    assert ["Worn belt" in each for each in warnings()] == [True]  # whose image is on the atlas
    # Blender 4.5 cannot import an animated factor beside a roughness texture.
    bpy.data.objects.remove(next(x for x in addon.objects if x.location.y))
    glb = export(tmp_path / "out.glb", atlas=True)
    addon.frame_set(4)
    source = scenes.render(addon, 24, samples=128)
    scenes.replace_with_import(addon, glb.path)
    addon.frame_set(4)
    result = scenes.render(addon, 24, samples=128)
    found = {x: decibels(around(source, x, 0), around(result, x, 0)) for x in (-2, 0, 2)}
    assert min(found.values()) > 38, found


def test_a_value_plays_through_other_nodes_but_not_through_a_texture(addon, tmp_path):
    def pulse(tree):
        value = node(tree, "Value", name="Beat")[0]
        key(value, 0.25, 1)
        colors = {0: value, 6: (1, 0, 0, 1), 7: (0, 0, 1, 1)}
        squares = node(tree, "TexChecker", name="Squares")
        key(squares[0].node.inputs["Scale"], 2, 5)
        return {
            "Roughness": node(tree, "Math", {0: value}, operation="SINE")[0],
            "Base Color": node(tree, "Mix", colors, data_type="RGBA")[2],
            "Metallic": squares[1],
        }

    put("plane", node_material("Pulse", pulse))
    addon.frame_set(1)
    before = scenes.snapshot()
    tracks = tracks_of(export(tmp_path / "out.glb"))
    assert not scenes.changes(before)
    colors = tracks["Pulse", COLOR][1][[0, -1]]
    assert colors.ravel() == pytest.approx([0.75, 0, 0.25, 1, 0, 0, 1, 1], abs=1e-5)
    roughness = tracks["Pulse", "pbrMetallicRoughness/roughnessFactor"][1]
    assert roughness[0] / roughness[-1] == pytest.approx(np.sin(0.25) / np.sin(1))
    (warning,) = warnings()
    assert 'node "Squares": it is animated' in warning
