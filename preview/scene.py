"""What is drawn: triangles in world space, in runs that share a Look."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..bake.masks.bvh import build_bvh
from ..cache import digest
from ..edsl.errors import ShadeloomError
from ..edsl.types.basic_types import Vec3, Vec4
from ..edsl.types.structs import Struct
from ..geometry.mesh import Mesh
from ..geometry.topology import Array, renumber
from ..gltf.looks import Look

SHADOW_CASTERS = 0  # their group in the tree


class Vertex(Struct):
    """In world space. The three axes of its tangent frame are not of unit length."""

    __slots__ = ()
    position: Vec3
    tangent: Vec3
    bitangent: Vec3
    normal: Vec3
    uvs: Vec4  # two sets
    color: Vec4


class Piece(NamedTuple):
    """A mesh in its place. `uvs` and `color` have four numbers for each of its vertices."""

    mesh: Mesh
    matrix: Array
    look: Look
    uvs: Array
    color: Array


class Scene:
    """A model that is ready to render, from any side and any number of times."""

    def __init__(self, pieces: Sequence[Piece], warnings: Sequence[str] = ()) -> None:
        self.warnings = tuple(warnings)
        by_look: dict[Look, list[Piece]] = {}
        for piece in pieces:
            by_look.setdefault(piece.look, []).append(piece)
        placed = [_placed(piece) for group in by_look.values() for piece in group]
        if not any(len(faces) for faces, _ in placed):
            raise ShadeloomError("it has no triangles to show")
        starts = np.cumsum([0, *(len(rows["position"]) for _, rows in placed)])
        self.triangles = np.concatenate([faces + starts[n] for n, (faces, _) in enumerate(placed)])
        self.vertices = {
            name: np.concatenate([rows[name] for _, rows in placed], dtype=np.float32)
            for name in Vertex._fields
        }
        counts = [sum(len(piece.mesh.triangles) for piece in group) for group in by_look.values()]
        stops = np.cumsum(counts)
        self.runs = dict(zip(by_look, zip(stops - counts, stops, strict=True), strict=True))
        groups = np.repeat([SHADOW_CASTERS + look.is_see_through for look in by_look], counts)
        positions = self.vertices["position"]
        self.tree = build_bvh(positions, self.triangles, groups)
        self.center = (positions.min(axis=0) + positions.max(axis=0)).astype(np.float64) / 2
        self.radius = float(np.linalg.norm(positions - self.center, axis=1).max()) or 1.0
        self.shape_key = digest(self.tree, self.vertices["normal"])  # all that rays depend on


def _placed(piece: Piece) -> tuple[Array, dict[str, Array]]:
    mesh, linear = piece.mesh, np.asarray(piece.matrix, np.float64)[:3, :3]
    used = np.flatnonzero(np.bincount(mesh.triangles.ravel()))
    triangles = renumber(mesh.triangles.ravel()).reshape(-1, 3)
    # As in the bake, a normal map is decoded in object space and then turned as a normal.
    turn = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
    turn /= np.abs(turn).max() or 1
    if np.linalg.det(linear) < 0:
        turn, triangles = -turn, triangles[:, ::-1]
    normal, tangent = mesh.normals[used], mesh.tangents[used]
    return triangles, {
        "position": mesh.positions[used] @ linear.T + piece.matrix[:3, 3],
        "tangent": tangent[:, :3] @ turn.T,
        "bitangent": (np.cross(normal, tangent[:, :3]) * tangent[:, 3:]) @ turn.T,
        "normal": normal @ turn.T,
        "uvs": piece.uvs[used],
        "color": piece.color[used],
    }
