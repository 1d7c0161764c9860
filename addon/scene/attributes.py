"""The attributes that a material asks for by name, with the built-in ones as Cycles has them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...edsl.errors import ShadeloomError
from ...edsl.lib.generators import GROUP_PREFIX
from ...edsl.lib.undisplaced import REST_NORMAL, REST_POSITION
from ...geometry.mesh import Floats
from ...geometry.topology import sums, unit
from ..journal import Journal
from . import mesh_arrays as arrays

BUILT_IN_PREFIX = "shadeloom:"
# Only the meshes that stand for hair and points have these.
_OF_STAND_INS = {
    "is_strand", "intercept", "strand_length", "strand_thickness", "strand_random",
    "point_position", "point_radius", "point_random",
}  # fmt: skip


def read_attributes(mesh: Any, names: Iterable[str]) -> dict[str, Floats]:
    """Each attribute at the face corners. Those that the mesh lacks are left out."""
    found = {name: _read(mesh, name) for name in names}
    return {name: values for name, values in found.items() if values is not None}


def _read(mesh: Any, name: str) -> Floats | None:
    if name in BUILT_INS:
        return BUILT_INS[name](mesh)
    if name.startswith(GROUP_PREFIX):
        return _vertex_group(mesh, name.removeprefix(GROUP_PREFIX))
    if name in (REST_POSITION, REST_NORMAL):  # which displacing the mesh adds
        return None
    if name.startswith(BUILT_IN_PREFIX) and name.removeprefix(BUILT_IN_PREFIX) not in _OF_STAND_INS:
        raise ShadeloomError(f"No built-in attribute {name!r}: there are {', '.join(BUILT_INS)}")
    return arrays.corner_attribute(mesh, name)


def _vertex_group(mesh: Any, name: str) -> Floats | None:
    with Journal() as journal:  # A mesh tells the names of its groups only to an object.
        number = journal.own(bpy.data.objects.new("", mesh)).vertex_groups.find(name)
    if number < 0:
        return None
    vertices, groups, weights = arrays.group_weights(mesh)
    values = np.zeros(len(mesh.vertices), np.float32)
    values[vertices[groups == number]] = weights[groups == number]
    return values[arrays.corner_vertices(mesh), None]


def _pointiness(mesh: Any) -> Floats:
    """The angle between a vertex's normal and its mean edge, over pi, blurred by one ring."""
    # Vertices in one place count as one, so that split edges do not show.
    points, welded = np.unique(arrays.positions(mesh) + 0.0, axis=0, return_inverse=True)
    welded, count = welded.ravel(), len(points)
    normals = unit(sums(arrays.read(mesh.vertex_normals, "vector", 3), welded, count), 0)
    pairs = np.unique(np.sort(welded[arrays.edges(mesh)], axis=1), axis=0)
    near, far = pairs.ravel(), pairs[:, ::-1].ravel()
    degree = np.bincount(near, minlength=count)
    mean_edge = sums(unit(points[far] - points[near], 0), near, count)
    cosine = (normals * mean_edge).sum(axis=1) / degree.clip(1)
    sharp = np.where(degree > 0, np.arccos(cosine.clip(-1, 1)) / np.pi, 0)
    blurred = (sharp + np.bincount(near, sharp[far], count)) / (degree + 1)
    result: Floats = blurred[welded[arrays.corner_vertices(mesh)], None].astype(np.float32)
    return result


def _island_roots(mesh: Any) -> NDArray[np.int64]:
    """For each vertex, the one that names its island.

    Cycles hashes whichever vertex a union by rank leaves on top. That depends on the order of the
    edges, so this one loop cannot be done in parallel without changing the picture.
    """
    parent, rank = list(range(len(mesh.vertices))), [0] * len(mesh.vertices)
    for first, second in arrays.edges(mesh).tolist():
        top, other = first, second
        while parent[top] != top:
            top = parent[top]
        while parent[other] != other:
            other = parent[other]
        if top != other:
            if rank[top] < rank[other]:
                top, other = other, top
            parent[other] = top
            rank[top] += rank[top] == rank[other]
    roots = np.array(parent, np.int64)
    while not np.array_equal(above := roots[roots], roots):
        roots = above
    return roots


def hashed(numbers: NDArray[Any], words: int) -> Floats:
    """Jenkins' lookup3 of each number and `words - 1` zeros, as a number from 0 to 1."""
    seed = np.full(len(numbers), 0xDEADBEEF + 4 * words + 13, np.uint32)
    source, target, waiting = seed, seed, seed + numbers.astype(np.uint32)
    for bits in (14, 11, 25, 16, 4, 14, 24):
        rotated = (source << np.uint32(bits)) | (source >> np.uint32(32 - bits))
        source, target, waiting = (target ^ source) - rotated, waiting, source
    values: Floats = source.astype(np.float32) / np.float32(0xFFFFFFFF)
    return values


def _random_per_island(mesh: Any) -> Floats:
    return hashed(_island_roots(mesh), words=1)[arrays.corner_vertices(mesh), None]


def _true_normal(mesh: Any) -> Floats:
    return arrays.read(mesh.polygon_normals, "vector", 3)[arrays.corner_faces(mesh)]


def _default_color(mesh: Any) -> Floats | None:
    name = mesh.attributes.default_color_name
    return arrays.corner_attribute(mesh, name) if name else None


# Each takes the evaluated mesh, and gives (face corners, 1 to 4) values, or None for "lacks it".
BUILT_INS: dict[str, Callable[[Any], Floats | None]] = {
    "shadeloom:pointiness": _pointiness,
    "shadeloom:random_per_island": _random_per_island,
    "shadeloom:true_normal": _true_normal,
    "shadeloom:color": _default_color,
}
