"""What Shadeloom is measured against: three Cycles bakes at one sample, and a stock export.

As a script: cycles_peer.py SCENE.blend OUT.glb SIZE
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from scene import blender

# For a metal, the diffuse pass is black. It stands here as the cheapest pass that gives a colour.
PASSES = {"base_color": "DIFFUSE", "roughness": "ROUGHNESS", "normal": "NORMAL"}


def bake_passes(obj: Any, size: int) -> dict[str, Any]:
    """An image for each pass. The material is left as it was."""
    scene = blender.context.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    nodes = obj.active_material.node_tree.nodes
    target = nodes.active = nodes.new("ShaderNodeTexImage")
    images = {}
    for name, kind in PASSES.items():
        is_data = name != "base_color"
        target.image = images[name] = blender.data.images.new(name, size, size, is_data=is_data)
        only_color = {} if is_data else {"pass_filter": {"COLOR"}}
        blender.ops.object.bake(type=kind, margin=16, margin_type="EXTEND", **only_color)
    nodes.remove(target)
    return images


def islands(obj: Any, size: int) -> Any:
    """Which texels a bake without margins writes. Its own margins are not ours, and need not be."""
    original, plain = obj.active_material, blender.data.materials.new("Plain")
    if plain.node_tree is None:
        plain.use_nodes = True
    target = plain.node_tree.nodes.active = plain.node_tree.nodes.new("ShaderNodeTexImage")
    target.image, obj.active_material = blender.data.images.new("Islands", size, size), plain
    blender.ops.object.bake(type="ROUGHNESS", margin=0)
    obj.active_material = original
    pixels = np.empty((size, size, 4), np.float32)
    target.image.pixels.foreach_get(pixels.ravel())
    return pixels[..., 0] > 0


def _wire(material: Any, images: dict[str, Any]) -> None:
    nodes, connect = material.node_tree.nodes, material.node_tree.links.new
    surface, normal_map = nodes["Principled BSDF"].inputs, nodes.new("ShaderNodeNormalMap")
    connect(normal_map.outputs[0], surface["Normal"])
    sockets = surface["Base Color"], surface["Roughness"], normal_map.inputs["Color"]
    for image, socket in zip(images.values(), sockets, strict=True):
        node = nodes.new("ShaderNodeTexImage")
        node.image = image
        connect(node.outputs[0], socket)


def main(source: str, output: str, size: str) -> None:
    blender.ops.wm.open_mainfile(filepath=source, use_scripts=False)
    obj = blender.context.object
    _wire(obj.active_material, bake_passes(obj, int(size)))
    blender.ops.export_scene.gltf(filepath=output, export_tangents=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
