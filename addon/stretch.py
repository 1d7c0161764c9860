"""Uneven scale in an export.

Blender applies a normal map before an object's scale, and glTF viewers after it, so no map is right
in both. An export therefore moves the uneven part of the scale into the mesh, and bakes for that.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..edsl.basic_types import Vec3
from ..edsl.inputs import uniform
from ..edsl.intrinsics import length, normalize
from ..edsl.material import Material
from ..edsl.pbr import PBR
from ..edsl.program import Program
from ..edsl.surface import Surface

PARAMETER = "export:stretch"
_TOLERANCE = 1e-3


def uneven_scale(matrix: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """The scale along each of the object's axes. None if it is even, or comes with shear."""
    scale: NDArray[np.float64] = np.linalg.norm(matrix[:3, :3], axis=0)
    axes = matrix[:3, :3] / scale
    sheared = np.abs(axes.T @ axes - np.eye(3)).max() > _TOLERANCE
    return None if sheared or np.ptp(scale) <= _TOLERANCE * scale.max() else scale


class Unstretched(Material):
    """A material for a stretched mesh, which still sees the object's own coordinates."""

    def __init__(self, inner: Material) -> None:
        self.inner, self.name, self.signature = inner, inner.name, inner.signature

    def shade(self, surface: Surface, fixed: Mapping[str, Any]) -> PBR:
        stretch = uniform(PARAMETER, Vec3, (1.0, 1.0, 1.0))
        normal = surface.normal * stretch
        steps = {
            name: step.replace(
                position=step.position / stretch, normal=step.normal * stretch / length(normal)
            )
            for name, step in (("step_x", surface.step_x), ("step_y", surface.step_y))
        }
        own = surface.replace(
            position=surface.position / stretch, normal=normalize(normal), **steps
        )
        return self.inner.shade(own, fixed)

    def split(self, values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        return self.inner.split(values)

    def cached(
        self, key: Hashable, fixed: Mapping[str, Any], trace: Callable[[], Program]
    ) -> Program:
        return self.inner.cached((PARAMETER, key), fixed, trace)
