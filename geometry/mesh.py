"""A triangle mesh as plain arrays, whether it came from Blender or from a file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices with one value of each kind, so a seam or a hard edge has a vertex for each side.

    Axes are Blender's: Z is up, and V grows upwards. Positions are in object space.
    """

    triangles: Indices  # (triangles, 3), counter-clockwise
    positions: Floats  # (vertices, 3)
    normals: Floats  # (vertices, 3), of unit length
    bake_uv: Floats  # (vertices, 2): where the surface lies in the maps
    tangents: Floats  # (vertices, 4): MikkTSpace's for bake_uv, with the bitangent's sign last
    uv: Floats  # (vertices, 2): what the material reads
    generated: Floats  # (vertices, 3): from 0 to 1 across the object's texture space
    # (vertices, 1 to 4) each. The material reads other UV maps and linear colours through these.
    attributes: Mapping[str, Floats] = field(default_factory=dict)

    def select(self, triangles: NDArray[np.bool_] | NDArray[np.integer] | slice) -> Mesh:
        """Some of the triangles, sharing this mesh's vertices."""
        return replace(self, triangles=self.triangles[triangles])


@dataclass(frozen=True, eq=False)
class Occluder:
    """An object that hides light from others. Instances may share their arrays."""

    positions: Floats  # (vertices, 3), in object space
    triangles: Indices  # (triangles, 3)
    matrix: NDArray[np.floating] = field(default_factory=lambda: np.eye(4))  # object to world


def as_rgba(values: NDArray[Any]) -> NDArray[Any]:
    """Rows of an attribute with four numbers. As in Blender, one is a grey, and alpha is 1."""
    filled = np.tile(np.array((0, 0, 0, 1), values.dtype), (len(values), 1))
    filled[:, : 3 if values.shape[1] == 1 else values.shape[1]] = values
    return filled
