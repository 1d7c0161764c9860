"""The Blender material of a texture set."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy

from ...bake.result import BakedSet
from ...geometry.uv_check import FIRST_TILE
from ...plan.plan import Route
from ..journal import Journal
from ..names import COLORS
from . import images, principled


def new_images(baked: BakedSet, journal: Journal, tile: int | None = None) -> dict[str, Any]:
    """For all tiles of a set, or for one tile as ordinary, repeating textures."""
    tiles = list(baked.maps) if tile is None else [tile]
    name = baked.name if len(tiles) == len(baked.maps) else f"{baked.name} {tile}"
    return {
        key: images.new_image(f"{name} {key}", key, _files(baked, key, tiles), journal)
        for key in baked.files[tiles[0]]
    }


def new_material(baked: BakedSet, found: dict[str, Any], uv_map: str, journal: Journal) -> Any:
    """A Principled material over a set's images."""
    if principled.needs_gltf_group(baked.first) and not principled.find_gltf_group():
        journal.own(principled.gltf_group())
    material = journal.own(bpy.data.materials.new(baked.name))
    principled.wire(material, baked, found, uv_map)
    return material


def new_proxy(baked: BakedSet, journal: Journal) -> Any:
    """A material that holds a place, and makes the exporter write vertex colours if there are any.

    The exporter decodes every image that it meets, which takes longer than baking them did.
    """
    material: Any = journal.own(bpy.data.materials.new(baked.name))
    material.use_backface_culling = not baked.planned.members[0].material.double_sided
    if baked.planned.route is Route.VERTICES:
        tree = principled.with_nodes(material)
        inputs = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
        node = tree.nodes.new("ShaderNodeVertexColor")
        node.layer_name = COLORS
        tree.links.new(node.outputs["Alpha"], inputs["Alpha"])
        tree.links.new(node.outputs["Color"], inputs["Base Color"])
    return material


def refilled_images(material: Any, baked: BakedSet, journal: Journal) -> dict[str, Any]:
    """Images for a material of an earlier bake: its own where they can be used again."""
    found, tiles = {}, list(baked.maps)
    for key in baked.files[tiles[0]]:
        files = _files(baked, key, tiles)
        found[key] = getattr(material.node_tree.nodes.get(key), "image", None)
        if images.can_refill(found[key], key, files):
            images.refill(found[key], files[FIRST_TILE], journal)
        else:
            found[key] = images.new_image(f"{baked.name} {key}", key, files, journal)
    return found


def baked_images(material: Any) -> list[Any]:
    """The images in a material that a bake made."""
    found = (getattr(node, "image", None) for node in material.node_tree.nodes)
    return [image for image in found if image and images.MARK in image]


def _files(baked: BakedSet, key: str, tiles: Sequence[int]) -> dict[int, bytes]:
    if len(tiles) == 1:
        return {FIRST_TILE: baked.files[tiles[0]][key]}
    return {tile: baked.files[tile][key] for tile in tiles}
