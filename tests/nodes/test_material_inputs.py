"""Input, normal and image nodes on a turned and stretched object, against Cycles' own bake."""

import itertools

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from support import blender_scenes as scenes
from support.blender_scenes import node, node_material
from support.node_materials import (
    bake,
    bake_in_cycles,
    emitted,
    errors_against_cycles,
    shaded,
    wear,
    worse_than,
)

from shadeloom.addon.node_trees.node_material import from_blender
from shadeloom.files.png import encode_png
from shadeloom.nodes.errors import Untraceable

RANDOM = np.random.default_rng(4)


@pytest.fixture
def ball(scene):
    obj = scenes.add("uv_sphere", segments=24, ring_count=12, location=(0.3, -0.2, 0.5))
    obj.rotation_euler, obj.scale = (0.4, 0.7, -0.3), (1.3, 0.8, 1.1)
    obj.data.shade_smooth()
    turned = scenes.get_uv(obj.data) @ [[0.6, 0.8], [0.8, -0.6]]
    obj.data.uv_layers.new(name="Turned")
    scenes.set_uv(obj.data, turned, "Turned")
    # Cycles stretches the normals of a mesh with one user before it blends them, and of any other
    # after, as the baker does.
    twin = bpy.data.objects.new("twin", obj.data)
    twin.location = (100, 0, 0)
    scene.collection.objects.link(twin)
    return obj


def named(prefix, outputs, *left_out):
    return {f"{prefix} {each.name}": each for each in outputs if each.name not in left_out}


def test_inputs_have_cycles_values(ball):
    other = bpy.data.objects.new("other", None)
    other.location, other.rotation_euler, other.scale = (1, 0, 0), (0, 1, 2), (1, 2, 3)
    bpy.context.scene.collection.objects.link(other)
    ball.color, ball.pass_index, ball.name = (0.1, 0.2, 0.3, 0.4), 3, "Bäll"
    ball["wear"], ball["tint"], bpy.context.scene["age"] = 0.7, (0.1, 0.5, 0.9), 2
    paint = ball.data.color_attributes.new("paint", "FLOAT_COLOR", "POINT")
    paint.data.foreach_set("color", RANDOM.random(4 * len(paint.data), np.float32))
    ball.data.color_attributes.render_color_index = 0

    def build(tree):
        sockets = named("coordinate", node(tree, "TexCoord"), "Camera", "Window", "Reflection")
        sockets["other object"] = node(tree, "TexCoord", object=other)["Object"]
        sockets |= named("geometry", node(tree, "NewGeometry"), "Incoming")
        sockets |= named("object", node(tree, "ObjectInfo"))
        for name in ("", "Turned", "absent"):
            sockets[f"UV map {name}"] = node(tree, "UVMap", uv_map=name)[0]
        for axis in "XYZ":
            sockets[f"tangent {axis}"] = node(tree, "Tangent", axis=axis)[0]
        sockets["wireframe"] = node(tree, "Wireframe", {0: 0.04})[0]
        return sockets

    def attributes(tree):
        sockets = {}
        for name in ("paint", "Turned", "absent", "uv", "generated"):
            sockets |= named(name, node(tree, "Attribute", attribute_name=name))
        for name in ("", "paint", "absent"):
            sockets |= named(f"colour {name}", node(tree, "VertexColor", layer_name=name))
        for name, source in (("wear", "OBJECT"), ("tint", "OBJECT"), ("age", "VIEW_LAYER")):
            outputs = node(tree, "Attribute", attribute_name=name, attribute_type=source)
            sockets |= named(name, outputs, "Vector")
        return sockets

    errors = errors_against_cycles(ball, build) | errors_against_cycles(ball, attributes)
    assert not worse_than(errors, 2e-3)


def test_normal_maps_and_tangents_have_cycles_values(ball):
    def build(tree):
        spaces = ("TANGENT", "OBJECT", "WORLD", "BLENDER_OBJECT", "BLENDER_WORLD")
        sockets = {"tangent": node(tree, "Tangent", direction_type="UV_MAP")[0]}
        for space, strength in itertools.product(spaces, (0.4, 1.7)):
            inputs = {"Color": (0.7, 0.2, 0.9, 1), "Strength": strength}
            sockets[f"{space} {strength}"] = node(tree, "NormalMap", inputs, space=space)[0]
        if bpy.app.version >= (5, 1):
            sockets["DirectX"] = node(tree, "NormalMap", inputs, convention="DIRECTX")[0]
        return sockets

    assert not worse_than(errors_against_cycles(ball, build), 0.02)


def test_a_normal_map_follows_its_own_uv_map(ball):
    ball.scale = (1, 1, 1)

    def build(tree):
        inputs = {"Color": (0.7, 0.2, 0.9, 1)}
        return {
            "normal": node(tree, "NormalMap", inputs, uv_map="Turned")[0],
            "tangent": node(tree, "Tangent", direction_type="UV_MAP", uv_map="Turned")[0],
        }

    # Such tangents are each triangle's own, where Cycles smooths them.
    assert not worse_than(errors_against_cycles(ball, build), 0.2, share=0.8)


def noise(tree, scale):
    position = node(tree, "TexCoord")["Object"]
    return node(tree, "TexNoise", {"Vector": position, "Scale": scale, "Detail": 0})


@pytest.mark.parametrize("displaced", ["", "OBJECT", "WORLD", "vector"])
def test_chained_bumps_over_displacement_have_cycles_normals(ball, displaced):
    def build(tree):
        first = node(tree, "Bump", {"Height": noise(tree, 2)[0], "Distance": 0.4, "Strength": 0.7})
        inputs = {"Height": noise(tree, 1.3)[0], "Distance": 0.5, "Normal": first[0]}
        return {"Normal": node(tree, "Bump", inputs, invert=True)[0]}

    material = node_material("bumps", build)
    material.cycles.use_bump_map_correction = False  # which bends steep normals towards the view
    tree = material.node_tree
    if displaced == "vector":
        offset = node(tree, "VectorDisplacement", {0: noise(tree, 1.7)[1], 2: 0.4}, space="OBJECT")
    elif displaced:
        offset = node(tree, "Displacement", {0: noise(tree, 1.7)[0], 2: 0.4}, space=displaced)
    if displaced:
        tree.links.new(offset[0], tree.nodes["Material Output"].inputs["Displacement"])
    ours = bake(wear(material, ball), 128)[0].images["normal"][..., :3]
    theirs = bake_in_cycles(ball, 128, "NORMAL")
    error = np.abs(ours - theirs[..., :3] * 255).max(axis=2)[theirs[..., 3] > 0]
    assert ours[..., :2].std() > 15
    assert np.quantile(error, 0.95) <= 3


@pytest.mark.parametrize("width", [0.1, 1, 3])
def test_a_bump_is_filtered_across_its_width_as_in_cycles(ball, width):
    def build(tree):
        inputs = {"Height": noise(tree, 7)[0], "Distance": 0.2, "Filter Width": width}
        return {"normal": node(tree, "Bump", inputs)[0]}

    assert not worse_than(errors_against_cycles(ball, build), 0.02, share=0.95)


def test_bumps_of_two_widths_each_keep_their_own(ball):
    def build(tree):
        wide = {"Height": noise(tree, 7)[0], "Distance": 0.1, "Filter Width": 2}
        height = node(tree, "TexWave", {0: node(tree, "TexCoord")["Generated"], "Scale": 0.5})[1]
        fine = {"Height": height, "Distance": 0.1, "Normal": node(tree, "Bump", wide)[0]}
        return {"normal": node(tree, "Bump", fine)[0], "height": height}

    assert not worse_than(errors_against_cycles(ball, build), 0.02, share=0.95)


def test_occlusion_and_bevel_are_the_means_of_cycles_samples(scene):
    floor, block = scenes.add("plane", size=4), scenes.add("cube", size=1, location=(0, 0, 0.4))

    def compare(obj, build):
        wear(shaded(lambda tree: node(tree, "Emission", {0: build(tree)})[0]), obj)
        maps, warnings = bake(obj, 64, bits=16)
        theirs = bake_in_cycles(obj, 64, samples=32)
        inside = theirs[..., 3] > 0
        assert not warnings
        assert theirs[inside][:, :3].std() > 0.1
        return np.abs(emitted(maps) - theirs[..., :3])[inside].mean()

    def rounded(tree):
        normal = node(tree, "Bevel", {"Radius": 0.2})[0]
        tilt = {0: normal, 1: node(tree, "NewGeometry")["Normal"]}
        return node(tree, "VectorMath", tilt, operation="DISTANCE")[1]

    tinted = {"Color": (1, 0.5, 1, 1), "Distance": 1.5}
    assert compare(floor, lambda tree: node(tree, "AmbientOcclusion", tinted)[0]) < 0.02
    assert compare(block, rounded) < 0.04


def picture(folder, name, dtype=np.uint8, space="sRGB", alpha="STRAIGHT"):
    pixels = RANDOM.integers(np.iinfo(dtype).max // 4, np.iinfo(dtype).max, (5, 7, 4), dtype)
    (folder / f"{name}.png").write_bytes(encode_png(pixels))
    image = bpy.data.images.load(str(folder / f"{name}.png"))
    image.colorspace_settings.name, image.alpha_mode = space, alpha
    return image


@pytest.mark.skipif(bpy.app.version < (5, 2), reason="came with Blender 5.2")
def test_scene_time_is_that_of_the_frame(scene):
    def build(tree):
        now = node(tree, "GeometryNodeInputSceneTime")
        share = node(tree, "Math", {0: now["Frame"], 1: 16}, operation="DIVIDE")[0]
        return {"Roughness": now["Seconds"], "Metallic": share}

    plane = wear(node_material("m", build))
    scene.frame_set(12)
    found = bake(plane)[0].constants
    assert (found["roughness"], found["metallic"]) == (0.5, 0.75)


def test_images_are_projected_and_filtered_as_in_cycles(ball, tmp_path):
    image = picture(tmp_path, "plain", alpha="CHANNEL_PACKED")

    def build(tree):
        point = {0: node(tree, "TexCoord")["Object"]}
        sockets = {"UV": node(tree, "TexImage", image=image)[0]}
        modes = [{"projection": each} for each in ("SPHERE", "TUBE", "BOX")]
        modes += [{"projection": "BOX", "projection_blend": 0.6}]
        modes += [{"extension": each} for each in ("REPEAT", "EXTEND", "CLIP", "MIRROR")]
        modes += [{"interpolation": each} for each in ("Closest", "Cubic", "Smart")]
        for mode in modes:
            sockets[str(mode)] = node(tree, "TexImage", point, image=image, **mode)[0]
        for each in ("EQUIRECTANGULAR", "MIRROR_BALL"):
            sockets[each] = node(tree, "TexEnvironment", image=image, projection=each)[0]
        return sockets

    assert not worse_than(errors_against_cycles(ball, build), 4e-3)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("packed", [False, True])
def test_colour_spaces_and_alpha_modes_are_cycles(scene, tmp_path, dtype, packed):
    modes = [("sRGB", each) for each in ("STRAIGHT", "CHANNEL_PACKED", "NONE")]
    modes += [("Non-Color", "STRAIGHT"), ("Linear Rec.709", "STRAIGHT")]
    if bpy.app.version >= (4, 4):  # Earlier modules have no OpenColorIO, and leave these to Cycles.
        modes += [("Display P3", "NONE"), ("Linear Rec.2020", "STRAIGHT")]
    images = {mode: picture(tmp_path, str(i), dtype, *mode) for i, mode in enumerate(modes)}
    for image in images.values() if packed else ():
        image.pack()

    def build(tree):
        sockets = {}
        for mode, image in images.items():
            # Cycles would merge two equal nodes, and then count the alpha of both as used.
            sockets[f"{mode} alone"] = node(tree, "TexImage", image=image, extension="EXTEND")[0]
            sockets |= named(mode, node(tree, "TexImage", image=image))
        return sockets

    assert not worse_than(errors_against_cycles(scenes.add("plane"), build), 0.012)


def test_a_missing_image_is_as_in_cycles_and_is_warned_of(scene, tmp_path):
    image = picture(tmp_path, "gone")
    (tmp_path / "gone.png").unlink()
    image.reload()

    def build(tree):
        lost, empty = node(tree, "TexImage", image=image), node(tree, "TexImage")
        return named("lost", lost) | named("empty", empty)

    plane = scenes.add("plane")
    assert not worse_than(errors_against_cycles(plane, build, 16), 1e-3)
    lost, empty = from_blender(plane.active_material, plane).warnings
    assert "gone.png" in lost.message
    assert "no image" in empty.message


def test_images_that_blender_does_not_give_back_are_left_to_cycles(scene, tmp_path):
    sequence = picture(tmp_path, "frame_1")
    sequence.source = "SEQUENCE"
    images = {
        "UDIM": bpy.data.images.new("tiles", 4, 4, tiled=True),
        "sequence": sequence,
        "premultiplied": picture(tmp_path, "veil", alpha="PREMUL"),
    }
    material = node_material("m", lambda tree: {"Alpha": node(tree, "TexImage")[0]})
    for reason, material.node_tree.nodes["Image Texture"].image in images.items():
        with pytest.raises(Untraceable, match=f"Image Texture.*{reason}"):
            from_blender(material)
