"""Mesh maps of glTF files, against closed forms. No material is named, and none is replaced."""

import io
import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.command import call
from support.models import QUAD, QUAD_UV, Builder, Glb
from support.validator import assert_valid

from shadeloom.bake.mesh_maps.mending import stitch

FACING_X = [0, np.sqrt(0.5), 0, np.sqrt(0.5)]  # turns a quad from facing Z
GAPS = 0.0, 0.5  # between a wall and each of two floors


@pytest.fixture
def shadeloom(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    return partial(call, capfd)


def beside_a_wall(distance, reach):
    """The share of a floor's sky that an endless wall leaves open."""
    t = np.clip(distance / reach, 0, 1)
    return 1 - (np.arccos(t) - t * np.sqrt(1 - t * t)) / np.pi


def floors(**material):
    """One quad with a tiled image, shown twice. Only its skin stands the wall up."""
    model = Builder()
    texture, png = model.texture(1)
    tiled = model.add("materials", pbrMetallicRoughness={"baseColorTexture": texture}, **material)
    model.show(model.quad(QUAD_UV * 9, material=tiled), name="floor", translation=[GAPS[0], 0, 0])
    twin = model.add("nodes", mesh=0, translation=[GAPS[1], 2, 0])
    wall = model.quad(None)
    wall["attributes"]["JOINTS_0"] = model.accessor(np.zeros((4, 4), "u1"))
    wall["attributes"]["WEIGHTS_0"] = model.accessor(np.eye(4, dtype="f4")[[0] * 4])
    wall["targets"] = [{"POSITION": model.accessor(QUAD * np.float32(8))}]
    joint = model.add("nodes", rotation=FACING_X, translation=[0, -3, 4])
    model.show(wall, name="wall", skin=model.add("skins", joints=[joint]), weights=[1])
    model.root["scenes"][0]["nodes"] += [twin, joint]
    return model, png


def across(glb, primitive, uv_set, picture, steps):
    """A picture's values along the middle of a quad, at these shares of its width."""
    points = np.column_stack([glb.corners(primitive, "POSITION")[:, :2], np.ones(6)])
    uv = glb.corners(primitive, f"TEXCOORD_{uv_set}")
    wanted = np.column_stack([steps, np.full(len(steps), 0.5), np.ones(len(steps))])
    at = wanted @ np.linalg.lstsq(points, uv, rcond=None)[0] * picture.shape[1::-1]
    return picture[at[:, 1].astype(int), at[:, 0].astype(int)]


def test_each_place_of_a_mesh_is_occluded_in_its_own_way_and_keeps_its_image(shadeloom):
    model, png = floors()
    grey = io.BytesIO()
    Image.new("RGB", (2, 2), (204, 0, 0)).save(grey, "png")
    image = model.add("images", bufferView=model.view(grey.getvalue()), mimeType="image/png")
    model.root["materials"][0]["occlusionTexture"] = {"index": model.add("textures", source=image)}
    model.save(Path("in.gltf"))
    shadeloom("bake in.gltf -o out.glb --maps ao --ao-distance 1.5 --size 256 --strict")
    assert_valid(Path("out.glb"))
    glb, steps = Glb(Path("out.glb")), np.linspace(0.1, 0.9, 9)
    for node, gap in zip(glb.root["nodes"][:2], GAPS, strict=True):
        (primitive,) = glb.root["meshes"][node["mesh"]]["primitives"]
        material = glb.root["materials"][primitive["material"]]
        assert material["occlusionTexture"]["texCoord"] == 1
        found = across(glb, primitive, 1, glb.picture(material["occlusionTexture"]), steps) / 255
        assert found == pytest.approx(0.8 * beside_a_wall(gap + steps, 1.5), abs=0.025)
        color = glb.root["textures"][material["pbrMetallicRoughness"]["baseColorTexture"]["index"]]
        assert glb.view(glb.root["images"][color["source"]]["bufferView"]) == png
        assert glb.corners(primitive, "TEXCOORD_0").max() == 9


def test_other_maps_lie_beside_the_file_which_owns_them(shadeloom):
    model, _ = floors()
    floor = model.root["meshes"][0]["primitives"][0]["attributes"]
    floor["TEXCOORD_1"] = model.accessor(QUAD_UV * 5)
    model.root["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["texCoord"] = 1
    model.save(Path("in.gltf"))
    Path("out_id.png").write_bytes(b"an artist's")
    bake = "bake in.gltf -o out.glb --size 64 --maps"
    assert "out_id_2.png in place of out_id.png" in shadeloom(f"{bake} id,world_normal").err
    assert_valid(Path("out.glb"))
    glb = Glb(Path("out.glb"))
    (primitive,) = glb.root["meshes"][glb.root["nodes"][0]["mesh"]]["primitives"]
    material = glb.root["materials"][primitive["material"]]
    assert material["pbrMetallicRoughness"]["baseColorTexture"]["texCoord"] == 2
    assert glb.corners(primitive, "TEXCOORD_2").max() == 5
    entry = material["extras"]["meshMaps"]["world_normal"]
    picture = np.array(Image.open(entry["uri"]))
    up = across(glb, primitive, entry["texCoord"], picture, [0.5])[0]
    assert up == pytest.approx([127.5, 0, 127.5], abs=1)  # glTF's Z is Blender's -Y.
    shadeloom(f"{bake} id")
    assert sorted(each.name for each in Path().glob("*.png")) == ["out_id.png", "out_id_2.png"]
    assert Path("out_id.png").read_bytes() == b"an artist's"


def test_a_ball_has_the_maps_of_its_formulas(shadeloom):
    maps = "curvature,thickness,world_normal,position"
    shadeloom(f"bake sphere -o maps --size 64 --samples 1 --maps {maps}")
    described = json.loads(Path("maps/sphere.json").read_text())["maps"]

    def values(name):
        assert described[name]["color_space"] == "data"
        texels = np.array(Image.open(Path("maps", described[name]["file"])))
        low, high = np.array(described[name]["range"])
        return (low + texels / np.iinfo(texels.dtype).max * (high - low))[8:-8]

    radius = described["position"]["range"][1][2]
    assert values("position") == pytest.approx(values("world_normal") * radius, abs=0.02 * radius)
    assert np.linalg.norm(values("position"), axis=2) == pytest.approx(radius, rel=0.02)
    assert values("thickness") == pytest.approx(0.94 * 2 * radius, rel=0.04)
    assert values("curvature") == pytest.approx(1 / radius, rel=0.06)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--maps ao,shine", "no map 'shine'"),
        ("--maps light", "needs a .blend"),
        ("--maps ao --light-samples 4", "needs --maps light"),
        ("--maps ao --ao-distance -1", "above 0"),
        ("--maps ao --cage Cage", "--high-poly"),
    ],
)
def test_wrong_options_are_named(shadeloom, options, complaint):
    assert complaint in shadeloom(f"bake cube -o out.glb {options}", status=2).err
    assert not list(Path().iterdir())


def test_stitching_closes_a_seam_but_not_a_crease():
    corners = QUAD[[[0, 1, 2], [2, 1, 3]]]
    uv = np.array([[(2, 2), (14, 2), (2, 14)], [(18, 14), (30, 2), (30, 14)]]) / (32, 16)
    image = np.where(np.arange(32) < 16, 1.0, 2.0)[None, :, None].repeat(16, axis=0)
    normals = np.tile([0.0, 0, 1], (2, 3, 1))
    closed = stitch(image, corners, normals, uv)[..., 0]
    assert closed[7:9, 7:9].mean() == pytest.approx(closed[7:9, 23:25].mean(), abs=0.01)
    assert (closed[2, 2], closed[13, 29]) == (1, 2)
    normals[1] = 0, 1, 0
    assert np.array_equal(stitch(image, corners, normals, uv), image)
