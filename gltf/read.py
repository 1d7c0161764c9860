"""A glTF model as a Scene, with one material all over or with its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pygltflib

from ..bake.shapes import SHAPES
from ..edsl.calls.material import Material
from ..edsl.errors import ShadeloomError
from ..geometry.mesh import Occluder
from ..geometry.pairing import pair, world_box
from ..geometry.topology import Array, area_vectors
from ..plan.cages import with_cages
from ..plan.dependence import Dependence, widest_dependence
from ..plan.scene import Instance, Scene, SceneMaterial, SceneMesh
from .accessors import add_indices, add_vectors, mend_bounds
from .axes import flip_v, to_gltf
from .dequantize import dequantize
from .document import Document
from .geometry import Geometry, attribute_names, read_attribute, read_geometry
from .limits import MAX_TRIANGLES, check_triangles
from .look_materials import as_in_file, values_of
from .model_looks import ModelLooks
from .scene import Placement, placements
from .schema import Json


@dataclass(frozen=True)
class Place:
    """The key of an instance."""

    mesh: int
    node: int | None  # None for a mesh that no node shows


def open_model(source: Path | str, trust_paths: bool = False) -> Document:
    """A file, or the shape that a string names."""
    if not (isinstance(source, str) and source in SHAPES):
        return Document.load(Path(source), trust_paths)
    mesh, document = SHAPES[source](), Document.empty()
    primitive = pygltflib.Primitive(
        attributes=pygltflib.Attributes(
            POSITION=add_vectors(document, to_gltf(mesh.positions), bounded=True),
            NORMAL=add_vectors(document, to_gltf(mesh.normals)),
            TEXCOORD_0=add_vectors(document, flip_v(mesh.bake_uv)),
        ),
        indices=add_indices(document, mesh.triangles),
        material=document.add("materials", pygltflib.Material(doubleSided=True)),
    )
    document.add("meshes", pygltflib.Mesh(name=source, primitives=[primitive]))
    document.add("nodes", pygltflib.Node(name=source, mesh=0))
    document.root["scene"] = document.add("scenes", pygltflib.Scene(nodes=[0]))
    document.note_references()
    return document


class ModelReader:
    """Unpacks each mesh once, for any number of scenes. Its document is not changed afterwards."""

    def __init__(
        self, document: Document, high_poly: Sequence[str], reach: float, cage: Sequence[str] = ()
    ) -> None:
        self.document, self._reach, self._notes = document, reach, []
        if mended := mend_bounds(document):
            self._notes.append(
                f"The file: {mended} accessors stated wrong bounds, which were corrected"
            )
        dequantize(document)
        self._geometry: dict[int, Geometry | None] = {}
        self._meshes: dict[tuple[int, tuple[str, ...]], SceneMesh] = {}
        self._looks = ModelLooks(document)
        self._materials: dict[tuple[int | None, bool], SceneMaterial] = {}
        self._places = placements(document)
        named = {name: self._named(name, "the high-poly one") for name in high_poly}
        self._cages = [
            place for name in dict.fromkeys(cage) for place in self._named(name, "a cage")
        ]
        # With the cages, which are left out as they are.
        self.high_nodes = {x.node for places in (*named.values(), self._cages) for x in places}
        self._high = self._pairs(named, reach) if named else {}

    def scene(
        self, shader: Material | None, values: Mapping[str, Any], with_occluders: bool = False
    ) -> Scene:
        """An instance for each node. Each primitive is a slot, as each may have UVs of its own."""
        material = SceneMaterial(shader.name, shader, values) if shader else None
        reads = widest_dependence([material] if material else [])
        scene = Scene(lends_uv=True, notes=[*self._notes])
        by_node: dict[int, list[Placement]] = {}
        for place in self._places:
            if place.node not in self.high_nodes:
                by_node.setdefault(place.node, []).append(place)
        if reads >= Dependence.POSITION or with_occluders:
            check_triangles(
                self.document.root, (x[0].mesh for x in by_node.values()), MAX_TRIANGLES
            )
        shown = {places[0].mesh for places in by_node.values()}
        meshes = range(0 if self.high_nodes else len(self.document.all("meshes")))
        unused = [
            [Placement(f"mesh_{k}", k, np.eye(4), False, -1)] for k in meshes if k not in shown
        ]
        slots: dict[int, list[SceneMaterial]] = {}
        for places in (*by_node.values(), *unused):
            if geometry := self.geometry(index := places[0].mesh):
                own = None if index in slots else self.document.root["meshes"][index].get("name")
                if index not in slots:
                    slots[index] = [(material or self._own(x)).twin() for x in geometry.primitives]
                label = own or places[0].name
                scene.instances.append(self._instance(places, label, slots[index], material))
        if not scene.instances:
            raise ShadeloomError("it has no triangles to bake on")
        cages = [self._high_instance(place, material) for place in self._cages]
        scene.instances = with_cages(scene.instances, cages)
        if material is None:
            scene.warnings += [each.replace("shown", "baked") for each in self._looks.warnings]
        if reads == Dependence.SCENE or with_occluders:
            scene.occluders = self._occluders()
        return scene

    def geometry(self, index: int) -> Geometry | None:
        """Of a mesh, unless it has no area."""
        if index not in self._geometry:
            found = read_geometry(self.document, index)
            is_solid = found and area_vectors(found.positions, found.triangles).any()
            self._geometry[index] = found if is_solid else None
        return self._geometry[index]

    def _instance(
        self,
        places: list[Placement],
        label: str,
        worn: list[SceneMaterial],
        given: SceneMaterial | None,
    ) -> Instance:
        first = places[0]
        node = self.document.root["nodes"][first.node] if first.node >= 0 else {}
        is_rigid = "skin" not in node and "EXT_mesh_gpu_instancing" not in node.get(
            "extensions", ()
        )
        high = [self._high_instance(place, given) for place in self._high.get(first.node, ())]
        return Instance(
            key=Place(first.mesh, first.node if node else None),
            name=first.name,
            mesh=self._mesh(first.mesh, _attributes_read(worn)),
            materials=worn,
            labels=[label] * len(worn),
            placed=first.matrix,
            is_repeated=len(places) > 1,
            may_stretch=is_rigid and bool(abs(np.linalg.det(first.matrix)) > 0),
            high=high,
            reach=self._reach,
            slot_names=self._slot_names(first.mesh),
        )

    def _high_instance(self, place: Placement, given: SceneMaterial | None) -> Instance:
        worn = [given or self._own(each) for each in self._primitives(place.mesh)]
        mesh, names = self._mesh(place.mesh, _attributes_read(worn)), self._slot_names(place.mesh)
        return Instance(None, place.name, mesh, worn, (), place.matrix, slot_names=names)

    def _primitives(self, index: int) -> list[Json]:
        geometry = self.geometry(index)
        return geometry.primitives if geometry else []

    def _slot_names(self, index: int) -> list[str]:
        return [self._name_of(each.get("material")) for each in self._primitives(index)]

    def _name_of(self, index: int | None) -> str:
        if index is None:
            return "Default"
        return str(self.document.all("materials")[index].get("name") or f"material_{index}")

    def _own(self, primitive: Json) -> SceneMaterial:
        """The material that a primitive has in the file."""
        index, has_color = key = primitive.get("material"), "COLOR_0" in primitive["attributes"]
        if key not in self._materials:
            values = values_of(self._looks.get(index), has_color)
            self._materials[key] = SceneMaterial(self._name_of(index), as_in_file, values)
        return self._materials[key]

    def _mesh(self, index: int, attributes: tuple[str, ...]) -> SceneMesh:
        if (index, attributes) not in self._meshes:
            geometry = self.geometry(index)
            assert geometry is not None
            has_uv = np.array(["TEXCOORD_0" in each["attributes"] for each in geometry.primitives])
            uv = read_attribute(self.document, geometry, "TEXCOORD_0")
            uv[~has_uv[geometry.vertex_owners()]] = np.nan
            stored = {k: v for k, v in attribute_names(geometry).items() if k in attributes}
            self._meshes[index, attributes] = SceneMesh(
                *(geometry.triangles, geometry.positions, geometry.normals, geometry.generated),
                slots=geometry.owners,
                uv=uv if has_uv.any() else None,
                attributes={
                    k: read_attribute(self.document, geometry, v) for k, v in stored.items()
                },
            )
        return self._meshes[index, attributes]

    def _pairs(
        self, named: Mapping[str, list[Placement]], reach: float
    ) -> dict[int, list[Placement]]:
        """For the node of each low-poly mesh, the high-poly ones that it takes on."""
        lows = {p.node: p for p in reversed(self._solid()) if p.node not in self.high_nodes}
        boxes = {name: self._box(places) for name, places in named.items()}
        pairs = pair({k: self._box([p]) for k, p in lows.items()}, boxes, reach, best_only=True)
        high = {node: [p for name in found for p in named[name]] for node, found in pairs.items()}
        for node, found in pairs.items():
            check_triangles(self.document.root, (place.mesh for place in high[node]))
            self._notes.append(f"{lows[node].name} takes the surface of {', '.join(found)}")
        return high

    def _occluders(self) -> list[Occluder]:
        """The default scene, but for the low-poly meshes, which would hide the high-poly ones."""
        places = [
            place
            for place in self._places
            if (place.shown or place.node in self.high_nodes) and place.node not in self._high
            if place.node not in {each.node for each in self._cages}
        ]
        check_triangles(self.document.root, (place.mesh for place in places))
        return [
            Occluder(geometry.positions, geometry.triangles, place.matrix)
            for place in places
            if (geometry := self.geometry(place.mesh))
        ]

    def _named(self, name: str, role: str) -> list[Placement]:
        meshes, solid = self.document.all("meshes"), self._solid()
        found = [place for place in solid if place.name == name]
        found = found or [place for place in solid if meshes[place.mesh].get("name") == name]
        if not found:
            raise ShadeloomError(f"it has no node or mesh {name!r} to take as {role}")
        return found

    def _solid(self) -> list[Placement]:
        return [place for place in self._places if self.geometry(place.mesh)]

    def _box(self, places: Sequence[Placement]) -> Array:
        return world_box((g.positions, p.matrix) for p in places if (g := self.geometry(p.mesh)))


def _attributes_read(materials: Sequence[SceneMaterial]) -> tuple[str, ...]:
    programs = (each.program for each in materials if each.program)
    return tuple(dict.fromkeys(name for program in programs for name in program.attributes))
