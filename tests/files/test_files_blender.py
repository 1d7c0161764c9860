""".blend files as they arrive, the names in them, and Blender's `//` paths."""

import gzip
import json
import os
import re
from pathlib import Path

import pytest

bpy = pytest.importorskip("bpy")

from support.blender_scenes import add, node, node_material
from support.command import texel
from support.sidebar import SCRIPT
from support.validator import assert_valid

from shadeloom import addon

BAKE = "bake --size 16 --samples 1 -o out.glb"
NAMES = ["../up", "..\\up", "CON", "con", "a\nb", 'a"b', "a/b", "*/ </script>"]
NAMES += ["木", "石", "é", "e\u0301", "?", "!"]


def save(name, **options):
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath(name), **{"copy": True} | options)
    return Path(name)


def checker(name="M"):
    return node_material(name, lambda tree: {"Base Color": node(tree, "TexChecker")[0]})


def plane_of(material):
    plane = add("plane")
    plane.data.materials.append(material)
    return plane


def test_a_compressed_file_gives_the_same_and_a_damaged_one_its_cause(shadeloom, scene):
    plane_of(checker())
    plain = save("plain.blend", compress=False).read_bytes()
    zstandard = save("zstandard.blend", compress=True).read_bytes()
    results = set()
    for content in (plain, zstandard, gzip.compress(plain, 1)):
        Path("É.BLEND").write_bytes(content)
        shadeloom(f"{BAKE} --strict É.BLEND")
        results.add(Path("out.glb").read_bytes())
    assert len(results) == 1
    for content, cause in [
        (plain[: len(plain) // 2], "it is cut short"),
        (zstandard[: len(zstandard) // 2], "it is cut short"),
        (b"", "it is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "it is a Git LFS pointer"),
        (b"<html>", "it is not a .blend file"),
    ]:
        Path("bad.blend").write_bytes(content)
        assert f"cannot open bad.blend: {cause}" in shadeloom(f"{BAKE} bad.blend", status=1).err


def test_a_file_from_a_later_blender_gives_a_warning(shadeloom, scene):
    plane_of(checker())
    content = save("a.blend", compress=False).read_bytes()
    major, minor, _ = bpy.app.version_file
    later = content.replace(b"%d%02d" % (major, minor), b"%d%02d" % (major, minor + 1), 1)
    Path("a.blend").write_bytes(later)
    for line in (f"{BAKE} a.blend", "convert a.blend --material M -o M.PY"):
        assert f"warning: the file is from Blender {major}.{minor + 1}" in shadeloom(line).err
    assert "def m(" in Path("M.PY").read_text()


def test_an_old_file(shadeloom, scene, corpus):
    shadeloom(BAKE, corpus / "materials/01_lava.blend")
    assert bpy.data.version[:2] == (2, 80)
    assert assert_valid("out.glb")["info"]["hasTextures"]


def test_missing_linked_data_is_named(shadeloom, scene):
    plane_of(checker())
    bpy.data.collections.new("Props").objects.link(add("cube"))
    bpy.data.collections["Props"].use_fake_user = True
    library = save("library.blend").absolute()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.materials, linked.collections, linked.objects = ["M"], ["Props"], ["Plane"]
    plane_of(linked.materials[0])
    bpy.context.scene.collection.children.link(linked.collections[0])
    bpy.context.scene.collection.objects.link(linked.objects[0])
    save("a.blend")
    shadeloom(f"{BAKE} a.blend --strict")
    library.unlink()
    said = shadeloom(f"{BAKE} a.blend").err
    for lost in ('material "M"', 'collection "Props"', 'object "Plane"'):
        assert f"warning: the {lost} is linked from {library}, which is missing" in said
    shadeloom(f"{BAKE} a.blend --strict", status=1)
    assert "is missing" in shadeloom("convert a.blend --material M -o m.py", status=1).err


def test_a_missing_image_is_named_where_nothing_is_baked(shadeloom, scene):
    image = bpy.data.images.new("wood", 4, 4)
    image.source, image.filepath = "FILE", "//wood.png"
    plane_of(
        node_material("M", lambda tree: {"Base Color": node(tree, "TexImage", image=image)[0]})
    )
    save("a.blend", relative_remap=False)
    expected = f'warning: material "M": the image "wood" is not at {Path("wood.png").absolute()}'
    assert expected in shadeloom(f"{BAKE} a.blend").err


def test_names_stay_text_and_never_collide(shadeloom, scene):
    for number, name in enumerate(NAMES):
        material = node_material(name)
        nodes = material.node_tree.nodes
        inputs = {"Color1": (0, 0, 0, 1), "Color2": (0, 0, 0, 1), "Scale": 0}
        shade = node(material.node_tree, "TexChecker", inputs)[0]
        shade.node.name = shade.node.label = name
        material.node_tree.links.new(shade, nodes["Principled BSDF"].inputs["Base Color"])
        nodes["Principled BSDF"].inputs["Roughness"].default_value = number / 17
        plane = plane_of(material)
        plane.name = plane.data.name = plane.data.uv_layers[0].name = name
    save("a.blend")
    shadeloom("bake a.blend --size 16 --samples 1 -o in/maps")
    shadeloom("bake a.blend --size 16 --samples 1 -o in/model/a.gltf")
    assert_valid("in/model/a.gltf")
    assert sorted(os.listdir()) == ["a.blend", "in"] and len(os.listdir("in")) == 2
    files = list(Path("in").glob("*/*"))
    assert len({str(file).casefold() for file in files}) == len(files)
    for file in files:
        assert re.fullmatch(r"[\w-]+\.\w+", file.name)
        assert file.stem.upper() != "CON"
    sets = [json.loads(file.read_bytes()) for file in Path("in/maps").glob("*.json")]
    found = [texel(Path("in/maps", each["maps"]["orm"]["file"]))[1] for each in sets]
    assert sorted(found) == [15 * number for number in range(len(NAMES))]
    model = json.loads(Path("in/model/a.gltf").read_bytes())
    assert sorted(each["name"] for each in model["nodes"]) == sorted(NAMES)
    for name in NAMES[4:8]:
        shadeloom("convert a.blend -o m.py --material", name)
        assert "@compute" in shadeloom("emit m.py").out


def test_names_of_attributes_uv_maps_and_images_reach_a_script_and_a_model(shadeloom, scene):
    names = ['a"""\\\n*/', "木", "石"]
    images = [bpy.data.images.new(name, 2, 2) for name in ("../木", "../石")]
    for image, level in zip(images, (0.2, 0.6), strict=True):
        image.colorspace_settings.name = "Non-Color"
        image.pixels = [level, level, level, 1] * 4
        image.pack()

    def inputs(tree):
        reds = [node(tree, "Attribute", attribute_name=name)[2] for name in names]
        uv = node(tree, "UVMap", uv_map="'UV' é")[0]
        rough, metal = (node(tree, "TexImage", {0: uv}, image=image)[0] for image in images)
        color = node(tree, "CombineColor", enumerate(reds))[0]
        return {"Base Color": color, "Roughness": rough, "Metallic": metal}

    mesh = plane_of(node_material("M", inputs)).data
    mesh.uv_layers[0].name = "'UV' é"
    for name, level in zip(names, (1, 0, 0.214), strict=True):
        mesh.attributes.new(name, "FLOAT", "POINT").data.foreach_set("value", [level] * 4)
    save("a.blend")
    shadeloom("convert a.blend --material M -o é.PY")
    shadeloom("export é.PY -o bundle --target wgsl")
    for number, choice in enumerate(["", "--material é.PY", "--material bundle"]):
        shadeloom(f"bake a.blend --size 16 --samples 1 --strict -o {number} {choice}")
        (color,), (orm,) = (Path(str(number)).glob(f"*_{x}.png") for x in ("base_color", "orm"))
        assert texel(color) + texel(orm) == pytest.approx([255, 0, 127, 255, 51, 153], abs=1)


@pytest.fixture
def operators(scene, shadeloom, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_SCRIPTS", os.getcwd())
    addon.register()
    yield bpy.ops.shadeloom
    addon.remove_from_blender()


def test_double_slashes_need_a_saved_file_and_then_start_beside_it(operators, capfd):
    plane_of(checker())
    small = {"size": 16, "samples": 1}
    Path("scene/scripts").mkdir(parents=True)
    Path("scene/scripts/tint.py").write_text(SCRIPT)
    Path("scene/SET.JSON").write_text('{"version": 1, "values": {"red": 0.25}}')
    operators.set_source(material="brick")
    blur = f"image={bpy.data.images.new('I', 4, 4).name}"
    calls = [
        (operators.convert, {"filepath": "//é/M.PY"}),
        (operators.set_source, {"material": "//scripts\\tint.py"}),  # as typed on Windows
        (operators.allow, {"script": "//scripts/tint.py", "remember": False}),
        (operators.load_values, {"filepath": "//SET.JSON"}),
        (operators.export_gltf, {"filepath": "//é/A.GLB", **small}),
        (operators.export_maps, {"directory": "//é/maps", **small}),
        (operators.run_kernel, {"kernel": "blur", "values": blur, "directory": "//é/blurred"}),
        (operators.show_line, {"script": "//scripts/tint.py"}),
        (operators.bake, {"material": "//scripts/tint.py", **small}),
    ]
    for operator, arguments in calls:
        with pytest.raises(RuntimeError, match="which is not saved yet"):
            operator(**arguments)
    assert os.listdir() == ["scene"]
    save("scene/a.blend", copy=False)
    for operator, arguments in calls:
        assert operator(**arguments) == {"FINISHED"}
    assert sorted(os.listdir("scene/é")) == ["A.GLB", "M.PY", "blurred", "maps"]
    (color,) = Path("scene/é/maps").glob("*_base_color.png")
    assert texel(color)[0] == pytest.approx(137, abs=1)
    assert "does not support blend relative" not in "".join(capfd.readouterr())


def test_a_broken_set_of_values_is_refused_with_its_line(operators):
    plane_of(checker())
    operators.set_source(material="brick")
    Path("set.json").write_text('{"version": 1,\n"values": {"a": 1,}}')
    with pytest.raises(RuntimeError, match="breaks at line 2"):
        operators.load_values(filepath="set.json")


def test_scripts_named_in_other_letters_keep_their_own_saved_values(operators):
    plane_of(checker())
    for name in "木石":
        Path(f"{name}.py").write_text(SCRIPT)
        operators.set_source(material=f"{name}.py")
        operators.save_values(name="mine")
    assert sorted(path.parent.name for path in Path().rglob("mine.json")) == ["木", "石"]
