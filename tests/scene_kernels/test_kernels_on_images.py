"""Images into and out of kernels, with their colour spaces."""

import io

import bpy
import numpy as np
import pytest
from kernel_scenes import get, image, pixels
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from support.blender_scenes import add, node, node_material

BYTES = np.random.default_rng(2).integers(0, 256, (4, 6, 4))


def packed(name):
    return Image.open(io.BytesIO(bpy.data.images[name].packed_file.data))


def test_colour_is_encoded_and_data_is_not_and_both_survive_saving(run, tmp_path):
    run("fill", width=6, height=4)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    for name in ("color", "data"):
        assert_allclose(pixels(name), np.broadcast_to((0.5, 0.5, 0.5, 1), (4, 6, 4)), atol=1e-4)
    assert packed("color").getpixel((0, 0)) == (188, 188, 188)
    assert packed("data").getpixel((0, 0)) == 32768


@pytest.mark.parametrize("is_data", [False, True])
def test_a_copy_has_the_same_bytes_and_space(run, is_data):
    source = image("source", BYTES / 255, is_data=is_data)
    run("copy_image")
    assert_array_equal(np.asarray(packed("out"))[::-1], BYTES)
    assert bpy.data.images["out"].colorspace_settings.name == source.colorspace_settings.name


def test_floats_beyond_one_are_kept_and_alpha_becomes_straight(run):
    straight = (BYTES + 1) / (16, 16, 16, 256)
    stored = np.dstack([straight[..., :3] * straight[..., 3:], straight[..., 3]])
    source = image("source", stored, float_buffer=True)
    run("copy_image")
    assert_allclose(pixels("out"), straight, rtol=1e-6)
    assert bpy.data.images["out"].colorspace_settings.name == source.colorspace_settings.name


def test_an_image_reaches_a_mesh_as_linear_colour(run):
    mesh = add("plane").data
    image("Wood", BYTES / 255)
    run("paint", "source=Wood", domain="CORNER")
    stored = mesh.attributes.new("reference", "BYTE_COLOR", "CORNER")
    for item, texel in zip(stored.data, BYTES[[0, 0, -1, -1], [0, -1, -1, 0]], strict=True):
        item.color_srgb = texel / 255
    assert_allclose(get(mesh, "color"), get(mesh, "reference"), atol=1e-6)


def test_a_result_takes_the_place_of_its_namesake_and_a_users_image_is_kept(run):
    wood = image("Wood", BYTES / 255)
    material = node_material("M", lambda tree: {0: node(tree, "TexImage", image=wood)[0]})
    for size in ((3, 2), (1, 1)):
        run("half_size", "source=Wood; out=Wood")
        shown = material.node_tree.nodes["Image Texture"].image
        assert (shown.name, tuple(shown.size)) == ("Wood", size)
        assert bpy.data.images.keys() == ["Wood", "Wood (before)"]
    assert_allclose(pixels("Wood (before)") * 255, BYTES, atol=1e-4)


def test_painting_that_was_saved_on_a_result_outlasts_the_next_run(run):
    run("fill", width=2)
    painted = bpy.data.images["color"]
    painted.pixels[:4] = 1, 0, 0, 1
    painted.pack()
    assert not painted.is_dirty
    run("fill", width=2)
    assert bpy.data.images.keys() == ["color", "color (before)", "data"]
    assert_allclose(pixels("color (before)")[0, 0], (1, 0, 0, 1), atol=1e-4)


def test_frames_are_packed_one_by_one(run):
    run("fill", "rate=0.25", width=2, frames="2-3")
    found = [pixels(f"color_000{frame}")[0, 0, 0] for frame in (2, 3)]
    assert_allclose(found, (0.5, 0.75), atol=1e-4)


def test_frames_in_a_folder_are_one_sequence_of_one_format(run, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    run("fill", "color=../é & b", width=2, frames="1-3", directory="//frames")
    names = [f"{a}_000{n}.{b}" for a, b in (("data", "png"), ("é_b", "exr")) for n in (1, 2, 3)]
    assert sorted(path.name for path in (tmp_path / "frames").iterdir()) == names
    sequence = bpy.data.images["../é & b"]
    stored = sequence.filepath.replace("\\", "/")  # Blender writes the system's separator.
    assert (sequence.source, stored) == ("SEQUENCE", "//frames/é_b_0001.exr")
    assert bpy.data.images.load(str(tmp_path / "frames" / names[-1])).pixels[0] == 1.5


def test_images_in_a_folder_replace_only_their_own_unedited_files(run, tmp_path):
    (tmp_path / "color_0001.exr").write_bytes(b"mine")
    run("fill", width=2, frames="1-3", directory=str(tmp_path))
    Image.new("RGB", (2, 2)).save(tmp_path / "data_0003.png")
    bpy.data.batch_remove([bpy.data.images["color"], bpy.data.images["data"]])
    for frames in ("1-1", "4-4"):
        run("fill", "rate=0", width=2, frames=frames, directory=str(tmp_path))
    names = ["color_0001.exr", "color_0001.png", "color_0004.png"]
    names += ["data_0001.png", "data_0003.png", "data_0004.png"]
    assert sorted(path.name for path in tmp_path.iterdir()) == names
    assert (tmp_path / "color_0001.exr").read_bytes() == b"mine"
    assert Image.open(tmp_path / "data_0001.png").convert("RGB").size == (2, 2)
