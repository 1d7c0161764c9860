"""Which primitives share a set of maps, and where in the maps they lie."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pygltflib

from ..bake.dependence import Dependence
from ..bake.job import Occluder
from ..bake.maps import Maps
from ..bake.shapes import SHAPES
from ..files.writing import distinct_names
from ..geometry.atlas import pack_atlas
from ..geometry.mesh import Mesh
from ..geometry.topology import Array, area_vectors, uv_areas
from ..geometry.unwrap import unwrap
from ..geometry.uv_check import FIRST_TILE, Fit, fit
from .accessors import add_indices, add_vectors, mend_bounds
from .apply_scale import even_out, stretch_of
from .axes import flip_v, to_gltf
from .document import Document, remove_extension
from .geometry import Geometry, read_attribute, read_geometry, to_mesh, write_primitive
from .rearrange import separate_instances, split_tiles, take_out
from .scene import Placement, placements
from .schema import Json
from .surroundings import High, Surroundings

_CRAMPED = 0.01


@dataclass(frozen=True)
class Needs:
    """All that a layout depends on, besides the document."""

    size: int = 1024  # of the maps' shorter side, for the gaps between new islands
    attributes: tuple[str, ...] = ()
    atlas: bool = False
    reads: Dependence = Dependence.SCALE
    high_poly: tuple[str, ...] = ()
    reach: float = 0.0
    to_vertices: bool = False  # whether there will be no maps, and so no need of sound UVs
    even: bool = False  # whether the maps depend on tangent space, which scale must not bend


class Member(NamedTuple):
    """Some primitives of one mesh."""

    mesh: Mesh
    matrix: Array
    whole: Mesh
    high: Sequence[High]
    geometry: Geometry  # of the whole
    mesh_number: int  # among the file's meshes
    numbers: Sequence[int]  # among `geometry.primitives`


class TextureSet(NamedTuple):
    """What is baked into one set of maps."""

    members: list[Member]
    repeats: bool = False  # whether its UVs lie outside the unit square

    @property
    def meshes(self) -> set[int]:
        return {member.mesh_number for member in self.members}

    @property
    def coverage(self) -> float:
        """The share of the maps that is used."""
        meshes = (member.mesh for member in self.members)
        return float(sum(np.abs(uv_areas(m.bake_uv, m.triangles)).sum() for m in meshes))


@dataclass(eq=False)
class Layout:
    """A document whose geometry is ready for baked materials."""

    document: Document
    sets: dict[str, TextureSet] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    new_uvs: bool = False
    occluders: Sequence[Occluder] = ()
    stretches: dict[int, Array] = field(default_factory=dict)  # by mesh, the scale applied to it
    uneven: set[int] = field(default_factory=set)  # the meshes that `Needs.even` would change
    _changes: dict[str, dict[str, None]] = field(default_factory=dict)

    def note(self, subject: str, change: str) -> None:
        self._changes.setdefault(change, {})[subject] = None

    @property
    def notes(self) -> list[str]:
        """What was changed. Meshes that fared alike share a line."""
        return [f"{_listed(list(names))}: {change}" for change, names in self._changes.items()]


@dataclass(eq=False)
class _Group:
    """Primitives whose UVs do not overlap, and the square that they lie in."""

    numbers: list[int]
    shift: tuple[float, float] = (0.0, 0.0)


@dataclass(eq=False)
class _Item:
    """One of the file's meshes, on its way."""

    name: str
    index: int
    matrix: Array
    geometry: Geometry
    mesh: Mesh
    groups: list[_Group]
    moved: list[int]  # the primitives with new UVs
    high: Sequence[High] = ()

    def member(self, group: _Group) -> Member:
        mesh = self.mesh.select(self.geometry.of(group.numbers))
        if any(group.shift):
            mesh = replace(mesh, bake_uv=mesh.bake_uv - np.array(group.shift, np.float32))
        return Member(
            mesh, self.matrix, self.mesh, self.high, self.geometry, self.index, group.numbers
        )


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


def lay_out(document: Document, needs: Needs) -> Layout:
    """Give every surface of the document tangents, and UVs if its own cannot hold a bake."""
    layout = Layout(document)
    if mended := mend_bounds(document):
        layout.note("The file", f"{mended} accessors stated wrong bounds, which were corrected")
    around = _rearrange(layout, needs)
    uses: dict[int, list[Placement]] = {}
    for place in placements(document):
        uses.setdefault(place.mesh, []).append(place)
        if not needs.even and stretch_of(document, place) is not None:
            layout.uneven.add(place.mesh)
    items = []
    for index in range(len(document.all("meshes"))):
        places = uses.get(index, [])
        if (places or not needs.high_poly) and (item := _prepare(layout, index, places, needs)):
            item.high = next((around.high[p.node] for p in places if p.node in around.high), ())
            items.append(item)
    groups = [(item, group) for item in items for group in item.groups]
    if needs.atlas and len(groups) > 1 and not needs.to_vertices:
        _pack(groups, needs.size)
        layout.note("All meshes", "packed into one atlas, as a new TEXCOORD_0")
        layout.sets["atlas"] = TextureSet([item.member(group) for item, group in groups])
    else:
        for name, (item, group) in zip(_set_names(items), groups, strict=True):
            layout.sets[name] = TextureSet([item.member(group)], any(group.shift))
    if needs.to_vertices:
        return layout
    for item in items:
        _write(layout, item)
    if cramped := [name for name, members in layout.sets.items() if members.coverage < _CRAMPED]:
        layout.warnings.append(
            f"{_listed(cramped)}: the UVs cover under {_CRAMPED:.0%} of the maps, so the bake is "
            "coarse. Enlarge the islands"
        )
    return layout


def _rearrange(layout: Layout, needs: Needs) -> Surroundings:
    document = layout.document
    around = Surroundings(document)
    if needs.high_poly:
        around.pair_up(needs.high_poly, needs.reach, needs.attributes)
    if needs.reads == Dependence.SCENE:
        layout.occluders = around.occluders()
    if needs.high_poly:
        take_out(document, around.high_nodes)
    for subject, change in around.notes:
        layout.note(subject, change)
    for index in separate_instances(document, needs.reads):
        name = document.root["meshes"][index].get("name") or f"mesh_{index}"
        layout.note(name, "the material depends on where it is, so its instances became copies")
    if needs.even:
        layout.stretches, parents = even_out(document)
        around.high |= {k: around.high[node] for k, node in parents.items() if node in around.high}
        for index in layout.stretches:
            name = document.root["meshes"][index].get("name") or f"mesh_{index}"
            layout.note(name, "uneven or negative scale was applied, so that all viewers agree")
    return around


def _set_names(items: Sequence[_Item]) -> list[str]:
    """A UDIM set's end in a dot and the tile's number."""
    stems, endings = [], []
    for item in items:
        squares = [group.shift for group in item.groups]
        tiled = len(set(squares)) == len(squares) > 1
        if tiled and all(0 <= u < 10 and 0 <= v < 100 for u, v in squares):
            stems.append(item.name)
            endings.append([f".{FIRST_TILE + int(u + 10 * v)}" for u, v in squares])
        else:
            stems += [item.name] * len(squares)
            endings += [[""]] * len(squares)
    named = zip(distinct_names(stems), endings, strict=True)
    return distinct_names(stem + ending for stem, found in named for ending in found)


def _prepare(layout: Layout, index: int, uses: list[Placement], needs: Needs) -> _Item | None:
    document = layout.document
    geometry = read_geometry(document, index)
    if geometry and not needs.to_vertices and split_tiles(document, index, geometry):
        geometry = read_geometry(document, index)
    if geometry is None or not area_vectors(geometry.positions, geometry.triangles).any():
        return None
    name = document.root["meshes"][index].get("name") or (uses[0].name if uses else f"mesh_{index}")
    if needs.reads >= Dependence.ROTATION and len(uses) > len({place.node for place in uses}):
        layout.warnings.append(
            f"{name}: the material depends on where an instance is, but GPU instances share one"
            " bake. Export them as nodes to give each its own"
        )
    elif len(uses) > 1:
        layout.note(name, "instances share one bake")
    if index in layout.stretches:
        flipped = np.where(layout.stretches[index] < 0, 1 - geometry.generated, geometry.generated)
        geometry = replace(geometry, generated=flipped)
    uv = read_attribute(document, geometry, "TEXCOORD_0")
    groups, problems = [_Group(list(range(len(geometry.primitives))))], dict[int, Sequence[str]]()
    if not needs.to_vertices:
        groups, problems = _sound_groups(geometry, uv)
    if moved := list(problems):
        geometry, uv, method = _unwrap(geometry, uv, moved, needs.size)
        groups.append(_Group(moved))
        faults = " or ".join(sorted({fault for found in problems.values() for fault in found}))
        layout.note(name, f"the UVs were {faults}, so {method} made a new TEXCOORD_0")
    mesh, geometry = to_mesh(document, geometry, uv, needs.attributes)
    return _Item(name, index, uses[0].matrix if uses else np.eye(4), geometry, mesh, groups, moved)


def _sound_groups(geometry: Geometry, uv: Array) -> tuple[list[_Group], dict[int, Sequence[str]]]:
    """Groups of primitives that can keep their UVs and share maps, and what ails the others."""

    def one_square(numbers: list[int]) -> Fit:
        present = all("TEXCOORD_0" in geometry.primitives[k]["attributes"] for k in numbers)
        triangles = geometry.triangles[geometry.of(numbers)]
        found = fit(uv if present else None, triangles, geometry.positions)
        return found if found.tiles is None else Fit(("out-of-range",))

    everything = list(range(len(geometry.primitives)))
    if len(everything) > 1 and not (found := one_square(everything)).problems:
        return [_Group(everything, found.shift)], {}
    groups: list[_Group] = []
    unsound: dict[int, Sequence[str]] = {}
    for number in everything:
        found = one_square([number])
        last = next((group for group in reversed(groups) if group.shift == found.shift), None)
        if found.problems:
            unsound[number] = found.problems
        elif last and not one_square([*last.numbers, number]).problems:
            last.numbers.append(number)
        else:
            groups.append(_Group([number], found.shift))
    return groups, unsound


def _unwrap(
    geometry: Geometry, uv: Array, numbers: list[int], size: int
) -> tuple[Geometry, Array, str]:
    chosen = geometry.of(numbers)
    new = unwrap(geometry.positions, geometry.triangles[chosen], size)
    triangles, uv = geometry.triangles.copy(), uv[new.source]
    triangles[chosen], uv[new.triangles] = new.triangles, new.uv[new.triangles]
    return geometry.split(triangles, new.source), uv, new.method


def _pack(groups: list[tuple[_Item, _Group]], size: int) -> None:
    parts = [item.member(group).mesh for item, group in groups]
    packed = pack_atlas(parts, [item.matrix for item, _ in groups], size)
    for (item, group), part in zip(groups, packed, strict=True):
        bake_uv = item.mesh.bake_uv.copy()
        bake_uv[part.triangles] = part.bake_uv[part.triangles]
        item.mesh, group.shift = replace(item.mesh, bake_uv=bake_uv), (0.0, 0.0)
        item.moved = list(range(len(item.geometry.primitives)))


def _write(layout: Layout, item: _Item) -> None:
    tangents, uv = to_gltf(item.mesh.tangents), flip_v(item.mesh.bake_uv)
    for number, primitive in enumerate(item.geometry.primitives):
        added, attributes = {"TANGENT": tangents}, primitive["attributes"]
        if number in item.moved:
            # Many engines read textures through the first set only, so the new UVs take its place.
            added["TEXCOORD_0"], layout.new_uvs = uv, True
            if "TEXCOORD_0" in attributes:
                free = _free_name(primitive, "TEXCOORD_0")
                _rename(primitive, "TEXCOORD_0", free)
                layout.note(item.name, f"the old UVs are now {free}")
        _clear_looks(layout, item.name, primitive)
        write_primitive(layout.document, item.geometry, number, added)


def write_colors(layout: Layout, name: str, member: Member, colors: Array, maps: Maps) -> None:
    """Give a member's primitives COLOR_0, from RGBA at the vertices of its mesh."""
    added = {"COLOR_0": colors}
    if maps.constants["anisotropy"]:  # Its extension demands a tangent space.
        added["TANGENT"] = to_gltf(member.mesh.tangents)
    for number in member.numbers:
        _clear_looks(layout, name, member.geometry.primitives[number])
        write_primitive(layout.document, member.geometry, number, added)


def _clear_looks(layout: Layout, name: str, primitive: Json) -> None:
    if colors := [old for old in primitive["attributes"] if old.startswith("COLOR_")]:
        for old in colors:
            _rename(primitive, old, _free_name(primitive, f"_{old}"))
        layout.note(name, "COLOR_n is now _COLOR_n, or viewers would tint the bake")
    if remove_extension(primitive, "KHR_materials_variants"):
        layout.note(name, "material variants were replaced too")


def _free_name(primitive: Json, wish: str) -> str:
    """The wished name, or else the same with the first number that no attribute has."""
    taken, stem = primitive["attributes"], wish.rpartition("_")[0]
    names = (wish, *(f"{stem}_{k}" for k in range(len(taken) + 1)))
    return next(name for name in names if name not in taken)


def _rename(primitive: Json, old: str, new: str) -> None:
    for table in (primitive["attributes"], *primitive.get("targets", ())):
        if old in table:
            table[new] = table.pop(old)


def _listed(names: list[str]) -> str:
    return (
        ", ".join(names) if len(names) <= 4 else f"{', '.join(names[:3])} and {len(names) - 3} more"
    )
