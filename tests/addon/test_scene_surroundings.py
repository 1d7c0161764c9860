"""What a bake in Blender takes from beyond its faces: shadows, high-poly objects and the frame."""

import json

import bpy
import numpy as np
import pytest
from support import blender_scenes as scenes
from support import scene_probes
from support.blender_exports import Glb, bake, export
from support.blender_scenes import add, baked_image, changes, node, snapshot, texels
from support.validator import assert_valid

from shadeloom.addon import status
from shadeloom.cli.main import main
from shadeloom.runtime import uniforms

pytestmark = pytest.mark.usefixtures("addon")
SHADOW, CLOCK = (f"{scene_probes.__file__}:{name}" for name in ("shadow", "clock"))


def export_maps(folder, **options):
    options = {"size": 32, "samples": 1} | options
    assert bpy.ops.shadeloom.export_maps(directory=str(folder), **options) == {"FINISHED"}
    return sorted(path.name for path in folder.iterdir())


def picture(path):
    return scenes.png_texels(path.read_bytes())


def lid(x, y, **properties):
    """Just over one quarter of the default plane."""
    obj = add("plane", size=1, location=(x / 2, y / 2, 0.01))
    for name, value in properties.items():
        setattr(obj, name, value)
    return obj


def test_occlusion_sees_what_a_render_shows(addon):
    floor = add("plane")
    lid(-1, -1, hide_viewport=True)
    lid(1, -1, hide_render=True)
    lid(-1, 1, visible_shadow=False)
    source, parts = lid(0, 0), bpy.data.collections.new("Parts")
    addon.collection.objects.unlink(source)
    parts.objects.link(source)
    bpy.ops.object.collection_instance_add(collection="Parts", location=(0.5, 0.5, 0))
    scenes.select(floor)
    bake(material=SHADOW)
    light = texels(baked_image(floor, "orm"))[8::16, 8::16, 0] / 255
    assert light == pytest.approx(np.array([[0, 1], [1, 0]]), abs=0.03)


def test_the_occlusion_node_sees_the_faces_of_other_slots():
    floor, cover = add("plane"), lid(-1, -1)
    for obj in (floor, cover):
        obj.data.materials.append(scenes.node_material(obj.name))
    tree = floor.active_material.node_tree
    occlusion = node(tree, "AmbientOcclusion", only_local=True)["AO"]
    scenes.feed(tree.nodes["Principled BSDF"].inputs["Roughness"], occlusion)
    scenes.select(floor, cover)
    bpy.ops.object.join()
    bake("", strict=True)
    light = texels(baked_image(floor, "orm"))[8::16, 8::16, 1] / 255
    assert light == pytest.approx(np.array([[0, 1], [1, 1]]), abs=0.03)


def low_and_high():
    """A flat plane, and a hidden, tilted one with a plain red material and an empty slot."""
    high = add("grid", x_subdivisions=2, y_subdivisions=1, size=2.4, rotation=(0, 0.04, 0))
    high.name, high.hide_viewport = "High", True
    high.data.materials.append(scenes.node_material("Red", lambda _: {"Base Color": (1, 0, 0, 1)}))
    high.data.materials.append(None)
    high.data.polygons[1].material_index = 1
    add("plane", size=20, location=(0, 0, -0.1)).name = "Floor"
    scenes.select(add("plane"))


def test_a_high_poly_object_is_baked_onto_its_twin_and_left_out(tmp_path):
    low_and_high()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    line = "--high-poly High --size 32 --samples 1 --strict -o".split()
    assert main(["bake", str(tmp_path / "a.blend"), *line, str(tmp_path / "a.glb")]) == 0
    assert_valid(tmp_path / "a.glb")
    glb = Glb(tmp_path / "a.glb")
    assert {item["name"] for item in glb["nodes"]} == {"Floor", "Plane"}
    (material,) = glb["materials"]
    color = glb.texels(material["pbrMetallicRoughness"]["baseColorTexture"])
    assert color[16, 8::16, :3].tolist() == [[255, 0, 0], [231, 231, 231]]
    normal = glb.texels(material["normalTexture"])[2:-2, 2:-2, :3] / 127.5 - 1
    assert np.abs(normal - (np.sin(0.04), 0, 1)).max() < 0.008


def keyed_scene(scene):
    """A cube without UVs that rises and deforms, whose roughness has keys, with unkeyed edits."""
    cube = add("cube", calc_uvs=False)
    cube.shape_key_add()
    key = cube.shape_key_add()
    key.data[0].co.x -= 3
    material = scenes.coordinate_material("Generated")
    cube.data.materials.append(material)
    roughness = material.node_tree.nodes["Principled BSDF"].inputs["Roughness"]
    for frame, amount in ((1, 0), (3, 1)):
        cube.location.z, key.value, roughness.default_value = 2 + 4 * amount, amount, amount
        cube.keyframe_insert("location", frame=frame)
        key.keyframe_insert("value", frame=frame)
        roughness.keyframe_insert("default_value", frame=frame)
    scene.render.fps = 10
    scene.frame_set(7, subframe=0.5)
    cube.location.z, roughness.default_value = 3, 0.25
    return cube


@pytest.mark.parametrize("atlas", [False, True])
def test_a_frame_range_follows_the_keys_on_one_layout_and_comes_back(addon, tmp_path, atlas):
    keyed_scene(addon)
    before = snapshot()
    names = export_maps(tmp_path, frame_start=1, frame_end=3, frame_step=2, atlas=atlas)
    assert not changes(before) and not status.last.warnings
    stem = "Atlas" if atlas else "Cube_Generated"
    assert {f"{stem}_orm.0001.png", f"{stem}.0003.json", "untitled_baked.glb"} <= set(names)
    assert len(names) == 2 * 4 + 1
    first, last = (json.loads((tmp_path / f"{stem}.000{k}.json").read_text()) for k in (1, 3))
    assert (first["constants"]["roughness"], last["constants"]["roughness"]) == (0, 1)
    # Generated coordinates stick to the surface, so these are equal only on equal UVs.
    assert np.array_equal(*(picture(tmp_path / f"{stem}_base_color.000{k}.png") for k in (1, 3)))


def test_a_script_gets_the_frame_the_time_and_the_pose(addon, tmp_path):
    keyed_scene(addon)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    line = ["bake", str(tmp_path / "a.blend"), "--material", CLOCK, "--size=32", "--samples=1"]
    assert main([*line, "--frames", "1-3", "-o", str(tmp_path)]) == 0
    for frame, height in ((1, 2), (2, 4), (3, 6)):
        orm = picture(tmp_path / f"Cube_clock_orm.000{frame}.png") / 255
        assert orm[..., 0].max() * 8 == pytest.approx(height + 1, abs=0.03)
        assert orm[0, 0, 1:3] == pytest.approx([frame / 10] * 2, abs=0.003)
    assert main([*line, "--frame", "3", "-o", str(tmp_path / "a.glb")]) == 0
    assert Glb(tmp_path / "a.glb").named("nodes", "Cube")["translation"] == [0, 6, 0]


def test_a_failure_at_a_later_frame_writes_nothing_and_comes_back(addon, tmp_path):
    cube = keyed_scene(addon)
    array = cube.modifiers.new("Array", "ARRAY")
    for array.count in (1, 2):
        array.keyframe_insert("count", frame=array.count)
    before = snapshot()
    with pytest.raises(RuntimeError, match="its faces change between frames"):
        export_maps(tmp_path / "new", frame_start=1, frame_end=2, strict=True)
    with pytest.raises(RuntimeError, match="before they start"):
        export_maps(tmp_path / "new", frame_start=5, frame_end=2)
    assert not changes(before) and not list(tmp_path.iterdir())


def test_a_folder_is_written_as_the_options_say_from_the_original_materials(tmp_path):
    def build(tree):
        y = node(tree, "SeparateXYZ", {0: node(tree, "TexCoord")["Object"]})[1]
        return {"Normal": node(tree, "Bump", {"Height": y, "Distance": 0.5})[0], "Roughness": 0.2}

    add("plane").data.materials.append(scenes.node_material("Slope", build))
    bake("paint")
    before = snapshot()
    export_maps(tmp_path, packing="unity", normals="directx", bits="16", height_map=True)
    normal = (tmp_path / "Plane_Slope_normal.png").read_bytes()
    assert normal[24] == 16 and (tmp_path / "Plane_Slope_height.png").exists()
    export_maps(tmp_path, packing="unity", normals="directx")
    assert picture(tmp_path / "Plane_Slope_normal.png")[9, 9, :3] == pytest.approx(
        [128, 185, 242], abs=1
    )
    assert picture(tmp_path / "Plane_Slope_mask.png")[9, 9].tolist() == [0, 255, 0, 204]
    for kind, suffix in (("exr", "exr"), ("jpeg", "jpg"), ("webp", "webp")):
        export_maps(tmp_path / kind, format=kind, packing="separate")
        assert not changes(before)
        image = bpy.data.images.load(str(tmp_path / kind / f"Plane_Slope_roughness.{suffix}"))
        image.colorspace_settings.is_data = True
        assert image.pixels[0] == pytest.approx(0.2, abs=0.005)
        bpy.data.images.remove(image)


def colors(mesh, name="Shadeloom Color"):
    return np.array([item.color for item in mesh.color_attributes[name].data])


def test_a_material_bakes_to_vertex_colours_in_one_undo_step(addon):
    cube = add("cube", calc_uvs=False)
    cube.data.materials.append(scenes.coordinate_material("Generated"))
    cube.data.materials.append(scenes.node_material("Red", lambda _: {"Base Color": (1, 0, 0, 1)}))
    cube.data.polygons[0].material_index = 1
    cube.modifiers.new("Subdivision", "SUBSURF")
    expected = np.array([(*cube.data.vertices[c.vertex_index].co, 1) for c in cube.data.loops])
    expected = expected / 2 + 0.5
    expected[:4] = (1, 0, 0, 1)
    bpy.ops.ed.undo_push()
    assert bpy.ops.shadeloom.bake_vertex_colors("EXEC_DEFAULT", True) == {"FINISHED"}
    assert colors(cube.data) == pytest.approx(expected, abs=1e-5) and not cube.data.uv_layers
    assert "without Subdivision" in status.last.notes[0]
    bpy.ops.ed.undo()
    mesh = bpy.data.meshes["Cube"]
    assert not mesh.color_attributes

    bpy.ops.shadeloom.bake_vertex_colors(material=CLOCK, channel="roughness", attribute="R")
    assert colors(mesh, "R") == pytest.approx(np.tile((0.1, 0.1, 0.1, 1), (24, 1)), abs=1e-5)
    before = snapshot()
    for name, message in (("position", "which is no colour"), ("", "cannot be named")):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.shadeloom.bake_vertex_colors(attribute=name)
    assert not changes(before)


def test_a_blend_bakes_to_color_0(tmp_path):
    cube = add("cube", calc_uvs=False)
    cube.data.materials.append(scenes.coordinate_material("Generated"))
    cube.data.color_attributes.new("Old", "BYTE_COLOR", "POINT")
    cube.modifiers.new("Array", "ARRAY")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    output = tmp_path / "a.glb"
    assert main(["bake", str(tmp_path / "a.blend"), "--vertex-colors", "-o", str(output)]) == 0
    assert_valid(output)
    scenes.replace_with_import(bpy.context.scene, output)
    mesh = bpy.context.scene.objects["Cube"].data
    found = mesh.color_attributes[0]
    corners = mesh.vertices if found.domain == "POINT" else mesh.loops
    y = [mesh.vertices[getattr(c, "vertex_index", c.index)].co.y for c in corners]
    assert colors(mesh, found.name)[:, 1] == pytest.approx(np.divide(y, 2) + 0.5, abs=0.005)
    assert len(mesh.polygons) == 24 and "images" not in Glb(output).json


@pytest.mark.parametrize("size", [64, 512])
@pytest.mark.parametrize("kind", ["Bump", "Displacement"])
def test_a_slope_from_nodes_gives_one_normal_at_any_size(kind, size):
    plane, material = add("plane"), scenes.node_material("Slope")
    plane.data.materials.append(material)
    tree = material.node_tree
    x = node(tree, "SeparateXYZ", {0: node(tree, "TexCoord")["Object"]})[0]
    if kind == "Bump":
        socket = tree.nodes["Principled BSDF"].inputs["Normal"]
    else:
        socket = tree.get_output_node("ALL").inputs["Displacement"]
    scenes.feed(
        socket, node(tree, kind, {"Height": x, "Distance" if kind == "Bump" else "Scale": 0.5})[0]
    )
    bake("", size=size, strict=True)
    assert np.abs(texels(baked_image(plane, "normal"))[1:-1, 1:-1, :3] - (70, 128, 242)).max() <= 1


def test_an_atlas_of_25_planes_is_about_the_work_of_one(monkeypatch):
    work, pack = [], uniforms.pack

    def counted(program, grid, *rest):  # Each dispatch, alone or in a graph, packs its uniforms.
        work.append((program, np.prod(grid)))
        return pack(program, grid, *rest)

    def measure():
        work.clear()
        bake("world", size=512, atlas=True)
        return {id(program) for program, _ in work}, len(work), sum(size for _, size in work)

    monkeypatch.setattr(uniforms, "pack", counted)
    add("plane", size=1.25)
    programs, dispatches, threads = measure()
    for x, y in list(np.ndindex(5, 5))[1:]:
        add("plane", size=1.25, location=(x * 2, y * 2, 0))
    many = measure()
    assert many[0] == programs and many[1] <= dispatches + 3 * 24 and many[2] < 2 * threads


def test_the_exporters_option_keeps_a_lone_index_of_refraction(addon, tmp_path):
    material = scenes.coordinate_material()
    material.node_tree.nodes["Principled BSDF"].inputs["IOR"].default_value = 1.25
    add("plane").data.materials.append(material)
    addon.shadeloom.size, addon.shadeloom.samples, addon.shadeloom.bake_on_export = 32, 1, True
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "stock.glb"))
    for glb in (Glb(tmp_path / "stock.glb"), export(tmp_path / "ours.glb")):
        assert glb["materials"][0]["extensions"]["KHR_materials_ior"] == {"ior": 1.25}
        assert "KHR_materials_clearcoat" not in glb["extensionsUsed"]
    assert_valid(tmp_path / "stock.glb", tmp_path / "ours.glb")
