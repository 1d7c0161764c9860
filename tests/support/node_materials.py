"""Node materials on real objects: baked by us, and by Cycles."""

import bpy
import numpy as np
from support import blender_scenes as scenes
from support.blender_scenes import feed, node

from shadeloom.addon.baking.compute import compute
from shadeloom.addon.baking.read import read_scene
from shadeloom.addon.baking.request import BakeRequest
from shadeloom.bake.job import Settings

from .colors import from_srgb


def shaded(build, name="material", displacement=None):
    """A material whose surface is `build(tree)`, and whose displacement may be built too."""
    material = scenes.node_material(name)
    tree = material.node_tree
    tree.nodes.remove(tree.nodes["Principled BSDF"])
    output = tree.nodes["Material Output"]
    feed(output.inputs["Surface"], build(tree))
    if displacement:
        feed(output.inputs["Displacement"], displacement(tree))
    return material


def group(name, build, inputs, outputs):
    """A node group. Sockets are {name: type}, and `build(tree, inputs)` gives a list of outputs."""
    tree = bpy.data.node_groups.new(name, "ShaderNodeTree")
    for side, sockets in (("INPUT", inputs), ("OUTPUT", outputs)):
        for title, kind in sockets.items():
            tree.interface.new_socket(title, in_out=side, socket_type=f"NodeSocket{kind}")
    node(tree, "NodeGroupOutput", enumerate(build(tree, node(tree, "NodeGroupInput"))))
    return tree


def wear(material, obj=None):
    """The object, or a new 2 m plane, with only this material."""
    obj = obj or scenes.add("plane")
    obj.data.materials.clear()
    obj.data.materials.append(material)
    return obj


def bake(obj, size=16, material=None, **settings):
    """The Maps and the warnings of the object's own material, or of a script's."""
    bpy.context.view_layer.update()
    settings = Settings(size, size, **{"samples": 1, "margin": 1, **settings})
    request = BakeRequest(material, {}, settings)
    result = compute(read_scene([obj], request), request)
    assert not any("Cycles bakes" in str(each) for each in result.warnings), result.warnings
    (maps,) = result.folder_sets.values()
    return maps, [str(each) for each in result.warnings]


def bake_in_cycles(obj, size, kind="EMIT", samples=1):
    """Linear RGBA, bottom row first. Alpha is 0 outside the islands."""
    scene, tree = bpy.context.scene, obj.active_material.node_tree
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", samples, False
    image = bpy.data.images.new("baked", size, size, alpha=True, float_buffer=True, is_data=True)
    image.generated_color = (0, 0, 0, 0)
    target = tree.nodes.active = node(tree, "TexImage", image=image)[0].node
    scenes.select(obj)
    bpy.ops.object.bake(type=kind, margin=0, use_clear=False)
    tree.nodes.remove(target)
    return np.array(image.pixels, np.float32).reshape(size, size, 4)


def emitted(maps):
    """The linear emission of a 16-bit bake."""
    stored = maps.images["emission"][..., :3] / 65535
    linear = from_srgb(stored)
    return linear * maps.scales.get("emission", 1)


def errors_against_cycles(obj, build, size=96, displacement=None):
    """For each socket that `build(tree)` names, how far each of its texels is from Cycles'.

    The sockets, which must lie within -4 and 4, take turns along the texture's diagonals.
    """
    names = []

    def emit(tree):
        sockets = build(tree)
        names.extend(sockets)
        uv = node(tree, "TexCoord")["UV"]
        diagonal = node(tree, "VectorMath", {0: uv, 1: (size, size, 0)}, operation="DOT_PRODUCT")
        turn = node(tree, "Math", {0: diagonal[1], 1: -0.5})[0]
        turn = node(tree, "Math", {0: turn, 1: len(sockets)}, operation="MODULO")[0]
        shader = None
        for index, socket in enumerate(sockets.values()):
            inputs = {0: socket, 1: (0.125,) * 3, 2: (0.5,) * 3}
            shown = node(tree, "VectorMath", inputs, operation="MULTIPLY_ADD")[0]
            light = node(tree, "Emission", {0: shown})[0]
            reached = node(tree, "Math", {0: turn, 1: index}, operation="GREATER_THAN")[0]
            shader = (
                node(tree, "MixShader", {0: reached, 1: shader, 2: light})[0] if index else light
            )
        return shader

    wear(shaded(emit, displacement=displacement), obj)
    maps, _ = bake(obj, size, bits=16)
    if bpy.app.version < (5, 0):  # which measures a bump's slope across half of its Filter Width
        for each in obj.active_material.node_tree.nodes:
            if each.type == "BUMP":
                each.inputs["Filter Width"].default_value *= 2
    theirs = bake_in_cycles(obj, size)
    error = np.abs(emitted(maps) - theirs[..., :3]).max(axis=2) * 8
    turns = np.add.outer(np.arange(size), np.arange(size)) % len(names)
    return {name: error[(turns == i) & (theirs[..., 3] > 0)] for i, name in enumerate(names)}


def worse_than(errors, tolerance, share=0.98):
    """The sockets for which less than this share of texels is within the tolerance."""
    found = {name: float(np.quantile(each, share)) for name, each in errors.items()}
    return {name: error for name, error in found.items() if not error <= tolerance}
