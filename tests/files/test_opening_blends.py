"""Opening a .blend for the command: Blender's report, symbolic links, and drivers."""

from pathlib import Path

import pytest
from support.links import link_or_skip

bpy = pytest.importorskip("bpy")

from PIL import Image
from support.blender_scenes import add, node, node_material
from support.command import texel

from shadeloom.addon.scene.blend_file import open_blend
from shadeloom.addon.scene.file_references import export_warnings
from shadeloom.addon.scripting.stored_sources import open_with_sources

BAKE = "bake --size 16 --samples 1"
NEEDS_PYTHON = "'ab'.count('a') * frame / 4"


def save(name="scene.blend"):
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(name).absolute()), compress=False)
    return Path(name)


def checkered_plane():
    material = node_material("M", lambda tree: {"Base Color": node(tree, "TexChecker")[0]})
    add("plane").data.materials.append(material)


def drive(owner, path, expression, *index):
    curve = owner.driver_add(path, *index)
    curve.keyframe_points.clear()  # Blender 5's two default keys round the value.
    curve.driver.expression = expression


def test_an_error_about_strips_stops_no_command(shadeloom, scene):
    checkered_plane()
    editor = scene.sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    strip = strips.new_meta("Strip", 77, 1)
    first = save().read_bytes()
    strip.channel = 99
    content = bytearray(save().read_bytes())
    for at, pair in enumerate(zip(first, content, strict=False)):
        if pair == (77, 99):
            content[at] = 200  # beyond the last channel
    Path("scene.blend").write_bytes(content)
    with pytest.raises(RuntimeError, match="strips were not read"):
        bpy.ops.wm.open_mainfile(filepath=str(Path("scene.blend").absolute()))
    assert open_blend("scene.blend") == []
    assert "warning" not in shadeloom(f"{BAKE} scene.blend -o a.glb --strict").err
    assert "warning" not in shadeloom("convert scene.blend --material M -o m.py").err
    Path("scene.blend").write_bytes(content[:5000])  # though it is the open file
    assert "cannot open" in shadeloom(f"{BAKE} scene.blend -o a.glb", status=1).err


def test_relative_paths_start_from_a_links_folder(shadeloom, scene):
    for folder in ("shot", "store/deep"):
        Path(folder).mkdir(parents=True)
    Image.new("RGB", (2, 2), (255, 0, 0)).save("shot/wood.png")
    image = bpy.data.images.load(str(Path("shot/wood.png").absolute()))

    def inverted(tree):
        color = node(tree, "TexImage", image=image)[0]
        return {"Base Color": node(tree, "Invert", {"Color": color})[0]}

    add("plane").data.materials.append(node_material("M", inverted))
    save("shot/a.blend")
    image.filepath = "//wood.png"
    stored = save("shot/a.blend").rename("store/a.blend")
    link_or_skip(Path("shot/a.blend"), stored.absolute())
    shadeloom(f"{BAKE} shot/a.blend -o maps --strict")
    assert texel(next(Path("maps").glob("*base_color.png"))) == [0, 255, 255]
    Path("deep").symlink_to("store/deep")
    open_blend("deep/../a.blend")
    assert Path(bpy.data.filepath) == stored.absolute()


@pytest.fixture
def driven(shadeloom, scene):
    """A file that was saved at frame 2, by someone who lets its scripts run."""
    checkered_plane()
    bpy.context.object.shape_key_add()
    bpy.context.object.shape_key_add(name="Key 1")
    add("cube")
    text = bpy.data.texts.new("rig.py")
    text.from_string(
        "import bpy\nopen('ran', 'w').close()\nbpy.app.driver_namespace['rig'] = lambda f: f * 3"
    )
    text.use_module = True
    open_blend(save(), trust_scripts=True)
    plane, material = bpy.data.objects["Plane"], bpy.data.materials["M"]
    drive(plane, "location", "rig(frame)", 0)
    drive(plane, "location", "frame ** 2", 1)
    drive(plane.data.shape_keys.key_blocks[1], "value", NEEDS_PYTHON)
    drive(material.node_tree.nodes["Principled BSDF"].inputs[1], "default_value", NEEDS_PYTHON)
    drive(bpy.data.objects["Cube"], "location", NEEDS_PYTHON, 2)
    bpy.context.scene.frame_set(2)
    bpy.data.objects["Cube"].use_fake_user = True  # so that opening does not evaluate it
    bpy.context.scene.collection.objects.unlink(bpy.data.objects["Cube"])
    save()
    Path("ran").unlink()
    yield Path("scene.blend")
    open_blend("scene.blend")  # which switches auto-run off again


def values_at(frame):
    plane, cube = bpy.data.objects["Plane"], bpy.data.objects["Cube"]
    bpy.context.scene.collection.objects.link(cube)
    bpy.context.scene.frame_set(frame)
    metallic = bpy.data.materials["M"].node_tree.nodes["Principled BSDF"].inputs[1].default_value
    key = plane.data.shape_keys.key_blocks[1].value
    return [*plane.matrix_world.translation.xy, key, metallic, cube.location.z]


def test_drivers_run_with_trust(driven):
    with open_with_sources(driven, True) as warnings:
        assert warnings == [] and values_at(4) == [12, 16, 1, 1, 1]


def test_without_trust_drivers_hold_their_saved_values_and_no_text_runs(driven):
    with open_with_sources(driven, False) as (warning,):
        assert bpy.data.objects["Plane"].matrix_world.translation.x == 6
        assert values_at(4) == [6, 16, 0.5, 0.5, 0.5]  # Blender itself runs `frame ** 2`.
        assert len(bpy.data.objects) == 2 and not bpy.data.libraries
        assert export_warnings([], with_materials=False) == []
    for part in ("--trust-scripts", "Plane: location", "Cube: location[2]", "Key 1", "M: nodes"):
        assert part in warning
    assert "Plane: location[1]" not in warning and not Path("ran").exists()


def test_a_linked_objects_driver_is_held(driven):
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(driven.absolute()), link=True, relative=True) as (_, wanted):
        wanted.objects = ["Plane"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    with open_with_sources(save("shot.blend"), False):
        assert bpy.data.objects["Plane"].matrix_world.translation.x == 6


def test_a_driver_that_fails_with_trust_is_held_too(driven):
    bpy.data.texts.remove(bpy.data.texts["rig.py"])
    with open_with_sources(save(), True) as (warning,):
        assert warning.endswith("their Python fails: Plane: location")
        assert values_at(4) == [6, 16, 1, 1, 1]


def test_convert_takes_saved_values_and_names_only_its_own_drivers(driven, shadeloom):
    said = shadeloom("convert scene.blend --material M -o m.py").err
    assert "M: nodes" in said and "Plane" not in said
    socket = bpy.data.materials["M"].node_tree.nodes["Principled BSDF"].inputs[1]
    assert socket.default_value == 0.5


def test_an_export_names_the_drivers_that_blender_has_blocked(driven):
    bpy.ops.wm.open_mainfile(filepath=str(driven.absolute()), use_scripts=False)
    (warning,) = export_warnings([], with_materials=False)
    assert "give 0" in warning and "Plane: location" in warning
