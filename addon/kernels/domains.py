"""How a mesh's points, edges, faces and corners touch, and values carried between them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...edsl.errors import ShadeloomError

Array = NDArray[Any]

# A boolean carried this way holds if it does in any source. In the others it must hold in all.
_ANY = {("FACE", "POINT"), ("FACE", "EDGE"), ("EDGE", "POINT")}


@dataclass(frozen=True, eq=False)
class Topology:
    """A mesh without its positions."""

    points: int
    edges: Array
    corner_point: Array
    corner_edge: Array  # the edge to the next corner of the face
    face_start: Array

    def count(self, domain: str) -> int:
        """The number of elements."""
        arrays = {"EDGE": self.edges, "FACE": self.face_start, "CORNER": self.corner_point}
        return self.points if domain == "POINT" else len(arrays[domain])

    @cached_property
    def face_size(self) -> Array:
        """The number of corners of each face."""
        return np.diff(self.face_start, append=len(self.corner_point)).astype(np.int32)

    @cached_property
    def corner_face(self) -> Array:
        """The face of each corner."""
        return np.repeat(np.arange(len(self.face_start), dtype=np.int32), self.face_size)

    def boundary(self) -> Array:
        """For each edge, whether exactly one face has it."""
        uses = np.bincount(self.corner_edge, minlength=len(self.edges))
        return np.asarray(uses == 1)

    def neighbours(self, domain: str) -> tuple[Array, Array]:
        """All elements' neighbours in a row, and where each element's start, with the end last."""
        if domain == "POINT":
            near, far = self.edges.ravel(), self.edges[:, ::-1].ravel()
        elif domain == "CORNER":
            near = np.repeat(np.arange(len(self.corner_point)), 2)
            far = np.ravel([self._turned(-1), self._turned(1)], "F")
        elif domain == "FACE":
            near, far = _sharing(self.corner_edge, self.corner_face)
        else:
            near, far = _sharing(self.edges.ravel(), np.repeat(np.arange(len(self.edges)), 2))
        starts = np.cumsum(np.bincount(near + 1, minlength=self.count(domain) + 1))
        return far[np.argsort(near, kind="stable")].astype(np.int32), starts.astype(np.int32)

    def carry(self, values: Array, source: str, target: str) -> Array:
        """Rows of values on another domain, mixed as geometry nodes mix them."""
        if source == target:
            return values
        if target == "CORNER" and source != "EDGE":
            return values[self.corner_point if source == "POINT" else self.corner_face]
        into, taken = self._pairs(source, target)
        count = self.count(target)
        terms = np.bincount(into, minlength=count)[:, None]
        sums = np.stack([np.bincount(into, column[taken], count) for column in values.T], axis=1)
        if values.dtype == bool:
            return np.asarray((sums > 0) & ((source, target) in _ANY or sums == terms))
        means = sums / terms.clip(1)
        if values.dtype.kind != "f":
            means = np.copysign(np.floor(np.abs(means) + 0.5), means)
        return np.asarray(means, values.dtype)

    def _turned(self, steps: int) -> Array:
        """For each corner, the one that many places on in its face."""
        start, size = self.face_start[self.corner_face], self.face_size[self.corner_face]
        return np.asarray(start + (np.arange(len(start)) - start + steps) % size)

    def _pairs(self, source: str, target: str) -> tuple[Array, Array]:
        """Each element of the target, beside each element of the source that it touches."""
        corners = np.arange(len(self.corner_point))
        if {source, target} == {"POINT", "EDGE"}:
            sides = {"POINT": self.edges.ravel(), "EDGE": np.repeat(np.arange(len(self.edges)), 2)}
        elif {source, target} == {"CORNER", "EDGE"}:
            sides = {
                "CORNER": np.r_[corners, self._turned(1)],
                "EDGE": np.tile(self.corner_edge, 2),
            }
        else:
            sides = {"POINT": self.corner_point, "EDGE": self.corner_edge, "CORNER": corners}
            sides["FACE"] = self.corner_face
        return sides[target], sides[source]


def _sharing(links: Array, members: Array) -> tuple[Array, Array]:
    """Each ordered pair of different members that have a link in common, once."""
    order = np.argsort(links, kind="stable")
    links, members = links[order], members[order].astype(np.int64)
    sizes = np.bincount(links)[links]
    if sizes.sum() > 2**27:
        raise ShadeloomError("The mesh has too many neighbours: thousands meet in one place")
    place = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    near = np.repeat(members, sizes)
    far = members[np.repeat(np.searchsorted(links, links), sizes) + place]
    pairs = np.unique((near << 32 | far)[near != far])
    return pairs >> 32, pairs & 0xFFFFFFFF
