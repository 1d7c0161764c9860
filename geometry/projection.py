"""Islands of neighbouring faces that face the same way, each projected onto a plane."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .patches import Charts, Patch, best_of, extremes
from .topology import Array, components, renumber, sums, unit

_AXES = np.concatenate([np.eye(3), -np.eye(3)])
_TIE_BREAK = np.arange(6) * 1e-3  # Rounding would scatter a plane at 45 degrees over two axes.
_GOOD_FACING = 0.5  # cosines between a face and the direction that it is projected along
_LEAST_FACING = 0.25
_CREASE = 0.5  # the cosine between two faces below which their edge is a seam
_BLURS = 3
_ABSORBING_ROUNDS = 3
_SMALL = 0.15  # An island may join a neighbour if it has at most this share of its area.


def project(patch: Patch) -> Charts:
    """Islands that are whole but not verified: a ramp faces one way, and yet lies over itself."""
    faces = patch.faces
    vectors = sums(patch.normals, faces)
    normals, areas = unit(vectors), np.bincount(faces, patch.areas)
    corners = np.flatnonzero(patch.twins >= 0)
    left, right = faces[corners // 3], faces[patch.twins.take(corners) // 3]
    left, right = left[left != right], right[left != right]
    soft = np.einsum("ex,ex->e", normals[left], normals[right]) > _CREASE
    around = vectors
    for _ in range(_BLURS):  # A face's surroundings choose its axis, for smooth seams.
        around = around + sums(around[right[soft]], left[soft], len(around))
    facing = np.concatenate([normals, -normals], axis=1)
    liking = unit(around)
    liking = np.concatenate([liking, -liking], axis=1) + _TIE_BREAK
    axis = np.where(facing >= _GOOD_FACING, liking, -np.inf).argmax(axis=1)
    joined = soft & (axis[left] == axis[right]) & (left < right)
    labels = renumber(components(len(axis), left[joined], right[joined]))
    for _ in range(_ABSORBING_ROUNDS):
        seam = labels[left] != labels[right]
        left, right = left[seam], right[seam]
        labels, axis = _absorb(labels, axis, facing, areas, left, right)
    directions = _directions(labels, axis, vectors, normals)
    return Charts(_onto_planes(patch, directions, labels[faces]), labels[faces])


def project_faces(patch: Patch) -> Charts:
    """Each face as an island, in its own plane."""
    normals = unit(sums(patch.normals, patch.faces))
    return Charts(_onto_planes(patch, normals, patch.faces), patch.faces)


def project_smoothed(patch: Patch, rounds: int, tick: Callable[[], None]) -> Charts:
    """The islands of a smoothed copy, which bumps neither break up nor fold over."""
    vertices = renumber(patch.welded.ravel()).reshape(-1, 3)
    uses = np.bincount(vertices.ravel())
    corners = np.ascontiguousarray(vertices.T)
    # Open borders stay, as they would shrink.
    free = np.bincount(vertices[patch.twins < 0], minlength=len(uses)) == 0
    positions = np.empty((3, len(uses)))
    positions[:, vertices.ravel()] = patch.points.reshape(-1, 3).T
    for values in positions:
        for _ in range(rounds):
            tick()
            centres = np.tile(values.take(corners).sum(axis=0) / 3, 3)
            np.copyto(values, np.bincount(corners.ravel(), centres) / uses, where=free)
    points = positions.T[vertices]
    normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]) / 2
    return project(replace(patch, points=points, normals=normals))


def _absorb(
    labels: Array, axis: Array, facing: Array, areas: Array, left: Array, right: Array
) -> tuple[Array, Array]:
    """Small islands join the largest neighbour whose axis all of their faces still face."""
    size = np.bincount(labels, areas)
    count = len(size)
    small, large = labels[left], labels[right]
    wanted = size[small] < _SMALL * size[large]
    if not wanted.any():
        return labels, axis
    worst = np.stack([extremes(column, labels, count)[0] for column in facing.T], axis=1)
    wanted &= worst[small, axis[right]] >= _LEAST_FACING
    moving = np.bincount(small[wanted], minlength=count) > 0
    wanted &= ~moving[large]
    small, large = small[wanted], large[wanted]
    best = best_of(size[large], small, count)
    target, axes = np.arange(count), np.empty(count, axis.dtype)
    target[best >= 0] = large[best[best >= 0]]
    axes[labels] = axis
    return renumber(target[labels]), axes[target[labels]]


def _directions(labels: Array, axis: Array, vectors: Array, normals: Array) -> Array:
    """For each island its mean normal, or its axis where some face is too steep for that."""
    mean = unit(sums(vectors, labels))
    axes = np.empty_like(mean)
    axes[labels] = _AXES[axis]
    to_mean, to_axis = (
        extremes(np.einsum("fx,fx->f", normals, direction[labels]), labels, len(mean))[0]
        for direction in (mean, axes)
    )
    return np.where((to_mean >= np.minimum(to_axis, _GOOD_FACING))[:, None], mean, axes)


def _onto_planes(patch: Patch, normals: Array, labels: Array) -> Array:
    u = unit(np.cross(_AXES[np.abs(normals).argmin(axis=1)], normals))
    plane = (u + 1j * np.cross(normals, u))[labels]
    return np.asarray(sum(patch.points[:, :, k] * plane[:, k, None] for k in range(3)))
