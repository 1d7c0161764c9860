"""Blender's White Noise Texture."""

from __future__ import annotations

from typing import Any

from ..types.basic_types import Color, Float
from . import hashes
from .lattice import Lazy, as_point


class WhiteNoise:
    """The outputs of white noise. Each is computed where it is first read."""

    def __init__(self, point: Any) -> None:
        self._point = point

    @Lazy
    def value(self) -> Float:
        """A random number from 0 to 1."""
        return hashes.to_float(self._point)

    @Lazy
    def color(self) -> Color:
        """A random colour, whose red is `value`."""
        return hashes.to_color(self._point)


def white_noise(p: Any) -> WhiteNoise:
    """Blender's White Noise Texture at a Float, Vec2, Vec3 or Vec4: read `.value` or `.color`.

    The least change in `p` gives another number, so `floor` it first for random cells.
    """
    return WhiteNoise(as_point(p, "white_noise"))
