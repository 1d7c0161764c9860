"""The face corners that a bake was made for, with their UVs, in an image that nodes can read.

Geometry nodes could read them from an object too, but appending would put that in the scene.
"""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Vector, interpolate
from mathutils.bvhtree import BVHTree

from ...geometry.mesh import Floats, Indices
from ...geometry.topology import components, weld
from ..journal import Journal
from ..node_trees.node_images import float_pixels
from ..scene import mesh_arrays as arrays

_ROWS = "_shadeloom_rows"  # a custom property
_INWARDS = 0.02, 0.25, 0.5, 0.75, 1.0  # from a corner to its face's centre


class Corners(NamedTuple):
    """Of one mesh. Each array has a row for each face corner."""

    uv: Floats
    vertices: Indices
    slots: Indices
    positions: Floats
    faces: Indices

    def has_faces_of(self, other: Corners) -> bool:
        return np.array_equal(self.vertices, other.vertices)


def corners_of(mesh: Any, slot_count: int, uv: Floats | None = None) -> Corners:
    """With zeros, if no UVs are given."""
    vertices, faces = arrays.corner_vertices(mesh), arrays.corner_faces(mesh)
    uv = np.zeros((len(vertices), 2), np.float32) if uv is None else uv
    slots = arrays.face_slots(mesh, slot_count)[faces]
    return Corners(uv, vertices, slots, arrays.positions(mesh)[vertices], faces)


def new_table(meshes: Sequence[tuple[int, Corners]], journal: Journal) -> tuple[Any, list[int]]:
    """An image for meshes and the numbers of their pieces, and each mesh's first row.

    A texel holds U, V, the vertex and the slot. As many rows further on are the position and face.
    """
    width = 2 ** math.ceil(math.log2(2 * sum(len(each.uv) for _, each in meshes)) / 2)
    blocks, rows, row = [], [], 0
    for number, each in meshes:
        rows.append((number, row, len(each.uv)))
        for half in (each[:3], each[3:]):
            blocks.append(np.pad(np.column_stack(half), ((0, -len(each.uv) % width), (0, 0))))
            row += len(blocks[-1]) // width
    image: Any = journal.own(
        bpy.data.images.new("Bake", width, row, alpha=True, float_buffer=True, is_data=True)
    )
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set(np.concatenate(blocks, dtype=np.float32).ravel())
    image.pack()
    image[_ROWS] = json.dumps(rows)
    return image, [first for _, first, _ in rows]


def read_table(image: Any) -> dict[int, Corners]:
    """The first mesh of each piece."""
    pixels, found = float_pixels(image), dict[int, Corners]()
    for number, row, count in reversed(json.loads(image[_ROWS])):
        first, second = (
            pixels[row + half * -(-count // pixels.shape[1]) :].reshape(-1, 4)[:count]
            for half in (0, 1)
        )
        vertices, slots, faces = (x.astype(np.int32) for x in (*first.T[2:], second[:, 3]))
        found[number] = Corners(first[:, :2], vertices, slots, second[:, :3], faces)
    return found


def uv_for(new: Corners, old: Corners, any_distance: bool = False) -> Floats:
    """The UVs that lie nearest on the old mesh. NaN for faces that are not on its surface."""
    if new.has_faces_of(old):
        return old.uv
    polygons = _polygons(old)
    tree: Any = BVHTree.FromPolygons(old.positions.tolist(), [each.tolist() for each in polygons])
    points = weld(old.vertices[:, None], np.ascontiguousarray(old.uv))
    islands = components(len(polygons), old.faces, old.faces[points])
    uv = np.full((len(new.uv), 2), np.nan, np.float32)
    for corners in _polygons(new):
        at = new.positions[corners]
        centre = at.mean(axis=0)
        _, _, home, distance = tree.find_nearest(centre)
        if home is None or not (any_distance or distance <= np.abs(at - centre).max() / 2):
            continue
        for corner, point in zip(corners, at, strict=True):
            for share in _INWARDS:  # A face must not reach across a seam.
                hit, _, face, _ = tree.find_nearest(point + (centre - point) * share)
                if islands[face] == islands[home]:
                    break
            outline = old.positions[polygons[face]].tolist()
            place = Vector(point) if share == _INWARDS[0] else hit
            uv[corner] = interpolate.poly_3d_calc(outline, place) @ old.uv[polygons[face]]
    return uv


def _polygons(corners: Corners) -> list[Any]:
    return np.split(np.arange(len(corners.faces)), np.flatnonzero(np.diff(corners.faces)) + 1)
