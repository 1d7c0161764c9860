"""Maps that lie in the space of a material's own images, and not on the surface."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..edsl.calls.material import Material
from ..geometry.topology import Array

_LEAST_SHEAR = 1e-5  # of the scale


class SourceFile(NamedTuple):
    """A PNG or JPEG file that the material reads."""

    name: str
    data: bytes
    texels: NDArray[Any]


@dataclass(frozen=True, eq=False)
class ImageMaps:
    """A shader that gives some of a material's maps on the unit square, and where they go."""

    shader: Material
    values: Mapping[str, Any]
    maps: frozenset[str]
    size: tuple[int, int]
    source: str  # "uv", "generated", "position" or "world_position"
    uv_map: str  # empty for the one that materials read by default
    matrix: Array  # (2, 4): from the source to the images' UVs
    wrap: str  # as for `Image.sample`
    is_nearest: bool
    files: Sequence[SourceFile] = ()  # each of which passes through where it equals a map
    has_all_constants: bool = False  # whether the surface itself adds nothing

    @property
    def transform(self) -> dict[str, Any] | None:
        """As KHR_texture_transform, without defaults. None if the UVs have to be worked out."""
        (a, b, _, u), (c, d, _, v) = self.matrix.tolist()
        turn = math.atan2(c, a)
        # glTF counts V from the top.
        scale = [math.hypot(a, c), d * math.cos(turn) - b * math.sin(turn)]
        shear = b * math.cos(turn) + d * math.sin(turn)
        if self.source != "uv" or abs(shear) > _LEAST_SHEAR * abs(scale[1]):
            return None
        parts = ("offset", [b + u, 1 - d - v], 0), ("rotation", turn, 0), ("scale", scale, 1)
        return {name: value for name, value, idle in parts if not np.allclose(value, idle)}
