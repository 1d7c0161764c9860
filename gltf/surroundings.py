"""What a bake takes from a model's other meshes: their shadows, and high-poly surfaces."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..bake.job import Occluder
from ..edsl.errors import ShadeloomError
from ..geometry.mesh import Mesh
from ..geometry.pairing import pair, world_box
from ..geometry.topology import Array
from .document import Document
from .geometry import Geometry, read_attribute, read_geometry, to_mesh
from .limits import check_triangles
from .scene import Placement, placements


class High(NamedTuple):
    """A high-poly mesh at one place."""

    mesh: Mesh
    matrix: Array


class Surroundings:
    """Read from a document before anything in it is changed."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._geometry: dict[int, Geometry | None] = {}
        self._places = placements(document)
        self.high_nodes: set[int] = set()
        self.high: dict[int, list[High]] = {}  # by the node of the low-poly mesh
        self.notes: list[tuple[str, str]] = []

    def pair_up(self, names: Sequence[str], reach: float, attributes: Collection[str]) -> None:
        """Find the nodes or meshes of these names, and the low-poly node of each."""
        named = {name: self._named(name) for name in names}
        self.high_nodes = {place.node for places in named.values() for place in places}
        lows = {p.node: p for p in reversed(self._solid()) if p.node not in self.high_nodes}
        boxes = {name: self._box(places) for name, places in named.items()}
        pairs = pair({k: self._box([p]) for k, p in lows.items()}, boxes, reach, best_only=True)
        for node, found in pairs.items():
            places = [place for name in found for place in named[name]]
            check_triangles(self._document.root, (place.mesh for place in places))
            meshes = {index: self._mesh(index, attributes) for index in {p.mesh for p in places}}
            self.high[node] = [High(meshes[place.mesh], place.matrix) for place in places]
            self.notes.append((lows[node].name, f"takes the surface of {', '.join(found)}"))

    def occluders(self) -> list[Occluder]:
        """The default scene, but for the low-poly meshes, which would hide the high-poly ones."""
        places = [
            place
            for place in self._places
            if (place.shown or place.node in self.high_nodes) and place.node not in self.high
        ]
        check_triangles(self._document.root, (place.mesh for place in places))
        return [
            Occluder(geometry.positions, geometry.triangles, place.matrix)
            for place in places
            if (geometry := self._read(place.mesh))
        ]

    def _named(self, name: str) -> list[Placement]:
        meshes, solid = self._document.all("meshes"), self._solid()
        found = [place for place in solid if place.name == name]
        found = found or [place for place in solid if meshes[place.mesh].get("name") == name]
        if not found:
            raise ShadeloomError(f"it has no node or mesh {name!r} to take as the high-poly one")
        return found

    def _read(self, index: int) -> Geometry | None:
        if index not in self._geometry:
            self._geometry[index] = read_geometry(self._document, index)
        return self._geometry[index]

    def _solid(self) -> list[Placement]:
        return [place for place in self._places if self._read(place.mesh)]

    def _box(self, places: Sequence[Placement]) -> Array:
        return world_box((g.positions, p.matrix) for p in places if (g := self._read(p.mesh)))

    def _mesh(self, index: int, attributes: Collection[str]) -> Mesh:
        geometry = self._read(index)
        assert geometry is not None
        uv = read_attribute(self._document, geometry, "TEXCOORD_0")
        return to_mesh(self._document, geometry, uv, attributes)[0]
