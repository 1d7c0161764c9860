"""The same from Blender: what the open file reads, selections, scripts and a kernel's images."""

import os
from pathlib import Path

import pytest
from PIL import Image

bpy = pytest.importorskip("bpy")

from support.blender_scenes import add, node, node_material

from shadeloom import addon

SMALL = {"size": 16, "samples": 1}


@pytest.fixture
def folder(scene, tmp_path):
    addon.register()
    yield tmp_path / "maps"
    addon.remove_from_blender()


def checkered(name):
    plane = add("plane")
    plane.name = plane.data.name = name
    material = node_material("M", lambda tree: {"Base Color": node(tree, "TexChecker")[0]})
    plane.data.materials.append(material)
    return plane


def export(folder, **options):
    assert bpy.ops.shadeloom.export_maps(directory=str(folder), **SMALL, **options) == {"FINISHED"}
    return {path.name for path in folder.glob("*.json")}


def test_an_earlier_sequence_that_the_file_reads_stays(folder):
    checkered("A")
    export(folder, frame_start=1, frame_end=2)
    first, second = sorted(folder.glob("*_base_color.*"))
    bpy.data.images.load(str(first)).source = "SEQUENCE"
    before = [path.stat().st_ino for path in (first, second)]
    export(folder, frame_start=1, frame_end=1)
    assert [path.stat().st_ino for path in (first, second)] == before
    assert len(list(folder.glob("*_base_color_2.*"))) == len(list(folder.glob("*_orm.*"))) == 1


@pytest.mark.parametrize("atlas", [False, True])
def test_selections_share_a_folder(folder, atlas):
    objects = [checkered("A"), checkered("B")]
    for chosen, count in zip(objects * 2, (1, 2, 2, 2), strict=True):
        for each in objects:
            each.select_set(each == chosen)
        assert len(export(folder, selected_only=True, atlas=atlas)) == count


def test_a_scene_is_the_same_input_once_saved_and_its_old_sets_go(folder, shadeloom):
    checkered("A")
    gone = checkered("B")
    both = export(folder)
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("chair.blend"))
    bpy.data.objects.remove(gone)
    chair = export(folder)
    assert len(chair) == 1 and chair < both
    bpy.ops.wm.read_homefile(use_empty=True)
    checkered("A")
    assert len(export(folder) - chair) == 1


def test_a_converted_script_leaves_a_strangers_arrays(scene, shadeloom):
    Image.new("RGB", (2, 2), "red").save("a.png")
    image = bpy.data.images.load(os.path.abspath("a.png"))
    build = lambda tree: {"Base Color": node(tree, "TexImage", image=image)[0]}  # noqa: E731
    add("plane").data.materials.append(node_material("M", build))
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("a.blend"), copy=True)
    Path("m.npz").write_bytes(b"mine")
    for _ in range(2):
        assert "m_2.npz" in shadeloom("convert a.blend --material M -o m.py").out
    assert Path("m.npz").read_bytes() == b"mine"
    shadeloom("emit m.py")


def test_export_gltf_spares_a_side_file_that_is_a_tile_of_an_image(folder):
    checkered("A")
    bpy.ops.shadeloom.export_gltf(filepath=str(folder / "a.gltf"), **SMALL)
    picture = next(folder.glob("*.png"))
    os.link(picture, folder / "tile.1002.png")
    image = bpy.data.images.new("Tiles", 1, 1, tiled=True)
    image.filepath_raw = str(folder / "tile.<UDIM>.png")
    bpy.ops.shadeloom.export_gltf(filepath=str(folder / "a.gltf"), **SMALL)
    assert picture.samefile(folder / "tile.1002.png")
    assert f"{picture.stem}_2.png" in (folder / "a.gltf").read_text()
