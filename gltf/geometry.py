"""The triangles of a glTF mesh, as Blender would import them, and their way back into the file."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pygltflib

from ..geometry.mesh import Mesh
from ..geometry.tangents import build_mesh, generated_coordinates
from ..geometry.topology import Array, area_vectors, renumber, split_vertices, unit
from .accessors import add_indices, add_selection, add_vectors, read_floats, read_stored
from .axes import flip_v, to_blender, to_gltf
from .document import Document, remove_extension
from .schema import Json, Malformed


@dataclass(frozen=True, eq=False)
class Geometry:
    """All of a mesh's triangle primitives, joined. No vertex belongs to two of them."""

    primitives: list[Json]
    owners: Array  # for each triangle, its place in `primitives`
    triangles: Array
    origins: Array  # for each vertex, its number within its primitive in the file
    positions: Array
    normals: Array
    generated: Array

    def split(self, triangles: Array, source: Array) -> Geometry:
        """The same triangles over other vertices, each a copy of the one that `source` names."""
        names = ("origins", "positions", "normals", "generated")
        copies = {name: getattr(self, name).take(source, axis=0) for name in names}
        return replace(self, triangles=triangles, **copies)

    def of(self, numbers: Collection[int]) -> Array:
        """Which triangles belong to these primitives."""
        return np.isin(self.owners, list(numbers))

    def vertex_owners(self) -> Array:
        owners = np.full(len(self.origins), -1)
        owners[self.triangles] = self.owners[:, None]
        return owners


def read_geometry(document: Document, index: int) -> Geometry | None:
    """A mesh's triangles, or None if it has only points and lines."""
    primitives, pieces, extent = [], [], []
    for primitive in document.root["meshes"][index]["primitives"]:
        if "POSITION" not in primitive["attributes"]:
            continue
        positions, indices = _read_vertices(document, primitive, index)
        extent.append(positions[np.bincount(indices, minlength=len(positions)) > 0])
        triangles = _triangulate(indices, primitive.get("mode", pygltflib.TRIANGLES))
        if len(triangles):
            primitives.append(primitive)
            pieces.append(_with_normals(document, primitive, positions, triangles))
    if not pieces:
        return None
    faces, origins, points, normals = zip(*pieces, strict=True)
    offsets = np.cumsum([0, *map(len, origins)])
    positions = np.concatenate(points)
    return Geometry(
        primitives=primitives,
        owners=np.repeat(np.arange(len(faces)), list(map(len, faces))),
        triangles=np.concatenate([part + offsets[k] for k, part in enumerate(faces)]),
        origins=np.concatenate(origins),
        positions=positions,
        normals=np.concatenate(normals),
        generated=generated_coordinates(positions, np.concatenate(extent)),
    )


def read_triangles(document: Document, primitive: Json, mesh: int) -> Array:
    """A primitive's triangles, whether they are a list, a strip or a fan."""
    indices = _read_vertices(document, primitive, mesh)[1]
    return _triangulate(indices, primitive.get("mode", pygltflib.TRIANGLES))


def read_attribute(document: Document, geometry: Geometry, name: str) -> Array:
    """An attribute at each vertex. A primitive that lacks it gives zero, or white for a colour."""
    is_uv, is_color = name.startswith("TEXCOORD_"), name.lstrip("_").startswith("COLOR_")
    values = np.full((len(geometry.origins), 4), is_color, np.float32)
    width = 2 if is_uv else 4 if is_color else 1
    owners = geometry.vertex_owners()
    for number, primitive in enumerate(geometry.primitives):
        if name in primitive["attributes"]:
            rows = read_floats(document, primitive["attributes"][name], 2 if is_uv else None)
            rows = flip_v(rows) if is_uv else rows[:, :4]
            own = owners == number
            values[own, : rows.shape[1]] = rows.take(geometry.origins[own], axis=0)
            width = max(width, rows.shape[1])
    return np.ascontiguousarray(values[:, :width])


def attribute_names(geometry: Geometry) -> dict[str, str]:
    """The glTF name for each name that a material can read: glTF's own, and Blender's for it."""
    stored = sorted({name for primitive in geometry.primitives for name in primitive["attributes"]})
    names = {name: name for name in stored if name.startswith(("TEXCOORD_", "COLOR_", "_"))}
    for name in list(names):
        kind, _, number = name.lstrip("_").partition("_")
        if (alias := {"TEXCOORD": "UVMap", "COLOR": "Color"}.get(kind)) and number.isdecimal():
            names.setdefault(name.lstrip("_"), name)
            names.setdefault(alias if number == "0" else f"{alias}.{number.zfill(3)}", name)
    return names


def to_mesh(
    document: Document, geometry: Geometry, bake_uv: Array, attributes: Collection[str] | None
) -> tuple[Mesh, Geometry]:
    """A Mesh with those of the attributes that exist (None: all), and the geometry split alike."""
    has_uv = np.array(["TEXCOORD_0" in p["attributes"] for p in geometry.primitives])
    own_uv = np.nan_to_num(read_attribute(document, geometry, "TEXCOORD_0"), posinf=0, neginf=0)
    mesh, source = build_mesh(
        geometry.triangles,
        geometry.positions,
        geometry.normals,
        bake_uv,
        np.where(has_uv[geometry.vertex_owners(), None], own_uv, bake_uv),
        geometry.generated,
        {
            name: read_attribute(document, geometry, stored)
            for name, stored in attribute_names(geometry).items()
            if attributes is None or name in attributes
        },
    )
    return mesh, geometry.split(mesh.triangles, source)


def write_primitive(
    document: Document, geometry: Geometry, number: int, added: Mapping[str, Array]
) -> None:
    """Give a primitive attributes (in glTF's axes) for the geometry's vertices, and normals.

    If vertices were split, all of its other attributes and morph targets are split alike.
    """
    primitive = geometry.primitives[number]
    attributes = primitive["attributes"]
    triangles = geometry.triangles[geometry.owners == number]
    vertices = np.flatnonzero(np.bincount(triangles.ravel()))
    vertices = vertices[np.argsort(geometry.origins[vertices], kind="stable")]
    origins = geometry.origins[vertices]
    count = document.root["accessors"][attributes["POSITION"]]["count"]
    remove_extension(primitive, "KHR_draco_mesh_compression")
    for target in primitive.get("targets", ()):
        if len(target) > 1:  # These would bend the new tangents by the old ones' change.
            target.pop("TANGENT", None)
    # Without normals, a viewer must ignore the tangents.
    if "NORMAL" not in attributes or not are_unit(geometry.normals[vertices]):
        added = {"NORMAL": to_gltf(unit(geometry.normals)), **added}
    for name in added:
        attributes.pop(name, None)
    if not np.array_equal(origins, np.arange(count)):
        for table in (attributes, *primitive.get("targets", ())):
            table |= {name: add_selection(document, old, origins) for name, old in table.items()}
        place = np.empty(len(geometry.origins), np.int64)
        place[vertices] = np.arange(len(vertices))
        primitive["indices"] = add_indices(document, place[triangles])
        primitive.pop("mode", None)
    for name, values in added.items():
        attributes[name] = add_vectors(document, values.take(vertices, axis=0))


def are_unit(vectors: Array) -> bool:
    """Whether all rows have length 1, as nearly as bytes can store that."""
    return bool((np.abs(np.linalg.norm(vectors, axis=1) - 1) < 7e-3).all())


def _read_vertices(document: Document, primitive: Json, mesh: int) -> tuple[Array, Array]:
    positions = to_blender(read_floats(document, primitive["attributes"]["POSITION"], 3))
    if not (np.abs(positions) < 1e18).all():
        raise Malformed(f"/meshes/{mesh} has vertices at NaN or near infinity")
    for table in (primitive["attributes"], *primitive.get("targets", ())):
        for name, accessor in table.items():
            if document.root["accessors"][accessor]["count"] != len(positions):
                raise Malformed(f"/meshes/{mesh} has not one {name} for each vertex")
    if "indices" not in primitive:
        return positions, np.arange(len(positions))
    indices = read_stored(document, primitive["indices"])
    if indices.dtype.kind != "u" or indices.shape[1] != 1 or (indices >= len(positions)).any():
        raise Malformed(f"/meshes/{mesh} has indices that name no vertex")
    return positions, indices[:, 0].astype(np.int64)


def _triangulate(indices: Array, mode: int) -> Array:
    if mode == pygltflib.TRIANGLES:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    k = np.arange(len(indices) - 2)
    if mode == pygltflib.TRIANGLE_STRIP:
        return indices[np.column_stack([k, k + 1 + k % 2, k + 2 - k % 2])]
    if mode == pygltflib.TRIANGLE_FAN:
        return indices[np.column_stack([k + 1, k + 2, k * 0])]
    return np.zeros((0, 3), np.int64)


def _with_normals(
    document: Document, primitive: Json, positions: Array, triangles: Array
) -> tuple[Array, Array, Array, Array]:
    """Triangles, origins, positions and normals, of only the vertices that are used."""
    origins = np.flatnonzero(np.bincount(triangles.ravel()))
    triangles = renumber(triangles.ravel()).reshape(-1, 3)
    if "NORMAL" in primitive["attributes"]:
        normals = to_blender(read_floats(document, primitive["attributes"]["NORMAL"], 3))[origins]
    else:  # flat shading, as the specification asks
        flat = np.repeat(unit(area_vectors(positions[origins], triangles))[:, None], 3, axis=1)
        triangles, source, normals = split_vertices(triangles, flat, len(origins))
        origins = origins[source]
    return triangles, origins, positions[origins], normals
