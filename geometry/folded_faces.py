"""Islands for single faces that no plane shows whole: bow-ties, and twisted or folded polygons."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from .patches import NEXT, Charts, Patch, best_of
from .topology import renumber, shared_edges

_MOST_HINGES = 64  # between a face's first triangle and its last


def unfold_faces(patch: Patch) -> Charts:
    """Each face opened along its diagonals, with no stretch. A large one may lie over itself."""
    count = patch.faces.max() + 1
    keys = patch.faces[:, None].astype(np.int64) << 32 | patch.indices
    vertices = np.unique(keys.ravel(), return_inverse=True)[1].reshape(-1, 3)
    forth, back = shared_edges(vertices)
    twins = np.full(vertices.size, -1)
    twins[forth], twins[back] = back, forth
    edges = patch.points[:, NEXT] - patch.points
    squares = np.einsum("tcx,tcx->tc", edges, edges)
    along = -np.einsum("tcx,tcx->tc", edges, edges[:, [2, 0, 1]])
    # Where the third corner lies, if a corner's edge runs from 0 to 1.
    apex = (along + 2j * patch.areas[:, None]) / np.maximum(squares, 1e-200)
    places = np.full(vertices.max() + 1, np.nan, complex)
    row = best_of(patch.areas, patch.faces, count)
    places[vertices[row, 0]], places[vertices[row, 1]] = 0, np.sqrt(squares[row, 0])
    corner = np.zeros_like(row)
    for _ in range(_MOST_HINGES):
        start, end, third = (vertices[row, (corner + k) % 3] for k in range(3))
        new = np.isnan(places[third])
        places[third[new]] = (places[start] + (places[end] - places[start]) * apex[row, corner])[
            new
        ]
        beyond = twins.reshape(-1, 3)[row[new]].ravel()
        row, corner = np.divmod(np.unique(beyond[beyond >= 0]), 3)
        if not len(row):
            break
    flat = places[vertices]
    whole = np.bincount(patch.faces, np.isnan(flat).any(axis=1)) == 0
    return Charts(np.where(whole[patch.faces, None], flat, 0), patch.faces)


def on_circles(patch: Patch, tick: Callable[[], None]) -> Charts:
    """Each face as a regular polygon, on which no triangulation of its outline can overlap."""
    flat = np.empty((len(patch), 3), complex)
    order = np.argsort(patch.faces, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(patch.faces[order])) + 1):
        tick()
        triangles = patch.indices[rows].tolist()
        place = _around(triangles)
        steps = np.array([[place[vertex] for vertex in triangle] for triangle in triangles])
        flat[rows] = np.exp(2j * np.pi / len(place) * steps)
    return Charts(flat, renumber(patch.faces))


def _around(triangles: list[list[int]]) -> dict[int, int]:
    """Each vertex's place along the outline of a polygon."""
    edges = [edge for a, b, c in triangles for edge in ((a, b), (b, c), (c, a))]
    uses = Counter(frozenset(edge) for edge in edges)
    outline = [edge for edge in edges if uses[frozenset(edge)] == 1]
    neighbours = defaultdict(list)
    for start, end in [edge[::-1] for edge in outline] + outline:  # The last is followed first.
        neighbours[start].append(end)
    place: dict[int, int] = {}
    waiting = [start for start, _ in edges]
    while waiting:
        if (vertex := waiting.pop()) not in place:
            place[vertex] = len(place)
            waiting += neighbours[vertex]
    return place
