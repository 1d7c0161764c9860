"""What the sidebar has to show after an export."""

import bpy
import pytest
from support.blender_exports import export
from support.blender_scenes import add, node, node_material

from shadeloom.addon import messages, status

pytestmark = pytest.mark.usefixtures("addon")


def cubes(*names):
    for number, name in enumerate(names):
        material = node_material(
            name,
            lambda tree: {
                "Roughness": node(tree, "Fresnel")[0],
                "Base Color": node(tree, "TexCoord")["Generated"],
            },
        )
        add("cube", location=(3 * number, 0, 0)).data.materials.append(material)


def test_an_export_leaves_its_size_and_counts(tmp_path):
    cubes("Paint")
    bpy.context.scene.collection.objects.link(bpy.context.object.copy())
    glb = export(tmp_path / "cubes.glb")
    output = status.last.output
    assert (output.path, output.folder) == (glb.path, tmp_path)
    assert output.bytes == glb.path.stat().st_size
    assert output.counts == {"material": 1, "texture": len(glb["images"]), "triangle": 24}

    (folder := tmp_path / "apart").mkdir()
    bpy.ops.shadeloom.export_gltf(filepath=str(folder / "cubes.gltf"), size=32)
    assert status.last.output.counts == output.counts
    assert status.last.output.bytes == sum(each.stat().st_size for each in folder.glob("[!.]*"))

    bpy.ops.shadeloom.export_maps(directory=str(maps := tmp_path / "maps"), size=32)
    assert status.last.output.folder == maps
    assert status.last.output.counts == {"file": len(list(maps.glob("[!.]*")))}


def test_equal_warnings_are_merged_and_name_their_materials(tmp_path):
    cubes("Paint", "Rust: old")
    export(tmp_path / "cubes.glb")
    (warning,) = messages.merged(status.last.warnings)
    assert len(status.last.warnings) == 2
    assert str(warning).startswith("Paint, Rust: old: ")


def test_texts_are_merged_by_what_they_say():
    found = messages.merged(
        ["A: it is flat", "Nothing was baked", "B: it is flat", "A: it is flat"]
    )
    assert list(map(str, found)) == ["A, B: it is flat", "Nothing was baked"]
    assert messages.heading(1, 0) == "1 warning"
    assert messages.heading(2, 16) == "2 warnings, 16 notes"
