"""A material that displaces moves the mesh in the file."""

import bpy
import pytest
from support.blender_scenes import add, feed, node, node_material
from support.judging import decibels, exported

from shadeloom.addon import status
from shadeloom.addon.scene import dicing

pytestmark = pytest.mark.usefixtures("addon")


def rough(method, kind="Displacement"):
    def colors(tree):
        place = {0: node(tree, "TexCoord")["Object"], 1: (0.3,) * 3, 2: (0.5,) * 3}
        return {"Base Color": node(tree, "VectorMath", place, operation="MULTIPLY_ADD")[0]}

    material = node_material("Rock", colors)
    tree, material.displacement_method = material.node_tree, method
    noise = node(tree, "TexNoise", {"Scale": 3, "Detail": 0})
    options = {"space": "OBJECT"}
    moved = node(
        tree, kind, {0: noise[kind != "Displacement"], "Midlevel": 0.4, "Scale": 0.8}, **options
    )
    feed(tree.nodes["Material Output"].inputs["Displacement"], moved[0])
    return material


@pytest.mark.parametrize(
    ("method", "kind", "through_blender"),
    [("BOTH", "Displacement", False), ("DISPLACEMENT", "VectorDisplacement", True)],
)
def test_the_outline_and_the_shading_are_those_of_a_render(tmp_path, method, kind, through_blender):
    ball = add("ico_sphere", subdivisions=4)
    ball.scale, ball.rotation_euler.z = (2, 1.5, 1.5), 1
    ball.data.shade_smooth()
    ball.data.materials.append(rough(method, kind))
    glb = exported(tmp_path / "out.glb", through_blender, size=128)
    assert not status.last.warnings and decibels(glb, samples=32) > 33


def test_adaptive_subdivision_stays_within_its_budget(addon, tmp_path, monkeypatch):
    monkeypatch.setattr(dicing, "MOST_TRIANGLES", 3000)
    plane = add("plane", size=4)
    plane.data.shade_smooth()
    plane.data.materials.append(rough("DISPLACEMENT"))
    modifier = plane.modifiers.new("Subdivision", "SUBSURF")
    modifier.subdivision_type = "SIMPLE"
    if bpy.app.version >= (5, 0):
        modifier.use_adaptive_subdivision = True
    else:
        addon.cycles.feature_set, plane.cycles.use_adaptive_subdivision = "EXPERIMENTAL", True
    glb = exported(tmp_path / "out.glb", size=128)
    assert glb["accessors"][glb.primitives()[0]["indices"]]["count"] == 3 * 2048
    assert "normalTexture" in glb["materials"][0] and decibels(glb, samples=32) > 33
