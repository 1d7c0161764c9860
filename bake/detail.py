"""How much of a material's look maps would lose, for each size of a texel.

Points of the surface are compared with the mean of two neighbours, at ever shorter distances. That
is nearly the error of a map whose texels are so far apart.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..geometry.mesh import Mesh, Occluder
from ..geometry.topology import Array, unit
from ..plan.detail import Detail
from ..plan.plan import Submesh
from .job import Progress, Settings
from .maps import Maps
from .parts import part_of
from .sample_meshes import sample_mesh, shape_of, spread_over
from .squares import bake_squares

_ACROSS = 2.0 ** np.arange(4, 15)  # texels across a square of the surface's area
_POINTS = 1 + 2 * len(_ACROSS)  # for each place that is measured
_BILINEAR = 0.3  # of that squared difference, is what filtered texels get wrong at an edge
# How much each component of a map shows.
WEIGHTS = {
    "base_color": (1 / 3, 1 / 3, 1 / 3, 1 / 2),
    "emission": (1 / 3, 1 / 3, 1 / 3, 0),
    "normal": (1 / 4, 1 / 4, 0, 0),
    "orm": (1 / 8, 1 / 16, 1 / 8, 0),
}
ANY_OTHER = (1 / 16, 1 / 16, 1 / 16, 1 / 16)


def bake_points(
    submeshes: Sequence[Submesh],
    side: int,
    occluders: Sequence[Occluder],
    settings: Settings,
    progress: Progress,
) -> list[Maps]:
    """For each, a square of the points that `detail_in` compares."""
    squares = []
    for each in submeshes:
        samples, shape = _samples(each, side), shape_of(each.mesh)
        squares.append([part_of(samples, shape, each.material, each.instance, occluders)])
    return bake_squares(squares, side, replace(settings, bits=8), progress)


def _places(side: int) -> int:
    """How many are measured in a square."""
    return side**2 // _POINTS


def _lengths(submesh: Submesh) -> Array:
    return np.asarray(math.sqrt(submesh.area) / _ACROSS)


def detail_in(maps: Maps, submesh: Submesh) -> Detail:
    """Of the maps that lie on its surface."""
    lengths, count = _lengths(submesh), _places(len(maps.images["base_color"]))
    errors, tilts = np.zeros(len(lengths)), np.zeros(len(lengths))
    for name in maps.images.keys() - submesh.material.maps_in_images:
        texels = maps.images[name].reshape(-1, 4)[: count * _POINTS] / 255
        here, there = texels[:count], texels[count:].reshape(2, len(lengths), count, 4)
        squares = np.square(here - there.mean(axis=0)).mean(axis=1) * _BILINEAR
        errors += squares @ WEIGHTS.get(name, ANY_OTHER)
        if name == "normal":
            tilts = 4 * squares[:, :2].sum(axis=1)
    return Detail(lengths, errors, tilts)


def pooled(rough: Sequence[Detail]) -> Iterator[Detail]:
    """Few points can miss thin lines, so each error is raised halfway to the mean of its kind."""
    mean = sum(each.errors for each in rough) / max(len(rough), 1)
    return (
        each._replace(errors=np.maximum(each.errors, (each.errors + mean) / 2)) for each in rough
    )


def _samples(submesh: Submesh, side: int) -> Mesh:
    """The points, and then their neighbours on either side. Those may lie beyond the triangle."""
    instance, lengths, count = submesh.instance, _lengths(submesh), _places(side)
    triangles, centres = spread_over(instance, submesh.selection, count)
    corners = instance.mesh.positions[triangles] @ instance.matrix[:3, :3].T
    edges = corners[:, 1:] - corners[:, :1]
    along = unit(edges[:, 0])
    across = unit(np.cross(np.cross(along, edges[:, 1]), along))
    weights_of = np.linalg.pinv(edges)

    def step(angles: Array) -> Array:
        """A unit of length in the world, as a change of each corner's weight."""
        way = along * np.cos(angles)[:, None] + across * np.sin(angles)[:, None]
        weights = np.einsum("tx,txk->tk", way, weights_of)
        return np.column_stack([-weights.sum(axis=1), weights])

    angles = np.random.default_rng(1).uniform(0, math.pi, count)
    distances = np.concatenate([[0], lengths, -lengths])
    places = centres + distances[:, None, None] * step(angles)
    outline = np.stack([step(np.full(count, turn * math.tau / 3)) for turn in range(3)], axis=1)
    weights = (places[:, :, None] + outline * lengths[-1]).reshape(-1, 3, 3)
    cells = np.arange(side**2) % len(weights)  # Those that are left over repeat the first.
    return sample_mesh(instance.mesh, triangles[cells % count], weights[cells], 0, side)
