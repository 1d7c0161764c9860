"""What staging has put in the scene, and the changes to the exporter's JSON that follow from it."""

from __future__ import annotations

import functools
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...bake.result import BakedSet
from ...gltf import tidy
from ...gltf.embedding import embed_texture
from ...gltf.iridescence import iridescence_of
from ...gltf.material_animation import Track, animate
from ...gltf.materials import WRAPS, texture_uses, wrap_of
from ...gltf.prune import declare_extensions
from ...gltf.schema import Json, is_understood
from ...nodes.errors import NodeWarning
from ...plan.plan import Route
from .amendments import Amendment
from .copy_looks import Look, drop_spares, give_looks
from .crowds import Crowd, spread_crowds

_FILM = "KHR_materials_iridescence"
_BAKED_IN = "it is animated, but its images are baked into other maps, so it stays still"

_TRANSFORM = "KHR_texture_transform"


class StagedMesh(NamedTuple):
    """A temporary mesh."""

    name: str  # that it is to have in the file
    new_uv: int | None  # the number of the UV map that the bake has added
    is_two_sided: bool = False  # whatever its material says, as ribbons must be


class StagedMaterial(NamedTuple):
    """A temporary material."""

    name: str  # that it is to have in the file
    baked: BakedSet
    tile: int
    uv_set: int  # in the file
    image_sets: Mapping[str, int]  # the same, for each of its maps that lie in their images' space


@dataclass
class Staged:
    """Temporary datablocks have names of their own, by which they are found in the file."""

    meshes: dict[str, StagedMesh] = field(default_factory=dict)
    materials: dict[str, StagedMaterial] = field(default_factory=dict)
    tinted: set[str] = field(default_factory=set)  # the materials that read vertex colours
    clips: dict[str, str] = field(default_factory=dict)  # by action: the one that it joins
    crowds: dict[str, Crowd] = field(default_factory=dict)  # by the name of their one object
    amendments: dict[str, Amendment] = field(default_factory=dict)  # by material
    looks: list[list[Look]] = field(default_factory=list)  # for each mesh whose copies differ
    is_y_up: bool = True
    # What `finish` leaves for its caller.
    tracks: list[Track] = field(default_factory=list)
    warnings: list[NodeWarning] = field(default_factory=list)

    def add_mesh(self, mesh: Any, staged: StagedMesh) -> None:
        self.meshes[_named_anew(mesh)] = staged

    def add_material(self, material: Any, staged: StagedMaterial) -> None:
        self.materials[_named_anew(material)] = staged
        if staged.baked.planned.route is Route.VERTICES:
            self.tinted.add(material.name)

    def add_crowd(self, crowd: Crowd) -> str:
        """Gives the name for its object."""
        self.crowds[name := _new_name()] = crowd
        return name

    def add_clip(self, action: Any, name: str) -> None:
        self.clips[_named_anew(action)] = name

    def finish(self, root: Json) -> None:
        """Take all that is left of staging out of a file."""
        drop_spares(root, self.looks)
        tidy.fold_carriers(root)
        spread_crowds(root, self.crowds)
        ranks = give_looks(root, self.looks, self.is_y_up)
        tidy.join_animations(root, self.clips)
        # Blender 4 takes the add-on's settings for custom properties, and they hold file paths.
        for collection in ("scenes", "nodes", "materials"):
            for item in root.get(collection, ()):
                tidy.pop_extra(item, "shadeloom")
        names = [material.get("name") for material in root.get("materials", ())]
        for mesh in root.get("meshes", ()):
            self._finish_mesh(root, mesh, names)
        for number, material in enumerate(root.get("materials", ())):
            if staged := self.materials.get(material.get("name")):
                _add_film(root, material, staged)
                _place_textures(root, material, staged)
            if amendment := self.amendments.get(material.get("name")):
                self._amend(material, amendment)
            if staged:
                material["name"] = staged.name + (
                    f" tint {ranks[number]}" if number in ranks else ""
                )
        declare_extensions(root)
        if all(map(is_understood, root.get("extensionsUsed", ()))):
            tidy.merge_equal(root, "materials")

    def _amend(self, material: Json, amendment: Amendment) -> None:
        amendment.apply(material)
        if amendment.animation:
            tracks, still = animate(material, amendment.animation)
            self.tracks += tracks
            warnings = (NodeWarning(amendment.source, node, _BAKED_IN) for node in still)
            self.warnings += [each for each in warnings if each not in self.warnings]

    def _finish_mesh(self, root: Json, mesh: Json, names: list[str]) -> None:
        worn = [
            names[each["material"]] if "material" in each else None for each in mesh["primitives"]
        ]
        # Blender 4 gives all of a mesh the vertex colours that one of its materials reads.
        tints = [name is None or name in self.tinted for name in worn]
        staged = self.meshes.get(mesh.get("name", ""))
        for primitive, name, is_tinted in zip(mesh["primitives"], worn, tints, strict=True):
            if any(tints) and not is_tinted:
                tidy.hide_colors(primitive)
            if staged and staged.is_two_sided and name is not None:
                root["materials"][primitive["material"]]["doubleSided"] = True
            if staged and staged.new_uv is not None:
                new, material = f"TEXCOORD_{staged.new_uv}", self.materials.get(name or "")
                if material and material.baked.planned.has_maps:
                    # Many engines read textures through the first set only.
                    tidy.mark_replaced_uv(root, primitive)
                    tidy.rename_attributes(primitive, {new: "TEXCOORD_0", "TEXCOORD_0": new})
                else:
                    tidy.rename_attributes(primitive, {new: None, "TANGENT": None})
            if (found := self.materials.get(name or "")) and "normal" in found.baked.in_images:
                tidy.rename_attributes(primitive, {"TANGENT": None})  # They were another UV map's.
        if staged:
            mesh["name"] = staged.name


def _add_film(root: Json, material: Json, staged: StagedMaterial) -> None:
    """Blender's exporter takes no thin film from the nodes of a bake."""
    maps, extensions = staged.baked.maps[staged.tile], material.get("extensions", {})

    @functools.cache
    def texture_of(name: str) -> int:
        wrap = WRAPS[wrap_of(staged.baked, name)]
        png = staged.baked.files[staged.tile][name]
        return embed_texture(root, png, {"wrapS": wrap, "wrapT": wrap})

    if "iridescence" in maps.features and _FILM not in extensions:
        material["extensions"] = extensions | {_FILM: iridescence_of(maps, texture_of)}


def _place_textures(root: Json, material: Json, staged: StagedMaterial) -> None:
    for name, info in texture_uses(material):
        own = staged.baked.in_images.get(name)
        uv_set = staged.image_sets[name] if own else staged.uv_set
        info.pop("texCoord", None)
        info.update({"texCoord": uv_set} if uv_set else {})
        if own and own.transform:
            info.setdefault("extensions", {})[_TRANSFORM] = own.transform
            root["extensionsUsed"] = list(
                dict.fromkeys([*root.get("extensionsUsed", ()), _TRANSFORM])
            )


def _new_name() -> str:
    return f"Shadeloom {secrets.token_hex(8)}"


def _named_anew(block: Any) -> str:
    block.name = _new_name()
    return str(block.name)
