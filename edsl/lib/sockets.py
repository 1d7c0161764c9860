"""What Blender does where a link joins sockets of different types."""

from __future__ import annotations

from typing import Any

from ..calls.intrinsics import dot
from ..types.basic_types import Color, Float, Vec3
from .lattice import NEWEST_BLENDER
from .spectrum import luminances


def color_to_float(color: Any, blender: tuple[int, ...] = NEWEST_BLENDER) -> Float:
    """A colour's luminance."""
    return Float(dot(Color(color), luminances(blender)))


def vector_to_float(vector: Any) -> Float:
    """The mean of a vector's components."""
    v = Vec3(vector)
    return Float((v.x + v.y + v.z) * (1 / 3))
