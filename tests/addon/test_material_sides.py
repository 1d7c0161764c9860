"""Backfacing and anisotropy, as Cycles renders the scene and as three.js draws its export."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from support import blender_scenes as scenes
from support import browser
from support.blender_scenes import node, node_material
from support.looks import HALF, ROUTES, around, decibels, exported, light, picture, put, warnings
from support.node_materials import shaded
from support.validator import assert_valid

pytestmark = pytest.mark.usefixtures("addon")
SIZE, SUN = 300, 1.0
CARDS, OUTLINED, BRUSHED = [(-2, -2), (0, -2)], (2, -2), [(-1.5, 1), (1.5, 1)]


def printed(tree):
    front = node(tree, "TexImage", image=picture("Front", lambda u, v: [1, 0.3 + v / 2, 0]))[0]
    inputs = {0: node(tree, "NewGeometry")["Backfacing"], 6: front, 7: (0, 0.2, 0.8, 1)}
    return node(tree, "BsdfDiffuse", {0: node(tree, "Mix", inputs, data_type="RGBA")[2]})[0]


def ink(tree):
    clear, line = node(tree, "BsdfTransparent")[0], node(tree, "Emission", {0: (0, 1, 0, 1)})[0]
    front = node(tree, "MixShader", {0: node(tree, "NewGeometry")["Backfacing"], 1: line, 2: clear})
    return node(tree, "MixShader", {0: node(tree, "LightPath")[0], 1: clear, 2: front[0]})[0]


def build():
    card = shaded(printed, "Card")
    put("plane", card, *CARDS[0], size=1.8)
    put("plane", card, *CARDS[1], size=1.8, rotation=(0, np.pi, 0))
    ball = put("uv_sphere", shaded(lambda t: node(t, "BsdfDiffuse")[0]), *OUTLINED, radius=0.6)
    ball.data.materials.append(shaded(ink, "Outline"))
    ball.data.materials[1].cycles.emission_sampling = "NONE"  # or the sun would be noisy
    hull = ball.modifiers.new("Hull", "SOLIDIFY")
    hull.thickness, hull.offset, hull.use_flip_normals, hull.material_offset = 0.3, 1, True, 1
    for place, turns in zip(BRUSHED, (0, 0.125), strict=True):

        def brushed(tree, turns=turns):
            tangent = node(tree, "Tangent", direction_type="UV_MAP")[0]
            inputs = {"Metallic": 1, "Roughness": 0.5, "Anisotropic": 0.8, "Tangent": tangent}
            return inputs | {"Anisotropic Rotation": turns}

        put(
            "uv_sphere",
            node_material("Brushed", brushed),
            *place,
            radius=1.4,
            rotation=(1.57, 0, 0),
        )


def highlight(pixels):
    """Its direction in degrees, and its length and width in pixels."""
    brightness = pixels[..., 0]
    variances, axes = np.linalg.eigh(np.cov(np.nonzero(brightness > brightness.max() / 4)))
    return np.degrees(np.arctan2(*axes[:, 1])), *np.sqrt(variances[::-1])


def test_three_js_shows_the_sides_and_the_highlights_of_cycles(addon, tmp_path):
    build()
    light(addon, sky=0, sun=SUN)
    addon.cycles.max_bounces, addon.cycles.filter_width = 0, 0.01
    source = scenes.render(addon, SIZE, samples=1)
    bpy.data.objects.remove(bpy.data.objects["Sun"])
    addon.shadeloom.size, addon.shadeloom.samples, addon.shadeloom.bake_on_export = 64, 1, True
    before = scenes.snapshot()
    for route in ROUTES:
        glb = exported(route, tmp_path / f"{route}.glb", size=64)
        assert not scenes.changes(before) and not warnings()
        assert not any(glb.named("materials", x).get("doubleSided") for x in ("Card", "Outline"))
    assert_valid(*tmp_path.glob("*.glb"))

    pages = Path(browser.__file__).with_name("pages")
    with browser.serving({"pages": pages, "out": tmp_path}) as address, browser.new_page() as page:
        page.goto(f"{address}/pages/shaded.html")
        page.wait_for_function("window.pictureOf !== undefined")
        drawn = [page.evaluate(f"pictureOf('/out/{x}.glb', {SIZE}, {HALF}, {SUN})") for x in ROUTES]
    for result in np.array(",".join(drawn).split(","), float).reshape(-1, SIZE, SIZE, 4):
        for place in CARDS:
            assert decibels(around(source, *place, 0.8), around(result, *place, 0.8)) > 40
        middle, rim = OUTLINED, (OUTLINED[0] + 0.75, OUTLINED[1])
        for place in (middle, rim):
            assert around(result, *place, 0.05) == pytest.approx(
                around(source, *place, 0.05), abs=0.02
            )
        for place in BRUSHED:
            ours, theirs = (highlight(around(each, *place, 1.2)) for each in (result, source))
            assert abs((ours[0] - theirs[0] + 90) % 180 - 90) < 5
            assert ours[1:] == pytest.approx(theirs[1:], rel=0.15) and ours[1] > 2 * ours[2]


def test_only_faces_whose_back_can_show_are_copied_and_they_keep_their_shape_keys(addon, tmp_path):
    card = shaded(printed, "Card")
    put("cube", card, 2)
    sheet = put("plane", card, -2, rotation=(0, np.pi, 0))
    sheet.shape_key_add()
    sheet.shape_key_add(name="Lift").data[0].co.z = 1
    sheet.data.shape_keys.key_blocks["Lift"].value = 0
    light(addon)
    source = scenes.render(addon, 24, samples=16)
    glb = exported("command", tmp_path / "out.glb", size=64)
    cube, plane = (glb.named("meshes", name)["primitives"][0] for name in ("Cube", "Plane"))
    assert [glb["accessors"][each["indices"]]["count"] for each in (cube, plane)] == [36, 12]
    assert len(plane["targets"]) == 1
    scenes.replace_with_import(addon, glb.path)
    assert decibels(source, scenes.render(addon, 24, samples=16)) > 40
