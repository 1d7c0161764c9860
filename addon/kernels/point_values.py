"""The arrays of point clouds and curves, read as a mesh's are."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...cache import digest
from ...edsl.errors import ShadeloomError
from ..scene.mesh_arrays import read
from .domains import Array, Topology
from .mesh_values import MeshValues, Values, attribute_rows
from .ports import CURVE_TOPOLOGY

POINT_TYPES = ("POINTCLOUD", "CURVES", "CURVE")  # of objects
SPLINE_VALUES = ("radius", "tilt")  # all that the points of a Bézier or NURBS curve hold
_NONE = np.zeros(0, np.int32)
_USUAL_RADIUS = {"PointCloud": 0.01, "Curves": 0.005}  # as Blender draws those that have none


@dataclass(frozen=True, eq=False)
class CurveTopology(Topology):
    """Its edges join the points that follow each other on a curve."""

    curve_size: Array

    @cached_property
    def curve_start(self) -> Array:
        """Each curve's first point."""
        return np.asarray(np.cumsum(self.curve_size) - self.curve_size, np.int32)

    @cached_property
    def point_curve(self) -> Array:
        """The curve of each point."""
        return np.repeat(np.arange(len(self.curve_size), dtype=np.int32), self.curve_size)

    def count(self, domain: str) -> int:
        return len(self.curve_size) if domain == "CURVE" else super().count(domain)

    def neighbours(self, domain: str) -> tuple[Array, Array]:
        if domain == "CURVE":
            raise ShadeloomError("Curves have no neighbours: only their points do")
        return super().neighbours(domain)

    def carry(self, values: Array, source: str, target: str) -> Array:
        if source != target and "CURVE" in (source, target) and "POINT" not in (source, target):
            return self.carry(self.carry(values, source, "POINT"), "POINT", target)
        return super().carry(values, source, target)

    def _pairs(self, source: str, target: str) -> tuple[Array, Array]:
        if "CURVE" not in (source, target):
            return super()._pairs(source, target)
        sides = {"POINT": np.arange(self.points), "CURVE": self.point_curve}
        return sides[target], sides[source]


def _topology(points: int, sizes: Array, cyclic: Array) -> CurveTopology:
    ends = np.cumsum(sizes)
    first = np.setdiff1d(np.arange(points if len(sizes) else 0), ends - 1)
    closing = np.column_stack([ends - 1, ends - sizes])[cyclic & (sizes > 2)]
    edges = np.concatenate([np.column_stack([first, first + 1]), closing]).astype(np.int32)
    return CurveTopology(points, edges, _NONE, _NONE, _NONE, sizes.astype(np.int32))


class PointValues(MeshValues):
    """Reads a point cloud, or curves of the kind that hair and geometry nodes have."""

    @cached_property
    def topology(self) -> CurveTopology:
        data = self.mesh
        curves = getattr(data, "curves", ())
        sizes = read(curves, "points_length", 1, np.int32)[:, 0] if len(curves) else _NONE
        cyclic = data.attributes.get("cyclic") if len(curves) else None
        closed = attribute_rows(cyclic)[:, 0] if cyclic else np.zeros(len(sizes), bool)
        return _topology(len(data.points), sizes, closed)

    @cached_property
    def positions(self) -> Array:
        found = self.stored("position") if self.topology.points else None
        return found.rows if found else np.zeros((0, 3), np.float32)

    @cached_property
    def triangles(self) -> Array:
        return np.zeros((0, 3), np.int32)

    def has_domain(self, domain: str) -> bool:
        return domain == "POINT" or (
            domain in ("CURVE", "EDGE") and self.topology.count("CURVE") > 0
        )

    def fingerprint(self) -> bytes:
        return digest(self.positions, self.topology.curve_size)

    def find(self, name: str, domain: str, *, only_group: bool = False) -> Values:
        if name in CURVE_TOPOLOGY:
            return Values(getattr(self.topology, name)[:, None])
        return super().find(name, domain, only_group=only_group)

    def group(self, name: str) -> Values | None:
        return None

    def active_name(self, name: str) -> str:
        return name

    def _normals(self, domain: str) -> Values:
        if (found := self.stored("normal")) is None:
            raise ShadeloomError(f"{self.obj.name} has no normals: give it an attribute 'normal'")
        return found

    def _fall_back(self, name: str, domain: str) -> Values | None:
        count = self.topology.points
        if name == "radius":
            radius = _USUAL_RADIUS[self.mesh.bl_rna.identifier]
            return Values(np.full((count, 1), radius, np.float32), "POINT")
        if name == "boundary":  # the ends of open curves
            ends = np.bincount(self.topology.edges.ravel(), minlength=count) == 1
            return Values(ends[:, None], "POINT")
        if name == "selected" or (name == "influence" and self._editing):
            return self._selection()
        return Values(np.ones((count, 1), np.float32), "POINT") if name == "influence" else None

    def _selection(self) -> Values:
        everything = Values(np.ones((self.topology.points, 1), bool), "POINT")
        return self.stored(".selection") or everything

    def _names(self, only_groups: bool) -> list[str]:
        stored = [each.name for each in self.mesh.attributes if not each.name.startswith(".")]
        return [] if only_groups else [*dict.fromkeys([*stored, "radius", "selected"])]


class SplineValues(PointValues):
    """Reads the control points of a Bézier, NURBS or poly curve."""

    @cached_property
    def topology(self) -> CurveTopology:
        sizes = np.array([len(each) for each in spline_points(self.mesh)], np.int32)
        cyclic = np.array([each.use_cyclic_u for each in self.mesh.splines], bool)
        return _topology(int(sizes.sum()), sizes, cyclic)

    def stored(self, name: str) -> Values | None:
        if name not in ("position", *SPLINE_VALUES):
            return None
        return Values(
            np.concatenate([_of_spline(each, name) for each in self.mesh.splines]), "POINT"
        )

    def _normals(self, domain: str) -> Values:
        raise ShadeloomError(f"{self.obj.name} has no normals: convert it to a mesh")

    def _selection(self) -> Values:
        chosen = (
            read(
                points, "select_control_point" if spline.type == "BEZIER" else "select", 1, np.bool_
            )
            for spline, points in zip(self.mesh.splines, spline_points(self.mesh), strict=True)
        )
        return Values(np.concatenate(list(chosen)), "POINT")

    def _names(self, only_groups: bool) -> list[str]:
        return [] if only_groups else ["position", *SPLINE_VALUES, "selected"]


def spline_points(curve: Any) -> list[Any]:
    """Each spline's control points."""
    return [each.bezier_points if each.type == "BEZIER" else each.points for each in curve.splines]


def _of_spline(spline: Any, name: str) -> Array:
    points, width = (spline.bezier_points, 3) if spline.type == "BEZIER" else (spline.points, 4)
    return read(points, "co", width)[:, :3] if name == "position" else read(points, name, 1)


def own_values(obj: Any, *, editing: bool = False) -> MeshValues:
    """The object as Edit Mode shows it: before modifiers, in the shape of the active shape key."""
    if obj.type in POINT_TYPES:
        return (SplineValues if obj.type == "CURVE" else PointValues)(
            obj, obj.data, editing=editing
        )
    key = obj.active_shape_key if obj.data.shape_keys else None
    return MeshValues(obj, obj.data, key, editing=editing)
