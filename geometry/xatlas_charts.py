"""Islands from xatlas, which follows a curved surface further than a projection can.

A call cannot be interrupted, holds the GIL, and takes time that grows faster than the mesh. So it
gets one small, clean piece at a time.
"""

from __future__ import annotations

import numpy as np
import xatlas

from .patches import NEXT, Charts, Patch, across, best_of, flat_areas, total
from .topology import Array, components, renumber

MOST_TRIANGLES = 1200
_SIZE = 100.0  # It drops triangles under a fixed area, so every piece gets the same size.
_LEAST_AREA = 1e-3
_LEAST_PLUMPNESS = 1e-3  # a triangle's area over its longest edge squared


def xatlas_charts(patch: Patch) -> Charts | None:
    """Islands of whole faces, not yet verified. None if the piece is not clean enough."""
    points = patch.points - patch.points.mean(axis=(0, 1))
    scale = _SIZE / np.abs(points).max()
    longest = across(np.maximum, ((points[:, NEXT] - points) ** 2).sum(axis=2))
    plump = patch.areas > np.maximum(_LEAST_AREA / scale**2, _LEAST_PLUMPNESS * longest)
    _, first, vertices = np.unique(patch.welded.ravel(), return_index=True, return_inverse=True)
    vertices = vertices.reshape(-1, 3)
    edges = vertices * len(first) + vertices[:, NEXT]
    if plump.mean() < 0.9 or len(np.unique(edges)) < edges.size:
        return None
    atlas = xatlas.Atlas()
    positions = (points.reshape(-1, 3)[first] * scale).astype(np.float32)
    atlas.add_mesh(positions, vertices[plump].astype(np.uint32))
    packing = xatlas.PackOptions()  # Its packing cannot be left out, but can be made cheap.
    packing.texels_per_unit = float(128 / scale / np.sqrt(patch.areas.sum()))
    packing.bilinear = packing.rotate_charts = False
    atlas.generate(pack_options=packing)
    if atlas.atlas_count != 1:
        return None
    _, indices, uv = atlas[0]
    indices = indices.astype(np.int32)
    given = Charts(np.zeros((len(patch), 3), complex), np.full(len(patch), -1))
    given.flat[plump] = np.nan_to_num(uv[:, 0] * atlas.width + 1j * uv[:, 1] * atlas.height)[
        indices
    ]
    roots = components(len(uv), indices[:, :2].ravel(), indices[:, 1:].ravel())
    given.labels[plump] = renumber(roots[indices[:, 0]])
    return _with_whole_faces(patch, vertices, given)


def _with_whole_faces(patch: Patch, vertices: Array, given: Charts) -> Charts:
    """xatlas knows only triangles. Each face follows its largest one, whose map is extended."""
    leader = best_of(patch.areas * (given.labels >= 0), patch.faces, patch.faces.max() + 1)
    leader = leader[patch.faces]
    labels, origin, plane = given.labels[leader] + 1, patch.points[leader, :1], given.flat[leader]
    basis = np.linalg.pinv(patch.points[leader, 1:] - origin)
    weights = (patch.points - origin) @ basis
    guess = plane[:, :1] + (weights * (plane[:, 1:] - plane[:, :1])[:, None]).sum(axis=2)
    joint = (labels[:, None].astype(np.int64) * vertices.size + vertices).ravel()
    keys = np.unique(joint, return_inverse=True)[1].reshape(-1, 3)
    places = total(guess.ravel(), keys.ravel()) / np.bincount(keys.ravel())
    stays = (given.labels + 1 == labels)[:, None]
    places[keys[stays[:, 0]]] = given.flat[stays[:, 0]]
    flat = places[keys]
    flat = np.where((np.bincount(labels, flat_areas(flat)) < 0)[labels, None], flat.conj(), flat)
    return Charts(flat, patch.islands(patch.alike(labels)))
