"""Uneven and negative scale in an export.

Blender applies a normal map before an object's scale, and glTF viewers after it, so no map is right
in both. An export therefore moves the uneven part of the scale into the mesh, and bakes for that.
A mirror goes there too, since some viewers turn the bitangent the wrong way under one.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..edsl.calls.intrinsics import length, normalize
from ..edsl.calls.material import Material
from ..edsl.program import Program
from ..edsl.tracer.inputs import uniform
from ..edsl.types.basic_types import Vec3
from ..edsl.types.pbr import PBR
from ..edsl.types.surface import Surface
from .job import Part
from .maps import NORMALS, Maps

PARAMETER = "export:stretch"
_TOLERANCE = 1e-3


def uneven_scale(matrix: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """The scale along each of the object's axes. None if it is even, or comes with shear."""
    scale: NDArray[np.float64] = np.linalg.norm(matrix[:3, :3], axis=0)
    axes = matrix[:3, :3] / scale
    sheared = np.abs(axes.T @ axes - np.eye(3)).max() > _TOLERANCE
    return None if sheared or np.ptp(scale) <= _TOLERANCE * scale.max() else scale


def mirrors(matrix: NDArray[np.floating]) -> bool:
    """Whether a transform turns left into right."""
    return bool(np.linalg.det(matrix[:3, :3]) < 0)


def is_directed(maps: Maps) -> bool:
    """Whether any of the maps is in tangent space, and so depends on how a viewer makes that."""
    channels = *NORMALS, "anisotropy_direction"
    return (
        any(name not in maps.constants for name in channels)
        or maps.constants.get("anisotropy") != 0
    )


def stretched(part: Part, stretch: NDArray[np.float64] | None) -> Part:
    """For a part whose mesh and matrix have traded this scale: it looks as it did before."""
    if stretch is None:
        return part
    values = {**part.values, PARAMETER: stretch}
    return replace(part, material=Unstretched(part.material), values=values)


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
