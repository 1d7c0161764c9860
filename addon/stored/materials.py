"""The materials and images of a bake. Those of the last one are used again, edits and all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from ...bake.maps import CORE_MAPS
from ...bake.result import BakedSet
from ...bake.texels import filled_map
from ...files.png import encode_png
from ...geometry.uv_check import FIRST_TILE
from ..journal import Journal, copy_of, is_editable
from ..layers.stored import has_layers
from ..names import MAP_MARK
from . import images, painted, principled, wiring

_SHOWS_NO_IMAGE = {
    "SCENE",
    "SCREEN",
    "WORKSPACE",
    "WINDOWMANAGER",
}  # but for painting or viewing it


@dataclass(eq=False)
class SlotRequest:
    """A slot that is to show a set's maps."""

    baked: BakedSet
    source: Any
    uv_map: str
    is_double_sided: bool
    high_poly: tuple[str, ...]
    earlier: Any  # the baked material that it had, if any
    material: Any = None  # which `Materials` chooses


class Materials:
    """One for each source on a set, so that every face leads back to its own.

    What is new is made at once, through the journal. What is used again changes in `finish`.
    """

    def __init__(
        self, wishes: Sequence[SlotRequest], free: Collection[Any], journal: Journal
    ) -> None:
        """`free` are the earlier materials that no other object needs."""
        self._journal = journal
        alike: dict[Hashable, list[SlotRequest]] = {}
        personal = {old for old in {w.earlier for w in wishes} if old and wiring.is_personal(old)}
        for wish in wishes:
            own = wish.earlier if wish.earlier in personal else None
            key = wish.baked, wish.source, wish.uv_map, wish.is_double_sided, wish.high_poly, own
            alike.setdefault(key, []).append(wish)
        left = {each for each in free if is_editable(each)}
        self._reused: list[SlotRequest] = []
        for group in alike.values():
            material = next((each.earlier for each in group if each.earlier in left), None)
            if material:
                left.remove(material)
                self._reused.append(group[0])
            elif group[0].earlier in personal:
                material = journal.own(copy_of(group[0].earlier))
            for wish in group:
                wish.material = material = material or _new_material(wish.baked, journal)
        self.chosen = [group[0] for group in alike.values()]
        self._refills: list[tuple[Any, BakedSet, str]] = []
        self._images = {baked: self._images_for(baked) for baked in {w.baked: 0 for w in wishes}}
        for wish in self.chosen:
            if wish not in self._reused:
                self._wire(wish)

    @property
    def are_all_reused(self) -> bool:
        return len(self._reused) == len(self.chosen)

    def finish(self) -> None:
        for image, baked, name in self._refills:
            images.refill(image, _files(baked, name)[FIRST_TILE])
            _keep_as_baked(image, baked, name)
        for wish in self._reused:
            self._wire(wish)

    def _images_for(self, baked: BakedSet) -> dict[str, Any]:
        own = [wish for wish in self._reused if wish.baked is baked]
        nodes = (node for wish in own for node in wish.material.node_tree.nodes)
        uses = Counter(getattr(node, "image", None) for node in nodes)
        earlier = {k: v for wish in own for k, v in painted.baked_images(wish.material).items()}
        found = {}
        wanted = (name for wish in self.chosen if wish.baked is baked for name in _maps_of(wish))
        for name in dict.fromkeys(wanted):
            old, files = earlier.get(name), _files(baked, name)
            is_refillable = images.can_refill(old, files)
            if is_refillable and _is_only_in(old, uses[old], [wish.material for wish in own]):
                found[name] = old
                self._refills.append((old, baked, name))
            else:
                found[name] = images.new_image(f"{baked.name} {name}", name, files, self._journal)
                _keep_as_baked(found[name], baked, name)
        return found

    def _wire(self, wish: SlotRequest) -> None:
        found = {name: self._images[wish.baked][name] for name in _maps_of(wish)}
        for node in wiring.with_nodes(wish.material).nodes:  # A person's copies of ours too.
            image = getattr(node, "image", None)
            if image and found.get(image.get(MAP_MARK), image) != image:
                node.image = found[image[MAP_MARK]]
        name, is_shared = wish.baked.name, sum(w.baked is wish.baked for w in self.chosen) > 1
        name = f"{name} {wish.source.name}" if is_shared and wish.source else name
        principled.wire(
            wish.material, name, wish.baked, found, wish.uv_map, not wish.is_double_sided
        )


def for_exporter(
    baked: BakedSet, found: Mapping[str, Any], uv_map: str, culls: bool, journal: Journal
) -> Any:
    """A temporary material that Blender's glTF exporter reads rightly."""
    material = _new_material(baked, journal)
    principled.wire(material, baked.name, baked, found, uv_map, culls, for_exporter=True)
    material.property_unset("shadeloom")
    for name in found.keys() & baked.in_images.keys():
        node, own = material.node_tree.nodes[name], baked.in_images[name]
        node.extension = {"clamp": "EXTEND"}.get(own.wrap, own.wrap.upper())
        node.interpolation = "Closest" if own.is_nearest else "Linear"
    return material


def _new_material(baked: BakedSet, journal: Journal) -> Any:
    if principled.needs_gltf_group(baked.first) and not principled.find_gltf_group():
        journal.own(principled.gltf_group())
    return journal.own(bpy.data.materials.new(baked.name))


def _maps_of(wish: SlotRequest) -> list[str]:
    """A person's nodes may read a map that the bake no longer needs."""
    needed = list(next(iter(wish.baked.files.values())))
    if has_layers(wish.source):
        # Layers change which maps are needed, and each new image would be an undo step.
        needed += [name for name in CORE_MAPS if name not in needed]
    if wish.earlier and (kept := painted.baked_images(wish.earlier).keys() - set(needed)):
        needed += sorted(kept) if wiring.has_edited_nodes(wish.earlier) else []
    return needed


def _files(baked: BakedSet, name: str) -> dict[int, bytes]:
    return {
        tile: files.get(name) or encode_png(filled_map(baked.maps[tile], name))
        for tile, files in baked.files.items()
    }


def _keep_as_baked(image: Any, baked: BakedSet, name: str) -> None:
    strokes = {tile: each for (own, tile), each in baked.painting.items() if own == name}
    painted.keep_as_baked(image, _files(baked, name), strokes)


def _is_only_in(image: Any, uses: int, materials: list[Any]) -> bool:
    if image.users - image.use_fake_user <= uses:
        return True
    users: Any = bpy.data.user_map(subset=[image])[image]  # which reads the whole file
    return all(user in materials or user.id_type in _SHOWS_NO_IMAGE for user in users)
