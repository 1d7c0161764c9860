"""Blender objects as the bake's parts, and Cycles' own bakes of them."""

import bpy
import numpy as np

from shadeloom.bake.job import Part
from shadeloom.geometry.mesh import Occluder
from shadeloom.geometry.tangents import build_mesh


def _read(items, name, width, dtype=np.float32):
    values = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values


def mesh_of(obj):
    """With a vertex for each corner."""
    data = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    positions = _read(data.vertices, "co", 3)[_read(data.loops, "vertex_index", 1, np.int32)[:, 0]]
    return build_mesh(
        _read(data.loop_triangles, "loops", 3, np.int32),
        positions,
        _read(data.corner_normals, "vector", 3),
        _read(data.uv_layers[0].uv, "vector", 2),
    )[0]


def part_of(obj, material, **fields):
    return Part(mesh_of(obj), material, matrix=np.array(obj.matrix_world), **fields)


def occluder_of(obj):
    mesh = mesh_of(obj)
    return Occluder(mesh.positions, mesh.triangles, np.array(obj.matrix_world))


def cycles_bake(obj, size, samples, sources=(), **options):
    """The texels, and which of them Cycles covered. `obj` needs a material."""
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_adaptive_sampling = samples, False
    scene.cycles.use_denoising = False
    image = bpy.data.images.new("baked", size, size, alpha=True, float_buffer=True, is_data=True)
    image.pixels.foreach_set(np.zeros(size * size * 4, np.float32))
    nodes = obj.active_material.node_tree.nodes
    nodes.active = nodes.new("ShaderNodeTexImage")
    nodes.active.image, nodes.active.select = image, True
    for each in scene.objects:
        each.select_set(each == obj or each in sources)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.bake(margin=0, use_clear=False, use_selected_to_active=bool(sources), **options)
    texels = np.array(image.pixels).reshape(size, size, 4)
    return texels[..., :3], texels[..., 3] > 0
