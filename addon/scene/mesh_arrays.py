"""Reading a Blender mesh into arrays, and writing the few things that a bake adds to one."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...edsl.errors import ShadeloomError
from ...geometry import topology
from ...geometry.mesh import Floats, Indices

MAX_UV_MAPS = 8

# For each type of attribute: the property that holds its value, its width, and its storage.
ATTRIBUTE_TYPES: dict[str, tuple[str, int, type]] = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "INT8": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, np.bool_),
    "FLOAT2": ("vector", 2, np.float32),
    "INT16_2D": ("value", 2, np.int32),
    "INT32_2D": ("value", 2, np.int32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT4": ("vector", 4, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),  # `color` is linear
    "QUATERNION": ("value", 4, np.float32),
}


def read(items: Any, name: str, width: int, dtype: type = np.float32) -> NDArray[Any]:
    """One property of every item, as (items, width)."""
    values: NDArray[Any] = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values


def positions(mesh: Any) -> Floats:
    """For each vertex."""
    return read(mesh.attributes["position"].data, "vector", 3)


def corner_vertices(mesh: Any) -> Indices:
    """The vertex of each face corner."""
    return read(mesh.attributes[".corner_vert"].data, "value", 1, np.int32)[:, 0]


def corner_faces(mesh: Any) -> Indices:
    """The face of each face corner."""
    starts = read(mesh.polygons, "loop_start", 1, np.int32)[:, 0]
    return np.repeat(
        np.arange(len(starts), dtype=np.int32), np.diff(starts, append=len(mesh.loops))
    )


def edges(mesh: Any) -> Indices:
    """The two vertices of each edge."""
    return read(mesh.attributes[".edge_verts"].data, "value", 2, np.int32)


def triangles(mesh: Any) -> Indices:
    """The three face corners of each triangle."""
    if len(mesh.loops) == 3 * len(mesh.polygons):
        return np.arange(len(mesh.loops), dtype=np.int32).reshape(-1, 3)
    return read(mesh.loop_triangles, "loops", 3, np.int32)


def face_slots(mesh: Any, slot_count: int) -> Indices:
    """The material slot of each face. One past the last slot means the last, as in a render."""
    attribute = mesh.attributes.get("material_index")
    if attribute is None:
        return np.zeros(len(mesh.polygons), np.int32)
    slots: Indices = read(attribute.data, "value", 1, np.int32)[:, 0].clip(0, slot_count - 1)
    return slots


def corner_attribute(mesh: Any, name: str) -> Floats | None:
    """An attribute of any domain at each face corner, or None if the mesh lacks it."""
    attribute = mesh.attributes.get(name)
    if attribute is None:
        return None
    if attribute.data_type not in ATTRIBUTE_TYPES:
        raise ShadeloomError(
            f"The attribute {name!r} holds {attribute.data_type}, which a material cannot read:"
            " store it as numbers, vectors or colours"
        )
    values = read(attribute.data, *ATTRIBUTE_TYPES[attribute.data_type]).astype(np.float32)
    if attribute.domain == "CORNER":
        return values
    if attribute.domain == "FACE":
        return values[corner_faces(mesh)]
    if attribute.domain == "EDGE":
        ends, count = edges(mesh).ravel(), len(mesh.vertices)
        sums = topology.sums(np.repeat(values, 2, axis=0), ends, count)
        values = (sums / np.bincount(ends, minlength=count).clip(1)[:, None]).astype(np.float32)
    return values[corner_vertices(mesh)]


def read_uv(mesh: Any, name: str) -> Floats:
    """A UV map, for each face corner."""
    return read(mesh.attributes[name].data, "vector", 2)


def write_uv(mesh: Any, name: str, uv: Floats) -> None:
    """Fill a UV map, making it if need be."""
    if name not in mesh.uv_layers and mesh.uv_layers.new(name=name, do_init=False) is None:
        raise ShadeloomError(f"The mesh {mesh.name!r} has no room for another UV map: remove one")
    mesh.attributes[name].data.foreach_set("vector", np.ascontiguousarray(uv, np.float32).ravel())
    mesh.update_tag()


def write_colors(mesh: Any, name: str, colors: Floats) -> None:
    """Make or replace a colour attribute, from linear RGBA at each face corner."""
    old = mesh.attributes.get(name)
    if old is None or (old.data_type, old.domain) != ("FLOAT_COLOR", "CORNER"):
        if old is not None:
            mesh.attributes.remove(old)
        mesh.attributes.new(name, "FLOAT_COLOR", "CORNER")
    mesh.attributes[name].data.foreach_set("color", np.ascontiguousarray(colors).ravel())
    mesh.update_tag()


def set_materials(mesh: Any, materials: list[Any]) -> None:
    """Replace a mesh's materials. `materials.clear` would forget which face has which."""
    for index, material in enumerate(materials):
        if index < len(mesh.materials):
            mesh.materials[index] = material
        else:
            mesh.materials.append(material)
    for index in range(len(materials), len(mesh.materials)):
        mesh.materials[index] = materials[-1]


def group_weights(mesh: Any) -> tuple[Indices, Indices, NDArray[np.float64]]:
    """For each vertex in each of its groups: the vertex, the group's number, and the weight."""
    rows = [(at.index, each.group, each.weight) for at in mesh.vertices for each in at.groups]
    vertices, groups, weights = np.array(rows, np.float64).reshape(-1, 3).T
    return vertices.astype(np.int32), groups.astype(np.int32), weights
