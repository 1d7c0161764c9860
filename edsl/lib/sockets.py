"""What Blender does where a link joins sockets of different types."""

from __future__ import annotations

from typing import Any

from ..basic_types import Color, Float, Vec3
from ..intrinsics import dot

_LUMINANCE = (0.2126729, 0.7151522, 0.0721750)  # of Rec. 709's primaries


def color_to_float(color: Any) -> Float:
    """A colour's luminance."""
    return Float(dot(Color(color), _LUMINANCE))


def vector_to_float(vector: Any) -> Float:
    """The mean of a vector's components."""
    v = Vec3(vector)
    return Float((v.x + v.y + v.z) * (1 / 3))
