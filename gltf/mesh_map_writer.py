"""Putting mesh maps into a document: a set of UVs on each mesh, and textures in its materials."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pygltflib

from ..geometry.topology import components, split_vertices
from ..plan.plan import Plan
from ..plan.scene import Instance
from .axes import flip_v
from .document import Document
from .finish import merge_equal_meshes
from .geometry import Geometry, write_primitive
from .materials import texture_uses
from .prune import drop_meshes, prune
from .schema import Json, references
from .side_files import MESH_MAPS
from .surfaces import Shown, Worn
from .tidy import REPLACED_UV, hide_colors, rename_attributes

_NEW = "_SHADELOOM_UV"  # the new UVs, until their number is known
_UV = "TEXCOORD_"
_KEPT_WHEN_UNLIT = ("name", "doubleSided", "alphaMode", "alphaCutoff", "extras")


@dataclass
class Pictures:
    """PNG files on the new UVs."""

    occlusion: bytes | None = None
    colors: bytes | None = None  # with the light in them
    beside: dict[str, tuple[bytes, Json]] = field(default_factory=dict)  # and what is said of each


class _Target(NamedTuple):
    primitive: Json
    goes_unlit: bool
    has_spare_uv: bool  # whether its second set is only the first, which a bake has put aside


def write_mesh_maps(
    document: Document, plan: Plan, geometry: Mapping[int, Geometry], pictures: Pictures
) -> set[int]:
    """Gives the numbers of the sets that the new UVs have become."""
    document.note_references()
    before = document.in_use("meshes")
    targets = [
        target
        for instance in plan.scene.instances
        for target in _with_new_uvs(document, plan, instance, geometry)
    ]
    drop_meshes(document, before - document.in_use("meshes"))
    _part_materials(document, targets)
    occlusion = _add_texture(document, pictures.occlusion, "ao")
    colors = _add_texture(document, pictures.colors, "lit_color")
    document.mesh_maps = {name: png for name, (png, _) in pictures.beside.items()}
    numbers = set()
    for group in _sharing_materials(targets):
        indices = {owner["material"] for each in group for owner in _wearers(each.primitive)}
        materials = [document.root["materials"][index] for index in sorted(indices)]
        if group[0].goes_unlit:
            number = _make_unlit(group, materials, colors)
        else:
            number = _number_uvs(group, materials, is_second=bool(pictures.beside))
            for material in materials if occlusion else ():
                material["occlusionTexture"] = occlusion | ({"texCoord": number} if number else {})
        for material in materials:
            _name_side_files(material, pictures, number)
        numbers.add(number)
    prune(document)
    merge_equal_meshes(document)
    prune(document)
    return numbers


def _with_new_uvs(
    document: Document, plan: Plan, instance: Instance, meshes: Mapping[int, Geometry]
) -> Iterator[_Target]:
    """Its nodes get a mesh of their own. What it has in common with others is merged later."""
    shown = instance.key
    assert isinstance(shown, Shown)
    geometry, old, uv = (
        meshes[shown.mesh],
        document.root["meshes"][shown.mesh],
        plan.new_uv(instance),
    )
    assert uv is not None
    mesh = copy.deepcopy(old)
    twins = dict(zip(map(id, old["primitives"]), mesh["primitives"], strict=True))
    index = document.add("meshes", mesh)
    for node in shown.nodes:
        document.root["nodes"][node]["mesh"] = index
    is_turned = instance.mesh.triangles[:, 1] != geometry.triangles[:, 1]
    uv[is_turned] = uv[is_turned][:, [0, 2, 1]]
    triangles, source, uv = split_vertices(geometry.triangles, uv, len(geometry.positions))
    primitives = [twins[id(each)] for each in geometry.primitives]
    geometry = replace(geometry.split(triangles, source), primitives=primitives)
    for slot, material in enumerate(instance.materials):
        if material and isinstance(material.origin, Worn):
            second = primitives[slot]["attributes"].get(f"{_UV}1")
            is_spare = (
                second is not None and document.root["accessors"][second].get("name") == REPLACED_UV
            )
            write_primitive(document, geometry, slot, {_NEW: flip_v(uv)})
            yield _Target(primitives[slot], material.origin.goes_unlit, is_spare)


def _wearers(primitive: Json) -> list[Json]:
    variants = primitive.get("extensions", {}).get("KHR_materials_variants", {})
    return [primitive, *variants.get("mappings", ())]


def _part_materials(document: Document, targets: Sequence[_Target]) -> None:
    """A material keeps its number, for its animation. Wearers that need it otherwise get a copy."""
    needs: dict[int, Hashable] = {
        id(owner): target.goes_unlit for target in targets for owner in _wearers(target.primitive)
    }
    owners = [owner for target in targets for owner in _wearers(target.primitive)]
    owners += [x for x, key, _ in references(document.root, "materials") if id(x) not in needs]
    owners.sort(key=lambda owner: (id(owner) not in needs, needs.get(id(owner))))
    originals, numbers, taken = [*document.all("materials")], dict[Hashable, int](), set[int]()
    for owner in (each for each in owners if id(each) in needs or "material" in each):
        index = owner.get("material")
        if (key := (index, needs.get(id(owner)))) not in numbers:
            is_free = index is not None and index not in taken
            made = {} if index is None else originals[index]
            numbers[key] = index if is_free else document.add("materials", copy.deepcopy(made))  # type: ignore[assignment]
            taken.add(numbers[key])
        owner["material"] = numbers[key]


def _sharing_materials(targets: Sequence[_Target]) -> list[list[_Target]]:
    """Primitives that have a material in common need the new UVs under one number."""
    links = np.array(
        [
            (each.primitive["material"], x["material"])
            for each in targets
            for x in _wearers(each.primitive)
        ]
    )
    roots, groups = components(links.max() + 1, *links.T), dict[int, list[_Target]]()
    for target in targets:
        groups.setdefault(int(roots[target.primitive["material"]]), []).append(target)
    return list(groups.values())


def _uv_count(primitive: Json) -> int:
    numbers = (name.removeprefix(_UV) for name in primitive["attributes"] if name.startswith(_UV))
    return max((int(number) + 1 for number in numbers if number.isdecimal()), default=0)


def _number_uvs(group: Sequence[_Target], materials: Sequence[Json], is_second: bool) -> int:
    """Engines look for a lightmap on the second set, and many read no third.

    Occlusion alone comes last, unless the second set has no use.
    """
    uses = [info for material in materials for _, info in texture_uses(material)]
    uses += [info.get("extensions", {}).get("KHR_texture_transform", {}) for info in uses]
    is_read = any(each.get("texCoord") for each in uses)
    counts = (1 if x.has_spare_uv and not is_read else _uv_count(x.primitive) for x in group)
    number = 1 if is_second else max(counts)
    for primitive, *_ in group:
        attributes, count = primitive["attributes"], _uv_count(primitive)
        for gap in range(count, number):  # glTF allows none.
            attributes[f"{_UV}{gap}"] = attributes[_NEW]
        later = {f"{_UV}{n}": f"{_UV}{n + 1}" for n in range(number, count)}
        rename_attributes(primitive, {**later, _NEW: f"{_UV}{number}"})
    for use in uses:
        if number and use.get("texCoord", 0) >= number:
            use["texCoord"] += 1
    return number


def _make_unlit(group: Sequence[_Target], materials: Sequence[Json], colors: Json) -> int:
    for primitive, *_ in group:
        hide_colors(primitive)
        unused: dict[str, Any] = dict.fromkeys(f"{_UV}{n}" for n in range(_uv_count(primitive)))
        rename_attributes(primitive, {**unused, "TANGENT": None, _NEW: f"{_UV}0"})
    for material in materials:
        kept = {key: material[key] for key in _KEPT_WHEN_UNLIT if key in material}
        others = {k: x for k, x in material.get("extensions", {}).items() if "_materials_" not in k}
        material.clear()
        material.update(kept, extensions=others | {"KHR_materials_unlit": {}})
        material["pbrMetallicRoughness"] = {"baseColorTexture": dict(colors), "metallicFactor": 0}
    return 0


def _name_side_files(material: Json, pictures: Pictures, number: int) -> None:
    """Saving adds each one's URI."""
    extras = material.get("extras", {})
    if pictures.beside and isinstance(extras, dict):
        entries = {name: {"texCoord": number, **x} for name, (_, x) in pictures.beside.items()}
        material["extras"] = extras | {MESH_MAPS: entries}


def _add_texture(document: Document, png: bytes | None, name: str) -> Json:
    """What a material refers to it by."""
    if png is None:
        return {}
    image = pygltflib.Image(name=name, mimeType="image/png", bufferView=document.add_view(png))
    sampler = pygltflib.Sampler(
        magFilter=pygltflib.LINEAR,
        minFilter=pygltflib.LINEAR_MIPMAP_LINEAR,
        wrapS=pygltflib.CLAMP_TO_EDGE,
        wrapT=pygltflib.CLAMP_TO_EDGE,
    )
    texture = {
        "sampler": document.add("samplers", sampler),
        "source": document.add("images", image),
    }
    return {"index": document.add("textures", texture)}
