"""The web profile changes how meshes are stored, and not what they show."""

import copy
import json
import random
from contextlib import suppress

import numpy as np
import pytest
from shipped_models import (
    assert_same_surface,
    clouds,
    dome,
    painted,
    shipped,
    texture,
    triangles,
    untidy,
)
from support.files import slots
from support.models import QUAD, QUAD_UV, Builder, make_maps, wearing
from support.posed import decibels, three_js
from support.validator import assert_valid

from shadeloom.edsl.errors import ShadeloomError
from shadeloom.gltf.accessors import read_floats
from shadeloom.gltf.document import Document
from shadeloom.gltf.read import ModelReader, open_model
from shadeloom.gltf.save import save, to_files
from shadeloom.gltf.shipping.options import Shipping
from shadeloom.gltf.shipping.ship import ship
from shadeloom.gltf.tidy import REPLACED_UV

INSTANCING, POINTER = "EXT_mesh_gpu_instancing", "KHR_animation_pointer"


def names(document):
    return {node.get("name") for node in document.all("nodes")}


def primitives(document):
    return [each for mesh in document.all("meshes") for each in mesh["primitives"]]


def test_three_js_shows_an_untidy_animated_scene_as_before(tmp_path):
    document, _ = shipped(untidy(), tmp_path)
    shipped(untidy(), tmp_path, name="out.gltf")
    save(document, tmp_path / "decoded.glb")  # The validator cannot look into compressed views.
    assert_valid(*(tmp_path / name for name in ("out.glb", "out.gltf", "decoded.glb")))
    assert {"Rotor", "Tip", "Sheared copy"} <= names(document)
    with three_js(tmp_path) as picture:
        start, _ = picture("in.gltf", 128)
        later, calls = picture("in.gltf", 128, 0.7)
        assert decibels(start, later) < 20
        assert decibels(start, picture("out.gltf", 128)[0]) > 38
        found, fewer = picture("out.glb", 128, 0.7)
        assert decibels(later, found) > 38
    assert (calls, fewer) == (20, 8)


def test_every_triangle_keeps_its_place_and_its_front(tmp_path):
    shipped(untidy(), tmp_path)
    assert_same_surface(tmp_path / "in.gltf", tmp_path / "out.glb", 3e-4)


def test_a_mirrored_mesh_keeps_its_bitangents_when_it_is_merged(tmp_path):
    b = Builder()
    look = b.add("materials", normalTexture=b.texture(0)[0])
    b.show(dome(b, 3, material=look))
    b.show(dome(b, 4, material=look), scale=[-2, 1, 1])
    document, _ = shipped(b, tmp_path)
    (merged,) = primitives(document)
    normals, tangents = (
        read_floats(document, merged["attributes"][x]) for x in ("NORMAL", "TANGENT")
    )
    assert (np.cross(normals, tangents[:, :3]) * tangents[:, 3:])[:, 1].min() > 0.8


def test_a_rivet_on_a_vast_ground_and_a_poster_on_a_wall_keep_their_shape(tmp_path):
    b = Builder()
    b.show(b.quad(), scale=[2000] * 3, translation=[-1000, -1000, 0])
    b.show(dome(b), scale=[0.004] * 3, translation=[1, 1, 0.5])
    b.show(dome(b, 9), scale=[0.004] * 3, translation=[900, 900, 0.5])
    b.show(b.quad(), scale=[10] * 3, translation=[0, 0, 3.0003])
    b.show(b.quad(), scale=[8] * 3, translation=[0, 0, 3.0005])
    shipped(b, tmp_path)
    assert_same_surface(tmp_path / "in.gltf", tmp_path / "out.glb", 1e-2)
    heights = np.unique(-triangles(tmp_path / "out.glb")[..., 1])
    assert np.diff(heights[heights > 2]) == pytest.approx([2e-4], rel=0.3)


def test_a_fine_detail_within_a_large_sheet_does_not_collapse(tmp_path):
    b = Builder()
    sheet = dome(b, 60)
    y, x = np.meshgrid(*[np.r_[np.arange(4) * 1e-3, np.linspace(2, 100, 56)]] * 2, indexing="ij")
    points = np.dstack([x, y, 0 * x]).reshape(-1, 3).astype("f4")
    b.show(sheet | {"attributes": {"POSITION": b.accessor(points)}})
    shipped(b, tmp_path)
    corners = triangles(tmp_path / "out.glb")
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 1]
    assert len(areas) == 2 * 59**2 and np.abs(areas).min() > 0.6e-6


@pytest.mark.parametrize(("side", "repeats"), [(4096, 1), (256, 50)])
def test_uvs_are_right_to_a_sixteenth_of_a_texel(tmp_path, side, repeats):
    b = Builder()
    info = texture(b, np.zeros((8, side, 3), np.uint8))
    info["extensions"] = {"KHR_texture_transform": {"scale": [repeats, 1]}}
    b.show(dome(b, uv_scale=-7.3, material=painted(b, info)))
    document, _ = shipped(b, tmp_path)
    uv = read_floats(document, primitives(document)[0]["attributes"]["TEXCOORD_0"])
    errors = np.unique(uv[:, 0]) - np.linspace(-7.3, 0, 12)
    assert 0 < np.abs(errors).max() * side * repeats < 1 / 16 + 0.01


def test_nodes_that_a_program_may_look_up_stay_by_themselves(tmp_path):
    b = Builder()
    for k, name in enumerate(["Wall", "Floor", "Door [1]", "Wheel.L", "Chest"]):
        b.show(dome(b, 3 + k))
        b.root["nodes"][k]["name"] = name
    b.root["nodes"][4]["extras"] = {"loot": 3}
    b.root["scenes"][0]["nodes"].append(b.add("nodes", name="Spawn"))
    document, said = shipped(b, tmp_path, keep=("Door [1]", "Wheel*", "Dor"))
    assert names(document) == {"Merged", "Door [1]", "Wheel.L", "Chest", "Spawn"}
    assert "2 objects merged" in said.notes[0]
    assert len(said.warnings) == 1 and "'Dor'" in said.warnings[0]


def test_scenes_blended_meshes_and_volumes_are_not_merged(tmp_path):
    b = Builder()
    glass = {"KHR_materials_volume": {"thicknessFactor": 1}, "KHR_materials_transmission": {}}
    looks = [b.add("materials", alphaMode="BLEND"), b.add("materials", extensions=glass)]
    for k in range(4):
        b.show(dome(b, 3 + k, material=looks[k % 2]), scale=[k + 1] * 3)
    b.show(dome(b, 8))
    b.add("scenes", nodes=[b.add("nodes", mesh=b.add("meshes", primitives=[dome(b, 9)]))])
    document, _ = shipped(b, tmp_path)
    assert len(document.all("meshes")) == 6 and "Merged" not in names(document)


def test_variants_and_animated_materials_survive_renumbering(tmp_path):
    b = Builder()
    b.add("materials", name="Unused")
    red, lit = b.add("materials", name="Red"), painted(b, texture(b, clouds(0, 16)), name="Lit")
    variants = {"KHR_materials_variants": {"mappings": [{"material": lit, "variants": [0]}]}}
    for k in range(2):
        b.show(dome(b, 3 + k, material=red, extensions=copy.deepcopy(variants)))
    b.root["nodes"][moved := b.show(dome(b, 5, material=red))]["name"] = "Moved"
    keys = {"input": b.accessor(np.arange(4, dtype="f4")), "output": b.accessor(QUAD)}
    pointers = [
        "/materials/0/emissiveFactor",
        f"/materials/{lit}/emissiveFactor",
        f"/nodes/{moved}/scale",
    ]
    targets = [{"path": "pointer", "extensions": {POINTER: {"pointer": x}}} for x in pointers]
    b.add("animations", samplers=[keys], channels=[{"sampler": 0, "target": x} for x in targets])
    b.root["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "Night"}]}}
    b.root["extensionsUsed"] = [*variants, POINTER]
    document, _ = shipped(b, tmp_path)
    assert_valid(tmp_path / "out.glb")
    channels = document.root["animations"][0]["channels"]
    steps = [each["target"]["extensions"][POINTER]["pointer"].split("/") for each in channels]
    assert [document.root[x[1]][int(x[2])]["name"] for x in steps] == ["Lit", "Moved"]
    (merged,) = (each for each in primitives(document) if "extensions" in each)
    (mapping,) = merged["extensions"]["KHR_materials_variants"]["mappings"]
    assert document.root["materials"][mapping["material"]]["name"] == "Lit"
    assert set(merged["attributes"]) == {"POSITION", "NORMAL", "TEXCOORD_0"}


@pytest.mark.parametrize(
    ("uv", "name", "stays"),
    [(QUAD_UV, "", True), (QUAD_UV * 3, "", False), (QUAD_UV, REPLACED_UV, False)],
)
def test_an_unread_second_uv_set_stays_only_if_it_may_be_a_lightmaps(tmp_path, uv, name, stays):
    b = Builder()
    quad = b.quad()
    quad["attributes"]["TEXCOORD_1"] = b.accessor(uv, name=name)
    b.show(quad)
    (found,) = primitives(shipped(b, tmp_path)[0])
    assert set(found["attributes"]) - {"POSITION", "NORMAL"} == (
        {"TEXCOORD_0", "TEXCOORD_1"} if stays else set()
    )


def test_occlusion_on_a_third_uv_set_takes_the_place_of_replaced_uvs(tmp_path):
    b = Builder()
    quad = b.quad(material=b.add("materials", occlusionTexture=b.texture(0)[0] | {"texCoord": 2}))
    quad["attributes"]["TEXCOORD_1"] = b.accessor(QUAD_UV, name=REPLACED_UV)
    quad["attributes"]["TEXCOORD_2"] = b.accessor(QUAD_UV / 2)
    b.show(quad)
    document, said = shipped(b, tmp_path, "unity")
    assert document.root["materials"][0]["occlusionTexture"]["texCoord"] == 1 and not said.warnings
    assert read_floats(document, primitives(document)[0]["attributes"]["TEXCOORD_1"]).max() == 0.5


def test_an_unknown_extension_keeps_the_meshes_as_they_are(tmp_path):
    b = untidy()
    b.root["extensionsUsed"].append("ACME_physics")
    document, said = shipped(b, tmp_path)
    assert len(document.all("nodes")) == len(b.root["nodes"])
    assert "ACME_physics" in said.warnings[0]
    assert "EXT_texture_webp" in document.root["extensionsRequired"]


def test_a_node_that_is_its_own_ancestor_is_refused(tmp_path):
    b = Builder()
    b.show(b.quad(), children=[0])
    with pytest.raises(ShadeloomError, match="own ancestor"):
        shipped(b, tmp_path)


def test_points_lines_and_strips_pass_through(tmp_path):
    b = Builder()
    for mode in (0, 1, 5):
        b.show(b.quad(mode=mode) | {"indices": b.accessor(np.array([3, 2, 1, 0, 1, 3], "u1"))})
    document, _ = shipped(b, tmp_path)
    assert_valid(tmp_path / "out.glb")
    for primitive in primitives(document):
        assert read_floats(document, primitive["indices"]).ravel().tolist() == [3, 2, 1, 0, 1, 3]
        assert (read_floats(document, primitive["attributes"]["POSITION"]) == QUAD).all()


def test_a_web_file_is_baked_again(tmp_path):
    shipped(untidy(), tmp_path)
    wearing(tmp_path / "out.glb", make_maps(varying=["base_color"])).save(tmp_path / "again.glb")
    assert_valid(tmp_path / "again.glb")
    assert_same_surface(tmp_path / "in.gltf", tmp_path / "again.glb", 3e-4)
    assert b"meshopt" not in (tmp_path / "again.glb").read_bytes()


@pytest.mark.parametrize("holder", ["node", "instances", "skin"])
def test_a_material_sees_quantised_positions_and_uvs_in_their_own_units(tmp_path, holder):
    b = Builder()
    info = b.texture(0)[0] | {
        "extensions": {"KHR_texture_transform": {"scale": [0xFFFF / 4095] * 2}}
    }
    quad = b.quad(material=painted(b, info))
    points = b.view((np.pad(QUAD, ((0, 0), (0, 1))) * 8192).astype("u2").tobytes(), byteStride=8)
    quad["attributes"]["POSITION"] = b.accessor((QUAD * 8192).astype("u2"), bufferView=points)
    quad["attributes"]["TEXCOORD_0"] = b.accessor((QUAD_UV * 4095).astype("u2"), normalized=True)
    scale = np.full((1, 3), 3 / 8192, "f4")
    if holder == "skin":
        bind = b.accessor(np.diag([*scale[0], 1]).astype("f4").reshape(1, 16))
        b.show(quad, skin=b.add("skins", joints=[b.add("nodes")], inverseBindMatrices=bind))
    elif holder == "instances":
        b.show(quad, extensions={INSTANCING: {"attributes": {"SCALE": b.accessor(scale)}}})
    else:
        b.show(quad, scale=scale[0].tolist())
    b.root["extensionsUsed"] = ["KHR_mesh_quantization", "KHR_texture_transform"]
    reader = ModelReader(open_model(b.save(tmp_path / "in.gltf")), (), 0)
    assert np.ptp(reader.geometry(0).positions, axis=0) == pytest.approx([3, 0, 3])
    uv = read_floats(reader.document, primitives(reader.document)[0]["attributes"]["TEXCOORD_0"])
    assert uv == pytest.approx(QUAD_UV)
    save(reader.document, tmp_path / "out.glb")
    assert_same_surface(tmp_path / "in.gltf", tmp_path / "out.glb", 1e-5)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_file_is_shipped_or_refused(tmp_path):
    seeds = range(40)
    shipped(untidy(), tmp_path, name="out.gltf")
    texts = [(tmp_path / name).read_text() for name in ("in.gltf", "out.gltf")]
    junk, finished = [None, "", "VEC2", [], {}, [1], -1, 0, 1, 3, 0.5, 1e38, 5121, 1 << 31], 0
    for seed in seeds:
        dice, root = random.Random(seed), json.loads(texts[seed % 2])
        owner, key = dice.choice(list(slots(root)))
        owner[key] = copy.deepcopy(dice.choice(junk))
        options = Shipping(dice.choice(["web", "web", "godot", "unity"]))
        with suppress(ShadeloomError):
            to_files(
                ship(Document(root, tmp_path), options, tmp_path / "a.glb").document,
                tmp_path / "a.glb",
            )
            finished += 1
    assert 0.05 < finished / len(seeds) < 0.8
