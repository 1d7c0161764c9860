"""The Blender material of a texture set."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...files.png import encode_png
from ..journal import Journal
from . import images, principled
from .plan import FIRST_TILE, TextureSet


def new_material(
    texture: TextureSet, uv_map: str, journal: Journal, tile: int | None = None
) -> Any:
    """A material for all tiles of a set, or for one tile as an ordinary, repeating texture."""
    name = _name(texture, tile)
    tiles = list(texture.maps) if tile is None else [tile]
    found = {
        key: images.new_image(f"{name} {key}", key, _files(texture, key, tiles), journal)
        for key in texture.files[tiles[0]]
    }
    if principled.needs_gltf_group(texture.maps[tiles[0]]) and not principled.find_gltf_group():
        journal.own(principled.gltf_group())
    material = journal.own(bpy.data.materials.new(name))
    principled.wire(material, texture, found, uv_map)
    return material


def new_proxy(texture: TextureSet, tile: int, source: str, journal: Journal) -> Any:
    """A material that only makes the exporter write a UV map, or else a colour attribute.

    The exporter decodes every image that it meets, which takes longer than baking them did.
    """
    material: Any = journal.own(bpy.data.materials.new(_name(texture, tile)))
    material.use_backface_culling = not texture.double_sided
    tree = principled.with_nodes(material)
    inputs = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
    if texture.maps[tile].images:
        uv, node = tree.nodes.new("ShaderNodeUVMap"), tree.nodes.new("ShaderNodeTexImage")
        uv.uv_map, pixel = source, encode_png(np.zeros((1, 1, 3), np.uint8))
        node.image = images.new_image("Proxy", "base_color", {FIRST_TILE: pixel}, journal)
        tree.links.new(uv.outputs[0], node.inputs[0])
    else:
        node = tree.nodes.new("ShaderNodeVertexColor")
        node.layer_name = source
        tree.links.new(node.outputs["Alpha"], inputs["Alpha"])
    tree.links.new(node.outputs["Color"], inputs["Base Color"])
    return material


def _name(texture: TextureSet, tile: int | None) -> str:
    return texture.name if tile is None or len(texture.maps) == 1 else f"{texture.name} {tile}"


def refilled_images(material: Any, texture: TextureSet, journal: Journal) -> dict[str, Any]:
    """Images for a material of an earlier bake: its own where they can be used again."""
    found, tiles = {}, list(texture.maps)
    for key in texture.files[tiles[0]]:
        files = _files(texture, key, tiles)
        found[key] = getattr(material.node_tree.nodes.get(key), "image", None)
        if images.can_refill(found[key], key, files):
            images.refill(found[key], files[FIRST_TILE], journal)
        else:
            found[key] = images.new_image(f"{texture.name} {key}", key, files, journal)
    return found


def baked_images(material: Any) -> list[Any]:
    """The images in a material that a bake made."""
    found = (getattr(node, "image", None) for node in material.node_tree.nodes)
    return [image for image in found if image and images.MARK in image]


def _files(texture: TextureSet, key: str, tiles: Sequence[int]) -> dict[int, bytes]:
    if len(tiles) == 1:
        return {FIRST_TILE: texture.files[tiles[0]][key]}
    return {tile: texture.files[tile][key] for tile in tiles}
