"""Outputs to point clouds and curves: where each goes, and storing it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...edsl.errors import ShadeloomError
from ..journal import Journal
from ..scene.mesh_arrays import read
from .destinations import check_name, require, type_of
from .domains import Array
from .job import Destination, MeshChange, numbered
from .mesh_values import COLOR_TYPES, STORAGE, MeshValues, attribute_rows
from .point_values import SPLINE_VALUES, spline_points
from .ports import CURVE_TOPOLOGY, TOPOLOGY, Port
from .write_mesh import store_attribute

# Attributes that mean something to Blender only on this domain and of this type.
_FIXED = {
    "radius": ("POINT", "FLOAT"),
    "tilt": ("POINT", "FLOAT"),
    "id": ("POINT", "INT"),
    "cyclic": ("CURVE", "BOOLEAN"),
    "resolution": ("CURVE", "INT"),
}
_HANDLES = ("handle_left", "handle_right")
_BLENDERS_OWN = ("curve_type", "handle_type_left", "handle_type_right", "nurbs_order", "knots_mode")


def point_destination(port: Port, domain: str, values: MeshValues, suffix: str) -> Destination:
    """As `destination` is for a mesh."""
    obj, name = values.obj, port.name
    is_position = name in ("position", "world_position")
    if port.is_group:
        raise ShadeloomError(f"{obj.name} is no mesh, so it has no vertex groups")
    if obj.type == "CURVE" and (suffix or not (is_position or name in SPLINE_VALUES)):
        what = "a sequence" if suffix else f"'{name}'"
        raise ShadeloomError(
            f"{obj.name} holds only position, radius and tilt, and not {what}: "
            "use Object > Convert > Curves"
        )
    if obj.type == "CURVE" and obj.data.shape_keys:
        raise ShadeloomError(f"{obj.name} has shape keys, which a kernel changes only on a mesh")
    if is_position:
        require(port, "FLOAT_VECTOR", "A position")
        return Destination("position", name, "POINT", "FLOAT_VECTOR")
    if name.startswith(".") or name in (*TOPOLOGY, *CURVE_TOPOLOGY, *_BLENDERS_OWN):
        raise ShadeloomError(f"'{name}' cannot be written: bind {port.label} to another name")
    check_name(port, name + suffix)
    if name in _FIXED and values.has_domain(_FIXED[name][0]):
        require(port, _FIXED[name][1], f"'{name}'")
        return Destination("attribute", name, *_FIXED[name])
    if (old := obj.data.attributes.get(name)) is not None and old.data_type not in STORAGE:
        raise ShadeloomError(f"The attribute '{name}' holds {old.data_type}: choose another name")
    data_type, domain = type_of(port), "CURVE" if domain == "CURVE" else "POINT"
    return Destination("attribute", name, domain, data_type, data_type in COLOR_TYPES)


def store_on_points(obj: Any, change: MeshChange, journal: Journal) -> None:
    """Make one change. They have no shape keys, so a frame's positions are an attribute."""
    goal, data, rows = change.destination, obj.data, change.load()
    name = "position" if goal.kind == "position" else goal.name
    if obj.type == "CURVE":
        _store_on_splines(data, name, rows, journal)
        return
    storage = goal.data_type, goal.domain
    if goal.kind == "position" and change.frame is None:
        shift = rows - attribute_rows(data.attributes["position"])
        for handle in (each for each in _HANDLES if each in data.attributes):
            moved = attribute_rows(data.attributes[handle]) + shift
            store_attribute(data, handle, storage, moved, journal)
    store_attribute(data, numbered(name, change.frame), storage, rows, journal)


def _store_on_splines(curve: Any, name: str, rows: Array, journal: Journal) -> None:
    """A control point takes its handles along."""
    first = 0
    for spline, points in zip(curve.splines, spline_points(curve), strict=True):
        own, first = rows[first : first + len(points)], first + len(points)
        if name != "position":
            _set(points, name, own, journal)
        elif spline.type == "BEZIER":
            shift = own - read(points, "co", 3)
            for member in (*_HANDLES, "co"):
                _set(points, member, read(points, member, 3) + shift, journal)
        else:
            _set(points, "co", np.column_stack([own, read(points, "co", 4)[:, 3]]), journal)


def _set(points: Any, member: str, rows: Array, journal: Journal) -> None:
    journal.callback(points.foreach_set, member, read(points, member, rows.shape[1]).ravel())
    points.foreach_set(member, np.ascontiguousarray(rows, np.float32).ravel())
