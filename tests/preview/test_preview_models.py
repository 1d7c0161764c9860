"""What a glTF file says of its look, on a square that faces the camera."""

import io

import numpy as np
import pytest
from PIL import Image
from support.models import QUAD, QUAD_UV, Builder

from shadeloom import ShadeloomError, preview
from shadeloom.preview import Camera, Light, Lighting, renderer

HEAD_ON = Lighting(studio=0, lights=(Light(direction=(0, 1, 0)),))
UNLIT = {"KHR_materials_unlit": {}}
MATTE = {"KHR_materials_specular": {"specularFactor": 0}}
RED, GREEN, BLUE, WHITE = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)


def add_material(builder, color=(1, 1, 1, 1), texture=None, **more):
    core = {"baseColorFactor": list(color), "metallicFactor": 0}
    core |= {"baseColorTexture": texture} if texture else {}
    return builder.add("materials", pbrMetallicRoughness=core, **more)


def add_texture(builder, pixels, form="png", **sampler):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, form, lossless=True)
    image = builder.add("images", bufferView=builder.view(file.getvalue()), mimeType="image/png")
    return {
        "index": builder.add("textures", source=image, sampler=builder.add("samplers", **sampler))
    }


@pytest.fixture
def draw(tmp_path):
    def draw(builder, lighting=HEAD_ON, size=32, backend="wgpu"):
        scene = preview.read_model(builder.save(tmp_path / "model.gltf"))
        options = {"camera": Camera(0, 0), "lighting": lighting, "samples": 1, "backend": backend}
        return preview.render(scene, size, **options).linear[::-1]

    return draw


def quarters(picture):
    """Top left, top right, bottom left and bottom right."""
    return picture[10::11, 10::11, :3].reshape(4, 3)


def transform(**fields):
    return {"extensions": {"KHR_texture_transform": fields}}


@pytest.mark.parametrize(
    ("use", "sampler", "wanted"),
    [
        ({}, {}, [RED, GREEN, BLUE, WHITE]),
        ({"texCoord": 1}, {}, [RED, BLUE, GREEN, WHITE]),
        (transform(offset=[0.5, 0]), {}, [GREEN, RED, WHITE, BLUE]),
        (transform(offset=[0, 0.5]), {"wrapT": 33071}, [BLUE, WHITE, BLUE, WHITE]),
        (transform(offset=[1, 1]), {"wrapS": 33648}, [GREEN, RED, WHITE, BLUE]),
        (transform(scale=[0.5, 1]), {}, [RED, RED, BLUE, BLUE]),
        (transform(rotation=np.pi / 2), {}, [BLUE, RED, WHITE, GREEN]),
    ],
)
def test_textures_lie_as_the_file_says(draw, use, sampler, wanted):
    builder, pixels = Builder(), np.array([[RED, GREEN], [BLUE, WHITE]], "u1") * 255
    texture = add_texture(builder, pixels, magFilter=9728, **sampler) | use
    quad = builder.quad(material=add_material(builder, texture=texture, extensions=UNLIT))
    quad["attributes"]["TEXCOORD_1"] = builder.accessor(QUAD_UV[:, ::-1].copy())
    builder.show(quad)
    np.testing.assert_allclose(quarters(draw(builder)), wanted, atol=1e-4)


@pytest.mark.parametrize(
    ("form", "level"),
    [("png", np.uint16(188 * 257)), ("jpeg", np.uint8(188)), ("webp", np.uint8(188))],
)
def test_colour_is_factor_times_texture_times_vertex_colour(draw, form, level):
    builder = Builder()
    texture = add_texture(builder, np.full((8, 8), level), form)
    quad = builder.quad(material=add_material(builder, (1, 0.5, 1, 1), texture, extensions=UNLIT))
    quad["attributes"]["COLOR_0"] = builder.accessor(np.tile(np.float32([1, 1, 0.2]), (4, 1)))
    builder.show(quad)
    np.testing.assert_allclose(draw(builder)[16, 16], (0.503, 0.2515, 0.1006, 1), atol=1e-3)


@pytest.mark.parametrize(
    ("front", "wanted"),
    [
        ({}, RED),
        ({"alphaMode": "BLEND"}, (0.25, 0, 0.75)),
        ({"alphaMode": "MASK"}, BLUE),
        ({"alphaMode": "MASK", "alphaCutoff": 0.2}, RED),
    ],
)
def test_alpha_shows_what_lies_behind(draw, front, wanted):
    builder = Builder()
    near = add_material(builder, (*RED, 0.25), extensions=UNLIT, **front)
    far = add_material(builder, (*BLUE, 1), extensions=UNLIT)
    builder.show(builder.quad(material=near), builder.quad(shift=(0, 0, -0.1), material=far))
    picture = draw(builder)
    np.testing.assert_allclose(picture[16, 16], (*wanted, 1), atol=1e-5)
    assert not picture[0].any()


def test_thin_glass_tints_what_lies_behind(draw):
    builder = Builder()
    glass = MATTE | {"KHR_materials_transmission": {"transmissionFactor": 1}}
    near = add_material(builder, (1, 0.5, 0, 1), extensions=glass)
    far = add_material(builder, extensions=MATTE, emissiveFactor=[0, 0.5, 0])
    builder.show(builder.quad(material=near), builder.quad(shift=(0, 0, -0.1), material=far))
    np.testing.assert_allclose(draw(builder)[16, 16], (1, 0.75, 0, 1), atol=1e-4)


def test_lamps_fall_off_and_cast_shadows(draw, backend):
    builder = Builder()
    builder.show(builder.quad(material=add_material(builder, extensions=MATTE)))

    def lit_by(*lights):
        return draw(builder, Lighting(studio=0, lights=lights), 33, backend)[..., 0]

    place, forwards = (0.5, -2, 0.5), (0, 1, 0)
    assert lit_by(Light(direction=(0, 1, -1)))[16, 16] == pytest.approx(0.5**0.5, abs=1e-4)
    assert lit_by(Light(position=place), Light(position=place))[16, 16] == pytest.approx(0.5, 1e-4)
    spot = lit_by(Light(position=place, direction=forwards, cone=(4, 8)))
    assert spot[16, 16] == pytest.approx(0.25, 1e-4) and spot[16, 25] == 0 < spot[16, 21] < 0.2
    assert not lit_by(Light(direction=(0, -1, 0))).any()
    builder.show(builder.quad(material=0), translation=[0, 0.5, 0.2], scale=[1, 0.5, 1])
    shadowed = lit_by(Light(direction=(0, 1, -1)))
    assert shadowed[18, 16] == 0 and shadowed[25, 16] > 0.7


def test_a_mirrored_node_is_lit_from_its_front(draw):
    builder = Builder()
    builder.show(builder.quad(material=add_material(builder, extensions=MATTE)), scale=[-1, 2, 1])
    np.testing.assert_allclose(draw(builder)[16, 16], 1, atol=1e-4)


def test_bands_of_pixels_join_without_a_trace(draw, monkeypatch):
    builder = Builder()
    builder.show(builder.quad(material=add_material(builder, extensions=MATTE)))
    bulb = Lighting(studio=0, lights=(Light(position=(0.2, -0.5, 0.3)),))
    whole = draw(builder, bulb, (40, 30))
    monkeypatch.setattr(renderer, "_BAND", 500)
    np.testing.assert_array_equal(draw(builder, bulb, (40, 30)), whole)


@pytest.mark.parametrize(
    "material",
    [
        {"pbrMetallicRoughness": {"baseColorFactor": [1, 1]}},
        {"pbrMetallicRoughness": {"roughnessFactor": "high"}},
        {"pbrMetallicRoughness": {"roughnessFactor": None}},
        {"emissiveFactor": 1},
        {"emissiveFactor": [1e300, 0, 0]},
        {"alphaMode": "CLEAR"},
    ],
)
def test_a_malformed_material_is_named(draw, material):
    builder = Builder()
    builder.show(builder.quad(material=builder.add("materials", **material)))
    with pytest.raises(ShadeloomError, match=r"model\.gltf: .*/materials/0"):
        draw(builder)


def test_what_cannot_be_shown_is_said(draw, tmp_path):
    builder = Builder()
    builder.show({"attributes": {"POSITION": builder.accessor(QUAD)}, "mode": 0})
    with pytest.raises(ShadeloomError, match="no triangles"):
        draw(builder)
    pearl = add_material(builder, extensions={"KHR_materials_iridescence": {}})
    builder.show(builder.quad(material=pearl))
    warnings = preview.read_model(builder.save(tmp_path / "pearl.gltf")).warnings
    assert warnings == ("KHR_materials_iridescence is not shown",)
    junk = builder.add("textures", source=builder.add("images", bufferView=builder.view(b"junk")))
    builder.show(builder.quad(material=add_material(builder, texture={"index": junk})))
    with pytest.raises(ShadeloomError, match="/images/0 is not a PNG"):
        draw(builder)
