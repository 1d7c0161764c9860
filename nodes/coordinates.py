"""Where an Image Texture reads, if that is a fixed, linear function of one kind of coordinates."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

from ..edsl.lib import vectors
from ..edsl.types.basic_types import Color, Vec3
from ..edsl.types.surface import POSE_VALUES
from .expression import SURFACE, Call, Expr, Field, Fixed, Setting, Table, Texels, in_order
from .graph import IDENTITY, Rows
from .run import fold
from .transforms import inverse, product, rotation_matrix

_SOURCES = ("uv", "generated", "position", "world_position")
_FLAT = (*IDENTITY[:2], (0.0,) * 4, IDENTITY[3])  # UVs have no third coordinate


class Coordinates(NamedTuple):
    """`matrix` times a field of the surface, or times a named attribute."""

    source: str
    matrix: Rows
    is_attribute: bool = False


def coordinates_of(place: Expr) -> Coordinates | None:
    """None for anything that bends."""
    if isinstance(place, Field):
        if place.parts[0].key == SURFACE.key and place.name in _SOURCES:
            return Coordinates(place.name, _FLAT if place.name == "uv" else IDENTITY)
        return coordinates_of(place.parts[0]) if place.name in ("xy", "xyz") else None
    if not isinstance(place, Call):
        return None
    if place.function == "attribute":
        name, kind = (getattr(part, "value", None) for part in place.parts[1:3])
        return Coordinates(str(name), _FLAT, is_attribute=True) if kind is Vec3 else None
    varying = [part for part in place.parts if part.varies]
    if len(varying) != 1 or (inner := coordinates_of(varying[0])) is None:
        return None
    values = [part if part.varies else _value(part) for part in place.parts]
    if any(value is None for value in values) or (step := _step(place, values)) is None:
        return None
    return inner._replace(matrix=product(step, inner.matrix))


def _value(expr: Expr) -> Any:
    for each in in_order([expr]):
        if isinstance(each, Texels | Table) or getattr(each, "name", None) in POSE_VALUES:
            return None
    return expr.value if isinstance(expr, Setting | Fixed) else fold(expr)


def _step(call: Call, values: list[Any]) -> Rows | None:
    """The matrix of a call whose one varying part is still an expression."""
    function, (given, named) = call.function, call.split(values)
    is_first = isinstance(given[0], Expr)
    if function in (Vec3, Color) and is_first and given[1:] in ([], [0.0]):
        return IDENTITY
    if function == "transform_point" and not is_first:
        return tuple(given[0])
    if function is vectors.mapping_by_matrix and is_first:
        turn = (*((*row, 0.0) for row in given[2]), IDENTITY[3])
        return _mapping(given[1], turn, given[3], given[4])
    if function is vectors.mapping and is_first:
        turn = rotation_matrix(_three(named.get("rotation", 0.0)))
        parts = named.get("location", 0.0), turn, named.get("scale", 1.0)
        return _mapping(*parts, named.get("kind", "point"))
    if function in (operator.add, operator.mul):
        other = given[is_first]
        moved, scaled = (other, 1.0) if function is operator.add else (0.0, other)
        return _mapping(moved, IDENTITY, scaled, "point")
    return None


def _mapping(location: Any, turn: Rows, scale: Any, kind: str) -> Rows | None:
    moved = _three(0.0 if kind == "vector" else location)
    shift = (*((*IDENTITY[i][:3], moved[i]) for i in range(3)), IDENTITY[3])
    sizes = zip(IDENTITY, (*_three(scale), 1.0), strict=True)
    matrix = product(shift, turn, tuple(tuple(x * size for x in row) for row, size in sizes))
    if kind == "texture":
        return inverse(matrix) if all(_three(scale)) else None
    return None if kind == "normal" else matrix


def _three(value: Any) -> tuple[float, ...]:
    return (float(value),) * 3 if isinstance(value, int | float) else tuple(value)[:3]
