"""Attributes by name, and the built-in ones, against what Cycles gives a shader."""

import bpy
import numpy as np
import pytest
from support.blender_exports import bake
from support.blender_scenes import add, get_uv, node, node_material, set_uv

from shadeloom.addon.scene.attributes import read_attributes
from shadeloom.edsl.errors import ShadeloomError

STORED = {
    "point": ("FLOAT_VECTOR", "POINT", "vector", 3),
    "face": ("FLOAT", "FACE", "value", 1),
    "edge": ("FLOAT", "EDGE", "value", 1),
    "corner": ("FLOAT2", "CORNER", "vector", 2),
    "whole": ("INT", "FACE", "value", 1),
    "flag": ("BOOLEAN", "POINT", "value", 1),
    "bytes": ("BYTE_COLOR", "CORNER", "color", 4),
}
BUILT_IN = {
    "shadeloom:pointiness": ("NewGeometry", "Pointiness"),
    "shadeloom:random_per_island": ("NewGeometry", "Random Per Island"),
    "shadeloom:true_normal": ("NewGeometry", "True Normal"),
    "shadeloom:color": ("VertexColor", "Color"),
}


@pytest.fixture
def monkey(scene):
    obj = add("monkey")
    obj.modifiers.new("Triangulate", "TRIANGULATE")
    obj.modifiers.new("Split", "EDGE_SPLIT").split_angle = 1.2
    bpy.ops.object.convert(target="MESH")
    random = np.random.default_rng(1)
    for name, (kind, domain, field, width) in STORED.items():
        data = obj.data.attributes.new(name, kind, domain).data
        values = random.random(len(data) * width)
        data.foreach_set(
            field, values.round().astype(int) if kind in {"INT", "BOOLEAN"} else values
        )
    obj.data.attributes.default_color_name = "bytes"
    return obj


def in_cycles(obj, name):
    def build(tree):
        kind, output = BUILT_IN.get(name, ("Attribute", "Vector"))
        value = node(tree, kind, **({"attribute_name": name} if name in STORED else {}))[output]
        raised = node(tree, "VectorMath", {0: value, 1: (1, 1, 1)})[0]
        return {"Emission Color": raised, "Emission Strength": 1}

    obj.data.materials.clear()
    obj.data.materials.append(node_material(name, build))
    colors = obj.data.color_attributes
    colors.active_color = colors.get("baked") or colors.new("baked", "FLOAT_COLOR", "CORNER")
    bpy.context.scene.render.engine, bpy.context.scene.cycles.samples = "CYCLES", 1
    bpy.ops.object.bake(type="EMIT", target="VERTEX_COLORS")
    values = np.empty((len(obj.data.loops), 4), np.float32)
    obj.data.attributes["baked"].data.foreach_get("color", values.ravel())
    return values[:, :3] - 1


def test_every_kind_equals_cycles(monkey):
    found = read_attributes(monkey.data, [*STORED, *BUILT_IN, "absent"])
    assert list(found) == [*STORED, *BUILT_IN]
    for name, values in found.items():
        width = min(values.shape[1], 3)
        # Cycles samples a little way inside each corner.
        spread = np.ptp(values[:, :width].reshape(-1, 3, width), axis=1).repeat(3, axis=0)
        error = np.abs(in_cycles(monkey, name)[:, :width] - values[:, :width]) - 0.01 * spread
        assert values.std() > 0.01 and error.max() < 1e-4, name


def test_what_cannot_be_read_is_named(monkey):
    monkey.data.attributes.new("words", "STRING", "POINT")
    with pytest.raises(ShadeloomError, match="'words' holds STRING"):
        read_attributes(monkey.data, ["words"])
    with pytest.raises(ShadeloomError, match="No built-in attribute 'shadeloom:nope'"):
        read_attributes(monkey.data, ["shadeloom:nope"])


@pytest.mark.usefixtures("addon")
@pytest.mark.parametrize("space", ["WORLD", "OBJECT"])
def test_a_flat_material_that_reads_tangents_gets_the_true_ones(space):
    def build(tree):
        leaning = node(tree, "NormalMap", {"Color": (1.0, 0.5, 0.5, 1.0)})[0]
        spaces = {"vector_type": "NORMAL", "convert_from": "WORLD", "convert_to": space}
        turned = node(tree, "VectorTransform", {0: leaning}, **spaces)[0]
        return {"Roughness": node(tree, "SeparateXYZ", {0: turned})["Y"]}

    plane = add("plane")
    set_uv(plane.data, get_uv(plane.data) @ [[0, -1], [1, 0]] + (0, 1))  # U now runs along Y.
    plane.data.materials.append(node_material("Leaning", build))
    bake("")
    surface = plane.active_material.node_tree.nodes["Principled BSDF"]
    assert surface.inputs["Roughness"].default_value == pytest.approx(1, abs=1e-3)
