"""A camera that orbits a scene, and the ray through each of its pixels."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..edsl.calls.functions import function
from ..edsl.calls.intrinsics import normalize
from ..edsl.calls.shader import Shader
from ..edsl.errors import ShadeloomError
from ..edsl.types.basic_types import Float, Int, IVec2, Vec2, Vec3
from ..edsl.types.matrices import Mat3
from ..edsl.types.structs import Struct
from ..geometry.topology import Array

HALF_ANGLE = math.radians(12)  # across the picture's shorter side
_FILLED = 0.97


@dataclass(frozen=True)
class Camera:
    """Looks at the middle of a scene. Angles are in degrees from Blender's front view."""

    azimuth: float = 15.0  # to the right
    elevation: float = 15.0
    zoom: float = 1.0  # at 1 the whole scene fits

    def __post_init__(self) -> None:
        if not (math.isfinite(self.azimuth + self.elevation) and 0.01 <= self.zoom <= 100):
            raise ShadeloomError("a camera needs finite angles, and a zoom from 0.01 to 100")

    def axes(self) -> Array:
        """Rows: to the right, up, and back towards the camera."""
        turn, tilt = math.radians(self.azimuth), math.radians(self.elevation)
        right = np.array([math.cos(turn), math.sin(turn), 0])
        back = np.array([right[1] * math.cos(tilt), -right[0] * math.cos(tilt), math.sin(tilt)])
        return np.array([right, np.cross(back, right), back])

    def eye(self, center: Array, radius: float) -> Array:
        return np.asarray(center + self.axes()[2] * radius / math.sin(HALF_ANGLE * _FILLED))

    def view(self, center: Array, radius: float, size: tuple[int, int]) -> dict[str, Any]:
        """The fields of a View that stay the same for a whole picture."""
        pixel = 2 * math.tan(HALF_ANGLE) / self.zoom / min(size)
        return {"eye": self.eye(center, radius), "axes": self.axes(), "pixel": pixel, "size": size}


class View(Struct):
    """Which rays a dispatch casts: one for each of a run of pixels."""

    __slots__ = ()
    eye: Vec3
    axes: Mat3
    pixel: Float  # its width, at a distance of 1
    size: IVec2
    first: Int  # pixel, counted by rows from the bottom left
    jitter: Vec2  # where in its pixel a ray starts
    sample: Int
    layer: Int  # how many see-through surfaces the rays have passed


@function
def pixel_of(sh: Shader, view: View, index: Int) -> Vec2:
    sh.row = (view.first + index) // view.size.x
    return Vec2(view.first + index - sh.row * view.size.x, sh.row)


@function
def ray_through(sh: Shader, view: View, pixel: Vec2) -> Vec3:
    sh.aside = (pixel + view.jitter - Vec2(view.size) / 2) * view.pixel
    return normalize(Vec3(sh.aside, -1) @ view.axes)
