"""Every way into an export gets the same plan, and shares what can be shared."""

import json

import bpy
import pytest
from support.blender_exports import Glb
from support.blender_scenes import add, coordinate_material, node, node_material
from support.command import call
from support.judging import exported

from shadeloom.addon import actions
from shadeloom.addon.exporting.scene_bake import SceneBaker

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def yard():
    def bumpy(tree):
        height = node(tree, "SeparateXYZ", {0: node(tree, "TexCoord")["Generated"]})[0]
        return {"Normal": node(tree, "Bump", {"Height": height, "Distance": 0.2})[0]}

    wood, paint = node_material("Wood", bumpy), node_material("Paint")
    add("plane", size=9).data.materials.append(coordinate_material())
    crate = add("cube")
    crate.data.materials.append(wood)
    crate.modifiers.new("Bevel", "BEVEL")
    for number in range(1, 4):
        bpy.context.scene.collection.objects.link(twin := crate.copy())
        twin.location.x, twin.rotation_euler.z = 3 * number, number
        add("cone", depth=number).data.materials.append(paint)
        bpy.context.object.modifiers.new("Bevel", "BEVEL")


def layout(glb):
    uvs = {glb.attribute(each, "TEXCOORD_0").round(5).sum().round(1) for each in glb.primitives()}
    sizes = {glb.texels({"index": number}).shape for number in range(len(glb["textures"]))}
    return sorted(each["name"] for each in glb["materials"]), sizes, len(uvs)


def test_the_operator_the_exporter_and_the_command_agree(yard, tmp_path, capfd):
    request = actions.make_request(bpy.context.scene.shadeloom, for_gltf=True)
    _, described = SceneBaker(request, selected_only=False).plan(None)
    assert described["shared"] == [["Cube", "Cube.001", "Cube.002", "Cube.003"]]
    assert described["unchanged"] == ["Paint"] and len(described["sets"]) == 1
    own, theirs = (layout(exported(tmp_path / f"{way}.glb", way)) for way in (False, True))
    assert own[:2] == theirs[:2] and own[0] == ["Generated", "Paint", "Wood"]

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "yard.blend"))
    command = capfd, "bake", tmp_path / "yard.blend", "-o", tmp_path / "yard.glb"
    done = call(*command, "--dry-run", "--report", tmp_path / "report.json")
    assert "GPU memory" in done.out and not (tmp_path / "yard.glb").exists()
    assert json.loads((tmp_path / "report.json").read_text())["plan"] == described
    call(*command)
    assert layout(Glb(tmp_path / "yard.glb")) == own
