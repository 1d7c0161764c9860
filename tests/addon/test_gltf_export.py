"""Exports from Blender: what the file holds, and that the scene stays as it was."""

from contextlib import contextmanager

import bpy
import numpy as np
import pytest
from support import blender_scenes as scenes
from support.blender_exports import PROBES, Glb, bake, export
from support.blender_scenes import add, changes, node, node_material, snapshot
from support.validator import assert_valid

from shadeloom.addon.baking.request import BakeRequest
from shadeloom.addon.exporting.scene_bake import scene_baker
from shadeloom.addon.scene.blend_file import open_blend
from shadeloom.addon.scene.procedural import is_procedural
from shadeloom.bake.job import Settings
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.loading.resolve import load_material

pytestmark = pytest.mark.usefixtures("addon")


def test_a_shared_material_is_baked_for_each_place_and_other_slots_stay(tmp_path):
    def build(tree):
        x = node(tree, "SeparateXYZ", {0: node(tree, "NewGeometry")["Position"]})[0]
        inside = node(tree, "Math", {0: x, 1: 0.5}, operation="LESS_THAN")[0]
        return {"Alpha": inside}

    shared, plain = node_material("Cut", build), node_material("Plain")
    shared.use_backface_culling = True
    grid = add("grid", x_subdivisions=1, y_subdivisions=3)
    for slot, material in enumerate((shared, None, plain)):
        grid.data.materials.append(material)
        grid.data.polygons[slot].material_index = slot
    bpy.ops.object.duplicate(linked=True)
    bpy.context.object.location.x = -5
    glb = export(tmp_path / "out.glb", strict=True)
    for name, mode in (("Grid", "MASK"), ("Grid.001", "OPAQUE")):
        cut, empty, kept = glb["meshes"][glb.named("nodes", name)["mesh"]]["primitives"]
        baked = glb["materials"][cut["material"]]
        assert baked["alphaMode"] == mode and not baked.get("doubleSided")
        assert "material" not in empty and glb["materials"][kept["material"]]["name"] == "Plain"
    assert_valid(glb.path)


def character():
    """A mirrored, skinned mesh with an animated shape key, in a pose that has no keys."""
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    rig.keyframe_insert("location", frame=1)
    rig.location.x = 1
    rig.keyframe_insert("location", frame=3)
    body = add("cylinder", vertices=6, location=(0, 0, 0))
    body.name = "Body"
    body.data.transform(body.matrix_world.Translation((2, 0, 0)))
    body.parent = rig
    body.vertex_groups.new(name="Bone").add(range(12), 1, "REPLACE")
    body.shape_key_add()
    key = body.shape_key_add(name="Smile")
    key.data[0].co.z += 0.25
    for frame, value in ((1, 0), (3, 1)):
        key.value = value
        key.keyframe_insert("value", frame=frame)
    body.modifiers.new("Mirror", "MIRROR")
    body.modifiers.new("Armature", "ARMATURE").object = rig
    bpy.context.scene.frame_set(2)
    rig.pose.bones[0].location.x = 0.5
    return body


def production_scene():
    body = character()
    body["role"] = "hero"
    body.data.materials.append(scenes.coordinate_material())
    rock = add("cylinder")
    rock.name = "Rock"
    rock.data.materials.append(scenes.coordinate_material("Object"))
    rock.data.materials.append(None)
    rock.data.polygons[0].material_index = 1
    scenes.select(rock)
    bpy.ops.object.duplicate(linked=True)
    bpy.context.object.location.y = 3
    bpy.context.object.hide_set(True)
    add("cube").hide_render = True
    bpy.ops.object.text_add()
    bpy.context.object.parent = rock
    bpy.context.object.data.materials.append(rock.data.materials[0])
    bpy.ops.object.camera_add()
    bpy.ops.object.light_add()
    scenes.select(body)


def assert_character_survives(glb):
    body = glb.named("nodes", "Body")
    mesh = glb["meshes"][body["mesh"]]
    (primitive,) = mesh["primitives"]
    assert "skin" in body and "JOINTS_0" in primitive["attributes"]
    assert mesh["extras"]["targetNames"] == ["Smile"]
    assert glb["accessors"][primitive["targets"][0]["POSITION"]]["max"][1] == pytest.approx(0.25)
    assert np.ptp(glb.attribute(primitive, "POSITION")[:, 0]) > 5  # both halves
    paths = {
        channel["target"]["path"] for item in glb["animations"] for channel in item["channels"]
    }
    assert {"weights", "translation"} <= paths


def test_a_production_scene_survives_and_is_left_as_it_was(tmp_path):
    production_scene()
    bpy.ops.object.mode_set(mode="EDIT")
    before = snapshot()
    assert "extras" not in export(tmp_path / "out.glb", "paint").named("nodes", "Body")
    glb = export(tmp_path / "out.glb", "paint", values="slope=0.5", custom_properties=True)
    assert not changes(before)
    assert_character_survives(glb)
    assert glb.named("nodes", "Body")["extras"] == {"role": "hero"}
    names = {"Armature", "Bone", "Body", "Rock", "Rock.001", "Text", "Camera", "Point"}
    assert {item["name"] for item in glb["nodes"]} == names
    rock = glb.named("nodes", "Rock")
    assert rock["mesh"] == glb.named("nodes", "Rock.001")["mesh"]
    assert [glb["nodes"][child]["name"] for child in rock["children"]] == ["Text"]
    assert "mesh" in glb.named("nodes", "Text") and glb["cameras"]
    for primitive in glb.primitives():  # the cylinders' caps are n-gons
        tangents = glb.attribute(primitive, "TANGENT")
        assert np.abs(np.linalg.norm(tangents[:, :3], axis=1) - 1).max() < 1e-4

    bpy.ops.object.mode_set(mode="OBJECT")
    bake(values="slope=0.5")
    shown = export(tmp_path / "shown.glb", custom_properties=True)
    assert_character_survives(shown)
    assert shown.named("nodes", "Body")["extras"] == {"role": "hero"}
    assert_valid(glb.path, shown.path)


def glTF2_pre_export_callback(settings):  # noqa: N802 (the exporter's name)
    raise OSError("out of luck")


@contextmanager
def another_add_on_fails():
    """Makes this module an add-on, which stops the exporter once the scene is staged."""
    entry = bpy.context.preferences.addons.new()
    entry.module = __name__
    try:
        yield
    finally:
        bpy.context.preferences.addons.remove(entry)


def test_a_failed_export_leaves_the_scene_and_the_old_file(tmp_path):
    production_scene()
    (tmp_path / "out.glb").write_bytes(b"old")
    before = snapshot()
    with another_add_on_fails(), pytest.raises(RuntimeError, match="exporter failed: OSError"):
        export(tmp_path / "out.glb", "paint")
    with pytest.raises(RuntimeError, match=r"must end in \.glb"):
        export(tmp_path / "out.obj", "paint")
    assert not changes(before) and (tmp_path / "out.glb").read_bytes() == b"old"


def test_blenders_own_exporter_bakes_when_asked(addon, tmp_path):
    production_scene()
    path = tmp_path / "out.glb"

    def textured():
        bpy.ops.export_scene.gltf(filepath=str(path))
        return (
            "baseColorTexture" in Glb(path).named("materials", "Generated")["pbrMetallicRoughness"]
        )

    assert not textured()
    addon.shadeloom.size, addon.shadeloom.samples, addon.shadeloom.bake_on_export = 32, 1, True
    before = snapshot()
    assert textured() and not changes(before)
    glb = Glb(path)
    assert_character_survives(glb)
    assert "mesh" in glb.named("nodes", "Text")
    assert all("TANGENT" in primitive["attributes"] for primitive in glb.primitives()[:3])
    with pytest.raises(RuntimeError):
        bpy.ops.export_scene.gltf(filepath=str(path / "inside_a_file.glb"))
    addon.frame_set(2)  # the exporter itself stays at frame 0 when it fails
    assert not changes(before)
    with another_add_on_fails(), pytest.raises(RuntimeError, match="out of luck"):
        bpy.ops.export_scene.gltf(filepath=str(path))
    addon.frame_set(2)
    assert not changes(before)


@pytest.mark.parametrize("vary", [0, 1])
def test_every_channel_reaches_the_file(tmp_path, vary):
    add("plane")
    glb = export(tmp_path / "out.glb", "everything", values=f"vary={vary}", size=33)
    (material,) = glb["materials"]
    found = {name[14:]: body for name, body in material["extensions"].items()}
    pbr = material["pbrMetallicRoughness"]

    def centre(owner, factor, texture, channel, srgb=False, default=1):
        value = np.ravel(owner.get(factor, default))[-1 if channel == 3 else 0]
        if texture not in owner:
            assert not vary
            return value
        byte = glb.texels(owner[texture])[16, 16, channel] / 255
        return value * (((byte + 0.055) / 1.055) ** 2.4 if srgb else byte)

    def extension(name, stem, channel, srgb=False, default=0):
        return centre(found[name], f"{stem}Factor", f"{stem}Texture", channel, srgb, default)

    strength = found["emissive_strength"]["emissiveStrength"]
    halves = {
        "base": centre(pbr, "baseColorFactor", "baseColorTexture", 0, True),
        "alpha": centre(pbr, "baseColorFactor", "baseColorTexture", 3),
        "roughness": centre(pbr, "roughnessFactor", "metallicRoughnessTexture", 1),
        "occlusion": centre(material, "", "occlusionTexture", 0),
        "emission": centre(material, "emissiveFactor", "emissiveTexture", 0, True, 0)
        * strength
        / 8,
        "specular": extension("specular", "specular", 3, default=1),
        "specular colour": extension("specular", "specularColor", 0, True, 1),
        "coat": extension("clearcoat", "clearcoat", 0),
        "coat roughness": extension("clearcoat", "clearcoatRoughness", 1),
        "sheen": extension("sheen", "sheenColor", 0, True),
        "sheen roughness": extension("sheen", "sheenRoughness", 3),
        "transmission": extension("transmission", "transmission", 0),
        "thickness": extension("volume", "thickness", 1) / 4,
        "anisotropy": centre(found["anisotropy"], "anisotropyStrength", "anisotropyTexture", 2),
    }
    assert halves == pytest.approx(dict.fromkeys(halves, 0.5), abs=0.005)
    assert material["alphaMode"] == "BLEND"
    assert pbr["metallicFactor"] == 0 and found["ior"]["ior"] == pytest.approx(1.3)
    assert found["volume"]["attenuationDistance"] == 2
    assert found["volume"]["attenuationColor"] == [0.5, 0.25, 1]
    if not vary:
        assert found["anisotropy"]["anisotropyRotation"] == pytest.approx(np.pi / 2)


def test_only_what_the_exporter_cannot_read_is_procedural(tmp_path):
    image = bpy.data.images.new("Photo", 4, 4)
    data = bpy.data.images.new("Normals", 4, 4, is_data=True)

    def photo(tree, vector=None, **properties):
        return node(tree, "TexImage", {0: vector} if vector else {}, image=image, **properties)[0]

    plain = [
        lambda t: {"Roughness": 0.2},
        lambda t: {"Base Color": photo(t, node(t, "Mapping", {0: node(t, "TexCoord")["UV"]})[0])},
        lambda t: {
            "Normal": node(t, "NormalMap", {"Color": node(t, "TexImage", image=data)[0]})[0]
        },
    ]
    procedural = [
        lambda t: {"Base Color": node(t, "TexNoise")[0]},
        lambda t: {"Base Color": photo(t, node(t, "TexCoord")["Object"])},
        lambda t: {"Base Color": photo(t, projection="BOX")},
        lambda t: {"Roughness": node(t, "Invert", {"Color": photo(t)})[0]},
        lambda t: {"Normal": node(t, "Bump", {"Height": photo(t)})[0]},
    ]
    assert not any(is_procedural(node_material("Plain", build)) for build in plain)
    assert all(is_procedural(node_material("Procedural", build)) for build in procedural)

    add("cube").data.materials.append(node_material("Photo", plain[1]))
    ours = export(tmp_path / "ours.glb")
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "stock.glb"))
    assert ours["materials"] == Glb(tmp_path / "stock.glb")["materials"]
    bake("everything", values="brushed=0")  # The exporter cannot convert anisotropy.
    assert not is_procedural(bpy.context.object.active_material)


def test_a_file_is_baked_without_running_its_scripts(tmp_path):
    add("cube").modifiers.new("Array", "ARRAY")
    script = bpy.data.texts.new("start.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    script.use_module = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    material, shares = load_material(f"{PROBES}:paint"), []
    open_blend(tmp_path / "scene.blend")
    with scene_baker(BakeRequest(material, {}, Settings(32, 16))) as baker:
        baked = baker.bake(None, lambda share, _: shares.append(share))
    assert baked.sets["Cube paint"].images["base_color"].shape == (16, 32, 4)
    assert "overlapping" in baked.notes[0] and not baked.warnings
    assert shares == sorted(shares) and shares[-1] <= 1 and not (tmp_path / "ran").exists()
    baked.save(tmp_path / "out.gltf")
    assert_valid(tmp_path / "out.gltf")
    (tmp_path / "junk.blend").write_text("junk")
    with pytest.raises(ShadeloomError, match="cannot open"):
        open_blend(tmp_path / "junk.blend")
