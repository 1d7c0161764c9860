"""What a bake takes from a whole glTF scene: places, tiles, shadows and high-poly meshes."""

import numpy as np
import pytest
from support.models import QUAD, QUAD_UV, Builder, Glb
from support.scene_probes import clock, hillside, shadow
from support.validator import assert_valid

from shadeloom import cache
from shadeloom.bake.job import Settings
from shadeloom.bake.outputs import write_folder
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.geometry import packing
from shadeloom.gltf.bake import Model

SMALL = Settings(32, 32, samples=1)


def saved(baked, path):
    assert_valid(*baked.save(path))
    return Glb(path)


def lookup(glb, primitive, place=(1 / 3, 1 / 3, 1 / 3)):
    """Occlusion, roughness and metallic at a place in the first triangle, as a viewer finds it."""
    info = glb.root["materials"][primitive["material"]]["occlusionTexture"]
    sampler = glb.root["samplers"][glb.root["textures"][info["index"]]["sampler"]]
    uv = np.dot(place, glb.corners(primitive, "TEXCOORD_0")[:3])
    uv = uv % 1 if sampler["wrapS"] == 10497 else uv.clip(0, 0.999)
    picture = glb.picture(info)
    return picture[tuple((uv[::-1] * len(picture)).astype(int))] / 255


def shown(glb, node):
    return glb.root["meshes"][glb.root["nodes"][node]["mesh"]]["primitives"]


def test_instances_part_where_the_material_reads_their_place(tmp_path):
    b = Builder()
    b.show(b.quad())
    for height in (4, 4, 0):
        b.root["scenes"][0]["nodes"].append(b.add("nodes", mesh=0, translation=[0, height, 0]))
    glb = saved(Model(b.save(tmp_path / "a.gltf")).bake(clock, {}, SMALL), tmp_path / "a.glb")
    assert [node["mesh"] for node in glb.root["nodes"]] == [0, 1, 1, 0]
    heights = [lookup(glb, shown(glb, node)[0])[0] * 8 for node in (0, 1)]
    assert heights == pytest.approx([1 / 3, 4 + 1 / 3], abs=0.05)
    assert (
        len({mesh["primitives"][0]["attributes"]["POSITION"] for mesh in glb.root["meshes"]}) == 1
    )

    b.root["extensionsUsed"] = ["EXT_mesh_gpu_instancing"]
    copies = {"attributes": {"TRANSLATION": b.accessor(QUAD)}}
    b.root["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": copies}
    (warning,) = Model(b.save(tmp_path / "a.gltf")).bake(clock, {}, SMALL).warnings
    assert "instances share one bake" in warning


def test_udim_tiles_and_other_squares_keep_their_uvs(tmp_path):
    b = Builder()
    uv = np.vstack([QUAD_UV * 0.8 + 0.1, QUAD_UV * 0.8 + (1.1, -0.9)]).astype("f4")
    corners = np.array([0, 1, 2, 2, 1, 3], "u2")
    attributes = {"POSITION": np.vstack([QUAD, QUAD + 4]), "TEXCOORD_0": uv}
    attributes = {name: b.accessor(values) for name, values in attributes.items()}
    b.show({"attributes": attributes, "indices": b.accessor(np.append(corners, corners + 4))})
    b.show(b.quad(QUAD_UV - 3, 2), name="aside")
    baked = Model(b.save(tmp_path / "a.gltf")).bake(clock, {}, SMALL)
    assert list(baked.sets) == ["thing.1001", "thing.1012", "aside"] and not baked.new_uvs
    glb = saved(baked, tmp_path / "a.glb")
    primitives = [*shown(glb, 0), *shown(glb, 1)]
    assert [lookup(glb, each)[0] * 8 - 1 / 3 for each in primitives] == pytest.approx(
        [0, 4, 2], abs=0.06
    )
    assert np.array_equal(glb.corners(primitives[1], "TEXCOORD_0"), uv[corners + 4])
    names = {path.name for path in write_folder(baked.sets, tmp_path / "maps")}
    assert {"thing_orm.1001.png", "thing_orm.1012.png", "thing.1012.json", "aside_orm.png"} <= names


def test_scale_moves_into_a_morphing_mesh_only_for_a_normal_map(tmp_path):
    b = Builder()
    node = b.show(b.quad(targets=[{"POSITION": b.accessor(QUAD)}]), scale=[-2, 3, 1])
    times = b.accessor(np.array([0, 1], "f4"))
    outputs = (b.accessor(np.array(x, "f4")) for x in ([0, 1], [(-2, 3, 1), (1, 1, 1)]))
    targets = ({"node": node, "path": path} for path in ("weights", "scale"))
    channels = [{"sampler": k, "target": target} for k, target in enumerate(targets)]
    samplers = [{"input": times, "output": output} for output in outputs]
    b.add("animations", channels=channels, samplers=samplers)
    model = Model(b.save(tmp_path / "a.gltf"))
    baked = model.bake(hillside, {}, SMALL)
    glb = saved(baked, tmp_path / "a.glb")
    parent, child = glb.root["nodes"]
    assert parent == {"scale": [-2, 3, 1], "children": [1]}
    assert [c["target"]["node"] for c in glb.root["animations"][0]["channels"]] == [1, 0]
    (primitive,) = shown(glb, 1)
    for table in (primitive["attributes"], primitive["targets"][0]):
        assert glb.array(table["POSITION"]) * child["scale"] == pytest.approx(QUAD)
    red = baked.sets["thing"].images["base_color"][16, :, 0].astype(int)
    assert (np.diff(red) > 0).all()  # Generated coordinates still grow with U.
    assert saved(model.bake(clock, {}, SMALL), tmp_path / "b.glb").root["nodes"] == b.root["nodes"]


def test_density_sizes_each_set(tmp_path):
    b = Builder()
    b.show(b.quad())
    b.show(b.quad(), scale=[3, 3, 3])
    baked = Model(b.save(tmp_path / "a.gltf"), density=16).bake(clock, {}, SMALL)
    assert [len(maps.images["orm"]) for maps in baked.sets.values()] == [16, 64]


def two_quads(folder):
    b = Builder()
    b.show(b.quad())
    b.show(b.quad(), translation=[0, 1, 0])
    return b.save(folder / "a.gltf")


def test_a_model_is_laid_out_once_and_each_bake_saves_its_own_file(monkeypatch, tmp_path):
    layouts, search = [], packing._pack
    monkeypatch.setattr(packing, "_pack", lambda *given: layouts.append(0) or search(*given))
    cache.clear()
    model = Model(two_quads(tmp_path), atlas=True)
    first, second, third = (
        model.bake(clock, {}, Settings(32, 32, samples=1, frame=frame)) for frame in (2, 5, 2)
    )
    assert len(layouts) == 1
    assert first.files("a.glb") == third.files("a.glb") != second.files("a.glb")
    assert second.sets["Atlas"].constants["roughness"] == 0.5


def test_occlusion_sees_other_nodes_but_not_other_scenes(tmp_path):
    b = Builder()
    b.show(b.quad())
    lid = b.show(b.quad(), translation=[0.5, -50, 0.01], scale=[100, 100, 100])
    glb = saved(Model(b.save(tmp_path / "a.gltf")).bake(shadow, {}, SMALL), tmp_path / "a.glb")
    assert lookup(glb, shown(glb, 0)[0], (0, 0.9, 0.1))[0] < 0.05
    assert lookup(glb, shown(glb, 0)[0], (0.5, 0.1, 0.4))[0] > 0.95
    b.root["scenes"] = [{"nodes": [0]}, {"nodes": [lid]}]
    alone = Model(b.save(tmp_path / "a.gltf")).bake(shadow, {}, SMALL)
    assert alone.sets["thing"].constants["occlusion"] == 1


def test_a_high_poly_mesh_gives_its_surface_and_is_left_out(tmp_path):
    b = Builder()
    tilt = [0, np.sin(0.1), 0, np.cos(0.1)]
    b.show(b.quad(None), name="high", rotation=tilt, translation=[-0.1, -0.1, 0.1], scale=[1.2] * 3)
    b.show(b.quad(), name="low")
    b.show(b.quad(), name="wall", translation=[-5, -5, -0.05], scale=[10, 10, 10])
    source = b.save(tmp_path / "a.gltf")
    baked = Model(source, high_poly=["high"], reach=0.3).bake(clock, {}, SMALL)
    assert baked.notes == ("node_1 takes the surface of high",) and not baked.warnings
    normal = baked.sets["low"].images["normal"][16, 16, :3] / 127.5 - 1
    assert normal == pytest.approx([np.sin(0.2), 0, np.cos(0.2)], abs=0.01)
    assert "normal" in baked.sets["wall"].constants
    glb = saved(baked, tmp_path / "a.glb")
    assert [mesh["name"] for mesh in glb.root["meshes"]] == ["low", "wall"]
    assert [node.get("mesh") for node in glb.root["nodes"]] == [None, 0, 1]
    with pytest.raises(ShadeloomError, match="no node or mesh 'hihg'"):
        Model(source, high_poly=["hihg"]).bake(clock, {}, SMALL)
    b.root["nodes"][0]["translation"] = [0, 0, 50]
    with pytest.raises(ShadeloomError, match="within reach of the high-poly high"):
        Model(b.save(source), high_poly=["high"]).bake(clock, {}, SMALL)


def test_vertex_colours_need_no_uvs_and_replace_the_old_ones(tmp_path):
    b = Builder()
    quad = b.quad(None)
    quad["attributes"]["COLOR_0"] = b.accessor(QUAD)
    b.show(quad, translation=[0, 4, 0])
    baked = Model(b.save(tmp_path / "a.gltf")).bake_vertices(clock, {}, Settings(frame=3))
    glb = saved(baked, tmp_path / "a.glb")
    (primitive,) = shown(glb, 0)
    x, up, _ = glb.corners(primitive, "POSITION").T
    color = np.column_stack([x / 4 + 0.5, 0 * x + 0.5, up / 4 + 0.5]) * (up[:, None] + 4) / 8
    expected = np.column_stack([color, x / 4 + 0.5])
    assert glb.corners(primitive, "COLOR_0") == pytest.approx(expected, abs=1e-5)
    assert set(primitive["attributes"]) == {"POSITION", "NORMAL", "COLOR_0", "_COLOR_0"}
    (material,) = glb.root["materials"]
    factors = {"baseColorFactor": [1] * 4, "metallicFactor": 0, "roughnessFactor": 0.3}
    assert material["pbrMetallicRoughness"] == factors and material["alphaMode"] == "BLEND"
    assert not baked.sets and not baked.warnings and "images" not in glb.root
