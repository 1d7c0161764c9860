"""An object's triangles with their normals and curvature, for passes/mask_patches.py."""

from __future__ import annotations

import numpy as np

from ...geometry.topology import Array, area_vectors, renumber, shared_edges, sums, unit, weld

# Triangles this small a share of the radius merge, by cells of this side: so a point meets about
# the same number of patches however dense the mesh is.
_SMALL, _CELL = 1 / 2, 1 / 4


def patches_of(
    positions: Array, normals: Array, triangles: Array, radius: float
) -> tuple[Array, dict[str, Array]]:
    """The corners of each patch, as (patches, 3, 3), and the fields of its `Patch`."""
    vectors = area_vectors(positions, triangles)
    areas = np.linalg.norm(vectors, axis=1)
    triangles, vectors, areas = (each[areas > 0] for each in (triangles, vectors, areas))
    corners, leaning = positions[triangles], normals[triangles]
    edges = np.roll(corners, -1, axis=1) - corners
    lengths = np.linalg.norm(edges, axis=2)
    places = weld(positions)
    bends = _hard_edges(places[triangles], leaning, edges)
    # Half the divergence of the interpolated normal. It steps between faces, so vertices blend it.
    rises = np.cross(vectors[:, None].astype(np.float32), np.roll(edges, -1, axis=1))
    spread = np.einsum("ijk,ijk->i", rises, leaning - leaning[:, :1]) / (4 * areas)
    fans = weld(places[:, None], np.round(normals, 3))[triangles]
    totals = sums(np.column_stack([spread, areas]).repeat(3, axis=0), fans.ravel())
    curvatures = totals[fans, 0] / totals[fans, 1]

    small = lengths.max(axis=1) < radius * _SMALL
    bent = curvatures.mean(axis=1) * areas + np.einsum("ij,ij->i", bends, lengths)
    centres, means, cluster_curvatures, cluster_areas = _clusters(
        corners[small].mean(axis=1), leaning[small].mean(axis=1), bent[small], areas[small], radius
    )
    fields = {
        f"normal_{name}": np.concatenate([leaning[~small, k], means])
        for k, name in enumerate("abc")
    }
    fields["curvatures"] = np.concatenate([curvatures[~small], cluster_curvatures.repeat(3, 1)])
    fields["bends"] = np.concatenate([bends[~small], np.zeros_like(centres)])
    fields["cluster_area"] = np.concatenate([np.zeros(np.count_nonzero(~small)), cluster_areas])
    return np.concatenate([corners[~small], centres[:, None].repeat(3, axis=1)]), fields


def _hard_edges(welded: Array, normals: Array, edges: Array) -> Array:
    """An edge's mean curvature is half the angle of its normals, and each side has half of that."""
    mine, other = shared_edges(welded)
    middles = unit((normals + np.roll(normals, -1, axis=1)).reshape(-1, 3))
    sine = np.einsum(
        "ij,ij->i", np.cross(middles[mine], middles[other]), unit(edges.reshape(-1, 3)[mine])
    )
    cosine = np.einsum("ij,ij->i", middles[mine], middles[other])
    # The two sides of a doubled sheet meet in a fold that is as much a ridge as a hollow.
    angles = np.where(cosine < -0.9999, np.pi, np.arctan2(sine, cosine))
    bends = np.zeros(welded.size, np.float32)
    bends[mine] = bends[other] = angles / 4
    return bends.reshape(-1, 3)


def _clusters(
    centres: Array, normals: Array, bent: Array, areas: Array, radius: float
) -> tuple[Array, Array, Array, Array]:
    """The centre, normal, curvature and area of those of each cell that face one way."""
    if not len(areas):
        return centres, normals, bent[:, None], areas
    axis = np.abs(normals).argmax(axis=1)[:, None]
    facing = 2 * axis + (np.take_along_axis(normals, axis, axis=1) > 0)
    cells = np.floor(centres / (radius * _CELL)).astype(np.float32)
    labels = renumber(weld(cells, facing.astype(np.int32)))
    weighted = np.column_stack([centres, normals]) * areas[:, None]
    totals = sums(np.column_stack([weighted, bent, areas]), labels)
    means = totals / totals[:, 7:]
    return means[:, :3], means[:, 3:6], means[:, 6:7], totals[:, 7]
