"""The plain model of the tutorial: a supply crate without UVs."""

import bmesh
import bpy
from mathutils import Matrix


def _box(size, at, inset=0.0):
    mesh = bmesh.new()
    bmesh.ops.create_cube(mesh, size=1, matrix=Matrix.LocRotScale(at, None, size))
    if inset:
        sides = [face for face in mesh.faces if face.normal.z > -0.5]
        bmesh.ops.inset_individual(mesh, faces=sides, thickness=inset, use_even_offset=True)
        bmesh.ops.inset_individual(mesh, faces=sides, thickness=0.03, depth=-0.05)
    bmesh.ops.bevel(mesh, geom=mesh.edges, offset=0.012, segments=1, affect="EDGES")
    return mesh


def add_crate():
    parts = [_box((2, 1.2, 0.85), (0, 0, 0.5), 0.14), _box((2.08, 1.28, 0.26), (0, 0, 1.04))]
    for x in (-0.62, 0.62):
        parts += [_box((0.2, 1.34, 0.3), (x, 0, 1.06)), _box((0.24, 1.1, 0.1), (x, 0, 0.05))]
        parts.append(_box((0.12, 0.08, 0.26), (x, -0.66, 0.88)))
    parts.append(_box((0.56, 0.1, 0.06), (0, 0, 1.3)))
    parts += [_box((0.07, 0.08, 0.14), (x, 0, 1.22)) for x in (-0.22, 0.22)]
    data, whole = bpy.data.meshes.new("Crate"), bmesh.new()
    for part in parts:
        part.to_mesh(data)
        whole.from_mesh(data)
    whole.to_mesh(data)
    crate = bpy.data.objects.new("Crate", data)
    bpy.context.scene.collection.objects.link(crate)
    bpy.context.view_layer.objects.active = crate
    crate.select_set(True)
    return crate
