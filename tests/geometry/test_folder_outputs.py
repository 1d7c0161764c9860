import importlib.util
import json

import numpy as np
import pytest
from PIL import Image
from support.models import make_maps

from shadeloom.bake.outputs import OutputFormat, write_folder
from shadeloom.edsl.errors import ShadeloomError

HEIGHT = np.linspace(-0.002, 0.001, 64, dtype=np.float32).reshape(8, 8)
MAPS = make_maps(varying=["alpha", "emission"], scales={"emission": 4}, height=HEIGHT)


@pytest.fixture
def oiio():
    if importlib.util.find_spec("bpy"):
        import bpy

        getattr(bpy.utils, "expose_bundled_modules", tuple)()
    return pytest.importorskip("OpenImageIO")


def written(folder, maps=MAPS, **form):
    paths = write_folder({"a/b": maps}, folder, OutputFormat(**form))
    description = json.loads((folder / "a_b.json").read_text())
    files = {name: folder / entry["file"] for name, entry in description["maps"].items()}
    assert set(folder.iterdir()) == set(paths) == {*files.values(), folder / "a_b.json"}
    return files, description


def read(path):
    return np.array(Image.open(path))[::-1]


def test_the_default_is_gltfs_packing_with_a_description(tmp_path):
    files, description = written(tmp_path)
    assert list(files) == ["base_color", "orm", "normal", "emission", "height"]
    assert (read(files["base_color"]) == MAPS.images["base_color"]).all()
    assert (read(files["normal"]) == MAPS.images["normal"][..., :3]).all()
    assert (description["version"], description["name"]) == (1, "a/b")
    assert description["scales"] == {"emission": 4} and description["constants"]["ior"] == 1.5
    low, high = description["maps"]["height"]["range"]
    assert np.allclose(low + read(files["height"]) / 0xFFFF * (high - low), HEIGHT, atol=1e-7)


def test_engine_packings(tmp_path):
    orm, green = MAPS.images["orm"], MAPS.images["normal"][..., 1]
    unity, unreal, godot, separate = (
        written(tmp_path / name, packing=name)[0]
        for name in ("unity", "unreal", "godot", "separate")
    )
    mask = read(unity["mask"])
    assert (mask[..., :2] == orm[..., [2, 0]]).all() and (mask[..., 3] == 255 - orm[..., 1]).all()
    assert (read(unreal["normal"])[..., 1] == 255 - green).all()
    assert (read(godot["normal"])[..., 1] == green).all()
    assert (read(godot["orm"]) == orm[..., :3]).all()
    assert (read(separate["roughness"]) == orm[..., 1]).all()


def test_exr_is_linear_and_holds_height_in_scene_units(tmp_path, oiio):
    maps = make_maps(dtype=np.uint16, height=HEIGHT)
    maps.images["base_color"][:] = 188 * 257
    files, _ = written(tmp_path, maps, image="exr")
    pixels = {name: oiio.ImageBuf(str(path)).get_pixels()[::-1] for name, path in files.items()}
    assert np.allclose(pixels["base_color"], 0.503, atol=1e-3)
    assert np.allclose(pixels["orm"], maps.images["orm"][..., :3] / 0xFFFF, atol=1e-7)
    assert (pixels["height"][..., 0] == HEIGHT).all()


@pytest.mark.parametrize(("image", "tolerance"), [("jpeg", 4), ("webp", 0)])
def test_data_survives_jpeg_and_webp(tmp_path, image, tolerance):
    files, _ = written(tmp_path, image=image, quality=100)
    assert Image.open(files["base_color"]).format == image.upper()
    assert np.abs(read(files["orm"]) - MAPS.images["orm"][..., :3].astype(int)).max() <= tolerance
    alpha = np.atleast_3d(read(files["alpha"]))[..., 0].astype(int)
    assert np.abs(alpha - MAPS.images["base_color"][..., 3]).max() <= tolerance


def test_webp_keeps_noisy_data_exactly_at_the_lowest_quality(tmp_path):
    maps = make_maps()
    noise = np.random.default_rng(1).integers(0, 256, (2, 8, 8, 3), np.uint8)
    maps.images["orm"][..., :3], maps.images["normal"][..., :3] = noise
    files, _ = written(tmp_path, maps, image="webp", quality=1)
    assert (read(files["orm"]) == noise[0]).all() and (read(files["normal"]) == noise[1]).all()


def test_names_never_collide(tmp_path):
    maps = make_maps(varying=["clearcoat_normal"])
    paths = write_folder({"a": maps, "A": maps, "a_clearcoat": maps}, tmp_path)
    assert len({path.name.lower() for path in paths}) == 15


@pytest.mark.parametrize(
    "form",
    [{"image": "gif"}, {"normals": "up"}, {"quality": 0}, {"image": "jpeg", "packing": "unity"}],
)
def test_a_format_that_cannot_be_written_is_refused_at_once(form):
    with pytest.raises(ShadeloomError, match=r"must be|write PNG"):
        OutputFormat(**form)
