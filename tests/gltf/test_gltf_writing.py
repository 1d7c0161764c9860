import json

import numpy as np
import pytest
from support.models import QUAD, QUAD_UV, Builder, Glb, make_maps, wearing
from support.scene_probes import hillside
from support.validator import assert_valid

from shadeloom.bake.job import Settings
from shadeloom.bake.maps import MAPS
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.files.writing import write_files
from shadeloom.geometry.uv_check import uv_problems
from shadeloom.gltf.bake import Model
from shadeloom.gltf.document import Document
from shadeloom.gltf.finish import add_tangents
from shadeloom.gltf.save import to_files

EXTRAS = {"empty": [], "nothing": None, "blank": "", "deep": {"a": {}}, "é": 0}


def dressed(source, maps=None, atlas=False):
    return wearing(source, maps or make_maps(varying=["base_color", "normal"]), atlas=atlas)


def as_glb(model):
    return Glb(*model.files("a.glb").values())


def material_for(**settings):
    glb = as_glb(dressed("plane", make_maps(**settings)))
    (material,) = glb.root["materials"]
    return material, glb


def rigged():
    """A skinned, morphed, animated strip with no normals and no usable UVs, and its company."""
    b = Builder()
    (old, old_png), (kept, kept_png) = b.texture(1), b.texture(2)
    bent = QUAD + np.array([(0, 0, 0)] * 3 + [(0, 0, 3)], "f4")
    attributes = {
        "POSITION": b.accessor(bent),
        "TEXCOORD_0": b.accessor(QUAD_UV * 3),
        "COLOR_0": b.accessor(QUAD),
        "JOINTS_0": b.accessor(np.array([(k % 2, 0, 0, 0) for k in range(4)], "u1")),
        "WEIGHTS_0": b.accessor(np.array([(255, 0, 0, 0)] * 4, "u1"), normalized=True),
        "_ID": b.accessor(
            np.arange(4, dtype="u1"),
            bufferView=b.view(np.arange(4, dtype="u4").tobytes(), byteStride=4),
        ),
    }
    strip = {"attributes": attributes, "mode": 5, "targets": [{"POSITION": b.accessor(bent * 2)}]}
    strip["material"] = b.add(
        "materials",
        emissiveTexture=old,
        doubleSided=True,
        extras=EXTRAS,
        extensions={"KHR_materials_unlit": {}},
    )
    b.show(strip | {"extras": [1, None]}, skin=b.add("skins", joints=[1, 2]), extras=EXTRAS)
    b.add("nodes", children=[2], camera=0)
    b.add("nodes", extensions={"KHR_lights_punctual": {"light": 0}})
    b.root["scenes"][0]["nodes"].append(1)
    b.show(b.quad(mode=1, material=b.add("materials", emissiveTexture=kept)), name="lines")
    b.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1})
    b.add(
        "animations",
        channels=[{"sampler": 0, "target": {"node": 2, "path": "translation"}}],
        samplers=[{"input": b.accessor(np.arange(4, dtype="f4")), "output": b.accessor(QUAD)}],
    )
    b.root["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    b.root["extensionsUsed"] = ["KHR_lights_punctual", "KHR_materials_unlit"]
    return b, bent, old_png, kept_png


@pytest.mark.parametrize("stranger", [False, True])
def test_everything_but_the_material_survives(tmp_path, stranger):
    b, bent, old_png, kept_png = rigged()
    if stranger:
        b.root["extensionsUsed"].append("ACME_data")
        b.root["extensions"]["ACME_data"] = {"view": b.view(b"keep"), "none": None}
    source = b.save(tmp_path / "in.gltf")
    model = dressed(source)
    assert "out-of-range" in model.notes[0] and model.new_uvs
    model.save(tmp_path / "out.glb")
    model.save(tmp_path / "a & é.GLTF")
    assert_valid(source, tmp_path / "out.glb", tmp_path / "a & é.GLTF")
    glb = Glb(tmp_path / "out.glb")
    for name in ("nodes", "scenes", "skins", "cameras", "extensions"):
        assert glb.root[name] == b.root[name]
    assert (glb.array(glb.root["animations"][0]["samplers"][0]["output"]) == QUAD).all()
    strip, lines = (mesh["primitives"][0] for mesh in glb.root["meshes"])
    assert glb.corners(strip, "_ID")[:, 0].tolist() == [0, 1, 2, 1, 3, 2]
    ids = glb.array(strip["attributes"]["_ID"])[:, 0]
    assert len(ids) == 6 and strip["extras"] == [1, None]
    expected = {"POSITION": bent, "TEXCOORD_1": QUAD_UV * 3, "_COLOR_0": QUAD}
    for name, values in expected.items():
        assert (glb.array(strip["attributes"][name]) == values[ids]).all()
    assert "COLOR_0" not in strip["attributes"]
    assert (glb.array(strip["attributes"]["JOINTS_0"])[:, 0] == ids % 2).all()
    assert (glb.array(strip["targets"][0]["POSITION"]) == bent[ids] * 2).all()
    assert not uv_problems(glb.corners(strip, "TEXCOORD_0"), np.arange(6).reshape(2, 3))
    material = glb.root["materials"][strip["material"]]
    assert material["doubleSided"] and material["extras"] == EXTRAS and "extensions" not in material
    assert lines["mode"] == 1 and "TANGENT" not in lines["attributes"]
    assert glb.picture(glb.root["materials"][lines["material"]]["emissiveTexture"]).shape[0] == 32
    assert kept_png in glb.blob and old_png not in glb.blob
    if stranger:
        assert glb.view(glb.root["extensions"]["ACME_data"]["view"]) == b"keep"
    else:
        assert glb.root["extensionsUsed"] == ["KHR_lights_punctual"]
    assert dressed(source).files("a.glb") == model.files("a.glb")


def test_sound_uvs_are_kept_and_primitives_share_maps_where_they_can(tmp_path):
    b = Builder()
    half = QUAD_UV * (0.4, 1)
    b.show(b.quad(half), b.quad(1 - half, 2), b.quad(shift=4), b.quad(None, 6))
    b.root["scenes"][0]["nodes"].append(b.add("nodes", mesh=0))
    model = dressed(b.save(tmp_path / "a.gltf"))
    assert list(model.sets) == ["thing", "thing_2", "thing_3"]
    assert "missing" in model.notes[0] and "instances" in model.notes[1]
    glb = as_glb(model)
    (mesh,) = glb.root["meshes"]
    assert [primitive["material"] for primitive in mesh["primitives"]] == [0, 0, 1, 2]
    assert (glb.array(mesh["primitives"][2]["attributes"]["TEXCOORD_0"]) == QUAD_UV).all()
    assert len(glb.root["images"]) == 2  # Equal pictures are stored once.


def test_an_atlas_gives_one_material_and_room_by_world_area(tmp_path):
    b = Builder()
    b.show(b.quad())
    b.show(b.quad(), scale=[3, 3, 3])
    glb = as_glb(
        Model(b.save(tmp_path / "a.gltf"), atlas=True).bake(hillside, {}, Settings(32, 32, 1))
    )
    small, large = (glb.corners(m["primitives"][0], "TEXCOORD_0") for m in glb.root["meshes"])
    assert len(glb.root["materials"]) == 1
    assert np.ptp(large[:, 0]) / np.ptp(small[:, 0]) == pytest.approx(3, rel=1e-3)
    assert not uv_problems(np.vstack([small, large]), np.arange(12).reshape(4, 3))


def test_wrong_bounds_are_corrected(tmp_path):
    b = Builder()
    b.show(b.quad())
    b.root["accessors"][1]["max"] = [9, 9, 9]
    model = dressed(b.save(tmp_path / "a.gltf"))
    assert as_glb(model).root["accessors"][1]["max"] == [0, 0, 1]
    assert "wrong bounds" in model.notes[0]


def test_cramped_uvs_are_kept_with_a_warning(tmp_path):
    b = Builder()
    b.show(b.quad(QUAD_UV / 16))
    model = dressed(b.save(tmp_path / "a.gltf"))
    assert not model.new_uvs and "under 1%" in model.warnings[0]


def test_the_inputs_buffer_is_never_replaced(tmp_path):
    dressed("cube").save(tmp_path / "a.gltf")
    model = dressed((tmp_path / "a.gltf").rename(tmp_path / "b.gltf"))
    before = (tmp_path / "a.bin").read_bytes()
    assert tmp_path / "a_2.bin" in model.save(tmp_path / "a.gltf")
    assert (tmp_path / "a.bin").read_bytes() == before
    model.save(tmp_path / "b.gltf")
    dressed(tmp_path / "b.gltf").save(tmp_path / "b.gltf")
    assert assert_valid(tmp_path / "b.gltf")["issues"]["numInfos"] == 0


def test_constant_channels_are_factors():
    material, glb = material_for(base_color=(0.8, 0.2, 0.1), metallic=1.0, emission=(4, 2, 0))
    assert "images" not in glb.root and material["alphaMode"] == "OPAQUE"
    assert material["pbrMetallicRoughness"] == {
        "baseColorFactor": [0.8, 0.2, 0.1, 1],
        "metallicFactor": 1,
        "roughnessFactor": 0.5,
    }
    assert material["emissiveFactor"] == [1, 0.5, 0]
    assert material["extensions"] == {"KHR_materials_emissive_strength": {"emissiveStrength": 4}}


def test_a_constant_that_shares_a_texture_is_not_applied_twice():
    material, glb = material_for(varying=["roughness", "alpha"], metallic=0.5, occlusion=0.5)
    pbr = material["pbrMetallicRoughness"]
    assert (pbr["metallicFactor"], pbr["roughnessFactor"]) == (1, 1)
    assert pbr["baseColorFactor"] == [1, 1, 1, 1] and material["alphaMode"] == "BLEND"
    assert material["occlusionTexture"] == pbr["metallicRoughnessTexture"]
    assert (glb.picture(pbr["baseColorTexture"]) == make_maps().images["base_color"][::-1]).all()


def test_every_extension_is_valid_as_factors_and_as_textures(tmp_path):
    constants = {
        "ior": 1.33,
        "specular": 0.3,
        "clearcoat": 0.7,
        "sheen_color": (1, 0, 0),
        "transmission": 0.9,
        "thickness": 2.5,
        "attenuation_distance": 4.0,
        "iridescence": 0.8,
        "anisotropy": 0.6,
        "anisotropy_direction": (0.0, 1.0),
    }
    varying = {slot.channel for slots in MAPS.values() for slot in slots}
    textured = make_maps(varying=varying, scales={"emission": 5, "thickness": 3}, **constants)
    paths = dressed("cube", make_maps(**constants)).save(tmp_path / "factors.glb")
    paths += dressed("sphere", textured).save(tmp_path / "textures.glb")
    assert_valid(*paths, allow_warnings=False)
    factors, textures = (
        {name[14:]: body for name, body in Glb(path).root["materials"][0]["extensions"].items()}
        for path in paths
    )
    assert factors == {
        "iridescence": {
            "iridescenceFactor": 0.8,
            "iridescenceIor": 1.3,
            "iridescenceThicknessMinimum": 0,
            "iridescenceThicknessMaximum": 400,
        },
        "ior": {"ior": 1.33},
        "specular": {"specularFactor": 0.3, "specularColorFactor": [1, 1, 1]},
        "clearcoat": {"clearcoatFactor": 0.7, "clearcoatRoughnessFactor": 0},
        "sheen": {"sheenColorFactor": [1, 0, 0], "sheenRoughnessFactor": 0},
        "transmission": {"transmissionFactor": 0.9},
        "volume": {"thicknessFactor": 2.5, "attenuationDistance": 4, "attenuationColor": [1, 1, 1]},
        "anisotropy": {"anisotropyStrength": 0.6, "anisotropyRotation": np.pi / 2},
    }
    assert json.dumps(textures).count("Texture") == 12
    assert textures["volume"]["thicknessFactor"] == 3
    assert textures["emissive_strength"]["emissiveStrength"] == 5


@pytest.mark.parametrize(("softness", "mode"), [(1, "MASK"), (12, "BLEND")])
def test_a_cut_out_is_masked_and_a_fade_is_blended(softness, mode):
    maps = make_maps(64, varying=["alpha"])
    radius = np.hypot(*np.mgrid[-32:32, -32:32])
    maps.images["base_color"][..., 3] = np.clip((20 - radius) / softness, 0, 1) * 255
    assert maps.alpha_mode == mode


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(ShadeloomError, match=r"\.glb or \.gltf"):
        dressed("plane").save(tmp_path / "a.obj")


def test_a_stock_export_gets_the_tangents_that_blender_would_write(tmp_path, scene):
    import bpy

    bpy.ops.mesh.primitive_cylinder_add()
    cylinder = bpy.context.object
    layers = cylinder.data.uv_layers
    for loop in layers.new(name="mirrored").data:
        loop.uv = (abs(loop.uv.y - 0.5), loop.uv.x)
    layers["mirrored"].active_render = True
    material = bpy.data.materials.new("bumpy")
    if material.node_tree is None:
        material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    uv, image, normal = (nodes.new(f"ShaderNode{n}") for n in ("UVMap", "TexImage", "NormalMap"))
    uv.uv_map, image.image = "mirrored", bpy.data.images.new("n", 4, 4)
    links.new(uv.outputs[0], image.inputs[0])
    links.new(image.outputs[0], normal.inputs["Color"])
    links.new(normal.outputs[0], nodes["Principled BSDF"].inputs["Normal"])
    cylinder.data.materials.append(material)

    def export(name, **options):
        bpy.ops.export_scene.gltf(filepath=str(tmp_path / name), export_apply=True, **options)
        return (tmp_path / name).read_bytes()

    document = Document.parse(export("ngons.glb"))
    assert add_tangents(document) and not add_tangents(document)
    paths = [write_files(to_files(document, tmp_path / name))[-1] for name in ("a.glb", "a.gltf")]
    assert_valid(*paths, allow_warnings=False)

    bpy.ops.import_scene.gltf(filepath=str(paths[0]))
    mesh = bpy.context.selected_objects[0].data
    mesh.calc_tangents(uvmap=mesh.uv_layers[1].name)
    theirs = [(p.tangent.x, p.tangent.z, -p.tangent.y, p.bitangent_sign) for p in mesh.loops]
    glb = Glb(paths[0])
    ours = glb.corners(glb.root["meshes"][0]["primitives"][0], "TANGENT")
    assert np.abs(ours - theirs).max() < 1e-3


def test_tangents_have_the_sign_that_blenders_exporter_gives(tmp_path, scene):
    import bpy

    bpy.ops.mesh.primitive_plane_add()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"), export_tangents=True)
    theirs, ours = Glb(tmp_path / "a.glb"), as_glb(dressed("plane"))

    def vertices(glb):
        attributes = glb.root["meshes"][0]["primitives"][0]["attributes"]
        columns = [
            glb.array(attributes[n]) for n in ("POSITION", "NORMAL", "TEXCOORD_0", "TANGENT")
        ]
        return sorted(np.hstack(columns).round(4).tolist())

    assert vertices(ours) == vertices(theirs)
