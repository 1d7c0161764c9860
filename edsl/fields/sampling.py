"""A field between its cells."""

from __future__ import annotations

from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import clamp, floor, max, mix
from ..calls.shader import Shader, var
from ..types.basic_types import Float, IVec3, Vec3
from ..types.numeric import numeric_type
from . import storage
from .cells import read_cell
from .words import FieldWords

WRAPS = ("clip", "clamp", "repeat")
_FARTHEST = 2.0**30  # in cells: a neighbour's number must not wrap round


def in_cells(field: FieldWords, position: Any) -> Any:
    """Cell (0, 0, 0) reaches from 0 to 1."""
    low = field._corner(storage.LOW)
    share = (position - low) / (field._corner(storage.HIGH) - low)
    return clamp(share * Vec3(field._sides()), -_FARTHEST, _FARTHEST)


@function
def wrapped_cell(sh: Shader, field: FieldWords, cell: IVec3, wrap: str) -> Any:
    if wrap != "clip":
        sh.size = field._sides()
        cell = cell % sh.size if wrap == "repeat" else clamp(cell, 0, sh.size - 1)
    return read_cell(field, cell)


@function
def spline_weight(distance: Float) -> Float:
    return (max(2 - abs(distance), 0) ** 3 - 4 * max(1 - abs(distance), 0) ** 3) / 6


@function
def sample_field(sh: Shader, field: FieldWords, position: Vec3, filter: str, wrap: str) -> Any:
    sh.at = in_cells(field, position) - (0 if filter == "nearest" else 0.5)
    sh.corner = IVec3(floor(sh.at))
    if filter == "nearest":
        return wrapped_cell(field, sh.corner, wrap)
    kind = field._element.kind
    kind = kind if kind._storage == "f32" else numeric_type("f32", kind._size)
    sh.t = sh.at - floor(sh.at)

    def cell(x: Any, y: Any, z: Any) -> Any:
        return kind(wrapped_cell(field, sh.corner + IVec3(x, y, z), wrap))

    if filter == "linear":
        rows = [mix(cell(0, y, z), cell(1, y, z), sh.t.x) for z in (0, 1) for y in (0, 1)]
        return mix(mix(rows[0], rows[1], sh.t.y), mix(rows[2], rows[3], sh.t.y), sh.t.z)
    across = [spline_weight(sh.t.x - x) for x in range(-1, 3)]
    sh.total = var(kind)
    with sh.for_(16) as row:
        sh.y, sh.z = (row & 3) - 1, (row >> 2) - 1
        sh.weight = spline_weight(sh.t.y - Float(sh.y)) * spline_weight(sh.t.z - Float(sh.z))
        sh.total += sum(cell(x, sh.y, sh.z) * across[x + 1] for x in range(-1, 3)) * sh.weight
    return sh.total
