"""Which primitives share a set of maps, and where in the maps they lie."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pygltflib

from ..bake.atlas import pack_atlas
from ..bake.files import distinct_names
from ..bake.mesh import Mesh
from ..bake.shapes import SHAPES
from ..bake.topology import Array, area_vectors, uv_areas
from ..bake.unwrap import unwrap
from ..bake.uv_check import uv_problems
from .accessors import add_indices, add_vectors, mend_bounds
from .axes import flip_v, to_gltf
from .document import Document, remove_extension
from .geometry import Geometry, read_attribute, read_geometry, to_mesh, write_primitive
from .scene import Placement, placements
from .schema import Json

_CRAMPED = 0.01


class TextureSet(NamedTuple):
    """What is baked into one set of maps."""

    meshes: list[Mesh]
    matrices: list[Array]
    primitives: list[Json]

    @property
    def coverage(self) -> float:
        """The share of the maps that is used."""
        return float(sum(np.abs(uv_areas(m.bake_uv, m.triangles)).sum() for m in self.meshes))


@dataclass(eq=False)
class Layout:
    """A document whose geometry is ready for baked materials."""

    document: Document
    sets: dict[str, TextureSet] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    new_uvs: bool = False
    _changes: dict[str, dict[str, None]] = field(default_factory=dict)

    def note(self, subject: str, change: str) -> None:
        self._changes.setdefault(change, {})[subject] = None

    @property
    def notes(self) -> list[str]:
        """What was changed. Meshes that fared alike share a line."""
        return [f"{_listed(list(names))}: {change}" for change, names in self._changes.items()]


@dataclass(eq=False)
class _Item:
    """One of the file's meshes, on its way."""

    name: str
    matrix: Array
    geometry: Geometry
    mesh: Mesh
    groups: list[list[int]]  # of primitives whose UVs do not overlap
    moved: list[int]  # the primitives with new UVs

    def part(self, group: list[int]) -> Mesh:
        return self.mesh.select(self.geometry.of(group))


def open_model(source: Path | str) -> Document:
    """A file, or the shape that a string names."""
    if not (isinstance(source, str) and source in SHAPES):
        return Document.load(Path(source))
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


def lay_out(
    document: Document, size: int, attributes: Collection[str] = (), atlas: bool = False
) -> Layout:
    """Give every surface of the document tangents, and UVs if its own cannot hold a bake."""
    layout = Layout(document)
    if mended := mend_bounds(document):
        layout.note("The file", f"{mended} accessors stated wrong bounds, which were corrected")
    uses: dict[int, list[Placement]] = {}
    for place in placements(document):
        uses.setdefault(place.mesh, []).append(place)
    items = [
        item
        for index in range(len(document.all("meshes")))
        if (item := _prepare(layout, index, uses.get(index, []), size, attributes))
    ]
    groups = [(item, group) for item in items for group in item.groups]
    if atlas and len(groups) > 1:
        _pack(groups, size)
        layout.note("All meshes", "packed into one atlas, as a new TEXCOORD_0")
        layout.sets["atlas"] = _texture_set(groups)
    else:
        names = distinct_names(item.name for item, _ in groups)
        layout.sets = {name: _texture_set([g]) for name, g in zip(names, groups, strict=True)}
    for item in items:
        _write(layout, item)
    if cramped := [name for name, members in layout.sets.items() if members.coverage < _CRAMPED]:
        layout.warnings.append(
            f"{_listed(cramped)}: the UVs cover under {_CRAMPED:.0%} of the maps, so the bake is "
            "coarse. Enlarge the islands"
        )
    return layout


def _prepare(
    layout: Layout, index: int, uses: list[Placement], size: int, attributes: Collection[str]
) -> _Item | None:
    document = layout.document
    geometry = read_geometry(document, index)
    if geometry is None or not area_vectors(geometry.positions, geometry.triangles).any():
        return None
    name = document.root["meshes"][index].get("name") or (uses[0].name if uses else f"mesh_{index}")
    if len(uses) > 1:
        layout.note(name, "instances share one bake, made where the first one stands")
    uv = read_attribute(document, geometry, "TEXCOORD_0")
    groups, problems = _sound_groups(geometry, uv)
    moved = list(problems)
    if moved:
        geometry, uv, method = _unwrap(geometry, uv, moved, size)
        groups.append(moved)
        faults = " or ".join(sorted({fault for found in problems.values() for fault in found}))
        layout.note(name, f"the UVs were {faults}, so {method} made a new TEXCOORD_0")
    mesh, geometry = to_mesh(document, geometry, uv, attributes)
    return _Item(name, uses[0].matrix if uses else np.eye(4), geometry, mesh, groups, moved)


def _sound_groups(geometry: Geometry, uv: Array) -> tuple[list[list[int]], dict[int, list[str]]]:
    """Groups of primitives that can keep their UVs and share maps, and what ails the others."""

    def problems(group: list[int]) -> list[str]:
        present = all("TEXCOORD_0" in geometry.primitives[k]["attributes"] for k in group)
        triangles = geometry.triangles[geometry.of(group)]
        return uv_problems(uv if present else None, triangles, geometry.positions)

    everything = list(range(len(geometry.primitives)))
    if len(everything) > 1 and not problems(everything):
        return [everything], {}
    groups: list[list[int]] = []
    unsound = {}
    for number in everything:
        if found := problems([number]):
            unsound[number] = found
        elif groups and not problems([*groups[-1], number]):
            groups[-1].append(number)
        else:
            groups.append([number])
    return groups, unsound


def _unwrap(
    geometry: Geometry, uv: Array, numbers: list[int], size: int
) -> tuple[Geometry, Array, str]:
    chosen = geometry.of(numbers)
    new = unwrap(geometry.positions, geometry.triangles[chosen], size)
    triangles, uv = geometry.triangles.copy(), uv[new.source]
    triangles[chosen], uv[new.triangles] = new.triangles, new.uv[new.triangles]
    return geometry.split(triangles, new.source), uv, new.method


def _pack(groups: list[tuple[_Item, list[int]]], size: int) -> None:
    parts = [item.part(group) for item, group in groups]
    packed = pack_atlas(parts, [item.matrix for item, _ in groups], size)
    for (item, _), part in zip(groups, packed, strict=True):
        bake_uv = item.mesh.bake_uv.copy()
        bake_uv[part.triangles] = part.bake_uv[part.triangles]
        item.mesh = replace(item.mesh, bake_uv=bake_uv)
        item.moved = list(range(len(item.geometry.primitives)))


def _texture_set(groups: list[tuple[_Item, list[int]]]) -> TextureSet:
    return TextureSet(
        [item.part(group) for item, group in groups],
        [item.matrix for item, _ in groups],
        [item.geometry.primitives[number] for item, group in groups for number in group],
    )


def _write(layout: Layout, item: _Item) -> None:
    tangents, uv = to_gltf(item.mesh.tangents), flip_v(item.mesh.bake_uv)
    for number, primitive in enumerate(item.geometry.primitives):
        added, attributes = {"TANGENT": tangents}, primitive["attributes"]
        if number in item.moved:
            # Many engines read textures through the first set only, so the new UVs take its place.
            added["TEXCOORD_0"], layout.new_uvs = uv, True
            if "TEXCOORD_0" in attributes:
                sets = (f"TEXCOORD_{k}" for k in range(len(attributes) + 1))
                free = next(name for name in sets if name not in attributes)
                _rename(primitive, "TEXCOORD_0", free)
                layout.note(item.name, f"the old UVs are now {free}")
        if colors := [name for name in attributes if name.startswith("COLOR_")]:
            for name in colors:
                _rename(primitive, name, f"_{name}")
            layout.note(item.name, "COLOR_n is now _COLOR_n, or viewers would tint the bake")
        if remove_extension(primitive, "KHR_materials_variants"):
            layout.note(item.name, "material variants were replaced too")
        write_primitive(layout.document, item.geometry, number, added)


def _rename(primitive: Json, old: str, new: str) -> None:
    for table in (primitive["attributes"], *primitive.get("targets", ())):
        if old in table:
            table[new] = table.pop(old)


def _listed(names: list[str]) -> str:
    return (
        ", ".join(names) if len(names) <= 4 else f"{', '.join(names[:3])} and {len(names) - 3} more"
    )
