"""The triangles that masks and rays look at: in the world, and in trees on the device."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...cache import cached, digest
from ...edsl.errors import ShadeloomError
from ...geometry.mesh import Occluder
from ...geometry.topology import Array, unit
from ...geometry.transforms import transform_points
from ...runtime.device import Device, DeviceArray
from ..job import Part
from ..passes.mask_patches import Patch
from .bvh import build_bvh, upload_bvh
from .patches import patches_of


@dataclass(frozen=True)
class Patches:
    """What `integrate` reads, for one object and one radius."""

    tree: DeviceArray
    patches: DeviceArray

    @property
    def nbytes(self) -> int:
        return self.tree.nbytes + self.patches.nbytes

    @property
    def alive(self) -> bool:
        return self.tree.alive


def placement(matrix: NDArray[np.floating]) -> dict[str, Any]:
    """The `Placement` of an object's matrix."""
    linear = np.asarray(matrix, np.float64)[:3, :3]
    if not np.isfinite(matrix).all():
        raise ShadeloomError("an object's transform is not finite")
    # Cofactors, which exist under a scale of zero too.
    normals = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
    normals *= (-1 if np.linalg.det(linear) < 0 else 1) / (np.abs(normals).max() or 1)
    return {"linear": linear, "translation": matrix[:3, 3], "normals": normals}


def in_world(positions: Array, matrix: Array) -> Array:
    matrix = np.asarray(matrix, np.float64)
    return np.asarray(transform_points(positions, matrix), np.float32)


def outward(triangles: Array, matrix: Array) -> Array:
    """In the order that is counter-clockwise in the world, which a mirroring matrix turns."""
    return triangles[:, [0, 2, 1]] if np.linalg.det(np.asarray(matrix)[:3, :3]) < 0 else triangles


def world_normals(normals: Array, matrix: Array) -> Array:
    return unit((normals @ placement(matrix)["normals"].T).astype(np.float32))


class Geometry:
    """Serves one bake, during which no array changes. So each is hashed once."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._known: dict[tuple[str, int], tuple[object, Any]] = {}

    def key(self, part: Part, in_scene: bool) -> Hashable:
        """Equal for parts whose masks see the same triangles."""
        whole = part.whole or part.mesh
        own = self.key_of([_own(part)]), self._digest(whole.normals)
        return own, (self.key_of(part.occluders), part.occluders_are_all) if in_scene else ()

    def key_of(self, objects: Sequence[Occluder]) -> bytes:
        """Equal for objects with the same triangles in the same places."""
        if ("objects", id(objects)) not in self._known:
            arrays = [(each.positions, each.triangles, each.matrix) for each in objects]
            digests = b"".join(self._digest(array) for three in arrays for array in three)
            self._known["objects", id(objects)] = objects, digest(np.frombuffer(digests, np.uint8))
        return bytes(self._known["objects", id(objects)][1])

    def _digest(self, array: Array) -> bytes:
        if ("array", id(array)) not in self._known:
            self._known["array", id(array)] = array, digest(np.asarray(array))
        return bytes(self._known["array", id(array)][1])

    def tree_around(self, part: Part, in_scene: bool) -> DeviceArray:
        """Of the part's object, with its occluders or without."""
        own, others = _own(part), part.occluders if in_scene else ()
        suffice = (others and part.occluders_are_all) or self._is_among(own, others)
        return self.tree_of(others if suffice else [own, *others])

    def _is_among(self, own: Occluder, others: Sequence[Occluder]) -> bool:
        """A host may split or order the vertices otherwise, so the corners are compared."""
        mine = in_world(own.positions, own.matrix)[own.triangles]
        slack = 1e-6 * np.abs(mine).max(initial=0)
        for other in others:
            if len(other.triangles) == len(mine) > 0:
                first = in_world(other.positions[other.triangles[0]], other.matrix)
                if np.abs(first - mine[0]).max() <= slack:
                    corners = in_world(other.positions, other.matrix)[other.triangles]
                    if np.abs(corners - mine).max() <= slack:
                        return True
        return False

    def tree_of(self, objects: Sequence[Occluder]) -> DeviceArray:
        """Its triangles are numbered through the objects, in their order."""

        def make() -> DeviceArray:
            starts = np.cumsum([0, *(len(each.positions) for each in objects)])
            positions = np.concatenate([in_world(each.positions, each.matrix) for each in objects])
            triangles = [each.triangles + at for each, at in zip(objects, starts, strict=False)]
            return upload_bvh(self.device, build_bvh(positions, np.concatenate(triangles)))

        return cached(("device bvh", self.device, self.key_of(objects)), make)

    def patches(self, part: Part, radius: float) -> Patches:
        """Of the part's object."""

        def make() -> Patches:
            whole, matrix = part.whole or part.mesh, part.matrix
            corners, fields = patches_of(
                in_world(whole.positions, matrix),
                world_normals(whole.normals, matrix),
                outward(whole.triangles, matrix),
                radius,
            )
            tree = build_bvh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
            return Patches(upload_bvh(self.device, tree), self.device.upload(Patch._layout, fields))

        return cached(("patches", self.device, self.key(part, False), radius), make)


def _own(part: Part) -> Occluder:
    whole = part.whole or part.mesh
    return Occluder(whole.positions, whole.triangles, part.matrix)
