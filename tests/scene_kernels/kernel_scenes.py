"""Meshes and images for kernels, and reading them back through Blender's own properties."""

import bpy
import numpy as np
from support import blender_scenes as scenes

MEMBERS = {"FLOAT_VECTOR": "vector", "FLOAT2": "vector", "FLOAT_COLOR": "color"}
MEMBERS["BYTE_COLOR"] = "color"


def patch():
    """A quad, two triangles and a pentagon round an inner point, a loose edge and a loose point."""
    points = [(0, 0, 0.3), (1, 0, 0), (1, 1, 0), (0, 1, 0.2), (-1, 0, 0), (-1, -1, 0.1)]
    points += [(-0.5, -1.5, 0), (0, -1, 0), (3, 0, 0), (4, 4, 4)]
    mesh = bpy.data.meshes.new("Patch")
    mesh.from_pydata(points, [(1, 8)], [(0, 1, 2, 3), (0, 3, 4), (0, 4, 5, 6, 7), (0, 7, 1)])
    return link(mesh)


def link(data, name="Patch"):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    scenes.select(obj)
    return obj


def get(mesh, name):
    attribute = mesh.attributes[name]
    member = MEMBERS.get(attribute.data_type, "value")
    return np.array([np.array(getattr(item, member)) for item in attribute.data])


def put(mesh, name, kind, domain, values):
    for index, item in enumerate(mesh.attributes.new(name, kind, domain).data):
        setattr(item, MEMBERS.get(kind, "value"), np.asarray(values[index]).tolist())


def shown(obj):
    """The mesh after shape keys and modifiers."""
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data


def points(obj):
    return get(shown(obj), "position")


def world_points(obj):
    return np.array([obj.matrix_world @ vertex.co for vertex in shown(obj).vertices])


def by_nodes(obj, field, data_type, domain):
    """What geometry nodes store on a domain for `field(tree)`."""

    def build(tree, geometry):
        inputs = {"Geometry": geometry, "Name": "expected", "Value": field(tree)}
        store = "GeometryNodeStoreNamedAttribute"
        return scenes.node(tree, store, inputs, data_type=data_type, domain=domain)[0]

    scenes.geometry_nodes(obj, build)
    values = get(shown(obj), "expected")
    obj.modifiers.remove(obj.modifiers[-1])
    return values


def weights(obj, name):
    index = obj.vertex_groups[name].index
    return [{g.group: g.weight for g in v.groups}.get(index) for v in obj.data.vertices]


def image(name, values, **options):
    made = bpy.data.images.new(name, values.shape[1], values.shape[0], alpha=True, **options)
    made.pixels.foreach_set(np.float32(values).ravel())
    return made


def pixels(name):
    found = bpy.data.images[name]
    return np.array(found.pixels).reshape(found.size[1], found.size[0], 4)
