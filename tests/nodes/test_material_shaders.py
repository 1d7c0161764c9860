"""Shader nodes, flattened to one set of glTF channels."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from support.blender_scenes import node, node_material, render
from support.node_materials import bake, group, shaded, wear

from shadeloom.addon.node_trees.node_material import from_blender
from shadeloom.nodes.errors import Untraceable

ORANGE, RED, BLUE, WHITE = (0.8, 0.2, 0.1, 1), (1, 0, 0, 1), (0, 0, 1, 1), (1, 1, 1, 1)


def principled(tree, **inputs):
    return node(tree, "BsdfPrincipled", {k.replace("_", " "): v for k, v in inputs.items()})[0]


def mixed(tree, factor, a, b):
    return node(tree, "MixShader", {0: factor, 1: a, 2: b})[0]


def u(tree):
    return node(tree, "SeparateXYZ", {0: node(tree, "TexCoord")["UV"]})[0]


def baked(build, size=16):
    return bake(wear(shaded(build)), size)


def assert_bytes(texels, expected):
    assert np.abs(texels.astype(int) - expected).max() <= 1


def assert_constants(maps, **expected):
    for name, value in expected.items():
        assert maps.constants[name] == pytest.approx(value, abs=1e-4), name


def test_a_colour_reaches_a_principled_two_groups_deep(scene):
    sockets = {"Paint": "Color"}, {"Shader": "Shader"}
    inner = group("inner", lambda tree, given: [principled(tree, Base_Color=given[0])], *sockets)
    outer = group(
        "outer", lambda tree, given: node(tree, "Group", {0: given[0]}, node_tree=inner), *sockets
    )
    maps, warnings = baked(lambda tree: node(tree, "Group", {0: ORANGE}, node_tree=outer)[0])
    assert_bytes(maps.images["base_color"], (231, 124, 89, 255))
    assert set(maps.images) == {"base_color", "orm", "normal"}
    assert not warnings


def test_two_renamed_principleds_mix(scene):
    def build(tree):
        red, blue = principled(tree, Base_Color=RED), principled(tree, Base_Color=BLUE)
        red.node.name, blue.node.name = "Rot", "Blau"
        return mixed(tree, 0.25, red, blue)

    maps, _ = baked(build)
    assert_bytes(maps.images["base_color"], (225, 0, 137, 255))
    assert set(maps.images) == {"base_color", "orm", "normal"}


def test_a_ramp_into_roughness_leaves_metallic_alone(scene):
    def build(tree):
        ramp = node(tree, "ValToRGB", {0: u(tree)})[0]
        for stop, grey in zip(ramp.node.color_ramp.elements, (0.2, 0.8), strict=True):
            stop.color = (grey, grey, grey, 1)
        return principled(tree, Roughness=ramp)

    maps, _ = baked(build, 33)
    assert_bytes(maps.images["orm"][:, 16], (255, 128, 0, 255))
    assert_bytes(maps.images["orm"][..., 1], 255 * (0.2 + 0.6 * (np.arange(33) + 0.5) / 33))
    assert maps.constants["metallic"] == 0


@pytest.mark.parametrize("way", ["Bump", "Displacement"])
def test_a_slope_of_a_half_gives_one_normal_at_any_size(scene, way):
    material = node_material("slope")
    tree = material.node_tree
    x = node(tree, "SeparateXYZ", {0: node(tree, "TexCoord")["Object"]})[0]
    tilted = node(tree, way, {"Height": x, "Distance" if way == "Bump" else "Scale": 0.5})[0]
    target = ("Principled BSDF", "Normal") if way == "Bump" else ("Material Output", way)
    tree.links.new(tilted, tree.nodes[target[0]].inputs[target[1]])
    plane = wear(material)
    for size in (64, 512):
        assert_bytes(bake(plane, size, samples=4)[0].images["normal"][..., :3], (70, 128, 242))


def test_a_principleds_layers_become_the_extensions(scene):
    inputs = {"IOR": 1.33, "Specular_IOR_Level": 0.75, "Transmission_Weight": 0.4, "Alpha": 0.6}
    inputs |= {"Coat_Weight": 0.7, "Coat_Roughness": 0.2, "Anisotropic": 0.3}
    inputs |= {"Sheen_Weight": 0.5, "Sheen_Tint": ORANGE, "Sheen_Roughness": 0.9}
    inputs |= {"Emission_Color": ORANGE, "Emission_Strength": 5, "Anisotropic_Rotation": 0.25}

    def build(tree):
        tangent = node(tree, "Tangent", direction_type="UV_MAP")[0]
        # A Principled that the exporter can read is not baked.
        return mixed(tree, 0, *[principled(tree, Tangent=tangent, **inputs)] * 2)

    maps, warnings = baked(build)
    assert_constants(maps, ior=1.33, specular=1, specular_color=(1.5,) * 3, transmission=0.4)
    assert_constants(maps, clearcoat=0.7, clearcoat_roughness=0.2, alpha=0.6, emission=(4, 1, 0.5))
    assert_constants(maps, sheen_color=(0.4, 0.1, 0.05), sheen_roughness=0.9)
    across = maps.constants["roughness"] ** 2
    along = across + (1 - across) * maps.constants["anisotropy"] ** 2
    assert (along * across, across / along) == pytest.approx((0.5**4, 1 - 0.9 * 0.3), abs=1e-4)
    assert_constants(maps, anisotropy_direction=(0, 1))
    assert not warnings


def diffuse_and_glossy(tree, factor):
    """So smooth a gloss bounces light only once."""
    diffuse = node(tree, "BsdfDiffuse", {0: ORANGE})[0]
    return mixed(tree, factor, diffuse, node(tree, "BsdfAnisotropic", {0: WHITE, 1: 0.05})[0])


@pytest.mark.parametrize(
    ("kind", "value", "ior"), [("Fresnel", 1.45, 1.45), ("LayerWeight", 0.2, 1.25)]
)
def test_fresnel_mixing_diffuse_and_glossy_is_a_dielectric(scene, kind, value, ior):
    maps, warnings = baked(lambda tree: diffuse_and_glossy(tree, node(tree, kind, {0: value})[0]))
    assert_constants(maps, base_color=ORANGE[:3], metallic=0, roughness=0.05, ior=ior)
    assert_constants(maps, specular=1, specular_color=(1, 1, 1))
    assert not warnings


def test_a_mix_of_diffuse_and_glossy_reflects_head_on_what_its_parts_do(scene):
    maps, _ = baked(lambda tree: diffuse_and_glossy(tree, 0.1))
    found = maps.constants
    highlight = 0.04 * found["specular"] * np.array(found["specular_color"])
    assert highlight == pytest.approx([0.1] * 3, abs=1e-4)
    assert (1 - highlight) * found["base_color"] == pytest.approx([0.72, 0.18, 0.09], abs=1e-4)
    assert_constants(maps, metallic=0, roughness=0.05)
    assert_constants(baked(lambda t: diffuse_and_glossy(t, 1))[0], metallic=1, base_color=(1, 1, 1))


def test_roughness_is_that_of_the_brighter_highlight(scene):
    def build(tree):
        mirror = node(tree, "BsdfAnisotropic", {0: WHITE, 1: 1})[0]
        return mixed(tree, 0.2, principled(tree, Roughness=0), mirror)

    assert_constants(baked(build)[0], roughness=0.2 / (0.2 + 0.8 * 0.04))


@pytest.mark.parametrize(
    ("kind", "properties"), [("BsdfDiffuse", {}), ("BsdfAnisotropic", {"distribution": "GGX"})]
)
def test_a_rough_shader_is_as_dark_as_in_cycles(scene, kind, properties):
    plane = wear(shaded(lambda tree: node(tree, kind, {0: ORANGE, 1: 0.8}, **properties)[0]))
    found = bake(plane)[0].constants
    scene.world = bpy.data.worlds.new("white")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = WHITE
    theirs = render(scene, 16, samples=64)[7:9, 7:9, :3].mean(axis=(0, 1))
    inputs = {"Base Color": (*found["base_color"], 1), "Specular IOR Level": found["specular"] / 2}
    inputs |= {"Metallic": found["metallic"], "Roughness": found["roughness"]}
    wear(node_material("baked", lambda _: inputs), plane)
    ours = render(scene, 16, samples=64)[7:9, 7:9, :3].mean(axis=(0, 1))
    assert theirs[1] < 0.9 * ORANGE[1]
    assert ours == pytest.approx(theirs, rel=0.08)


def test_transparency_is_alpha_and_leaves_the_colour_whole(scene):
    def build(tree):
        cut = node(tree, "Math", {0: u(tree), 1: 0.5}, operation="GREATER_THAN")[0]
        solid = principled(tree, Base_Color=ORANGE, Metallic=1)
        return mixed(tree, cut, node(tree, "BsdfTransparent")[0], solid)

    maps, warnings = baked(build)
    assert_bytes(maps.images["base_color"][:, :8], (231, 124, 89, 0))
    assert_bytes(maps.images["base_color"][:, 8:], (231, 124, 89, 255))
    assert_constants(maps, metallic=1)
    assert not warnings


def test_light_is_added_to_a_surface_or_takes_its_place(scene):
    def parts(tree):
        return principled(tree, Base_Color=ORANGE), node(tree, "Emission", {0: BLUE, 1: 4})[0]

    added, _ = baked(lambda tree: node(tree, "AddShader", enumerate(parts(tree)))[0])
    assert_constants(added, base_color=ORANGE[:3], emission=(0, 0, 4), specular=1)
    half, _ = baked(lambda tree: mixed(tree, 0.5, *parts(tree)))
    assert_constants(half, base_color=(0.4, 0.1, 0.05), emission=(0, 0, 2), specular=0.5)


@pytest.mark.parametrize(
    ("kind", "inputs", "expected", "warns"),
    [
        ("BsdfGlass", {1: 0.2, 2: 1.7}, {"transmission": 1, "roughness": 0.2, "ior": 1.7}, False),
        ("BsdfMetallic", {1: WHITE}, {"metallic": 1, "base_color": ORANGE[:3]}, False),
        ("BsdfSheen", {}, {"sheen_color": ORANGE[:3], "base_color": (0, 0, 0)}, False),
        ("BsdfTranslucent", {}, {"specular": 0, "base_color": (0.64, 0.04, 0.01)}, True),
        ("SubsurfaceScattering", {}, {"specular": 0, "base_color": ORANGE[:3]}, True),
        ("VolumePrincipled", {"Density": 2}, {"alpha": 1 - np.exp(-2)}, True),
    ],
)
def test_a_lone_shader_sets_its_channels(scene, kind, inputs, expected, warns):
    maps, warnings = baked(lambda tree: node(tree, kind, {0: ORANGE, **inputs})[0])
    assert_constants(maps, **expected)
    assert bool(warnings) == warns


@pytest.mark.parametrize(
    ("kind", "output"),
    [
        ("Fresnel", 0),
        ("LayerWeight", "Facing"),
        ("LightPath", 0),
        ("CameraData", 0),
        ("NewGeometry", "Incoming"),
        ("NewGeometry", "Backfacing"),
        ("TexCoord", "Window"),
        ("VolumeInfo", "Density"),
    ],
)
def test_a_stand_in_is_warned_of_by_material_and_node(scene, kind, output):
    def build(tree):
        return {"Roughness": node(tree, kind, name="Culprit")[output]}

    (warning,) = from_blender(node_material("Paint", build)).warnings
    assert (warning.material, warning.node) == ("Paint", "Culprit")
    assert str(warning).startswith('material "Paint", node "Culprit": ')


def test_an_untraceable_node_is_named_only_if_it_is_used(scene):
    material = node_material("Sky", lambda tree: {"Alpha": node(tree, "TexSky")[0]})
    with pytest.raises(Untraceable, match='material "Sky", node "Sky Texture"'):
        from_blender(material)
    material.node_tree.nodes["Sky Texture"].outputs[0].links[0].is_muted = True
    assert not from_blender(material).warnings
