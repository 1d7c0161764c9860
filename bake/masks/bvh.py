"""Builds the bounding volume hierarchy that edsl/lib/bvh.py walks, which also gives its layout."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...cache import cached, digest
from ...edsl.errors import ShadeloomError
from ...edsl.lib.bvh import LEAF_BITS, MAX_DEPTH, ROOT
from ...edsl.types.basic_types import UVec4
from ...geometry.topology import Array
from ...runtime.device import Device, DeviceArray
from .bvh_order import sorted_keys, split_points

_MOST_TRIANGLES = 2 ** (31 - LEAF_BITS) // 4
_LARGEST_COORDINATE = 1e9  # a ray test cubes it


@dataclass(frozen=True)
class _Level:
    """The nodes of one depth, as ranges of the sorted triangles."""

    starts: Array
    stops: Array
    is_inner: Array


def build_bvh(
    positions: ArrayLike, triangles: ArrayLike, groups: ArrayLike = 0
) -> NDArray[np.uint32]:
    """What to give a kernel's `Bvh` input. `groups` may give each triangle a number from 0 up.

    The latest trees are kept, so asking again for the same mesh costs only a hash.
    """
    arrays = _checked(positions, triangles, groups)
    return cached(("bvh", digest(*arrays)), lambda: _build(*arrays))


def upload_bvh(device: Device, tree: NDArray[np.uint32]) -> DeviceArray:
    """The tree on a device, for a program's `Bvh` binding."""
    if tree.nbytes > device.max_buffer_bytes:
        raise ShadeloomError(
            f"rays need {tree.nbytes >> 20} MiB for these triangles, and {device.info.name} binds "
            f"{device.max_buffer_bytes >> 20}: hide or decimate some objects, or use a real GPU"
        )
    return device.upload(UVec4._layout, tree)


def _checked(positions: ArrayLike, triangles: ArrayLike, groups: ArrayLike) -> tuple[Array, ...]:
    points, corners, labels = np.asarray(positions), np.asarray(triangles), np.asarray(groups)
    for name, array, kinds in (("positions", points, "fiu"), ("triangles", corners, "iu")):
        if array.size and (array.shape[1:] != (3,) or array.dtype.kind not in kinds):
            wanted = "numbers" if "f" in kinds else "integers"
            raise ShadeloomError(
                f"{name} must be {wanted} of shape (n, 3), not {array.dtype} of {array.shape}"
            )
    if len(corners) > _MOST_TRIANGLES:
        raise ShadeloomError(f"rays can be cast at {_MOST_TRIANGLES} triangles at most")
    if corners.size and not 0 <= corners.min() <= corners.max() < len(points):
        raise ShadeloomError(f"triangles must name positions from 0 to {len(points) - 1}")
    if points.size and not np.abs(points).max() <= _LARGEST_COORDINATE:
        raise ShadeloomError(f"positions must be finite, and within {_LARGEST_COORDINATE:g}")
    is_whole = labels.dtype.kind in "iu" and (labels >= 0).all()
    if labels.shape not in ((), (len(corners),)) or (labels.size and not is_whole):
        raise ShadeloomError("groups must be one integer from 0 up for each triangle")
    if not corners.size:  # No ray meets this one, and it is too far to be anything's nearest.
        points, corners, labels = np.full((1, 3), 1e19), np.zeros((1, 3)), np.array(0)
    return np.asarray(points, np.float32), np.asarray(corners, np.int32), labels.astype(np.uint32)


def _build(positions: Array, triangles: Array, groups: Array) -> NDArray[np.uint32]:
    count = len(triangles)
    low, high = np.empty((2, 3, count), np.float32)
    for axis, values in enumerate(np.ascontiguousarray(positions.T)):
        corners = values.take(triangles.T)
        low[axis], high[axis] = corners.min(axis=0), corners.max(axis=0)
    order, keys = sorted_keys(low, high)
    # Small leaves are quickest. Large ones let two million triangles fit a binding of 128 MiB.
    levels = list(_levels(keys, 2 if count < 1_000_000 else 4 if count < 1_600_000 else 8))
    first_row = 2 * (ROOT + sum(len(level.starts) for level in levels))
    rows = np.zeros((first_row + 3 * count, 4), np.uint32)
    nodes, records = rows[:first_row].reshape(-1, 2, 4), rows[first_row:].reshape(-1, 3, 4)
    _fill_nodes(nodes, levels, low.take(order, axis=1), high.take(order, axis=1))
    padded = np.zeros((len(positions), 4), np.uint32)
    padded[:, :3] = positions.view(np.uint32)
    padded.take(triangles.take(order, axis=0), axis=0, out=records, mode="clip")
    records[:, 0, 3], records[:, 1, 3] = order, groups[order] if groups.ndim else groups
    rows.flags.writeable = False
    return rows


def _levels(keys: Array, leaf_size: int) -> Iterator[_Level]:
    starts, stops = np.array([0]), np.array([len(keys)])
    for depth in range(MAX_DEPTH + 1):
        is_inner = stops - starts > leaf_size
        yield _Level(starts, stops, is_inner)
        if not is_inner.any():
            return
        starts, stops = starts[is_inner], stops[is_inner]
        room = np.int64(leaf_size << MAX_DEPTH - depth - 1)  # what the levels left can hold
        middles = np.clip(split_points(keys, starts, stops), stops - room, starts + room)
        starts, stops = np.ravel([starts, middles], "F"), np.ravel([middles, stops], "F")


def _fill_nodes(nodes: Array, levels: list[_Level], low: Array, high: Array) -> None:
    starts = np.concatenate([level.starts for level in levels])
    counts = np.concatenate([level.stops - level.starts for level in levels])
    is_inner = np.concatenate([level.is_inner for level in levels])
    leaves = np.flatnonzero(~is_inner)
    leaves = leaves[np.argsort(starts[leaves])]
    # Levels follow each other, so the children of the n-th inner node are the n-th pair.
    children = 2 * np.cumsum(is_inner) - 1
    boxes = np.empty((2, 3, len(starts)), np.float32)
    for box, values, extreme in zip(boxes, (low, high), (np.minimum, np.maximum), strict=True):
        box[:, leaves] = extreme.reduceat(values, starts[leaves], axis=1)
        stop = len(starts)
        for level in reversed(levels):
            stop -= len(level.starts)
            parents = stop + np.flatnonzero(level.is_inner)
            box[:, parents] = extreme(box[:, children[parents]], box[:, children[parents] + 1])
    # A ray that runs along a box's side must still enter it.
    padding = np.abs(boxes).max(axis=0) * np.float32(2**-22) + np.float32(1e-12)
    boxes[0] -= padding
    boxes[1] += padding
    nodes[ROOT:, :, :3] = boxes.view(np.uint32).transpose(2, 0, 1)
    leaf_links = -((2 * len(nodes) + 3 * starts) << LEAF_BITS | counts)
    nodes[ROOT:, 0, 3] = np.where(is_inner, ROOT + children, leaf_links).astype(np.uint32)
