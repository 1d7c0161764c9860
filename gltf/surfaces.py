"""All that a finished glTF file shows, as a Scene for mesh maps, whatever its materials are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Occluder
from ..geometry.pairing import world_box
from ..geometry.patches import NEXT
from ..geometry.topology import Array, area_vectors, components, renumber, shared_edges, unit
from ..plan.cages import with_high_of
from ..plan.options import MeshMapOptions
from ..plan.scene import Instance, Scene, SceneMaterial, SceneMesh
from .axes import matrix_to_blender
from .document import Document
from .geometry import Geometry, read_attribute, read_geometry
from .limits import check_triangles
from .posed import posed
from .scene import Placement, placements, world_matrices
from .schema import Json

LEAST_CROWD = 200  # places of one mesh, which then share their mesh maps
_MOST_COPIED = 1 << 22  # triangles, over all places of one mesh
_FLAT = 0.999  # the cosine between two halves of a quad


class Worn(NamedTuple):
    """The origin of a material."""

    number: int | None  # among the file's
    has_color: bool  # whether its primitive has vertex colours
    goes_unlit: bool


class Shown(NamedTuple):
    """The key of an instance."""

    mesh: int
    nodes: tuple[int, ...]


class SurfaceReader:
    """Each primitive is a slot. Those that have no use for the maps get no material."""

    def __init__(self, document: Document, options: MeshMapOptions) -> None:
        self._document, self._options = document, options
        self._world = world_matrices(document.all("nodes"))[0]
        self._places = [place for place in placements(document) if place.shown]
        check_triangles(document.root, (place.mesh for place in self._places))
        self.geometry: dict[int, Geometry] = {}
        for index in dict.fromkeys(place.mesh for place in self._places):
            found = read_geometry(document, index)
            if found and area_vectors(found.positions, found.triangles).any():
                self.geometry[index] = found
        self._places = [place for place in self._places if place.mesh in self.geometry]
        self._animated = _animated_materials(document.root)
        self._attributes: dict[int, dict[str, Array]] = {}
        self.stay_lit: dict[str, None] = {}  # the names of materials that cannot go unlit

    @property
    def eyes(self) -> list[Array]:
        """Where the cameras are."""
        nodes = enumerate(self._document.all("nodes"))
        cameras = [self._world[index] for index, node in nodes if "camera" in node]
        return [matrix_to_blender(matrix[None])[0, :3, 3] for matrix in cameras]

    def scene(self, baked: Sequence[Instance], weights: Mapping[str, float]) -> Scene:
        """`baked` are those that the file was made from, which may know high-poly ones."""
        occluders: dict[Instance, list[Occluder]] = {}
        sources = {each.name: each for each in baked}
        for places in self._groups():
            geometry = posed(self._document, self.geometry[places[0].mesh], places[0], self._world)
            instance = self._instance(places, geometry, weights, sources)
            solid = [k for k, each in enumerate(geometry.primitives) if self._occludes(each)]
            triangles = geometry.triangles[geometry.of(solid)]
            occluders[instance] = [
                Occluder(geometry.positions, triangles, each.matrix) for each in places if solid
            ]
        lows = {low: each for each in baked if each.high and (low := _twin(each, occluders))}
        scene = Scene(occluders_are_all=True)
        scene.instances = [
            with_high_of(each, lows[each]) if each in lows else each
            for each in occluders
            if any(each.materials)
        ]
        highs = dict.fromkeys(high for each in lows.values() for high in each.high)
        scene.occluders = [
            *(x for each, found in occluders.items() if each not in lows for x in found),
            *(Occluder(each.mesh.positions, each.mesh.triangles, each.matrix) for each in highs),
        ]
        return scene

    def _groups(self) -> list[list[Placement]]:
        """The places that share their maps."""
        counts = Counter(place.mesh for place in self._places)
        groups: dict[tuple[int, int], list[Placement]] = {}
        for place in self._places:
            count, triangles = counts[place.mesh], len(self.geometry[place.mesh].triangles)
            is_crowd = count >= LEAST_CROWD or (count - 1) * triangles > _MOST_COPIED
            groups.setdefault((place.mesh, -1 if is_crowd else place.node), []).append(place)
        return list(groups.values())

    def _instance(
        self,
        places: list[Placement],
        geometry: Geometry,
        weights: Mapping[str, float],
        sources: Mapping[str, Instance],
    ) -> Instance:
        first, attributes = places[0], self._attributes_of(places[0].mesh)
        arrays = geometry.triangles, geometry.positions, geometry.normals, geometry.generated
        own_weight = sources[first.name].weight if first.name in sources else 1.0
        return Instance(
            key=Shown(first.mesh, tuple(dict.fromkeys(place.node for place in places))),
            name=first.name,
            mesh=SceneMesh(
                *arrays, geometry.owners, attributes.get("TEXCOORD_0"), _quads(geometry), attributes
            ),
            materials=[self._material(each, len(places) > 1) for each in geometry.primitives],
            labels=[first.name] * len(geometry.primitives),
            placed=first.matrix,
            is_repeated=len(places) > 1,
            weight=weights.get(first.name, own_weight),
        )

    def _attributes_of(self, index: int) -> dict[str, Array]:
        if index not in self._attributes:
            geometry = self.geometry[index]
            names = {name for each in geometry.primitives for name in each["attributes"]}
            self._attributes[index] = {
                name: np.nan_to_num(
                    read_attribute(self._document, geometry, name), posinf=0, neginf=0
                )
                for name in sorted(names)
                if name.startswith(("TEXCOORD_", "COLOR_0"))
            }
        return self._attributes[index]

    def _material(self, primitive: Json, is_shared: bool) -> SceneMaterial | None:
        index, names = primitive.get("material"), set(self._options.names)
        material = self._material_of(primitive)
        name, extensions = material.get("name") or "Default", material.get("extensions", {})
        if "KHR_materials_unlit" in extensions:
            names -= {"ao", "light"}
        if self._options.is_unlit and "light" in names:
            has_variants = "KHR_materials_variants" in primitive.get("extensions", ())
            if _is_glass(material) or index in self._animated or has_variants or is_shared:
                self.stay_lit[name] = None
                names.remove("light")
        goes_unlit = self._options.is_unlit and "light" in names
        origin = Worn(index, "COLOR_0" in primitive["attributes"], goes_unlit)
        is_two_sided = bool(material.get("doubleSided"))
        return SceneMaterial(name, None, {}, is_two_sided, origin) if names else None

    def _material_of(self, primitive: Json) -> Json:
        index = primitive.get("material")
        return {} if index is None else self._document.all("materials")[index]

    def _occludes(self, primitive: Json) -> bool:
        """Not glass, nor decals, nor the unlit hulls of outlines and skies."""
        material = self._material_of(primitive)
        is_unlit = "KHR_materials_unlit" in material.get("extensions", ())
        return not (_is_glass(material) or is_unlit or material.get("alphaMode") == "BLEND")


def _quads(geometry: Geometry) -> Array:
    """Each triangle's face, with flat quads joined again so that no seam runs along a diagonal."""
    corners, (forth, back) = (
        geometry.positions[geometry.triangles],
        shared_edges(geometry.triangles),
    )
    longest = np.linalg.norm(corners[:, NEXT] - corners, axis=2).argmax(axis=1)
    normals = unit(area_vectors(geometry.positions, geometry.triangles), 0)
    one, other = forth // 3, back // 3
    is_diagonal = (longest[one] == forth % 3) & (longest[other] == back % 3)
    is_diagonal &= (normals[one] * normals[other]).sum(axis=1) > _FLAT
    return renumber(components(len(corners), one[is_diagonal], other[is_diagonal]))


def _is_glass(material: Json) -> bool:
    transmission = material.get("extensions", {}).get("KHR_materials_transmission", {})
    return bool(transmission.get("transmissionFactor"))


def _animated_materials(root: Json) -> set[int]:
    targets = (each["target"] for x in root.get("animations", ()) for each in x["channels"])
    pointers = (x.get("extensions", {}).get("KHR_animation_pointer", {}) for x in targets)
    paths = (str(each.get("pointer", "")).split("/") for each in pointers)
    return {int(x[2]) for x in paths if x[1:2] == ["materials"] and x[2:] and x[2].isdecimal()}


def _twin(source: Instance, shown: Collection[Instance]) -> Instance | None:
    """The one that a baked instance has become. Names may change on the way, but places do not."""

    def box(instance: Instance) -> Array:
        return world_box([(instance.mesh.positions, instance.matrix)])

    wanted = box(source)
    found = {
        each: (np.abs(box(each) - wanted).max(), each.name != source.name)
        for each in shown
        if abs(len(each.mesh.triangles) / len(source.mesh.triangles) - 1) < 0.5
    }
    near = [each for each in found if found[each][0] <= 0.01 * np.ptp(wanted, axis=0).max()]
    return min(near, key=lambda each: found[each][::-1], default=None)
