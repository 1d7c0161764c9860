"""Blender's primitives, as triangles."""

from contextlib import contextmanager

import bpy
import numpy as np


@contextmanager
def primitive(name, smooth=False, subdivisions=0):
    getattr(bpy.ops.mesh, f"primitive_{name}_add")()
    source = bpy.context.object
    if smooth:
        source.data.shade_smooth()
    if subdivisions:
        source.modifiers.new("", "SUBSURF").levels = subdivisions
    source.modifiers.new("", "TRIANGULATE")
    mesh = bpy.data.meshes.new_from_object(
        source.evaluated_get(bpy.context.evaluated_depsgraph_get())
    )
    try:
        yield mesh
    finally:
        bpy.data.batch_remove([mesh, source.data, source])


def corner_arrays(mesh):
    """Positions, normals, UVs and triangles, with a vertex for each corner."""

    def read(items, name, width, dtype=np.float32):
        values = np.empty(len(items) * width, dtype)
        items.foreach_get(name, values)
        return values.reshape(-1, width)

    vertices = read(mesh.loops, "vertex_index", 1, np.int32)[:, 0]
    return (
        read(mesh.vertices, "co", 3)[vertices],
        read(mesh.corner_normals, "vector", 3),
        read(mesh.uv_layers[0].data, "uv", 2),
        np.arange(len(vertices)).reshape(-1, 3),
    )
