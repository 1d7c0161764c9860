"""three.js shows the normals of exports as they were baked, under any UVs and any scale."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from support import blender_scenes as scenes
from support import browser, scene_probes
from support.blender_exports import export
from support.validator import assert_valid

from shadeloom.bake.job import Settings
from shadeloom.gltf.bake import bake_model

pytestmark = pytest.mark.usefixtures("addon")
SCALES = [(1, 1, 1), (1.5, 0.5, 3), (-1, 1, 1), (0.6, -1.4, 1), (-1, -1, 1), (-0.5, 1.5, 2)]
PLACES = [(x * 4 - 4, y * 4 - 2) for y in range(2) for x in range(3)]
SIZE, HALF = 96, 6


def panels():
    """Each has one mirrored island, and a scale of its own. The last has a child, too."""
    for place, scale in zip(PLACES, SCALES, strict=True):
        grid = scenes.add("grid", x_subdivisions=2, y_subdivisions=1, location=(*place, 0))
        uv = scenes.get_uv(grid.data) * (0.5, 1)
        uv[4:, 0] = 1.2 - uv[4:, 0]
        scenes.set_uv(grid.data, uv)
        grid.scale, grid.rotation_euler.z = scale, 0.4
    bpy.ops.object.empty_add()
    bpy.context.object.parent = grid


def test_normals_point_the_right_way_and_colours_stay_in_place(addon, tmp_path):
    panels()
    material = f"{scene_probes.__file__}:hillside"
    names = "blend.glb", "atlas.glb", "gltf.glb"
    export(tmp_path / names[0], material=material, size=64)
    export(tmp_path / names[1], material=material, size=64, atlas=True)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "bare.glb"))
    model = bake_model(tmp_path / "bare.glb", scene_probes.hillside, {}, Settings(64, 64, 1))
    model.save(tmp_path / names[2])
    assert_valid(*(tmp_path / name for name in names))

    pages = Path(browser.__file__).with_name("pages")
    with browser.serving({"pages": pages, "out": tmp_path}) as address, browser.new_page() as page:
        page.goto(f"{address}/pages/normals.html")
        page.wait_for_function("window.normalsOf !== undefined")
        pictures = [page.evaluate(f"normalsOf('/out/{name}', {SIZE}, {HALF})") for name in names]
    expected = np.array([-0.5, 0.75, 1]) / np.linalg.norm([-0.5, 0.75, 1])
    area = sum(4 * abs(x * y) for x, y, _ in SCALES) * (SIZE / 2 / HALF) ** 2
    for name, picture in zip(names, pictures, strict=True):
        pixels = np.reshape(picture, (-1, 4))
        normals = pixels[pixels[:, 3] > 0, :3] / 127.5 - 1
        assert len(normals) == pytest.approx(area, rel=0.03), name  # Back faces are not drawn.
        assert np.abs(normals - expected).max() < 0.02, name

    def emitted(tree):
        position = {0: scenes.node(tree, "TexCoord")["Object"], 1: (0.25,) * 3, 2: (0.5,) * 3}
        color = scenes.node(tree, "VectorMath", position, operation="MULTIPLY_ADD")[0]
        return {"Emission Color": color, "Emission Strength": 1}

    for mesh in bpy.data.meshes:
        mesh.materials.append(scenes.node_material("Source", emitted))
    source = scenes.render(addon)
    for name in names:
        scenes.replace_with_import(addon, tmp_path / name)
        assert np.abs(scenes.render(addon) - source)[source[..., 3] == 1].mean() < 0.004, name
