"""A mesh's attributes, vertex groups and built-in arrays, by name and on any domain."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...cache import digest
from ...edsl.errors import ShadeloomError
from ...geometry.topology import sums, unit
from ...geometry.transforms import transform_points
from ...loading.failures import suggest
from ..scene import mesh_arrays
from ..scene.mesh_arrays import read
from .domains import Array, Topology
from .ports import FALL_BACKS, GEOMETRY, TOPOLOGY, unprefixed

COLOR_TYPES = ("FLOAT_COLOR", "BYTE_COLOR")
STORAGE = {**mesh_arrays.ATTRIBUTE_TYPES, "FLOAT4X4": ("value", 16, np.float32)}
TRANSPOSED = np.arange(16).reshape(4, 4).T.ravel()  # Blender stores a matrix column by column


class Values(NamedTuple):
    """A row for each element of a domain. Topology has no domain, and is never carried."""

    rows: Array
    domain: str = ""
    is_color: bool = False


class MeshValues:
    """Reads one mesh. With `key`, its positions and normals are those of that shape key."""

    def __init__(self, obj: Any, mesh: Any, key: Any = None, *, editing: bool = False) -> None:
        self.obj, self.mesh, self._key, self._editing = obj, mesh, key, editing

    @cached_property
    def topology(self) -> Topology:
        """How its elements touch."""
        edges, points, corner_edges = (
            attribute_rows(self.mesh.attributes[name]) if len(items) else np.zeros((0, 2), np.int32)
            for name, items in (
                (".edge_verts", self.mesh.edges),
                (".corner_vert", self.mesh.loops),
                (".corner_edge", self.mesh.loops),
            )
        )
        starts = read(self.mesh.polygons, "loop_start", 1, np.int32)[:, 0]
        return Topology(len(self.mesh.vertices), edges, points[:, 0], corner_edges[:, 0], starts)

    @cached_property
    def positions(self) -> Array:
        """For each point."""
        if self._key:
            return read(self._key.data, "co", 3)
        return mesh_arrays.positions(self.mesh) if self.topology.points else np.zeros((0, 3), "f4")

    @cached_property
    def triangles(self) -> Array:
        """The three points of each triangle."""
        return np.asarray(self.topology.corner_point[mesh_arrays.triangles(self.mesh)])

    def has_domain(self, domain: str) -> bool:
        """Whether its kind of object has such elements."""
        return domain in ("POINT", "EDGE", "FACE", "CORNER")

    def fingerprint(self) -> bytes:
        """It changes when results for this mesh would no longer fit it."""
        shape = self.topology
        return digest(self.positions, shape.edges, shape.corner_point, shape.face_start)

    def find(self, name: str, domain: str, *, only_group: bool = False) -> Values:
        """What a name stands for, on `domain` unless it is topology. Positions are the mesh's."""
        if only_group:
            found = self.group(name)
        elif name in TOPOLOGY:
            rows = self._structure(name, domain)
            return Values(rows if rows.ndim == 2 else rows[:, None])
        else:
            found = self._lookup(name, domain) or self._lookup(unprefixed(name), domain)
        if found is None:
            kind = "vertex group" if only_group else "attribute or vertex group"
            hint = suggest(name, self._names(only_group), "names")
            raise ShadeloomError(f"{self.obj.name} has no {kind} '{name}'. {hint}")
        return self.carried(found, domain)

    def carried(self, values: Values, domain: str) -> Values:
        """The values on another domain."""
        rows = self.topology.carry(values.rows, values.domain, domain)
        return Values(rows, domain, values.is_color)

    def group(self, name: str) -> Values | None:
        """A vertex group's weights, with 0 for the points outside it."""
        if name not in self.obj.vertex_groups:
            return None
        weights = np.zeros((self.topology.points, 1), np.float32)
        members = group_members(self.mesh, self.obj.vertex_groups[name].index)
        weights[list(members), 0] = list(members.values())
        return Values(weights, "POINT")

    def stored(self, name: str) -> Values | None:
        """A vertex group or an attribute, on its own domain."""
        if name in self.obj.vertex_groups or (found := self.mesh.attributes.get(name)) is None:
            return self.group(name)
        return Values(attribute_rows(found), found.domain, found.data_type in COLOR_TYPES)

    def active_name(self, name: str) -> str:
        """The active UV map for `uv`, the active colour attribute for `color`, or else `name`."""
        if name in self.mesh.attributes or name in self.obj.vertex_groups:
            return name
        if name == "uv" and self.mesh.uv_layers.active:
            return str(self.mesh.uv_layers.active.name)
        return (name == "color" and self.mesh.attributes.active_color_name) or name

    def _lookup(self, name: str, domain: str) -> Values | None:
        if name in GEOMETRY:
            is_position = name.endswith("position")
            return Values(self.positions, "POINT") if is_position else self._normals(domain)
        return self.stored(self.active_name(name)) or self._fall_back(name, domain)

    def _fall_back(self, name: str, domain: str) -> Values | None:
        if name == "area":
            return Values(self._areas()[:, None], "FACE")
        if name == "boundary":
            edges = Values(self.topology.boundary()[:, None], "EDGE")
            if domain == "FACE":  # as a float, since a boolean would have to hold on every edge
                return Values(self.topology.carry(edges.rows * 1.0, "EDGE", domain) > 0, domain)
            return edges if domain == "EDGE" else self.carried(edges, "POINT")
        if name == "selected" or (name == "influence" and self._editing):
            domain = "POINT" if domain == "CORNER" else domain
            items = {"POINT": "vertices", "EDGE": "edges", "FACE": "polygons"}[domain]
            return Values(read(getattr(self.mesh, items), "select", 1, np.bool_), domain)
        if name == "influence":
            return Values(np.ones((self.topology.count(domain), 1), np.float32), domain)
        return None

    def _normals(self, domain: str) -> Values:
        domain = "POINT" if domain == "EDGE" else domain
        cache, of_key = {
            "POINT": ("vertex_normals", "normals_vertex_get"),
            "FACE": ("polygon_normals", "normals_polygon_get"),
            "CORNER": ("corner_normals", "normals_split_get"),
        }[domain]
        if self._key and self.topology.count(domain):
            return Values(np.array(getattr(self._key, of_key)(), "f4").reshape(-1, 3), domain)
        return Values(read(getattr(self.mesh, cache), "vector", 3), domain)

    def _areas(self) -> Array:
        shape = self.topology
        first = shape.corner_point[shape.face_start[shape.corner_face]]
        spokes = self.positions[shape.corner_point].astype(np.float64) - self.positions[first]
        # After a face's last corner comes the first of another, whose spoke is zero like its own.
        fans = np.cross(spokes, np.roll(spokes, -1, axis=0))
        normals = sums(fans, shape.corner_face, shape.count("FACE"))
        return np.asarray(np.linalg.norm(normals, axis=1) / 2, np.float32)

    def _structure(self, name: str, domain: str) -> Array:
        if name.startswith("neighbour"):
            return self.topology.neighbours(domain)[name == "neighbour_start"]
        return np.asarray(self.triangles if name == "triangles" else getattr(self.topology, name))

    def _names(self, only_groups: bool) -> list[str]:
        groups = [group.name for group in self.obj.vertex_groups]
        stored = [each.name for each in self.mesh.attributes if not each.name.startswith(".")]
        built_in = [name for name in FALL_BACKS if name not in ("uv", "color")]
        return groups if only_groups else [*groups, *stored, *GEOMETRY, *built_in]


def attribute_rows(attribute: Any) -> Array:
    """A row for each element of the attribute's domain."""
    if attribute.data_type not in STORAGE:
        raise ShadeloomError(
            f"The attribute '{attribute.name}' holds {attribute.data_type}, not numbers"
        )
    rows = read(attribute.data, *STORAGE[attribute.data_type])
    return rows[:, TRANSPOSED] if attribute.data_type == "FLOAT4X4" else rows


def group_members(mesh: Any, index: int) -> dict[int, float]:
    """The weight of each point in a vertex group. Blender has no call that reads them at once."""
    return {
        number: entry.weight
        for number, vertex in enumerate(mesh.vertices)
        for entry in vertex.groups
        if entry.group == index
    }


def moved(matrix: Array, positions: Array) -> Array:
    """Positions in another space."""
    return np.asarray(transform_points(positions, matrix), np.float32)


def turned(matrix: Array, normals: Array) -> Array:
    """Unit normals in another space."""
    return unit(normals @ np.linalg.pinv(matrix[:3, :3]), 0).astype(np.float32)
