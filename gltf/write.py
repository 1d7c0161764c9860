"""A bake into the glTF model that it was read from: first the geometry, and then the materials."""

from __future__ import annotations

import copy
import json
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..bake.result import BakeResult
from ..geometry.tangents import vertex_tangents
from ..geometry.topology import Array, split_vertices
from ..geometry.uv_check import FIRST_TILE
from ..naming import listed
from ..plan.plan import Route, Submesh
from ..plan.scene import Instance
from .accessors import add_indices
from .apply_scale import make_up_for, scale_mesh
from .axes import flip_v, to_gltf
from .document import Document, remove_extension
from .geometry import Geometry, read_attribute, read_geometry, read_triangles, write_primitive
from .materials import Textures, build_material, inheriting
from .prune import drop_meshes, prune, take_out
from .read import ModelReader, Place
from .schema import Json
from .tidy import free_name, hide_colors, mark_replaced_uv, rename_attributes


class _Wearer(NamedTuple):
    """A primitive, and what it is to show."""

    mesh: int
    primitive: int
    place: Place
    slot: int
    tile: int


class Finished(NamedTuple):
    """A model that has its materials."""

    document: Document
    notes: list[str]

    def with_materials(self, _result: BakeResult, _name: str) -> Document:
        return self.document


def as_it_is(reader: ModelReader) -> Finished:
    """Without its high-poly meshes and cages."""
    document = reader.document.copy()
    if reader.high_nodes:
        drop_meshes(document, take_out(document, reader.high_nodes))
        prune(document)
    return Finished(document, [])


class Dressed:
    """The model with the UVs, tangents and scale that a bake needs. It suits others that `fit`."""

    def __init__(self, reader: ModelReader, result: BakeResult) -> None:
        self.document, self._reader = reader.document.copy(), reader
        self._wearers: list[_Wearer] = []
        self._changes: dict[str, list[str]] = {}
        self._shapes = _shapes(result)
        self._held = result.plan  # whose charts `_shapes` knows by their ids
        self._unused = take_out(self.document, reader.high_nodes) if reader.high_nodes else set()
        for index, instances in self._variants(result).items():
            self._dress(index, instances, result)

    @property
    def notes(self) -> list[str]:
        """What was changed. Meshes that fared alike share a line."""
        return [f"{listed(names)}: {change}" for change, names in self._changes.items()]

    def fits(self, result: BakeResult) -> bool:
        return not result.colors and _shapes(result) == self._shapes

    def with_materials(self, result: BakeResult, name: str) -> Document:
        """A copy, with the maps encoded."""
        document = self.document.copy()
        textures, instances = Textures(document), {x.key: x for x in result.plan.scene.instances}
        built: dict[Hashable, Json] = {}
        added: dict[str, int] = {}
        is_one = sum(len(each.maps) for each in result.baked.values()) == 1
        for wearer in self._wearers:
            baked = result.of(_submesh(result, instances[wearer.place], wearer.slot))
            if (key := (baked, wearer.tile)) not in built:
                label = baked.name + f".{wearer.tile}" * (len(baked.maps) > 1)
                built[key] = build_material(baked, wearer.tile, label, textures)
                built[key]["name"] = name if is_one else f"{name} ({label})"
            primitive = document.root["meshes"][wearer.mesh]["primitives"][wearer.primitive]
            index = primitive.get("material")
            material = inheriting(
                built[key], {} if index is None else document.root["materials"][index]
            )
            if (text := json.dumps(material)) not in added:
                added[text] = document.add("materials", material)
            primitive["material"] = added[text]
        drop_meshes(document, self._unused)
        prune(document)
        return document

    def _note(self, instance: Instance, change: str) -> None:
        self._changes.setdefault(change, []).append(instance.labels[0])

    def _variants(self, result: BakeResult) -> dict[int, list[Instance]]:
        """Copy meshes, until the nodes that share one need the same of it."""
        copies: dict[int, dict[Hashable, int]] = {}
        variants: dict[int, list[Instance]] = {}
        for instance in result.plan.scene.instances:
            place: Any = instance.key
            known = copies.setdefault(place.mesh, {})
            key = *result.plan.submeshes[instance].values(), _bytes(result.applied_scale(instance))
            if key not in known and known:
                twin = copy.deepcopy(self.document.root["meshes"][place.mesh])
                known[key] = self.document.add("meshes", twin | {"name": instance.name})
                self._note(
                    instance, "it looks different from its twins, so it got a copy of the mesh"
                )
            index = known.setdefault(key, place.mesh)
            variants.setdefault(index, []).append(instance)
            if place.node is not None:
                self.document.root["nodes"][place.node]["mesh"] = index
        return variants

    def _dress(self, index: int, instances: list[Instance], result: BakeResult) -> None:
        document, first = self.document, instances[0]
        place: Any = first.key
        if len(instances) > 1 or first.is_repeated:
            self._note(first, "instances share one bake")
        corners = [0, 1, 2]
        if (scale := result.applied_scale(first)) is None:
            geometry = self._geometry_of(place.mesh, index)
        else:
            # One axis is enough to mirror, and leaves the node's rotation as it is.
            scale = np.abs(scale) * (np.sign(scale[0]), 1, 1)
            scale_mesh(document, index, scale)
            for each in instances:
                make_up_for(document, each.key.node, scale)  # type: ignore[attr-defined]
            self._note(first, "uneven or negative scale was applied, so that all viewers agree")
            scaled = read_geometry(document, index)
            assert scaled is not None
            geometry, corners = scaled, [0, 2, 1] if scale[0] < 0 else corners
        uv, new_uv = read_attribute(document, geometry, "TEXCOORD_0"), result.plan.new_uv(first)
        uv = np.nan_to_num(uv, posinf=0, neginf=0)
        if new_uv is not None:
            triangles, source, uv = split_vertices(geometry.triangles, new_uv[:, corners], len(uv))
            geometry = geometry.split(triangles, source)
        triangles, source, tangents = vertex_tangents(
            geometry.positions, geometry.normals, uv, geometry.triangles
        )
        geometry = geometry.split(triangles, source)
        values = {"TANGENT": to_gltf(tangents), "TEXCOORD_0": flip_v(uv[source])}
        for slot in range(len(geometry.primitives)):
            self._write_primitive(geometry, slot, values, first, result)
        self._list_wearers(index, geometry, first, result)

    def _geometry_of(self, original: int, index: int) -> Geometry:
        """What the reader has unpacked, with this document's primitives."""
        geometry = self._reader.geometry(original)
        assert geometry is not None
        theirs = self._reader.document.root["meshes"][original]["primitives"]
        twins = dict(
            zip(map(id, theirs), self.document.root["meshes"][index]["primitives"], strict=True)
        )
        return replace(geometry, primitives=[twins[id(each)] for each in geometry.primitives])

    def _write_primitive(
        self,
        geometry: Geometry,
        slot: int,
        values: Mapping[str, Array],
        instance: Instance,
        result: BakeResult,
    ) -> None:
        primitive, submesh = geometry.primitives[slot], _submesh(result, instance, slot)
        baked, added = result.of(submesh), {}
        if hide_colors(primitive):
            self._note(instance, "COLOR_n is now _COLOR_n, or viewers would tint the bake")
        if remove_extension(primitive, "KHR_materials_variants"):
            self._note(instance, "material variants were replaced too")
        if baked.planned.route is Route.VERTICES:
            added["COLOR_0"] = np.ones((len(geometry.positions), 4), np.float32)
            added["COLOR_0"][geometry.triangles[submesh.selection]] = result.colors[submesh]
        if baked.planned.has_maps or baked.first.is_directed:  # Anisotropy demands tangents.
            added["TANGENT"] = values["TANGENT"]
        if baked.planned.has_maps and baked.planned.charts[submesh].uv is not None:
            # Many engines read textures through the first set only, so the new UVs take its place.
            added["TEXCOORD_0"] = values["TEXCOORD_0"]
            if "TEXCOORD_0" in primitive["attributes"]:
                free = free_name(primitive, "TEXCOORD_0")
                mark_replaced_uv(self.document.root, primitive)
                rename_attributes(primitive, {"TEXCOORD_0": free})
                self._note(instance, f"the old UVs are now {free}")
        if added:
            write_primitive(self.document, geometry, slot, added)

    def _list_wearers(
        self, index: int, geometry: Geometry, instance: Instance, result: BakeResult
    ) -> None:
        """Each UDIM tile gets a primitive of its own, as glTF has no tiles."""
        mesh, charts = self.document.root["meshes"][index], result.plan.charts(instance)
        slots, primitives = {id(each): slot for slot, each in enumerate(geometry.primitives)}, []
        for primitive in mesh["primitives"]:
            if (slot := slots.get(id(primitive))) is None:
                primitives.append(primitive)
                continue
            chart = charts.get(_submesh(result, instance, slot))
            for tile in chart.tile_numbers if chart else [FIRST_TILE]:
                self._wearers.append(_Wearer(index, len(primitives), instance.key, slot, tile))  # type: ignore[arg-type]
                primitives.append(copy.deepcopy(primitive))
                if chart and len(chart.tile_numbers) > 1:
                    some = read_triangles(self.document, primitive, index)[chart.tiles == tile]
                    primitives[-1]["indices"] = add_indices(self.document, some)
                    primitives[-1].pop("mode", None)
        mesh["primitives"] = primitives


def _submesh(result: BakeResult, instance: Instance, slot: int) -> Submesh:
    material = instance.materials[slot]
    assert material is not None
    return result.plan.submeshes[instance][material]


def _shapes(result: BakeResult) -> list[Hashable]:
    """Equal for bakes that need the same geometry. Packed UVs come from a cache."""
    numbers = {submesh: number for number, submesh in enumerate(result.plan.set_of)}
    return [
        (
            instance.key,
            _bytes(result.applied_scale(instance)),
            *((numbers[each], result.of(each).planned.route) for each in worn.values()),
            *((id(x.uv), *x.tile_numbers) for x in result.plan.charts(instance).values()),
        )
        for instance, worn in result.plan.submeshes.items()
    ]


def _bytes(scale: Array | None) -> bytes:
    return b"" if scale is None else bytes(scale.round(6).tobytes())
