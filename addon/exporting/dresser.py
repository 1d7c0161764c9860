"""Giving frozen meshes the UVs, slots and temporary materials of their bakes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...bake.result import BakedSet, BakeResult
from ...geometry.uv_check import FIRST_TILE
from ...plan.image_maps import ImageMaps
from ...plan.plan import Route
from ...plan.scene import Instance, SceneMaterial
from ..baking.read import key_of
from ..baking.read_meshes import at_corners, corner_colors
from ..journal import Journal
from ..names import BAKE_UV, COLORS
from ..scene import mesh_arrays as arrays
from ..scene.evaluate import Piece
from ..stored import images, materials, wiring
from .copy_looks import Look
from .export_meshes import apply_displacement, apply_scale
from .image_uvs import add_image_uvs, depends_on_place, drop_paint_uv
from .staged import Staged, StagedMaterial, StagedMesh


class Dresser:
    """Serves one export."""

    def __init__(
        self, result: BakeResult, journal: Journal, proxies: bool, keyed: Collection[Any]
    ) -> None:
        self.keyed = {material.session_uid for material in keyed}
        self.sources: dict[Any, Any] = {}  # of the temporary materials
        self.worn_for: dict[Any, SceneMaterial] = {}  # of those that copies may tint
        self.result, self.journal, self.proxies = result, journal, proxies
        self.staged = Staged()
        self.materials: dict[Hashable, Any] = {}
        self.images: dict[Hashable, dict[str, Any]] = {}
        self.meshes: dict[Hashable, Any] = {}
        worn = (pair for each in result.plan.submeshes.values() for pair in each.items())
        bakes = {((each.origin, each.name), result.of(submesh)) for each, submesh in worn}
        self.bake_counts = Counter(source for source, _ in bakes)
        self.originals: dict[Any, Any] = {each.session_uid: each for each in bpy.data.materials}
        self.spares: list[Any] = []  # the meshes of variants that only some copies show
        self.variants: dict[Hashable, list[Instance]] = {}
        for each in result.plan.scene.instances:
            self.variants.setdefault(each.key, []).append(each)

    def dress(self, piece: Piece, instance: Instance | None, name: str) -> None:
        if not (instance and instance.copies):
            self.dress_one(piece, instance, name)
            return
        variants, looks = self.variants[instance.key], []
        others = [replace(piece, mesh=self.journal.own(piece.mesh.copy())) for _ in variants[1:]]
        for each, variant in zip([piece, *others], variants, strict=True):
            assert variant.copies is not None
            self.dress_one(each, variant, name)
            tints = {
                worn.name: variant.copies.tints[self.worn_for[worn]]
                for worn in each.mesh.materials
                if worn in self.worn_for
            }
            size = float(np.ptp(variant.mesh.positions, axis=0).max())
            looks.append(Look(each.mesh.name, size, variant.copies.matrices, tints))
        self.spares += [each.mesh for each in others]
        self.staged.looks.append(looks)

    def dress_one(self, piece: Piece, instance: Instance | None, name: str) -> None:
        mesh, slots, new_uv = piece.mesh, list(piece.materials), None
        if instance:
            scale, worn = self.result.applied_scale(instance), self.result.plan.submeshes[instance]
            if scale is not None:
                piece.placements, piece.is_stretched = [np.diag((*1 / scale, 1))], True
            looks = ((each.name, each.double_sided, *each.image_maps) for each in worn)
            key = (
                instance.mesh,
                *looks,
                *worn.values(),
                *slots,
                piece if instance.stands_alone or instance.copies else None,
                None if scale is None else scale.tobytes(),
            )
            place = instance.matrix.tobytes() if any(map(depends_on_place, worn)) else None
            piece.mesh = self.meshes.setdefault((key, place), mesh)
            if piece.mesh is not mesh:  # so that the file holds the mesh once
                return
            drop_paint_uv(mesh, instance)
            image_uvs = add_image_uvs(mesh, instance)
            new_uv = self.add_uv(mesh, instance)
            self.fill_slots(mesh, slots, instance, new_uv, image_uvs)
            apply_displacement(mesh, instance.mesh)
            self.add_colors(mesh, instance)
            if scale is not None:
                apply_scale(mesh, scale)
        arrays.set_materials(mesh, slots)
        self.staged.add_mesh(mesh, StagedMesh(name, new_uv, is_two_sided=bool(piece.stand_in)))

    def add_uv(self, mesh: Any, instance: Instance) -> int | None:
        """It comes last, so that materials that are not baked find their own where they were."""
        uv, layers = self.result.plan.new_uv(instance), mesh.uv_layers
        if BAKE_UV in layers and uv is not None:
            layers.remove(layers[BAKE_UV])
        if uv is not None:
            if len(layers) == arrays.MAX_UV_MAPS:
                layers.remove(layers[-1])
            arrays.write_uv(mesh, BAKE_UV, at_corners(instance.mesh, uv))
        if self.result.plan.charts(instance):  # The exporter's tangents are for the active one.
            layers.active = layers[key_of(instance).uv_map if uv is None else BAKE_UV]
        return None if uv is None else len(layers) - 1

    def fill_slots(
        self,
        mesh: Any,
        slots: list[Any],
        instance: Instance,
        new_uv: int | None,
        image_uvs: Mapping[ImageMaps, str],
    ) -> None:
        """Each UDIM tile gets a slot of its own."""
        face_slots, charts = arrays.face_slots(mesh, len(slots)), self.result.plan.charts(instance)
        assert instance.mesh.faces is not None
        for material, submesh in self.result.plan.submeshes[instance].items():
            chart, baked = charts.get(submesh), self.result.look_of(material, submesh)
            uv_map = mesh.uv_layers.active.name if chart else ""
            uv_set = mesh.uv_layers.active_index if chart and new_uv is None else 0
            numbers = {
                name: mesh.uv_layers.find(image_uvs[own]) for name, own in baked.in_images.items()
            }
            # The new UV map will change places with the first.
            moved = {0: new_uv} if chart and new_uv is not None else {}
            image_sets = tuple(
                (name, moved.get(number, number)) for name, number in numbers.items()
            )
            faces = instance.mesh.faces[submesh.selection]
            for tile in chart.tile_numbers if chart else baked.maps:
                is_tiled = chart and chart.tiles is not None
                face_slots[faces[chart.tiles == tile] if chart and is_tiled else faces] = len(slots)
                given = baked, tile, uv_map, uv_set, image_sets
                slots.append(self.material(material, bool(instance.copies), *given))
        # The exporter writes primitives in the order of their slots, and looks at unused ones too.
        before = arrays.face_slots(mesh, len(slots))
        used, first = np.unique(face_slots, return_index=True)
        used = used[np.argsort(before[first], kind="stable")]
        slots[:], ranks = [slots[slot] for slot in used], np.zeros(len(slots), np.int32)
        ranks[used] = np.arange(len(used))
        mesh.polygons.foreach_set("material_index", ranks[face_slots])

    def add_colors(self, mesh: Any, instance: Instance) -> None:
        if self.result.colors:
            arrays.write_colors(mesh, COLORS, corner_colors(self.result, instance))

    def material(
        self,
        source: SceneMaterial,
        is_tinted: bool,
        baked: BakedSet,
        tile: int,
        uv_map: str,
        uv_set: int,
        image_sets: tuple[tuple[str, int], ...],
    ) -> Any:
        name, culls = self.name(source, baked), not source.double_sided
        original: Any = None if self.is_merged(source, baked) else self.originals.get(source.origin)
        key = baked, tile, name, original, culls, uv_map, uv_set, image_sets, is_tinted and source
        if key not in self.materials:
            if self.proxies:
                made = _new_proxy(baked, culls, self.journal)
            else:
                found = self.images_of(baked, tile)
                made = materials.for_exporter(baked, found, uv_map, culls, self.journal)
            for own in original.keys() if original else ():
                if own not in original.bl_rna.properties:
                    made[own] = original[own]
            name += f" {tile}" * (len(baked.maps) > 1)
            self.staged.add_material(
                made, StagedMaterial(name, baked, tile, uv_set, dict(image_sets))
            )
            self.materials[key], self.sources[made] = made, self.originals.get(source.origin)
            self.worn_for |= {made: source} if is_tinted else {}
        return self.materials[key]

    def images_of(self, baked: BakedSet, tile: int) -> dict[str, Any]:
        """A tile's are ordinary, repeating textures."""
        if (baked, tile) not in self.images:
            name = baked.name + f" {tile}" * (len(baked.maps) > 1)
            self.images[baked, tile] = {
                key: images.new_image(f"{name} {key}", key, {FIRST_TILE: png}, self.journal)
                for key, png in baked.files[tile].items()
            }
        return self.images[baked, tile]

    def is_merged(self, source: SceneMaterial, baked: BakedSet) -> bool:
        """One atlas is asked for in order to get one material, but keys need one of their own."""
        is_keyed = source.origin in self.keyed
        return baked.planned.is_atlas and self.result.plan.options.atlas and not is_keyed

    def name(self, source: SceneMaterial, baked: BakedSet) -> str:
        """That of its source, unless that has several bakes."""
        if self.is_merged(source, baked):
            return baked.name
        if source.origin and self.bake_counts[source.origin, source.name] == 1:
            return source.name
        return f"{source.name} ({baked.name})" if baked.planned.is_atlas else baked.name


def _new_proxy(baked: BakedSet, culls: bool, journal: Journal) -> Any:
    """A material that holds a place, and makes the exporter write vertex colours if there are any.

    The exporter decodes every image that it meets, which takes longer than baking them did.
    """
    material: Any = journal.own(bpy.data.materials.new(baked.name))
    material.use_backface_culling = culls
    if baked.planned.route is Route.VERTICES:
        tree = wiring.with_nodes(material)
        inputs = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
        node = tree.nodes.new("ShaderNodeVertexColor")
        node.layer_name = COLORS
        tree.links.new(node.outputs["Alpha"], inputs["Alpha"])
        tree.links.new(node.outputs["Color"], inputs["Base Color"])
    elif material.node_tree:  # which the exporter would search for each of its channels
        material.node_tree.nodes.clear()
    return material
