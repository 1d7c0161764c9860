"""Scenes with bakes in them, and what their faces show."""

import bpy
import numpy as np
from support.blender_scenes import add, node, node_material, select, texels

from shadeloom.addon.stored.links import original_of


def graded(name, red=0.5):
    """Its red is a number, and its green follows the mesh. All have one structure."""

    def build(tree):
        green = node(tree, "SeparateXYZ", {0: node(tree, "TexCoord")["Generated"]})[0]
        return {"Base Color": node(tree, "CombineColor", {0: red, 1: green})[0]}

    return node_material(name, build)


def set_red(material, red):
    material.node_tree.nodes["Combine Color"].inputs[0].default_value = red


def wearing(material, kind="plane", **options):
    obj = add(kind, **options)
    obj.data.materials.append(material)
    select(obj)
    return obj


def bake(**options):
    assert bpy.ops.shadeloom.bake(**{"size": 32, "samples": 1} | options) == {"FINISHED"}


def evaluated(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def face_materials(obj):
    shown = evaluated(obj)
    slots = [slot.material and slot.material.original for slot in shown.material_slots] or [None]
    return [slots[min(face.material_index, len(slots) - 1)] for face in shown.data.polygons]


def face_sources(obj):
    return [each and each.name for each in map(original_of, face_materials(obj))]


def face_colors(obj):
    """The bytes of the bake at the middle of each face, as the viewport has it."""
    mesh, found = evaluated(obj).data, []
    for face, material in zip(mesh.polygons, face_materials(obj), strict=True):
        nodes = material.node_tree.nodes
        layer, image = mesh.attributes[nodes["UV Map"].uv_map], texels(nodes["base_color"].image)
        uv = np.mean([layer.data[corner].vector for corner in face.loop_indices], axis=0)
        x, y = (uv * image.shape[1::-1]).astype(int)
        found.append(image[y, x, :3])
    return np.array(found)


def paint(image, box, color=(0, 0, 1)):
    """`box` is left, bottom, right and top, as shares of the image."""
    pixels = (texels(image) / 255).astype(np.float32)
    left, bottom, right, top = np.rint(np.multiply(box, image.size[:] * 2)).astype(int)
    pixels[bottom:top, left:right, :3] = color
    image.pixels.foreach_set(pixels.ravel())


def paint_face(obj, index):
    mesh, nodes = evaluated(obj).data, face_materials(obj)[index].node_tree.nodes
    layer = mesh.attributes[nodes["UV Map"].uv_map]
    uv = np.array([layer.data[corner].vector for corner in mesh.polygons[index].loop_indices])
    paint(nodes["base_color"].image, (*uv.min(axis=0), *uv.max(axis=0)))
