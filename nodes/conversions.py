"""Blender's implicit conversions between socket types."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

from ..edsl.calls.intrinsics import any as any_of
from ..edsl.lib.bsdf import BSDF, emission_bsdf
from ..edsl.lib.sockets import color_to_float, vector_to_float
from ..edsl.lib.spectrum import NEW_WHITE_SINCE
from ..edsl.types.basic_types import Bool, Color, Float, Int, Vec3
from .expression import Expr, call

TYPES: Mapping[str, Any] = {
    "VALUE": Float,
    "VECTOR": Vec3,
    "RGBA": Color,
    "INT": Int,
    "BOOLEAN": Bool,
}


def white_of(version: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """The argument that gives a function of colours the values of this Blender."""
    return {"blender": version[:2]} if version < NEW_WHITE_SINCE else {}


def zero(socket_type: str) -> Any:
    """What a socket holds when nothing gives it a value."""
    if socket_type == "SHADER":
        return call(BSDF)
    if socket_type in TYPES:
        return call(TYPES[socket_type], False if socket_type == "BOOLEAN" else 0)
    return None


def convert(value: Any, source: str, target: str, version: tuple[int, ...]) -> Any:
    """A value as another socket type, or None if Blender ignores such a link."""
    if source == target:
        return value
    if source not in TYPES:
        return None
    if target == "SHADER":
        return call(emission_bsdf, convert(value, source, "RGBA", version))
    return _numeric(value, source, target, version) if target in TYPES else None


def _numeric(value: Expr, source: str, target: str, version: tuple[int, ...]) -> Expr:
    if source in ("INT", "BOOLEAN"):
        value = call(Float, value)
    if target in ("VECTOR", "RGBA"):
        return call(TYPES[target], value)
    if (source, target) == ("VECTOR", "BOOLEAN"):
        return call(any_of, call(operator.ne, value, 0.0))
    if source == "RGBA":
        value = call(color_to_float, value, **white_of(version))
    elif source == "VECTOR":
        value = call(vector_to_float, value)
    if target == "BOOLEAN":
        return value > 0.0
    return value if target == "VALUE" else call(Int, value)
