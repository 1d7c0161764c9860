"""Baked light against Cycles' own render, in three.js, and against closed forms."""

import json
import tempfile
import time
from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image
from support import blender_scenes as scenes
from support import browser
from support.blender_exports import export
from support.validator import assert_valid

from shadeloom.addon import actions, tasks
from shadeloom.addon.baking.request import BakeRequest
from shadeloom.bake.job import Settings
from shadeloom.edsl.errors import Cancelled
from shadeloom.plan.options import MeshMapOptions

SIZE = 48


def matte(color):
    inputs = {"Base Color": (*color, 1), "Specular IOR Level": 0}
    return scenes.node_material("Matte", lambda _: inputs)


def add_sun(strength, tilt=0.0):
    bpy.ops.object.light_add(type="SUN", rotation=(tilt, tilt, 0))
    bpy.context.object.data.energy, bpy.context.object.data.angle = strength, 0.3 * bool(tilt)


@pytest.fixture
def yard(addon):
    """A floor that faces down, and two places of a box that is sunk into it."""
    scenes.add("plane", size=6, rotation=(np.pi, 0, 0)).data.materials.append(matte((0.7,) * 3))
    box = scenes.add("cube", size=1.2, location=(-1, 0, 0.4), rotation=(0, 0, 0.5))
    box.data.materials.append(matte((0.8, 0.2, 0.1)))
    twin = box.copy()
    twin.location.x, twin.rotation_euler.z = 1.2, 3
    addon.collection.objects.link(twin)
    add_sun(2, tilt=0.6)
    addon.world = bpy.data.worlds.new("Sky")
    addon.world.color = 0.05, 0.05, 0.05
    return addon


def test_three_js_shows_what_cycles_renders(yard, tmp_path):
    source = scenes.render(yard, SIZE, samples=64)
    before, names = scenes.snapshot(), ("unlit", "lightmap")
    for name in names:
        options = {"maps": {"light"}, "light_as": name, "light_samples": 8, "size": 128}
        glb = export(tmp_path / f"{name}.glb", strict=True, **options)
        is_unlit = ["KHR_materials_unlit" in x.get("extensions", ()) for x in glb["materials"]]
        assert is_unlit == [name == "unlit"] * 2
    assert not scenes.changes(before)
    assert all("TEXCOORD_1" in each["attributes"] for each in glb.primitives())
    assert_valid(*tmp_path.glob("*.glb"))
    pages = Path(browser.__file__).with_name("pages")
    with browser.serving({"pages": pages, "out": tmp_path}) as address, browser.new_page() as page:
        page.goto(f"{address}/pages/lit.html")
        page.wait_for_function("window.pictureOf !== undefined")
        pictures = [page.evaluate(f"pictureOf('/out/', '{name}.glb', {SIZE})") for name in names]
    for name, picture in zip(names, pictures, strict=True):
        errors = (np.reshape(picture, source.shape) / 255 - source)[source[..., 3] == 1, :3]
        assert np.abs(errors).mean() < 0.01 and abs(errors.mean()) < 0.004, name


def test_a_floor_is_evenly_lit_up_to_a_box_that_stands_in_it(addon, tmp_path):
    scenes.add("plane")
    scenes.add("cube", size=1)
    add_sun(2 * np.pi)
    addon.cycles.max_bounces = 0
    bpy.ops.shadeloom.export_maps(directory=str(tmp_path), size=32, maps={"light"}, light_samples=4)
    entry = json.loads((tmp_path / "Plane_plain.json").read_text())["maps"]["light"]
    light = np.array(Image.open(tmp_path / entry["file"])) / 255 * entry["range"][1]
    assert light[14:18, 14:18].max() < 0.05
    light[9:23, 9:23] = 2  # The box hides 8 to 24, and filtering reaches one texel under it.
    assert light == pytest.approx(2, abs=0.06)


def test_light_as_displayed_has_the_colours_of_a_saved_render(addon, tmp_path):
    scenes.add("plane", size=20).data.materials.append(matte((0.8, 0.3, 0.1)))
    add_sun(9)
    addon.view_settings.view_transform, addon.view_settings.exposure = "AgX", 0.5
    glb = export(tmp_path / "a.glb", maps={"light"}, light_as="display", light_samples=1)
    found = glb.texels(glb["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"])[16, 16]
    scenes.render(addon, 8)
    addon.render.image_settings.file_format, addon.render.dither_intensity = "PNG", 0
    addon.render.image_settings.color_depth = "8"
    bpy.data.images["Render Result"].save_render(str(tmp_path / "render.png"))
    assert found[:3] == pytest.approx(
        Image.open(tmp_path / "render.png").getpixel((4, 4))[:3], abs=2
    )


def test_a_missing_sky_is_named(yard, tmp_path):
    yard.world = bpy.data.worlds.new("Sky")
    if yard.world.node_tree is None:
        yard.world.use_nodes = True
    tree, image = yard.world.node_tree, bpy.data.images.new("Dusk", 1, 1)
    image.source, image.filepath = "FILE", str(tmp_path / "gone.hdr")
    sky = scenes.node(tree, "TexEnvironment", image=image)[0]
    scenes.feed(tree.nodes["Background"].inputs[0], sky)
    with pytest.raises(RuntimeError, match='the image "Dusk" is not at'):
        export(tmp_path / "a.glb", maps={"light"}, strict=True)


def test_cancelling_ends_cycles_and_leaves_nothing(yard, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    light = MeshMapOptions(("light",), light_samples=65536)
    request = BakeRequest(settings=Settings(128, 128, 1), mesh_maps=light)
    task = tasks.Task(actions.export_steps(tmp_path / "out.glb", request, False))
    while not list(tmp_path.glob("*/progress")):  # which Cycles writes as it starts
        assert not task.advance()
        time.sleep(0.01)
    task.cancel()
    with pytest.raises(Cancelled):
        task.advance()
    tasks.stop_all()
    assert not list(tmp_path.iterdir())
