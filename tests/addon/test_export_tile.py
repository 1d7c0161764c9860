"""Export Tile, with node materials."""

from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from PIL import Image
from support import blender_scenes as scenes
from support.blender_scenes import node
from support.node_materials import group, wear
from support.tiles import seams_in

from shadeloom.addon import status
from shadeloom.operators.export_tile import SHADELOOM_OT_export_tile

pytestmark = pytest.mark.usefixtures("addon")


def export(folder, **options):
    """Each channel of each file."""
    done = bpy.ops.shadeloom.export_tile(directory=str(folder), size=96, samples=1, **options)
    assert done == {"FINISHED"}
    images = {file.stem: np.asarray(Image.open(file), float) for file in folder.glob("*.png")}
    return {f"{name}[{i}]": each[..., i] for name, each in images.items() for i in range(3)}


def weathered(tree):
    def warp(inner, given):
        noise = node(inner, "TexNoise", {"Vector": given[0], "Scale": 2.3, "Detail": 0})
        inputs = {0: noise["Color"], 1: (0.1,) * 3, 2: given[0]}
        return [node(inner, "VectorMath", inputs, operation="MULTIPLY_ADD")[0]]

    turn = {0: node(tree, "TexCoord")["Object"], "Rotation": (0, 0, 0.5), "Scale": (1.2, 0.7, 1)}
    warped = node(tree, "Group", node_tree=group("Warp", warp, {"P": "Vector"}, {"Q": "Vector"}))
    tree.links.new(node(tree, "Mapping", turn)[0], warped[0].node.inputs[0])
    bricks = node(tree, "TexBrick", {"Vector": warped[0], "Scale": 2.2})
    uv = node(tree, "UVMap", uv_map="UVMap")[0]
    wave = node(tree, "TexWave", {"Vector": uv, "Scale": 1.4})
    return {
        "Base Color": bricks["Color"],
        "Roughness": wave[1],
        "Normal": node(tree, "Bump", {"Height": bricks[1], "Distance": 0.01})[0],
    }


def test_the_active_materials_nodes_repeat_and_the_scene_stays(tmp_path):
    wear(scenes.node_material("Wall", weathered), scenes.add("cube"))
    channels = export(tmp_path, tile_size=(1.3, 0.9))
    assert not status.last.warnings and not seams_in(channels)
    for name in ("Wall_base_color[0]", "Wall_orm[1]", "Wall_normal[0]"):
        assert channels[name].shape == (66, 96) and channels[name].std() > 5
    assert len(bpy.data.materials) == 1 and not bpy.data.images


def test_a_node_that_cannot_repeat_is_named_and_strict_writes_nothing(tmp_path):
    def rings(tree):
        wave = node(tree, "TexWave", wave_type="RINGS", rings_direction="Z", name="Ripples")
        return {"Base Color": wave[0], "Roughness": node(tree, "TexChecker")[1]}

    wear(scenes.node_material("Pond", rings))
    with pytest.raises(RuntimeError, match='node "Ripples": it does not repeat'):
        export(tmp_path, strict=True)
    assert not list(tmp_path.iterdir())
    assert seams_in(export(tmp_path))
    assert [(each.material, each.node) for each in status.last.warnings] == [("Pond", "Ripples")]


def test_there_must_be_a_material(tmp_path):
    with pytest.raises(RuntimeError, match="Select an object with a material"):
        export(tmp_path)


@pytest.mark.parametrize("form", ["png", "jpeg", "webp", "exr"])
def test_the_dialog_draws_only_properties_that_exist(form):
    properties = bpy.context.window_manager.operator_properties_last("shadeloom.export_tile")
    drawn = []
    layout = SimpleNamespace(column=lambda: layout, prop=lambda _, name, **__: drawn.append(name))
    dialog = SimpleNamespace(layout=layout, properties=properties, profile="gltf", format=form)
    SHADELOOM_OT_export_tile.draw(dialog, bpy.context)
    assert set(drawn) <= set(properties.bl_rna.properties.keys())
    assert ("quality" in drawn) == (form in ("jpeg", "webp"))
