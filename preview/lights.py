"""Punctual lights, as KHR_lights_punctual has them, and what else lights a picture."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ..edsl.calls.functions import function
from ..edsl.calls.intrinsics import dot, length, max, normalize, saturate, select
from ..edsl.calls.shader import Shader
from ..edsl.errors import ShadeloomError
from ..edsl.lib.bvh import FAR
from ..edsl.types.basic_types import Bool, Color, Float, Vec2, Vec3
from ..edsl.types.structs import Struct

Triple = tuple[float, float, float]
MOST_LIGHTS = 32


@dataclass(frozen=True)
class Light:
    """A sun has a `direction` in which it shines, a bulb a `position`, and a spot both.

    A white wall that faces a sun of strength pi is white, as it is one unit from such a bulb.
    """

    strength: float = math.pi
    color: Triple = (1.0, 1.0, 1.0)
    direction: Triple | None = None
    position: Triple | None = None
    cone: tuple[float, float] = (0.0, 45.0)  # degrees from a spot's axis between which it fades

    def __post_init__(self) -> None:
        if not any(self.direction or ()) and (self.direction or self.position is None):
            raise ShadeloomError("a light needs a position, or a direction that is not zero")
        if not 0 <= self.cone[0] <= self.cone[1] <= 90:
            raise ShadeloomError(f"a cone is two rising angles from 0 to 90, not {self.cone}")

    def lamp(self) -> dict[str, Any]:
        """The fields of its Lamp."""
        inner, outer = (math.cos(math.radians(angle)) for angle in self.cone)
        steepness = 1 / max(inner - outer, 1e-3)
        is_spot = self.direction is not None and self.position is not None
        return {
            "intensity": [self.strength * part for part in self.color],
            "is_sun": self.position is None,
            "position": self.position or (0, 0, 0),
            "direction": self.direction or (0, 0, -1),
            "fade": (steepness, -outer * steepness) if is_spot else (0, 1),
        }


@dataclass(frozen=True)
class Lighting:
    """Everything that lights a picture. All of it casts shadows."""

    studio: float = 1.0  # the strength of the studio, which turns with the camera
    ambient: float = 0.0  # even white light from all around
    lights: tuple[Light, ...] = ()

    def __post_init__(self) -> None:
        if len(self.lights) > MOST_LIGHTS:
            raise ShadeloomError(f"a picture has {MOST_LIGHTS} lights at most")

    @property
    def has_environment(self) -> bool:
        return bool(self.studio or self.ambient)


class Lamp(Struct):
    """A Light on the device."""

    __slots__ = ()
    intensity: Color
    is_sun: Bool
    position: Vec3
    direction: Vec3
    fade: Vec2  # a factor on the cosine from the axis, and an offset


@function
def light_from(sh: Shader, lamp: Lamp, point: Vec3) -> tuple[Vec3, Float, Color]:
    """The direction and the distance to a lamp, and its strength at the point."""
    sh.axis, sh.gap = normalize(lamp.direction), lamp.position - point
    sh.towards = select(lamp.is_sun, -sh.axis, normalize(sh.gap))
    sh.within = saturate(-dot(sh.axis, sh.towards) * lamp.fade.x + lamp.fade.y) ** 2
    sh.share = select(lamp.is_sun, 1, sh.within / max(dot(sh.gap, sh.gap), 1e-12))
    return sh.towards, select(lamp.is_sun, FAR, length(sh.gap)), lamp.intensity * sh.share
