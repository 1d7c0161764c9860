"""Mesh maps of Blender's scenes, and cages, against Cycles and closed forms."""

import json

import bpy
import numpy as np
import pytest
from PIL import Image
from support import blender_scenes as scenes
from support.blender_exports import bake, export
from support.command import call
from support.mask_scenes import cycles_bake

pytestmark = pytest.mark.usefixtures("addon")


def export_maps(folder, **options):
    options = {"size": 32, "samples": 1} | options
    assert bpy.ops.shadeloom.export_maps(directory=str(folder), **options) == {"FINISHED"}


def read(folder, stem, name):
    """A map's values, bottom row first."""
    entry = json.loads((folder / f"{stem}.json").read_text())["maps"][name]
    texels = np.array(Image.open(folder / entry["file"]))[::-1]
    low, high = np.array(entry.get("range", (0, 1)))
    return low + texels / np.iinfo(texels.dtype).max * (high - low)


def test_constant_twins_each_get_the_occlusion_that_cycles_finds(tmp_path):
    paint = scenes.node_material("Paint")
    floor = scenes.add("plane")
    floor.data.materials.append(paint)
    twin = floor.copy()
    twin.name, twin.location.x = "Twin", 2
    bpy.context.scene.collection.objects.link(twin)
    scenes.add("ico_sphere", radius=0.5, location=(0.7, 0.2, 0.6))
    before = scenes.snapshot()
    export_maps(tmp_path, maps={"ao"}, ao_distance=2)
    assert not scenes.changes(before)
    shader = next(each for each in paint.node_tree.nodes if each.type == "BSDF_PRINCIPLED")
    found = scenes.node(paint.node_tree, "AmbientOcclusion", {"Distance": 2})["AO"]
    scenes.feed(shader.inputs["Emission Color"], found)
    shader.inputs["Emission Strength"].default_value = 1
    for obj in (floor, twin):
        ours = read(tmp_path, f"{obj.name}_Paint", "ao")
        assert np.abs(ours - cycles_bake(obj, 32, 16, type="EMIT")[0][..., 0]).mean() < 0.012
        assert ours.min() < 0.9
        assert np.abs(read(tmp_path, f"{obj.name}_Paint", "orm")[..., 0] - ours).max() < 1.1 / 255


def test_tiles_share_a_range_and_slots_keep_their_ids_under_one_script(tmp_path):
    grid = scenes.add("grid", x_subdivisions=2, y_subdivisions=1)
    uv = scenes.get_uv(grid.data) * (2, 1)
    uv[4:, 0] += 1
    scenes.set_uv(grid.data, uv)
    for name in ("Left", "Right"):
        grid.data.materials.append(scenes.node_material(name))
    grid.data.polygons[1].material_index = 1
    export_maps(tmp_path, maps={"id", "position"}, material="concrete")
    centres = (np.arange(32) + 0.5) / 32
    for number, name in enumerate(("Left", "Right")):
        stem = f"Grid_concrete.{1001 + 2 * number}"
        assert read(tmp_path, stem, "position")[5, :, 0] == pytest.approx(
            centres + number - 1, abs=0.01
        )
        colors = json.loads((tmp_path / f"{stem}.json").read_text())["maps"]["id"]["colors"]
        assert len(set(colors.values())) == 2
        assert (read(tmp_path, stem, "id") * 255 == [*bytes.fromhex(colors[name][1:])]).all()


def caged():
    """Rays from the cage lean, and start between two high-poly sheets."""
    low, cage = scenes.add("plane"), scenes.add("plane", location=(0.5, 0, 1))
    sheet = scenes.add("plane", size=8, location=(0, 0, 0.5))
    above = scenes.add("plane", size=8, location=(0, 0, 1.5))
    low.name, cage.name, sheet.name, above.name = "Low", "Cage", "Sheet", "Above"
    sheet.data.materials.append(scenes.coordinate_material())
    scenes.select(low)
    return {"high_poly": "Sheet;Above", "reach": 2, "cage": "Cage"}


def assert_caged(folder, stem):
    found, centres = read(folder, stem, "position"), (np.arange(32) + 0.5) / 16 - 1
    assert found[..., 2] == pytest.approx(0.5, abs=0.01)
    assert found[7, :, 0] == pytest.approx(centres + 0.25, abs=0.04)


def test_rays_start_on_the_cage_and_run_through_the_surface(tmp_path, capfd):
    options = caged()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "all.glb"))
    export_maps(tmp_path / "blend", maps={"position"}, **options)
    assert_caged(tmp_path / "blend", "Low_plain")
    line = "--high-poly Sheet --high-poly Above --reach 2 --cage Cage --maps position --size 32"
    call(capfd, f"bake {line} --samples 1 -o", tmp_path / "gltf", tmp_path / "all.glb")
    assert_caged(tmp_path / "gltf", "Plane")

    glb = export(tmp_path / "low.glb", maps={"position"}, **options)
    assert [node["name"] for node in glb["nodes"] if "mesh" in node] == ["Low"]
    entry = glb["materials"][0]["extras"]["meshMaps"]["position"]
    (low, high), texels = np.array(entry["range"]), np.array(Image.open(tmp_path / entry["uri"]))
    assert (low + texels / 255 * (high - low))[..., 2] == pytest.approx(0.5, abs=0.01)


def test_a_bake_remembers_its_cage_and_refuses_another_shape(tmp_path):
    options = caged()
    bake("", **options)
    export_maps(tmp_path, maps={"position"}, selected_only=True)
    assert_caged(tmp_path, "Low_plain")
    scenes.add("cube").name = "Box"
    with pytest.raises(RuntimeError, match="cage Box has the faces of no low-poly object"):
        export(tmp_path / "low.glb", **options | {"cage": "Box"})
