"""The ball that materials are shown on. It is baked, so a picture shows what an export holds."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from ..bake.baker import bake
from ..bake.job import Part, Progress, Settings
from ..edsl.calls.material import Material
from ..geometry.mesh import Mesh
from ..geometry.tangents import build_mesh
from ..geometry.topology import Array, renumber, unit
from ..gltf.looks import look_of_maps
from .camera import Camera
from .renderer import checked_size, render
from .scene import Piece, Scene

_SEGMENTS = 96
_RINGS = 24  # on a stretch of the outline that is one unit long
_BEVEL = 0.014
# The socket lies where the three sides of a box projection meet, and hides that corner.
_AXES = Camera(45, 35).axes()
# The outline from the socket's middle to the far pole: degrees from the axis, and radius.
_OUTLINE = ((0, 0.86), (25, 0.86), (27, 1), (180, 1))
_DOME = 0.11  # how far the socket's floor bulges
_WIDEST_MAPS = 4096


def _outline() -> Array:
    """Points as (distance from the axis, distance along it), with every corner cut."""
    stops: list[Array] = []
    for start, end in pairwise(np.array(_OUTLINE, float)):
        span = np.hypot(np.radians(end[0] - start[0]), end[1] - start[1])
        cut = _BEVEL / span
        inner = np.linspace(1.5 * cut, 1 - 1.5 * cut, int(_RINGS * span**0.7))
        stops += [start + (end - start) * share for share in (cut / 2, *inner, 1 - cut / 2)]
    stops[0], stops[-1] = np.array(_OUTLINE[0]), np.array(_OUTLINE[-1])
    angle, radius = np.transpose(stops)
    radius += _DOME * np.maximum(1 - (angle / _OUTLINE[1][0]) ** 2, 0)
    points = np.column_stack([np.sin(np.radians(angle)), np.cos(np.radians(angle))])
    return np.asarray(points.round(12) * radius[:, None])


@cache
def ball() -> Mesh:
    """2 m across, with a socket whose rim and floor show a material's wear and dirt."""
    outline = _outline()
    steps = np.diff(outline, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    # Each side counts by the inverse of its length, which is exact on a circle.
    sides = np.column_stack([-steps[:, 1], steps[:, 0]]) / lengths[:, None] ** 2
    normals = np.vstack([(0, 1), sides[:-1] + sides[1:], (0, -1)])
    u, v = np.meshgrid(
        np.linspace(0, 1, _SEGMENTS + 1), 1 - np.cumsum([0, *lengths]) / sum(lengths)
    )
    turn = 2 * np.pi * (u % 1) + np.pi / 4  # The seam faces away.

    def spun(flat: Array) -> Array:
        x, y = flat[:, :1] * np.cos(turn), flat[:, :1] * np.sin(turn)
        return np.asarray(np.stack([x, y, flat[:, 1:] + 0 * x], axis=-1).reshape(-1, 3) @ _AXES)

    corner = np.arange(u.size).reshape(u.shape)[:-1, :-1].reshape(-1, 1)
    below = _SEGMENTS + 1
    triangles = (corner + np.array([0, below, below + 1, 0, below + 1, 1])).reshape(-1, 3)
    at_pole = np.repeat(outline[:, 0] == 0, below)
    triangles = triangles[at_pole[triangles].sum(axis=1) < 2]
    used, uv = np.unique(triangles), np.column_stack([u.ravel(), v.ravel().clip(0, 1)])
    triangles = renumber(triangles.ravel()).reshape(-1, 3)
    return build_mesh(triangles, spun(outline)[used], unit(spun(normals))[used], uv[used])[0]


def baked_scene(part: Part, settings: Settings, progress: Progress | None = None) -> Scene:
    """A mesh with its material baked onto it."""
    maps, mesh = bake([part], settings, progress), part.mesh
    uvs, white = np.tile(mesh.bake_uv, 2), np.ones((len(mesh.positions), 4))
    return Scene([Piece(mesh, part.matrix, look_of_maps(maps), uvs, white)], maps.warnings)


def on_ball(
    material: Material,
    values: Mapping[str, Any] | None = None,
    size: int | tuple[int, int] = 512,
    *,
    backend: str = "wgpu",
    progress: Progress | None = None,
) -> Scene:
    """The material on the ball, with maps that are fine enough for a picture of this size."""
    width = min(max(3 * min(checked_size(size)), 64), _WIDEST_MAPS)
    settings = Settings(width, width // 2, margin=4, backend=backend)
    return baked_scene(Part(ball(), material, values or {}), settings, progress)


def thumbnail(
    material: Material, size: int = 128, values: Mapping[str, Any] | None = None
) -> bytes:
    """A PNG file of the material on the ball. Any thread may ask for one."""
    return render(on_ball(material, values, size), size).png()
