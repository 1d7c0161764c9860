"""What the bakes that objects already have mean for the next: their recipes, sizes and edits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from ...geometry.mesh import Floats
from ...loading.failures import script_errors
from ...plan.earlier import EarlierBake
from ...plan.scene import SceneMaterial
from ..journal import is_editable
from ..layers.stored import viewed
from ..names import BAKE_UV, MAP_MARK
from ..scene import mesh_arrays as arrays
from ..scene.evaluate import Piece
from ..scene.procedural import is_procedural
from ..scripting import assigned, sources
from ..stored import links, painted, stand_in, switch, wiring
from ..stored.corner_table import corners_of, uv_for
from ..stored.links import Recipe
from ..watching import stamps
from .request import BakeRequest


class EarlierBakes:
    """Serves one reading of the scene, and is made before the originals are shown."""

    def __init__(
        self, objects: Iterable[Any], request: BakeRequest, finished: Mapping[Any, Any]
    ) -> None:
        """`finished` are temporary materials, each of which shows an edited bake up to date."""
        self._request, self._paintings = request, painted.PaintingReader()
        find = switch.shown_bakes if request.repeats_bakes else switch.bakes_of
        is_ignored = request.discards_edits or (request.repeats_bakes and request.material)
        self._bakes = {obj: found for obj in objects if not is_ignored and (found := find(obj))}
        for obj, found in self._bakes.items() if request.for_folder else ():
            self._bakes[obj] = {at: each for at, each in found.items() if _counts_for_maps(each)}
        self._renamed: dict[tuple[SceneMaterial, Any], SceneMaterial] = {}
        # Objects whose bakes cannot be made again, and are read as they are.
        self.fixed = {obj for obj in self._bakes if request.repeats_bakes and self._is_fixed(obj)}
        own = {each: each for obj in self.fixed for each in self._bakes[obj].values()}
        self.finished = {**own, **finished}
        every = {each for found in self._bakes.values() for each in found.values()}
        images = {image for each in every for image in painted.baked_images(each).values()}
        self.strokes = set(map(self._paintings.fresh_strokes, images))

    def has(self, obj: Any) -> bool:
        slots = (slot.material for slot in obj.material_slots)
        return obj in self._bakes or any(each in self.finished for each in slots)

    def edited(self) -> dict[Any, set[Any]]:
        """By object, the bakes that only their own nodes can show."""
        is_painted = painted.may_be_painted if self._request.vertex_channel else lambda _: False
        found = {
            obj: {
                each for each in bakes.values() if wiring.has_edited_nodes(each) or is_painted(each)
            }
            for obj, bakes in self._bakes.items()
            if obj not in self.fixed
        }
        return {obj: each for obj, each in found.items() if each}

    def at(self, obj: Any, number: int, slot: int, material: Any) -> Any:
        """The bake that was where a piece now has this material; None if there was none."""
        if material in self.finished:
            return material
        return switch.bake_at(self._bakes.get(obj, {}), (number, slot), material)

    def recipe(self, bake: Any) -> Recipe:
        is_repeated = bake and self._request.repeats_bakes and bake not in self.finished
        return links.recipe_of(bake) if is_repeated else Recipe()

    def high_poly(self, obj: Any) -> Recipe:
        """That of the object's bake which took on other objects' surface, if any did."""
        bakes = () if obj in self.fixed else self._bakes.get(obj, {}).values()
        return next((each for each in map(self.recipe, bakes) if each.high_poly), Recipe())

    def as_shown(self, material: SceneMaterial, bake: Any) -> SceneMaterial:
        """With the name and the sides that a person has given its bake, and apart from others'."""
        if (material, bake) not in self._renamed:
            kept, changes = self.finished.get(bake, bake), dict[str, Any]()
            if bake in self.finished:
                source = links.original_of(kept)
                changes = {
                    "name": self.label(material, bake),
                    "origin": source and source.session_uid,
                }
            if wiring.is_changed(kept, "name") and self._request.repeats_bakes:
                changes["name"] = kept.name
            if wiring.is_changed(kept, "use_backface_culling") and self._request.repeats_bakes:
                changes["double_sided"] = not kept.use_backface_culling
            self._renamed[material, bake] = (
                replace(material, **changes) if changes else material.twin()
            )
        return self._renamed[material, bake]

    def label(self, material: SceneMaterial, bake: Any) -> str:
        """What files of its maps are named for."""
        kept = self.finished.get(bake)
        return str((links.original_of(kept) or kept).name) if kept else material.name

    def carried(self, obj: Any, number: int, piece: Piece, bake: Any) -> EarlierBake | None:
        images, request = painted.baked_images(bake), self._request
        link, is_finished = self.finished.get(bake, bake).shadeloom.bake, bake in self.finished
        painting = {} if is_finished else self._paintings.read(bake)
        if is_finished:
            keeps_layout = not request.atlas
        else:  # A person's own images may lie on the bake's UVs.
            found = (getattr(node, "image", None) for node in bake.node_tree.nodes)
            keeps_layout = any(image and MAP_MARK not in image for image in found)
        is_kept = link.is_size_chosen or painting or is_finished or request.only_bakes
        if not images or not (is_kept or keeps_layout):
            return None
        first = next(iter(images.values()))
        return EarlierBake(
            maps=first.session_uid,
            size=tuple(link.size) if is_kept and all(link.size) else None,
            uv=_uv(obj, number, piece, bake) if painting or keeps_layout else None,
            painting=painting,
            is_tiled=first.source == "TILED",
            keeps_layout=keeps_layout,
        )

    def _is_fixed(self, obj: Any) -> bool:
        bakes = self._bakes[obj].values()
        problem = next(filter(None, map(_why_not_repeated, bakes)), None)
        if not (problem or is_editable(obj)) and any(map(wiring.has_edited_nodes, bakes)):
            problem = ShadeloomError(f"{obj.name} is linked: bake it again in its own file")
        is_viewed = any(viewed(links.original_of(bake)) for bake in bakes)
        if problem and (is_viewed or stamps.is_out_of_date(obj)):
            raise ShadeloomError(f"The bake of {obj.name} is out of date, and {problem}")
        return bool(problem)


def _counts_for_maps(bake: Any) -> bool:
    """A folder gets the maps of a slot's own material, if it has some and no work is lost so."""
    is_other = links.recipe_of(bake) != Recipe() and is_procedural(links.original_of(bake))
    return not is_other or painted.may_be_painted(bake) or wiring.has_edited_nodes(bake)


def _why_not_repeated(bake: Any) -> ShadeloomError | None:
    recipe = links.recipe_of(bake)
    needed = *recipe.high_poly, *recipe.cage
    if not recipe.is_known or not all(name in bpy.data.objects for name in needed):
        return ShadeloomError("what it was made from is gone: bake it again")
    try:
        with script_errors():
            if recipe.material:
                sources.material(recipe.material, recipe.values, stored=True)
            for source in () if recipe.material else assigned.sources_in(links.original_of(bake)):
                assigned.load(source)
    except ShadeloomError as error:
        return error
    return None


def _uv(obj: Any, number: int, piece: Piece, bake: Any) -> Floats | None:
    """Where each corner of a piece lay on a bake's maps."""
    name = getattr(bake.node_tree.nodes.get(wiring.UV), "uv_map", "")
    is_off = any(not modifier.show_render for modifier in switch.stand_in_modifiers(obj))
    tables = stand_in.baked_corners(obj.shadeloom.stand_in) if is_off and name == BAKE_UV else {}
    if before := tables.get(number):
        return uv_for(corners_of(piece.mesh, len(piece.materials)), before)
    layers = piece.mesh.uv_layers
    layer = layers.get(name) or next((each for each in layers if each.active_render), None)
    return arrays.read_uv(piece.mesh, layer.name) if layer else None
