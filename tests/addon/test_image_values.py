"""Image files as parameters give what Blender's own images do."""

import bpy
import numpy as np
import pytest
from PIL import Image
from support.blender_scenes import add, texels
from support.sidebar import color_map, control, new_text, plane_with

from shadeloom import ShadeloomError, Vec4
from shadeloom.addon import bundled
from shadeloom.addon.scripting import scene_inputs, sources
from shadeloom.files.image_files import ImageFile
from shadeloom.files.png import encode_png

pytestmark = pytest.mark.usefixtures("addon")

NUMBERS = np.random.default_rng(0).random((3, 5, 4))
BYTES, WORDS = (NUMBERS * 255).astype(np.uint8), (NUMBERS * 65535).astype(np.uint16)
SCRIPT = """from shadeloom import *

@material
def photo(sh, s: Surface, picture: Image) -> PBR:
    return PBR(base_color=picture.sample(s.uv, "nearest").rgb)
"""


def by_blender(kind):
    def save(path):
        image = bpy.data.images.new("made", 5, 3, float_buffer=True)
        image.pixels.foreach_set(
            np.dstack([NUMBERS[..., :3] * 4, np.ones((3, 5))]).ravel().tolist()
        )
        image.file_format = kind
        image.save(filepath=str(path))

    return save


FILES = {
    "rgba.png": Image.fromarray(BYTES).save,
    "grey.png": Image.fromarray(BYTES[..., 0]).save,
    "palette.png": Image.fromarray(BYTES[..., :3]).quantize(8).save,
    "grey16.png": Image.fromarray(WORDS[..., 0]).save,
    "rgb16.png": lambda path: path.write_bytes(encode_png(WORDS[..., :3])),
    "rgba16.png": lambda path: path.write_bytes(encode_png(WORDS)),
    "grey16.tif": Image.fromarray(WORDS[..., 0]).save,
    "rgb16.tif": by_blender("TIFF"),
    "rgb.tga": Image.fromarray(BYTES[..., :3]).save,
    "light.exr": by_blender("OPEN_EXR"),
    "light.hdr": by_blender("HDR"),
}


@pytest.mark.parametrize("is_data", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_what_the_sidebar_does(tmp_path, name, is_data):
    FILES[name](tmp_path / name)
    file = ImageFile(str(tmp_path / name), is_data)
    expected = scene_inputs.image_texels(scene_inputs.load_image(file), Vec4._layout)
    assert scene_inputs.file_texels(file, Vec4._layout) == pytest.approx(expected, abs=1e-4)


def test_operators_take_a_file(tmp_path, monkeypatch):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    Image.fromarray(np.uint8([[(200, 0, 0)], [(0, 100, 0)]])).save(tmp_path / "photo.png")
    new_text(SCRIPT, "photo.py")
    add("plane")
    options = {"material": "text:photo.py", "size": 32, "samples": 1}
    with pytest.raises(RuntimeError, match="photo needs an image for 'picture'"):
        bpy.ops.shadeloom.bake(**options)
    with pytest.raises(RuntimeError, match="no image at"):
        bpy.ops.shadeloom.bake(values="picture=//other.png", **options)
    bpy.ops.shadeloom.bake(values="picture=//photo.png", **options)
    bottom, top = texels(color_map())[[4, 28], 4, :3].tolist()
    assert (bottom, top) == ([0, 100, 0], [200, 0, 0])
    assert "photo.png" not in bpy.data.images
    monkeypatch.chdir(tmp_path)
    assert sources.lasting_values("a=1; picture=photo.png") == f"a=1;picture={tmp_path}/photo.png"
    plane_with("text:photo.py", "picture=//photo.png")
    assert tuple(control("picture").image.size) == (1, 2)


def test_a_colour_tiff_keeps_its_16_bits_or_is_refused(tmp_path):
    bundled.expose("OpenImageIO")
    oiio = pytest.importorskip("OpenImageIO")

    def read(pixels, **attributes):
        spec, path = oiio.ImageSpec(5, 3, 4, "uint16"), str(tmp_path / "deep.tif")
        for name, value in attributes.items():
            spec[name] = value
        file = oiio.ImageOutput.create(path)
        assert file.open(path, spec) and file.write_image(pixels) and file.close()
        return ImageFile(path, is_data=True).texels(Vec4._layout)[::-1] * 65535

    for compression in ("none", "lzw"):
        straight = {"oiio:UnassociatedAlpha": 1, "compression": compression}
        assert read(WORDS, **straight) == pytest.approx(WORDS, abs=0.01)
    quarter = np.dstack([WORDS[..., :3] // 4, np.full((3, 5), 16384, np.uint16)])
    assert read(quarter)[..., :3] == pytest.approx(WORDS[..., :3], abs=4)
    with pytest.raises(ShadeloomError, match="interleaved"):
        read(WORDS, **{**straight, "compression": "none", "planarconfig": "separate"})
