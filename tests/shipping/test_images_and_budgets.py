"""Images lose only what does not show, and a budget is met."""

import numpy as np
import pytest
from PIL import Image
from shipped_models import clouds, dome, images, one_picture, painted, shipped, texture
from support.models import QUAD_UV, Builder
from support.validator import assert_valid

from shadeloom.edsl.errors import ShadeloomError
from shadeloom.files.png import encode_png
from shadeloom.gltf.document import Document
from shadeloom.gltf.save import save
from shadeloom.gltf.shipping.options import Shipping, parse_bytes
from shadeloom.gltf.shipping.ship import ship

NOISE = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)


def rms(image, pixels):
    return np.sqrt(np.mean((np.asarray(image, float) - pixels) ** 2))


def stored(document):
    return {x["name"]: bytes(document.views[x["bufferView"]]) for x in document.all("images")}


@pytest.mark.parametrize("budget", [None, 36_000])
def test_pixel_art_and_palettes_keep_every_texel(tmp_path, budget):
    b = one_picture(NOISE[:72, :72], name="art", magFilter=9728)
    b.show(b.quad(QUAD_UV * 0 + 0.3, material=painted(b, texture(b, NOISE[:48], "palette"))))
    b.show(dome(b, 3, material=painted(b, texture(b, clouds(0, grain=9), "photo"))))
    found = images(shipped(b, tmp_path, budget=budget)[0])
    assert rms(found["art"], NOISE[:72, :72]) == rms(found["palette"], NOISE[:48]) == 0
    assert found["photo"].format == "WEBP"


def test_a_cut_out_keeps_its_alpha_and_the_colour_under_it(tmp_path):
    pixels = np.dstack([clouds(0), (clouds(1, grain=20)[..., 0] > 128) * np.uint8(255)])
    b = one_picture(pixels)
    b.root["materials"][0]["alphaMode"] = "MASK"
    found = np.asarray(images(shipped(b, tmp_path)[0])["picture"])
    assert (found[..., 3] == pixels[..., 3]).all()
    assert rms(found[..., :3], pixels[..., :3]) < 3
    assert images(shipped(b, tmp_path, None, image="jpeg")[0])["picture"].format == "PNG"
    b.root["materials"][0]["alphaMode"] = "OPAQUE"
    assert images(shipped(b, tmp_path, None, image="jpeg")[0])["picture"].format == "JPEG"


def test_fine_normals_escape_chroma_subsampling_unless_a_quality_is_given(tmp_path):
    pixels = np.dstack([NOISE[..., :2] // 2 + 64, np.full((96, 96), 240, np.uint8)])
    b = Builder()
    b.show(dome(b, material=b.add("materials", normalTexture=texture(b, pixels))))
    assert rms(images(shipped(b, tmp_path)[0])["picture"], pixels) < 1.5
    assert (
        rms(images(shipped(b, tmp_path, image="webp", data_quality=90)[0])["picture"], pixels) > 15
    )


def test_the_dark_channel_of_a_strong_glow_stays_dark(tmp_path):
    glow = (clouds(0)[..., :1] > 128) * (clouds(1, grain=9) * [1, 0.4, 0]).astype(np.uint8)
    b = Builder()
    strong = {"KHR_materials_emissive_strength": {"emissiveStrength": 200}}
    b.show(
        dome(b, material=b.add("materials", emissiveTexture=texture(b, glow), extensions=strong))
    )
    assert np.asarray(images(shipped(b, tmp_path)[0])["picture"])[..., 2].max() == 0


def test_colour_and_data_have_qualities_of_their_own(tmp_path):
    b = one_picture(clouds(0, grain=6), name="color")
    rough = clouds(1, grain=6)
    b.root["materials"][0]["pbrMetallicRoughness"]["metallicRoughnessTexture"] = texture(
        b, rough, "data"
    )
    first = stored(shipped(b, tmp_path, None, image="webp", quality=30, data_quality=95)[0])
    document, _ = shipped(b, tmp_path, None, image="webp", quality=95, data_quality=30)
    assert_valid(tmp_path / "out.glb")
    assert len(first["color"]) * 3 < len(stored(document)["color"])
    assert len(first["data"]) > 3 * len(stored(document)["data"])
    exact = images(shipped(b, tmp_path, None, image="webp", data_quality=100)[0])["data"]
    assert rms(exact, rough) == 0


def test_a_small_jpeg_is_not_compressed_twice_and_deep_grey_is_not_cut_off(tmp_path):
    b = one_picture(clouds(0, grain=30), kind="jpeg")
    grey = (clouds(1)[..., 0] * np.uint16(257)).astype(np.uint16)
    b.show(dome(b, 3, material=painted(b, texture(b, grey, "grey"))))
    document, _ = shipped(b, tmp_path)
    assert stored(document)["picture"] in b.blob
    assert rms(images(document)["grey"], grey[..., None] / 257) < 2


def two_walls(scale):
    b = Builder()
    for k, name in enumerate(("first", "second")):
        look = painted(b, texture(b, clouds(k, grain=10), name))
        b.show(dome(b, 3, material=look), scale=[scale if k else 1] * 3)
    return b


@pytest.mark.parametrize(
    ("profile", "name", "kind"), [("web", "out.glb", "WEBP"), ("unity", "out.gltf", "JPEG")]
)
def test_a_budget_is_met_and_used(tmp_path, profile, name, kind):
    document, said = shipped(two_walls(1), tmp_path, profile, name, budget=25_000)
    assert_valid(tmp_path / name)
    assert 23_000 < sum(path.stat().st_size for path in tmp_path.glob("out*")) <= 25_000
    assert {image.format for image in images(document).values()} == {kind}
    assert "budget of 25 kB" in said.notes[-1]


@pytest.mark.parametrize(
    ("scale", "large", "small"), [(2, "second", "first"), (0.5, "first", "second")]
)
def test_the_bytes_go_to_the_image_that_covers_more(tmp_path, scale, large, small):
    found = stored(shipped(two_walls(scale), tmp_path, budget=25_000)[0])
    assert len(found[large]) > 3 * len(found[small])


def test_the_bytes_go_to_the_channel_that_shows_more(tmp_path):
    b = one_picture(clouds(0, grain=10), name="color")
    pbr = b.root["materials"][0]["pbrMetallicRoughness"]
    pbr["metallicRoughnessTexture"] = texture(b, clouds(0, grain=10), "roughness")
    found = stored(shipped(b, tmp_path, budget=25_000)[0])
    assert len(found["color"]) > 3 * len(found["roughness"])


def test_a_fine_pattern_keeps_the_texels_that_it_needs(tmp_path):
    lines = np.indices((256, 256)).sum(axis=0) % 4 // 2 * 150 + 50
    b = one_picture(np.dstack([lines] * 3).astype(np.uint8) + clouds(0, grain=30) // 8)
    assert images(shipped(b, tmp_path, budget=25_000)[0])["picture"].size == (256, 256)
    assert (tmp_path / "out.glb").stat().st_size < len(b.blob) / 3


def test_a_lightmap_beside_the_file_counts_and_is_compressed(tmp_path):
    b = two_walls(1)
    b.root["materials"][0]["extras"] = {"meshMaps": {"light": {"texCoord": 0}}}
    document = Document(b.json())
    document.mesh_maps = {"light": encode_png(clouds(5, grain=10))}
    path = tmp_path / "a.glb"
    files, _ = save(ship(document, Shipping("web", budget=30_000), path).document, path)
    assert sum(file.stat().st_size for file in files) <= 30_000
    uri = Document.load(path).root["materials"][0]["extras"]["meshMaps"]["light"]["uri"]
    assert uri == "a_light.webp" and Image.open(tmp_path / uri).format == "WEBP"


def test_a_budget_that_is_met_already_changes_nothing(tmp_path):
    b = two_walls(1)
    document, said = shipped(b, tmp_path, None, budget=10**6)
    assert all(data in b.blob for data in stored(document).values()) and not said.notes


def test_a_budget_below_the_geometry_names_what_is_large(tmp_path):
    b = two_walls(1)
    b.show(dome(b, 100), name="Statue")
    with pytest.raises(
        ShadeloomError, match=r"largest parts are Statue \(19,602 triangles\): 59\d kB"
    ):
        shipped(b, tmp_path, None, budget=100_000)
    assert not (tmp_path / "out.glb").exists()


def test_a_budget_that_ruins_the_images_warns(tmp_path):
    assert (
        "visibly lose detail" in shipped(one_picture(NOISE), tmp_path, budget=4000)[1].warnings[0]
    )


def test_sizes_and_mistakes():
    sizes = map(parse_bytes, ["2MB", "120 kB", "1.5MiB", "500k", "900b"])
    assert list(sizes) == [2_000_000, 120_000, 1_572_864, 500_000, 900]
    for text in ("2", "0MB", "-1MB", "MB", "2 TB", "1e9"):
        with pytest.raises(ShadeloomError, match="as 2MB"):
            parse_bytes(text)
    for options in ({"image": "exr"}, {"profile": "unity", "image": "webp"}, {"quality": 0}):
        with pytest.raises(ShadeloomError):
            Shipping(**options)
